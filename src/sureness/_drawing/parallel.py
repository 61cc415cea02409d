"""Parallel coordinates: the subset over the pool, with hyperblocks as bands."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from html import unescape
from itertools import pairwise

import numpy as np

from sureness._core.errors import InputError
from sureness._core.result import Result
from sureness._core.rows import BoolArray, IntArray
from sureness._core.sample import REST, Column, RowSample
from sureness._core.text import counted, listed, printable, suggestion
from sureness._drawing import marks
from sureness._drawing.axes import SPREAD, Axis, axis_of
from sureness._drawing.boxes import Box
from sureness._drawing.chart import (
    BREAK,
    LINE_PIXELS,
    Chart,
    Spec,
    clipped,
    letters,
    literal,
    most_lines,
    name,
)
from sureness._drawing.colours import GRID, INK, MUTED, tint, translucent
from sureness._drawing.limits import LISTED_RULES
from sureness._drawing.row_view import (
    MOST_CLASSES,
    Focus,
    RowView,
    passing,
    rows_of,
    telling_columns,
)

DEFAULT_COLUMNS = 10
FEWEST_COLUMNS = 6
# Plotly draws 60 axes at most, and the label and the subset take one each.
MOST_COLUMNS = 58
MOST_BLOCKS = 20
MANY_ROWS = 300
# More opaque lines than this would hide the pool, and one another.
MOST_STRONG = 150
LAYERS = 5
PAGE_PIXELS = 1_020
AXIS_PIXELS = 60
CHARACTER_PIXELS = 7
TICK_PIXELS = 6.4
TICK_HEIGHT = 12
AXIS_HEIGHT = 380
SHORT_NAME = 12
LONGEST_TICK = 20


def parallel_coordinates(
    result: Result, focus: Focus, columns: Sequence[str] | None = None
) -> Chart:
    view, blocks = rows_of(result, focus, MOST_STRONG), focus.boxes
    offered = sorted(enumerate(blocks), key=lambda pair: -pair[1].support)
    largest = list({str(block.label): (n, block) for n, block in reversed(offered)}.values())
    largest = sorted(largest, key=lambda pair: -pair[1].support)[:MOST_CLASSES]
    offered = sorted(dict(largest + offered[:MOST_BLOCKS]).items())
    used = Counter(condition.column for _, block in offered for condition in block.conditions)
    if columns is None:
        chosen = _fitting(view, focus, [name for name, _ in used.most_common()])
    else:
        chosen = _named(view, columns)
    axes = _axes(view, chosen, focus, [block for _, block in offered])

    legend = [
        marks.line([None], [None], name(label), colour, width=4)
        for label, colour in view.colours_by_name.items()
    ]
    layout, least_width = _frame(axes)
    ticks = {str(place): _whole_ticks(axis) for place, axis in enumerate(axes)}
    caption = "Each line is a row. Drag along an axis to light up the rows in that range."
    lighting: Spec = {
        "strong": _shades(view, np.ones_like(view.in_subset)),
        "undrawn": [axis.values[view.drawn :] for axis in axes],
        "weights": view.weights.round(5),
        "stretches": [(axis.column.name, axis.named_stretches()) for axis in axes],
        "rules": {},
    }
    controls: Spec = {}
    if view.in_subset.any():
        caption += f" {focus.about}"
    if blocks and result.sample is not None:
        bands = partial(_bands, view, axes[: len(chosen)], len(axes))
        layout["shapes"] = bands([block for _, block in largest])
        *lit, left = _rows_of_boxes(result.sample, view, blocks, focus.first_box_decides)
        rules = [
            {"rows": np.flatnonzero(rows), "shapes": bands([block])}
            for block, rows in zip(blocks[:LISTED_RULES], lit, strict=False)
        ]
        lighting["rules"] = {str(number): rule for number, rule in enumerate(rules)}
        if focus.first_box_decides:
            lighting["rules"]["otherwise"] = {"rows": np.flatnonzero(left), "shapes": []}
        controls = _block_slider(view, layout["shapes"], rules, offered)
        caption += " A band spans a rule's own rows. Choose a rule to light them up."
    notes = [view.note]
    if columns is None and len(chosen) < result.data.attributes:
        why = "the rules use most, or that " * bool(blocks)
        notes.append(
            f"Of {result.data.attributes:,} columns, these are the {len(chosen)} that {why}tell "
            "most about the label."
        )
    if unknown := set(used) - {column.name for column in view.columns}:
        notes.append(f"The rows lit up are not tested on {counted(len(unknown), 'other column')}.")
    sampled = result.sample.columns if result.sample else ()
    if any(REST in (column.categories or ()) for column in sampled if column.name in used):
        notes.append("The rarest categories are merged, so a rule's count is rough.")
    subject = f"{focus.name} over the pool" if view.in_subset.any() else "The pool"
    if blocks:
        subject = f"{'Rules' if focus.first_box_decides else 'Blocks'} over the rows"
    return Chart(
        title=f"{subject}, column by column",
        caption=caption,
        note=" ".join(filter(None, notes)),
        traces=[_lines(view, axes, pale=bool(blocks)), *legend],
        layout=layout,
        height=max(AXIS_HEIGHT, *map(_least_height, axes)) + layout["margin"]["b"] + 40,
        ticks=ticks,
        lighting=lighting,
        own_controls=controls,
        wide=True,
        least_width=least_width,
    )


def _fitting(view: RowView, focus: Focus, first: list[str]) -> list[Column]:
    """Return all of a few columns or, of many, the most telling that fit across a wide page."""
    if len(view.columns) <= DEFAULT_COLUMNS:
        return list(view.columns)
    ranked = telling_columns(view, DEFAULT_COLUMNS, first)
    for count in range(DEFAULT_COLUMNS, FEWEST_COLUMNS - 1, -1):
        chosen = [view.columns[i] for i in sorted(ranked[:count])]
        if _frame(_axes(view, chosen, focus, []))[1] <= PAGE_PIXELS:
            break
    return chosen


def _named(view: RowView, columns: Sequence[str]) -> list[Column]:
    known = {column.name: column for column in view.columns}
    if isinstance(columns, str) or not 0 < len(columns) <= MOST_COLUMNS:
        raise InputError(f"columns must be a list of 1 to {MOST_COLUMNS} names; got {columns!r}.")
    for wanted in map(str, columns):
        if wanted not in known:
            raise InputError(
                f"columns must be among {listed(known)}; got {wanted!r}.{suggestion(wanted, known)}"
            )
    return [known[str(wanted)] for wanted in columns]


def _axes(view: RowView, columns: list[Column], focus: Focus, blocks: list[Box]) -> list[Axis]:
    rng, axes = np.random.default_rng(0), []
    for column in columns:
        sides = (c for block in blocks for c in block.envelope if c.column == column.name)
        ends = tuple(end for side in sides for end in (side.low, side.high) if end is not None)
        axes.append(axis_of(column, rng, ends))
    axes.append(axis_of(view.label, rng))
    if view.in_subset.any():
        flags = Column(
            name=focus.name, values=view.in_subset.astype(float), categories=("no", "yes")
        )
        # Rows keep the order that they have on the label's axis, so their lines don't tangle.
        spread = 2 * SPREAD * (axes[-1].height(axes[-1].values) - 0.5)
        axes.append(replace(axis_of(flags, rng), values=(flags.values + spread).round(3)))
    return axes


def _lines(view: RowView, axes: list[Axis], pale: bool) -> Spec:
    colours, few = list(view.colours) * LAYERS, view.drawn < MANY_ROWS
    strength = 1.0 if few else 0.55
    if pale or view.in_subset.any():
        strength = (0.3 if few else 0.18) * (1 if view.in_subset.any() else 1.4)
    colours = [*(tint(colour, strength) for colour in colours), *colours]
    shades = _shades(view, view.in_subset)
    scale = [[(i + end) / len(colours), c] for i, c in enumerate(colours) for end in (0, 1)]
    dimensions = []
    for place, axis in enumerate(axes):
        # The scripts know an axis by its name, since a reader may move it.
        dimension: Spec = {"name": str(place), "label": _heading(axis, len(axes))}
        dimension |= {"values": axis.values[: view.drawn], "range": [axis.low, axis.high]}
        if axis.ticks is not None:
            dimension["tickvals"] = list(axis.ticks)
            dimension["ticktext"] = _tick_texts(axis)
        elif 1e-3 < axis.high - axis.low < 1e4:
            dimension["tickformat"] = "~g"
        dimensions.append(dimension)
    return {
        "type": "parcoords",
        "dimensions": dimensions,
        "line": {"color": shades, "colorscale": scale, "cmin": -0.5, "cmax": len(colours) - 0.5},
        "unselected": {"line": {"color": GRID, "opacity": 0.5}},
        "labelside": "bottom",  # a name's lines run downwards, so above they would cross the axis
        "labelfont": {"size": 12, "color": INK},
        "tickfont": {"size": 11, "color": INK, "shadow": ",".join(["0 0 2px #fff"] * 8)},
        "rangefont": {"size": 1, "color": "rgba(0,0,0,0)"},
    }


def _shades(view: RowView, strong: BoolArray) -> IntArray:
    """Return each line's place on a colour scale that repeats the classes' colours.

    Plotly draws higher places in front: the strong over the pale, and no class over the rest.
    """
    layers = np.arange(len(strong)) % LAYERS + LAYERS * strong
    return (view.groups + len(view.group_names) * layers)[: view.drawn]


def _heading(axis: Axis, axes: int) -> str:
    """Wrap an axis's name so that it fits between the axes of a wide page."""
    room = int(np.clip(PAGE_PIXELS / axes / CHARACTER_PIXELS, SHORT_NAME, LONGEST_TICK))
    return literal(axis.column.name, room)


