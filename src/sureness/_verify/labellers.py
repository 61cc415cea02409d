"""Whose labels a score was measured against, and how far they agree, in plain words."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from sureness._core.summary import Summary
from sureness._core.text import counted, figure, in_a_row, percent
from sureness._verify.result import Confusion, Interval, Labeller, agreement_of

MOST_NAMED, MOST_PAIRS = 6, 3  # conventions


def differ(labellers: Sequence[Labeller]) -> bool:
    return (agreement := agreement_of(labellers)) is not None and agreement < 1


def as_labelled(labellers: Sequence[Labeller]) -> str:
    """Return what a claim about new rows must add, once the labels are known not to be true."""
    return ", judged by your labellers" * differ(labellers)


def whose_labels(labellers: Sequence[Labeller], otherwise: str = "your labels") -> str:
    return otherwise if agreement_of(labellers) is None else "your labellers' answers"


def agreement_sentence(labellers: Sequence[Labeller], true: Interval | None) -> str:
    """To follow a score."""
    said = "That is how well it agrees with your labellers, who also differ from each other"
    if true is None:
        return f"{said}, so its true score may be another." * differ(labellers)
    return (
        f"{said}. If they err at random, its true accuracy is "
        f"from {figure(true[0])} to {figure(true[1])}."
    )


def labeller_facts(labellers: Sequence[Labeller]) -> Iterator[tuple[str, str]]:
    if (agreement := agreement_of(labellers)) is None:
        return
    answers = counted(sum(each.shared for each in labellers), "answer")
    yield "Labellers", f"agree in {agreement:.0%} of {answers} to rows that several answered"
    judged = [each for each in labellers if (each.accuracy, each.error) != (None, None)]
    judged.sort(key=lambda each: each.accuracy or -(each.error or 0))
    if judged and agreement < 1:
        named = [f"{each.name} {_skill(each)}" for each in judged[:MOST_NAMED]]
        named += [f"{len(judged) - MOST_NAMED:,} better ones"] * (len(judged) > MOST_NAMED)
        yield f"Their {_skill_name(judged)}", f"{in_a_row(named)}, as estimated from those"
    counts = Counter[tuple[str, str]]()
    for confusion in (confusion for each in labellers for confusion in each.confused):
        counts[confusion.classes] += confusion.rows
    # Each of a row's two or three labellers counts it, and a single row is no pattern.
    if pairs := [_pair(classes) for classes, n in counts.most_common(MOST_PAIRS) if n > 3]:
        yield "They confuse", ", ".join(pairs)


def with_labellers(details: Summary | None, labellers: Sequence[Labeller]) -> Summary | None:
    """Add every labeller to a summary's `details`."""
    if agreement_of(labellers) is None:
        return details
    skill = f"Estimated {_skill_name(labellers)}"
    lines = (
        (
            each.name or "(you)",
            f"{each.rows:,}",
            f"{each.shared:,}",
            "" if each.agreement is None else f"{each.agreement:.0%}",
            _skill(each),
            _commonest(each.confused),
        )
        for each in labellers
    )
    head = ("Labeller", "Rows", "Shared", "Agrees", skill, "Differs most on")
    if details is None:
        return Summary("Every labeller", table=(head, *lines))
    # A summary has one table.
    facts = tuple(
        (name, "; ".join(f"{h.lower()} {c}" for h, c in zip(head[1:], cells, strict=True) if c))
        for name, *cells in lines
    )
    return replace(details, headline=f"{details.headline}; and every labeller", facts=facts)


def _skill_name(labellers: Sequence[Labeller]) -> str:
    return "error" if any(each.error is not None for each in labellers) else "accuracy"


def _skill(labeller: Labeller) -> str:
    if labeller.accuracy is not None:
        return percent(labeller.accuracy)
    return "" if labeller.error is None else f"± {figure(labeller.error)}"


def _pair(classes: tuple[str, str]) -> str:
    return f"{classes[0]!r} with {classes[1]!r}"


def _commonest(confused: Sequence[Confusion]) -> str:
    return f"{_pair(confused[0].classes)} ({confused[0].rows:,})" if confused else ""
