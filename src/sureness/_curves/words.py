"""A plan and a history as sentences. Their reader has never heard of a run, a pool or a split."""

from collections.abc import Iterator
from dataclasses import replace

from sureness._core.extremes import EXTREME_ERRORS, EXTREME_LABELS
from sureness._core.notices import Audience, worded
from sureness._core.parts import BY_CLASS
from sureness._core.price import more_rows
from sureness._core.sample import DataSummary
from sureness._core.shown_score import ShownScore
from sureness._core.summary import Summary
from sureness._core.text import counted, figure, odds, percent
from sureness._curves.draws import too_few_groups
from sureness._curves.drift import MAY_BE_LUCK
from sureness._curves.history import NEWER_SHARE, TimeHistory
from sureness._curves.operating_point import OperatingPoint
from sureness._curves.part_words import as_a_feature, parts_sentence
from sureness._curves.plan import SMALL_PART, SMALL_TEST, UNSTEADY, Plan
from sureness._curves.purchase_words import (
    beyond_yours,
    chance_now,
    has_real_groups,
    in_groups,
    next_purchase,
    outlook_sentence,
)
from sureness._curves.sample_words import larger_sample, past_the_sample, the_file_has
from sureness._curves.sparse import FEWEST_FITS

RANK_INSTEAD = "Where a class is rare, accuracy may hide skill[ that `--scoring roc_auc` shows]."
_OBSTACLES = {
    "too-few-rows": "there are too few rows, or too few of a class or group, to score on",
    SMALL_PART: "a part is too small to judge",
    EXTREME_ERRORS: "its errors on a few rows swamp the score",
    EXTREME_LABELS: "its R² comes mostly from a few extreme labels. If those are right, set a "
    "target for an error, such as mae<=10",
    "failed-fits": "it could not be fitted on most of the rows",
    "out-of-budget": "the budget ran out first",
    UNSTEADY: "some fits failed or stayed near a guess, though others of no more rows did "
    "well. More rows may not mend that, so make the training steadier first",
}


def plan_sentence(
    plan: Plan, model: str, scoring: str, data: DataSummary, audience: Audience
) -> str:
    if (point := plan.operating_point) is not None and not point.divides:
        return (
            f"No cut-off gives a {ShownScore(scoring).name}: {model} gives too many rows the same "
            f"{point.quantity}. Try a model with finer scores, such as logistic regression."
        )
    of_rows = _of_random_rows if data.file_sample is None else _of_sampled_rows
    sentence = of_rows(plan, model, scoring, data, audience)
    if (other := plan.at_cutoff) is not None and point is not None:
        moved = plan_sentence(other, model, scoring, data, audience)
        return (
            f"Move the cut-off: at its own, {model} has a chance of {chance_now(plan)} with "
            f"{plan._your} rows. Call {_where_to_cut(plan, point)}. {moved}"
        )
    if plan.parts and (plan.chances or plan.reason == SMALL_PART):
        is_settled = plan.made_up or plan.verdict == "enough" or plan._to_leave_out is not None
        if data.file_sample is None or (is_settled and plan.weakest is not None):
            return parts_sentence(
                plan, model, scoring, sentence, as_a_feature(plan, data, audience)
            )
        if plan.weakest is not None:
            return f"{sentence} The weakest {plan.by} is {plan.weakest.name!r}."
    return sentence


def with_plan(summary: Summary, plan: Plan | None, scoring: str, audience: Audience) -> Summary:
    """Add the verdict, and the step that the plan's sentence doesn't spell out."""
    if plan is None or (plan.made_up and plan.verdict != "no-signal"):
        return summary
    advised, step = plan._advised, ""
    if advised.verdict == "no-signal":
        step = "Try another model, other columns, or more rows."
        if advised.reason == "guess-meets-target":
            is_a_share = not ShownScore(scoring).is_error and scoring != "r2"
            recall = ", or for another class's recall as well" * is_a_share
            step = f"Ask for a better score{recall}."
        step += f" {RANK_INSTEAD}" * (scoring == "accuracy")
    elif advised.verdict == "unlikely" and not advised.parts_to_buy:
        step = "Try another model, more columns or a lower target, before you buy labels."
    elif advised.verdict == "enough":
        cut = ", and apply that cut-off" * (advised is not plan)
        step = f"Train on all the rows that you have{cut}: this target needs no more labels."
    elif (advised.next_rows or advised.parts_to_buy) and not (advised.reason or advised.sampled):
        draw = "Draw the new rows at random from the same source"
        if advised.parts_to_buy:
            draw = "If you buy, draw the rows at random within each of those parts"
        step = f"{draw}, label them, and add them to yours."
    step *= not (advised.on_hold or advised._to_leave_out)  # the sentence has another step then
    verdict = advised.verdict + " at another cut-off" * (advised is not plan)
    return replace(summary, verdict=verdict, next_step=worded(step, audience))


