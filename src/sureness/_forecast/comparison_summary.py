"""Several models' forecasts in plain words."""

import math
from collections.abc import Iterator

from sureness._core.methods import data_sentence, software_sentence
from sureness._core.notices import Audience, worded
from sureness._core.summary import Summary
from sureness._core.text import LIKELY, continued, counted, in_a_row, listed, percent
from sureness._curves.words import RANK_INSTEAD, history_headline, with_plan
from sureness._forecast import sentences
from sureness._forecast.result import ForecastComparison, ForecastResult


def summarise_comparison(comparison: ForecastComparison, audience: Audience) -> Summary:
    is_hidden = all(each.scoring == "accuracy" and not each.learning for each in comparison.models)
    summary = Summary(
        sentences.INTERRUPTED * comparison.interrupted + " ".join(_headline(comparison, audience)),
        facts=tuple(_facts(comparison)),
        table=_table(comparison) if comparison.chances else (),
        notes=(
            "The forecast is for these models as they are set, and for more rows like the ones "
            "you have.",
            *[worded(RANK_INSTEAD, audience)] * is_hidden,
        ),
        details=_targets(comparison, audience),
        methods=" ".join(_methods(comparison)),
    )
    soonest = min(_ranked(comparison), key=_rows_for_target)
    is_settled = sentences.is_met(soonest) or not any(map(sentences.may_gain, comparison.models))
    plan = sentences.leading_plan(soonest) if is_settled else None
    return with_plan(summary, plan, soonest.scoring, audience)


def _ranked(comparison: ForecastComparison) -> list[ForecastResult]:
    return sorted(comparison.models, key=lambda result: -comparison.chances.get(result.model, 0))


def _headline(comparison: ForecastComparison, audience: Audience) -> list[str]:
    ranked, target, target_leads = _ranked(comparison), [], True
    opening = sentences.with_the_rows(ranked[0])
    if sentences.has_target(ranked[0]):
        soonest, surest = min(ranked, key=_rows_for_target), max(ranked, key=_spend_chance)
        target = [sentences.about_target(soonest, audience)]
        if sentences.is_met(soonest):
            target.insert(0, sentences.nothing_to_buy(soonest))
        elif comparison.chances and surest.spend_chance is not None:
            target, opening = [sentences.spend_chance(surest)], "With those rows"
            if sentences.moves_cutoff(surest):
                target.insert(0, sentences.about_target(surest, audience))
        elif sentences.is_lost_to_drift(soonest):
            words, target_leads = soonest.target_words, False
            target = [f"Nothing shows that any model reaches {words} on rows like the newest."]
        else:
            target_leads = soonest.history is None
    choice = [_choice(comparison, opening) if comparison.chances else _no_choice(comparison)]
    if comparison.chances and not any(result.learning for result in ranked):
        purchase = sentences.purchase(ranked[0])
        choice = [
            f"No model clearly beats a constant guess yet, so {purchase} may bring no skill, or "
            "far more than is forecast, to any of them.",
            _choice(comparison, f"If none takes off, then {continued(opening)}"),
        ]
    advice = [result.drift.advice(audience) for result in ranked if result.drift is not None]
    return (target + choice if target_leads else choice + target) + advice[:1]


def _rows_for_target(result: ForecastResult) -> tuple[bool, float, bool]:
    """Where no plan has rows, a model that may yet get there comes before one that is unlikely."""
    plan = result.plan and result.plan._advised
    rows = result.reliable_rows if plan is None else plan.rows
    hopeless = plan is not None and plan.verdict != "cannot-tell"
    return not sentences.is_met(result), rows or math.inf, hopeless


def _spend_chance(result: ForecastResult) -> float:
    return -1 if result.spend_chance is None else result.spend_chance


