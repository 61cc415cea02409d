"""A `compare` result in plain words."""

from collections.abc import Iterable

from sureness._core.summary import Summary
from sureness._core.text import counted, figure
from sureness._measure.result import ComparisonResult, MeasureResult


def summarise_comparison(comparison: ComparisonResult, notes_of_models: Iterable[str]) -> Summary:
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
        _headline(comparison),
        facts=key,
        table=(header, *map(_table_row, comparison.models)),
        notes=tuple(notes),
    )


def _headline(comparison: ComparisonResult) -> str:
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
        f"({low:,.0f} to {high:,.0f}, with 95% confidence)."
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
        figure(result.full_score),
        figure(result.audit_score),
        "none" if rate is None else f"{rate:.0%}",
    )
