"""Genetic programming: error and coverage by generation, and the curve with its cases."""

import textwrap
from functools import partial

import numpy as np

from sureness._core.rows import FloatArray
from sureness._core.shown_score import ShownScore
from sureness._core.text import counted
from sureness._drawing import marks
from sureness._drawing.chart import Chart, NothingToDraw, Spec, literal, name
from sureness._drawing.colours import BLUE, FAINT, GREEN, INK, ORANGE, RED, ramp
from sureness._drawing.figures import Figures, drawings_of, row_drawings
from sureness._drawing.limits import evenly
from sureness._drawing.row_view import Focus
from sureness.gp.result import LOSS_NAMES, EvolveResult, FrontFormula, SweepResult

MOST_GENERATIONS = 1_000
# Past this many case counts their bands hide one another.
MOST_BANDS = 6
_ERROR = "Generation %{x:,}: %{y:.4~g}"
_SEEN = "Generation %{x:,}: %{y:.1%} seen"
_CRITICAL = {
    "end": ("End", INK, "square"),
    "extremum": ("Extremum", RED, "triangle-up"),
    "inflection": ("Inflection", GREEN, "diamond"),
}


def figures(result: EvolveResult | SweepResult) -> Figures:
    if isinstance(result, SweepResult):
        return Figures(drawings_of(result, by_case_count, convergence))
    drawings = drawings_of(result, one_run, critical_points)
    drawings.insert(2 * (result.search == "plain"), partial(front, result))
    if result.case_rows is None:
        return Figures(drawings)
    cases = counted(len(result.case_rows), "fitness case")
    about = f"Strong colours are the {cases}; pale ones are the other rows."
    focus = Focus(subset=result.case_rows, name="Cases", about=about)
    return Figures(drawings + row_drawings(result, focus)[: result.curve is None], focus)


def front(result: EvolveResult) -> Chart:
    if len(result.front) < 2:
        raise NothingToDraw("This result holds no formulas of other sizes.")
    sizes = [one.size for one in result.front]
    hover = list(map(_described, result.front))
    # An exact formula's error is rounding, or 0, and would flatten the rest.
    least = 1e-12 * result.front[0].error
    errors = np.array([(one.error, one.choosing_error) for one in result.front], float).clip(least)
    steps = marks.line(sizes, errors[:, 0], "On all training rows", BLUE, shape="hv", hover=hover)
    traces = [steps | {"mode": "lines+markers"}]
    caption = "The best formula of each size. A longer one always does better on the training rows."
    if result.choosing_rows:
        label = "On the choosing rows"
        traces.append(marks.dots(sizes, errors[:, 1], label, ORANGE, hover=hover))
        caption += (
            " The choosing rows bred nothing: where their error stops falling, more nodes only "
            "follow noise. They are few, so compare the orange points with each other."
        )
    at = next(place for place, one in enumerate(result.front) if one.chosen)
    ring: Spec = {"symbol": "circle-open", "size": 18, "hover": [hover[at]]}
    traces.append(marks.dots([sizes[at]], [errors[at, 0]], "Chosen", INK, **ring))
    return Chart(
        title="Size against error",
        caption=caption,
        note="An exact formula is drawn at the foot of the axis. " * bool(errors[-1, 0] == least),
        traces=traces,
        layout={
            "xaxis": marks.axis("Nodes in the formula", **marks.whole_ticks(sizes[-1])),
            "yaxis": _error_axis(errors.ravel(), result.loss),
        },
        wide=True,
    )


def _described(one: FrontFormula) -> str:
    score = "" if one.test_score is None else f", test score {one.test_score:.4g}"
    lines = counted(one.size, "node") + score, *textwrap.wrap(one.expression, 70), *one.rules
    return "<br>".join(map(literal, lines))


def _error_axis(errors: FloatArray, loss: str) -> Spec:
    errors = errors[np.isfinite(errors)]
    scale: Spec = {"rangemode": "tozero"}
    if len(errors) and errors.max() > marks.LOG_FROM_RATIO * errors.min() > 0:
        scale = marks.log_ticks(errors.min(), errors.max()) | {"tickformat": "~g"}
    return marks.axis(LOSS_NAMES[loss].capitalize() + " (log scale)" * ("type" in scale), **scale)


def one_run(result: EvolveResult) -> Chart:
    history = result.history
    shown = evenly(len(history.generation), MOST_GENERATIONS)
    x, error, own = history.generation[shown], history.error[shown], history.sample_error[shown]
    traces = [marks.line(x, error, "On all training rows", BLUE, hover=_ERROR, connectgaps=True)]
    if (history.cases < result.train_rows).any():
        traces.insert(0, marks.line(x, own, "On its own cases", ORANGE, width=1.3, hover=_ERROR))
    seen = history.seen[shown] / result.train_rows
    traces.append(marks.line(x, seen, "Seen", BLUE, yaxis="y2", showlegend=False, hover=_SEEN))
    return _by_generation(
        traces,
        np.r_[error, own],
        result.loss,
        caption=(
            "Above, the error of each generation's best program. On its own cases it flatters "
            "itself, since they chose it. Below, the share of the training rows that have been "
            "cases so far."
        ),
        note=marks.sampled(len(shown), len(history.generation), "generations"),
    )


