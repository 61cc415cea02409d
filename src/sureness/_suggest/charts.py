"""The score by labels, and the classes found so far."""

import numpy as np

from sureness._core.shown_score import ShownScore
from sureness._core.text import counted
from sureness._drawing import marks
from sureness._drawing.chart import Chart, NothingToDraw, name
from sureness._drawing.colours import BLUE, INK, MUTED
from sureness._drawing.figures import Figures, drawings_of
from sureness._suggest.result import SuggestResult
from sureness._verify.charts import closing_interval

MOST_BARS = 15  # a convention


def figures(result: SuggestResult) -> Figures:
    return Figures(drawings_of(result, proof, score_by_labels, classes_found, class_sizes))


def proof(result: SuggestResult) -> Chart:
    caption = (
        "The frozen model's score on growing shares of the rows that were drawn for its proof."
    )
    return closing_interval(result.looks, result.scoring or "", result.threshold, caption)


def score_by_labels(result: SuggestResult) -> Chart:
    if result.score is None or result.scoring is None:
        raise NothingToDraw("There is no score yet.")
    span, last = (0, 1.04 * result.trained), [result.trained]
    shown, hover = ShownScore(result.scoring), "%{x:,} labels: %{y:.4~g}"
    traces = [
        marks.line(result.sizes, result.scores, shown.noun.capitalize(), BLUE, width=3, hover=hover)
        | {"mode": "lines+markers"}
    ]
    if result.interval is not None:
        low, high = result.interval
        bars = marks.error_bars([(low, result.score, high)], INK)
        text = [shown.within(result.score, result.interval)]
        now = "In its proof" if result.checked else "Now, with its interval"
        traces.append(marks.dots(last, [result.score], now, INK, size=11, error_y=bars, hover=text))
    if result.threshold is not None:
        traces.append(marks.level(span, result.threshold, "Target", shown))
    drawn = [*result.scores, *(result.interval or ())]
    drawn += [] if result.threshold is None else [result.threshold]
    floor = min(-0.1 * abs(result.score), result.score - 3 * (np.nanmax(drawn) - result.score))
    limits = (floor, float(np.nanmax(drawn)) + 0.05) if np.nanmin(drawn) < floor else None
    kind = "test row" if result.tested else "random row"
    return Chart(
        title="The score, by labels",
        caption="A model of the first so many training labels, scored on today's "
        f"{counted(result.tested or result.audited, kind)}.",
        note=marks.cut_off(limits, shown),
        traces=traces,
        layout={
            "xaxis": marks.axis("Training labels", range=list(span)),
            "yaxis": marks.score_axis(shown, f"the {kind}s", limits),
        },
        wide=True,
    )


def classes_found(result: SuggestResult) -> Chart:
    if not result.first_seen:
        raise NothingToDraw("No class has been found yet.")
    names, counts = zip(*sorted(result.first_seen.items(), key=lambda pair: pair[1]), strict=True)
    x, y = [0, *counts, result.labelled], [0, *range(1, len(names) + 1), len(names)]
    hover = ["", *(f"{name(c)}, at label {n:,}" for c, n in zip(names, counts, strict=True)), ""]
    return Chart(
        title="The classes found so far",
        caption="While this still rises, there are probably more to find.",
        traces=[marks.line(x, y, "Classes", BLUE, width=3, shape="hv", hover=hover)],
        layout={
            "xaxis": marks.axis("Labels"),
            "yaxis": marks.axis("Classes", rangemode="tozero", **marks.whole_ticks(len(names))),
            "showlegend": False,
        },
    )


def class_sizes(result: SuggestResult) -> Chart:
    if not result.class_counts:
        raise NothingToDraw("No class has been found yet.")
    rarest = sorted(result.class_counts.items(), key=lambda pair: pair[1])[:MOST_BARS]
    names, counts = [name(label) for label, _ in rarest], [count for _, count in rarest]
    hover = [f"{label}: {count:,}" for label, count in zip(names, counts, strict=True)]
    hidden = len(result.class_counts) - len(rarest)
    return Chart(
        title="Labels of each class",
        caption="The rarest come first. A misspelled class shows up here.",
        note=f"The {hidden:,} commonest are left out." * bool(hidden),
        traces=[
            marks.bars(counts, list(range(len(names))), "Labels", MUTED, hover, orientation="h")
        ],
        layout={
            "xaxis": marks.axis("Labels", **marks.whole_ticks(max(counts))),
            "yaxis": marks.named_axis(names),
            "showlegend": False,
        },
    )
