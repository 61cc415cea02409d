"""The score on the next period, by how many of the newest rows were trained on."""

import numpy as np

from sureness._core.shown_score import ShownScore
from sureness._core.text import counted
from sureness._curves.history import TimeHistory, lead_error
from sureness._curves.words import span_words
from sureness._drawing import marks
from sureness._drawing.chart import Chart, NothingToDraw, Spec, literal, name
from sureness._drawing.colours import MUTED, series, translucent
from sureness._drawing.limits import score_limits


def windows(histories: dict[str, TimeHistory | None], scoring: str) -> Chart:
    """Draw each model's history, given by its name."""
    known = {model: history for model, history in histories.items() if history is not None}
    if not known:
        raise NothingToDraw("Only a result with a time has a history to draw.")
    first, alone = next(iter(known.values())), len(known) == 1
    traces: list[Spec] = []
    shown = ShownScore(scoring)
    if alone:
        sizes, scores = marks.joined([first.sizes] * first.cuts), marks.joined(first.scores)
        traces.append(marks.line(sizes, scores, "Each period", translucent(MUTED, 0.25), width=1))
    for index, (model, history) in enumerate(known.items()):
        traces += _curve(history, "Mean" if alone else name(model), shown, series(index)[0], alone)
    means = np.concatenate([history.scores.mean(axis=0) for history in known.values()])
    limits = score_limits(first.scores if alone else means, [h.all_score for h in known.values()])
    return Chart(
        title="How much history to train on",
        caption="The score on the next period, by how many of the newest rows the model saw. The "
        "last point is all earlier rows."
        + " The band is two standard errors of a window's difference from the best."
        * alone,
        note=marks.cut_off(limits, shown),
        traces=traces,
        layout={
            "xaxis": marks.rows_axis(first.sizes[0], first.sizes[-1], "Newest rows", log=True),
            "yaxis": marks.score_axis(shown, "the next period", limits),
        },
        height=420,
        wide=True,
    )


def _curve(
    history: TimeHistory, label: str, shown: ShownScore, colour: str, alone: bool
) -> list[Spec]:
    mean, best = history.scores.mean(axis=0), history.sizes.searchsorted(history.best_rows)
    hover = []
    for place, size in enumerate(history.sizes):
        span = None if history.spans is None else span_words(history, history.spans[place])
        window = counted(size, "row") + (f", {span}" if span else "")
        hover.append(literal(window))
    chosen = f"Train on {hover[best]}"
    hover = [f"{window}: {shown.figure(score)}" for window, score in zip(hover, mean, strict=True)]
    traces = [
        marks.line(history.sizes, mean, label, colour, width=3, hover=hover),
        marks.dots(
            [history.best_rows],
            [history.best_score],
            chosen,
            colour,
            size=14,
            symbol="diamond",
            showlegend=alone,
        ),
    ]
    if alone and history.cuts > 1:
        error = 2 * lead_error(history.scores - history.scores[:, [best]])
        traces.insert(
            0, marks.band(history.sizes, mean - error, mean + error, "", colour, showlegend=False)
        )
    return traces
