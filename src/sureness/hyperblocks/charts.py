"""How hyperblocks fared on held-out rows, and how their number grew."""

import math
from dataclasses import replace

import numpy as np

from sureness._core.text import counted
from sureness._drawing import marks
from sureness._drawing.chart import Chart, NothingToDraw, name
from sureness._drawing.colours import BLUE, FAINT, INK, RED
from sureness._drawing.figures import Figures, RuleList, drawings_of, row_drawings
from sureness._drawing.limits import MOST_POINTS, MOST_RUNS, evenly, thinned
from sureness._drawing.row_view import Focus
from sureness._engine.runs import Run
from sureness._measure.charts import figures as growth_figures
from sureness.hyperblocks.result import BlocksResult
from sureness.hyperblocks.rules import Block

MOST_BLOCKS = 15


# The first figures of a study: its curves, the rows needed, and the audit.
GROWTH_FIGURES = 3


def figures(result: BlocksResult) -> Figures:
    focus, of_growth = Focus(pool=result.subset), []
    if result.growth is not None:
        growth = growth_figures(result.growth)
        focus = focus if result.grown_run is None else growth.focus
        of_growth = list(growth.drawings[:GROWTH_FIGURES])
    focus = replace(focus, boxes=result.blocks, first_box_decides=result.pruned)
    own = row_drawings(result, focus)[:1] + drawings_of(result, block_decisions, block_growth)
    tested, right = result.held_out.by_block(len(result.blocks))
    rest = "the class of the nearest block" if result.otherwise is None else result.otherwise
    records = list(map(_record, result.blocks, tested, right))
    others = result.held_out.right[~result.held_out.inside]
    record = f"{others.sum():,} of {len(others):,} test rows right" * bool(len(others))
    return Figures(
        own + of_growth,
        focus,
        RuleList(records, rest, record, "Rule" if result.pruned else "Block"),
    )


def _record(block: Block, tested: int, right: int) -> str:
    # Rounded down, since an impure block must never show as a pure one.
    record = f"{counted(block.support, 'row')}, {math.floor(block.purity * 1000) / 10:g}% pure"
    return record + f" · {right:,} of {tested:,} test rows right" * bool(tested)


def block_decisions(result: BlocksResult) -> Chart:
    held = result.held_out
    decided, right = map(np.array, held.by_block(len(result.blocks)))
    what, none = ("Rule", "Otherwise") if result.pruned else ("Block", "In no block")
    order = np.argsort(-decided, kind="stable")
    shown, rest = order[:MOST_BLOCKS], order[MOST_BLOCKS:]
    bars = [
        (f"{what} {n}: {name(str(result.blocks[n].label))}", decided[n], right[n]) for n in shown
    ]
    if len(rest):
        bars.append(
            (counted(len(rest), f"other {what.lower()}"), decided[rest].sum(), right[rest].sum())
        )
    bars.append((none, (~held.inside).sum(), (held.right & ~held.inside).sum()))
    places = list(range(len(bars)))
    hover = [f"{label}: {good:,} of {counted(rows, 'row')} right" for label, rows, good in bars]
    good, bad = [good for *_, good in bars], [rows - good for _, rows, good in bars]
    rows = "Test rows" + ", which stopped the run" * (result.grown_run is not None)
    return Chart(
        title=f"What each {what.lower()} decided",
        caption="A row goes to the first "
        + ("rule" if result.pruned else "block whose rule")
        + " it passes.",
        traces=[
            marks.bars(good, places, "Right", FAINT, hover, orientation="h"),
            marks.bars(bad, places, "Wrong", RED, hover, orientation="h"),
        ],
        layout={
            "barmode": "stack",
            "bargap": 0.55 if len(bars) < 6 else 0.25,
            "xaxis": marks.axis(rows, **marks.whole_ticks(max(rows for _, rows, _ in bars))),
            "yaxis": marks.named_axis([label for label, *_ in bars]),
        },
        height=max(380 if result.growth else 0, 110 + 24 * len(bars)),
    )


def block_growth(result: BlocksResult) -> Chart:
    runs = [run for run in (result.growth.runs if result.growth else ()) if run.observations]
    if not runs:
        raise NothingToDraw("These blocks were built at once, so there is no growth to draw.")
    shown = [runs[i] for i in evenly(len(runs), MOST_RUNS)]

    def steps(run: Run) -> np.ndarray:
        kept = thinned(len(run.observations), MOST_POINTS // len(shown))
        return np.array([(step["rows"], step["blocks"]) for step in run.observations])[kept].T

    sizes, blocks = (marks.joined(part) for part in zip(*map(steps, shown), strict=True))
    hover = "%{x:,} rows: %{y:,} blocks"
    traces = marks.crowd(sizes, blocks, len(shown), "Each run", BLUE, hover=hover)
    if (typical := result.grown_run) is not None:
        x, y = steps(typical)
        trace = marks.line(x, y, "Typical run", INK, hover=hover)
        traces.append(trace | {"mode": "lines+markers"})
    return Chart(
        title="Blocks as rows are added",
        caption="A count that keeps rising means that new rows keep breaking the rules so far.",
        note=marks.sampled(len(shown), len(runs), "runs"),
        traces=traces,
        layout={
            "xaxis": marks.rows_axis(np.nanmin(sizes), np.nanmax(sizes)),
            "yaxis": marks.axis(
                "Blocks", rangemode="tozero", **marks.whole_ticks(np.nanmax(blocks))
            ),
        },
    )