def _choice(comparison: ForecastComparison, opening: str) -> str:
    ranked, chances, leader = _ranked(comparison), comparison.chances, comparison.leader
    assert leader is not None
    best, chance = ranked[0].model, chances[ranked[0].model]
    odds = "with a chance of" if _is_likely(chance) else "but with a chance of only"
    choice = f"the likeliest best is {best}, {odds} {percent(chance)}"
    shown, rows = ranked[0]._shown, comparison.compared_rows
    scores = [f"{shown.figure(each.band.at(rows).score)} from {each.model}" for each in ranked]
    today = ""
    if leader != best:
        fate = "is likely to" if _is_likely(1 - chances[leader]) else "may"
        today = f"; {leader} leads today, but {fate} be overtaken"
    return f"{opening}, {choice}: expect {shown.name} of about {in_a_row(scores)}{today}."


def _is_likely(chance: float) -> bool:
    return round(chance, 2) >= LIKELY  # as it is printed


def _no_choice(comparison: ForecastComparison) -> str:
    if comparison.unmeasured:
        return f"There is no best model yet, with {listed(comparison.unmeasured)} still to measure."
    purchase = sentences.purchase(comparison.models[0])
    return (
        f"These rows drift, so they cannot tell what {purchase} would bring, or which model would "
        "then be best."
    )


def _table(comparison: ForecastComparison) -> tuple[tuple[str, ...], ...]:
    """Four columns are what a phone has room for."""
    rows = comparison.compared_rows
    return ("Model", "Today", f"With {rows:,}", "Is best"), *(
        (
            result.model,
            result._shown.figure(result.full_score),
            result._shown.figure(result.band.at(rows).score),
            percent(comparison.chances[result.model]),
        )
        for result in _ranked(comparison)
    )


def _measured(result: ForecastResult) -> str:
    if result.history is not None:
        return history_headline(result.history, "it", result.scoring)
    return (
        f"{result._shown.named(result.full_score)} on the "
        f"{'newest' if sentences.on_newest(result) else 'test'} rows, with "
        f"{counted(result.pool_rows, 'training row')}"
    )


def _facts(comparison: ForecastComparison) -> Iterator[tuple[str, str]]:
    first, guess = comparison.models[0], comparison.models[0].baseline_score
    if comparison.chances:
        ranked = _ranked(comparison)
        then = {result.model: result.band.at(comparison.compared_rows) for result in ranked}
        intervals = (f"{m} {first._shown.span(p.low, p.high)}" for m, p in then.items())
        yield "90% intervals", "; ".join(intervals)
        met = [
            f"{r.model} {percent(r.spend_chance)}" + " at a new cut-off" * sentences.moves_cutoff(r)
            for r in ranked
            if r.spend_chance is not None
        ]
        if met:
            yield "Meets the target", "; ".join(met)
        yield (
            "Today",
            f"{first._shown.name} on the test rows, with "
            f"{counted(first.pool_rows, 'training row')}"
            + ("" if guess is None else f"; a constant guess scores {first._shown.figure(guess)}"),
        )
    else:
        yield from ((result.model, _measured(result)) for result in comparison.models)
    fits = sum(result.fits for result in comparison.models)
    yield (
        "Fits",
        f"{fits:,}, tested on {counted(first.tested_rows, 'different row')}, seed {first.seed}",
    )


def _targets(comparison: ForecastComparison, audience: Audience) -> Summary | None:
    each = [
        (result.model, sentences.about_target(result, audience)) for result in comparison.models
    ]
    said = tuple((model, sentence) for model, sentence in each if sentence)
    return Summary("The target, for each model", said) if said else None


def _methods(comparison: ForecastComparison) -> Iterator[str]:
    first = comparison.models[0]
    yield data_sentence(comparison.data)
    yield (
        f"The models {listed(result.model for result in comparison.models)} were fitted to the "
        f"same subsets of up to {counted(first.pool_rows, 'row')}, and scored by "
        f"{first._shown.name} on rows left out of training. Each learning curve was "
        f"extrapolated with {first.extrapolation}."
    )
    if comparison.best is not None and comparison.best_chance is not None:
        yield (
            f"With the forecasts joined by a Gaussian copula, the chance that {comparison.best} "
            f"has the best expected score with {counted(comparison.compared_rows, 'row')} was "
            f"{percent(comparison.best_chance)}."
        )
    yield software_sentence(comparison.versions, first.seed)
