"""The parts of a verification that have a closed form or a brute-force answer."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.integrate import quad
from scipy.stats import beta, binom, halfnorm, norm
from sklearn import metrics

import sureness
from sureness._core import bounds
from sureness._core.metrics import make_metric
from sureness._engine.held_out import HeldOut
from sureness._engine.strata import StratifiedSample, influence_values
from sureness._engine.target_parts import TargetParts
from sureness._verify.alignment import Aligned
from sureness._verify.frame import Frame, Progress
from sureness._verify.predictions import Predictions
from sureness.criteria import Score
from tests.verify.machines import with_hits

pytestmark = pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")


@pytest.mark.parametrize(("deviations", "units"), [(2.5, 200), (0, 30), (-1.5, 5000)])
def test_the_evidence_is_a_likelihood_ratio_mixed_over_positive_means(deviations, units):
    total, prior = deviations * np.sqrt(units), halfnorm(scale=bounds.MIXTURE_UNITS**-0.5)
    mixed = quad(lambda m: np.exp(m * total - units * m**2 / 2) * prior.pdf(m), 0, 2, limit=200)[0]
    assert bounds.mixture_evidence(deviations, units) == pytest.approx(mixed, rel=1e-5)
    boundary = float(bounds.mixture_boundary(units, 0.1))
    assert bounds.mixture_evidence(boundary, units) == pytest.approx(10)


@pytest.mark.parametrize("share", [0.5, 0.9, 0.99])
def test_a_look_after_every_label_passes_the_true_share_at_most_one_time_in_ten(share):
    sizes = np.arange(1, 5001)
    passing = binom.isf(norm.sf(bounds.mixture_boundary(sizes, 0.1)), sizes, share) + 1
    for size in (60, 700):  # that is the rule by which verify goes
        if (hits := int(passing[size - 1])) <= size:
            verdicts = (
                sureness.verify(*with_hits(n, size), target=share) for n in (hits - 1, hits)
            )
            assert [each.verdict for each in verdicts] == ["continue", "met"]
    going = np.ones(1)
    for hits in passing.astype(int):
        going = np.convolve(going, [1 - share, share])[:hits]
    assert 0.01 < 1 - going.sum() < 0.1


@pytest.mark.parametrize("share", [0.5, 0.9])
@pytest.mark.parametrize(
    "sizes", [np.arange(20, 5001, 20), np.arange(100, 10_001, 100), 25 * 2 ** np.arange(10)]
)
def test_a_look_after_every_batch_passes_the_true_share_at_most_one_time_in_ten(share, sizes):
    going, steps = np.ones(1), np.diff(sizes, prepend=0)
    for size, step in zip(sizes, steps, strict=True):
        risk = norm.sf(bounds.mixture_boundary(size, 0.1) - bounds.overshoot(step, size))
        going = np.convolve(going, binom.pmf(np.arange(step + 1), step, share))
        going = going[: int(binom.isf(risk, size, share)) + 1]
    assert 0.04 < 1 - going.sum() < 0.1


@pytest.mark.parametrize("step", [1, 50, 200])
def test_a_campaign_s_bound_goes_by_the_labels_that_came_in_last(step, tmp_path):
    said, truth = with_hits(1700, 2000)
    campaign = sureness.Campaign(goal="score", predictions=said, target=0.85)
    rows = campaign.ask(200)
    for part in np.split(rows, [200 - step]):
        campaign.tell(part, truth[part])
    campaign.tell(rows[0], truth[rows[0]], "Anna")  # no new label
    loaded = sureness.Campaign.load(campaign.save(tmp_path), predictions=said)
    risk = norm.sf(bounds.mixture_boundary(200, 0.1) - 0.4 * np.sqrt(step / 200))
    hits = int((said == truth)[rows].sum())
    for each in (campaign, loaded):
        assert each.result().interval[0] == pytest.approx(beta.ppf(risk, hits, 201 - hits))


@pytest.mark.parametrize(
    ("expect", "target", "assurance"), [(0.91, 0.88, 0.9), (0.7, 0.5, 0.95), (1, 0.97, 0.9)]
)
def test_a_planned_test_is_the_smallest_exact_one_with_that_power(expect, target, assurance):
    def fewest_hits(size):
        return np.argmax(binom.sf(np.arange(-1, size + 1), size, target) <= 1 - assurance)

    sizes = range(1, 2000)
    size = next(n for n in sizes if binom.sf(fewest_hits(n) - 1, n, expect) >= assurance)
    plan = {"expect": expect, "target": target, "assurance": assurance}
    assert sureness.verify(**plan).more_labels == size
    hits = fewest_hits(size)
    assert sureness.verify(*with_hits(hits, size), **plan).verdict == "met"
    assert sureness.verify(*with_hits(hits - 1, size), **plan).verdict == "missed"
    early = sureness.verify(*with_hits(size - 5, size - 5), **plan)
    assert (early.verdict, early.more_labels) == ("continue", 5)


def test_a_planned_width_is_that_of_the_exact_interval():
    size = sureness.verify(expect=0.8, width=0.03).more_labels
    low, high = sureness.verify(*with_hits(round(0.8 * size), size)).interval
    assert high - low == pytest.approx(0.06, abs=2e-4)
    assert binom.sf(round(0.8 * size) - 1, size, low) == pytest.approx(0.05)


def held_out_of(said, truth, scoring, weights):
    aligned = Aligned.of_classes(
        columns := Predictions.columns(said),
        columns * (scoring == "roc_auc"),
        pd.Series(truth),
        None,
        (),
    )
    rows = replace(aligned.rows, weight=weights)
    return HeldOut.of(aligned.models[0], rows, make_metric(scoring, rows))


@pytest.mark.parametrize("rows", [300, 2500])
def test_the_influence_on_a_weighted_mean_is_the_deviation(rows):
    (said, truth), weights = with_hits(int(0.8 * rows), rows), np.resize([1.0, 3, 7], rows)
    held_out = held_out_of(said, truth, "accuracy", weights)
    influence = influence_values(held_out, TargetParts(Score(0), held_out.metric))[:, -1]
    deviations = (said == truth) - np.average(said == truth, weights=weights)
    np.testing.assert_allclose(influence, deviations, atol=1e-9 if rows < 1000 else 0.03)


@pytest.mark.parametrize(("scoring", "size"), [("f1", 1), ("accuracy", 5), ("roc_auc", 1)])
def test_the_error_of_a_stratified_score_is_its_spread_over_new_files(scoring, size):
    """A third of a small file is checked, so the strata's own shares matter too."""
    rng, scores, errors = np.random.default_rng(0), [], []
    groups = np.arange(600) // size
    for number in range(400):
        truth = rng.integers(2, size=600)
        lead = 1 + 0.8 * rng.normal(size=600 // size)[groups] + 0.6 * rng.normal(size=600)
        values, strata = (2 * truth - 1) * lead, np.digitize(np.abs(lead), [0.5, 1.2])
        at = np.flatnonzero(rng.random(600) < np.array([0.7, 0.3, 0.15])[strata])
        sample = StratifiedSample(strata, at, groups if size > 1 else None)
        said = values[at] if scoring == "roc_auc" else (values[at] > 0) * 1
        held_out = held_out_of(said, truth[at], scoring, sample.weights)
        scores.append(held_out.score)
        if number < 25:
            function = getattr(metrics, f"{scoring}_score")
            assert scores[-1] == pytest.approx(
                function(truth[at], said, sample_weight=sample.weights)
            )
            influence = influence_values(held_out, TargetParts(Score(0), held_out.metric))
            errors.append(sample.standard_errors(influence)[-1])
    assert np.sqrt(np.mean(np.square(errors))) == pytest.approx(np.std(scores), rel=0.12)


def test_a_sample_ends_at_its_first_gap_and_counts_no_old_label_past_an_answer():
    frame, drawn = Frame(np.arange(8), np.linspace(0.1, 0.8, 8)), np.arange(6)

    def sample(asked, labelled, skipped=()):
        marks = (np.array(each, dtype=int) for each in (drawn, asked, labelled, skipped))
        return list(frame.sample(Progress.of(8, *marks, np.empty(0, int))))

    assert sample(drawn, [0, 1, 3, 4, 5]) == [0, 1]
    assert sample(drawn, [0, 1, 3, 4, 5], skipped=[2]) == [0, 1, 3, 4, 5]
    assert sample(drawn, range(8)) == [0, 1, 2, 3, 4, 5]
    assert sample([1, 4], [0, 1, 2, 3, 5]) == [0, 1]
    assert sample([4], [0, 1, 2, 3, 5]) == []