def _frame(axes: list[Axis]) -> tuple[Spec, int]:
    """Return the layout, and the least width that keeps names apart: Plotly measures none here."""
    headings = [_heading(axis, len(axes)) for axis in axes]
    widths = [CHARACTER_PIXELS * max(map(letters, text.split(BREAK))) for text in headings]
    texts = [map(literal, _tick_texts(axis)) for axis in axes]
    ticks = [TICK_PIXELS * max(map(letters, each), default=6) + 12 for each in texts]
    gap = max(AXIS_PIXELS, *((a + b) / 2 + 4 for a, b in pairwise(widths)), *ticks[1:])
    left, right = round(max(ticks[0], widths[0] / 2 + 6)), round(max(16, widths[-1] / 2 + 6))
    layout = {
        "margin": {"l": left, "r": right, "b": 30 + LINE_PIXELS * most_lines(headings)},
        "xaxis": {"visible": False, "fixedrange": True},
        "yaxis": {"visible": False, "fixedrange": True},
        "plot_bgcolor": "rgba(0,0,0,0)",
        "legend": {"y": 1.03, "itemclick": False, "itemdoubleclick": False},
    }
    return layout, round(gap * (len(axes) - 1)) + left + right


def _tick_texts(axis: Axis) -> list[str]:
    # Plotly shows these as they are, unlike any other text, so escaping would show.
    texts = [clipped(text, LONGEST_TICK) for text in (axis.ticks or {}).values()]
    # It would also merge ticks with the same text.
    return [text + " " * texts[:i].count(text) for i, text in enumerate(texts)]


