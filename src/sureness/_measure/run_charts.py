"""The figures of one model's runs."""

import numpy as np

from sureness._core.shown_score import ShownScore
from sureness._core.text import counted, figure
from sureness._drawing import marks
from sureness._drawing.chart import Chart, NothingToDraw, Spec
from sureness._drawing.colours import BLUE, FAINT, INK, MUTED, ORANGE, RED, translucent
from sureness._drawing.limits import MOST_POINTS, evenly, score_limits, thinned
from sureness._drawing.row_view import row_name
from sureness._engine.runs import Run
from sureness._measure import chart_counts, chart_tracks
from sureness._measure.result import MeasureResult

MOST_DOTS = 2_000
MOST_RANKS = 600
MOST_POSITIONS = 5


def _which(run: Run) -> str:
    return f"Split {run.split}, run {run.number}"


def learning_curves(result: MeasureResult, most_points: int = MOST_POINTS) -> Chart:
    tracks = chart_tracks.tracks_of(result)
    if not tracks:
        raise NothingToDraw("There are no curves to draw: measure with curves=True.")
    drops = chart_tracks.drops_of(result, tracks)
    shown = chart_tracks.drawable(tracks, drops, result.typical_run, most_points)
    span = min(track.sizes[0] for track in shown), max(track.sizes[-1] for track in shown)
    scores = np.concatenate([track.scores for track in shown])
    marked = [min(track.scores.max() for track in shown), *(drop.score for drop in drops)]
    limits = score_limits(scores, (*result.thresholds, result.full_score, *marked))

    traces, score = _run_lines(shown, result.typical_run), ShownScore(result.scoring)
    traces += marks.target_levels(span, result.thresholds, score, result.full_score)
    way = "more and more" if result.direction == "add" else "fewer and fewer"
    caption = f"Each line is one run: the same model, fitted on {way} rows."
    if reached := [track.run for track in shown if track.run.status == "reached"]:
        traces.append(_crossings(reached, score))
        caption += " A dot marks the fewest rows with which it met the target."
    if drops:
        traces.append(_drops(result, drops))
        caption += " A triangle marks a sharp turn for the worse, which hints at noisy rows."
    # Where most runs stop early, a linear axis would squeeze them all against its left end.
    needed = result.rows_needed
    crowded = needed is not None and (needed.median or span[1]) < span[1] / 4
    steps = marks.sampled(len(scores), sum(len(track.sizes) for track in tracks), "steps")
    return Chart(
        title="Every run's learning curve",
        caption=caption,
        note=(marks.sampled(len(shown), len(tracks), "runs") or steps)
        + marks.cut_off(limits, score),
        traces=traces,
        layout={
            "xaxis": marks.rows_axis(*span, log=crowded),
            "yaxis": marks.score_axis(score, "test rows", limits),
        },
        height=420,
        wide=True,
    )


def _run_lines(tracks: list[chart_tracks.Track], typical: Run | None) -> list[Spec]:
    traces, hover = [], marks.ROWS_AND_SCORE
    for label, colour, reached in (("Reached", BLUE, True), ("Did not reach", ORANGE, False)):
        members = [track for track in tracks if (track.run.status == "reached") == reached]
        if not members:
            continue
        sizes = marks.joined(track.sizes for track in members)
        scores = marks.joined(track.scores for track in members)
        lines, key = marks.crowd(sizes, scores, len(members), label, colour, hover=hover)
        if all(len(track.sizes) == 1 for track in members):
            lines["mode"] = "markers"
        traces += [lines, key]
    if len(tracks) > 1:
        traces += [
            marks.line(t.sizes, t.scores, "Typical run", INK, hover=hover)
            for t in tracks
            if t.run is typical
        ]
    return traces


def _crossings(runs: list[Run], score: ShownScore) -> Spec:
    hover = [
        f"{_which(r)}<br>{counted(len(r.subset), 'row')}: {score.figure(r.score)}" for r in runs
    ]
    sizes, scores = [run.rows for run in runs], [run.score for run in runs]
    return marks.dots(sizes, scores, "Crossing", BLUE, hover=hover)


