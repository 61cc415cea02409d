"""Plans in plain words. A reader of these has never heard of a run, a pool or a split."""

import math
from collections.abc import Iterator

from sureness._core.methods import left_out_words
from sureness._core.notices import Audience, worded
from sureness._core.price import more_rows
from sureness._core.summary import Summary
from sureness._core.text import counted, figure, listed, odds, percent
from sureness._curves.groups import too_few_groups
from sureness._curves.plan import Plan
from sureness._measure.result import ComparisonResult, MeasureResult
from sureness.criteria.wording import score_name

# A plan this many times the rows of even odds is mostly doubt, which more rows would lessen.
MOSTLY_DOUBT = 4

_OBSTACLES = {
    "too-few-rows": "there are too few rows, or too few of a class or group, to score on",
    "failed-fits": "it could not be fitted on most of your rows",
    "out-of-budget": "the budget ran out first, and a plan takes at least 20 fits",
}
_VERDICTS = {"cannot-tell": "cannot tell", "no-signal": "no signal"}


def plan_headline(result: MeasureResult, audience: Audience) -> str:
    plan, model = result.plan, result.model
    assert plan is not None
    have, once = f"{plan.rows_at_hand:,}", " without copies" * bool(result.data.copies)
    if plan.verdict == "no-signal":
        new = "" if (by := result.data.subjects) is None else f" for new subjects, by {by!r}"
        return f"There is no signal to plan on{new}: {lack_of_signal(plan, model, result.scoring)}"
    if plan.verdict == "unlikely":
        last = plan.chances[-1]
        return (
            f"More rows are unlikely to do it: even with {last.rows:,}, the chance that {model} "
            f"{plan.goal} on new data, by labels like yours, is {percent(last.chance)}. You have "
            f"{have}{once}."
        )
    question = f"how many it takes until {model} {plan.goal}"
    if plan.reason == "drift" and plan.drift is not None:
        return (
            f"Your {have} rows cannot tell {question}: {plan.drift.finding(model)}. "
            + plan.drift.advice(audience)
        )
    if plan.reason == "too-few-groups" and plan.groups_at_hand is not None:
        why = too_few_groups(plan.groups_at_hand, 1 - plan.assurance)
        return f"Your {have} rows cannot tell {question}: {why}"
    if plan.rows is None:
        why = f": {_OBSTACLES[plan.reason]}" if plan.reason else ""
        settled = ""
        if plan.settling_rows is not None:
            more = plan.settling_rows - plan.rows_at_hand
            settled = (
                f" About {_rows(plan, plan.settling_rows)} should settle it: "
                f"{more_rows(more, plan.price, plan.currency)}."
            )
        return f"Your {have} rows cannot tell {question}{why}.{settled}"
    rest = "which is enough"
    if plan.verdict == "collect":
        rest = (
            "so collect about "
            f"{more_rows(plan.rows - plan.rows_at_hand, plan.price, plan.currency)}"
        )
    toss = plan.even_odds_rows is not None and plan.even_odds_rows < plan.rows
    like = "" if plan.drift is None else f" like your newest {plan.drift.newest_rows:,} rows"
    if _has_real_groups(plan):
        have += f" in {plan.groups_at_hand:,} groups"
    return (
        f"Plan on {_rows(plan, plan.rows)}: {odds(plan.assurance)}, {model} then {plan.goal} on "
        f"new data{like}. You have {have}{once}, {rest}."
        + (f" With {plan.even_odds_rows:,} it is a coin toss." if toss else "")
    )


def _has_real_groups(plan: Plan) -> bool:
    """A few pairs of copies among single rows are not worth a word."""
    return (plan.groups_at_hand or math.inf) < 0.9 * plan.rows_at_hand


def _rows(plan: Plan, rows: int) -> str:
    """Return "300 rows", or "300 rows in about 30 groups"."""
    if plan.groups_at_hand is None or not _has_real_groups(plan):
        return counted(rows, "row")
    groups = math.ceil(rows * plan.groups_at_hand / plan.rows_at_hand)
    return f"{counted(rows, 'row')} in about {counted(groups, 'group')}"


