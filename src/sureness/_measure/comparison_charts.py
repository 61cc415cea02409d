"""Several models side by side."""

import numpy as np

from sureness._core.text import counted
from sureness._drawing import marks
from sureness._drawing.chart import Chart, NothingToDraw, Spec, name
from sureness._drawing.colours import INK, MUTED, series
from sureness._drawing.limits import evenly
from sureness._measure import chart_counts
from sureness._measure.result import ComparisonResult, MeasureResult

MOST_DOTS = 500


def _span(result: ComparisonResult) -> tuple[int, int]:
    rows = np.concatenate([chart_counts.reached_rows(model) for model in result.models])
    if not len(rows):
        raise NothingToDraw("No model reached the target, so there are no rows needed to compare.")
    return rows.min(), rows.max()


def models(result: ComparisonResult) -> Chart:
    span, traces, labels, sampled = _span(result), [], [], False
    for index, model in enumerate(result.models):
        rows = chart_counts.reached_rows(model)
        labels.append(f"<b>{name(model.model)}</b>  {len(rows):,} of {len(model.runs):,} got there")
        if len(rows):
            sampled |= len(rows) > MOST_DOTS
            rows = rows[evenly(len(rows), MOST_DOTS)]
            heights = index + np.random.default_rng(index).uniform(-0.18, 0.18, len(rows))
            style: Spec = {"opacity": 0.6, "showlegend": False, "hover": "%{x:,} rows"}
            traces.append(marks.dots(rows, heights, name(model.model), series(index)[0], **style))
    return Chart(
        title="Models side by side",
        caption="Each dot is a run that reached the target. All models saw the same row orders.",
        note=f"{MOST_DOTS} runs of a model are sampled for drawing." if sampled else "",
        traces=[*traces, _means(result.models)],
        layout={"xaxis": marks.rows_axis(*span, "Rows needed"), **marks.lanes(labels, clear=19)},
        height=110 + 80 * len(labels),
        wide=True,
    )


def _means(results: tuple[MeasureResult, ...]) -> Spec:
    spreads = {i: model.rows_needed for i, model in enumerate(results) if model.rows_needed}
    means = [spread.mean for spread in spreads.values()]
    error = marks.error_bars(
        [(s.low or s.mean, s.mean, s.high or s.mean) for s in spreads.values()], INK
    )
    hover = [f"{counted(mean, 'row')} on average" for mean in means]
    label = "Mean, with its 95% interval"
    return marks.dots(
        means, list(spreads), label, INK, symbol="diamond", size=12, error_x=error, hover=hover
    )


def convergence(result: ComparisonResult) -> Chart:
    least, most = _span(result)
    traces = []
    for index, model in enumerate(result.models):
        sizes, shares = chart_counts.share_reached(model)
        x, y = np.r_[least, sizes, most], np.r_[0, shares, shares.max(initial=0)]
        colour, dash = series(index)
        hover = "%{y:.0%} of runs by %{x:,} rows"
        traces.append(
            marks.line(x, y, name(model.model), colour, dash=dash, shape="hv", hover=hover)
        )
    traces.append(marks.line([least, most], [0.5] * 2, "", MUTED, width=1, showlegend=False))
    return Chart(
        title="Runs that had reached the target",
        caption=(
            "Higher and further left is better. A model crosses the thin line at its median, and "
            "stays under 100% if some of its runs never got there."
        ),
        traces=traces,
        layout={
            "xaxis": marks.rows_axis(least, most),
            "yaxis": marks.share_axis("Share of runs"),
        },
        wide=True,
    )