def by_case_count(result: SweepResult) -> Chart:
    runs, generations = result.counts[0].errors.shape
    x = evenly(generations, MOST_GENERATIONS)
    bands, lines, medians = [], [], []
    for count, colour in zip(result.counts, ramp(len(result.counts)), strict=True):
        # Order statistics, because a run that blew up has an infinite error.
        errors = np.nan_to_num(count.errors[:, x], nan=np.inf, posinf=np.inf)
        low, median, high = np.quantile(errors, [0.25, 0.5, 0.75], axis=0, method="nearest")
        label = counted(count.cases, "case")
        hidden: Spec = {"legendgroup": label, "showlegend": False}
        if len(result.counts) <= MOST_BANDS:
            bands.append(marks.band(x, low, high, label, colour, opacity=0.55, **hidden))
        error, seen = f"{label}<br>{_ERROR}", f"{label}<br>{_SEEN}"
        lines += [
            marks.line(x, median, label, colour, legendgroup=label, hover=error),
            marks.line(x, count.seen[x], label, colour, yaxis="y2", hover=seen, **hidden),
        ]
        medians.append(median)
    level = marks.level(x[[0, -1]], result.tolerance, "Tolerance", ShownScore())
    tolerance = [level] * (result.tolerance > 0)
    spread = ", in a band that holds the middle half of them" if bands else ""
    return _by_generation(
        [*bands, *lines, *tolerance],
        np.concatenate(medians),
        result.loss,
        caption=(
            f"Above, the best program's error on all rows: the median of {counted(runs, 'run')}"
            f"{spread}. Below, the share of the rows that have been cases so far."
        ),
        note=marks.sampled(len(x), generations, "generations"),
    )


def _by_generation(
    traces: list[Spec], errors: FloatArray, loss: str, caption: str, note: str
) -> Chart:
    generations = max(len(trace["x"]) for trace in traces)
    if generations == 1:
        traces = [trace | {"mode": "markers"} for trace in traces]
    return Chart(
        title="Error and coverage by generation",
        caption=caption,
        note=note,
        traces=traces,
        layout={
            "xaxis": marks.axis("Generation", anchor="y2", **marks.whole_ticks(generations)),
            "yaxis": _error_axis(errors, loss) | {"domain": [0.33, 1]},
            "yaxis2": marks.share_axis("Rows seen") | {"domain": [0, 0.25], "dtick": 0.5},
        },
        height=500,
        wide=True,
    )


def convergence(result: SweepResult) -> Chart:
    places, traces = list(range(len(result.counts))), []
    for label, colour, runs in (
        ("Convergent", BLUE, [count.convergent for count in result.counts]),
        ("Oscillating", ORANGE, [count.oscillating for count in result.counts]),
    ):
        hover = [f"{counted(n, 'run')} {label.lower()}" for n in runs]
        traces.append(marks.bars(places, runs, label, colour, hover, width=0.5))
    ticks = {"tickvals": places, "ticktext": [f"{count.cases:,}" for count in result.counts]}
    return Chart(
        title="Convergent runs for each number of cases",
        caption="A convergent run keeps within the tolerance for most of its later half. "
        f"The label's entropy suggests {counted(result.entropy_rows, 'case')}.",
        traces=traces,
        layout={
            "barmode": "stack",
            "xaxis": marks.axis("Fitness cases", showgrid=False, **ticks),
            "yaxis": marks.axis("Runs", **marks.whole_ticks(len(result.counts[0].converged))),
        },
        height=320,
    )


def critical_points(result: EvolveResult) -> Chart:
    curve = result.curve
    if curve is None:
        raise NothingToDraw(
            "A curve is drawn only for regression on one column, from a result with row values."
        )
    hover = "%{x:.6~g}, %{y:.6~g}"
    traces = [
        marks.dots(curve.x, curve.y, "Training rows", FAINT, size=7, hover=hover),
        marks.line(curve.x, curve.fitted, "Formula", BLUE, hover=hover),
    ]
    if curve.case.any():
        x, y = curve.x[curve.case], curve.y[curve.case]
        traces.append(marks.dots(x, y, "Fitness case", INK, symbol="circle-open", size=16))
    for kind, (label, colour, symbol) in _CRITICAL.items():
        if len(places := curve.critical.get(kind, ())):
            x, y = curve.x[places], curve.y[places]
            style: Spec = {"symbol": symbol, "size": 11, "hover": f"{label}<br>{hover}"}
            traces.append(marks.dots(x, y, label, colour, **style))
    caption = "The training rows, and the formula through them."
    if curve.critical:
        caption += " Critical points are where the data changes its trend or its bend."
    # The rows set the range: a formula may have a pole between them.
    room = 0.1 * (np.ptp(curve.y) or 1)
    limits = [curve.y.min() - room, curve.y.max() + room]
    return Chart(
        title="The curve and its critical points"
        if curve.critical
        else "The curve and the formula",
        caption=caption,
        note=marks.sampled(len(curve.x), result.train_rows, "rows"),
        traces=traces,
        layout={
            "xaxis": marks.axis(name(curve.column)),
            "yaxis": marks.axis(name(result.data.label), range=limits),
        },
        height=420,
        wide=True,
    )
