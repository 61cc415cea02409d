from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import GaussianNB

from sureness import InputError
from sureness._core.metrics import make_metric
from sureness._core.problem import Problem
from sureness._engine.prefix.protocol import Fits
from sureness._engine.scoring import TargetCheck, scores_of
from sureness.criteria import Custom, Evidence, Margin, Recall, Score
from sureness.criteria.targets import resolve_target

PROBLEM = Problem.of(np.eye(6), ["<=50K", ">50K", "a (b) & c"] * 2)
ROWS = PROBLEM.rows
ACCURACY = make_metric(None, ROWS)

shares = st.integers(0, 99).map(lambda percent: percent / 100)
plain = st.one_of(
    st.builds(Score, shares),
    st.builds(Margin, shares | shares.map(lambda share: -share)),
    st.builds(Recall, st.sampled_from(ROWS.classes.tolist()), shares),
)
criteria = st.recursive(
    plain,
    lambda inner: st.builds(
        lambda a, b, both: a & b if both else a | b, inner, inner, st.booleans()
    ),
    max_leaves=6,
)


def resolved(target, metric=ACCURACY):
    return resolve_target(target, replace(PROBLEM, metric=metric))


@given(criteria)
def test_the_printed_form_reads_back_and_the_shortcuts_never_lose_a_pass(criterion):
    predictions = np.random.default_rng(0).integers(3, size=(200, 6))
    scores = ACCURACY.of_predictions(predictions, ROWS)
    evidence = Evidence(ROWS, scores, predictions, full_score=0.5)
    passes = criterion.holds(evidence)
    assert (resolved(str(criterion)).holds(evidence) == passes).all()
    allowed = TargetCheck(ACCURACY, criterion, 0.5).allowed_misses(ROWS)
    assert allowed is None or ((predictions != ROWS.truth).sum(axis=1)[passes] <= allowed).all()


@given(
    st.lists(
        st.sampled_from([*"0.9%&|()-+e ,", "full", "auto", "recall(", ")>=", ">50K"]), max_size=9
    )
)
def test_any_text_is_read_or_refused(pieces):
    try:
        criterion = resolved("".join(pieces))
    except InputError as error:
        assert "target" in str(error) or "recall" in str(error)
    else:
        assert str(resolved(str(criterion))) == str(criterion)


@pytest.mark.parametrize(
    ("text", "printed"),
    [
        ("95%", "0.95"),
        (" 0,95 ", "0.95"),
        ("Full - 1%", "full-0.01"),
        ("0.9 | 0.8 & full", "0.9 | (0.8 & full)"),
        ("auto&recall(>50k)=99.5%", "full-0.01 & recall(>50k)>=0.995"),
    ],
)
def test_spellings(text, printed):
    assert str(resolved(text)) == printed


@pytest.mark.parametrize(
    ("target", "message"),
    [
        (95, r"Did you mean 0\.95 \(or 95%\)"),
        ("full-1", r"Did you mean full-0\.01"),
        (-0.5, "below any possible accuracy"),
        (float("nan"), "target must be"),
        (None, "target must be"),
        ("(" * 5000, "target must be"),
        ("recall(>5K)>=0.9", "Did you mean '>50K'"),
        ("recall(>50K)>=99", "from 0 to 1"),
    ],
)
def test_impossible_targets(target, message):
    with pytest.raises(InputError, match=message):
        resolved(target)


def test_an_error_given_as_a_positive_target(diabetes):
    metric = make_metric("neg_mean_absolute_error", Problem.of(*diabetes, task="regression").rows)
    with pytest.raises(InputError, match="did you mean -45"):
        resolved(45, metric)


def test_rounding_never_costs_a_pass():
    evidence = Evidence(ROWS, np.array([0.06]), None, full_score=0.07)
    assert 0.07 - 0.01 > 0.06
    assert Margin(0.01).holds(evidence)[0]


def test_recall_is_weighted_and_never_holds_for_an_absent_class():
    rows = Problem.of(np.eye(4), [0, 1, 1, 1], {"sample_weight": [1, 8, 1, 1]}).rows
    evidence = Evidence(rows, np.ones(1), np.array([[0, 1, 0, 0]]))
    assert [Recall(1, share).holds(evidence)[0] for share in (0.8, 0.81)] == [True, False]
    absent = Evidence(rows.take(np.array([0])), np.ones(1), np.array([[0]]))
    assert not Recall("1", 0.0).holds(absent)[0]


def test_misuse_is_refused():
    with pytest.raises(TypeError, match="with & and"):
        _ = Score(0.9) and Margin(0.1)
    with pytest.raises(InputError, match="must return True or False"):
        Custom(lambda model, y, guess: 0.7).holds(Evidence(ROWS, np.ones(1), ROWS.truth[None]))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("weighted", [False, True])
def test_every_named_scorer_agrees_with_scikit_learn(weighted):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 2))
    values = 20 + X[:, 0] + rng.normal(size=60)
    weight = rng.random(60) if weighted else None
    checked = set()
    for model, y in ((GaussianNB(), (values > 20).astype(int)), (Ridge(), values)):
        rows = Problem.of(X, y, {"sample_weight": weight}, estimators=[model.fit(X, y)]).rows
        for name in metrics.get_scorer_names():
            try:
                metric = make_metric(name, rows)
                expected = metrics.get_scorer(name)(
                    model, X, y, **({"sample_weight": weight} if weighted else {})
                )
            except (ValueError, TypeError):
                continue
            assert metric.of_model(model, rows) == pytest.approx(expected), name
            assert metric.lowest <= expected <= metric.highest, name
            checked.add(name)
    assert len(checked) > 35


def test_r2_of_a_constant_label_is_scikit_learn_s():
    rows = Problem.of(np.eye(3), [2.0, 2.0, 5.0], task="regression").rows.take(np.arange(2))
    guesses = np.array([[2.0, 2.0], [2.0, 3.0]])
    expected = [metrics.r2_score(rows.y, guess) for guess in guesses]
    assert list(make_metric("r2", rows).of_predictions(guesses, rows)) == expected


def test_binary_scores_of_text_labels_follow_the_rarer_class():
    rows = Problem.of(np.eye(4), ["ill", "well", "well", "well"]).rows
    metric = make_metric("precision", rows)
    assert metric.name == "precision of 'ill'"
    assert metric.of_predictions(np.array([[0, 0, 1, 1]]), rows)[0] == 0.5


@pytest.mark.parametrize(
    ("scoring", "message"),
    [
        ("acuracy", "Did you mean 'accuracy'"),
        ("r2", "for regression"),
        ("f1", "f1_macro"),
        (metrics.f1_score, "make_scorer"),
    ],
)
def test_unsuitable_scorers(scoring, message):
    with pytest.raises(InputError, match=message):
        make_metric(scoring, ROWS)


@pytest.mark.parametrize("scoring", ["r2", "neg_mean_squared_log_error"])
def test_a_size_that_cannot_be_scored_fails_alone(scoring):
    rows = Problem.of(np.eye(2), [1.5, 2.5], task="regression").rows
    fits = Fits(np.array([[1.5, 2.5], [np.nan, 2.0], [1.0, 2.0]]), np.ones(3, dtype=bool))
    scores = scores_of(fits, rows, make_metric(scoring, rows))
    assert list(fits.fitted) == list(np.isfinite(scores)) == [True, False, True]
