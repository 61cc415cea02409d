"""A result of `measure` or `compare` in plain words: its answer, then the paper's search."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from sureness._core.notices import Audience, worded
from sureness._core.shown_score import ShownScore
from sureness._core.summary import Summary
from sureness._core.text import counted, duration, figure
from sureness._curves.sample_words import of_a_sample
from sureness._measure.comparison_summary import summarise_plans
from sureness._measure.methods import methods
from sureness._measure.plan_summary import (
    lesser_sizes,
    summarise_histories,
    summarise_plan,
    sureness_digits,
    sureness_figure,
)
from sureness._measure.result import ComparisonResult, MeasureResult

ABOUT_THE_SEARCH = (
    "In the paper's search, each run adds or removes random rows until the score on test rows "
    "crosses the target. It is evidence for the plan, and no number to plan on."
)
NO_PLAN_IN_FILE_ORDER = (
    "There is no plan: a plan is for rows that come at random, and these were taken in the file's "
    "order. The figure is a first lucky pass, which new rows often miss."
)


def summarise(result: MeasureResult | ComparisonResult, audience: Audience) -> Summary:
    models = result.models if isinstance(result, ComparisonResult) else (result,)
    answer = of_a_sample(_answer(result, models, audience), result.data)
    return replace(answer, methods=methods(result.data, models))


def _answer(
    result: MeasureResult | ComparisonResult, models: Sequence[MeasureResult], audience: Audience
) -> Summary:
    """Lead with the history or the plan, and keep the paper's search as the details."""
    first, search = models[0], _of_search(result, audience)
    details = None
    if first.runs:
        details = replace(search, headline="In detail", notes=(ABOUT_THE_SEARCH, *search.notes))
    if not isinstance(result, ComparisonResult) and (sizes := tuple(lesser_sizes(result))):
        details = details or Summary("In detail")
        details = replace(details, facts=(*sizes, *details.facts))
    if first.history is not None:
        return replace(summarise_histories(models), details=details)
    if first.plan is None:
        if first.interrupted and not first.runs and first.assurance and first.sampling != "file":
            return Summary("Interrupted before the plan was known.")
        why = (NO_PLAN_IN_FILE_ORDER,) * (first.assurance is not None and first.sampling == "file")
        return replace(search, notes=(*why, *search.notes))
    if isinstance(result, ComparisonResult):
        return replace(summarise_plans(result, audience), details=details)
    return replace(summarise_plan(result, audience), details=details)


def _of_search(result: MeasureResult | ComparisonResult, audience: Audience) -> Summary:
    if isinstance(result, ComparisonResult):
        notes = (note for model in result.models for note in _notes(model, audience))
        return _of_comparison(result, notes)
    return Summary(
        _headline(result),
        facts=tuple(_facts(result)),
        table=_train_sizes(result),
        notes=tuple(_notes(result, audience)),
    )


def _headline(result: MeasureResult) -> str:
    needed, runs = result.rows_needed, len(result.runs)
    opening = "Interrupted, so this is partial. " if result.interrupted else ""
    if needed is None:
        spent = result.interrupted or any(run.status == "out-of-budget" for run in result.runs)
        return (
            f"{opening}{result.model} did not reach {result.target_words} in any of "
            f"{counted(runs, 'run')}, "
            + (
                "as far as they got."
                if spent
                else f"with up to {counted(result.pool_rows, 'training row')}."
            )
        )
    reached = sum(run.status == "reached" for run in result.runs)
    which = "first" if result.direction == "add" else "last"
    if reached == runs:
        who = "The one run" if runs == 1 else f"All {runs:,} runs"
        ending = f"{who} got there."
    elif needed.median is None:
        ending = (
            f"But only {reached:,} of {runs:,} runs got there, and the figure counts just those."
        )
    else:
        ending = f"{reached:,} of {runs:,} runs got there."
    return (
        f"{opening}{result.model} needs about {needed.mean:,.0f} of "
        f"{counted(result.pool_rows, 'training row')} for a {which} pass of {result.target_words}. "
        f"{ending}"
    )


