"""`sureness forecast`."""

import re
from dataclasses import dataclass, replace
from typing import Annotated, Any

import typer

from sureness._cli.command import FileAccount, command
from sureness._cli.flags import Flags, flag
from sureness._cli.models import ModelFlags
from sureness._cli.shared import (
    OptionalData,
    OutputFlags,
    ReadingFlags,
    ResumeFlags,
    SampleFlags,
    Sampling,
    TimeFlags,
    WorkFlags,
    price_flag,
)
from sureness._cli.values import parse_chance, parse_size
from sureness._core.errors import InputError

_WITH_A_CURVE = {"--at", "--price", "--spend", "--target", "--model", "--seed", "--label"}
_WITH_A_CURVE |= {"--sheet", "--header", "--separator", "--decimal", "--encoding", "--missing"}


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
    price: str | None = price_flag()
    spend: str | None = flag(
        "SUM", "What you would spend on more rows at that price, such as 2000."
    )
    assurance: str | None = flag(
        "CHANCE",
        "The chance that the plan must hold, or none for no plan. Default: 0.9.",
        parse_chance,
    )


@dataclass(frozen=True, kw_only=True)
class SamplingFlags(Flags):
    section = "The learning curve"
    sampling: Sampling = flag(None, "The order of rows, on splits of the curves' own.")
    splits: int | None = flag("N", "Splits or folds. Default: 20.")
    runs: int | None = flag("N", "Runs on each split. Default: enough for 20 in all.")
    train_size: str | None = flag("SIZE", "The pool's rows or share, on such splits.", parse_size)
    min_rows: str | None = flag("SIZE", "Measure no size below this.", parse_size)
    reliability: str | None = flag(
        "SHARE", "For --details: how many draws must meet the target. Default: 0.9.", parse_size
    )


@dataclass(frozen=True, kw_only=True)
class CurveFlags(Flags):
    section = "From your own runs"
    curve: str | None = flag(
        "FILE", "Your own runs, in place of DATA: rows, score, and optionally train_score."
    )
    guess: str | None = flag("SCORE", "With --curve: what a constant guess scores.", parse_size)
    test_rows: int | None = flag("N", "With --curve: how many rows the scores come from.")
    lower_is_better: bool | None = flag(
        None, "With --curve: the scores are errors. Default: by their name, else their trend."
    )


def forecast(
    *,
    data: OptionalData = None,
    models: ModelFlags,
    work: WorkFlags,
    own: ForecastFlags,
    curve: SamplingFlags,
    timing: TimeFlags,
    sampled: SampleFlags,
    runs_file: CurveFlags,
    details: Annotated[
        bool, typer.Option("--details", help="Also print where the curves met the target.")
    ] = False,
    resuming: ResumeFlags,
    output: OutputFlags,
    reading: ReadingFlags,
) -> None:
    """What would this money bring, and with which model?

    Measures the learning curve, and says what ten times the rows would bring, or the rows that
    --spend buys, with 90% intervals. Repeat --model for the likeliest best at that size. With
    --curve it forecasts from scores that you measured elsewhere. Only with DATA and a --target
    does it also give the plan of `measure`.
    """
    if (data is None) == (runs_file.curve is None):
        raise InputError("Give either DATA, or your own runs with --curve FILE.")
    keywords = work.keywords() | own.keywords() | curve.keywords() | resuming.keywords()
    if runs_file.curve is not None:
        for group in (models, work, own, curve, timing, sampled, resuming, reading):
            for name in set(group.given()) - _WITH_A_CURVE:
                raise InputError(f"With --curve no model is fitted, so {name} doesn't apply.")
        if len(models.model or ()) > 1:
            raise InputError("With --curve, give one --model: the one that made the runs.")
        kept = {key: keywords[key] for key in keywords.keys() & {"at", "price", "spend", "target"}}
        _from_own_runs(runs_file.keywords() | kept, models, output, reading)
        return
    for name in runs_file.given():
        raise InputError(f"{name} applies only with --curve.")
    rows = timing.keywords() | sampled.keywords()
    with command(data, reading, output, resuming.resume, **rows) as run:
        from sureness._forecast import api

        several, run.details = len(models.model or ()) > 1, details
        keywords |= run.rows() | run.journal()
        if several:
            chosen = models.build(run.table)
            keywords["preprocess"] = {model.name: model.preprocess for model in chosen}
            estimators = {model.name: model.estimator for model in chosen}
            run.finish(run.call(lambda: api.forecast(estimators, **keywords), work.cluster))
        else:
            name, estimator, keywords["preprocess"] = models.build_one(run.table)
            result = run.call(lambda: api.forecast(estimator, **keywords), work.cluster)
            run.finish(replace(result, model=name))


def _from_own_runs(
    keywords: dict[str, Any], models: ModelFlags, output: OutputFlags, reading: ReadingFlags
) -> None:
    with command(None, reading, output) as run:
        from sureness._forecast.extrapolating import extrapolate
        from sureness._forecast.run_log import read_run_log
        from sureness._io.reading.hints import Hints
        from sureness._io.reading.remarks import Remarks

        hints, remarks = Hints(**reading.keywords()), Remarks()
        source, columns = read_run_log(keywords.pop("curve"), hints, remarks)
        run.tell(FileAccount(source, tuple(remarks.notes), remarks.warnings))
        result = extrapolate(**columns, **keywords, model=models.family())
        run.finish(replace(result, model=models.model[0]) if models.model else result)
