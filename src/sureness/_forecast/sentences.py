"""One model's forecast as sentences. A target that the user gave comes before any gain."""

import math

from sureness._core.notices import Audience
from sureness._core.price import more_rows
from sureness._core.shown_score import ShownScore
from sureness._core.text import counted, money, percent, rough, whose_rows
from sureness._curves.extrapolation import Prediction
from sureness._curves.plan import Plan
from sureness._curves.purchase_words import are_real_groups
from sureness._curves.sample_words import the_file_has
from sureness._curves.words import clause_in_time, history_headline, plan_sentence
from sureness._forecast.result import ForecastResult, RowsNeeded

INTERRUPTED = "Interrupted, so this is partial. "
# The words for a gain's `outlook`, after "more data" or "the sum".
_OUTLOOKS = {
    "helps": "should help",
    "unlikely-to-help": "is unlikely to help",
    "cannot-tell": "may or may not pay",
}


def headline(result: ForecastResult, audience: Audience) -> str:
    gain, target = _about_gain(result), about_target(result, audience)
    if moves_cutoff(result):  # the forecast's own score is at the cut-off that fails
        gain = ""
    elif result.data.file_sample is not None and not is_met(result):
        gain += _in_the_file(result)
    if not has_target(result) or is_lost_to_drift(result):
        sentences = [gain, target]
    elif result.spend_chance is None or is_met(result):
        sentences = [target, gain]
    elif moves_cutoff(result):
        sentences = [target, spend_chance(result)]
    else:
        sentences = [spend_chance(result), gain, target]
    if result.history is not None:
        sentences.insert(0, history_headline(result.history, result.model, result.scoring))
    if is_met(result):
        sentences.insert(0, nothing_to_buy(result))
    if result.drift is not None:
        sentences.append(result.drift.advice(audience))
    return INTERRUPTED * result.interrupted + " ".join(filter(None, sentences))


def _in_the_file(result: ForecastResult) -> str:
    if result.data.rows_at_hand >= result.gain.rows:
        return " Those rows are in the file already."
    return f" {the_file_has(result.data)}, so only the rest would be new."


def has_target(result: ForecastResult) -> bool:
    """Whether the user set one. "auto" is made from the rows, and worth no money."""
    return result.target_words is not None and not result.auto_target


def leading_plan(result: ForecastResult) -> Plan | None:
    """Return the plan, if its verdict is the answer's."""
    return result.plan if has_target(result) and result.history is None else None


def is_met(result: ForecastResult) -> bool:
    """Whether the rows at hand are enough for the user's target."""
    if not has_target(result):
        return False
    if result.plan is not None:
        return result.plan.verdict == "enough"
    if result.target_outlook is None:
        return result.reliable_rows is not None
    # Measured draws must meet it reliably too. Your own runs have only their mean.
    reliable = result.reliable_rows is not None or result.is_from_own_runs
    return result.target_outlook == "reached" and reliable


def buys_new_rows(result: ForecastResult) -> bool:
    """Whether the answer is about a sum that would buy new random rows."""
    is_enough = is_met(result) or (
        result.plan and result.plan._advised.verdict == "enough" and has_target(result)
    )
    is_plain = not (result.drifts or result.history or result.data.file_sample or is_enough)
    return is_plain and (result.spend_rows or 0) > result.data.rows


def may_gain(result: ForecastResult) -> bool:
    """Whether the model learns, and more rows are not ruled out as the way to its target."""
    plan = result.plan if has_target(result) else None
    return result.learning and not (plan and plan._advised.verdict in ("no-signal", "unlikely"))


def is_lost_to_drift(result: ForecastResult) -> bool:
    """Whether drift leaves no size for the target, so that the drift is the news."""
    if result.plan is not None:
        return result.drift is not None and result.plan.rows is None
    return result.drifts and result.reliable_rows is None and result.target_outlook != "reached"


def moves_cutoff(result: ForecastResult) -> bool:
    return result.plan is not None and result.plan.at_cutoff is not None


