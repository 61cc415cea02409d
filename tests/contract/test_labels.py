"""Labels mean the same to every verb, model and scorer."""

import math
import string
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator
from sklearn.metrics import f1_score, make_scorer
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

import sureness
from tests.contract.tables import ROWS, plants, write_csv
from tests.contract.truth import assert_scores_as_scikit_learn
from tests.contract.verbs import BY_NAME, each_verb

SCORERS = {name: name for name in ("neg_brier_score", "f1", "average_precision")}
SCORERS |= {"f1 object": make_scorer(f1_score)}
GUESSES = {
    "whole numbers that measure": (np.arange(ROWS) * 7 % 101, "regression"),
    "the same as floats": (np.arange(ROWS) * 7.0 % 101, "regression"),
    "three whole floats": (np.arange(ROWS) % 3 * 10.0, "classification"),
    "two fractions": (np.arange(ROWS) % 2 + 0.5, "classification"),
    "three fractions": (np.arange(ROWS) % 3 + 0.5, "regression"),
}


class FirstLabel(BaseEstimator):
    """Neither a classifier nor a regressor, so the label decides."""

    def fit(self, X, y):
        self.label_ = np.asarray(y)[0]
        return self

    def predict(self, X):
        return np.full(len(X), self.label_)


@each_verb("estimator", without="rival")
@pytest.mark.parametrize("scorer", SCORERS)
def test_the_rarer_class_is_the_positive_one_for_every_scorer(verb, scorer):
    X, y = plants()
    # "no" is also the first in order, where scikit-learn would take the last.
    options = {"scoring": SCORERS[scorer], "plain": {"y": y == "no"}}
    options |= {"target": "full-0.05"} if "target" in verb.options else {}
    assert_scores_as_scikit_learn(verb, GaussianNB(), X, y, **options)


@each_verb("estimator")
def test_a_scorer_keeps_the_positive_class_that_it_names(verb):
    scorer = make_scorer(f1_score, pos_label="yes")
    assert_scores_as_scikit_learn(verb, GaussianNB(), *plants(), scoring=scorer)


@pytest.mark.parametrize("scorer", ["f1", "f1 object"])
def test_a_formula_is_scored_on_the_rarer_class_too(scorer, tmp_path):
    X_test, y_test = plants(30, seed=1)
    result = BY_NAME["evolve"](*plants(), test=(X_test, y_test), scoring=SCORERS[scorer])
    predicted = sureness.gp.Formula.load(result.save(tmp_path) / "formula.json").predict(X_test)
    assert result.test_score == pytest.approx(f1_score(y_test, predicted, pos_label="no"))


def test_diabetes_has_one_estimate_as_an_array_and_as_a_file(diabetes, cli):
    _, y = diabetes
    shares = np.histogram(y, 30)[0] / len(y)
    entropy = -sum(share * math.log(share) for share in shares if share) / math.log(len(y))
    assert math.ceil(entropy * len(y)) == 235
    assert cli("estimate diabetes --json").json["rows"] == 235
    assert [sureness.estimate(same).rows for same in (y, y.astype(int), y.tolist())] == [235] * 3


@each_verb(where=lambda verb: verb.takes & {"task", "estimator"})
@pytest.mark.parametrize("labels", GUESSES)
def test_arrays_and_files_get_one_guess_of_the_task(verb, labels, tmp_path):
    (X, _), (y, task) = plants(), GUESSES[labels]
    file = write_csv(tmp_path / "plants.csv", X, pd.Series(y, name="y"))
    assert verb(X, y, FirstLabel()).data.task == task
    assert sureness.read_table(file).task == task


@each_verb()
def test_many_classes_of_text_are_not_taken_for_a_quantity(verb):
    codes = np.arange(26 * 4) % 26
    X = codes[:, np.newaxis] + np.random.default_rng(0).normal(0, 0.1, (len(codes), 2))
    with warnings.catch_warnings(record=True, action="always") as caught:
        result = verb(X, np.array([*string.ascii_uppercase])[codes], DecisionTreeClassifier())
    assert len(result.data.classes) == 26
    said = [*result.warnings, *(str(warning.message) for warning in caught)]
    assert [words for words in said if "regression" in words] == []
