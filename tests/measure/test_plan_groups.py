"""What few groups can show."""

import numpy as np
import pytest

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