def _drops(result: MeasureResult, drops: list[chart_tracks.Drop]) -> Spec:
    hover = []
    for drop in drops:
        text = f"{_which(drop.run)}<br>Worse by {figure(drop.fall)} from {drop.before:,} to "
        text += counted(drop.after, "row")
        if 0 < len(drop.positions) <= MOST_POSITIONS:
            text += f"<br>Rows {', '.join(row_name(result, at) for at in drop.positions)}"
        hover.append(text)
    sizes, scores = [drop.after for drop in drops], [drop.score for drop in drops]
    return marks.dots(sizes, scores, "Drop", RED, symbol="triangle-down", size=11, hover=hover)


def rows_needed(result: MeasureResult) -> Chart:
    needed, runs = result.rows_needed, len(result.runs)
    if needed is None:
        raise NothingToDraw("No run reached the target, so there are no rows needed to draw.")
    bins = chart_counts.histogram(chart_counts.reached_rows(result))
    hover = [
        f"{'' if first == last else f'{first:,} to '}{counted(last, 'row')}: "
        f"{counted(count, 'run')}<br>{so_far / runs:.0%} of all runs are there by then"
        for first, last, count, so_far in zip(
            bins.first, bins.last, bins.counts, np.cumsum(bins.counts), strict=True
        )
    ]
    middles = (bins.first + bins.last) / 2
    traces = [
        marks.bars(middles, bins.counts, "Runs", BLUE, hover, width=bins.width, showlegend=False)
    ]
    missed = runs - bins.counts.sum()
    top = 1.08 * max(bins.counts.max(), missed, 3)
    for label, value, dash in (("Mean", needed.mean, "dash"), ("Median", needed.median, "dot")):
        if value is not None:
            label = f"{label} {value:,.1f}".removesuffix(".0")
            traces.append(marks.upright(value, (0, top), label, dash))
    room = bins.width * max(0.7, (6 - len(middles)) / 2)
    limits = [max(middles[0] - room, min(0, middles[0] - bins.width / 2)), middles[-1] + room]
    layout = {
        "xaxis": marks.axis(
            "Rows needed", range=limits, showgrid=False, **marks.whole_ticks(np.ptp(limits))
        ),
        "yaxis": marks.axis("Runs", range=[0, top], **marks.whole_ticks(top)),
    }
    caption = "How many rows each run needed. A wide spread means that it matters which rows."
    if missed:
        hover = [f"{counted(missed, 'run')} did not reach the target"]
        traces.append(
            marks.bars(
                ["Not<br>reached"], [missed], "", ORANGE, hover, xaxis="x2", showlegend=False
            )
        )
        layout["xaxis"]["domain"] = [0, 0.84]
        layout["xaxis2"] = {"domain": [0.9, 1], "anchor": "y", "fixedrange": True}
        caption += " The mean leaves out the runs that did not reach the target."
    return Chart(title="Rows needed", caption=caption, traces=traces, layout=layout)


def audit(result: MeasureResult) -> Chart:
    runs = [
        run
        for run in result.runs
        if run.status == "reached" and run.score is not None and run.audit_score is not None
    ]
    if not runs:
        raise NothingToDraw("No run both reached the target and left rows over for an audit.")
    shown = [runs[i] for i in evenly(len(runs), MOST_DOTS)]
    scores = np.array([(run.score, run.audit_score) for run in shown], dtype=float)
    room = 0.08 * (np.ptp(scores) or 0.1)
    span = [scores[:, 0].min() - room, scores[:, 0].max() + room]
    traces, score = [marks.line(span, span, "Equal", FAINT, width=1.5)], ShownScore(result.scoring)
    if len(set(result.thresholds)) == 1:
        traces += marks.target_levels(span, result.thresholds, score)
    for label, holds, colour, symbol in (
        ("Holds", True, BLUE, "circle"),
        ("Misses", False, RED, "x"),
        ("Not judged", None, MUTED, "square"),
    ):
        if members := [i for i, run in enumerate(shown) if run.audit_holds == holds]:
            hover = [
                f"{_which(run)}, {counted(len(run.subset), 'row')}<br>{score.figure(run.score)} "
                f"at the stop, {score.figure(run.audit_score)} on "
                f"{counted(run.audit_rows, 'audit row')}"
                for run in (shown[i] for i in members)
            ]
            x, y = scores[members].T
            traces.append(marks.dots(x, y, label, colour, symbol=symbol, opacity=0.75, hover=hover))
    audited = (
        "pool rows that the run never used"
        if result.direction == "add"
        else "the removed rows, which earlier steps trained on"
    )
    return Chart(
        title="Stopping score against audit",
        caption=(
            f"The test rows stopped each run, so they flatter it. The audit scores the same model "
            f"on {audited}. Points {'over' if score.is_error else 'under'} the grey line did "
            "worse there."
        ),
        note=marks.sampled(len(shown), len(runs), "runs"),
        traces=traces,
        layout={
            "xaxis": marks.score_axis(score, "test rows, at the stop"),
            "yaxis": marks.score_axis(score, "audit rows"),
        },
    )


