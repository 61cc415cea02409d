"""What a plan says: its verdicts, its figures, and how they agree with each other."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest

import sureness
from tests.contract.models import Centroids, Counted
from tests.measure.helpers import plan_of, planned
from tests.measure.populations import LeastSquares, plane, two_clouds

pytestmark = pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")

COINED = re.compile(r"\b(runs?|pools?|audit\w*|splits?|patience)\b", re.IGNORECASE)
NOT_A_NUMBER = re.compile(r"\b(nan|inf|None)\b")
SEARCH = {"plan_only": False, "splits": 2, "runs": 2}
# No model beats an accuracy of 0.9 in the clouds, or an R² of 0.8 on the plane.
VERDICTS = {
    "enough": (Centroids(), two_clouds(600), 0.84),
    "collect": (LeastSquares(), plane(200, columns=60), 0.72),
    "unlikely": (Centroids(), two_clouds(2000), 0.99),
    "cannot-tell": (Centroids(), two_clouds(300, seed=2), 0.9),
    "no-signal": (Centroids(), (two_clouds(300)[0], two_clouds(300, seed=1)[1]), 0.7),
}


@pytest.fixture(scope="module")
def results():
    return {
        verdict: planned(model, *data, target=target, price=0.4, **SEARCH)
        for verdict, (model, data, target) in VERDICTS.items()
    }


@pytest.mark.parametrize("verdict", VERDICTS)
def test_each_verdict_is_given_where_it_is_true(results, verdict):
    plan = results[verdict].plan
    assert plan.verdict == verdict
    assert (plan.rows is not None) == (verdict in ("enough", "collect"))
    buys = verdict in ("collect", "cannot-tell")
    assert (plan.settling_rows is not None) == (plan.next_rows is not None) == buys
    assert 0 < plan.fits <= 200


@pytest.mark.parametrize(
    ("verdict", "words"),
    [
        ("enough", "enough"),
        ("collect", "It likely takes"),
        ("unlikely", "unlikely"),
        ("cannot-tell", "cannot tell"),
        ("no-signal", "no signal"),
    ],
)
def test_the_first_screen_gives_the_verdict_in_plain_words(results, verdict, words):
    assert [name for name, own in results.items() if words in own.summary().headline] == [verdict]
    text = results[verdict].summary("terminal").text()
    assert COINED.findall(text) + NOT_A_NUMBER.findall(text) == []


@pytest.mark.parametrize("verdict", VERDICTS)
def test_a_plan_is_strict_json_and_comes_back_from_its_folder(results, verdict, tmp_path):
    result = results[verdict]
    plan, stored = result.plan, json.loads(json.dumps(result.to_dict(), allow_nan=False))["plan"]
    for name in ("verdict", "rows", "next_rows", "even_odds_rows", "cost", "fits"):
        assert stored[name] == getattr(plan, name)
    for point in stored["chances"]:
        assert point["chance"] == pytest.approx(plan.chance_at(point["rows"]))
    loaded = sureness.load(result.save(tmp_path))
    assert (vars(loaded.plan), loaded.summary()) == (vars(plan), result.summary())
    assert (tmp_path / "chances.csv").exists() == (verdict != "no-signal")


@pytest.mark.parametrize("verdict", ["enough", "collect", "unlikely", "cannot-tell"])
def test_chances_never_fall(results, verdict):
    plan = results[verdict].plan
    assert (np.diff(plan.to_frame()["rows"]) > 0).all()
    chances = np.array([plan.chance_at(rows) for rows in np.geomspace(1, 1e9, 200)])
    assert (np.diff(chances) >= -1e-12).all()
    assert 0 < chances[0] < 0.05
    assert chances[-1] < 1
    assert (chances[-1] >= 0.9) == (plan.rows is not None)


def assert_fewest(plan, rows, chance):
    assert plan.chance_at(rows - 1) < chance <= plan.chance_at(rows) + 1e-9


@pytest.mark.parametrize("verdict", ["enough", "collect"])
def test_the_rows_are_the_fewest_that_reach_their_chance(results, verdict):
    plan = results[verdict].plan
    assert_fewest(plan, plan.rows, 0.9)
    assert_fewest(plan, plan.even_odds_rows, 0.5)
    assert (plan.rows <= plan.rows_at_hand) == (verdict == "enough")
    assert f"{plan.rows:,} rows" in results[verdict].summary().text()


def test_more_assurance_takes_more_rows(results):
    model, data, target = VERDICTS["enough"]
    low, high = (plan_of(model, *data, target=target, assurance=chance) for chance in (0.3, 0.99))
    assert_fewest(low, low.rows, 0.3)
    assert_fewest(high, high.rows, 0.99)
    assert low.rows < results["enough"].plan.rows < high.rows


def test_the_cost_is_that_of_the_rows_still_to_collect(results):
    plan = results["collect"].plan
    more = plan.rows - 200
    assert plan.cost == pytest.approx(0.4 * more)
    assert f"for ${plan.cost:,.0f})" in dict(results["collect"].summary().facts)["All at once"]
    assert replace(plan, price=None).cost is None
    assert results["enough"].plan.cost == 0
    assert "$" not in results["enough"].summary().headline
    assert results["unlikely"].plan.cost is results["cannot-tell"].plan.cost is None


@pytest.mark.parametrize(("price", "shown"), [(0.5, "$"), ("€0.50", "€"), (".5 £", "£")])
def test_the_rows_that_would_settle_it_are_priced_in_the_user_s_currency(price, shown):
    result = planned(Centroids(), *two_clouds(10), target=0.8, price=price)
    more = result.plan.settling_rows - 10
    assert more > 0
    assert f"{shown}{more / 2:,.0f}" in result.summary().headline


@pytest.mark.parametrize("target", [0.84, "auto", "full-0.03", 0.99])
def test_fits_counts_every_model_that_was_fitted(target):
    Counted.reset()
    assert plan_of(Counted(), *two_clouds(300), target=target).fits == Counted.fits <= 200


@pytest.mark.parametrize("target", [0.84, "auto"])
def test_the_plan_and_the_search_leave_each_other_alone(target):
    def study(**options):
        return planned(Centroids(), *two_clouds(300), target=target, **SEARCH | options)

    both, alone, search = study(), study(plan_only=True), study(assurance=None)
    assert vars(alone.plan) == vars(both.plan)
    assert (alone.runs, alone.rows_needed, alone.sureness, search.plan) == ((), None, None, None)
    assert both.to_dict()["runs"] == search.to_dict()["runs"] != []


def test_the_order_of_the_file_has_no_plan_and_says_why():
    options = {"target": 0.8, "sampling": "file", "runs": 1, "plan_only": False}
    result = planned(Centroids(), *two_clouds(100), **options)
    assert result.plan is result.to_dict()["plan"] is None
    assert re.search("no plan.*random", " ".join(result.summary().notes))
    assert "no plan" not in str(planned(Centroids(), *two_clouds(100), assurance=None, **options))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *(({"assurance": bad}, "assurance must be") for bad in (0, 1, 90, -1, np.nan, True, [0.9])),
        *(({"price": bad}, "price must be") for bad in (-1, np.nan, np.inf, "cheap", True)),
        ({"assurance": None}, "no plan"),
        ({"sampling": "file"}, "no plan"),
        ({"assurance": None, "plan_only": False, "price": 1}, "no plan"),
    ],
    ids=str,
)
def test_bad_options_are_named_before_any_fit(options, message):
    Counted.reset()
    with pytest.raises(sureness.InputError, match=message):
        planned(Counted(), *two_clouds(100), **options)
    assert Counted.fits == 0


@pytest.mark.parametrize("rows", [0, -3, np.nan, "many", None])
def test_a_chance_needs_a_number_of_rows(results, rows):
    with pytest.raises(sureness.InputError, match="rows must be"):
        results["enough"].plan.chance_at(rows)


@pytest.mark.parametrize(("cell", "target"), [(500, 0.7), (500, "mae<=0.9"), (80, "mae<=0.9")])
def test_one_mistyped_cell_is_named_and_gives_no_target_up(cell, target):
    X, y = plane(300)
    X[41, 2] = cell
    with pytest.warns(sureness.SurenessWarning, match=r"error lies in row 41\."):
        plan = plan_of(LeastSquares(), X, y, target=target)
    assert (plan.verdict, plan.reason) == ("cannot-tell", "extreme-errors") and plan.next_rows


@pytest.mark.parametrize(
    ("verb", "options"),
    [(planned, {}), (planned, {"time": "file"}), (sureness.select, {"target": 0.7})],
)
def test_two_slips_that_hide_each_other_are_named_before_any_advice(verb, options):
    X, y = plane(300, columns=1)
    X[[41, 200], 0] = 900, 1_000
    with pytest.warns(sureness.SurenessWarning, match="'x0' is extreme in rows 200 and 41,"):
        assert "First check the rows" in str(verb(LeastSquares(), X, y, **options))
    assert not planned(LeastSquares(), *plane(300, columns=1)).warnings


@pytest.mark.parametrize("target", ["mae<=50", "full-0.01", "mae<=0.5"])
def test_an_extreme_label_comes_before_any_verdict_and_in_the_early_answer(target, caplog):
    X, y = plane(300)
    y[41] = 400
    with pytest.warns(sureness.SurenessWarning), caplog.at_level("INFO", "sureness"):
        result = sureness.measure(LeastSquares(), X, y, target=target, runs=1, splits=1)
    summary = result.summary("terminal")
    assert summary.headline.startswith("First check") and summary.next_step.startswith("Mend any")
    assert summary.headline in caplog.messages


def test_a_forecast_leads_with_a_mistyped_cell():
    X, y = plane(300)
    X[41, 2] = 500
    result = sureness.forecast(LeastSquares(), X, y, splits=5, runs=1, price=1, spend=100)
    assert "First check the rows" in str(result) and "Mend any slip" in str(result)


def test_a_guess_meets_an_error_s_target_only_past_its_own_doubt():
    X, y = plane(300)
    X = X[:, :1]  # so that the model is little better
    near, far = (plan_of(LeastSquares(), X, y, target=f"rmse<={y.std() * k}") for k in (1.02, 1.3))
    assert (near.reason, far.reason) == (None, "guess-meets-target")
