"""Against the rows: the chance of meeting the target or, without one, the score."""

from collections.abc import Sequence

import numpy as np

from sureness._core.shown_score import ShownScore
from sureness._core.text import counted, odds
from sureness._curves.plan import Plan
from sureness._curves.purchase_words import further_cost
from sureness._drawing import marks
from sureness._drawing.chart import Chart, NothingToDraw, Spec, literal, name
from sureness._drawing.colours import MUTED, series
from sureness._measure.result import ComparisonResult, MeasureResult

HOVER = "%{x:,} rows: %{y:.0%}"


def chances(result: MeasureResult | ComparisonResult) -> Chart:
    results = result.models if isinstance(result, ComparisonResult) else (result,)
    plans = {r.model: r.plan for r in results if r.plan is not None and r.plan.chances}
    if not plans:
        raise NothingToDraw("This result has no plan with chances to draw.")
    if len(results) == 1 and (own := plans[results[0].model]).at_cutoff is not None:
        plans = {"moved cut-off": own.at_cutoff, "own cut-off": own}
    named = len(results) > 1 or len(plans) > 1
    first, (least, most) = next(iter(plans.values())), _span(list(plans.values()))
    whose = first._your.capitalize()
    traces = [
        marks.line(
            [least, most], [first.assurance] * 2, odds(first.assurance), MUTED, width=1, dash="dot"
        ),
        marks.upright(first.rows_at_hand, [0, 1], f"{whose} {counted(first.rows_at_hand, 'row')}"),
    ]
    for index, (model, plan) in enumerate(plans.items()):
        traces += _curve(plan, name(model) if named else "", series(index)[0], least, most)
    forecast = any(plan.measured_rows < min(most, plan.chances[-1].rows) for plan in plans.values())
    timed = results[0].history is not None
    rows, data = ("of the newest", "the next period") if timed else ("new", "new data")
    goal = first.goal if first.made_up or first.parts else "meets the target"
    return Chart(
        title="How few rows would do" if first.made_up else "The chance of meeting the target",
        caption=f"The chance that a model trained on that many {rows} rows {goal} on {data}, as "
        "far as the rows at hand can tell."
        + " They are in the same mix as yours." * bool(first.parts)
        + " The dashed end of a curve is a forecast." * forecast,
        traces=traces,
        layout={
            "xaxis": marks.rows_axis(least, most, "Rows", log=True),
            "yaxis": marks.share_axis("Chance"),
        },
        height=360,
        wide=True,
        slider=_slider(plans, least, most, named, results[0].data.rows_at_hand),
    )


def outlook(result: MeasureResult | ComparisonResult) -> Chart:
    results = result.models if isinstance(result, ComparisonResult) else (result,)
    plans = {r.model: r.plan for r in results if r.plan is not None and r.plan.outlook}
    if not plans:
        raise NothingToDraw("This result has no forecast to draw.")
    traces, first = [], next(iter(plans.values()))
    sizes = [first.rows_at_hand, *(each.rows for each in first.outlook)]
    for index, (model, plan) in enumerate(plans.items()):
        now = plan.full_score or 0.0
        colour, scores = series(index)[0], [now, *(p.score for p in plan.outlook)]
        ends = [(now, now, now), *((p.low, p.score, p.high) for p in plan.outlook)]
        style: Spec = {"size": 11, "error_y": marks.error_bars(ends, colour)}
        traces += [
            marks.line(sizes, scores, name(model), colour, dash="dash", showlegend=False),
            marks.dots(sizes, scores, name(model), colour, hover=marks.ROWS_AND_SCORE, **style),
        ]
    costs = (literal(further_cost(first, size - sizes[0], "{}")) for size in sizes[1:])
    ticks = [f"{size:,}<br>{cost}" for size, cost in zip(sizes, ["yours", *costs], strict=True)]
    return Chart(
        title="What more rows would bring",
        caption="The score on new data with your rows, and its forecast for two and ten times as "
        "many, with 90% intervals.",
        traces=traces,
        layout={
            "xaxis": marks.axis("Rows (log scale)", type="log", tickvals=sizes, ticktext=ticks),
            "yaxis": marks.score_axis(ShownScore(results[0].scoring), "new data"),
        },
        height=360,
        wide=True,
    )


def _span(plans: Sequence[Plan]) -> tuple[int, int]:
    """Return the sizes from where a chance first stirs to well past every plan."""
    at_hand = plans[0].rows_at_hand
    stirring = [next((c.rows for c in plan.chances if c.chance > 0.02), at_hand) for plan in plans]
    least = max(min(*stirring, at_hand) // 2, min(plan.chances[0].rows for plan in plans))
    ends = [
        min(2 * plan.rows, plan.chances[-1].rows) if plan.rows else plan.chances[-1].rows
        for plan in plans
    ]
    return least, max(*ends, round(1.2 * at_hand))


def _curve(plan: Plan, label: str, colour: str, least: int, most: int) -> list[Spec]:
    last = min(most, plan.chances[-1].rows)
    sizes = np.array([least, plan.measured_rows, last, *(point.rows for point in plan.chances)])
    sizes = np.unique(sizes[(least <= sizes) & (sizes <= last)])
    values = np.array(list(map(plan.chance_at, sizes.tolist())))
    traces = []
    for part, dash in (
        (sizes <= plan.measured_rows, "solid"),
        (sizes >= plan.measured_rows, "dash"),
    ):
        style: Spec = {"legendgroup": label, "showlegend": bool(label) and dash == "solid"}
        style |= {"width": 3, "dash": dash, "hover": HOVER}
        traces.append(marks.line(sizes[part], values[part], label, colour, **style))
    if plan.rows is not None:
        text, style = (
            f"Plan: {counted(plan.rows, 'row')}",
            {"showlegend": not label, "legendrank": 1},
        )
        point = [plan.rows], [plan.assurance]
        traces.append(marks.dots(*point, text, colour, size=13, hover=[text], **style))
    if (step := plan.next_rows) not in (None, plan.rows) and not (label or plan.parts_to_buy):
        text, point = f"Ask again at {step:,}", ([step], [plan.chance_at(step or 1) or 0])
        style = {"symbol": "diamond", "size": 13, "hover": [text], "legendrank": 0}
        traces.append(marks.dots(*point, text, series(1)[0], **style))
    return traces


def _slider(plans: dict[str, Plan], least: int, most: int, named: bool, at_hand: int) -> Spec:
    """Return what the page needs to give the chance and the cost of any number of rows."""
    first = next(iter(plans.values()))
    rows = [size for plan in plans.values() if (size := plan.next_rows or plan.rows)]
    return {
        "least": least,
        "most": most,
        "start": min(rows, default=first.rows_at_hand),
        "atHand": at_hand,
        "price": None if first.made_up else first.price,
        "currency": first.currency,
        "curves": [
            {"name": model if named else "", "points": [(c.rows, c.chance) for c in plan.chances]}
            for model, plan in plans.items()
        ],
    }