def row_frequency(result: MeasureResult) -> Chart:
    """Rank the pool's rows, beside one draw of how they would rank if luck alone kept them."""
    if len(chart_counts.reached_rows(result)) < 2:
        raise NothingToDraw("How often a row was kept takes at least two runs that reached.")
    rows = result.row_frequency()
    rows = rows[rows["in_pool"] > 0].sort_values(["share", "kept"], ascending=False)
    kept, in_pool = rows["kept"].to_numpy(), rows["in_pool"].to_numpy()
    by_chance = np.random.default_rng(0).binomial(in_pool, kept.sum() / in_pool.sum()) / in_pool
    by_chance, shown = np.sort(by_chance)[::-1], thinned(len(rows), MOST_RANKS)
    hover = [
        f"Row {row_name(result, rows.index[i])}<br>Kept by {kept[i]:,} of "
        f"{counted(in_pool[i], 'run')}"
        for i in shown
    ]
    fill: Spec = {"fill": "tozeroy", "fillcolor": translucent(BLUE, 0.14)}
    return Chart(
        title="How often each row was kept",
        caption=(
            "Rows, ranked by the share of sufficient subsets that held them. Where the two lines "
            "agree, no row matters more than luck would make it."
        ),
        note=marks.sampled(len(shown), len(rows), "ranks"),
        traces=[
            marks.line(shown + 1, (kept / in_pool)[shown], "Kept", BLUE, hover=hover, **fill),
            marks.line(shown + 1, by_chance[shown], "By luck alone", INK, width=1.5, dash="dot"),
        ],
        layout={
            "xaxis": marks.rows_axis(1, len(rows), "Rank of the row"),
            "yaxis": marks.axis("Share of runs", tickformat=".0%", rangemode="tozero"),
        },
    )


def splits(result: MeasureResult) -> Chart:
    if not result.runs:
        raise NothingToDraw("No run finished, so there is nothing to draw.")
    numbers, score = [split.number for split in result.splits], ShownScore(result.scoring)
    shown = [result.runs[i] for i in evenly(len(result.runs), MOST_DOTS)]
    traces = []
    for label, colour, symbol, reached in (
        ("Reached", BLUE, "circle", True),
        ("Did not reach", ORANGE, "x", False),
    ):
        if runs := [run for run in shown if (run.status == "reached") == reached]:
            hover = [f"{_which(run)}: {run.status} at {score.figure(run.score)}" for run in runs]
            x, y = [run.split for run in runs], [run.score for run in runs]
            traces.append(marks.dots(x, y, label, colour, symbol=symbol, hover=hover))
    full = [split.full_score for split in result.splits]
    on_split = "Split %{x}: %{y:.4~g}"
    traces.append(
        marks.dots(numbers, full, "Full pool", INK, symbol="square-open", size=11, hover=on_split)
    )
    if any(threshold is not None for threshold in result.thresholds):
        edges = np.add.outer(numbers, [-0.5, 0.5]).ravel()
        levels = [threshold for threshold in result.thresholds for _ in range(2)]
        traces.insert(0, marks.line(edges, levels, "Target", INK, width=1.5, dash="dash"))
    return Chart(
        title="Where each split ended",
        caption=(
            "Each run's last score, beside what its split's whole pool scores. Where the full pool "
            "misses the target, only a lucky subset can pass."
        ),
        note=marks.sampled(len(shown), len(result.runs), "runs"),
        traces=traces,
        layout={
            "xaxis": marks.axis("Split", showgrid=False, **marks.whole_ticks(len(numbers))),
            "yaxis": marks.score_axis(score, "test rows"),
        },
    )
