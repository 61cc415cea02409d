"""`forecast` stops at its budget, with one curve at least."""

import numpy as np
import pytest

import sureness
from tests.contract.models import Counted
from tests.contract.tables import plants
from tests.contract.verbs import BY_NAME, answer

SPLITS = 6


def forecast(**options):
    Counted.reset()
    return BY_NAME["forecast"](*plants(), Counted(), splits=SPLITS, **options)


@pytest.mark.parametrize("budget", [1e-9, "4fits"])
def test_the_least_forecast_is_four_sizes_of_the_first_curve(budget):
    first = forecast().draws[0]
    [draw] = forecast(budget=budget).draws
    assert (Counted.fits, draw.sizes[-1]) == (4, first.sizes[-1])
    np.testing.assert_array_equal(draw.scores, first.scores[first.sizes.searchsorted(draw.sizes)])


def test_fewer_fits_than_that_are_refused():
    with pytest.raises(sureness.InputError, match="at least 4 fits"):
        forecast(budget="3fits")
    assert Counted.fits == 0


def test_fits_are_counted_over_all_curves():
    forecast()
    half = Counted.fits // 2
    result = forecast(budget=sureness.Budget(iterations=half))
    assert 1 < len(result.draws) < SPLITS
    assert Counted.fits <= half


def test_a_budget_that_is_not_used_up_changes_nothing():
    assert answer(forecast(budget="1h, 100000fits")) == answer(forecast())


def test_a_model_size_is_refused():
    with pytest.raises(sureness.InputError, match=r"size|bytes"):
        forecast(budget="5MB")
    assert Counted.fits == 0


def test_resuming_with_more_time_finishes_the_curves(tmp_path):
    assert len(forecast(budget=1e-9, journal=tmp_path / "journal").draws) == 1
    assert answer(forecast(journal=tmp_path / "journal", resume=True)) == answer(forecast())


def test_the_command_takes_a_budget(cli, plants_csv):
    arguments = BY_NAME["forecast"].arguments(plants_csv, model="tests.contract.models:Counted")
    assert cli("", *arguments).code == 0
    fits = Counted.fits
    Counted.reset()
    assert cli("", *arguments, "--budget", "12fits").code == 0
    assert 0 < Counted.fits <= 12 < fits
    assert cli("", *arguments, "--budget", "5MB").code == 2
