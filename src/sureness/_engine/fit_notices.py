"""Warnings that any verb may have about its target and its fits."""

from collections import Counter
from collections.abc import Iterator, Sequence

from sureness._core.bounds import kish_count
from sureness._core.metrics import Metric
from sureness._core.notices import FromRows, Notice
from sureness._core.rows import Rows
from sureness._core.shown_score import ShownScore
from sureness._core.text import counted
from sureness._engine.caught import caught_warnings
from sureness._engine.target_parts import TargetParts
from sureness.criteria.base import TOLERANCE, Criterion
from sureness.criteria.builtin import Margin

# A convention: so many rows show what a guess scores.
ROWS_FOR_A_GUESS = 50


def shows_a_guess(rows: Rows) -> bool:
    """Rows of unequal weight are fewer in effect."""
    return rows.classes is not None and round(kish_count(rows.weights[0])) >= ROWS_FOR_A_GUESS


def guess_meets(target: TargetParts, rows: Rows) -> bool:
    """Tell whether always guessing the commonest class meets the target on these random rows."""
    if not shows_a_guess(rows):
        return False
    with caught_warnings():
        return bool(target.holds(target.leads(target.of_a_guess(rows, rows), 0)))


def guess_notice(metric: Metric, score: float | None) -> Notice:
    return Notice.of(
        "guess-meets-target",
        "A constant guess scores {score} and so meets the target.[ Ask for a "
        'class\'s recall (`--target "recall(CLASS)>=0.9"|target="recall(CLASS)>=0.9"`) or use '
        "balanced accuracy (`--scoring balanced_accuracy`).]",
        score=ShownScore(metric.name).figure(score),
    )


def about_target(
    criterion: Criterion, metric: Metric, full_score: float | None, majority_score: float | None
) -> Iterator[Notice]:
    """Say where a target asks for next to nothing, or for something else than was meant."""
    parts = list(criterion.parts())
    on_score_alone = not any(part.needs_predictions for part in parts)
    lowest = criterion.lowest_score(full_score)
    if on_score_alone and majority_score is not None and majority_score >= lowest - TOLERANCE:
        yield guess_notice(metric, majority_score)
    if metric.highest == 0 and full_score is not None:
        for part in parts:
            margin = part.margin if isinstance(part, Margin) else 0
            if margin and not 0.001 < abs(margin / (full_score or 1)) < 1:
                yield Notice.of(
                    "margin-units",
                    "The margin in {target} is in the units of {scoring}, whose full-pool value is "
                    "{score}.[ Give a target on that scale.]",
                    target=part,
                    scoring=ShownScore(metric.name).name,
                    score=ShownScore(metric.name).figure(full_score),
                )


def pool_misses(metric: Metric, score: float | None, where: str) -> Notice:
    shown = ShownScore(metric.name)
    return Notice.of(
        "pool-misses-target",
        "The whole pool misses the target{where}: its {score}. The search goes on, since a "
        "subset may still pass.",
        where=where,
        score=f"{shown.name} is {shown.figure(score)}{' there' * bool(where)}",
    )


def failed_fits(where: str, treatment: str, errors: Sequence[str | None]) -> Notice:
    """Turn the many failures of an estimator into one message."""
    error = next(filter(None, errors), "")
    return Notice.of(
        "failed-fits",
        "Fits failed in {where}, not only on the smallest subsets{treatment}."
        + (" One error was {error}" if error else ""),
        where=where,
        treatment=treatment,
        error=FromRows(error),
    )


def about_warnings(caught: Sequence[str], unit: str) -> Iterator[Notice]:
    """Count each kind of warning, of which a run or a fit (the `unit`) gives one at most."""
    examples = {text.partition(":")[0]: text for text in caught}
    for kind, count in Counter(text.partition(":")[0] for text in caught).items():
        yield Notice.of(
            "estimator-warned",
            "Fitting or scoring warned in {where}. {example}",
            where=counted(count, unit),
            example=FromRows(examples[kind]),
        )
