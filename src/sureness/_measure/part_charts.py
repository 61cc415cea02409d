"""Each part's score and chance, and what more of its rows would bring."""

from sureness._core.shown_score import ShownScore
from sureness._core.text import counted, odds
from sureness._curves.plan import Part
from sureness._curves.purchase_words import chance_now
from sureness._drawing import marks
from sureness._drawing.chart import Chart, NothingToDraw, literal, name
from sureness._drawing.colours import MUTED, series
from sureness._measure.result import MeasureResult

MOST_LANES = 12


def parts(result: MeasureResult) -> Chart:
    # As in the headline and the table, a cut-off that is advised counts as moved.
    moved = result.plan.at_cutoff if result.plan else None
    plan = moved or result.plan
    scored = [part for part in (plan.parts if plan else ()) if part.score is not None]
    if plan is None or not scored:
        raise NothingToDraw("This result has no parts with a score.")
    shown = sorted(scored, key=lambda part: (not part.is_judged, part.score))[:MOST_LANES]
    meets, short = f"Meets it {odds(plan.assurance)}", "Holds it back"
    styles = {
        "Score" if plan.made_up else meets: (series(0)[0], "circle"),
        short: (series(1)[0], "diamond"),
        "Too small to judge": (MUTED, "circle-open"),
    }
    kinds = [
        2 if not part.is_judged else int(not plan.made_up and part.plan.verdict != "enough")
        for part in shown
    ]
    traces, score = [], ShownScore("recall" if plan.by == "class" else result.scoring)
    for kind, (label, (colour, symbol)) in enumerate(styles.items()):
        if lanes := [lane for lane, each in enumerate(kinds) if each == kind]:
            scores = [shown[lane].score for lane in lanes]
            hover = [
                f"{name(shown[lane].name)}: {score.figure(shown[lane].score)}" for lane in lanes
            ]
            traces.append(
                marks.dots(scores, lanes, label, colour, symbol=symbol, size=12, hover=hover)
            )
    marked = [part.score or 0 for part in shown]
    if isinstance(result.target, float) and not plan.made_up:
        span = [-1, len(shown)]
        traces.append(marks.upright(result.target, span, f"Target {score.figure(result.target)}"))
        marked.append(result.target)
    margin = (max(marked) - min(marked)) / 10 or 0.01
    limits = min(marked) - margin, max(marked) + margin
    names = [_label(part, with_chance=part.is_judged and not plan.made_up) for part in shown]
    rest = len(scored) - len(shown)
    return Chart(
        title=f"The {score.noun} in each {plan.by}",
        caption=f"What the model of all {plan._your} rows scores on each part's new rows"
        + " at the moved cut-off" * (moved is not None)
        + ("." if plan.made_up else ", and the chance that this meets the target."),
        note=f"The {counted(rest, 'other')} are in the table. " * bool(rest),
        traces=traces,
        layout={
            "xaxis": marks.score_axis(score, "rows left out of training", limits),
            **marks.lanes(names),
        },
        height=240,
        wide=True,
    )


def _label(part: Part, with_chance: bool) -> str:
    chance = f", chance {chance_now(part.plan)}" if with_chance else ""
    return f"{name(part.name)} ({counted(part.rows, 'row')}{literal(chance)})"
