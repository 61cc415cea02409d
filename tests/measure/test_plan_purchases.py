"""What to buy next, and what is said where nobody gave a target."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import Ridge

import sureness
from tests.contract.models import Centroids
from tests.measure.helpers import plan_of, planned
from tests.measure.populations import (
    LeastSquares,
    fresh_squared_errors,
    plane,
    two_clouds,
)

pytestmark = pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")

COLUMNS = 40


def true_r2(X, y):
    return 1 - (1 + ((LeastSquares().fit(X, y).coef_ - 2 / np.sqrt(COLUMNS)) ** 2).sum()) / 5


def bought(target, seed):
    X, y = plane(5_000, seed, COLUMNS)
    plans = [plan_of(LeastSquares(), X[:100], y[:100], target=target)]
    while rows := plans[-1].next_rows:
        plans.append(plan_of(LeastSquares(), X[:rows], y[:rows], target=target))
    rows = plans[-1].rows_at_hand
    return plans, true_r2(X[:rows], y[:rows])


def test_buying_in_steps_ends_with_a_model_that_meets_the_target():
    target = 1 - np.quantile(fresh_squared_errors(150, COLUMNS), 0.9) / 5
    ends = [bought(target, seed) for seed in range(3)]
    assert all(plans[-1].verdict == "enough" and score >= target for plans, score in ends)
    assert np.median([plans[-1].rows_at_hand for plans, _ in ends]) < 2.5 * 150
    for plan in (plan for plans, _ in ends for plan in plans[:-1]):
        assert plan.rows_at_hand < plan.next_rows <= 2.6 * plan.rows_at_hand
        assert plan.next_rows <= plan.settling_rows <= (plan.rows or np.inf)


def test_a_target_past_the_ceiling_is_given_up():
    plans, _ = bought(0.87, 0)
    assert (plans[-1].verdict, plans[-1].next_rows) == ("unlikely", None)
    assert len(plans) <= 4


@pytest.mark.parametrize(
    ("rows", "target", "words"),
    [(160, 0.7, "raise the score"), (200, 0.73, "there already"), (300, 0.83, "an answer")],
)
def test_the_sentence_leads_with_the_purchase_and_says_what_it_is_for(rows, target, words):
    result = planned(LeastSquares(), *plane(rows, columns=60), target=target, price="€0.50")
    plan, headline = result.plan, result.summary().headline
    more = plan.next_rows - rows
    assert headline.startswith(f"Collect {more} more rows now, for €{int(more / 2)}")
    assert words in headline
    assert f"{plan.settling_rows:,} rows in all ({plan.settling_rows - rows:,} more " in headline
    assert ((plan.even_odds_rows or np.inf) <= rows) == (words == "there already")


def test_a_chance_under_the_assurance_is_never_rounded_up_to_it():
    result = planned(Centroids(), *two_clouds(600), target=0.84)
    points = tuple(replace(p, chance=min(p.chance, 0.897)) for p in result.plan.chances)
    nearly = replace(result, plan=replace(result.plan, chances=points))
    assert result.plan.chance_at(600) >= 0.897
    assert dict(nearly.summary().facts)["Chance"].startswith("89%")


@pytest.fixture(scope="module")
def aimless():
    return planned(LeastSquares(), *plane(150, columns=COLUMNS), price=0.4)


def test_without_a_target_nothing_is_to_be_bought(aimless):
    plan = aimless.plan
    assert plan.verdict in ("collect", "cannot-tell")
    assert plan.next_rows is plan.cost is plan.settling_rows is None
    assert "ollect" not in aimless.summary("terminal").text()


def test_without_a_target_the_outlook_covers_the_truth_and_is_priced(aimless, tmp_path):
    for each, rows in zip(aimless.plan.outlook, (300, 1_500), strict=True):
        assert each.rows == rows
        assert each.low < 1 - fresh_squared_errors(rows, COLUMNS, 10).mean() / 5 < each.high
        assert f"{each.score:.3f}" in aimless.summary().headline
    assert "(300 in all, for $60.00)" in aimless.summary().headline
    assert "(1,500 in all, for $540)" in aimless.summary().headline
    assert sureness.load(aimless.save(tmp_path)).plan.outlook == aimless.plan.outlook


@pytest.mark.parametrize(("recall", "buys"), [(0.5, False), (0.88, True)])
def test_only_the_user_s_own_part_of_a_target_calls_for_a_purchase(recall, buys):
    plan = plan_of(Centroids(), *two_clouds(60), target=f"auto & recall(1)>={recall}")
    assert plan.verdict in ("collect", "cannot-tell")
    assert (plan.next_rows is not None) == buys


def test_training_rows_are_not_sold_where_only_test_rows_can_settle_it():
    result = planned(Centroids(), *two_clouds(2_000), test=two_clouds(100, seed=1), target=0.89)
    assert (result.plan.reason, result.plan.next_rows) == ("small-test", None)
    assert "Add test rows" in result.summary().headline


def test_a_slight_sign_of_drift_leads_to_a_step_and_a_clear_one_to_none():
    X, y = two_clouds(300)  # by luck, 6 of its last 22 rows lie among the other class
    slight = planned(Centroids(), X, y, target=0.86)
    assert (slight.plan.reason, slight.plan.next_rows) == ("drift", 390)
    assert "shuffle" in slight.summary().headline
    y[-40:] = 1 - y[-40:]
    clear = plan_of(Centroids(), X, y, target=0.86)
    assert (clear.reason, clear.next_rows) == ("drift", None)


@pytest.mark.parametrize("end", ["low", "high"])
def test_a_chance_far_ahead_agrees_with_the_forecast_s_interval(end):
    """The error of today's score and that of the gain must add up, and not cancel."""
    X, y = plane(200, columns=60)
    ahead = sureness.forecast(LeastSquares(), X, y, splits=5).tenfold
    chance = plan_of(LeastSquares(), X, y, target=getattr(ahead, end)).chance_at(2_000)
    assert 0.01 < (chance if end == "high" else 1 - chance) < 0.2


def test_a_target_is_kept_where_the_penalty_hides_a_gain_in_all_folds_but_one():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 2))
    y = X.sum(axis=1) + 0.5 * rng.normal(size=400)
    X[0, 0] = 12  # a slip, which a weaker penalty carries into its fold's predictions
    # Enough rows outweigh the penalty, and reach an R² near 0.89.
    assert plan_of(Ridge(alpha=150), X, y, target=0.8).verdict == "cannot-tell"
