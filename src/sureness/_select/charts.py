"""The figures of a selection: its search, its test scores and its mix, and tables of rows."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from sureness._core.rows import FloatArray, IntArray
from sureness._core.shown_score import ShownScore
from sureness._core.text import counted, odds
from sureness._drawing import marks
from sureness._drawing.chart import Chart, NothingToDraw, Spec, literal, name
from sureness._drawing.colours import BLUE, FAINT, INK, MUTED, SYMBOLS, series
from sureness._drawing.figures import Figures, RowTable, drawings_of, row_drawings
from sureness._drawing.limits import score_limits, thinned
from sureness._drawing.row_view import PALE, Focus
from sureness._select.cells import LONGEST_CELL, beside
from sureness._select.result import SelectResult, Suspects, Trace

MOST_SIZES = 300
MOST_CLASSES = 12
# Past this many, a stage's markers hide its line.
MOST_MARKERS = 40


def figures(result: SelectResult) -> Figures:
    about = f"Strong colours are the {counted(result.rows, 'chosen row')}; {PALE}"
    focus = Focus(subset=result.subset, pool=result.pool, about=about)
    drawings = drawings_of(result, beside_random, search, scores, shares)
    drawings += row_drawings(result, focus)
    return Figures(drawings, focus, tables=row_tables(result))


def beside_random(result: SelectResult) -> Chart:
    plan = result.plan
    if plan is None or not plan.chances:
        raise NothingToDraw("Only a promise with a plan has a safe random subset to draw.")
    ends = result.rows, plan.rows or plan.rows_at_hand
    least = max(min(ends) // 2, plan.chances[0].rows)
    most = min(2 * max(ends), plan.chances[-1].rows)
    sizes = np.unique(np.geomspace(least, most, 80).round())
    chances = np.array(list(map(plan.chance_at, sizes.tolist())))
    span, level = [min(least, result.rows), max(most, result.rows)], plan.assurance
    traces = [marks.line(span, [level] * 2, odds(level), MUTED, width=1, dash="dot")]
    for part, dash in (
        (sizes <= plan.measured_rows, "solid"),
        (sizes > plan.measured_rows, "dash"),
    ):
        part[:-1] |= part[1:] & (dash == "dash")  # so that the two lines meet
        style: Spec = {
            "dash": dash,
            "showlegend": dash == "solid",
            "hover": "%{x:,} rows: %{y:.0%}",
        }
        traces.append(marks.line(sizes[part], chances[part], "Random rows", INK, **style))
    if plan.rows is not None:
        text = f"Safe at random: {counted(plan.rows, 'row')}"
        ring: Spec = {"symbol": "circle-open", "size": 20, "legendrank": 2}
        traces.append(marks.dots([plan.rows], [level], text, INK, hover=[text], **ring))
    promised = result.reached and result.verdict not in ("missed", "no-signal")
    if promised:
        text = f"Kept: {counted(result.rows, 'row')}"
        dot: Spec = {"size": 13, "legendrank": 1}
        traces.append(marks.dots([result.rows], [level], text, BLUE, hover=[text], **dot))
    mark = " The kept rows are measured against the pool alone." * (promised and plan.relative)
    return Chart(
        title="The subset beside a safe random one" if promised else "What random rows would take",
        caption=(
            f"How often, with that many random rows, {result.model} {plan.goal} on new data."
            + " The dashed end is a forecast." * (most > plan.measured_rows)
            + " The kept rows stand at their promised chance." * promised
            + mark
        ),
        traces=traces,
        layout={
            "xaxis": marks.rows_axis(span[0], span[1], "Rows", log=True),
            "yaxis": marks.share_axis("Chance"),
        },
        height=360,
        wide=True,
    )


def search(result: SelectResult) -> Chart:
    stages = _best_by_size(result.trace)
    if not stages:
        raise NothingToDraw("The search scored no subset, so there is nothing to draw.")
    traces, drawn, score = [], 0, ShownScore(result.scoring)
    for index, (stage, (sizes, scores)) in enumerate(stages.items()):
        shown, label = thinned(len(sizes), MOST_SIZES), name(stage)
        drawn += len(shown)
        hover = f"{label}<br>{marks.ROWS_AND_SCORE}"
        trace = marks.line(sizes[shown], scores[shown], label, series(index)[0], hover=hover)
        trace["marker"] = {"symbol": SYMBOLS[index % len(SYMBOLS)], "size": 7}
        trace["marker"]["maxdisplayed"] = MOST_MARKERS * (len(shown) > MOST_MARKERS)
        traces.append(trace | {"mode": "lines+markers"})
    sizes, scores = (np.concatenate(part) for part in zip(*stages.values(), strict=True))
    span = min(sizes.min(), result.rows), max(sizes.max(), result.rows)
    levels = result.threshold, result.full_validation_score
    limits = score_limits(scores, (*levels, result.validation_score))
    chosen: Spec = {"symbol": "circle-open", "size": 20, "hover": marks.ROWS_AND_SCORE}
    label = f"Chosen: {counted(result.rows, 'row')}"
    return Chart(
        title="The search for a small subset",
        caption=(
            "The best subset that each strategy tried at each size; "
            f"{'lower' if score.is_error else 'higher'} and further left is better. The validation "
            "rows judged them all, so they flatter the winner."
        ),
        note=marks.sampled(drawn, len(sizes), "sizes") + marks.cut_off(limits, score),
        traces=[
            *traces,
            *marks.target_levels(span, levels[:1], score, levels[1]),
            marks.dots([result.rows], [result.validation_score], label, INK, **chosen),
        ],
        layout={
            "xaxis": marks.rows_axis(*span, "Rows in the subset", log=True),
            "yaxis": marks.score_axis(score, "validation rows", limits),
        },
        height=420,
        wide=True,
    )


def scores(result: SelectResult) -> Chart:
    if result.test_score is None:
        raise NothingToDraw("The test rows could not be scored, so there is nothing to draw.")
    shown, random = ShownScore(result.scoring), {result.rows: result.same_size_test_score}
    if result.random_rows is not None:
        random[result.random_rows] = result.random_test_score
    random.pop(result.pool_rows, None)
    entries = [
        (f"The {counted(result.rows, 'row')} chosen", result.test_score),
        *((f"{counted(rows, 'row')} at random", random[rows]) for rows in sorted(random)),
        (f"The full pool of {result.pool_rows:,}", result.full_test_score),
    ]
    labels, x = zip(*((label, score) for label, score in entries if score is not None), strict=True)
    own = marks.dots(x[:1], [0], "Subset", BLUE, size=13, hover="%{x:.4~g}", showlegend=False)
    if result.test_interval is not None:
        low, high = result.test_interval
        own["error_x"] = marks.error_bars([(low, x[0], high)], BLUE)
        own |= {"name": "With its 95% interval", "showlegend": True}
    style: Spec = {"size": 13, "hover": "%{x:.4~g}", "showlegend": False}
    traces = [own, marks.dots(x[1:], np.arange(1, len(x)), "Others", MUTED, **style)]
    if isinstance(result.target, float):
        label = f"Target {shown.figure(result.target)}"
        traces.append(marks.upright(result.target, (-1, len(x)), label))
    words = [
        f"{label}  <b>{shown.figure(score)}</b>" for label, score in zip(labels, x, strict=True)
    ]
    return Chart(
        title=f"The subset on {'the test' if result.by_plan else 'untouched'} rows",
        caption=(
            f"Each is a fresh fit, scored on {counted(result.test_rows, 'test row')} that "
            + ("also served the plan." if result.by_plan else "had no part in the search.")
        ),
        traces=traces,
        layout={"xaxis": marks.score_axis(shown, "test rows"), **marks.lanes(words)},
    )


def shares(result: SelectResult) -> Chart:
    drift, label = result.drift, result.data.label
    moved = np.argsort(-np.abs(drift.subset_shares - drift.pool_shares), kind="stable")
    shown, traces = np.sort(moved[:MOST_CLASSES]), []
    places = np.arange(len(shown))
    for side, colour, values in (
        ("Pool", FAINT, drift.pool_shares),
        ("Subset", BLUE, drift.subset_shares),
    ):
        hover = [f"{name(drift.classes[i])}: {values[i]:.1%} of the {side.lower()}" for i in shown]
        traces.append(marks.bars(values[shown], places, side, colour, hover, orientation="h"))
    left_out = f"Of {len(moved):,} classes, these are the {len(shown)} that move most."
    return Chart(
        title=f"The mix of {label} in subset and pool",
        caption="A subset with another mix may suit this model and mislead another.",
        note=left_out if len(shown) < len(moved) else "",
        traces=traces,
        layout={
            "bargap": 0.55 if len(shown) < 4 else 0.25,
            "xaxis": marks.axis("Share of rows", tickformat=".3~%"),
            "yaxis": marks.named_axis([literal(drift.classes[i], 24) for i in shown]),
        },
    )


def _best_by_size(trace: Trace) -> dict[str, tuple[IntArray, FloatArray]]:
    """Return, for each stage of a selection's search, its sizes and the best score at each."""
    tried = pd.DataFrame({"stage": trace.stages, "rows": trace.rows, "score": trace.scores})
    tried = tried[(tried["stage"] != "full") & np.isfinite(tried["score"])]
    stages = {}
    for stage, subsets in tried.groupby("stage", sort=False):
        best = subsets.groupby("rows")["score"].max()
        stages[str(stage)] = best.index.to_numpy(), best.to_numpy()
    return stages


