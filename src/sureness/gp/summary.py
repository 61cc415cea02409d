"""The results of `evolve` and `sweep` in plain words."""

import textwrap
from collections.abc import Iterator
from dataclasses import replace

from sureness._core.notices import Audience, worded
from sureness._core.summary import Summary
from sureness._core.text import counted, duration
from sureness.gp.result import LOSS_NAMES, EvolveResult, FrontFormula, SweepResult

# Off the page a table's cells don't wrap, so a formula is folded into so many lines of this width.
_FORMULA_LINES, _FORMULA_WIDTH = 3, 50
_SHORTENED = " ..."
_SAMPLING_WORDS = {
    "fresh": "drawn afresh each generation",
    "fixed": "drawn once at random",
    "critical": "at the curve's critical points, filled evenly",
    "informed": "that the population tells apart, chosen each generation",
    "adaptive": "drawn afresh each generation, adaptively",
}


def summarise(result: EvolveResult | SweepResult, audience: Audience) -> Summary:
    summary = (
        _sweep(result, audience) if isinstance(result, SweepResult) else _one_run(result, audience)
    )
    partial = "Interrupted, so this is partial. " * result.interrupted
    return replace(summary, headline=partial + summary.headline)


def _one_run(result: EvolveResult, audience: Audience) -> Summary:
    tested = "the given test rows" if result.data.test_rows else "test rows drawn at random"
    stops = {"generations": "", "exact": "; stopped since the formula is exact"}
    budget = stops.get(result.stopped_by, f"; stopped by {result.stopped_by}")
    programs = f" of {result.population_size:,} programs" * (result.search == "plain")
    choice = (
        f"the shortest within noise of the best on {counted(result.choosing_rows, 'training row')} "
        "that bred nothing; its constants were then fitted to all"
    )
    front = result.front if len(result.front) > 1 else ()
    latex = (("Nodes", "LaTeX"), *((_size(one), one.latex) for one in front))
    return Summary(
        headline=f"A formula of {counted(result.size, 'node')} scores {result.test_score:.4g} "
        f"({result.scoring}) on {counted(result.test_rows, 'test row')} that the run never saw.",
        lines=(
            f"{'f' if result.rules else result.data.label} = {result.expression}",
            *result.rules,
        ),
        table=tuple(_front_table(result, audience)) if front else (),
        facts=(
            ("Test score", f"{result.test_score:.4g}, on {tested}"),
            (
                "Training score",
                f"{result.train_score:.4g}, on the {counted(result.train_rows, 'row')} that made "
                f"the formula ({LOSS_NAMES[result.loss]} {result.error:.4g})",
            ),
            *[("Choice", choice)] * bool(result.choosing_rows),
            ("Fitness cases", _cases_in_words(result)),
            (
                "Entropy estimate",
                f"{counted(result.entropy_rows, 'row')} as fitness cases, to start with",
            ),
            (
                "Work",
                f"{counted(len(result.history.generation), 'generation')}{programs}, "
                f"{result.node_evaluations:,} node evaluations, {duration(result.seconds)}{budget}",
            ),
        ),
        notes=tuple(_front_notes(front, audience)),
        details=Summary("The formulas in LaTeX", table=latex)
        if front and audience == "page"
        else None,
        next_step=_next_step(result, audience),
    )


def _size(one: FrontFormula) -> str:
    return f"{one.size}{' chosen' * one.chosen}"


def _folded(expression: str) -> list[str]:
    lines = textwrap.wrap(
        expression, _FORMULA_WIDTH, break_long_words=False, break_on_hyphens=False
    )
    if lines[_FORMULA_LINES:]:
        lines[_FORMULA_LINES - 1] += _SHORTENED
    return lines[:_FORMULA_LINES]


def _front_table(result: EvolveResult, audience: Audience) -> Iterator[tuple[str, ...]]:
    """A formula's cut-offs stand beside it on a page, and elsewhere under it."""
    columns: dict[str, list[float | None]] = {
        "Training error": [one.error for one in result.front],
        "Choosing error": [one.choosing_error for one in result.front],
        "Test score": [one.test_score for one in result.front],
    }
    known = {name: column for name, column in columns.items() if set(column) != {None}}
    cut_offs = ["Cut-offs"] * bool(result.rules and audience == "page")
    yield "Nodes", *known, "Formula f" if result.rules else "Formula", *cut_offs
    for one, *numbers in zip(result.front, *known.values(), strict=True):
        cells = _size(one), *("none" if n is None else f"{n:.4g}" for n in numbers)
        if audience == "page":
            yield *cells, one.expression, *["; ".join(one.rules)] * len(cut_offs)
            continue
        first, *rest = ["as above"] if one.chosen else [*_folded(one.expression), *one.rules]
        yield *cells, first
        yield from ((*[""] * len(cells), f"  {line}") for line in rest)


def _front_notes(front: tuple[FrontFormula, ...], audience: Audience) -> Iterator[str]:
    others = [one for one in front if not one.chosen]
    if any(one.test_score is not None for one in others):
        yield (
            "The test rows had no part in the choice. If you choose another formula by its test "
            "score, that score flatters it."
        )
    if audience != "page" and any(_folded(o.expression)[-1].endswith(_SHORTENED) for o in others):
        yield worded(
            "Formulas that end in ... are whole in `--json, and with --out on the page and in "
            "front.csv|result.front`.",
            audience,
        )


def _next_step(result: EvolveResult, audience: Audience) -> str:
    sizes = [one.size for one in result.front if not one.chosen]
    nearest = max((size for size in sizes if size < result.size), default=min(sizes, default=0))
    other = "; `--nodes {nodes}` takes the formula of that size" * bool(sizes)
    return worded(
        "Another seed finds another formula, so trust what several agree on.[ For new rows, use "
        f"`sureness predict on the --out folder|result.predict(X)`{other}.]",
        audience,
        nodes=nearest,
    )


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


def _sweep(result: SweepResult, audience: Audience) -> Summary:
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
    advice = (
        "Try more generations, or allow a larger error[ with `--tolerance|tolerance`]."
        if result.cases_needed is None
        else "Evolve a formula on {rows} a generation[, with `--cases {cases}`]."
    )
    needed = result.cases_needed or 0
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
            "drawn. There are no test rows.",
        ),
        next_step=worded(advice, audience, rows=counted(needed, "row"), cases=needed),
    )
