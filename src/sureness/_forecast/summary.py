"""A `forecast` result in plain words."""

import math
from collections.abc import Iterator

from sureness._core.notices import Audience
from sureness._core.summary import Summary
from sureness._core.text import counted, figure
from sureness._forecast.result import ForecastResult, RowsNeeded

NEAR_PERFECT = 0.98


def summarise(result: ForecastResult, audience: Audience) -> Summary:
    rows = [
        (
            f"{p.rows:,}",
            figure(p.score),
            f"{figure(p.low)} to {figure(p.high)}",
            "forecast" if p.rows > result.pool_rows else "inside the data",
        )
        for p in result.predictions
    ]
    return Summary(
        "Interrupted, so this is partial. " * result.interrupted + _headline(result),
        facts=tuple(_facts(result)),
        table=(("Training rows", result.scoring, "90% interval", ""), *rows) if rows else (),
        notes=tuple(_notes(result)),
    )


def _rounded(rows: int) -> str:
    """Write a forecast size to two digits, which is all that it is good for."""
    return f"{float(f'{rows:.2g}'):,.0f}"


def _rows_interval(needed: RowsNeeded, horizon: int) -> str:
    high = f"over {horizon:,}" if needed.high is None else _rounded(needed.high)
    return f"about {_rounded(needed.estimate)} rows (90% interval {_rounded(needed.low)} to {high})"


def _gains(result: ForecastResult) -> tuple[str, ...]:
    """Write the gain's low, middle and high, and the negligible gain, to a tenth of the last."""
    gain = result.gain
    values = gain.low, gain.score, gain.high, result.negligible_gain
    digits = 1 - math.floor(math.log10(result.negligible_gain or 0.01))
    rounded = (round(value, digits) for value in values)
    return tuple(f"{value:,.{max(digits, 0)}f}" if value else "0" for value in rounded)


def _meeting(result: ForecastResult, rows: int) -> str:
    assert result.curve.shares is not None
    share, draws = result.curve.shares[result.curve.sizes.searchsorted(rows)], len(result.draws)
    return f"{round(share * draws):,} of {counted(draws, 'draw')}"


def _headline(result: ForecastResult) -> str:
    model, words, needed = result.model, result.target_words, result.rows_needed
    pool, horizon = counted(result.pool_rows, "training row"), result.horizon_rows
    if words is None:
        score = f"{figure(result.full_score)} ({result.scoring})"
        return f"{model} scores {score} with {pool}. {_outlook(result)}"
    if result.reliable_rows is not None:
        return (
            f"From {counted(result.reliable_rows, 'training row')} on, {model} reached {words} in "
            f"at least {result.reliability * 100:g}% of {counted(len(result.draws), 'draw')}. "
            + _outlook(result)
        )
    if result.target_outlook is None:
        return f"With up to {pool}, {model} does not reliably reach {words}. {_outlook(result)}"
    if result.target_outlook == "unlikely":
        return (
            f"{model} is unlikely to reach {words}, even with {counted(horizon, 'row')}. "
            + _outlook(result)
        )
    if result.target_outlook == "cannot-tell":
        if needed is not None:
            guess = f"The best guess is {_rows_interval(needed, horizon)}"
        elif result.learning:
            guess = f"The best guess is that {counted(horizon, 'row')} would not be enough"
        else:
            guess = "So far it is not clearly better than guessing"
        return f"These data cannot tell whether {model} can reach {words}. {guess}."
    assert needed is not None
    average = f"{model} should reach {words}, on average, with {_rows_interval(needed, horizon)}"
    if needed.estimate > result.pool_rows:
        return f"{average}."
    return (
        f"{average}. It is not yet reliable: {_meeting(result, result.pool_rows)} did with {pool}."
    )


def _outlook(result: ForecastResult) -> str:
    low, _, high, _ = _gains(result)
    rows = counted(result.gain.rows, "row")
    if result.outlook == "helps":
        return f"More data should help: {rows} should add {low} to {high}."
    if result.outlook == "unlikely-to-help":
        amount = f"no more than {high}" if _above_zero(high) else "next to nothing"
        return f"More data is unlikely to help: {rows} should add {amount}."
    if not result.learning:
        return (
            "These data cannot tell whether more would help: so far the model is not clearly "
            "better than guessing."
        )
    if _above_zero(low):
        return (
            "More data should add something, but these data cannot tell whether it is enough "
            f"to matter: {rows} should add {low} to {high}."
        )
    return (
        f"These data cannot tell whether more would help: {rows} could add nothing, or as much "
        f"as {high}."
    )


def _above_zero(gain: str) -> bool:
    return gain != "0" and not gain.startswith("-")


def _facts(result: ForecastResult) -> Iterator[tuple[str, str]]:
    guess, (low, middle, high, negligible) = result.baseline_score, _gains(result)
    yield (
        "Measured",
        f"{result.scoring} {figure(result.full_score)} on the test rows, with "
        f"{counted(result.pool_rows, 'training row')}"
        + ("" if guess is None else f"; guessing scores {figure(guess)}"),
    )
    yield (
        "Gain",
        f"{middle} (90% interval {low} to {high}) from there to "
        f"{counted(result.gain.rows, 'row')}; under {negligible} is taken as too little to matter",
    )
    if result.rows_needed is not None:
        rows = _rows_interval(result.rows_needed, result.horizon_rows)
        yield "On average", f"the target takes {rows}"
    if result.curve.shares is not None:
        size = result.reliable_rows or result.pool_rows
        met = f"{_meeting(result, size)} met it on their test rows with {counted(size, 'row')}"
        yield "Reliably", met if result.reliable_rows else f"not inside the data: {met}"
    splits = len({draw.split for draw in result.draws})
    how = "by refitting" if result.path == "refit" else f"path: {result.path}"
    yield (
        "Study",
        f"{counted(len(result.draws), 'draw')} on {counted(splits, 'split')} in {result.sampling} "
        f"order, tested on {counted(result.tested_rows, 'different row')}, seed {result.seed}; "
        f"{counted(result.fits, 'fit')} ({how})",
    )


def _notes(result: ForecastResult) -> Iterator[str]:
    if not result.learning:
        yield (
            "The model has not clearly beaten a guess that ignores the features. Such a curve may "
            "stay flat or take off later, and the forecast can't foresee a take-off."
        )
    if result.target is not None and result.threshold is None:
        yield (
            "This target is judged inside the data only. To forecast its rows, give a score or a "
            "margin; for a class's recall, make that the scoring."
        )
    if result.reliable_rows is not None and result.target_outlook not in (None, "reached"):
        yield (
            "The draws meet the target, but with "
            f"{counted(result.tested_rows, 'test row')} it is not sure that new rows would."
        )
    near_perfect = NEAR_PERFECT <= result.full_score < 1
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
    yield "The forecast is for this model as it is set, and for more rows like the ones you have."
