"""The interval as it closes, the classes, and the models."""

from collections.abc import Sequence

import numpy as np

from sureness._core.shown_score import ShownScore
from sureness._core.text import odds
from sureness._drawing import marks
from sureness._drawing.chart import Chart, NothingToDraw, Spec, name
from sureness._drawing.colours import BLUE, INK, ORANGE
from sureness._drawing.figures import Figures, drawings_of
from sureness._verify.result import Interval, Look, VerifyResult

MOST_CLASSES = 15  # a convention


def figures(result: VerifyResult) -> Figures:
    return Figures(drawings_of(result, interval_by_labels, models, classes))


def interval_by_labels(result: VerifyResult) -> Chart:
    holds = "The interval holds" if result.goal is None else "Each end holds, at all sizes at once,"
    caption = f"The score on growing shares of the checked rows. {holds} {odds(result.assurance)}."
    return closing_interval(result.looks, result.scoring, result.threshold, caption)


def closing_interval(
    looks: Sequence[Look], scoring: str, threshold: float | None, caption: str
) -> Chart:
    if len(looks) < 2:
        raise NothingToDraw("There are too few labels to show the interval closing.")
    shown, labels = ShownScore(scoring), np.array([look.labels for look in looks])
    low, score, high = np.array([(a.interval[0], a.score, a.interval[1]) for a in looks]).T
    hover = [f"{a.labels:,} labels: {shown.within(a.score, a.interval)}" for a in looks]
    span = 0, 1.03 * labels[-1]
    traces = [
        marks.band(labels, low, high, "Interval", BLUE),
        marks.line(labels, score, shown.noun.capitalize(), BLUE, width=3, hover=hover)
        | {"mode": "lines+markers"},
    ]
    if threshold is not None:
        traces.append(marks.level(span, threshold, "Target", shown))
    return Chart(
        title="The interval, as labels come in",
        caption=caption,
        traces=traces,
        layout={
            "xaxis": marks.axis("Checked rows", range=list(span)),
            "yaxis": marks.score_axis(shown, "those rows"),
        },
        wide=True,
    )


def _whiskers(
    values: Sequence[tuple[float | None, Interval | None]],
    label: str,
    shown: ShownScore,
    colour: str,
    shift: float,
) -> Spec:
    known = [(at, value, ends) for at, (value, ends) in enumerate(values) if value is not None]
    spans = [(min(ends or [value]), value, max(ends or [value])) for _, value, ends in known]
    return marks.dots(
        [value for _, value, _ in known],
        [at + shift for at, _, _ in known],
        label,
        colour,
        error_x=marks.error_bars(spans, colour),
        hover=[f"{label} {shown.within(value, ends)}" for _, value, ends in known],
    )


def models(result: VerifyResult) -> Chart:
    if (found := result.comparison) is None:
        raise NothingToDraw("There is only one model.")
    shown = ShownScore(result.scoring)
    names = sorted(found.scores, key=lambda each: -found.scores[each])
    values = [(found.scores[each], found.intervals[each]) for each in names]
    return Chart(
        title="The models",
        caption="They share their rows, so a lead may be sure though the intervals overlap.",
        traces=[_whiskers(values, shown.noun.capitalize(), shown, INK, 0)],
        layout={"xaxis": marks.score_axis(shown, "the checked rows"), "showlegend": False}
        | marks.lanes([name(each) for each in names]),
        height=max(260, 110 + 60 * len(names)),
    )


def classes(result: VerifyResult) -> Chart:
    if not (shown := result.by_class[:MOST_CLASSES]):
        raise NothingToDraw("There are no classes to show.")
    hidden = len(result.by_class) - len(shown)
    recalls = [(each.recall, each.recall_interval) for each in shown]
    precisions = [(each.precision, each.precision_interval) for each in shown]
    return Chart(
        title="Each class",
        caption="Recall is the share of a class that is found, and precision the share of its "
        "predictions that is right. The most surely weak recall comes first.",
        note=f"{hidden:,} other classes are left out." * bool(hidden),
        traces=[
            _whiskers(recalls, "Recall", ShownScore(), BLUE, 0),
            _whiskers(precisions, "Precision", ShownScore(), ORANGE, 0.2),
        ],
        layout={"xaxis": marks.share_axis("Share")} | marks.lanes([name(c.name) for c in shown]),
        height=max(300, 130 + 58 * len(shown)),
    )
