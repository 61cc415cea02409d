"""`forecast` stops at its budget, with one whole curve at least."""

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


@pytest.mark.parametrize("budget", [1e-9, "1fits"])
def test_the_first_curve_is_always_finished(budget):
    first = forecast().draws[0]
    [draw] = forecast(budget=budget).draws
    np.testing.assert_array_equal(draw.sizes, first.sizes)
    np.testing.assert_array_equal(draw.scores, first.scores)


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
    assert cli("", *arguments, "--budget", "1fits").code == 0
    assert Counted.fits == fits / 2  # one of its two curves
    assert cli("", *arguments, "--budget", "5MB").code == 2
