import math
from importlib.resources import files

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import beta, norm

from benchmarks.prior import network
from sureness._curves.draws import geometric_sizes
from sureness._curves.extrapolation import plausible_curves
from sureness._curves.prior import LEVELS, REACHES, Prior, loss_ratios, shipped_prior
from sureness._curves.shape import ScoresBySize, at_last_size
from sureness._forecast.answers import band_of

SIZES = geometric_sizes(25, 800)
FAR = np.array([800, 3_000, 10_000, 100_000])


def curves_of(scores, training=None, **fields):
    usual = {"test_error": None, "tested_rows": None, "guess": None, "ceiling": 1.0, "floor": 0.0}
    trained = at_last_size(training, len(SIZES))
    return ScoresBySize(
        sizes=SIZES, scores=np.atleast_2d(scores), training_scores=trained, **usual | fields
    )


def forecast_band(curves, sizes=FAR, **options):
    return band_of(sizes, plausible_curves(curves, sizes, 1000, **options).scores)


def law(rows, limit, factor, exponent):
    return limit - factor * rows**-exponent


def test_the_prior_is_under_a_megabyte_of_plain_numbers():
    content = files("sureness._curves").joinpath("prior.npz")
    assert len(content.read_bytes()) < 1_000_000
    with content.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
        assert all(np.isfinite(array).all() for array in arrays.values())


def test_the_network_learns_known_quantiles():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (20_000, 2))
    spread = 0.2 + 0.1 * X[:, 1:]
    outcomes = 0.3 * X[:, :1] + spread * rng.standard_normal((20_000, len(REACHES)))
    outcomes[::2, -1] = np.nan
    layers = network.trained(X, outcomes, np.ones(len(X)), seed=0, steps=700)
    prior = Prior(*(layer[None] for layer in layers), np.ones((2, len(REACHES))), 1, 1, 0)
    truth = 0.3 * X[:50, :1] + spread[:50] * norm.ppf(LEVELS)
    assert np.abs(prior.quantiles(X[:50], True) - truth[:, None])[..., 1:-1].mean() < 0.02


def test_quantiles_are_met_at_their_knots_and_end_far_out():
    quantiles = -0.1 * REACHES[:, None] + 0.05 * np.sqrt(REACHES)[:, None] * norm.ppf(LEVELS)
    assert np.log(loss_ratios(quantiles, REACHES, norm.ppf(LEVELS))) == pytest.approx(quantiles)
    far = np.log(loss_ratios(quantiles, np.array([0, 30, 40.0]), np.zeros(1)))[:, 0]
    assert far == pytest.approx([0, -0.9, -0.9], abs=1e-4)


@pytest.mark.parametrize("exponent", [0.2, 0.5, 1.0])
def test_the_band_holds_an_exact_law(exponent):
    band = forecast_band(curves_of(law(SIZES, 0.9, 0.1 * 200**exponent, exponent)))
    truth = law(FAR, 0.9, 0.1 * 200**exponent, exponent)
    assert (band.low[1:] < truth[1:]).all()
    assert (truth[1:] < band.high[1:]).all()
    assert (np.diff(band.high - band.low) > 0).all()
    assert abs(band.score[2] - truth[2]) < abs(truth[0] - truth[2])


def test_the_level_is_as_unsure_as_the_test_rows_leave_it():
    for misses in (0, 5, 60):
        share = 1 - misses / 300
        error = math.sqrt(share * (1 - share) / 300) / shipped_prior().level_error
        band = forecast_band(
            curves_of(np.full(len(SIZES), share), test_error=error, tested_rows=300)
        )
        clopper_pearson = beta.ppf(0.05, 300 - misses, misses + 1)
        assert band.low[0] == pytest.approx(clopper_pearson, abs=0.003)
        assert band.score[0] == pytest.approx(share, abs=1e-4)


def test_a_model_that_overfits_is_expected_to_gain_more():
    tight, loose = (
        forecast_band(curves_of(law(SIZES, 0.8, 1, 0.5), seen, test_error=0.02)).score[2]
        for seen in (0.77, 0.9)
    )
    assert loose > tight + 0.01


def test_without_skill_or_under_drift_the_middle_promises_nothing():
    rising = law(SIZES, 0.8, 3, 0.5)
    free = forecast_band(curves_of(rising, guess=0.3))
    assert free.score[2] > rising[-1] + 0.04
    assert forecast_band(curves_of(rising, guess=0.7)).score.max() <= 0.7 + 1e-3
    held = forecast_band(curves_of(rising, guess=0.3), drifts=True)
    assert held.score.max() <= rising[-1] + 1e-3
    assert held.high[2] == pytest.approx(free.high[2], abs=0.002)


@pytest.mark.parametrize("unit", [1e-9, 1e12])
def test_an_error_s_unit_does_not_matter(unit):
    def band(unit):
        fields = {"test_error": 0.1 * unit, "ceiling": 0.0, "floor": -math.inf}
        return forecast_band(curves_of(unit * law(SIZES, -2, 30, 0.5), -2 * unit, **fields))

    assert band(unit).high / unit == pytest.approx(band(1).high, rel=1e-4)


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