def _facts(result: MeasureResult) -> Iterator[tuple[str, str]]:
    if result.auto_target:
        yield (
            "Target",
            f"{result.target}, chosen from the full pool's score; set your own with target",
        )
    yield from _rows_facts(result)
    shown = ShownScore(result.scoring)
    yield "Full pool", f"{shown.named(result.full_score)} on the test rows"
    yield from _score_facts(result, shown)
    worst = result.worst_split
    if worst is not None and len(result.splits) > 1 and result.rows_needed is not None:
        rows = "" if worst["rows"] is None else f", at {counted(worst['rows'], 'row')}"
        yield (
            "Worst split",
            f"number {worst['split']}: {worst['convergence_rate']:.0%} of its runs got there"
            f"{rows}; its full pool scores {shown.figure(worst['full_score'])}",
        )
    if result.entropy_rows is not None:
        yield (
            "Entropy",
            f"suggests {counted(result.entropy_rows, 'row')}: a starting point, not a guarantee",
        )
    verb = "added" if result.direction == "add" else "removed"
    searched = len({run.split for run in result.runs})
    yield (
        "Study",
        f"{counted(len(result.runs), 'run')} on {counted(searched, 'split')}, rows "
        f"{verb} in {result.sampling} order, seed {result.seed}",
    )
    how = "by refitting" if result.path == "refit" else f"path: {result.path}"
    yield (
        "Fits",
        f"{result.fits:,} in {duration(result.fit_seconds)}, "
        f"{duration(result.fit_seconds / max(result.fits, 1))} each ({how})",
    )


def _rows_facts(result: MeasureResult) -> Iterator[tuple[str, str]]:
    needed = result.rows_needed
    if needed is None:
        return
    median = "more than the pool" if needed.median is None else f"{needed.median:,.0f}"
    yield (
        "Rows needed",
        f"{needed.mean:,.1f} on average (sd {needed.sd:,.1f}), from {needed.min:,} to "
        f"{needed.max:,}; median {median}",
    )
    if needed.low is not None:
        scope = ", for these test rows" if len(result.splits) == 1 else ""
        yield (
            "95% interval",
            f"{needed.low:,.1f} to {needed.high:,.1f} for that average{scope}",
        )
    sureness, digits = result.sureness or 0, sureness_digits(result)
    yield (
        "Sureness",
        f"{sureness_figure(result)}: {sureness:.{digits - 2}%} of the pool was unnecessary "
        f"({result.sureness_per_attribute:.3g} per column)",
    )


def _score_facts(result: MeasureResult, shown: ShownScore) -> Iterator[tuple[str, str]]:
    if result.rows_needed is None:
        return
    yield (
        "At the stop",
        f"{shown.figure(result.stopping_score)} on those test rows, which stopped the search and "
        "so flatter it",
    )
    if result.audit_score is None:
        why = "too few pool rows were left over"
        yield "Audit", "none: " + (why if result.history is None else "the unused rows are older")
    else:
        rows = (
            "rows that the run never used"
            if result.direction == "add"
            else "the removed rows (not quite untouched: earlier steps trained on them)"
        )
        rate = result.audit_pass_rate
        holding = "" if rate is None else f"; {rate:.0%} of runs meet the target there"
        yield "Audit", f"{shown.figure(result.audit_score)} on {rows}{holding}"
    if result.noise_reduction is not None:
        yield (
            "Noise reduction",
            f"{figure(result.noise_reduction)}, the subsets' mean gain over the full pool on the "
            "test rows",
        )


