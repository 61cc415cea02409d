"""Slips and codes are named, and long tails are not."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge

import sureness
from sureness._core.extremes import CELLS_GAP, far_labels, far_values
from sureness._core.problem import Problem


@pytest.mark.parametrize("count", [1, 3, 24, 64, 250])
@pytest.mark.parametrize("code", [99_999, -9_999])
def test_a_code_is_found_however_many_rows_have_it(count, code, rng):
    values = rng.lognormal(5, 0.5, 800)
    rows = rng.choice(800, count, replace=False)
    values[rows], values[np.setdiff1d(range(800), rows)[:50]] = code, np.nan
    assert far_values(values).tolist() == sorted(rows)


def test_slips_of_different_sizes_are_all_found_the_worst_first(rng):
    values = rng.normal(100, 10, 300)
    values[[7, 40]] = 1_000, 1e200
    assert far_values(values).tolist() == [40, 7]


@pytest.mark.parametrize(
    ("draw", "most"),
    [
        (lambda rng: rng.normal(size=30), 0.01),
        (lambda rng: rng.lognormal(size=800), 0.06),
        (lambda rng: rng.poisson(0.3, 800) * 1.0, 0.01),
        (lambda rng: rng.exponential(size=300) * (rng.random(300) < 0.02), 0.01),
    ],
    ids=["few", "log-normal", "counts", "mostly zero"],
)
def test_a_tail_without_slips_seldom_raises_an_alarm(draw, most, rng):
    assert np.mean([len(far_values(draw(rng))) > 0 for _ in range(400)]) <= most


@pytest.mark.parametrize("slipped", [0, 1], ids=["prediction", "label"])
def test_verify_names_a_slip_and_gives_no_verdict_that_rests_on_it(slipped, rng):
    truth = rng.normal(50, 10, 300)
    columns = [truth + rng.normal(0, 4, 300), truth]
    clean = sureness.verify(*columns, target=0.7)
    assert (clean.verdict, clean.warnings, clean.without_slips) == ("met", (), None)
    columns[slipped][41] *= 10
    with pytest.warns(sureness.SurenessWarning, match=r" in row 41\b"):
        result, hopeless = (sureness.verify(*columns, target=f"mse<={most}") for most in (25, 2))
    assert str(result).startswith("First check the rows") and result.verdict == "continue"
    others = np.delete(columns[0] - columns[1], 41)
    assert result.without_slips.score == pytest.approx(-np.mean(others**2))
    assert hopeless.withheld is None


def coded_in_both(rng):
    """Without the codes, R² is 0.5."""
    X = rng.normal(50, 10, (1000, 3))
    y = X[:, 1] + rng.normal(0, 10, 1000)
    X[::25, 0] = y[::25] = -999
    return X, y


@pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")
@pytest.mark.parametrize(("target", "verdict"), [(0.8, "cannot-tell"), ("mae<=12", "enough")])
def test_no_plan_rests_on_the_variance_that_a_code_adds(target, verdict, rng):
    plan = sureness.measure(Ridge(), *coded_in_both(rng), target=target, plan_only=True).plan
    assert (plan.verdict, plan.rows is None) == (verdict, verdict != "enough")


def with_codes(rng, rows):
    """Predictions with an R² of 0.84, and labels of which every 25th is a code."""
    truth = rng.normal(50, 10, rows)
    return truth + rng.normal(0, 4, rows), np.where(np.arange(rows) % 25, truth, -999)


@pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")
@pytest.mark.parametrize(
    ("in_both", "target", "verdicts"),
    [
        (False, 0.7, ("continue", "missed")),
        (False, 0.95, ("missed", None)),
        (True, 0.95, ("continue", "met")),
        (True, 0.7, ("met", None)),
    ],
)
def test_a_verdict_must_hold_with_coded_rows_and_without(in_both, target, verdicts, rng):
    said, y = with_codes(rng, 1000)
    result = sureness.verify(np.where(in_both & (y == -999), y, said), y, target=target)
    assert (result.verdict, result.withheld) == verdicts
    assert ("If they are right" in " ".join(str(result).split())) == bool(verdicts[1])


@pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")
def test_a_campaign_stops_for_slips_and_goes_on_once_they_are_mended(rng):
    said, y = with_codes(rng, 5000)
    campaign = sureness.Campaign(goal="score", predictions=said, target=0.7)
    asked = []
    while len(rows := campaign.ask(200)):
        campaign.tell(rows, y[rows])
        asked += list(rows)
    assert campaign.result().withheld == "missed" and len(asked) < 1000
    slips = [row for row in asked if y[row] == -999]
    campaign.tell(slips, said[slips] + 4)
    assert campaign.result().verdict == "met"


@pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")
@pytest.mark.parametrize("assurance", [None, 0.9])
def test_select_passes_and_promises_nothing_by_a_code_in_a_feature_and_the_label(assurance, rng):
    X, y = coded_in_both(rng)
    result = sureness.select(Ridge(), X, y, target=0.8, strategy="random", assurance=assurance)
    assert result.test_score > 0.8 and result.verdict == "unknown"
    assert result.reached == (assurance is None) and "Keep the" not in str(result)


@pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")
def test_codes_in_a_test_set_alone_are_named_and_decide_nothing(rng):
    X, y = coded_in_both(rng)
    rows = X[y > -999][500:], y[y > -999][500:]
    rows[0][:, 0] += rows[1] / 2  # so that the model follows the code
    asked = {"target": 0.9, "test": (X[:500], y[:500])}
    with pytest.warns(sureness.SurenessWarning, match="extreme in test rows 0, 25, 50 and 17 o"):
        chosen = sureness.select(Ridge(), *rows, strategy="random", **asked)
        plan = sureness.measure(Ridge(), *rows, plan_only=True, **asked | {"target": 0.5}).plan
    assert (chosen.verdict, plan.verdict) == ("unknown", "cannot-tell")


@pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")
@pytest.mark.parametrize("every", [3, 20])
def test_no_target_is_called_unlikely_for_codes_that_lie_near(every, rng):
    X = rng.normal(size=(1200, 3))
    y = 200 + 40 * X[:, 0] + rng.normal(0, 20, 1200)
    test = X[600:], np.where(np.arange(600) % every, y[600:], -99)
    plan = sureness.measure(Ridge(), X[:600], y[:600], test=test, target=0.7, plan_only=True).plan
    assert plan.reason in ("extreme-errors", "extreme-labels")


def test_a_code_that_is_the_only_negative_label_is_named_however_near(rng):
    prices = rng.lognormal(12, 0.4, 500)
    prices[::20] = -999
    assert far_labels(prices).tolist() == list(range(0, 500, 20))
    assert not len(far_labels(np.append(prices, -50)))


def test_a_slip_among_a_second_model_s_predictions_decides_no_comparison(rng):
    truth = rng.normal(50, 10, 500)
    said = {"a": truth + rng.normal(0, 6, 500), "b": truth + rng.normal(0, 3, 500)}
    said["b"][::25] = 9999
    with pytest.warns(sureness.SurenessWarning, match="and 17 others"):
        result = sureness.verify(said, truth)
    assert (result.verdict, result.comparison.sure) == ("continue", False)


@pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")
def test_select_puts_no_miss_down_to_a_subset_where_labels_are_extreme(rng):
    X = rng.normal(size=(600, 3))
    y = X.sum(axis=1) * 10 + 200 * (np.arange(600) % 100 == 0)
    result = sureness.select(Ridge(), X, y, target=0.95, size=50, strategy="random")
    assert (result.verdict, result.reason) == ("unknown", "extreme-labels")


def test_coded_labels_are_never_put_down_to_the_model(rng):
    X = rng.normal(size=(400, 3))
    y = np.where(np.arange(400) % 25, 20 + X.sum(axis=1), 999)
    with pytest.warns(sureness.SurenessWarning, match="rows 0, 25, 50 and 13 others, where it"):
        plan = sureness.measure(Ridge(), X, y, target="mae<=1", plan_only=True).plan
    assert (plan.verdict, plan.reason) == ("cannot-tell", "extreme-errors")


def test_nines_need_only_a_narrow_gap_in_a_label_or_a_cell(rng):
    years = rng.integers(0, 21, 500) * 1.0
    coded = np.where(np.arange(500) % 25, years, 99)
    assert len(far_values(coded, CELLS_GAP)) == 20
    assert not len(far_values(np.where(coded == 99, 60, years), CELLS_GAP))
    births = rng.uniform(6_500, 15_500, 500)
    with pytest.warns(sureness.SurenessWarning, match="17 others, where it reaches -999"):
        sureness.verify(births + rng.normal(0, 2_000, 500), np.where(coded == 99, -999, births))


@pytest.mark.parametrize(("top", "is_named"), [(999, False), (99_999, True)])
def test_for_classes_a_cell_is_named_only_if_it_dwarfs_its_column(top, is_named, rng):
    X = rng.exponential(60, (400, 2))
    X[:3, 0] = top
    assert any(Problem.of(X, X[:, 1] > 40).notices()) == is_named
    assert any(Problem.of(X, X[:, 1] + 30 * rng.normal(size=400)).notices())
