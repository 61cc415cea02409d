"""Several models' forecasts in plain words."""

import math
from collections.abc import Iterator

from sureness._core.methods import data_sentence, software_sentence
from sureness._core.notices import Audience
from sureness._core.summary import Summary
from sureness._core.text import counted, figure, listed, percent
from sureness._curves.words import history_headline
from sureness._forecast import sentences
from sureness._forecast.result import ForecastComparison, ForecastResult
from sureness.criteria.wording import score_name

# A convention: from this chance on, something is called likely.
LIKELY = 0.6


def summarise_comparison(comparison: ForecastComparison, audience: Audience) -> Summary:
    return Summary(
        sentences.INTERRUPTED * comparison.interrupted + " ".join(_headline(comparison, audience)),
        facts=tuple(_facts(comparison)),
        table=_table(comparison) if comparison.chances else (),
        notes=(
            "The forecast is for these models as they are set, and for more rows like the ones "
            "you have.",
        ),
        details=_targets(comparison, audience),
        methods=" ".join(_methods(comparison)),
    )


def _ranked(comparison: ForecastComparison) -> list[ForecastResult]:
    return sorted(comparison.models, key=lambda result: -comparison.chances.get(result.model, 0))


def _headline(comparison: ForecastComparison, audience: Audience) -> Iterator[str]:
    ranked = _ranked(comparison)
    opening = sentences.with_the_rows(ranked[0])
    if sentences.has_target(ranked[0]):
        soonest, surest = min(ranked, key=_rows_for_target), max(ranked, key=_spend_chance)
        if sentences.is_met(soonest):
            yield sentences.nothing_to_buy(soonest)
            yield sentences.about_target(soonest, audience)
        elif comparison.chances and surest.spend_chance is not None:
            yield sentences.spend_chance(surest)
            opening = "With those rows"
        else:
            yield sentences.about_target(soonest, audience)
    if comparison.chances and not any(result.learning for result in ranked):
        purchase = sentences.purchase(ranked[0])
        yield f"No model is clearly better than guessing yet, so {purchase} may bring no skill."
    yield _choice(comparison, opening) if comparison.chances else _no_choice(comparison)
    if drift := next((result.drift for result in ranked if result.drift), None):
        yield drift.advice(audience)


def _rows_for_target(result: ForecastResult) -> tuple[bool, float, bool]:
    """Where no plan has rows, a model that may yet get there comes before one that is unlikely."""
    plan = result.plan
    rows = result.reliable_rows if plan is None else plan.rows
    hopeless = plan is not None and plan.verdict != "cannot-tell"
    return not sentences.is_met(result), rows or math.inf, hopeless


def _spend_chance(result: ForecastResult) -> float:
    return -1 if result.spend_chance is None else result.spend_chance


def _choice(comparison: ForecastComparison, opening: str) -> str:
    ranked, chances, leader = _ranked(comparison), comparison.chances, comparison.leader
    assert leader is not None
    best, chance = ranked[0].model, chances[ranked[0].model]
    choice = f"the likeliest best is {best}, with a chance of {percent(chance)}"
    if chance < LIKELY:
        choice = f"no model is clearly best, and the likeliest is {best}, at {percent(chance)}"
    *firsts, last = (
        f"{figure(result.band.at(comparison.compared_rows).score)} from {result.model}"
        for result in ranked
    )
    today = ""
    if leader != best:
        fate = "is likely to" if 1 - chances[leader] >= LIKELY else "may"
        today = f"; {leader} leads today, but {fate} be overtaken"
    score = score_name(ranked[0].scoring)
    return f"{opening}, {choice}: expect {score} of about {', '.join(firsts)} and {last}{today}."


def _no_choice(comparison: ForecastComparison) -> str:
    if comparison.unmeasured:
        return f"There is no best model yet, with {listed(comparison.unmeasured)} still to measure."
    purchase = sentences.purchase(comparison.models[0])
    return (
        f"These rows drift, so they cannot tell what {purchase} would bring, or which model would "
        "then be best."
    )


def _table(comparison: ForecastComparison) -> tuple[tuple[str, ...], ...]:
    ranked, rows = _ranked(comparison), comparison.compared_rows
    forecasts = [result.band.at(rows) for result in ranked]
    columns = {
        "Model": [result.model for result in ranked],
        "Today": [figure(result.full_score) for result in ranked],
        f"With {rows:,}": [figure(then.score) for then in forecasts],
        "90% interval": [f"{figure(then.low)} to {figure(then.high)}" for then in forecasts],
        "Is best": [percent(comparison.chances[result.model]) for result in ranked],
    }
    if any(result.spend_chance is not None for result in ranked):
        chances = (result.spend_chance for result in ranked)
        columns["Meets target"] = ["unknown" if c is None else percent(c) for c in chances]
    return tuple(columns), *zip(*columns.values(), strict=True)


def _measured(result: ForecastResult) -> str:
    if result.history is not None:
        return history_headline(result.history, "it", result.scoring)
    return (
        f"{score_name(result.scoring)} {figure(result.full_score)} on the "
        f"{'newest' if sentences.on_newest(result) else 'test'} rows, with "
        f"{counted(result.pool_rows, 'training row')}"
    )


def _facts(comparison: ForecastComparison) -> Iterator[tuple[str, str]]:
    first, guess = comparison.models[0], comparison.models[0].baseline_score
    if comparison.chances:
        yield (
            "Today",
            f"{score_name(first.scoring)} on the test rows, with "
            f"{counted(first.pool_rows, 'training row')}"
            + ("" if guess is None else f"; guessing scores {figure(guess)}"),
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
        f"{score_name(first.scoring)} on rows left out of training. Each learning curve was "
        f"extrapolated with {first.extrapolation}."
    )
    if comparison.best is not None and comparison.best_chance is not None:
        yield (
            f"With the forecasts joined by a Gaussian copula, the chance that {comparison.best} "
            f"has the best expected score with {counted(comparison.compared_rows, 'row')} was "
            f"{percent(comparison.best_chance)}."
        )
    yield software_sentence(comparison.versions, first.seed)
