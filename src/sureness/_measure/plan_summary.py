"""The first screen of a study: its plans or, with time, its histories."""

import math
from collections.abc import Iterator, Sequence

from sureness._core.methods import left_out_words
from sureness._core.notices import Audience, worded
from sureness._core.shown_score import ShownScore
from sureness._core.summary import Summary
from sureness._core.text import counted, figure, listed, percent
from sureness._curves.part_words import parts_table
from sureness._curves.plan import SMALL_PART
from sureness._curves.purchase_words import chance_now
from sureness._curves.words import (
    RANK_INSTEAD,
    clause_in_time,
    cutoff_fact,
    history_facts,
    history_headline,
    history_notes,
    lack_of_signal,
    plan_facts,
    plan_sentence,
    shortest_window,
    span_words,
    with_plan,
)
from sureness._measure.result import MeasureResult

# A convention: a score that is forecast for so many times the largest fit is not worth showing.
FAR_SHORT = 4
_SHORT_OF_TARGET = {
    "collect": "The target takes a longer history",
    "unlikely": "The target is out of reach",
    "cannot-tell": "Nothing shows that the target is reached",
}


def plan_headline(result: MeasureResult, audience: Audience) -> str:
    assert result.plan is not None
    return plan_sentence(result.plan, result.model, result.scoring, result.data, audience)


def summarise_plan(result: MeasureResult, audience: Audience) -> Summary:
    assert result.plan is not None
    plan = result.plan._advised
    has_table = plan.weakest is not None or plan.reason == SMALL_PART
    summary = Summary(
        plan_headline(result, audience),
        table=parts_table(plan, result.scoring) if has_table else (),
        facts=tuple(_facts(result, audience)),
        notes=tuple(plan_notes(result, audience)),
    )
    return with_plan(summary, result.plan, result.scoring, audience)


def _facts(result: MeasureResult, audience: Audience) -> Iterator[tuple[str, str]]:
    plan = result.plan
    assert plan is not None
    if left_out := left_out_words(result.data):
        named = f" ({listed(result.data.left_out)})" * bool(result.data.left_out)
        yield "Left out", left_out + named
    if plan.made_up and plan.verdict != "no-signal":
        given = "none of yours needs more rows" if "&" in str(result.target) else "none was given"
        yield "Target", worded(given + "[; for rows to plan on, give `--target`]", audience)
    elif result.auto_target:
        yield "Target", worded("chosen from your data[; set your own with `--target`]", audience)
    fits, others, plan = plan.fits, plan_facts(plan, result.model), plan._advised
    at_hand = f"{plan._your.capitalize()} rows"
    if 0 < plan.measured_rows < plan.rows_at_hand / FAR_SHORT and plan.verdict == "enough":
        yield at_hand, f"the largest fit took {plan.measured_rows:,} of them"
    elif plan.full_score is not None and plan.verdict != "no-signal" and plan is result.plan:
        scored = "rows" if plan.drift is None else "the newest rows"
        shown = ShownScore(result.scoring)
        own, guess = map(shown.figure, (plan.full_score, plan.guess_score))
        besides = (
            f"; {name} of about {figure(value)}" for name, value in plan.other_scores.items()
        )
        yield (
            at_hand,
            f"{shown.name} of about {own} on {scored} left out of training, where "
            f"a constant guess scores {guess}{''.join(besides)}",
        )
    if plan.chances and not plan.made_up:
        chance = chance_now(plan)
        of_all = f", for every {plan.by} at once; more if they are alike" * bool(plan.parts)
        yield "Chance", f"{chance} with {plan.rows_at_hand:,} new rows like yours{of_all}"
    yield from others
    if result.sureness is not None and plan.verdict != "no-signal":
        stop = "first" if result.direction == "add" else "last"
        unused = f"the share of training rows unused at the paper's {stop} pass"
        yield "Sureness", f"{sureness_figure(result)}, {unused}"
    yield "Fits", f"{fits:,} for the plan, seed {result.seed}"