def _whole_ticks(axis: Axis) -> list[tuple[str, list[str]]]:
    """Return each tick that is shortened, with the lines of its whole name."""
    return [
        (short, [unescape(line).rstrip() for line in literal(text, LONGEST_TICK).split(BREAK)])
        for short, text in zip(_tick_texts(axis), (axis.ticks or {}).values(), strict=True)
        if len(printable(text)) > LONGEST_TICK
    ]


def _least_height(axis: Axis) -> int:
    lines = max((len(lines) for _, lines in _whole_ticks(axis)), default=1)
    return round((len(axis.ticks or ()) - 1.5) * (TICK_HEIGHT * lines + 6))


def _rows_of_boxes(
    sample: RowSample, view: RowView, boxes: Sequence[Box], first_decides: bool
) -> Iterator[BoolArray]:
    """Yield the rows of each box, and then those that none took."""
    shown = sample.positions.searchsorted(view.positions)
    left = np.ones(len(view.positions), dtype=bool)
    for box in boxes:
        rows = passing(sample, box.conditions)[shown] & left
        left = left & ~rows if first_decides else left
        yield rows
    yield left


def _block_slider(
    view: RowView, overview: list[Spec], rules: list[Spec], offered: list[tuple[int, Box]]
) -> Spec:
    """Return a slider below the axes. A menu would open under them, where no click reaches it."""

    def step(label: str, shapes: list[Spec], strong: BoolArray) -> Spec:
        lines = {"line.color": [_shades(view, strong)]}
        return {"label": label, "method": "update", "args": [lines, {"shapes": shapes}, [0]]}

    steps, places = [step("All", overview, view.in_subset)], np.arange(len(view.positions))
    for number in (number for number, _ in offered if number < len(rules)):
        rule = rules[number]
        steps.append(step(str(number), rule["shapes"], np.isin(places, rule["rows"])))
    return {
        "sliders": [
            {"steps": steps, "y": 0, "pad": {"t": 90}, "currentvalue": {"prefix": "Rule: "}}
        ]
    }


def _bands(view: RowView, axes: list[Axis], places: int, blocks: list[Box]) -> list[Spec]:
    # Several bands are fainter, and their bars stand side by side, clear of the ticks.
    opacity, step = min(0.2, 0.45 / len(blocks)), min(0.004, 0.02 / len(blocks))
    shapes = []
    for index, block in enumerate(blocks):
        colour = view.colours_by_name.get(str(block.label), MUTED)
        shapes += _band(block, axes, places, colour, opacity, step * index)
    return shapes


def _band(
    block: Box, axes: list[Axis], places: int, colour: str, opacity: float, shift: float
) -> list[Spec]:
    """Return a ribbon through a block's envelope, and a bar wherever it holds part of an axis."""
    sides = {condition.column: condition for condition in block.envelope}
    lower, upper, bars = [], [], []
    for index, axis in enumerate(axes):
        side = sides.get(axis.column.name)
        if stretches := [(axis.low, axis.high)] if side is None else axis.passing(side):
            x = index / (places - 1)
            ends = [[f"{axis.height(end):.4f}" for end in pair] for pair in stretches]
            lower.append(f"{x:.4f},{ends[0][0]}")
            upper.append(f"{x:.4f},{ends[-1][1]}")
            bars += [f"M{x + shift:.4f},{low}L{x + shift:.4f},{high}" for low, high in ends]
    if not bars:
        return []
    path = {"type": "path", "xref": "paper", "yref": "paper"}
    ribbon = {
        "path": f"M{'L'.join(lower + upper[::-1])}Z",
        "fillcolor": translucent(colour, opacity),
    }
    return [
        path | ribbon | {"line": {"color": colour, "width": 1.2}},
        path | {"path": "".join(bars), "line": {"color": colour, "width": 4}},
    ]
