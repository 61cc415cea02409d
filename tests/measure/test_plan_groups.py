"""What few groups can show."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge

import sureness
from tests.contract.models import Centroids
from tests.measure.helpers import blobs, planned

pytestmark = pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")


@pytest.mark.parametrize(
    ("groups", "assurance", "words"),
    [
        (np.arange(400) % 2, 0.9, "2 groups can't show"),
        (np.arange(400) % 6, 0.99, "at least 7"),
        (np.where(np.arange(400) < 10, np.arange(400), np.arange(400) % 2), 0.9, "few hold most"),
    ],
    ids=["two", "six at 99%", "two large among ten"],
)
def test_too_few_groups_for_the_chance_give_no_plan(groups, assurance, words):
    result = planned(Centroids(), *blobs(400), target=0.6, groups=groups, assurance=assurance)
    plan = result.plan
    assert (plan.verdict, plan.reason, plan.rows) == ("cannot-tell", "too-few-groups", None)
    assert words in result.summary().headline


def test_two_groups_give_no_forecast():
    with pytest.raises(sureness.InputError, match="2 groups can't show"):
        sureness.forecast(Centroids(), *blobs(400), groups=np.arange(400) % 2)


def test_the_plan_says_how_many_groups_its_rows_are():
    result = planned(Centroids(), *blobs(400), target=0.8, groups=np.arange(400) // 4)
    rows, headline = result.plan.rows, result.summary().headline
    assert rows % 4 == 0
    assert f"Plan on {rows} rows in about {rows // 4} groups" in headline
    assert "You have 400 in 100 groups" in headline


def subjects(sizes, seed):
    rng, groups = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    X = rng.normal(size=(len(groups), 5))
    noise = 0.5 * rng.normal(size=len(sizes))[groups] + 0.4 * rng.normal(size=len(groups))
    return X, X[:, 0] + noise, groups


@pytest.mark.parametrize("seed", range(3))
def test_a_group_that_holds_much_of_the_file_leaves_a_curve(seed):
    X, y, groups = subjects([250] + [6] * 39, seed)
    plan = planned(Ridge(), X, y, groups=groups, target=0.6, random_state=seed).plan
    assert 0.4 < plan.full_score < 0.85  # the truth is 1 / 1.41
    X, y, groups = subjects([150] + [6] * 39, seed)
    assert sureness.forecast(Ridge(), X, y, groups=groups, random_state=seed).predictions


def test_a_large_lead_that_few_groups_leave_in_doubt_is_no_lack_of_signal():
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(20), [60, 40, 30, 30] + [10] * 16)
    X = rng.normal(size=(20, 8))[groups] + 0.5 * rng.normal(size=(len(groups), 8))
    y = X[:, 0] + 0.6 * rng.normal(size=20)[groups] + 0.4 * rng.normal(size=len(groups))
    plan = planned(Ridge(), X, y, groups=groups, target=0.6, budget="40fits").plan
    assert (plan.verdict, plan.reason) == ("cannot-tell", "too-few-rows")
    assert plan.next_rows > len(y)


def test_a_guess_has_no_r2_above_0_where_the_folds_are_unequal():
    sizes = np.ceil(20 * np.random.default_rng(9).lognormal(0, 1.2, 15)).astype(int)
    X, y, groups = subjects(sizes, 9)
    assert planned(Ridge(), X, y, groups=groups, target=0.4, budget="40fits").plan.guess_score <= 0
