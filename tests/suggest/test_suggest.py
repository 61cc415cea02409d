"""`sureness.suggest`: the step without files."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_digits, make_blobs, make_friedman1
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.metrics import accuracy_score, r2_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import sureness
from tests.contract.verbs import answer

pytestmark = pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")

PIXELS, DIGITS = load_digits(return_X_y=True)
PIXELS = PIXELS / 16


def campaign(model, X, truth, rounds, **options):
    """Return each round's result, and the labels that the last one saw."""
    y, audit_rows, order, results = np.full(len(truth), None), (), [], []
    for _ in range(rounds):
        seen = y.copy()
        result = sureness.suggest(
            model, X, y, audit_rows=audit_rows, order=order, **{"random_state": 0} | options
        )
        y[result.rows], audit_rows = np.asarray(truth)[result.rows], result.audit_rows
        order += list(result.rows)
        results.append(result)
    return results, seen


@pytest.mark.parametrize(
    "model", [RidgeClassifier(), SVC(), DecisionTreeClassifier(), KNeighborsClassifier(30)]
)
def test_each_batch_is_new_and_has_its_share_of_random_rows(model):
    results, _ = campaign(model, PIXELS, DIGITS, 4, size=25)
    assert len({row for result in results for row in result.rows}) == 100
    assert [len(np.intersect1d(r.rows, r.audit_rows)) for r in results] == [5] * 4
    assert results[-1].audited == 15 and results[-1].trained == 60


def test_the_score_is_that_of_the_other_labels_on_the_audit_rows():
    for model, X, truth, metric in (
        (RidgeClassifier(), PIXELS, DIGITS, accuracy_score),
        (Ridge(), *make_friedman1(600, random_state=0), r2_score),
    ):
        (*_, last), y = campaign(model, X, truth, 3, size=60, audit=0.6)
        labelled = np.flatnonzero(pd.notna(y))
        audit, train = (f(labelled, last.audit_rows) for f in (np.intersect1d, np.setdiff1d))
        expected = metric(truth[audit], model.fit(X[train], truth[train]).predict(X[audit]))
        assert last.score == pytest.approx(expected)
        assert last.interval[0] < last.score < last.interval[1]


def test_the_first_batch_finds_small_clusters_that_random_rows_miss():
    X, cluster = make_blobs([400] * 3 + [25] * 9, 8, cluster_std=0.3, random_state=0)
    result = sureness.suggest(LogisticRegression(), X, size=16, audit=0, random_state=0)
    assert len(set(cluster[result.rows])) == 12


def test_chosen_rows_teach_more_than_twice_as_many_random_ones():
    X, truth, model = PIXELS[:1200], DIGITS[:1200], LogisticRegression(max_iter=300)
    rows = np.concatenate([r.rows for r in campaign(model, X, truth, 4, size=20, audit=0)[0]])

    def score(rows):
        return model.fit(X[rows], truth[rows]).score(PIXELS[1200:], DIGITS[1200:])

    at_random = [score(np.random.default_rng(n).permutation(1200)[:160]) for n in range(5)]
    assert score(rows) > np.mean(at_random) - 0.01


def test_audit_rows_stay_a_fair_sample_after_the_hard_rows_are_taken():
    X = np.random.default_rng(0).uniform(-1, 1, (500, 2))
    distances = []
    for seed in range(8):
        (*_, last), _ = campaign(RidgeClassifier(), X, X[:, 0] > 0, 5, size=50, random_state=seed)
        distances += list(np.abs(X[np.intersect1d(last.rows, last.audit_rows), 0]))
    # A third of the rows, those nearest the border, are labelled by now.
    assert np.mean(np.array(distances) < 0.25) == pytest.approx(0.25, abs=0.13)


def test_equal_rows_are_asked_once_and_never_train_their_own_score():
    X, truth = np.tile(PIXELS[:60], (3, 1)), np.tile(DIGITS[:60], 3)
    results, _ = campaign(RidgeClassifier(), X, truth, 3, size=40)
    assert sorted(np.concatenate([r.rows for r in results]) % 60) == list(range(60))
    assert results[-1].summary().headline.startswith("Stop: no rows are left")
    result = sureness.suggest(KNeighborsClassifier(1), X, truth, audit_rows=range(20))
    assert result.trained == 40 and result.score < 1


