"""What a sum buys, and what leads the answer where there is a target."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.naive_bayes import GaussianNB

import sureness
from sureness._core.price import Spending


def rising(rows):
    return 0.1 + 4 / rows**0.5


@pytest.mark.parametrize(
    ("price", "spend", "rows", "currency"),
    [
        (0.5, 2000, 4000, "$"),
        (0.1, 0.3, 3, "$"),
        (0.3, 1, 3, "$"),
        ("€0.40", "1,000.50", 2501, "€"),
        (2, "20£", 10, "£"),
        (2, 0, 0, "$"),
    ],
)
def test_a_sum_buys_whole_rows(price, spend, rows, currency):
    spending = Spending.of(price, spend)
    assert (spending.buys, spending.currency) == (rows, currency)


@pytest.mark.parametrize(
    ("price", "spend", "message"),
    [
        *(
            (1, bad, "a sum of 0 or more")
            for bad in (-1, "-1", "2.000", "000", "2,00", True, 1e999)
        ),
        (None, 5, "needs price"),
        (0, 5, "no limit"),
        (0, 0, "no limit"),
        (1e-300, 5, "no limit"),
        ("$1", "€5", "one currency"),
    ],
)
def test_a_bad_sum_is_refused(price, spend, message):
    with pytest.raises(sureness.InputError, match=message):
        Spending.of(price, spend)


def test_the_score_that_a_sum_buys_covers_the_true_one(scripted):
    result = scripted(rising, price=0.5, spend=2000)
    then = result.spend_score
    assert (result.spend_rows, then.rows, result.predictions[-1]) == (5000, 5000, then)
    assert then.low < 1 - rising(5000) < then.high
    assert (result.best, result.best_chance, result[result.best]) == (result.model, 1, result)
    headline = result.summary().headline
    assert headline.startswith("$2,000 buys 4,000 more rows, and with those 5,000 in all")
    assert headline.endswith("so the sum should help.")


def test_a_sum_is_not_credited_with_the_rows_that_were_held_out(scripted):
    result = scripted(rising, price=1, spend=1)
    assert result.spend_score.score > result.full_score + 0.01
    assert result.summary().headline.endswith("so the sum is unlikely to help.")


def test_a_sum_too_small_or_too_large_changes_the_sentence(scripted):
    small, large = (scripted(rising, price=2, spend=spend) for spend in (1.5, 1e9))
    assert small.spend_rows == 1000
    assert small.summary().headline.startswith("$1.50 buys less than one row")
    assert (large.spend_rows, large.spend_score.rows) == (500_001_000, 100_000)
    assert "can foresee, but with 100,000 in all ($198,000)" in large.summary().headline


def test_the_chance_that_a_sum_meets_the_target_is_the_plan_s(scripted):
    result = scripted(rising, price=1, spend=1500, target=0.8)
    assert 0.1 < result.spend_chance == result.plan.chance_at(2500) < 0.9
    first = result.summary().headline.split(". ")[0]
    assert first.endswith(f"reaches R² 0.8 on new data is {result.spend_chance:.0%}")
    short = replace(result.plan, chances=tuple(c for c in result.plan.chances if c.rows <= 1000))
    assert replace(result, plan=short).spend_chance is None


def test_the_chance_is_for_the_cut_off_that_the_plan_advises():
    X, y = make_classification(300, 5, weights=[0.85], flip_y=0.05, random_state=0)
    options = {"target": "recall(1)>=0.8 & recall(0)>=0.3", "splits": 2, "min_rows": 0.2}
    result = sureness.forecast(GaussianNB(), X, y, price=1, spend=300, random_state=0, **options)
    assert result.spend_chance == result.plan.at_cutoff.chance_at(600) > result.plan.chance_at(600)
    headline = result.summary().headline
    assert headline.startswith("Move the cut-off") and "at that cut-off." in headline


@pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")
@pytest.mark.parametrize("models", [GaussianNB(), {"a": GaussianNB(), "b": GaussianNB()}])
@pytest.mark.parametrize(
    ("noise", "target", "verdict", "step"),
    [
        (1e3, 0.8, "no-signal", "Try another model"),
        (1, 0.99, "unlikely", "Try another model"),
        (1, 0.6, "enough", "Train on all"),
        (1e3, None, "", ""),
        (1, None, "", "If that is worth the money"),
    ],
)
def test_a_sum_is_advised_only_where_it_may_do_good(models, noise, target, verdict, step):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 3))
    y = X.sum(axis=1) + noise * rng.normal(size=300) > 0
    options = {"price": 1, "spend": 300, "splits": 2, "random_state": 0}
    summary = sureness.forecast(models, X, y, target=target, **options).summary()
    assert summary.verdict == verdict
    assert summary.next_step.startswith(step) and bool(summary.next_step) == bool(step)


def test_own_runs_take_a_sum():
    rows, errors = [500, 1000, 2000, 4000], [0.38, 0.3, 0.24, 0.19]
    result = sureness.extrapolate(rows, errors, price=1, spend=4000, lower_is_better=True)
    assert result.spend_score == result.predictions[0]
    assert result.spend_score.low < result.spend_score.score < 0.19


@pytest.mark.parametrize(
    ("options", "then"),
    [
        ({}, "need no more rows"),
        ({"spend": 500}, "can keep the $500"),
        ({"sampling": "file"}, "need no more rows"),
    ],
)
def test_a_target_that_is_met_leads(scripted, options, then):
    result = scripted(rising, target=0.6, price=1, **options)
    headline = result.summary().headline
    assert result.outlook == "helps" and "should help" not in headline
    assert headline.startswith(f"The target is already met, so you {then}")


def test_no_purchase_is_advised_for_a_target_that_was_made_up(scripted):
    made_up = scripted(rising, target="auto", price=1)
    assert made_up.auto_target and "already met" not in made_up.summary().headline
    made_up = replace(made_up, plan=replace(made_up.plan, verdict="collect", rows=5000))
    assert made_up.summary().headline == scripted(rising, price=1).summary().headline
    assert "which costs" not in made_up.summary().text(10_000, details=True)
    assert not any("Plan on" in trace.name for trace in made_up.plot().data)
