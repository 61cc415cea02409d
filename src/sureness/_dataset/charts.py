"""Where a data set's labels come from, and how sure those are that no person gave."""

import numpy as np

from sureness._dataset.result import LabelsResult
from sureness._drawing import marks
from sureness._drawing.chart import Chart, NothingToDraw
from sureness._drawing.colours import BLUE, MUTED
from sureness._drawing.figures import Figures, drawings_of

_SOURCES = {"person": "People", "machine": "The machine", "model": "The model"}


def figures(result: LabelsResult) -> Figures:
    return Figures(drawings_of(result, sources, confidences))


def sources(result: LabelsResult) -> Chart:
    if not (counts := {_SOURCES[name]: n for name, n in result.sources.items() if n}):
        raise NothingToDraw("No row has a label yet.")
    hover, places = [f"{name}: {n:,}" for name, n in counts.items()], list(range(len(counts)))
    return Chart(
        title="Who gave the labels",
        caption="A label is the machine's where the model agrees with it.",
        traces=[marks.bars(list(counts.values()), places, "Labels", BLUE, hover, orientation="h")],
        layout={
            "xaxis": marks.axis("Labels", **marks.whole_ticks(max(counts.values()))),
            "yaxis": marks.named_axis(list(counts)),
            "showlegend": False,
        },
        height=240,
    )


def confidences(result: LabelsResult) -> Chart:
    if not any(counts := result.confidences):
        raise NothingToDraw("Every label is a person's.")
    middles = (np.arange(len(counts)) + 0.5) / len(counts)
    hover = [f"About {middle:.0%}: {n:,}" for middle, n in zip(middles, counts, strict=True)]
    return Chart(
        title="How sure the other labels are",
        caption="Each label's chance of being right, as people's labels suggest. The guarantee "
        "doesn't rest on it.",
        traces=[marks.bars(middles.tolist(), list(counts), "Labels", MUTED, hover)],
        layout={
            "xaxis": marks.axis("Confidence", range=[0, 1.04], tickformat=".0%"),
            "yaxis": marks.axis("Labels", **marks.whole_ticks(max(counts))),
            "showlegend": False,
        },
    )
