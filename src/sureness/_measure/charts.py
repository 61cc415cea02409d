"""Which figures a study has."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from sureness._core.text import continued, counted
from sureness._curves.history_chart import windows
from sureness._drawing.chart import Chart
from sureness._drawing.figures import Figures, drawings_of, row_drawings
from sureness._drawing.limits import MOST_POINTS
from sureness._drawing.row_view import PALE, Focus
from sureness._measure.comparison_charts import convergence, models
from sureness._measure.cutoff_chart import cutoffs
from sureness._measure.part_charts import parts
from sureness._measure.plan_chart import chances, outlook
from sureness._measure.result import ComparisonResult, MeasureResult
from sureness._measure.run_charts import audit, learning_curves, row_frequency, rows_needed, splits


def figures(result: MeasureResult | ComparisonResult) -> Figures:
    if isinstance(result, MeasureResult):
        focus = _focus(result, "the")
        drawings = drawings_of(result, learning_curves, rows_needed, audit, row_frequency)
        if len(result.splits) > 1 or result.convergence_rate < 1:
            drawings += drawings_of(result, splits)
    else:
        focus = _focus(result.models[0], f"{result.models[0].model}'s")
        drawings = drawings_of(result, models, convergence)
        curves = partial(learning_curves, most_points=MOST_POINTS // len(result.models))
        for model in result.models:
            ending = splits if model.rows_needed is None else audit
            drawings += [partial(_of_model, model, curves), partial(_of_model, model, ending)]
    first = result if isinstance(result, MeasureResult) else result.models[0]
    if first.plan is not None:
        own = drawings_of(result, outlook)
        if isinstance(result, MeasureResult):
            own += drawings_of(result, parts)
        # Past the rows at hand, a chance would invite a purchase for a target that nobody chose.
        if first.plan.verdict == "enough" or not first.plan.outlook:
            own += drawings_of(result, chances)
        if isinstance(result, MeasureResult):
            own += drawings_of(result, cutoffs)
        drawings = own + (drawings if first.runs else [])
    if first.history is not None:
        drawings = drawings_of(result, history) + drawings
    return Figures(drawings + row_drawings(result, focus), focus)


def history(result: MeasureResult | ComparisonResult) -> Chart:
    results = result.models if isinstance(result, ComparisonResult) else (result,)
    return windows({each.model: each.history for each in results}, results[0].scoring)


def _of_model(model: MeasureResult, draw: Callable[..., Chart]) -> Chart:
    chart = draw(model)
    title = f"{model.model}: {continued(chart.title)}"
    return replace(chart, title=title, wide=False, height=400)


def _focus(result: MeasureResult, whose: str) -> Focus:
    if (run := result.typical_run) is None:
        return Focus()
    needed = f"{counted(len(run.subset), 'row')} that {whose} typical run needed"
    pool = next(split.pool for split in result.splits if split.number == run.split)
    return Focus(subset=run.subset, pool=pool, about=f"Strong colours are the {needed}; {PALE}")
