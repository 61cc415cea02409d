"""Scores at a cut-off, against brute force, scikit-learn and the normal distribution."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import norm
from sklearn.metrics import precision_recall_curve, roc_curve

from sureness import InputError
from sureness._core.confidences import Confidences
from sureness._core.cutoffs import ScoreAtCutoff, plain_cutoff
from sureness._core.metrics import make_metric
from sureness._core.rows import Rows

NAMES = ["recall@specificity=0.9", "specificity@recall=0.8", "precision@recall=0.8"]


def rows_of(y, weight=None):
    return Rows(None, y, y, np.arange(2), weight)


def said(scores):
    """As decision values, for one model or several."""
    scores = np.atleast_2d(scores)
    values, present = np.stack([0 * scores, scores], axis=1), np.ones((len(scores), 2), bool)
    return Confidences(values, present, has_probabilities=False)


def shifted(rows, seed=0, models=None):
    """A fifth are positive, and score two deviations higher."""
    y = (np.arange(rows) % 5 == 0).astype(int)
    return np.random.default_rng(seed).normal(size=(models or 1, rows)) + 2 * y, y


def one_row_left_out(at, scores, y):
    side, flagged = 1 if at.fixed == "specificity" else -1, []
    for row, own in enumerate(scores):
        others = np.delete(scores, row)[np.delete(y, row) == (side < 0)]
        beyond = np.clip(
            (1 - at.level) * (len(others) + 1) - (side * others >= side * own).sum(), 0, 1
        )
        flagged.append(beyond if side > 0 else 1 - beyond)
    hits, alarms = np.dot(flagged, y), np.dot(flagged, 1 - y)
    return {
        "recall": hits / y.sum(),
        "specificity": 1 - alarms / (1 - y).sum(),
        "precision": hits / (hits + alarms),
    }[at.score]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("digits", [0, 6])
def test_each_row_is_judged_at_the_cut_off_of_the_other_rows(name, digits):
    at, (scores, y) = ScoreAtCutoff.named(name), shifted(60, models=3)
    scores = scores.round(digits)
    expected = [one_row_left_out(at, each, y) for each in scores]
    assert at(said(scores), rows_of(y), 1) == pytest.approx(expected)
    halves = np.random.default_rng(0).random((4, 60)) < 0.5
    expected = [one_row_left_out(at, scores[0, half], y[half]) for half in halves]
    assert at(said(scores[0]), rows_of(y, halves * 3.0), 1) == pytest.approx(expected)


def test_many_rows_give_the_points_of_scikit_learn_s_curves():
    (scores,), y = shifted(20_000)
    weight = np.random.default_rng(1).exponential(size=len(y))
    false, true, _ = roc_curve(y, scores, sample_weight=weight)
    precision, recall, _ = precision_recall_curve(y, scores, sample_weight=weight)
    expected = true[false <= 0.1][-1], 1 - false[true >= 0.8][0], precision[recall >= 0.8][-1]
    for name, value in zip(NAMES, expected, strict=True):
        found = ScoreAtCutoff.named(name)(said(scores), rows_of(y, weight), 1)
        assert found == pytest.approx([value], abs=0.002)


def test_few_rows_do_not_flatter_the_score_and_the_cut_off_keeps_its_rate():
    at, (scores, y) = ScoreAtCutoff.named(NAMES[0]), shifted(50, models=2_000)
    truth = norm.sf(norm.ppf(0.9) - 2)
    assert truth - 0.04 < at(said(scores), rows_of(y), 1).mean() < truth
    cutoffs = [at.cutoff(each, rows_of(y), 1) for each in scores[:500]]
    assert 0.9 <= norm.cdf(cutoffs).mean() < 0.93


def test_a_part_is_scored_at_the_cut_off_of_all_rows():
    at, ((scores,), y) = ScoreAtCutoff.named(NAMES[0]), shifted(5_000)
    scores[:500] -= 1  # its own cut-off would hide that
    part = at(said(scores), rows_of(y), 1, np.arange(500))
    flagged = scores >= at.cutoff(scores, rows_of(y), 1)
    assert part == pytest.approx([flagged[:500][y[:500] == 1].mean()], abs=0.011)


def test_rows_of_one_class_have_no_score():
    scores, y = shifted(20)
    for name in NAMES:
        for label in (0, 1):
            assert np.isnan(ScoreAtCutoff.named(name)(said(scores), rows_of(0 * y + label), 1))


def test_a_plain_cut_off_flags_the_same_rows():
    scores = np.array([0, 1 / 3, 1 / 3, 0.33334, 2 / 3, 1 - 1e-9, 1])
    for cutoff in (*scores, *np.nextafter(scores, 2)):
        assert ((scores >= plain_cutoff(scores, cutoff)) == (scores >= cutoff)).all()
    assert plain_cutoff(scores, 2 / 3) == 0.5


def test_names_as_people_write_them():
    rows = replace(rows_of(shifted(20)[1]), classes=np.array(["well", "zika"]))
    metric = make_metric("Sensitivity @ specificity = 95%", rows)
    assert metric.name == "recall@specificity=0.95 of 'zika'"
    for name in ("recall@specificity", "f1@recall=0.8", "precision@recall=80", "recall@recall=.5"):
        with pytest.raises(InputError, match=r"0\.95"):
            make_metric(name, rows)
    with pytest.raises(InputError, match="two classes, but there are 3"):
        make_metric(NAMES[0], replace(rows, classes=np.arange(3)))
