"""Riley's criteria, against the figures of R's pmsampsize and against their own definitions."""

import math

import numpy as np
import pytest
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score

import sureness
from sureness import InputError, estimate


def rows_by_criterion(result):
    return {criterion.name: criterion.rows for criterion in result.clinical.criteria}


def test_two_classes_match_the_published_figures():
    result = estimate(parameters=24, r2=0.288, prevalence=0.174)
    assert rows_by_criterion(result) == {"shrinkage": 623, "optimism": 662, "risk": 221}
    assert (result.clinical.rows, result.clinical.events) == (662, 116)
    assert result.clinical.events_per_parameter == pytest.approx(4.8, abs=0.005)


def test_a_number_matches_the_published_figures():
    result = estimate(parameters=25, r2=0.2)
    assert rows_by_criterion(result) == {"shrinkage": 918, "optimism": 401, "spread": 259}
    assert "mean is left out" in result.summary().notes[-1]


def test_a_pilot_gives_the_prevalence():
    result = estimate(["ill"] * 174 + ["well"] * 826, parameters=24, r2=0.288)
    assert result.clinical == estimate(parameters=24, r2=0.288, prevalence=0.174).clinical
    assert "You have 1,000, which is enough" in result.summary().headline
    assert result.rows == estimate(["ill"] * 174 + ["well"] * 826).rows


def test_a_pilots_mean_is_known_within_a_tenth_from_that_size_on():
    y = np.random.default_rng(0).normal(1, 3, 200)
    rows = rows_by_criterion(estimate(y, parameters=5, r2=0.3))["mean"]

    def margin(n):
        return stats.t.ppf(0.975, n - 6) * math.sqrt(y.var(ddof=1) * 0.7 / n) / y.mean()

    assert margin(rows) <= 0.1 < margin(rows - 1)
    assert "mean" not in rows_by_criterion(estimate(y - y.mean(), parameters=5, r2=0.3))


@pytest.mark.parametrize("seed", range(20))
def test_shrinkage_for_a_number_is_the_size_from_which_the_formula_holds(seed):
    rng = np.random.default_rng(seed)
    p, r2 = int(rng.integers(5, 80)), rng.uniform(0.05, 0.9)
    sizes = np.arange(2 * p + 2, 50_000)
    apparent = (r2 * (sizes - p - 1) + p) / (sizes - 1)
    holds = 1 + (p - 2) / (sizes * np.log(1 - apparent)) >= 0.9
    rows = rows_by_criterion(estimate(parameters=p, r2=r2))["shrinkage"]
    assert np.array_equal(holds, sizes >= rows)


@pytest.mark.parametrize(("auc", "prevalence"), [(0.7, 0.5), (0.89, 0.174), (0.8, 0.03)])
def test_an_auc_gives_the_r2_of_a_fitted_model(auc, prevalence):
    rng = np.random.default_rng(0)
    y = np.arange(200_000) < prevalence * 200_000
    X = (rng.standard_normal(len(y)) + y * math.sqrt(2) * stats.norm.ppf(auc))[:, np.newaxis]
    risks = LogisticRegression(C=1e9).fit(X, y).predict_proba(X)[:, 1]
    gain = log_loss(y, np.full(len(y), prevalence)) - log_loss(y, risks)
    assert roc_auc_score(y, risks) == pytest.approx(auc, abs=0.005)
    found = estimate(parameters=10, auc=auc, prevalence=prevalence).clinical.r2
    assert found == pytest.approx(1 - math.exp(-2 * gain), rel=0.04)


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        (None, {}, "Give y for the entropy"),
        ([0, 1], {"r2": 0.2}, "candidate parameters"),
        ([0, 1], {"parameters": 3}, "15% of its maximum, which here is 0.11"),
        ([0, 1], {"parameters": 3, "r2": 0.2, "auc": 0.8}, "one of r2"),
        ([0, 1], {"parameters": 0, "r2": 0.2}, "parameters must be"),
        ([0, 1], {"parameters": 3, "auc": 0.5}, "auc must be above 0.5"),
        ([0, 1], {"parameters": 3, "r2": 0.8}, "Nagelkerke"),
        (list("abc"), {"parameters": 3, "r2": 0.2}, "has 3 classes"),
        ([0.5, 1.7], {"parameters": 3, "auc": 0.8}, "read as a quantity"),
        (None, {"parameters": 3, "auc": 0.8}, "give the prevalence"),
        (None, {"parameters": 3, "r2": 0.2, "prevalence": 17.4}, "prevalence must be"),
        (None, {"parameters": 3}, "adjusted R²"),
    ],
)
def test_bad_input_is_named(y, options, message):
    with pytest.raises(InputError, match=message):
        estimate(y, **options)


def test_the_command_needs_no_file_and_saves_its_answer(cli, tmp_path):
    asked = "estimate --parameters 24 --r2 0.288 --prevalence 17.4%"
    printed = cli(asked, "--json", "--out", tmp_path / "out").json
    assert (printed["clinical"]["rows"], printed["rows"]) == (662, None)
    assert sureness.load(tmp_path / "out").to_dict() == printed
    assert "Plan on 662 rows with 116 events" in (tmp_path / "out/report.html").read_text("utf-8")
    assert cli("estimate").code == 2