def _of_sampled_rows(
    plan: Plan, model: str, scoring: str, data: DataSummary, audience: Audience
) -> str:
    """Where other rows would be bought, a larger sample is the next step."""
    plan = replace(plan, price=None)
    if plan.verdict in ("collect", "cannot-tell") and not (plan.made_up or plan.reason):
        sentence = past_the_sample(plan, model, data, audience)
    elif plan.reason in ("too-few-rows", "too-few-groups", SMALL_PART):
        why = _OBSTACLES.get(plan.reason, "they are in too few groups")
        again = larger_sample(data, plan.next_rows or 0, audience)
        return f"The sample's {plan.rows_at_hand:,} rows cannot tell: {why}. {again}"
    else:
        no_step = replace(plan, settling_rows=None)
        sentence = _of_random_rows(no_step, model, scoring, data, audience)
        if plan.verdict == "unlikely" and plan.chances[-1].rows < data.rows_at_hand:
            again = larger_sample(data, 10 * data.rows, audience)
            sentence += f" That is more than the sample can foresee. {again}"
    if plan.relative and plan.chances and not plan.made_up:
        sentence += " The target follows the sample's score, and the whole file may score more."
    return sentence


def _of_random_rows(
    plan: Plan, model: str, scoring: str, data: DataSummary, audience: Audience
) -> str:
    have, once = f"{plan.rows_at_hand:,}", " without copies" * bool(data.copies)
    if plan.verdict == "no-signal":
        new = "" if (by := data.subjects) is None else f" for new subjects, by {by!r}"
        return f"There is no signal to plan on{new}: {lack_of_signal(plan, model, scoring)}"
    is_sound = plan.drift is None and plan.reason != EXTREME_ERRORS
    if plan.made_up and plan.full_score is not None and is_sound:
        return outlook_sentence(plan, model, scoring, f"{have} rows{once}")
    if plan.verdict == "unlikely":
        last, mix = plan.chances[-1], " in your mix" * bool(plan.parts)
        return (
            f"More rows{mix} are unlikely to do it: even with {last.rows:,}, the chance that "
            f"{model} {plan.goal} on new data, by labels like yours, is {percent(last.chance)}. "
            f"{_holding(data, have)}."
        )
    question = f"how many it takes until {model} {plan.goal}"
    if plan.made_up:
        question = f"what {model} will score on new data"
    cannot_tell = f"{plan._your.capitalize()} {have} rows cannot tell {question}"
    if plan.reason == "drift" and plan.drift is not None:
        advice, luck = plan.drift.advice(audience), ""
        if plan.parts:
            advice = worded("Plan on the newest rows alone[, or without `--by|by`].", audience)
            advice += MAY_BE_LUCK * plan.drift.may_be_luck
        if plan.next_rows is not None:
            more = more_rows(plan._step, plan.price, plan.currency)
            luck = f" If you can't say, ask again with {more}."
        finding = plan.drift.finding(model)
        return f"{cannot_tell}: {finding}. {advice}{luck}"
    if plan.reason == SMALL_TEST:
        return (
            f"Your {data.test_rows:,} test rows cannot tell whether {model} {plan.goal} on new "
            "data, and more training rows are unlikely to settle it. Add test rows."
        )
    if plan.reason == "too-few-groups" and plan.groups_at_hand is not None:
        why = too_few_groups(plan.groups_at_hand, 1 - plan.assurance)
        return f"{cannot_tell}: {why}"
    if plan.next_rows is not None and plan.reason is None:
        return next_purchase(plan, model, " in the same mix as yours" * bool(plan.parts))
    if plan.rows is None:
        why = f": {_OBSTACLES[plan.reason]}" if plan.reason else ""
        if plan.reason == "out-of-budget" and plan.fits < FEWEST_FITS:
            why += f", and a plan takes at least {FEWEST_FITS} fits of its own"
        step = ""
        if plan.next_rows is not None:
            more = more_rows(plan._step, plan.price, plan.currency)
            ask = "If those are right, ask" if plan.reason == EXTREME_ERRORS else "Ask"
            step = f" {ask} again with about {in_groups(plan, plan.next_rows)}: {more}."
        return f"{cannot_tell}{why}.{step}"
    like = "" if plan.drift is None else f" like your newest {plan.drift.newest_rows:,} rows"
    if has_real_groups(plan):
        have += f" in {plan.groups_at_hand:,} groups"
    return (
        f"Plan on {in_groups(plan, plan.rows)}: {odds(plan.assurance)}, {model} then {plan.goal} "
        f"on new data{like}. {_holding(data, have)}, which is enough."
    )


