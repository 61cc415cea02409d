"""Each bound beside a closed form, and how often it covers a known truth."""

import numpy as np
import pytest
from scipy import stats

from sureness._core import bounds

DRAWS = 4_000


def binomial_coverage(interval, trials):
    """Return the exact chance of covering, for each of many true shares."""
    hits, truths = np.arange(trials + 1), np.linspace(0.01, 0.99, 99)[:, np.newaxis]
    low, high = interval(hits)
    return (stats.binom.pmf(hits, trials, truths) * (low <= truths) * (truths <= high)).sum(axis=1)


def test_a_weighted_mean_varies_as_that_of_kishs_count(rng):
    weights = rng.lognormal(size=50)
    means = np.average(rng.normal(size=(DRAWS, 50)), axis=1, weights=weights)
    assert 1 / means.var() == pytest.approx(bounds.kish_count(weights), rel=0.07)


def test_half_samples_give_the_standard_error_of_a_mean_of_groups(rng):
    effects, units = rng.normal(size=20), np.arange(100) % 20
    halves = bounds.half_samples(units, DRAWS, rng)
    assert (halves[:, :20] == halves[:, 20:40]).all()
    deviations = halves @ effects[units] / 50 - effects.mean()
    error = bounds.root_mean_square(deviations[:, np.newaxis])
    assert error == pytest.approx([stats.sem(effects)], rel=0.04)


def test_one_unit_or_no_value_shows_no_error(rng):
    assert bounds.half_samples(np.zeros(5), 10, rng).shape == (0, 5)
    deviations = np.array([[3, np.nan], [np.nan, np.nan]])
    assert bounds.root_mean_square(deviations).tolist() == [3, np.inf]


@pytest.mark.parametrize("units", [3, 10, 5_000])
def test_students_quantiles_and_interval_are_scipys(units):
    assert bounds.student_quantiles(0.9, units) == pytest.approx(stats.t.ppf(0.9, units - 1), 1e-3)
    expected = stats.t.interval(0.9, units - 1, loc=7, scale=2)
    assert bounds.student_interval(7, 2, units, 0.05) == pytest.approx(expected, 1e-3)


def test_one_more_value_is_above_zero_as_often_as_predicted(rng):
    seen = rng.normal(size=(DRAWS, 4)) - rng.normal(size=(DRAWS, 1))  # less the next value
    chances = bounds.student_prediction_chance(seen.mean(axis=1), seen.std(axis=1, ddof=1), 4)
    assert np.mean(chances > 0.9) == pytest.approx(0.1, abs=0.015)


def test_the_logarithm_covers_a_squared_error_better_than_the_plain_interval(rng):
    losses = rng.normal(size=(1_000, 40)) ** 2
    means, errors = losses.mean(axis=1), stats.sem(losses, axis=1)
    low, high = np.transpose(
        [bounds.log_student_interval(*each, 40, 0.05) for each in zip(means, errors, strict=True)]
    )
    assert np.mean((low <= 1) & (high >= 1)) > 0.87
    assert np.mean(high < 1) < 0.8 * np.mean(
        bounds.student_interval(means, errors, 40, 0.05)[1] < 1
    )


def test_the_logarithm_s_upper_end_holds_where_errors_have_a_long_tail(rng):
    losses = rng.standard_t(5, size=(2_000, 100)) ** 2
    samples = zip(losses.mean(axis=1), stats.sem(losses, axis=1), strict=True)
    high = np.array([bounds.log_student_interval(*each, 100, 0.025)[1] for each in samples])
    assert np.mean(high < 5 / 3) < 0.05


def test_the_cluster_robust_interval_covers_with_clusters_that_differ(rng):
    clusters = np.arange(30) % 6
    samples = rng.normal(size=(1_000, 6))[:, clusters] + rng.normal(size=(1_000, 30))
    low, high = np.transpose([bounds.cluster_robust_interval(s, clusters, 0.9) for s in samples])
    assert np.mean((low <= 0) & (high >= 0)) == pytest.approx(0.9, abs=0.025)
    assert bounds.cluster_robust_interval(samples[0], 0 * clusters, 0.9) is None


