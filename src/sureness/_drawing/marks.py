"""The traces and axes that figures are made of. Names and hover texts come already `literal`."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from sureness._core.shown_score import ShownScore
from sureness._drawing.chart import LINE_WIDTH, NEGATED, Spec, name, wrapped
from sureness._drawing.colours import INK, MUTED, translucent

LOG_FROM_RATIO = 30
# The letters that a phone has room for in a legend or an axis's title, and beside a bar.
LABEL_WIDTH = 34
TICK_WIDTH = 22
ROWS_AND_SCORE = "%{x:,} rows: %{y:.4~g}"


def line(
    x: Any, y: Any, label: str, colour: str, *, width: float = 2, dash: str = "solid", **more: Any
) -> Spec:
    style = {"color": colour, "width": width, "dash": dash, "shape": more.pop("shape", "linear")}
    return _scatter(x, y, label, more) | {"mode": "lines", "line": style}


def dots(
    x: Any, y: Any, label: str, colour: str, *, symbol: str = "circle", size: int = 8, **more: Any
) -> Spec:
    outline = {"color": "#ffffff", "width": 0.8} if "open" not in symbol else {"width": 1.6}
    marker = {"color": colour, "symbol": symbol, "size": size, "line": more.pop("outline", outline)}
    return _scatter(x, y, label, more) | {"mode": "markers", "marker": marker}


def band(x: Any, low: Any, high: Any, label: str, colour: str, **more: Any) -> Spec:
    known = np.isfinite(low) & np.isfinite(high)
    x, low, high = (np.asarray(values)[known] for values in (x, low, high))
    return _scatter(np.r_[x, x[::-1]], np.r_[low, high[::-1]], label, more) | {
        "mode": "none",
        "fill": "toself",
        "fillcolor": translucent(colour, 0.16),
    }


def bars(x: Any, y: Any, label: str, colour: str, hover: Sequence[str], **more: Any) -> Spec:
    marker = {"color": colour, "line": {"color": "#ffffff", "width": 0.5}}
    shown = {"hovertext": list(hover), "hoverinfo": "text"}
    return {"type": "bar", "x": x, "y": y, "name": label, "marker": marker, **shown, **more}


def _scatter(x: Any, y: Any, label: str, more: Spec) -> Spec:
    """`hover` is a template for all points, a text for each, or absent for none."""
    hover = more.pop("hover", None)
    shown: Spec
    if hover is None:
        shown = {"hoverinfo": "skip"}
    elif isinstance(hover, str):
        shown = {"hovertemplate": f"{hover}<extra></extra>"}
    else:
        shown = {"hovertext": list(hover), "hoverinfo": "text"}
    label = wrapped(label, LABEL_WIDTH)
    return {"type": "scatter", "x": x, "y": y, "name": label, **shown, **more}


def joined(parts: Iterable[Any]) -> Any:
    """Join the points of many lines, with gaps between: one trace draws far faster than many."""
    return np.concatenate([np.append(part, np.nan) for part in parts] or [np.empty(0)])


def level(span: Any, value: float, label: str, shown: ShownScore, **style: Any) -> Spec:
    """Return a horizontal line. Its name goes in the legend, where it can't cover the data."""
    look: Spec = {"colour": INK, "dash": "dash", "width": 1.5, **style}
    return line(list(span), [value, value], f"{label} {shown.figure(value)}", **look)


def upright(value: float, span: Sequence[float], label: str, dash: str = "dash") -> Spec:
    return line([value, value], list(span), label, INK, width=1.5, dash=dash)


def crowd(x: Any, y: Any, lines: int, label: str, colour: str, **more: Any) -> list[Spec]:
    """Return many lines, the fainter the more they are, and a legend entry that can be seen."""
    opacity = float(np.clip(2.2 / math.sqrt(lines), 0.14, 0.8))
    faded = translucent(colour, opacity)
    return [
        line(x, y, label, faded, width=1.2, legendgroup=label, showlegend=False, **more),
        line([None], [None], label, translucent(colour, 0.8), width=1.5, legendgroup=label),
    ]


