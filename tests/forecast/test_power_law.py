import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import curve_fit
from scipy.stats import beta

from sureness._curves.grid import Curves, geometric_sizes
from sureness._curves.power_law import CALIBRATION, EXPONENTS, continue_curves
from sureness._forecast.answers import band_of

SIZES = geometric_sizes(25, 800)
FAR = np.array([800, 3_000, 10_000, 100_000])
# With no doubt about the law and no prior worth the name, the cloud is a plain weighted fit.
TRUSTING = replace(
    CALIBRATION,
    evidence=200,
    exponent_spread=100,
    slope_doubt=0,
    flat_doubt=0,
    exponent_doubt=0,
)


def curves_of(scores, **fields):
    usual = {"test_error": 0.0, "tested_rows": 10**9, "ceiling": 1.0, "floor": 0.0}
    fields = usual | {"training_score": None} | fields
    return Curves(sizes=SIZES, scores=np.atleast_2d(scores), **fields)


def forecast_band(curves, sizes=FAR, calibration=CALIBRATION):
    return band_of(sizes, continue_curves(curves, sizes, calibration, 1000).scores)


def law(rows, limit, factor, exponent):
    return limit - factor * rows**-exponent


@pytest.mark.parametrize("exponent", EXPONENTS[[14, 20, 30]])
def test_an_exact_law_is_continued_exactly(exponent):
    band = forecast_band(curves_of(law(SIZES, 0.9, 1.5, exponent)), calibration=TRUSTING)
    for edge in (band.low, band.score, band.high):
        assert edge == pytest.approx(law(FAR, 0.9, 1.5, exponent), abs=1e-6)


def test_the_fit_is_scipy_s_weighted_least_squares():
    scores = law(SIZES, 0.9, 1.5, 0.5) + np.random.default_rng(0).normal(0, 0.002, len(SIZES))
    near = SIZES >= 50
    fitted, _ = curve_fit(law, SIZES[near], scores[near], (0.9, 1.5, 0.5), SIZES[near] ** -0.5)
    cloud = continue_curves(curves_of(scores), FAR, replace(TRUSTING, focus=1))
    expected = law(FAR, *fitted) - law(800, *fitted)
    assert np.median(cloud.gains, axis=1) == pytest.approx(expected, rel=0.06)


@pytest.mark.parametrize("exponent", [0.2, 0.5, 1.0])
def test_the_calibrated_band_holds_an_exact_law(exponent):
    band = forecast_band(curves_of(law(SIZES, 0.9, 0.1 * 200**exponent, exponent)))
    truth = law(FAR, 0.9, 0.1 * 200**exponent, exponent)
    assert (band.low[1:] < truth[1:]).all()
    assert (truth[1:] < band.high[1:]).all()
    assert (np.diff(band.high - band.low) > 0).all()


def test_a_steep_curve_bends_under_the_ceiling_rather_than_hitting_it():
    curves = curves_of(0.95 + 0.1 * np.log(SIZES / 800))
    band = forecast_band(curves, np.array([800, 1_600, 3_200]), TRUSTING)
    assert band.score == pytest.approx(1 - 0.05 * np.array([1, 2, 4]) ** -2.0, abs=0.002)


def test_the_level_is_as_unsure_as_the_test_rows_leave_it():
    calibration = replace(CALIBRATION, level_doubt=1)
    for misses in (0, 5, 60):
        share = 1 - misses / 300
        curves = curves_of(
            np.full(len(SIZES), share),
            test_error=math.sqrt(share * (1 - share) / 300),
            tested_rows=300,
        )
        band = forecast_band(curves, calibration=calibration)
        clopper_pearson = beta.ppf(0.05, 300 - misses, misses + 1)
        assert band.low[0] == pytest.approx(clopper_pearson, abs=0.003)
        assert band.score[0] == pytest.approx(share, abs=1e-4)


def test_draws_that_disagree_widen_the_gain():
    noise = np.random.default_rng(0).normal(0, 0.03, (5, len(SIZES)))
    noise -= noise.mean(axis=0)
    quiet, noisy = (
        band_of(FAR, continue_curves(curves_of(0.8 + size * noise), FAR).gains) for size in (0, 1)
    )
    assert noisy.high[2] - noisy.low[2] > 2 * (quiet.high[2] - quiet.low[2])


def test_a_model_that_overfits_is_expected_to_gain_more():
    scores = law(SIZES, 0.8, 1, 0.5)
    tight, loose = (
        forecast_band(curves_of(scores, test_error=0.02, training_score=seen)).score[2]
        for seen in (0.77, 1.0)
    )
    assert loose > tight + 0.02


def test_a_clearly_falling_curve_is_forecast_to_fall():
    band = forecast_band(curves_of(0.7 - 0.03 * np.log(SIZES / 800), test_error=0.001))
    assert band.high[1] < 0.7


@pytest.mark.parametrize("unit", [1e-9, 1e12])
def test_an_error_s_unit_does_not_matter(unit):
    def band(unit):
        scores = unit * law(SIZES, -2, 30, 0.5)
        fields = {"test_error": 0.1 * unit, "training_score": -2 * unit}
        return forecast_band(curves_of(scores, ceiling=0.0, floor=-math.inf, **fields))

    assert band(unit).high / unit == pytest.approx(band(1).high)


@pytest.mark.filterwarnings("error")
@settings(max_examples=30)
@given(
    seed=st.integers(0, 1000),
    level=st.sampled_from([0, 0.3, 0.999, 1]),
    slope=st.sampled_from([-0.1, 0, 0.02, 0.5]),
    noise=st.sampled_from([0, 0.001, 0.2]),
    draws=st.sampled_from([1, 2, 20]),
    limits=st.sampled_from([(0.0, 1.0), (-math.inf, 1.0), (-math.inf, math.inf)]),
)
def test_any_curve_gives_a_finite_ordered_band_in_range(seed, level, slope, noise, draws, limits):
    scatter = np.random.default_rng(seed).normal(0, noise, (draws, len(SIZES)))
    scores = np.clip(level + slope * np.log(SIZES / 800) + scatter, *limits)
    curves = curves_of(scores, test_error=noise, floor=limits[0], ceiling=limits[1])
    band = forecast_band(curves, np.array([25, 333, 800, 5_000, 10**12]))
    edges = np.array([band.low, band.score, band.high])
    assert np.isfinite(edges).all()
    assert (np.diff(edges, axis=0) >= 0).all()
    assert limits[0] <= edges.min() <= edges.max() <= limits[1]
