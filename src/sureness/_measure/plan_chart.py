"""The chance of meeting the target, against the rows."""

from collections.abc import Sequence

import numpy as np

from sureness._core.text import counted, odds
from sureness._curves.plan import Plan
from sureness._drawing import marks
from sureness._drawing.chart import Chart, NothingToDraw, Spec, name
from sureness._drawing.colours import MUTED, series
from sureness._measure.result import ComparisonResult, MeasureResult

HOVER = "%{x:,} rows: %{y:.0%}"


def chances(result: MeasureResult | ComparisonResult) -> Chart:
    results = result.models if isinstance(result, ComparisonResult) else (result,)
    plans = {r.model: r.plan for r in results if r.plan is not None and r.plan.chances}
    if not plans:
        raise NothingToDraw("This result has no plan with chances to draw.")
    first, (least, most) = next(iter(plans.values())), _span(list(plans.values()))
    traces = [
        marks.line(
            [least, most], [first.assurance] * 2, odds(first.assurance), MUTED, width=1, dash="dot"
        ),
        marks.upright(first.rows_at_hand, [0, 1], f"Your {counted(first.rows_at_hand, 'row')}"),
    ]
    for index, (model, plan) in enumerate(plans.items()):
        traces += _curve(
            plan, name(model) if len(results) > 1 else "", series(index)[0], least, most
        )
    forecast = any(plan.measured_rows < min(most, plan.chances[-1].rows) for plan in plans.values())
    timed = results[0].history is not None
    rows, data = ("of the newest", "the next period") if timed else ("new", "new data")
    return Chart(
        title="The chance of meeting the target",
        caption=f"How often a model trained on that many {rows} rows meets the target on {data}."
        + " The dashed end of a curve is a forecast." * forecast,
        traces=traces,
        layout={
            "xaxis": marks.rows_axis(least, most, "Rows", log=True),
            "yaxis": marks.share_axis("Chance"),
        },
        height=360,
        wide=True,
        slider=_slider(plans, least, most, named=len(results) > 1),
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
    return traces


def _slider(plans: dict[str, Plan], least: int, most: int, named: bool) -> Spec:
    """Return what the page needs to give the chance and the cost of any number of rows."""
    first = next(iter(plans.values()))
    rows = [plan.rows for plan in plans.values() if plan.rows is not None]
    return {
        "least": least,
        "most": most,
        "start": min(rows, default=first.rows_at_hand),
        "atHand": first.rows_at_hand,
        "price": first.price,
        "currency": first.currency,
        "curves": [
            {"name": model if named else "", "points": [(c.rows, c.chance) for c in plan.chances]}
            for model, plan in plans.items()
        ],
    }