def _holding(data: DataSummary, have: str) -> str:
    if data.file_sample is not None:
        return the_file_has(data)
    return f"You have {have}{' without copies' * bool(data.copies)}"


def cutoff_fact(plan: Plan) -> Iterator[tuple[str, str]]:
    if (point := plan.operating_point) is not None and point.divides and plan.at_cutoff is None:
        yield "Cut-off", f"call {_where_to_cut(plan, point, keeps_share=False)}"


def _where_to_cut(plan: Plan, point: OperatingPoint, keeps_share: bool = True) -> str:
    share = f"{point.share * 100:.3g}% of rows"
    # Whoever buys by class has more of the rare one than new rows do.
    share += " in your file's mix of classes" * (plan.by == BY_CLASS and not plan.fixed_test)
    if not point.steady:
        return (
            f"{point.positive!r} the {share} with the highest {point.quantity}, since no one "
            "value was seen to do that in every fit"
        )
    cut = f"a row {point.positive!r} from a {point.quantity} of {point.cutoff:g} on"
    if keeps_share:
        return f"{cut}. That flags {share}; after retraining, keep that share"
    return f"{cut}, with the model of {plan._your} rows"


def plan_facts(plan: Plan, model: str) -> Iterator[tuple[str, str]]:
    """Yield what the sentence leaves out: a cut-off, and a size that it doesn't lead with."""
    yield from cutoff_fact(plan)
    if plan.at_cutoff is not None and (point := plan.operating_point) is not None:
        at = point.cutoffs.searchsorted(point.cutoff)
        names = "recall", "specificity", "precision"
        rates = ", ".join(f"{name} {figure(getattr(point, name)[at])}" for name in names)
        yield "At the cut-off", f"{rates}, on the rows that chose it"
    plan = plan._advised
    if plan.rows is None or plan.drift is not None:
        return
    sure = odds(plan.assurance)
    if plan.made_up and plan.verdict == "enough":
        yield "Fewer rows", f"with {plan.rows:,}, {model} {plan.goal} {sure}"
    elif plan.next_rows not in (None, plan.rows) and not plan.sampled:
        rows = in_groups(plan, plan.rows) + " in the same mix" * bool(plan.parts)
        rows += f" in all{beyond_yours(plan, plan.rows)}"
        yield "All at once", f"{rows} meet the target {sure} without asking again"


def lack_of_signal(plan: Plan, model: str, scoring: str) -> str:
    own, guess = map(ShownScore(scoring).figure, (plan.full_score, plan.guess_score))
    if plan.reason == "guess-meets-target":
        return f"a constant guess already {plan.goal}."
    return (
        f"{model} is not clearly better than a constant guess. With {plan._your} "
        f"{plan.rows_at_hand:,} rows its {ShownScore(scoring).name} on new data is {own}, and a "
        f"guess's is {guess}."
    )