def _train_sizes(result: MeasureResult) -> tuple[tuple[str, ...], ...]:
    groups = result.by_train_size
    if len(groups) < 2:
        return ()
    return (
        ("Train size", "Pool", "Full pool", "Rows needed", "Sureness", "Got there"),
        *(
            (
                str(group["train_size"]),
                f"{group['pool_rows']:,}",
                ShownScore(result.scoring).figure(group["full_score"]),
                "none" if group["rows"] is None else f"{group['rows']:,.1f}",
                figure(group["sureness"]),
                f"{group['convergence_rate']:.0%}",
            )
            for group in groups
        ),
    )


def _notes(result: MeasureResult, audience: Audience) -> Iterator[str]:
    statuses = Counter(run.status for run in result.runs)
    if statuses["out-of-budget"]:
        yield (
            f"The budget ran out in {counted(statuses['out-of-budget'], 'run')}. They count as not "
            "getting there, so the average leans towards the runs that needed little."
        )
    if result.schedule != "linear":
        yield "Approximate: bisection skips sizes, so it can miss a crossing of the target."
    rate = result.audit_pass_rate
    if rate is not None and rate < 0.5 and result.direction == "add":
        yield worded(
            "Most runs miss the target in the audit, so take the figure as optimistic.[ More "
            "patience (`--patience {more}`) asks for several passes in a row.]",
            audience,
            more=result.patience + 2,
        )
    if statuses["unreached"] > len(result.runs) / 4 and audience != "page":
        verb = "`sureness forecast`" if audience == "terminal" else "`sureness.forecast`"
        yield f"To learn whether more data would reach the target, run {verb}."


def _of_comparison(comparison: ComparisonResult, notes_of_models: Iterable[str]) -> Summary:
    header = (
        "Model",
        "Mean rows",
        "95% interval",
        "Median",
        "Got there",
        "Full pool",
        "Audit",
        "Holds",
    )
    key = (
        ("Full pool", "the score on the test rows"),
        ("Audit", "the score on pool rows that the subset wasn't trained on"),
        ("Holds", "the share of runs that meet the target there"),
    )
    notes = []
    if "full" in str(comparison.models[0].target):
        notes.append(
            "Each model's target follows its own full pool, so compare their scores as well as "
            "their rows."
        )
    notes += dict.fromkeys(notes_of_models)
    return Summary(
        _comparison_headline(comparison),
        facts=key,
        table=(header, *map(_table_row, comparison.models)),
        notes=tuple(notes),
    )


def _comparison_headline(comparison: ComparisonResult) -> str:
    first = comparison.models[0]
    opening = "Interrupted, so this is partial. " if first.interrupted else ""
    medians = {
        r.model: r.rows_needed.median
        for r in comparison.models
        if r.rows_needed and r.rows_needed.median
    }
    if not medians:
        return f"{opening}No model reached {first.target_words} in most of its runs."
    best, *others = sorted(medians, key=medians.__getitem__)
    text = (
        f"{opening}{best} needs the fewest rows to reach {first.target_words}: "
        f"{medians[best]:,.0f} of {first.pool_rows:,} in the median run."
    )
    if not others or (gap := comparison.difference(others[0], best))["interval"] is None:
        return text
    low, high = gap["interval"]
    if low <= 0:
        return f"{text} Its lead over {others[0]} is not clear from these runs."
    return (
        f"{text} On the same orders {others[0]} needs {counted(gap['mean'], 'row')} more "
        f"(95% interval {low:,.0f} to {high:,.0f})."
    )


def _table_row(result: MeasureResult) -> tuple[str, ...]:
    needed, rate = result.rows_needed, result.audit_pass_rate
    return (
        result.model,
        "none" if needed is None else f"{needed.mean:,.1f}",
        "none"
        if needed is None or needed.low is None
        else f"{needed.low:,.0f} to {needed.high:,.0f}",
        "> pool" if needed is None or needed.median is None else f"{needed.median:,.0f}",
        f"{result.convergence_rate:.0%}",
        *map(ShownScore(result.scoring).figure, (result.full_score, result.audit_score)),
        "none" if rate is None else f"{rate:.0%}",
    )