def nothing_to_buy(result: ForecastResult) -> str:
    then = f"can keep the {the_sum(result)}" if result.spend else "need no more rows for it"
    return f"The target is already met, so you {then}."


def the_sum(result: ForecastResult) -> str:
    return money(result.spend or 0, result.currency)


def cost_of(result: ForecastResult, rows: int) -> str | None:
    if result.price is None:
        return None
    return money(result.price * max(rows - result.data.rows_at_hand, 0), result.currency)


def with_the_rows(result: ForecastResult) -> str:
    """Open a sentence on `asked_rows`: "$50.00 buys 100 more rows, and with those 500 in all"."""
    at_hand, rows, cost = result.data.rows, result.asked_rows, cost_of(result, result.asked_rows)
    if result.spend_rows is None:
        return f"With ten times the rows ({rows:,} in all{f', for {cost}' if cost else ''})"
    if rows == at_hand:
        return f"{the_sum(result)} buys less than one row, and with the {at_hand:,} you have"
    buys = f"{the_sum(result)} buys {counted(result.spend_rows - at_hand, 'more row')}"
    if are_real_groups(result.groups_at_hand, at_hand):
        buys += " from new groups"
    if rows < result.spend_rows:
        return f"{buys}, more than your {at_hand:,} can foresee, but with {rows:,} in all ({cost})"
    return f"{buys}, and with those {rows:,} in all"


def spend_chance(result: ForecastResult) -> str:
    assert result.plan is not None and result.spend_chance is not None
    return (
        f"{with_the_rows(result)}, the chance that {result.model} {result.plan.goal} on new data "
        f"is {percent(result.spend_chance)}{' at that cut-off' * moves_cutoff(result)}."
    )


def purchase(result: ForecastResult) -> str:
    """Name what is asked about, for a sentence that says that it can't be foreseen."""
    if result.spend_rows is not None:
        more = counted(result.spend_rows - result.data.rows, "more row")
        return f"{the_sum(result)} ({more})"
    cost = cost_of(result, result.gain.rows)
    return f"ten times the rows ({result.gain.rows:,} in all{f', for {cost}' if cost else ''})"


def _about_gain(result: ForecastResult) -> str:
    model, rows = result.model, purchase(result)
    if result.history is not None and result.history.older_rows == "hurt":
        keep = f", so nothing shows what {rows} would bring" * (result.spend is not None)
        return f"A longer history is unlikely to help{keep}."
    if result.drift is not None:
        return f"These rows cannot tell what {rows} would bring: {result.drift.finding(model)}."
    if result.drifts:
        return f"These rows drift over time, so they cannot tell what {rows} would bring."
    if not result.learning:
        return (
            f"Nothing shows that more data would help: {model} is not clearly better than "
            f"a constant guess, so {rows} may bring no skill."
        )
    return _tenfold(result) if result.spend_score is None else _bought(result, result.spend_score)


def _about(shown: ShownScore, then: Prediction) -> str:
    return f"about {shown.figure(then.score)} (90% interval {shown.span(then.low, then.high)})"


def _bought(result: ForecastResult, then: Prediction) -> str:
    at_hand, shown = result.data.rows, result._shown
    said = result.spend_chance is not None and not is_met(result)
    text = (
        f"{'With those rows' if said else with_the_rows(result)}, {result.model}'s {shown.name} "
        f"should be {_about(shown, then)}"
    )
    if then.rows > at_hand:
        whose = whose_rows(result.data.file_sample is not None)
        text += f", against {shown.figure(result.band.at(at_hand).score)} with {whose} {at_hand:,}"
        if result.spend_outlook is not None and not has_target(result):
            text += f", so the sum {_OUTLOOKS[result.spend_outlook]}"
    return f"{text}."


