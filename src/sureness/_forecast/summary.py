"""A `forecast` result in plain words."""

from collections.abc import Iterator
from dataclasses import replace

from sureness._core.methods import data_sentence, software_sentence
from sureness._core.notices import Audience, worded
from sureness._core.summary import Summary
from sureness._core.text import counted, percent
from sureness._curves.sample_words import larger_sample, of_a_sample
from sureness._curves.words import (
    RANK_INSTEAD,
    history_facts,
    history_methods,
    history_notes,
    plan_facts,
    shortest_window,
    with_plan,
)
from sureness._forecast.comparison_summary import summarise_comparison
from sureness._forecast.result import ForecastComparison, ForecastResult
from sureness._forecast.sentences import (
    buys_new_rows,
    cost_of,
    gain_figures,
    headline,
    leading_plan,
    may_gain,
    on_newest,
    rows_interval,
    runs,
)

NEAR_PERFECT = 0.98
IN_STEPS = "If that is worth the money, label a part of those rows, drawn at random, and ask again."


def summarise(result: ForecastResult | ForecastComparison, audience: Audience) -> Summary:
    if not isinstance(result, ForecastComparison):
        summary = _of_one_model(result, audience)
    elif len(result.models) == 1 and not result.unmeasured:
        summary = _of_one_model(result.models[0], audience)
    else:
        summary = summarise_comparison(result, audience)
    models = result.models if isinstance(result, ForecastComparison) else (result,)
    if all(map(buys_new_rows, models)) and any(map(may_gain, models)):
        summary = replace(summary, next_step=IN_STEPS)
    notes = tuple(note for note in summary.notes if note not in summary.next_step)
    return of_a_sample(replace(summary, notes=notes), result.data)


def _of_one_model(result: ForecastResult, audience: Audience) -> Summary:
    rows = [
        (
            f"{p.rows:,}",
            result._shown.figure(p.score),
            result._shown.span(p.low, p.high),
            cost_of(result, p.rows)
            or ("forecast" if p.rows > result.pool_rows else "inside the data"),
        )
        for p in sorted(result.predictions, key=lambda p: p.rows)
    ]
    sizes = tuple(_lesser_sizes(result))
    header = (
        "Rows in all",
        result._shown.name,
        "90% interval",
        "Cost" * (result.price is not None),
    )
    summary = Summary(
        headline(result, audience),
        facts=tuple(_facts(result)),
        table=(header, *rows) if rows else (),
        notes=tuple(_notes(result, audience)),
        details=Summary("The target, in detail", sizes) if sizes else None,
        methods=" ".join(_methods(result)),
    )
    return with_plan(summary, leading_plan(result), result.scoring, audience)


def _facts(result: ForecastResult) -> Iterator[tuple[str, str]]:
    guess, (low, middle, high, negligible) = result.baseline_score, gain_figures(result)
    yield (
        "Measured",
        f"{result._shown.named(result.full_score)} on the "
        f"{'newest' if on_newest(result) else 'test'} rows, with "
        f"{counted(result.pool_rows, 'training row')}"
        + ("" if guess is None else f"; a constant guess scores {result._shown.figure(guess)}"),
    )
    # Without skill, a gain may only bring the model up to a guess.
    if result.learning and (result.history is None or result.history.older_rows != "hurt"):
        yield (
            "Gain",
            f"{middle} (90% interval {low} to {high}) from there to "
            f"{counted(result.gain.rows, 'row')}; under {negligible} is taken as too little to "
            f"matter, and the chance of more is {percent(result.gain_chance)}",
        )
    if result.auto_target:
        yield "Target", f"{result.target_words}; made from these rows, so no reason to buy more"
    if result.history is not None:
        yield from history_facts(result.history, result.scoring)
    elif result.plan is not None:
        yield from plan_facts(result.plan, result.model)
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
        yield "On average", f"the target takes {rows_interval(result, result.rows_needed)}"
    if (shares := result.curve.shares) is not None:
        size = result.reliable_rows or result.pool_rows
        passed = round(shares[result.curve.sizes.searchsorted(size)] * len(result.draws))
        met = f"{passed:,} of {runs(result)} met it on their test rows with {counted(size, 'row')}"
        yield "In your rows", met if result.reliable_rows else f"only {met}"


def _own_runs(result: ForecastResult) -> str:
    sizes = result.curve.sizes
    return (
        f"{counted(result.fits, 'score')} at {len(sizes):,} sizes from {sizes[0]:,} to "
        f"{sizes[-1]:,} rows"
    )


def _notes(result: ForecastResult, audience: Audience) -> Iterator[str]:
    if result.history is not None:
        yield from history_notes(result.history, result.scoring)
    if not result.learning:
        yield (
            "A curve at the level of a guess may stay flat or take off later, which no forecast "
            "foresees."
        )
        if result.scoring == "accuracy" and result.draws:
            yield worded(RANK_INSTEAD, audience)
    if result.target is not None and result.threshold is None and result.plan is None:
        yield (
            "This target is judged inside the data only. To forecast its rows, give a score or a "
            "margin; for a class's recall, make that the scoring."
        )
    unsure = result.plan is None and result.target_outlook not in (None, "reached")
    if result.reliable_rows is not None and unsure:
        yield (
            f"The runs meet the target, but with {counted(result.tested_rows, 'test row')} it is "
            "not sure that new rows would."
        )
    near_perfect = NEAR_PERFECT <= abs(result.lower_is_better - result.full_score) < 1
    if result.outlook == "unlikely-to-help" and result.target is None and near_perfect:
        yield (
            "So close to a perfect score, even a small gain may remove many of the remaining "
            "errors. If those matter, give a target."
        )
    if any(prediction.rows > result.horizon_rows for prediction in result.predictions):
        again = "Forecast again once you have more rows."
        if result.data.file_sample is not None:
            again = larger_sample(result.data, result.gain.rows, audience)
        yield (
            f"Past {counted(result.horizon_rows, 'row')} the forecast reaches further than its "
            f"intervals were checked. {again}"
        )
    if result.is_from_own_runs and not result.tested_rows:
        template = (
            "The intervals are for your own test rows.[ To allow for their luck too, give "
            "`--test-rows`.]"
        )
        yield worded(template, audience)
    yield "The forecast is for this model as it is set, and for more rows like the ones you have."


def _methods(result: ForecastResult) -> Iterator[str]:
    shown, then = result._shown, result.spend_score or result.tenfold
    score = shown.name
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
                f"{counted(result.pool_rows, 'row')} in {runs(result)}, and scored by {score} on "
                "rows left out of training."
            )
    yield (
        f"The learning curve was extrapolated with {result.extrapolation}. The expected {score} "
        f"with {counted(then.rows, 'row')} was {shown.figure(then.score)}, with a 90% interval of "
        f"{shown.span(then.low, then.high)}; no other assurance was attached."
    )
    yield software_sentence(result.versions, None if result.is_from_own_runs else result.seed)
