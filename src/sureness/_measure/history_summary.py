"""A study with time in plain words: how much history, and what the target then takes."""

from collections.abc import Sequence

from sureness._core.summary import Summary
from sureness._core.text import figure
from sureness._curves.history_words import (
    history_facts,
    history_headline,
    history_notes,
    span_words,
)
from sureness._curves.plan_words import clause_in_time, lack_of_signal
from sureness._measure.result import MeasureResult

_SHORT_OF_TARGET = {
    "collect": "The target takes a longer history",
    "unlikely": "The target is out of reach",
    "cannot-tell": "Nothing shows that the target is reached",
}


def summarise_histories(results: Sequence[MeasureResult]) -> Summary:
    """Lead with the model that scores best on its own best window."""
    histories = [(result, result.history) for result in results if result.history is not None]
    best, history = max(histories, key=lambda pair: pair[1].best_score)
    headline, facts = history_headline(history, best.model, best.scoring), [*history_facts(history)]
    if (plan := best.plan) is not None:
        if plan.verdict == "no-signal":
            headline = (
                f"There is no signal to plan on: {lack_of_signal(plan, best.model, best.scoring)}"
            )
        elif plan.verdict != "enough":
            target = (
                f"{_SHORT_OF_TARGET[plan.verdict]}: {clause_in_time(plan, best.model, history)}."
            )
            headline = f"{headline} {target}" if best.auto_target else f"{target} {headline}"
        else:
            facts.insert(0, ("Target", clause_in_time(plan, best.model, history)))
        facts.append(("Fits", f"{plan.fits:,}, seed {best.seed}"))
    table = [("Model", "Train on", "Covering", "Older rows", "Its score", "All rows' score")]
    for result, each in histories:
        window = f"{each.best_rows:,}", span_words(each, each.best_span) or ""
        scores = figure(each.best_score), figure(each.all_score)
        table.append((result.model, *window, each.older_rows.replace("-", " "), *scores))
    notes = [*history_notes(history)]
    if best.interrupted:
        notes.append("Interrupted after the answer, so the paper's figures are partial.")
    return Summary(headline, tuple(facts), tuple(table) if results[1:] else (), notes=tuple(notes))
