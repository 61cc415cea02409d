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
    if not plan.chances:
        return f"too few periods could be scored to tell whether {claim}"
    return (
        f"with any window, the chance that {claim} is at most "
        f"{percent(max(c.chance for c in plan.chances))}"
    )
