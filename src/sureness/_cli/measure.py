"""`sureness measure`."""

from dataclasses import dataclass
from typing import Literal

from sureness._cli.command import command
from sureness._cli.flags import Flags, flag
from sureness._cli.models import ModelFlags
from sureness._cli.shared import (
    Data,
    OutputFlags,
    ReadingFlags,
    ResumeFlags,
    Sampling,
    WorkFlags,
    sampling_flag,
)
from sureness._cli.values import parse_size, parse_sizes


@dataclass(frozen=True, kw_only=True)
class SearchFlags(Flags):
    """The flags that shape a search, which `blocks --grow` takes too."""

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


def measure(
    data: Data,
    models: ModelFlags,
    work: WorkFlags,
    own: MeasureFlags,
    resuming: ResumeFlags,
    output: OutputFlags,
    reading: ReadingFlags,
) -> None:
    """How many random rows reach my target?

    Fits the model on more and more rows until it meets the target on test rows, over many splits
    and orders, then audits each answer on rows that the run never used. Repeat --model to compare
    models on the same splits and orders.
    """
    keywords = work.keywords() | own.keywords() | resuming.keywords()
    if output.out is not None:
        keywords["curves"] = True
    with command(data, reading, output, resuming.resume) as run:
        from sureness._measure.api import compare

        chosen = models.build(run.table)
        keywords |= run.rows() | run.journal()
        keywords["preprocess"] = {model.name: model.preprocess for model in chosen}
        estimators = {model.name: model.estimator for model in chosen}
        result = run.call(lambda: compare(estimators, **keywords), work.cluster)
        run.finish(result if len(chosen) > 1 else result._first(), resumable=True)
