"""A `forecast` result in plain words."""

import math
from collections.abc import Iterator

from sureness._core.methods import data_sentence, software_sentence
from sureness._core.notices import Audience, worded
from sureness._core.price import more_rows
from sureness._core.summary import Summary
from sureness._core.text import counted, figure, money, percent
from sureness._curves.words import (
    clause_in_time,
    history_facts,
    history_headline,
    history_methods,
    history_notes,
    plan_sentence,
    shortest_window,
)
from sureness._forecast.result import ForecastResult, RowsNeeded
from sureness.criteria.wording import score_name

NEAR_PERFECT = 0.98


def summarise(result: ForecastResult, audience: Audience) -> Summary:
    rows = [
        (
            f"{p.rows:,}",
            figure(p.score),
            f"{figure(p.low)} to {figure(p.high)}",
            _cost(result, p.rows)
            or ("forecast" if p.rows > result.pool_rows else "inside the data"),
        )
        for p in result.predictions
    ]
    sizes = tuple(_lesser_sizes(result))
    header = (
        "Training rows",
        score_name(result.scoring),
        "90% interval",
        "Cost" * (result.price is not None),
    )
    sentences = [_decision(result), _about_target(result, audience)]
    if result.drift is not None:
        sentences.append(result.drift.advice(audience))
    if result.history is not None:
        sentences.insert(0, history_headline(result.history, result.model, result.scoring))
    return Summary(
        "Interrupted, so this is partial. " * result.interrupted
        + " ".join(filter(None, sentences)),
        facts=tuple(_facts(result)),
        table=(header, *rows) if rows else (),
        notes=tuple(_notes(result, audience)),
        details=Summary("The target, in detail", sizes) if sizes else None,
        methods=" ".join(_methods(result)),
    )


def _cost(result: ForecastResult, rows: int) -> str | None:
    if result.price is None:
        return None
    return money(result.price * max(rows - result.data.rows, 0), result.currency)


def _decision(result: ForecastResult) -> str:
    """Say what ten times the rows would bring, and at what cost."""
    model, then, (low, _, high, least) = result.model, result.tenfold, _gains(result)
    rows, score = f"ten times the rows ({then.rows:,})", score_name(result.scoring)
    now = figure(result.full_score)
    cost = "" if result.price is None else f", for {_cost(result, then.rows)}"
    if result.history is not None and result.history.older_rows == "hurt":
        return "A longer history is unlikely to help."
    if result.drift is not None:
        return (
            f"These rows cannot tell what {rows} would bring{cost}: {result.drift.finding(model)}."
        )
    if result.drifts:
        return f"These rows drift over time, so they cannot tell what {rows} would bring{cost}."
    if not result.learning:
        return (
            f"Nothing shows that more data would help: {model} is not clearly better than "
            f"guessing, so {rows} may bring no skill{cost}."
        )
    if result.outlook == "helps":
        return (
            f"More data should help: {rows} should take {model} from {score} {now} to about "
            f"{figure(then.score)} (90% interval {figure(then.low)} to {figure(then.high)}){cost}."
        )
    if result.outlook == "unlikely-to-help":
        amount = f"by no more than {high}" if _above_zero(high) else "by next to nothing"
        return (
            f"More data is unlikely to help: {rows} should improve {model}'s {score} of {now} "
            f"{amount}{cost}."
        )
    reach = f"by {low} to {high}" if _above_zero(low) else f"by nothing, or by as much as {high}"
    return (
        f"More data may or may not pay: {rows} could improve {model}'s {score} of {now} "
        f"{reach}{cost}. The chance of gaining over {least} is {percent(result.gain_chance)}."
    )


def _on_newest(result: ForecastResult) -> bool:
    return result.drift is not None and bool(result.predictions)