def test_labels_that_were_brought_give_no_score():
    y = np.where(np.arange(len(DIGITS)) < 300, DIGITS, np.nan)
    result = sureness.suggest(RidgeClassifier(), PIXELS, y, target=0.1)
    assert (result.score, result.verdict, result.trained) == (None, "continue", 300)


def test_unanswered_rows_come_again_and_skipped_ones_never():
    first = sureness.suggest(RidgeClassifier(), PIXELS, size=30, random_state=0)
    y = np.full(len(DIGITS), np.nan)
    y[first.rows[:20]] = DIGITS[first.rows[:20]]
    given = {"audit_rows": first.audit_rows, "order": first.rows, "skip": first.rows[-3:]}
    second = sureness.suggest(RidgeClassifier(), PIXELS, y, size=30, **given)
    assert list(np.intersect1d(first.rows, second.rows)) == list(first.rows[20:-3])


def test_an_easy_target_is_met_and_a_hopeless_one_levels_off():
    X, truth = make_blobs(3000, 2, centers=[[0, 0], [3, 0]], random_state=0)  # at best 0.933
    for target, verdict, opening in (
        (0.7, "met", "You can stop"),
        (0.995, "levelled-off", "The target is not met"),
    ):
        (*_, last), _ = campaign(LogisticRegression(), X, truth, 5, size=100, target=target)
        assert last.verdict == verdict
        assert last.summary().headline.startswith(opening)
    assert "stop" not in last.summary().headline
    assert replace(last, left=0).summary().headline.startswith("The target is not met")
    assert replace(last, score=0.999).summary().headline.startswith("The target is not proven")
    assert replace(last, goal=None).summary().headline.startswith("You can stop")


def test_a_wrong_answer_is_worth_a_second_look():
    X, truth = make_blobs(300, 4, centers=3, random_state=1)
    y = np.where(np.arange(300) < 100, truth, np.nan)
    y[7] = (y[7] + 1) % 3
    (look,) = sureness.suggest(LogisticRegression(), X, y).second_look
    assert (look.position, float(look.predicted)) == (7, truth[7])


def test_any_container_and_any_number_of_workers_give_one_answer():
    def last(X, **options):
        result = campaign(RidgeClassifier(solver="lsqr"), X, DIGITS[:400], 3, size=40, **options)
        return answer(result[0][-1], "n_jobs")

    assert last(PIXELS[:400], n_jobs=2) == last(PIXELS[:400])
    for X in (pd.DataFrame(PIXELS[:400], index=range(400, 0, -1)), sparse.csr_array(PIXELS[:400])):
        assert last(X)["audited"] == 16


def test_texts_reach_a_pipeline():
    words = [("rain", "cloud", "wind"), ("goal", "match", "team")]
    texts = [f"{words[n % 2][n % 3]} {words[n % 2][n % 5 % 3]} no{n}" for n in range(200)]
    model = make_pipeline(TfidfVectorizer(), LogisticRegression())
    (*_, last), _ = campaign(model, texts, ["weather", "sport"] * 100, 2, size=30)
    assert last.score == 1 and set(last.class_counts) == {"weather", "sport"}


def test_a_result_is_saved_loaded_and_drawn_in_every_round(tmp_path):
    for n, result in enumerate(campaign(SVC(), PIXELS, DIGITS, 3, size=50, price="€0.40")[0]):
        assert sureness.load(result.save(tmp_path / str(n))).to_dict() == result.to_dict()
    assert result.spent == 40 and "€40.00" in str(result)
    assert list(result.plot().data[0].y) == list(result.scores)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"y": [1, 2]}, "a label or NaN for each"),
        ({"size": 0}, "size"),
        ({"size": 10**6}, "size"),
        ({"audit": 2}, "audit must be a share"),
        ({"audit_rows": [-1]}, "audit_rows must hold positions"),
        ({"skip": [0.5]}, "skip must hold positions"),
        ({"target": "full-0.01"}, "no full score"),
        ({"time": "file"}, "can't honour"),
    ],
)
def test_bad_input_is_named(options, cause):
    with pytest.raises(sureness.InputError, match=cause):
        sureness.suggest(RidgeClassifier(), PIXELS, **options)
