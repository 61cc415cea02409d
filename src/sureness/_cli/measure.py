"""`sureness measure`."""

from dataclasses import dataclass
from typing import Annotated, Literal

import typer

from sureness._cli.command import CHECK_FAILED, command
from sureness._cli.flags import Flags, flag
from sureness._cli.models import ModelFlags
from sureness._cli.shared import (
    Data,
    GateFlags,
    OutputFlags,
    ReadingFlags,
    ResumeFlags,
    SampleFlags,
    Sampling,
    TimeFlags,
    WorkFlags,
    sampling_flag,
)
from sureness._cli.values import parse_chance, parse_prices, parse_size, parse_sizes
from sureness._core.errors import InputError


@dataclass(frozen=True, kw_only=True)
class SearchFlags(Flags):
    """The flags that shape a search, which `blocks --grow` takes too."""

    section = "The paper's search"
    step: str | None = flag(
        "SIZE", "Rows, or a share. Default: 1% of the pool, finer at the start.", parse_size
    )
    sampling: Sampling = sampling_flag()
    splits: str | None = flag(
        "N",
        "Random splits, or auto to add them until the sureness settles. Default: 20.",
        lambda _, text: int(text) if text.isdecimal() and len(text) < 16 else text,
    )
    runs: int | None = flag("N", "Runs on each split. Default: 5.")
    train_size: list[str] | None = flag(
        "SIZE", "The pool's rows or share; repeat for several. Default: 0.7.", parse_sizes
    )
    min_rows: str | None = flag(
        "SIZE", "The size to start from, or to stop removing at.", parse_size
    )
    patience: int | None = flag(
        "N", "Passes in a row that end adding; misses that end removing. Default: 1."
    )


@dataclass(frozen=True, kw_only=True)
class MeasureFlags(SearchFlags):
    direction: Literal["add", "remove"] | None = flag(
        None, "Add rows until the target holds, or remove them while it does. Default: add."
    )
    schedule: Literal["linear", "bisect"] | None = flag(
        None, "bisect needs far fewer fits, and its answer is approximate. Default: linear."
    )
    curves: bool | None = flag(None, "Keep every step's scores; --out does too.", switch=True)


@dataclass(frozen=True, kw_only=True)
class PlanFlags(Flags):
    assurance: str | None = flag(
        "CHANCE",
        "The chance that the plan must hold, or none for no plan. Default: 0.9.",
        parse_chance,
    )
    plan_only: bool | None = flag(None, "Stop after the plan. Default: where fits are slow.")
    price: list[str] | None = flag(
        "AMOUNT",
        "What one more label costs, such as 0.40 or €0.40. With --by, repeat it as PART=AMOUNT.",
        parse_prices,
    )
    by: str | None = flag(
        "COLUMN", "Hold every site or source in this column to the target, or every class: class."
    )


def measure(
    data: Data,
    models: ModelFlags,
    plan: PlanFlags,
    gate: GateFlags,
    work: WorkFlags,
    own: MeasureFlags,
    timing: TimeFlags,
    sampled: SampleFlags,
    resuming: ResumeFlags,
    output: OutputFlags,
    reading: ReadingFlags,
    details: Annotated[
        bool, typer.Option("--details", help="Also print the paper's search.")
    ] = False,
) -> None:
    """How many rows should I plan on, and buy next?

    Gives the number of randomly collected rows with which the model meets the target on new data 9
    times in 10. The Model Sureness search follows as evidence: it adds rows until the first pass,
    over many splits and orders. Repeat --model to compare models on the same rows.
    """
    keywords = plan.keywords() | work.keywords() | own.keywords() | resuming.keywords()
    if gate.check and (keywords.get("assurance", True) is None or own.sampling == "file"):
        raise InputError(
            "--check goes by the plan, and there is none with --assurance none or --sampling file."
        )
    if output.out is not None:
        keywords["curves"] = True
    rows = timing.keywords() | sampled.keywords()
    with command(data, reading, output, resuming.resume, by=plan.by, **rows) as run:
        run.details = details
        from sureness._measure.api import compare

        chosen = models.build(run.table)
        keywords |= run.rows() | run.journal()
        keywords["preprocess"] = {model.name: model.preprocess for model in chosen}
        estimators = {model.name: model.estimator for model in chosen}
        result = run.call(lambda: compare(estimators, **keywords), work.cluster)
        # An interrupted study is kept as its journal, and its folder stays unfinished.
        run.finish(result if len(chosen) > 1 else result._first(), saved=not run.interrupted)
    if gate.check and not any(model.plan.verdict == "enough" for model in result.models):
        raise typer.Exit(CHECK_FAILED)