def clause_in_time(plan: Plan, model: str, history: TimeHistory) -> str:
    claim = f"{model} {plan.goal} on the next period"
    if plan.rows is not None:
        # Every window from the plan's up to the advised one has the assurance.
        rows = max(plan.rows, history.best_rows)
        more, price = rows - plan.rows_at_hand, None if plan.made_up else plan.price
        need = f" (that is {more_rows(more, price, plan.currency)})" * (more > 0)
        return f"with the newest {counted(rows, 'row')}{need}, {claim} {odds(plan.assurance)}"
    if plan.reason == "drift" and not plan.chances:
        return "it follows the model's own score, which has fallen in the newest periods"
    if not plan.chances:
        return f"too few periods could be scored to tell whether {claim}"
    best = max(plan.chances, key=lambda point: point.chance)
    if best.chance >= plan.assurance:
        rows = history.best_rows
        chance = percent(plan.chance_at(rows) or 0)
        return f"with the newest {counted(rows, 'row')}, the chance that {claim} is {chance}"
    return f"with any window, the chance that {claim} is at most {percent(best.chance)}"


def shortest_window(plan: Plan) -> Iterator[tuple[str, str]]:
    if plan.verdict == "enough" and plan.rows is not None:
        yield "Shortest window", f"the newest {counted(plan.rows, 'row')} would do for the target"


def span_words(history: TimeHistory, span: float | None) -> str | None:
    """Return "83 days", "9 hours" or "12 of 'week'"."""
    if span is None:
        return None
    if not history.dates:
        return f"{float(f'{span:.3g}'):,.10g} of {history.time!r}"
    for unit, in_a_day in (("day", 1), ("hour", 24), ("minute", 1440)):
        if span * in_a_day >= 2:
            return counted(span * in_a_day, unit)
    return f"{span * 86_400:.3g} seconds"


def history_headline(history: TimeHistory, model: str, scoring: str) -> str:
    span = span_words(history, history.best_span)
    window = counted(history.best_rows, "row") + (f" ({span})" if span else "")
    shown = ShownScore(scoring)
    scores = f"On the period after them, {model} scores {shown.named(history.best_score)}"
    worse = "Errors have risen" if shown.is_error else "Scores have fallen"
    last = f" {worse}: the last was {shown.figure(history.best_scores[-1])}."
    last *= history.has_fallen
    if history.best_rows < history.sizes[-1]:
        why = (
            "older ones hurt"
            if history.older_rows == "hurt"
            else "older ones may hurt, but that is not clear"
        )
        return (
            f"Train on the newest {window}: {why}. {scores}, against "
            f"{shown.figure(history.all_score)} from all earlier rows.{last}"
        )
    why = (
        "the older ones help"
        if history.older_rows == "help"
        else "the older ones neither clearly help nor hurt"
    )
    return f"Train on all {window}: {why}. {scores}.{last}"


def history_facts(history: TimeHistory, scoring: str) -> Iterator[tuple[str, str]]:
    order = "the rows' own order" if history.time is None else repr(history.time)
    yield (
        "Tested on",
        f"the last {counted(history.cuts, 'period')} by {order}, of about "
        f"{counted(history.period_rows, 'row')} each, by models that saw only earlier rows",
    )
    shown, scores = ShownScore(scoring), history.best_scores
    span = shown.span(scores.min(), scores.max())
    yield "By period", f"from {span}, and last {shown.figure(scores[-1])}"


def history_notes(history: TimeHistory, scoring: str) -> Iterator[str]:
    if history.best_rows < history.sizes[-1]:
        yield (
            "The same periods chose the window and scored it, which flatters it a little. It suits "
            "a model that is trained anew after each such period."
        )
    elif history.older_rows == "cannot-tell":
        means = history.scores.mean(axis=0)
        if history.sizes[best := means.argmax()] < NEWER_SHARE * history.sizes[-1]:
            yield (
                f"The newest {counted(history.sizes[best], 'row')} alone scored "
                f"{ShownScore(scoring).figure(means[best])}, but that lead may be luck."
            )


def history_methods(history: TimeHistory, model: str, scoring: str) -> str:
    order = "their own order" if history.time is None else repr(history.time)
    return (
        f"Rows were ordered by {order}. At each of {counted(history.cuts, 'cut')}, {model} was "
        f"fitted to windows of the newest earlier rows, and scored by {ShownScore(scoring).name} "
        f"on the period that followed (about {counted(history.period_rows, 'row')}). "
        + history_headline(history, model, scoring).replace("Train on", "This favours", 1)
    )