def lack_of_signal(plan: Plan, model: str, scoring: str) -> str:
    score, guess = score_name(scoring), figure(plan.guess_score)
    if plan.reason == "guess-meets-target":
        return f"a constant guess already {plan.goal}."
    cause = "a few extreme labels swamp the score, and " * (plan.reason == "extreme-labels")
    return (
        f"{cause}{model} is not clearly better than a constant guess. With your "
        f"{plan.rows_at_hand:,} rows its {score} on new data is {figure(plan.full_score)}, and a "
        f"guess's is {guess}."
    )


def summarise_plan(result: MeasureResult, audience: Audience) -> Summary:
    return Summary(
        plan_headline(result, audience),
        facts=tuple(_facts(result, audience)),
        notes=tuple(_notes(result, audience)),
    )


def _facts(result: MeasureResult, audience: Audience) -> Iterator[tuple[str, str]]:
    plan, needed = result.plan, result.rows_needed
    assert plan is not None
    if left_out := left_out_words(result.data):
        named = f" ({listed(result.data.left_out)})" * bool(result.data.left_out)
        yield "Left out", left_out + named
    if result.auto_target:
        yield "Target", worded("chosen from your data[; set your own with `--target`]", audience)
    if plan.full_score is not None and plan.verdict != "no-signal":
        chance = plan.chance_at(plan.rows_at_hand) or 0
        scored = "rows" if plan.drift is None else "the newest rows"
        yield (
            "Your rows",
            f"{score_name(result.scoring)} of about {figure(plan.full_score)} on {scored} left out "
            f"of training, where a constant guess scores {figure(plan.guess_score)}",
        )
        toss = ""
        if plan.rows is None and plan.even_odds_rows is not None:  # else the headline says it
            toss = f"; with {plan.even_odds_rows:,} it is a coin toss"
        yield "Chance", f"{percent(chance)} with {plan.rows_at_hand:,} new rows like yours{toss}"
    if needed is not None and plan.verdict != "no-signal":
        reached, tries = sum(run.status == "reached" for run in result.runs), len(result.runs)
        among = "" if reached == tries else f", in the {reached:,} of {tries:,} tries that passed"
        chance = plan.chance_at(needed.mean) or 0
        lucky = f"; on new data that many do it {percent(chance)} of the time" * bool(plan.chances)
        which = "First pass" if result.direction == "add" else "Last pass"
        rough = " (approximate: bisection skips sizes)" * (result.schedule != "linear")
        yield which, f"at {counted(needed.mean, 'row')} on average{rough}{among}{lucky}"
        yield "Sureness", f"{sureness_figure(result)}, the share of training rows unused by then"
    elif result.runs and needed is None:
        yield "First pass", f"none, in {counted(len(result.runs), 'try', 'tries')}"
    yield "Fits", f"{plan.fits:,} for the plan, seed {result.seed}"


def sureness_figure(result: MeasureResult) -> str:
    return f"{result.sureness:.{max(sureness_digits(result), 3)}f}"


def sureness_digits(result: MeasureResult) -> int:
    """Return enough digits that a small need never rounds to none at all."""
    sureness = result.sureness or 0
    return 1 - math.floor(math.log10(1 - sureness)) if sureness > 0.99 else 2