@pytest.mark.parametrize("trials", [5, 60])
def test_clopper_and_pearsons_interval_is_scipys_and_always_covers(trials):
    def interval(hits):
        return bounds.clopper_pearson_interval(hits / trials, trials, 0.05)

    for hits in (0, 2, trials):
        assert interval(hits) == pytest.approx(stats.binomtest(hits, trials).proportion_ci(0.9))
    assert binomial_coverage(interval, trials).min() >= 0.9


def test_jeffreyss_interval_covers_on_average():
    coverage = binomial_coverage(lambda hits: bounds.jeffreys_interval(hits, 40, 0.9), 40)
    assert coverage.mean() == pytest.approx(0.9, abs=0.015)
    assert coverage.min() > 0.8


@pytest.mark.parametrize("groups", [5, 40])
def test_korn_and_graubards_interval_covers_where_a_few_groups_hold_the_misses(groups, rng):
    shares = rng.binomial(20, rng.beta(1.8, 0.2, (500, groups))) / 20
    low, high = np.transpose(
        [
            bounds.korn_graubard_interval(share, error, 1 / groups, groups, 0.05)
            for share, error in zip(shares.mean(axis=1), stats.sem(shares, axis=1), strict=True)
        ]
    )
    assert max(np.mean(low > 0.9), np.mean(high < 0.9)) <= 0.05


@pytest.mark.parametrize("share", [1, 1 - 1e-15, 0.9999])
def test_a_nearly_perfect_share_has_nearly_the_bound_of_a_perfect_one(share):
    low, _ = bounds.korn_graubard_interval(share, 0.0, 1 / 300, 300, 0.05)
    assert low == pytest.approx(0.05 ** (1 / 300), abs=0.001)  # Clopper and Pearson's


def test_a_sample_lacks_the_unseen_share_with_just_that_risk():
    assert stats.binom.pmf(0, 300, bounds.unseen_share(300, 0.05)) == pytest.approx(0.05)


@pytest.mark.parametrize(("worse", "better"), [(0.02, 0), (0.05, 0.01), (0.2, 0.2)])
def test_the_paired_interval_covers_also_where_two_models_seldom_differ(worse, better, rng):
    leads = rng.choice([-1, 1, 0], (1_000, 100), p=[worse, better, 1 - worse - better])
    low, high = np.transpose(
        [
            bounds.paired_interval(lead, error, 0.01, 100, 0.05)
            for lead, error in zip(leads.mean(axis=1), stats.sem(leads, axis=1), strict=True)
        ]
    )
    assert max(np.mean(low > better - worse), np.mean(high < better - worse)) <= 0.06


@pytest.mark.parametrize("risk", [0.1, 1 / 16, 0.05, 1e-5])
def test_a_sign_test_rejects_from_its_size_on(risk):
    size = bounds.sign_test_size(risk)
    enough, fewer = (stats.binomtest(n, n, alternative="greater").pvalue for n in (size, size - 1))
    assert enough <= risk * (1 + 1e-9) < fewer


def test_the_risks_of_all_looks_add_up_to_the_whole():
    risks = bounds.spent_risk(np.arange(200_000.0), 0.1, half_spent=100)
    assert 0.0999 < risks.sum() <= 0.1
    assert risks[:100].sum() == pytest.approx(0.05)


def test_the_tail_factor_grows_with_the_largest_unit_s_share_of_the_variance(rng):
    def factor(losses, units=None):
        units = np.arange(len(losses)) if units is None else units
        return bounds.tail_factor(losses, np.ones(len(losses)), units)

    light, heavy = rng.normal(size=(50, 2_000)) ** 2, rng.standard_t(3, (50, 2_000)) ** 2
    assert np.median([*map(factor, light)]) < 1.15 < 1.5 < np.median([*map(factor, heavy)])
    assert factor(np.ones(10)) == 1 and factor(np.eye(1_000)[0]) == pytest.approx(4.8, abs=0.05)
    copies = np.arange(6_000) % 2_000
    assert factor(heavy[0][copies], copies) == pytest.approx(factor(heavy[0]))