def lesser_sizes(result: MeasureResult) -> Iterator[tuple[str, str]]:
    """Yield the sizes that are no plan, each with its chance by the plan's own curve."""
    plan, needed = result.plan, result.rows_needed
    if plan is None or plan.verdict == "no-signal":
        return
    if result.history is not None:
        yield from shortest_window(plan)
        return
    if plan.even_odds_rows is not None:
        that = f", that {result.model} {plan.goal}" * plan.made_up
        yield "50% chance", f"with {counted(plan.even_odds_rows, 'row')}{that}"
    if needed is not None:
        reached, runs = sum(run.status == "reached" for run in result.runs), len(result.runs)
        among = "" if reached == runs else f", in the {reached:,} of {runs:,} runs that passed"
        chance = plan.chance_at(needed.mean) or 0
        lucky = f"; on new data that many do it {percent(chance)} of the time" * bool(plan.chances)
        which = "First pass" if result.direction == "add" else "Last pass"
        rough = " (approximate: bisection skips sizes)" * (result.schedule != "linear")
        yield which, f"at {counted(needed.mean, 'row')} on average{rough}{among}{lucky}"


def sureness_figure(result: MeasureResult) -> str:
    return f"{result.sureness:.{max(sureness_digits(result), 3)}f}"


def sureness_digits(result: MeasureResult) -> int:
    """Return enough digits that a small need never rounds to none at all."""
    sureness = result.sureness or 0
    return 1 - math.floor(math.log10(1 - sureness)) if sureness > 0.99 else 2


def plan_notes(result: MeasureResult, audience: Audience) -> Iterator[str]:
    plan = result.plan
    assert plan is not None
    if result.interrupted:
        yield "Interrupted after the plan, so the paper's figures are partial."
    if any(run.status == "out-of-budget" for run in result.runs):
        yield "The budget ran out in the search for the first pass, so that figure leans low."
    if plan.cut_short and plan.reason is None:
        yield "The time budget cut the plan's fits short, so its chances are rougher."
    plan = plan._advised
    if plan.next_rows is not None and not plan.reason and result.data.test_rows is not None:
        yield (
            f"Scores rest on your {counted(result.data.test_rows, 'test row')}, so more of "
            "those would settle it sooner."
        )
    if plan.relative and plan.next_rows is not None and plan.reason is None:
        yield worded(
            f"The target is what {plan._your} rows score, so it rises with more of them.[ To plan "
            "for a fixed score, give that as `--target`.]",
            audience,
        )
    if plan.outlook or (plan.verdict in ("collect", "unlikely") and not plan.made_up):
        yield f"Past {plan._your} rows this is a forecast, for this model and more rows like yours."
    if plan.reason == "too-few-rows" and plan.guess_score and result.scoring == "accuracy":
        yield worded(RANK_INSTEAD, audience)


def summarise_histories(results: Sequence[MeasureResult]) -> Summary:
    """Lead with the model that scores best on its own best window."""
    histories = [(result, result.history) for result in results if result.history is not None]
    best, history = max(histories, key=lambda pair: pair[1].best_score)
    headline = history_headline(history, best.model, best.scoring)
    facts = [*history_facts(history, best.scoring)]
    if (plan := best.plan) is not None:
        if plan.verdict == "no-signal":
            headline = (
                f"There is no signal to plan on: {lack_of_signal(plan, best.model, best.scoring)}"
            )
        elif plan.verdict != "enough" and not plan.made_up:
            target = (
                f"{_SHORT_OF_TARGET[plan.verdict]}: {clause_in_time(plan, best.model, history)}."
            )
            headline = f"{headline} {target}" if best.auto_target else f"{target} {headline}"
        elif plan.verdict == "enough":
            facts.insert(0, ("Target", clause_in_time(plan, best.model, history)))
        facts += cutoff_fact(plan)
        facts.append(("Fits", f"{plan.fits:,}, seed {best.seed}"))
    shown, heads = ShownScore(best.scoring), ("Model", "Train on", "Covering", "Older rows")
    table = [(*heads, f"Its {shown.noun}", f"All rows' {shown.noun}")]
    for result, each in histories:
        window = f"{each.best_rows:,}", span_words(each, each.best_span) or ""
        scores = shown.figure(each.best_score), shown.figure(each.all_score)
        table.append((result.model, *window, each.older_rows.replace("-", " "), *scores))
    notes = [*history_notes(history, best.scoring)] * (plan is None or plan.verdict != "no-signal")
    if best.interrupted:
        notes.append("Interrupted after the answer, so the paper's figures are partial.")
    verdict = "" if plan is None or plan.made_up else plan.verdict
    lines = tuple(table) if results[1:] else ()
    return Summary(headline, tuple(facts), lines, notes=tuple(notes), verdict=verdict)