def _about_target(result: ForecastResult, audience: Audience) -> str:
    if (plan := result.plan) is not None and result.drift is not None and plan.rows is None:
        return f"Nothing shows that it reaches {result.target_words} on rows like the newest."
    if plan is not None and result.history is not None and plan.verdict != "no-signal":
        return f"As for the target, {clause_in_time(plan, result.model, result.history)}."
    if plan is not None:
        asks_for_more = plan.verdict == "collect" or plan.settling_rows is not None
        why = " Those rows would show where its score lies rather than raise it: collect in steps."
        sentence = plan_sentence(plan, result.model, result.scoring, result.data, audience)
        return sentence + why * (asks_for_more and result.outlook == "unlikely-to-help")
    words, needed, horizon = result.target_words, result.rows_needed, result.horizon_rows
    if words is None:
        return ""
    on = ", on the newest rows" * _on_newest(result)
    if result.reliable_rows is not None:
        return (
            f"From {counted(result.reliable_rows, 'training row')} on, it reached {words} in at "
            f"least {result.reliability * 100:g}% of {_tries(result)}{on}."
        )
    if result.drifts and result.target_outlook != "reached":
        return f"Nothing shows that it reaches {words} on rows like the newest."
    if result.target_outlook is None:
        return (
            f"With up to {counted(result.pool_rows, 'training row')}, it does not reliably reach "
            f"{words}."
        )
    if result.target_outlook == "unlikely":
        return f"It is unlikely to reach {words}, even with {counted(horizon, 'row')}."
    if result.target_outlook == "cannot-tell":
        unsure = f"It is not sure to reach {words}"
        if needed is not None:
            return f"{unsure}; the best guess is {_rows_interval(result, needed)}."
        return f"{unsure}; the best guess is that even {counted(horizon, 'row')} would not do."
    assert needed is not None
    return f"On average it should reach {words} with {_rows_interval(result, needed)}{on}."


def _rounded(rows: int) -> int:
    """Keep two digits of a forecast size, which is all that it is good for."""
    return int(float(f"{rows:.2g}"))


def _rows_interval(result: ForecastResult, needed: RowsNeeded) -> str:
    high = f"over {result.horizon_rows:,}" if needed.high is None else f"{_rounded(needed.high):,}"
    text = (
        f"about {_rounded(needed.estimate):,} rows (90% interval {_rounded(needed.low):,} to "
        f"{high})"
    )
    more = _rounded(needed.estimate) - result.data.rows
    priced = more > 0 and result.price is not None
    return f"{text}: {more_rows(more, result.price, result.currency)}" if priced else text


def _gains(result: ForecastResult) -> tuple[str, ...]:
    """Write the gain's low, middle and high, and the negligible gain, to a tenth of the last."""
    gain = result.gain
    values = gain.low, gain.score, gain.high, result.negligible_gain
    digits = 1 - math.floor(math.log10(result.negligible_gain or 0.01))
    rounded = (round(value, digits) for value in values)
    return tuple(f"{value:,.{max(digits, 0)}f}" if value else "0" for value in rounded)


def _above_zero(gain: str) -> bool:
    return gain != "0" and not gain.startswith("-")


def _tries(result: ForecastResult) -> str:
    return counted(len(result.draws), "try", "tries")


def _facts(result: ForecastResult) -> Iterator[tuple[str, str]]:
    guess, (low, middle, high, negligible) = result.baseline_score, _gains(result)
    yield (
        "Measured",
        f"{score_name(result.scoring)} {figure(result.full_score)} on the "
        f"{'newest' if _on_newest(result) else 'test'} rows, with "
        f"{counted(result.pool_rows, 'training row')}"
        + ("" if guess is None else f"; guessing scores {figure(guess)}"),
    )
    if result.history is None or result.history.older_rows != "hurt":
        yield (
            "Gain",
            f"{middle} (90% interval {low} to {high}) from there to "
            f"{counted(result.gain.rows, 'row')}; under {negligible} is taken as too little to "
            f"matter, and the chance of more is {percent(result.gain_chance)}",
        )
    if result.history is not None:
        yield from history_facts(result.history)
    if result.is_from_own_runs:
        yield "Based on", _own_runs(result)
    else:
        how = "by refitting" if result.path == "refit" else f"path: {result.path}"
        tested = counted(result.tested_rows, "different row")
        yield "Fits", f"{result.fits:,} ({how}), tested on {tested}, seed {result.seed}"