def _tenfold(result: ForecastResult) -> str:
    """Beside a target it is no advice: that would contradict the target's."""
    model, then, (low, _, high, least) = result.model, result.tenfold, gain_figures(result)
    shown = result._shown
    score, now = shown.name, shown.figure(result.full_score)
    cost = "" if result.price is None else f", for {cost_of(result, then.rows)}"
    opening = (
        "The target aside," if has_target(result) else f"More data {_OUTLOOKS[result.outlook]}:"
    )
    rows = f"{opening} ten times the rows ({then.rows:,} in all)"
    if result.outlook == "helps":
        return f"{rows} should take {model} from {score} {now} to {_about(shown, then)}{cost}."
    if result.outlook == "unlikely-to-help":
        amount = f"by no more than {high}" if _above_zero(high) else "by next to nothing"
        return f"{rows} should improve {model}'s {score} of {now} {amount}{cost}."
    reach = f"by {low} to {high}" if _above_zero(low) else f"by nothing, or by as much as {high}"
    return (
        f"{rows} could improve {model}'s {score} of {now} {reach}{cost}. The chance of gaining "
        f"over {least} is {percent(result.gain_chance)}."
    )


def on_newest(result: ForecastResult) -> bool:
    return result.drift is not None and bool(result.predictions)


def about_target(result: ForecastResult, audience: Audience) -> str:
    model, plan, words = result.model, result.plan, result.target_words
    if words is None or result.auto_target:
        return ""
    if is_lost_to_drift(result):
        return f"Nothing shows that it reaches {words} on rows like the newest."
    if plan is None:
        return _without_a_plan(result, words)
    if result.history is not None and plan.verdict != "no-signal":
        return f"As for the target, {clause_in_time(plan, model, result.history)}."
    return plan_sentence(plan, model, result.scoring, result.data, audience)


def _without_a_plan(result: ForecastResult, words: str) -> str:
    model, needed, horizon = result.model, result.rows_needed, result.horizon_rows
    on = ", on the newest rows" * on_newest(result)
    if result.reliable_rows is not None:
        return (
            f"From {counted(result.reliable_rows, 'training row')} on, {model} reached {words} in "
            f"at least {result.reliability * 100:g}% of {runs(result)}{on}."
        )
    if result.target_outlook is None:
        return (
            f"With up to {counted(result.pool_rows, 'training row')}, {model} reaches {words} "
            "in too few runs."
        )
    if result.target_outlook == "unlikely":
        return f"Even with {counted(horizon, 'row')}, {model} is unlikely to reach {words}."
    if result.target_outlook == "cannot-tell":
        unsure = f"It is not sure that {model} can reach {words}"
        if needed is not None:
            return f"{unsure}; the best guess is {rows_interval(result, needed)}."
        return f"{unsure}; the best guess is that even {counted(horizon, 'row')} would not do."
    assert needed is not None
    return f"On average {model} should reach {words} with {rows_interval(result, needed)}{on}."


def rows_interval(result: ForecastResult, needed: RowsNeeded) -> str:
    high = f"over {result.horizon_rows:,}" if needed.high is None else f"{rough(needed.high):,}"
    text = f"about {rough(needed.estimate):,} rows (90% interval {rough(needed.low):,} to {high})"
    more = rough(needed.estimate) - result.data.rows_at_hand
    priced = more > 0 and result.price is not None and not result.auto_target
    return f"{text}: {more_rows(more, result.price, result.currency)}" if priced else text


def gain_figures(result: ForecastResult) -> tuple[str, ...]:
    """Write the gain's low, middle and high, and the negligible gain, to a tenth of the last."""
    gain = result.gain
    values = gain.low, gain.score, gain.high, result.negligible_gain
    digits = 1 - math.floor(math.log10(result.negligible_gain or 0.01))
    rounded = (round(value, digits) for value in values)
    return tuple(f"{value:,.{max(digits, 0)}f}" if value else "0" for value in rounded)


def _above_zero(gain: str) -> bool:
    return gain != "0" and not gain.startswith("-")


def runs(result: ForecastResult) -> str:
    return counted(len(result.draws), "run")
