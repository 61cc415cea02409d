"""The order of a file matters only to `sampling="file"`."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from tests.contract.models import Forgetful
from tests.contract.tables import plants, write_csv
from tests.contract.truth import whole_pool
from tests.contract.verbs import each_verb


def full_score(result):
    return whole_pool(result)[1]


@pytest.fixture(scope="module")
def factorial_csvs(tmp_path_factory):
    """Every mix of six categories, sorted and shuffled. Each row has many equally near ones."""
    levels = np.array(list(product(*map(range, [4, 4, 4, 3, 3, 3]))))
    X = pd.DataFrame(np.array([*"abcd"])[levels], columns=[*"pqrstu"])
    y = pd.Series(np.where(levels @ [2, 2, 1, 1, 1, 1] > 11, "good", "poor"), name="class")
    order, folder = np.random.default_rng(0).permutation(len(y)), tmp_path_factory.mktemp("data")
    return (
        write_csv(folder / "sorted.csv", X, y),
        write_csv(folder / "shuffled.csv", X.iloc[order], y.iloc[order]),
    )


@each_verb("splits", without="rival")
def test_ties_between_neighbours_do_not_follow_the_file(verb, cli, factorial_csvs):
    more = ("--splits", 8, "--min-rows", 300, "--json")
    in_order, shuffled = (
        cli("", *verb.arguments(file, *more, model="knn")).json["full_score"]
        for file in factorial_csvs
    )
    assert in_order == pytest.approx(shuffled, abs=0.02)  # they are split differently


@each_verb("estimator")
def test_a_file_sorted_by_class_scores_as_a_shuffled_one(verb):
    (X, y), test = plants(150), plants(200, seed=1)
    order = np.argsort(y.to_numpy(), kind="stable")
    in_order = verb(X.iloc[order], y.iloc[order], Forgetful(), test=test)
    shuffled = verb(X, y, Forgetful(), test=test)
    # The last rows of the sorted file have one class, and guessing it scores 0.6.
    assert full_score(in_order) == pytest.approx(full_score(shuffled), abs=0.1)


@each_verb("splits")
def test_file_order_is_kept_when_asked_for(verb):
    (X, y), test = plants(), plants(200, seed=1)
    result = verb(X, y, Forgetful(), test=test, sampling="file")
    assert full_score(result) == pytest.approx(Forgetful().fit(X, y).score(*test))
