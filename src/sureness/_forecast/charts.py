"""One model's forecast or several, and how reliably the draws met the target."""

import math

import numpy as np

from sureness._core.text import counted, percent
from sureness._curves.extrapolation import Prediction
from sureness._curves.history_chart import windows
from sureness._drawing import marks
from sureness._drawing.chart import Chart, NothingToDraw, Spec, name
from sureness._drawing.colours import BLUE, GREEN, INK, MUTED, RED, SYMBOLS, series, translucent
from sureness._drawing.figures import Figures, drawings_of
from sureness._drawing.limits import MOST_RUNS, evenly
from sureness._forecast.result import ForecastComparison, ForecastResult
from sureness._forecast.sentences import the_sum

# Past either end of the rows' axis, so that the last marker shows whole.
ROOM = 1.2
SHOWN_SPAN = 8


def figures(result: ForecastResult | ForecastComparison) -> Figures:
    if isinstance(result, ForecastComparison):
        return Figures(drawings_of(result, history, models))
    return Figures(drawings_of(result, history, forecast, reliability))


def history(result: ForecastResult | ForecastComparison) -> Chart:
    results = result.models if isinstance(result, ForecastComparison) else (result,)
    return windows({each.model: each.history for each in results}, results[0].scoring)


def models(comparison: ForecastComparison) -> Chart:
    """Where the rows drift, nothing is drawn past the measured sizes."""
    first, rows, traces, scores = comparison.models[0], comparison.compared_rows, [], []
    pool, foresees = first.pool_rows, not comparison.drifts
    span = max(first.curve.sizes[0], round(pool / SHOWN_SPAN)), rows if foresees else pool
    for index, result in enumerate(comparison.models):
        band, curve, colour = result.band, result.curve, series(index)[0]
        label, chance = name(result.model), comparison.chances.get(result.model)
        own: Spec = {"legendgroup": str(index), "showlegend": False}
        measured = marks.line(
            curve.sizes,
            curve.scores,
            label if chance is None else f"{label}: {percent(chance)}",
            colour,
            hover=marks.ROWS_AND_SCORE,
            legendgroup=str(index),
        )
        traces.append(
            measured
            | {"mode": "lines+markers", "marker": {"symbol": SYMBOLS[index % len(SYMBOLS)]}}
        )
        scores += [*curve.scores[curve.sizes >= span[0]]]
        if foresees:
            ahead, then = (band.sizes >= result.pool_rows) & (band.sizes <= rows), band.at(rows)
            # Side by side, so that one model's whiskers don't hide another's.
            beside = rows * ROOM ** (0.8 * index / len(comparison.models))
            end: Spec = {
                "error_y": marks.error_bars([(then.low, then.score, then.high)], colour),
                "hover": [f"{label}: {_in_words(result, then)}"],
                "symbol": SYMBOLS[index % len(SYMBOLS)],
            }
            traces += [
                marks.line(band.sizes[ahead], band.score[ahead], label, colour, dash="dash", **own),
                marks.dots([beside], [then.score], label, colour, size=11, **end, **own),
            ]
            # A hopeless model's wide interval would flatten the race between the others.
            scores += [then.low, then.high] if chance is None or chance >= 0.01 else [then.score]
    if first.threshold is not None and all(
        r.threshold == first.threshold for r in comparison.models
    ):
        traces.append(marks.level(span, first.threshold, "Target", first._shown))
        scores.append(first.threshold)
    at = f"{counted(rows, 'row')}" + f" ({the_sum(first)})" * (rows == first.spend_rows)
    room = 0.06 * (np.ptp(scores) or 0.01)
    return Chart(
        title="The models' curves" + f", up to {at}" * foresees,
        caption=f"Scores are measured up to {counted(pool, 'row')}"
        + " and forecast in the grey area, which ends with each model's 90% interval" * foresees
        + "."
        + " Beside its name is its chance of being best there." * bool(comparison.chances),
        traces=traces,
        layout=_layout(first, span, (min(scores) - room, max(scores) + room)),
        height=460,
        wide=True,
    )


def _in_words(result: ForecastResult, then: Prediction) -> str:
    return f"{counted(then.rows, 'row')}: {result._shown.within(then.score, (then.low, then.high))}"


def _layout(result: ForecastResult, span: tuple[int, int], limits: tuple[float, float]) -> Spec:
    """Return the axes, with a shade past the measured sizes."""
    x_axis = marks.rows_axis(*span, log=True)
    ends = [span[0] / ROOM, ROOM * span[1]]
    x_axis["range"] = np.log10(ends) if x_axis.get("type") == "log" else ends
    past = {
        "type": "rect",
        "x0": result.pool_rows,
        "x1": ends[1],
        "yref": "paper",
        "y0": 0,
        "y1": 1,
    }
    shade = {"layer": "below", "fillcolor": translucent(MUTED, 0.06), "line": {"width": 0}}
    return {
        "xaxis": x_axis,
        "yaxis": marks.score_axis(result._shown, "test rows", limits),
        "shapes": [past | shade],
    }


def _planned_rows(result: ForecastResult) -> int | None:
    """A target that was made from the rows gets no mark beyond them."""
    rows = result.plan.rows if result.plan else None
    return None if result.auto_target and (rows or 0) > result.data.rows else rows