def _notes(result: MeasureResult, audience: Audience) -> Iterator[str]:
    plan = result.plan
    assert plan is not None
    if result.interrupted:
        yield "Interrupted after the plan, so the paper's figures are partial."
    if any(run.status == "out-of-budget" for run in result.runs):
        yield "The budget ran out in the search for the first pass, so that figure leans low."
    if plan.cut_short and plan.reason is None:
        yield "The time budget cut the plan's fits short, so its chances are rougher."
    if plan.settling_rows is not None and result.data.test_rows is not None:
        yield (
            f"Scores rest on your {counted(result.data.test_rows, 'test row')}, so the test set "
            "must grow in step to settle it."
        )
    if plan.relative and plan.verdict in ("collect", "cannot-tell") and plan.reason is None:
        yield worded(
            "The target is what your own rows score, and as many new rows would often be less "
            "lucky.[ To plan for a score of your choice, give `--target`.]",
            audience,
        )
    if plan.verdict in ("collect", "unlikely"):
        yield "Past your rows this is a forecast, for this model and for more rows like yours."
    if plan.verdict == "collect" and (plan.rows or 0) > MOSTLY_DOUBT * max(
        plan.even_odds_rows or 0, plan.rows_at_hand
    ):
        yield "Most of that number is a margin for doubt. Collect in steps, and measure again."
    if plan.verdict == "no-signal" and plan.reason != "extreme-labels" and audience != "page":
        advice = "Try another model, other columns, or more rows."
        if plan.reason == "guess-meets-target":
            advice = "Ask for more with `--target`."
        if result.scoring == "accuracy":
            advice += " Where a class is rare, `--scoring roc_auc` shows skill that accuracy hides."
        yield worded(advice, audience)


def plans_headline(comparison: ComparisonResult, audience: Audience) -> str:
    if len(comparison.models) == 1:
        return plan_headline(comparison.models[0], audience)
    if comparison.best is None:
        for result in comparison.models:
            if result.plan and result.plan.reason in ("drift", "too-few-groups"):
                return (
                    f"No model has a number of rows to plan on. {plan_headline(result, audience)}"
                )
        settling = [r.plan.settling_rows for r in comparison.models if r.plan]
        rows = min(filter(None, settling), default=None)
        hope = "" if rows is None else f" About {rows:,} rows in all should settle it."
        return f"No model has a number of rows to plan on.{hope}"
    best = comparison[comparison.best]
    rivals = [r for r in comparison.models if r is not best and r.plan is not None]
    assert best.plan is not None
    rival = min(rivals, key=lambda r: (r.plan and r.plan.fewest_rows) or math.inf)
    rows = rival.plan.rows if rival.plan else None
    whom = f"{rival.model} ({counted(rows, 'row') if rows else 'no plan'})"
    lead = (
        f"The lead over {whom} is real."
        if comparison.clear_lead
        else f"The lead over {whom} is not clear: other rows could reverse it."
    )
    return f"{plan_headline(best, audience)} {lead}"


def summarise_plans(comparison: ComparisonResult, audience: Audience) -> Summary:
    rows = [
        ("Model", "Plan on", "Coin toss", "Verdict", "With your rows", "First pass", "Sureness")
    ]
    for result in comparison.models:
        plan, needed = result.plan, result.rows_needed
        assert plan is not None
        sizes = (plan.rows, plan.even_odds_rows, needed and round(needed.mean))
        plan_on, toss, first = ("none" if size is None else f"{size:,}" for size in sizes)
        verdict = _VERDICTS.get(plan.verdict, plan.verdict)
        scores = figure(plan.full_score), first, figure(result.sureness)
        rows.append((result.model, plan_on, toss, verdict, *scores))
    searched, first_model = any(result.runs for result in comparison.models), comparison.models[0]
    whose: dict[str, list[str]] = {}
    for result in comparison.models:
        for note in _notes(result, audience):
            whose.setdefault(note, []).append(result.model)
    notes = [f"{', '.join(models)}: {note}" for note, models in whose.items()]
    if any(result.plan and result.plan.relative for result in comparison.models):
        notes.append("Each model's target follows its own score, so compare the scores too.")
    key = f"{score_name(first_model.scoring)} on rows left out of training"
    return Summary(
        plans_headline(comparison, audience),
        table=tuple(row if searched else row[:-2] for row in rows),
        facts=(("With your rows", key),),
        notes=tuple(notes),
    )
