"""Recall, specificity and precision against the cut-off."""

import numpy as np

from sureness._drawing import marks
from sureness._drawing.chart import Chart, NothingToDraw
from sureness._drawing.colours import series
from sureness._measure.result import MeasureResult

# A cut-off under this probability is drawn on a log axis.
SMALL_CUTOFF = 0.15


def cutoffs(result: MeasureResult) -> Chart:
    if result.plan is None or (point := result.plan.operating_point) is None:
        raise NothingToDraw("This result has no cut-off.")
    is_small = point.of_probability and 0 < point.cutoff < SMALL_CUTOFF
    shown = point.cutoffs >= (point.cutoff / 30 if is_small else -np.inf)
    traces = []
    for index, (rate, dash) in enumerate(
        {"recall": "solid", "specificity": "dash", "precision": "dot"}.items()
    ):
        values, hover = getattr(point, rate)[shown], f"Cut-off %{{x:.3g}}: {rate} %{{y:.1%}}"
        line = point.cutoffs[shown], values, rate.title(), series(index)[0]
        traces.append(marks.line(*line, width=2.5, dash=dash, hover=hover))
    traces.append(marks.upright(point.cutoff, [0, 1], f"Cut-off {point.cutoff:g}", "solid"))
    ticks = marks.log_ticks(point.cutoff / 30, 1) | {"tickformat": "~g"} if is_small else {}
    return Chart(
        title="What the cut-off trades",
        caption=f"A row is called {point.positive!r} from the cut-off on. These rows were left out "
        "of training, but they chose the cut-off, so the plan scores each at the others' choice.",
        traces=traces,
        layout={
            "xaxis": marks.axis(f"Cut-off on the {point.quantity}", **ticks),
            "yaxis": marks.share_axis("Share"),
        },
        height=360,
        wide=True,
    )
