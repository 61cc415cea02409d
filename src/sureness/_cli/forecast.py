"""`sureness forecast`."""

import re
from dataclasses import dataclass, replace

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
from sureness._cli.values import parse_size
from sureness._core.errors import InputError


def _rows_or_multiple(text: str) -> int | float:
    """Read "5000" as an int and "2x" as a float, which is how the library takes a multiple."""
    match = re.fullmatch(r"([0-9]{1,15})|([0-9]*\.?[0-9]+) ?x", text.strip().lower())
    if match is None:
        raise InputError(
            "--at takes rows without commas, such as 5000, or a multiple of the data such as 2x; "
            f"repeat it for several sizes. Got {text!r}."
        )
    return int(match[1]) if match[1] else float(match[2])


@dataclass(frozen=True, kw_only=True)
class ForecastFlags(Flags):
    at: list[str] | None = flag(
        "SIZE",
        "Training rows (5000), or a multiple of the data (2x), to forecast the score for; repeat "
        "for several. Default: 2x, 4x and 10x.",
        lambda _, texts: list(map(_rows_or_multiple, texts)),
    )
    reliability: str | None = flag(
        "SHARE", "The share of draws that must meet the target. Default: 0.9.", parse_size
    )
    sampling: Sampling = sampling_flag()
    splits: int | None = flag("N", "Random splits. Default: 20.")
    runs: int | None = flag("N", "Draws on each split. Default: enough for 20 in all.")
    train_size: str | None = flag("SIZE", "The pool's rows or share. Default: 0.8.", parse_size)
    min_rows: str | None = flag("SIZE", "Measure no size below this.", parse_size)


def forecast(
    data: Data,
    models: ModelFlags,
    work: WorkFlags,
    own: ForecastFlags,
    resuming: ResumeFlags,
    output: OutputFlags,
    reading: ReadingFlags,
) -> None:
    """Would more data help, and how much?

    Measures learning curves, finds the size from which most draws meet the target, and continues
    the curve beyond the data with 90% intervals. A target that is a score, or a gain such as
    full+0.01, is forecast too; any other is judged inside the data only.
    """
    keywords = work.keywords() | own.keywords() | resuming.keywords()
    with command(data, reading, output, resuming.resume) as run:
        from sureness._forecast import api

        model = models.build_one(run.table)
        keywords |= run.rows() | run.journal() | {"preprocess": model.preprocess}
        result = run.call(lambda: api.forecast(model.estimator, **keywords), work.cluster)
        run.finish(replace(result, model=model.name))