def forecast(result: ForecastResult) -> Chart:
    band, curve, pool = result.band, result.curve, result.pool_rows
    needed = None if result.auto_target else result.rows_needed
    wanted = [result.gain.rows, *(prediction.rows for prediction in result.predictions)]
    if planned := _planned_rows(result):
        wanted.append(planned)
    elif needed is not None:
        wanted.append(needed.high or result.horizon_rows)
    # One point more, so that the band runs up to the furthest size asked for.
    shown = np.arange(len(band.sizes)) <= np.searchsorted(band.sizes, max(wanted))
    inside, beyond = shown & (band.sizes <= pool), shown & (band.sizes >= pool)
    # The start of a curve would flatten its end, which is what the reader decides on.
    least = min(pool / SHOWN_SPAN, *wanted, math.inf if needed is None else needed.low / 2)
    recent = curve.sizes >= (0 if result.is_from_own_runs else least)
    span = curve.sizes[recent][0], band.sizes[shown][-1]
    draws = [result.draws[i] for i in evenly(len(result.draws), MOST_RUNS)]
    sizes = marks.joined(draw.sizes for draw in draws)
    scores = marks.joined(draw.scores for draw in draws)

    def expected(part: np.ndarray, label: str, dash: str) -> Spec:
        hover = [_in_words(result, band.at(size)) for size in band.sizes[part]]
        return marks.line(band.sizes[part], band.score[part], label, BLUE, dash=dash, hover=hover)

    traces = [
        marks.dots(sizes, scores, "Each score", translucent(MUTED, 0.5), size=6)
        if result.is_from_own_runs
        else marks.line(sizes, scores, "Each run", translucent(MUTED, 0.22), width=1),
        marks.band(band.sizes[shown], band.low[shown], band.high[shown], "90% interval", BLUE),
        expected(inside, "Expected", "solid") | {"showlegend": False},
        expected(beyond, "Forecast", "dash"),
        marks.dots(curve.sizes, curve.scores, "Measured mean", BLUE, hover=marks.ROWS_AND_SCORE),
        *marks.target_levels(span, [result.threshold], result._shown),
        *_answers(result),
    ]
    visible = shown & (band.sizes >= span[0])
    limits = _limits(result, curve.scores[recent], np.r_[band.low[beyond], band.high[visible]])
    return Chart(
        title="The learning curve and its forecast",
        caption=(
            f"Scores are measured up to {counted(pool, 'row')} and forecast in the grey area. The "
            "band is for the expected score; a single run can fall outside it."
        ),
        note=marks.sampled(len(draws), len(result.draws), "runs")
        + f"Sizes under {span[0]:,} are left out. " * (not recent.all()),
        traces=traces,
        layout=_layout(result, span, limits),
        height=460,
        wide=True,
    )


def _limits(result: ForecastResult, means: np.ndarray, edges: np.ndarray) -> tuple[float, float]:
    """Return the range of the band and the target, and of the measured means that are near them."""
    edges = np.append(edges, [] if result.threshold is None else result.threshold)
    low, high, height = edges.min(), edges.max(), np.ptp(edges) or 0.01
    reach = math.inf if result.is_from_own_runs else 2 * height
    low, high = max(min(low, means.min()), low - reach), min(max(high, means.max()), high + reach)
    return float(low - 0.06 * (high - low or height)), float(high + 0.06 * (high - low or height))


def _answers(result: ForecastResult) -> list[Spec]:
    traces = []
    if asked := result.predictions:
        error = marks.error_bars([(p.low, p.score, p.high) for p in asked], INK)
        hover = [_in_words(result, then) for then in asked]
        x, y = [p.rows for p in asked], [p.score for p in asked]
        style: Spec = {"symbol": "square", "error_y": error, "hover": hover}
        traces.append(marks.dots(x, y, "In the table", INK, **style))
    if (then := result.spend_score) is not None and then.rows == result.spend_rows:
        label, hover = f"For {the_sum(result)}", [_in_words(result, then)]
        traces.append(marks.dots([then.rows], [then.score], label, GREEN, size=14, hover=hover))
    if (rows := _planned_rows(result)) and result.threshold is not None:
        label = f"Plan on {counted(rows, 'row')}"
        traces.append(marks.dots([rows], [result.threshold], label, RED, symbol="diamond", size=13))
    elif (needed := result.rows_needed) is not None and not result.auto_target:
        reach = (needed.low, needed.estimate, needed.high or result.horizon_rows)
        high = f"more than {result.horizon_rows:,}" if needed.high is None else f"{needed.high:,}"
        hover = [f"{counted(needed.estimate, 'row')} ({needed.low:,} to {high})"]
        style = {"symbol": "diamond", "size": 13, "hover": hover}
        style["error_x"] = marks.error_bars([reach], RED) | {"width": 6 if needed.high else 0}
        traces.append(
            marks.dots([needed.estimate], [result.threshold], "Rows needed", RED, **style)
        )
    return traces


def reliability(result: ForecastResult) -> Chart:
    sizes, shares = result.curve.sizes, result.curve.shares
    if shares is None:
        raise NothingToDraw("Reliability needs a forecast with a target.")
    if not shares.any():
        raise NothingToDraw("No run met the target, so there is no share of them to draw.")
    asked = f"Asked for {result.reliability * 100:g}%"
    hover = "%{x:,} rows: %{y:.0%} of runs"
    traces = [
        marks.line(sizes, shares, "Met the target", BLUE, hover=hover) | {"mode": "lines+markers"},
        marks.line(sizes[[0, -1]], [result.reliability] * 2, asked, INK, width=1.5, dash="dash"),
    ]
    if (rows := result.reliable_rows) is not None:
        label, share = f"Reliable from {counted(rows, 'row')}", shares[sizes.searchsorted(rows)]
        traces.append(marks.dots([rows], [share], label, GREEN, symbol="diamond", size=14))
    return Chart(
        title="How reliably each size meets the target",
        caption="The share of runs that met the target on their test rows, at each measured size.",
        traces=traces,
        layout={
            "xaxis": marks.rows_axis(sizes[0], sizes[-1], log=True),
            "yaxis": marks.share_axis("Share of runs"),
        },
    )