def row_tables(result: SelectResult) -> list[Callable[[], RowTable]]:
    tables: list[Callable[[], RowTable]] = [partial(_kept, result)] if result.subset_labels else []
    if result.suspects is not None and result.suspects.found:
        tables.append(partial(_suspects, result, result.suspects))
    return tables


def _kept(result: SelectResult) -> RowTable:
    frame = pd.DataFrame({"Row": result.subset_names, "Given label": result.subset_labels})
    about = "The rows to train on."
    if result.suspects is not None:
        doubted = result.suspects.positions.tolist(), result.suspects.predicted
        likely = dict(zip(*doubted, strict=True))
        given = zip(result.subset.tolist(), result.subset_labels, strict=True)
        frame["Likely label"] = [likely.get(position, label) for position, label in given]
        about += " The likely label is the given one, unless the row is a suspect."
    table = RowTable("The kept rows", about, frame, result.rows, "kept-rows.csv")
    return _with_cells(table, result, result.subset, "kept.csv")


def _suspects(result: SelectResult, suspects: Suspects) -> RowTable:
    frame = pd.DataFrame(
        {
            "Row": suspects.names,
            "Given label": suspects.labels,
            "Likely label": suspects.predicted,
            "Doubt": suspects.doubt.round(2),
            "Kept": np.where(np.isin(suspects.positions, result.subset), "yes", "no"),
        }
    )
    doubt = "its lead over the given one" if result.data.classes else "the miss, in typical misses"
    about = f"The likely label comes from a model that never saw the row. Doubt is {doubt}."
    table = RowTable("Rows whose labels look wrong", about, frame, suspects.found, "suspects.csv")
    return _with_cells(table, result, suspects.positions, "suspects.csv")


def _with_cells(table: RowTable, result: SelectResult, rows: IntArray, whole_in: str) -> RowTable:
    if (cells := result.cells) is None or not cells.columns:
        return table
    shown, cuts = cells.at(rows), ""
    if cells.left_off:
        width = len(cells.columns) + cells.left_off
        cuts += f" Of {width:,} columns, these are the {len(cells.columns)} with most to read."
    if any(shown[column].str.len().max() == LONGEST_CELL for column in shown):
        cuts += f" A text is cut at {LONGEST_CELL} characters."
    if cuts and result.command:
        cuts += f" The folder's {whole_in} has the rows whole."
    return table._replace(frame=beside(table.frame, shown), about=table.about + cuts)
