"""A study with time in plain words: how much history, and what the target then takes."""

from collections.abc import Sequence

from sureness._core.price import more_rows
from sureness._core.summary import Summary
from sureness._core.text import counted, figure, odds, percent
from sureness._curves.history_words import (
    history_facts,
    history_headline,
    history_notes,
    span_words,
)
from sureness._measure.plan_summary import lack_of_signal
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
            target = f"{_SHORT_OF_TARGET[plan.verdict]}: {plan_in_time(best)}."
            headline = f"{headline} {target}" if best.auto_target else f"{target} {headline}"
        else:
            facts.insert(0, ("Target", plan_in_time(best)))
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


def plan_in_time(result: MeasureResult) -> str:
    plan = result.plan
    assert plan is not None
    claim = f"{result.model} {plan.goal} on the next period"
    if plan.rows is not None:
        more = plan.rows - plan.rows_at_hand
        need = f" (that is {more_rows(more, plan.price, plan.currency)})" * (more > 0)
        return f"with the newest {counted(plan.rows, 'row')}{need}, {claim} {odds(plan.assurance)}"
    if plan.reason == "drift" and not plan.chances:
        return "it follows the model's own score, which has fallen in the newest periods"
    if not plan.chances:
        return f"too few periods could be scored to tell whether {claim}"
    best = max(plan.chances, key=lambda point: point.chance)
    if best.chance >= plan.assurance:
        assert result.history is not None
        rows = result.history.best_rows
        chance = percent(plan.chance_at(rows) or 0)
        return f"with the newest {counted(rows, 'row')}, the chance that {claim} is {chance}"
    return f"with any window, the chance that {claim} is at most {percent(best.chance)}"
