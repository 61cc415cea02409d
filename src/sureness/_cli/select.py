"""`sureness select`."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from sureness._cli.command import CHECK_FAILED, command
from sureness._cli.flags import Flags, flag
from sureness._cli.models import ModelFlags
from sureness._cli.shared import Data, GateFlags, OutputFlags, ReadingFlags, TimeFlags, WorkFlags
from sureness._cli.values import parse_chance, parse_size

if TYPE_CHECKING:
    from sureness._io.table import Table
    from sureness._select.result import SelectResult


@dataclass(frozen=True, kw_only=True)
class SelectFlags(Flags):
    assurance: str | None = flag(
        "CHANCE", "Promise the target on new rows with this chance, such as 0.9.", parse_chance
    )
    size: str | None = flag(
        "SIZE", "Find the best rows of this count, or share of the pool.", parse_size
    )
    strategy: Literal["auto", "random", "medoids", "margin", "swap"] | None = flag(
        None, "How rows are chosen; auto picks by model and data. Default: auto."
    )
    prune: bool | None = flag(
        None, "Then drop rows while the target holds. Default: only with auto."
    )
    validation_size: str | None = flag(
        "SIZE",
        "Rows that stop the search. Default: 20% (30% for a promise), up to 10000.",
        parse_size,
    )
    test_size: str | None = flag(
        "SIZE", "Rows scored at the end. Default: 20% (10% for a promise), up to 10000.", parse_size
    )
    exhaustive: int | None = flag("N", "Try up to N subsets to prove that no smaller one passes.")
    epsilon: float | None = flag(
        "GAP", "Bounds on the sureness this close are tight. Default: 0.01."
    )
    suspects: bool | None = flag(None, "Rank the rows whose labels look wrong. Default: yes.")
    others: list[str] | None = flag("NAME", "Also test this model on the subset; repeat for more.")


def select(
    data: Data,
    models: ModelFlags,
    work: WorkFlags,
    own: SelectFlags,
    gate: GateFlags,
    timing: TimeFlags,
    output: OutputFlags,
    reading: ReadingFlags,
    details: Annotated[
        bool, typer.Option("--details", help="Also print the paper's figures.")
    ] = False,
) -> None:
    """Which few rows are enough?

    Chooses rows from a pool until the model meets the target on validation rows, then scores
    them once on test rows. --out writes the kept and the dropped rows as the file has them.
    """
    keywords = work.keywords() | own.keywords()
    with command(
        data, reading, output, keep_originals=output.out is not None, **timing.keywords()
    ) as run:
        from sureness._select import api

        model, run.details = models.build_one(run.table), details
        keywords |= run.rows() | {"preprocess": model.preprocess}
        if own.others:
            others = replace(models, model=own.others, param=None).build(run.table)
            keywords["others"] = {
                other.name: (other.estimator, other.preprocess) for other in others
            }
        result = run.call(lambda: api.select(model.estimator, **keywords), work.cluster)
        result, files = replace(result, cells=None), None
        if output.out:
            files = _row_files(result, run.table)
            if output.row_values:
                result, suspects = _with_written_cells(result, run.table)
                files |= suspects
        run.finish(replace(result, model=model.name), files)
    kept_promise = result.reached or result.assurance is None
    if gate.check and not (result.verdict in ("met", "probably met") and kept_promise):
        raise typer.Exit(CHECK_FAILED)


def _with_written_cells(
    result: "SelectResult", table: "Table"
) -> tuple["SelectResult", dict[str, Any]]:
    """Return the result with cells as the file spells them, and its suspects with all of theirs."""
    from sureness._select.cells import beside

    def rows_at(positions: Any) -> Any:
        return table.original_rows(positions).drop(columns=table.y.name, errors="ignore")

    files = {}
    if (suspects := result.suspects) is not None:
        files["suspects.csv"] = beside(suspects.to_frame(), rows_at(suspects.positions))
    return result._with_cells(rows_at), files


def _row_files(result: "SelectResult", table: "Table") -> dict[str, Any]:
    """Return the tables that name rows, each by its number in the file."""
    return {
        "kept.csv": table.original_rows(result.subset),
        "dropped.csv": table.original_rows(result.dropped),
        "roles.csv": result.to_frame().reset_index().set_axis(table.y.index.rename("row")),
    }
