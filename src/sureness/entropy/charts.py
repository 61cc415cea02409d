"""The entropy estimate: the label's bins, and how soon fresh samples see most rows."""

import numpy as np

from sureness._core.text import counted
from sureness._drawing import marks
from sureness._drawing.chart import Chart, NothingToDraw, Spec, name
from sureness._drawing.colours import BLUE, INK, RED
from sureness._drawing.figures import Figures, drawings_of
from sureness._drawing.limits import evenly
from sureness.entropy.coverage import expected_coverage
from sureness.entropy.result import EstimateResult

MOST_CLASSES = 20
MOST_BINS = 300


def figures(result: EstimateResult) -> Figures:
    if result.clinical is not None:
        return Figures(drawings_of(result, clinical_criteria))
    return Figures(drawings_of(result, entropy_bins, coverage))


def clinical_criteria(result: EstimateResult) -> Chart:
    if result.clinical is None:
        raise NothingToDraw("This result has no clinical size.")
    criteria, most = result.clinical.criteria, result.clinical.rows
    rows, places = [criterion.rows for criterion in criteria], list(range(len(criteria)))
    texts = [counted(count, "row") for count in rows]
    bars = marks.bars(rows, places, "Rows", BLUE, texts, orientation="h", width=0.25, text=texts)
    traces = [bars | {"textposition": "outside", "showlegend": False}]
    if have := result.data.rows:
        traces.append(marks.upright(have, [-1, len(rows)], f"Your {counted(have, 'row')}"))
    return Chart(
        title="The rows that each criterion asks for",
        caption="A study must meet them all, so the longest bar is the size to plan on.",
        traces=traces,
        layout=marks.lanes([criterion.meaning for criterion in criteria])
        | {"xaxis": marks.axis("Rows", range=[0, 1.3 * max(most, have)])},
        height=130 + 60 * len(rows),
    )


def entropy_bins(result: EstimateResult) -> Chart:
    if not result.data.rows:
        raise NothingToDraw("This result was made without a label.")
    return _classes(result) if result.bins is None else _bins(result)


def _caption(result: EstimateResult, parts: str) -> str:
    return (
        f"The more evenly the rows spread over many {parts}, the higher the entropy. Here it is "
        f"{result.entropy:.2%}, and that share of the rows is the estimate."
    )


def _classes(result: EstimateResult) -> Chart:
    names = list(result.data.classes)
    order = np.argsort(-result.counts, kind="stable")[:MOST_CLASSES]
    counts, places = result.counts[order], np.arange(len(order))
    hover = [f"{name(names[i])}: {counted(result.counts[i], 'row')}" for i in order]
    shares: Spec = {
        "text": [f"{count / result.data.rows:.1%}" for count in counts],
        "textposition": "outside",
    }
    of_label = f" of {result.data.label}" * (result.data.label.lower() not in ("class", "classes"))
    left_out = f"These are the {len(order)} largest of {len(names):,} classes."
    return Chart(
        title=f"Rows in each class{of_label}",
        caption=_caption(result, "classes"),
        note=left_out if len(order) < len(names) else "",
        traces=[marks.bars(counts, places, "Rows", BLUE, hover, orientation="h", **shares)],
        layout={
            "xaxis": marks.axis(
                "Rows", range=[0, 1.25 * counts.max()], **marks.whole_ticks(counts.max())
            ),
            "yaxis": marks.named_axis([name(names[i]) for i in order]),
            "margin": {"t": 4},
            "showlegend": False,
        },
        height=max(160, 70 + min(44 * len(order), 160 + 18 * len(order))),
        wide=True,
    )


def _bins(result: EstimateResult) -> Chart:
    """Without `edges`, which give away the least and greatest label, bins go by their number."""
    count = len(result.counts)
    edges = np.arange(count + 1) + 0.5 if result.edges is None else result.edges
    merged = -(-count // MOST_BINS)
    starts = np.arange(0, count, merged)
    rows = np.add.reduceat(result.counts, starts)
    low, high = edges[starts], edges[np.r_[starts[1:], count]]
    hover = [
        ("" if result.edges is None else f"{a:.6g} to {b:.6g}: ") + counted(n, "row")
        for a, b, n in zip(low, high, rows, strict=True)
    ]
    width = np.where(high > low, high - low, 1)
    trace = marks.bars((low + high) / 2, rows, "Rows", BLUE, hover, width=width)
    if len(rows) > 80:
        trace["marker"]["line"]["width"] = 0
    label = name(result.data.label)
    return Chart(
        title=f"Rows in each bin of {result.data.label}",
        caption=_caption(result, "bins"),
        note=f"Each bar joins {merged:,} of the {count:,} bins." if merged > 1 else "",
        traces=[trace],
        layout={
            "xaxis": marks.axis(
                f"Bin of {label}" if result.edges is None else label, showgrid=False
            ),
            "yaxis": marks.axis("Rows", **marks.whole_ticks(rows.max())),
            "margin": {"t": 8},
            "showlegend": False,
        },
        wide=True,
    )


def coverage(result: EstimateResult) -> Chart:
    plan, rows = result.coverage, result.data.rows
    if plan is None:
        raise NothingToDraw("This result was made without a label.")
    x = evenly(2 * plan.generations + 2, 200)
    y = [expected_coverage(plan.cases, rows, int(generations)) for generations in x]
    goal = f"{plan.goal * 100:g}% after {counted(plan.generations, 'generation')}"
    reached = expected_coverage(plan.cases, rows, plan.generations)
    return Chart(
        title="Coverage by generation",
        caption=(
            f"The expected share of all rows seen, if each generation draws "
            f"{counted(plan.cases, 'fresh case')}."
        ),
        traces=[
            marks.line(
                x[[0, -1]], [plan.goal] * 2, "", INK, width=1, dash="dash", showlegend=False
            ),
            marks.line(x, y, "Rows seen", BLUE, hover="Generation %{x:,}: %{y:.1%} seen"),
            marks.dots([plan.generations], [reached], goal, RED, symbol="diamond", size=13),
        ],
        layout={
            "xaxis": marks.axis("Generations", **marks.whole_ticks(x[-1])),
            "yaxis": marks.share_axis("Rows seen"),
        },
        height=320,
    )
