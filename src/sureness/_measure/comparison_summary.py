"""The first screen of several models' plans."""

import math

from sureness._core.notices import Audience
from sureness._core.parts import BY_CLASS
from sureness._core.shown_score import ShownScore
from sureness._core.summary import Summary
from sureness._core.text import counted, figure, whose_rows
from sureness._curves.words import with_plan
from sureness._measure.plan_summary import plan_headline, plan_notes
from sureness._measure.result import ComparisonResult, MeasureResult


def _speaker(comparison: ComparisonResult) -> MeasureResult:
    """Return the model whose plan leads: the best, else the likeliest or one that is stopped."""

    def promise(result: MeasureResult) -> tuple[bool, float]:
        assert result.plan is not None
        plan = result.plan._advised
        stops_all = plan.reason in ("drift", "too-few-groups")
        return stops_all, plan.chances[-1].chance if plan.chances else 0

    if scored := [r for r in comparison.models if r.plan and r.plan.made_up and r.plan.outlook]:
        return max(scored, key=lambda r: (r.plan and r.plan.full_score) or 0)
    if comparison.best is None:
        return max(comparison.models, key=promise)
    return comparison[comparison.best]


def plans_headline(comparison: ComparisonResult, audience: Audience) -> str:
    sentence = plan_headline(best := _speaker(comparison), audience)
    if len(comparison.models) == 1:
        return sentence
    assert best.plan is not None
    if best.plan.made_up and best.plan.outlook:
        return f"{best.model} scores best. {sentence}"
    if comparison.best is None:
        as_set = (
            " at its own cut-off" if best.plan.at_cutoff else " yet" * bool(best.plan.next_rows)
        )
        return f"No model has a number of rows to plan on{as_set}. {sentence}"
    rivals = [r for r in comparison.models if r is not best and r.plan is not None]
    rival = min(rivals, key=lambda r: (r.plan and r.plan.fewest_rows) or math.inf)
    rows = rival.plan.rows if rival.plan else None
    whom = f"{rival.model} ({counted(rows, 'row') if rows else 'no plan'})"
    lead = (
        f"The lead over {whom} is real."
        if comparison.clear_lead
        else f"The lead over {whom} is not clear: other rows could reverse it."
    )
    return f"{sentence} {lead}"


def summarise_plans(comparison: ComparisonResult, audience: Audience) -> Summary:
    made_up = any(r.plan and r.plan.made_up and r.plan.outlook for r in comparison.models)
    now = f"With {whose_rows(comparison.data.file_sample is not None)} rows"
    heads, shown = ("Plan on", "Verdict", now), ShownScore(comparison.models[0].scoring)
    rows: list[tuple[str, ...]] = [
        ("Model", *((now, "Twice", "Ten times") if made_up else heads), "Sureness")
    ]
    for result in comparison.models:
        plan = result.plan
        assert plan is not None
        score = shown.figure(plan.full_score)
        cells = ["none" if plan.rows is None else f"{plan.rows:,}", plan.verdict, score]
        if made_up:
            cells = [score, *([shown.figure(each.score) for each in plan.outlook] or ["none"] * 2)]
        rows.append((result.model, *cells, figure(result.sureness)))
    weakest = [result.plan and result.plan.weakest for result in comparison.models]
    if by := any(weakest) and next(r.plan.by for r in comparison.models if r.plan):
        of_part = ShownScore() if by == BY_CLASS else shown
        named = (f"{p.name} ({of_part.figure(p.score)})" if p else "none" for p in weakest)
        column = zip(rows, (f"Weakest {by}", *named), strict=True)
        rows = [(*row[:-1], cell, row[-1]) for row, cell in column]
    searched, first_model = any(result.runs for result in comparison.models), comparison.models[0]
    whose: dict[str, list[str]] = {}
    for result in comparison.models:
        for note in plan_notes(result, audience):
            whose.setdefault(note, []).append(result.model)
    notes = [f"{', '.join(models)}: {note}" for note, models in whose.items()]
    if not made_up and any(result.plan and result.plan.relative for result in comparison.models):
        notes.append("Each model's target follows its own score, so compare the scores too.")
    key = f"{shown.name} on rows left out of training"
    at_once = ("Plan on", "the rows in all, if they are bought at once")
    summary = Summary(
        plans_headline(comparison, audience),
        table=tuple(row if searched else row[:-1] for row in rows),
        facts=(*[at_once] * (not made_up), (now, key)),
        notes=tuple(notes),
    )
    return with_plan(summary, _speaker(comparison).plan, first_model.scoring, audience)