def target_levels(
    span: Sequence[float],
    thresholds: Iterable[float | None],
    shown: ShownScore,
    full_score: float | None = None,
) -> list[Spec]:
    """Return the target, as a band where it differs by split, and the full pool's score."""
    known = [value for value in thresholds if value is not None and math.isfinite(value)]
    traces = []
    if known and min(known) < max(known):
        low, high = [min(known)] * 2, [max(known)] * 2
        traces.append(band(span, low, high, "Target's range", MUTED))
        traces.append(level(span, float(np.mean(known)), "Mean target", shown))
    elif known:
        traces.append(level(span, known[0], "Target", shown))
    if full_score is not None:
        traces.append(level(span, full_score, "Full pool", shown, colour=MUTED, dash="dot"))
    return traces


def axis(title: str, **more: Any) -> Spec:
    return {"title": {"text": wrapped(title, LABEL_WIDTH + 4)}, **more}


def score_axis(shown: ShownScore, rows: str, limits: tuple[float, float] | None = None) -> Spec:
    """Return an axis for scores as they are stored. Its chart draws an error without its sign."""
    ends = {} if limits is None else {"range": list(limits)}
    return axis(f"{name(shown.name)} on {rows}", **ends, **{NEGATED: shown.is_error})


def named_axis(names: Sequence[str]) -> Spec:
    """Return a vertical axis with the names at 0, 1, ... from the top."""
    texts = [wrapped(text, TICK_WIDTH) for text in names]
    ticks = {"tickvals": list(range(len(names))), "ticktext": texts}
    return {"range": [len(names) - 0.5, -0.5], "showgrid": False, **ticks}


def lanes(names: Sequence[str], clear: int = 9) -> Spec:
    """Return a layout with a lane for each name.

    Names stand above, where a phone has room: `clear` pixels over the lane's middle.
    """
    place = {"x": 0, "xref": "paper", "xanchor": "left", "yanchor": "bottom", "yshift": clear}
    look = {"showarrow": False, "align": "left", "bgcolor": "#ffffff", "borderpad": 0}
    lines = {"tickvals": list(range(len(names))), "showticklabels": False, "fixedrange": True}
    texts = [wrapped(text, LINE_WIDTH) for text in names]
    return {
        "margin": {"l": 8},
        "yaxis": {"range": [len(names) - 0.6, -0.85], "ticktext": texts, **lines},
        "annotations": [place | look | {"text": text, "y": i} for i, text in enumerate(texts)],
    }


def whole_ticks(most: float) -> Spec:
    """Keep the ticks of a count off the halves."""
    return {"dtick": 1} if most <= 6 else {}


def share_axis(title: str) -> Spec:
    return axis(title, tickformat=".0%", range=[-0.03, 1.05])


def rows_axis(least: float, most: float, title: str = "Training rows", log: bool = False) -> Spec:
    """Return an axis of row counts, logarithmic where they span enough."""
    least = max(least, 1)
    if most < (8 if log else LOG_FROM_RATIO) * least:
        return axis(title, **whole_ticks(most - least))
    style = "~s" if most > 30_000 else ",d"
    return axis(f"{title} (log scale)", tickformat=style, **log_ticks(least, most))


def log_ticks(least: float, most: float) -> Spec:
    """Label whole numbers: left alone, Plotly writes 20 and 200 both as a small 2."""
    first, last = math.floor(math.log10(least)), math.ceil(math.log10(most))
    decades = math.log10(most) - math.log10(least)
    choices = {1.2: (1, 2, 3, 5), 2.1: (1, 2, 5), 3.1: (1, 3), math.inf: (1,)}
    steps = next(steps for most_decades, steps in choices.items() if decades < most_decades)
    powers = range(first, last + 1, 1 + int(decades // 8))
    return {"type": "log", "tickvals": [step * 10.0**power for power in powers for step in steps]}


def error_bars(intervals: Sequence[tuple[float, float, float]], colour: str) -> Spec:
    """Return whiskers, given each point's low end, value and high end."""
    low, value, high = np.reshape(intervals, (-1, 3)).T
    return {"array": high - value, "arrayminus": value - low, "color": colour, "width": 6}


def sampled(shown: int, total: int, things: str) -> str:
    """Return the sentence that owns up to sampling, or nothing."""
    return f"{shown:,} of {total:,} {things} are sampled for drawing. " if shown < total else ""


def cut_off(limits: tuple[float, float] | None, shown: ShownScore) -> str:
    worse = "Errors above" if shown.is_error else "Scores below"
    return "" if limits is None else f"{worse} {shown.figure(limits[0])} are cut off. "
