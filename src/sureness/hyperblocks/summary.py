"""A `blocks` result in plain words."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from operator import itemgetter
from typing import Any

from sureness._core.notices import Audience, worded
from sureness._core.summary import Summary
from sureness._core.text import counted, figure
from sureness.hyperblocks.result import BlocksResult, breakers

MOST_PRINTED_BLOCKS = 100
MOST_PRINTED_STEPS = 15
MOST_PRINTED_ROWS = 6
MANY_BLOCKS = 30
MOST_RECALLS = 10
_SAVED = "[; `--out|save()` saves them all]"


def summarise(result: BlocksResult, audience: Audience) -> Summary:
    rows, right = result.held_out.by_block(len(result.blocks))
    lines = [
        f"[{n}] {block}" + (f"; test rows: {right[n]} of {rows[n]} right" if rows[n] else "")
        for n, block in enumerate(result.blocks[:MOST_PRINTED_BLOCKS])
    ]
    if len(result.blocks) > len(lines):
        more = f"{len(result.blocks) - len(lines):,}"
        lines.append(worded("... and {more} more" + _SAVED + ".", audience, more=more))
    rest = "the class of the nearest block" if result.otherwise is None else result.otherwise
    if result.pruned:
        others = result.held_out.right[~result.held_out.inside]
        record = f"; test rows: {others.sum()} of {len(others)} right" * bool(len(others))
        lines.append(f"otherwise {rest}{record}")
    else:
        lines.append(f"The first rule that a row passes decides. Any other row gets {rest}.")
    return Summary(
        _headline(result),
        lines=tuple(lines),
        table=_growth_table(result, audience),
        facts=(*_score_facts(result, audience), *_growth_facts(result)),
        notes=tuple(_notes(result, audience)),
        next_step="Check that the rules make sense, and apply them to new rows with predict.",
    )


def _headline(result: BlocksResult) -> str:
    rows = counted(result.test_rows, "test row")
    blocks, inside = counted(len(result.blocks), "block"), result.inside_share or 0
    found = (
        f"{blocks} from {counted(result.train_rows, 'training row')}: accuracy "
        f"{figure(result.test_score)} on {rows}, {inside:.0%} of which "
        f"fall inside a block{'' if result.held_out.weight is None else ', by weight'}."
    )
    if result.pruned:
        found = (
            f"{counted(len(result.blocks), 'rule')} from "
            f"{counted(result.train_rows, 'training row')}: accuracy {figure(result.test_score)} "
            f"on {rows}. The first rule that a row passes decides."
        )
    if result.growth is None:
        return found
    which = "A whole pool" if result.grown_run is None else "The typical run"
    growth = replace(result.growth, model="The block grower")
    return f"{growth.summary().headline} {which} has {found}"


def _score_facts(result: BlocksResult, audience: Audience) -> Iterator[tuple[str, str]]:
    rows = "test rows" + " that stopped the run" * (result.grown_run is not None)
    yield (
        "Accuracy",
        f"{figure(result.test_score)} on the {rows}; a constant guess scores "
        f"{figure(result.majority_score)}",
    )
    inside = int(result.held_out.inside.sum())
    for name, count, score in (
        ("Inside a block", inside, result.inside_score),
        ("Outside", result.test_rows - inside, result.outside_score),
    ):
        if not result.pruned:
            yield name, f"{count:,} of them" + (f", with accuracy {figure(score)}" if count else "")
    recalls = list(result.recalls.items())
    if len(recalls) > MOST_RECALLS:
        recalls = sorted((each for each in recalls if each[1] is not None), key=itemgetter(1))
    name = "Recall" if len(result.recalls) <= MOST_RECALLS else "Lowest recalls"
    yield name, ", ".join(f"{label} {figure(r)}" for label, r in recalls[:MOST_RECALLS])
    if result.pruned:
        return
    listed = worded("[; `--out|save()` lists them]", audience)
    boundary = {row for block in result.blocks for row in block.boundary_rows}
    yield "Boundary rows", f"{len(boundary):,} training rows span the blocks" + listed


def _growth_facts(result: BlocksResult) -> Iterator[tuple[str, str]]:
    if result.growth is None:
        return
    run = result.grown_run
    if run is not None and run.audit_score is not None:
        yield (
            "Untouched rows",
            f"{result.growth.scoring} {figure(run.audit_score)} on "
            f"{counted(run.audit_rows, 'pool row')} that this run never used",
        )
    if result.mean_blocks is not None:
        yield "All runs", f"{result.mean_blocks:.1f} blocks on average at the target"
    wanted = (
        "Target",
        "Rows needed",
        "95% interval",
        "Sureness",
        "Full pool",
        "Audit",
        "Study",
        "Fits",
    )
    yield from (fact for fact in result.growth.summary("page").facts if fact[0] in wanted)


def _growth_table(result: BlocksResult, audience: Audience) -> tuple[tuple[str, ...], ...]:
    run = result.grown_run
    if run is None or result.growth is None:
        return ()
    steps = [step for step in run.observations if step["rows"] <= result.train_rows]
    shown = steps if len(steps) <= MOST_PRINTED_STEPS else _turning_points(steps)
    cells = [
        (
            f"{step['rows']:,}",
            figure(step["score"]),
            f"{step['blocks']:,}",
            figure(min(step["purity"], default=None)),
            _breaking_rows(result, step),
        )
        for step in shown
    ]
    header = ("Rows", f"Test {result.growth.scoring}", "Blocks", "Lowest purity")
    skipped = f"{len(shown)} of {len(steps):,} steps" + worded(_SAVED, audience)
    rest = [("...", "", "", "", skipped)] if len(steps) > len(shown) else []
    return ((*header, "Added rows that broke a block"), *cells, *rest)


def _turning_points(steps: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return the first and last steps and, evenly thinned, those that broke or added blocks."""
    turns = [
        step
        for before, step in pairwise(steps[:-1])
        if step["broken"] or step["blocks"] != before["blocks"]
    ]
    stride = len(turns) // (MOST_PRINTED_STEPS - 1) + 1
    return [steps[0], *turns[stride - 1 :: stride], steps[-1]]


def _notes(result: BlocksResult, audience: Audience) -> Iterator[str]:
    if result.pruned:
        note = (
            "Cross-validation on the training rows set the list's length.[ "
            "`--all|estimator=HyperblockClassifier()` gives blocks that cover every training row.]"
        )
        yield worded(note, audience)
    elif len(result.blocks) > MANY_BLOCKS and audience != "page":
        advice = "For fewer blocks, lower `--purity|purity` or raise `--min-support|min_support`."
        yield worded(advice, audience)
    if result.growth is not None:
        yield from result.growth.summary(audience).notes


def _breaking_rows(result: BlocksResult, step: dict[str, Any]) -> str:
    names = result._named(breakers(step))
    more = len(names) - MOST_PRINTED_ROWS
    return ", ".join(names[:MOST_PRINTED_ROWS]) + (f" and {more:,} more" if more > 0 else "")