def _lesser_sizes(result: ForecastResult) -> Iterator[tuple[str, str]]:
    """Yield the sizes that are no plan, since they leave out some of the doubt."""
    if result.plan is not None and result.history is not None:
        yield from shortest_window(result.plan)
    if result.rows_needed is not None and not result.is_from_own_runs:
        yield "On average", f"the target takes {_rows_interval(result, result.rows_needed)}"
    if (shares := result.curve.shares) is not None:
        size = result.reliable_rows or result.pool_rows
        passed = round(shares[result.curve.sizes.searchsorted(size)] * len(result.draws))
        met = (
            f"{passed:,} of {_tries(result)} met it on their test rows with {counted(size, 'row')}"
        )
        yield "Reliably", met if result.reliable_rows else f"not inside the data: {met}"


def _own_runs(result: ForecastResult) -> str:
    sizes = result.curve.sizes
    return (
        f"{counted(result.fits, 'score')} at {len(sizes):,} sizes from {sizes[0]:,} to "
        f"{sizes[-1]:,} rows"
    )


def _notes(result: ForecastResult, audience: Audience) -> Iterator[str]:
    if result.history is not None:
        yield from history_notes(result.history)
    if not result.learning:
        yield (
            "A curve at the level of a guess may stay flat or take off later, which no forecast "
            "foresees."
        )
    if result.target is not None and result.threshold is None and result.plan is None:
        yield (
            "This target is judged inside the data only. To forecast its rows, give a score or a "
            "margin; for a class's recall, make that the scoring."
        )
    unsure = result.plan is None and result.target_outlook not in (None, "reached")
    if result.reliable_rows is not None and unsure:
        yield (
            f"The tries meet the target, but with {counted(result.tested_rows, 'test row')} it is "
            "not sure that new rows would."
        )
    near_perfect = NEAR_PERFECT <= abs(result.lower_is_better - result.full_score) < 1
    if result.outlook == "unlikely-to-help" and result.target is None and near_perfect:
        yield (
            "So close to a perfect score, even a small gain may remove many of the remaining "
            "errors. If those matter, give a target."
        )
    if any(prediction.rows > result.horizon_rows for prediction in result.predictions):
        yield (
            f"Past {counted(result.horizon_rows, 'row')} the forecast reaches further than its "
            "intervals were checked. Forecast again once you have more rows."
        )
    if result.is_from_own_runs and not result.tested_rows:
        template = (
            "The intervals are for your own test rows.[ To allow for their luck too, give "
            "`--test-rows`.]"
        )
        yield worded(template, audience)
    yield "The forecast is for this model as it is set, and for more rows like the ones you have."


def _methods(result: ForecastResult) -> Iterator[str]:
    score, then = score_name(result.scoring), result.tenfold
    if result.is_from_own_runs:
        tested = f", each on {counted(result.tested_rows, 'test row')}" * bool(result.tested_rows)
        yield f"The data were {_own_runs(result)}, measured elsewhere{tested}."
    else:
        yield data_sentence(result.data)
        if result.history is not None:
            yield history_methods(result.history, result.model, result.scoring)
        else:
            yield (
                f"{result.model} was fitted to subsets of {result.curve.sizes[0]:,} to "
                f"{counted(result.pool_rows, 'row')} in {_tries(result)}, and scored by {score} on "
                "rows left out of training."
            )
    yield (
        f"The learning curve was extrapolated with {result.extrapolation}. The expected {score} "
        f"with {counted(then.rows, 'row')} was {figure(then.score)}, with a 90% interval of "
        f"{figure(then.low)} to {figure(then.high)}; no other assurance was attached."
    )
    yield software_sentence(result.versions, None if result.is_from_own_runs else result.seed)
