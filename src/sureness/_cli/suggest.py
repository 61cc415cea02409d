"""`sureness suggest`."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sureness._cli.command import CHECK_FAILED
from sureness._cli.flags import flag
from sureness._cli.labelling import AnswerFlags, ToolFlags, checked_record, open_round
from sureness._cli.models import ModelFlags
from sureness._cli.remembered import (
    campaign_flags,
    recorded_model,
    with_earlier,
)
from sureness._cli.shared import (
    Data,
    GateFlags,
    OutputFlags,
    ReadingFlags,
    ScoreFlags,
    TimeFlags,
    price_flag,
)
from sureness._cli.terminal import say, stdout_to_ourselves
from sureness._cli.values import parse_chance, parse_size
from sureness._core.errors import InputError

if TYPE_CHECKING:
    from sureness._io.table import Table

DEFAULT_FOLDER = Path("labelling")


@dataclass(frozen=True, kw_only=True)
class SuggestFlags(ScoreFlags):
    size: int | None = flag("N", "Rows in a batch. Default: 100.")
    target: str | None = flag("TARGET", "The score to stop at, such as 0.88; or as for measure.")
    audit: str | None = flag(
        "SHARE",
        "Draw this share of every batch at random, and never freeze the model. Default: 0.2, "
        "until it is frozen.",
        parse_size,
    )
    assurance: str | None = flag(
        "CHANCE", "How sure it must be that the target is met. Default: 0.9.", parse_chance
    )
    price: str | None = price_flag()


def suggest(
    context: typer.Context,
    data: Data,
    own: SuggestFlags,
    models: ModelFlags,
    answers: AnswerFlags,
    tools: ToolFlags,
    gate: GateFlags,
    timing: TimeFlags,
    output: OutputFlags,
    reading: ReadingFlags,
    details: Annotated[bool, typer.Option("--details", help="Print every class.")] = False,
) -> None:
    """Which rows should I label next, and may I stop?

    Writes to-label.csv in the --out folder, which is labelling by default. Fill in its last
    column in any spreadsheet, or write skip there, and repeat the command. DATA may have some
    labels or none, and is never changed. A later round remembers the flags of earlier ones.
    """
    for name in (
        *timing.given(),
        *(set(reading.given()) & {"--test", "--groups", "--sample-weight"}),
    ):
        raise InputError(f"suggest can't honour {name}: it draws and scores single rows at random.")
    from sureness._suggest.api import suggest_in_folder
    from sureness._suggest.record import held

    output = replace(output, out=(out := output.out or DEFAULT_FOLDER))
    with held(out) as known, stdout_to_ourselves():
        record, earlier = checked_record(known, out, "model"), campaign_flags(out)
        own, models = with_earlier(own, earlier, context), recorded_model(earlier, models)
        keywords = own.keywords()
        shared = (context, data, record, earlier, (own, models), answers, tools, output, reading)
        now = open_round(*shared)
        table, labels = now.run.table, now.labels
        typed = replace(table, task=labels.task or "classification")
        model = _model(models, typed, decided=labels.task is not None)
        keywords |= {"estimator": model.estimator, "preprocess": model.preprocess, "n_jobs": "auto"}
        keywords |= {"keep": table.keep, "keep_rows": bool(now.reading.keep_rows)}
        result = suggest_in_folder(now.folder, labels, bool(answers.given_at_random), **keywords)
        now.write_batch(result.rows, result.data.classes)
        now.folder.write_training(labels.texts, result.training_rows)
        replace(now.run, details=details).finish(replace(result, model=model.name))
        if len(result.rows):
            now.say_what_to_fill_in("Now" if result.verdict == "continue" else "To go on anyway,")
        if result.verdict != "continue":
            say(f"To label the other rows with the model: sureness predict {out} {data}")
    if gate.check and result.verdict != "met":
        raise typer.Exit(CHECK_FAILED)


def _model(models: ModelFlags, table: "Table", decided: bool) -> Any:
    """Before the first label the task is open, so a model for either will do."""
    try:
        return models.build_one(table)
    except InputError:
        if not decided:
            with suppress(InputError):  # the first error names the cause
                return models.build_one(replace(table, task="regression"))
        raise
