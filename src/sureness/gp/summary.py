"""The results of `evolve` and `sweep` in plain words."""

from dataclasses import replace

from sureness._core.notices import Audience
from sureness._core.summary import Summary
from sureness._core.text import counted, duration
from sureness.gp.result import LOSS_NAMES, EvolveResult, SweepResult

_WIDEST_FORMULA = 54
_SAMPLING_WORDS = {
    "fresh": "drawn afresh each generation",
    "fixed": "drawn once at random",
    "critical": "at the curve's critical points, filled evenly",
    "informed": "that the population tells apart, chosen each generation",
    "adaptive": "drawn afresh each generation, adaptively",
}


def summarise(result: EvolveResult | SweepResult, audience: Audience) -> Summary:
    summary = _sweep(result) if isinstance(result, SweepResult) else _one_run(result, audience)
    partial = "Interrupted, so this is partial. " * result.interrupted
    return replace(summary, headline=partial + summary.headline)


def _one_run(result: EvolveResult, audience: Audience) -> Summary:
    held_out = "the given test rows" if result.data.test_rows else "rows held out at random"
    stops = {"generations": "", "exact": "; stopped since the fit is exact"}
    budget = stops.get(result.stopped_by, f"; stopped by {result.stopped_by}")
    programs = f" of {result.population_size:,} programs" * (result.search == "plain")
    choice = (
        f"the shortest within noise of the best on {counted(result.choosing_rows, 'training row')} "
        "that bred nothing; its constants were then fitted to all"
    )
    return Summary(
        headline=f"A formula of {counted(result.size, 'node')} scores {result.test_score:.4g} "
        f"({result.scoring}) on {counted(result.test_rows, 'test row')} that the run never saw.",
        lines=(
            f"{'f' if result.rules else result.data.label} = {result.expression}",
            *result.rules,
        ),
        table=_front_table(result, audience),
        facts=(
            ("Test score", f"{result.test_score:.4g}, on {held_out}"),
            (
                "Training score",
                f"{result.train_score:.4g}, on the {counted(result.train_rows, 'row')} that made "
                f"the formula ({LOSS_NAMES[result.loss]} {result.error:.4g})",
            ),
            *[("Choice", choice)] * bool(result.choosing_rows),
            ("Fitness cases", _cases_in_words(result)),
            ("Entropy estimate", f"{counted(result.entropy_rows, 'case')}, as a starting point"),
            (
                "Work",
                f"{counted(len(result.history.generation), 'generation')}{programs}, "
                f"{result.node_evaluations:,} node evaluations, {duration(result.seconds)}{budget}",
            ),
        ),
        notes=("Another seed finds another formula; trust what several agree on.",),
    )


def _front_table(result: EvolveResult, audience: Audience) -> tuple[tuple[str, ...], ...]:
    if len(result.front) < 2:
        return ()
    on_page = audience == "page"
    choosing = ["Choosing error"] * bool(result.choosing_rows)
    rows = [("Nodes", "Training error", *choosing, "Formula", *["LaTeX"] * on_page)]
    for one in result.front:
        text = one.expression
        if not on_page and len(text) > _WIDEST_FORMULA:
            text = text[: _WIDEST_FORMULA - 3] + "..."
        errors = (f"{error:.4g}" for error in (one.error, one.choosing_error) if error is not None)
        rows.append((f"{one.size}{' chosen' * one.chosen}", *errors, text, *[one.latex] * on_page))
    return tuple(rows)


def _cases_in_words(result: EvolveResult) -> str:
    first, last = result.history.cases[[0, -1]]
    if first == result.train_rows:
        return "all training rows"
    if result.search == "fitted":
        most = result.history.cases.max()
        grown = f", doubled as needed up to {most:,}" * bool(most > first)
        return f"{counted(first, 'row')} at a time{grown}"
    size = counted(first, "row") if first == last else f"{first:,} rows growing to {last:,},"
    seen = result.history.seen[-1] / result.train_rows
    return f"{size} {_SAMPLING_WORDS[result.case_sampling]}; {seen:.1%} of the training rows seen"


def _sweep(result: SweepResult) -> Summary:
    runs, generations = result.counts[0].errors.shape
    finding = (
        f"Even with {counted(result.counts[-1].cases, 'case')}, fewer than 4 runs in 5 converge."
        if result.cases_needed is None
        else f"From {counted(result.cases_needed, 'case')} on, at least 4 runs in 5 converge."
    )
    source = "" if result.tolerance_given else ", which 9 in 10 runs on all rows keep to,"
    table = [
        (*(f"{n:,}" for n in row[:3]), f"{row[3]:.4g}", f"{row[4]:.1%}", f"{row[5]:,.0f}")
        for row in result.to_frame().itertuples(index=False)
    ]
    header = (
        "Cases",
        "Convergent",
        "Oscillating",
        "Median error",
        "Rows seen",
        "Node evaluations",
    )
    return Summary(
        headline=f"{finding} The label's entropy suggests {result.entropy_rows:,}.",
        table=(header, *table),
        facts=(
            (
                "Runs",
                f"{runs:,} for each count, each {counted(generations, 'generation')} of "
                f"{result.population_size:,} programs, on cases "
                f"{_SAMPLING_WORDS[result.case_sampling]}",
            ),
            (
                "Convergent",
                f"the champion's {LOSS_NAMES[result.loss]} is at most {result.tolerance:.4g}"
                f"{source} in {result.steady_share:.0%} of the later half of the generations",
            ),
        ),
        notes=(
            f"Errors are on all {counted(result.data.rows, 'row')}, from which the cases were "
            "drawn. None was held out.",
        ),
    )
