"""The subset and the pool on the pool's first two principal axes."""

import numpy as np

from sureness._core.result import Result
from sureness._core.rows import FloatArray
from sureness._drawing import marks
from sureness._drawing.chart import Chart, Spec, name
from sureness._drawing.colours import INK, SYMBOLS
from sureness._drawing.row_view import Focus, RowView, encoded, row_name, rows_of


def pca(result: Result, focus: Focus) -> Chart:
    view = rows_of(result, focus)
    points, shares = principal_plane(view)
    points = points.round(5)
    subset = view.in_subset.any()
    few = view.in_subset.sum() <= 300
    strong = {"size": 10, "outline": {"color": INK, "width": 0.8}} if few else {"size": 7}
    behind: list[Spec] = []
    in_front: list[Spec] = []
    for group, colour in enumerate(view.colours):
        label, members = name(view.group_names[group]), view.groups == group
        for layer, rows, style in (
            (behind, members & ~view.in_subset, {"size": 7, "opacity": 0.35 if subset else 0.7}),
            (in_front, members & view.in_subset, strong),
        ):
            if rows.any():
                more: Spec = {
                    "symbol": SYMBOLS[group],
                    "customdata": [row_name(result, at) for at in view.positions[rows]],
                    "hover": f"{label}<br>Row %{{customdata}}",
                    "legendgroup": str(group),
                    "legendrank": group,
                    "showlegend": layer is in_front or not (members & view.in_subset).any(),
                }
                x, y = points[rows].T
                layer.append(marks.dots(x, y, label, colour, **more | style))
    caption = "The rows, flattened to the two directions in which the pool varies most."
    if subset:
        caption += (
            f" {focus.about} Rings and stars are each colour's centroids, and the large black "
            "ones those of all rows. The closer a pair, the more alike they are in this view."
        )
    note = view.note
    if len(view.columns) < result.data.attributes:
        note += f" The view rests on {len(view.columns)} of {result.data.attributes:,} columns."
    titles = [f"Component {i + 1} ({share:.0%} of the variance)" for i, share in enumerate(shares)]
    return Chart(
        title=f"{focus.name} and pool, by PCA" if subset else "The pool, by PCA",
        caption=caption,
        note=note.strip(),
        traces=[*behind, *in_front, *_centroids(view, points, focus.name)],
        layout={"xaxis": marks.axis(titles[0]), "yaxis": marks.axis(titles[1])},
        height=500,
        wide=True,
    )


def principal_plane(view: RowView) -> tuple[FloatArray, FloatArray]:
    """Return each row on the pool's first two principal axes, and their shares of its variance."""
    table = np.hstack([*map(encoded, view.columns), np.zeros((len(view.groups), 1))])
    fair = view.in_pool if view.in_pool.any() else view.in_subset
    table -= table[fair].mean(axis=0)
    variances, axes = np.linalg.eigh(table[fair].T @ table[fair])
    axes = axes[:, :-3:-1]
    axes *= np.sign(axes[np.abs(axes).argmax(axis=0), [0, 1]])  # the same picture on every machine
    return table @ axes, np.maximum(variances[:-3:-1], 0) / max(variances.sum(), 1e-300)


def _centroids(view: RowView, points: np.ndarray, subset_name: str) -> list[Spec]:
    """Return the centroids of pool and subset: overall in ink, and of each class in its colour."""
    traces = []
    for label, rows, symbol, size in (
        ("Pool", view.in_pool, "circle", 18),
        (subset_name, view.in_subset, "star-diamond", 16),
    ):
        parts = [(INK, "All rows", rows)] + [
            (colour, name(view.group_names[group]), rows & (view.groups == group))
            for group, colour in enumerate(view.colours)
        ]
        parts = [part for part in parts if part[2].any()]
        if parts:
            x, y = np.array([points[members].mean(axis=0) for *_, members in parts]).T
            hover = [f"{label} centroid<br>{group}" for _, group, _ in parts]
            trace = marks.dots(x, y, f"{label} centroids", INK, symbol=symbol, hover=hover)
            colours = [colour for colour, *_ in parts]
            trace["marker"] |= (
                {"color": "rgba(255,255,255,0.85)", "line": {"color": colours, "width": 3}}
                if symbol == "circle"
                else {"color": colours, "line": {"color": INK, "width": 1.5}}
            ) | {"size": [size + 6] + [size] * (len(parts) - 1), "opacity": 1}
            traces.append(trace)
    return traces
