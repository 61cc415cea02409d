"""`sureness suggest`."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sureness._cli.command import CHECK_FAILED
from sureness._cli.flags import Flags, flag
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
    SampleFlags,
    ScoreFlags,
    TimeFlags,
    price_flag,
)
from sureness._cli.terminal import say, stdout_to_ourselves
from sureness._cli.values import parse_chance, parse_size
from sureness._core.checks import check_choice
from sureness._core.errors import InputError
from sureness._core.text import listed

if TYPE_CHECKING:
    from sureness._io.table import Table
    from sureness._verify.table import PredictionColumns

DEFAULT_FOLDER = Path("labelling")


@dataclass(frozen=True, kw_only=True)
class SuggestFlags(ScoreFlags):
    size: int | None = flag("N", "The most rows in a batch. Default: 100.")
    target: str | None = flag("TARGET", "The score to stop at, such as 0.88; or as for measure.")
    audit: str | None = flag(
        "SHARE",
        "Draw this share of every batch at random, and never freeze the model. Default: 0.2, "
        "until it is frozen.",
        parse_size,
    )
    assurance: str | None = flag(
        "CHANCE", "The chance that met must hold. Default: 0.9.", parse_chance
    )
    price: str | None = price_flag()


@dataclass(frozen=True, kw_only=True)
class MachineFlags(Flags):
    section = "A machine's labels"
    goal: str | None = flag(
        "NAME",
        "model: a model that scores the target on new rows, the default. labels: this file, with "
        "that share of its labels right.",
    )
    prediction: str | None = flag("COLUMN", "A machine's labels, to learn from but not to trust.")
    confidence: str | None = flag("COLUMN", "That machine's confidence, from 0 to 1.")
    by_people: bool | None = flag(
        None, "The labels in DATA are people's, though they look like a machine's.", switch=True
    )


def suggest(
    context: typer.Context,
    data: Data,
    own: SuggestFlags,
    machine: MachineFlags,
    models: ModelFlags,
    answers: AnswerFlags,
    tools: ToolFlags,
    gate: GateFlags,
    timing: TimeFlags,
    sampled: SampleFlags,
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
        *(set(reading.given()) & {"--groups", "--sample-weight"}),
    ):
        raise InputError(f"suggest can't honour {name}: it draws and scores single rows at random.")
    from sureness._suggest.api import suggest_in_folder
    from sureness._suggest.deliveries import DATASET, check_dataset, write_dataset, write_training
    from sureness._suggest.record import held
    from sureness._suggest.result import SuggestResult
    from sureness._verify.table import without_columns

    output = replace(output, out=(out := output.out or DEFAULT_FOLDER))
    with held(out) as known, stdout_to_ourselves():
        goal = machine.goal or ("labels" if known and known.settings.goal == "labels" else "model")
        record = checked_record(known, out, check_choice("--goal", goal, ["model", "labels"]))
        machine = with_earlier(machine, earlier := campaign_flags(out), context)
        own, models = with_earlier(own, earlier, context), recorded_model(earlier, models)
        if goal == "labels":
            check_dataset(out, record.files)
        if machine.prediction is not None or goal == "labels":  # codes such as 1.2 are classes
            reading = replace(reading, task=reading.task or "classification")
        flags = (own, machine, models)
        shared = (context, data, record, earlier, flags, answers, tools, output, reading, sampled)
        hidden = partial(_hidden, machine, known is None)
        now = open_round(*shared, hidden=hidden, has_machine=machine.prediction is not None)
        table, labels, keywords = now.run.table, now.labels, own.keywords() | {"test": now.test}
        if machine.prediction is not None:
            keywords |= _columns(machine, table).of_machine(table)
            table = without_columns(table, now.folder.hidden)
        X, name = table.X if table.X.shape[1] else None, ""
        if X is not None:
            decided = labels.task is not None
            model = _model(models, replace(table, task=labels.task or "classification"), decided)
            keywords |= {"estimator": model.estimator, "preprocess": model.preprocess}
            name = model.name
        keywords |= {"keep": table.keep, "keep_rows": bool(now.reading.keep_rows), "n_jobs": "auto"}
        at_random = bool(answers.given_at_random)
        result, more = suggest_in_folder(now.folder, labels, X, at_random, goal=goal, **keywords)
        answers_a_row, task = now.write_batch(result.rows, result.data.classes)
        if isinstance(result, SuggestResult):
            write_training(now.folder, labels.settled_texts, result.training_rows, more)
        else:
            write_dataset(now.folder, more if result.verdict == "met" else None)
        steps = []
        is_partly_labelled = table.file_sample is not None or result.labelled < len(table.y)
        if result.verdict != "continue" and goal == "model" and is_partly_labelled:
            to = " --out predictions.csv" * (table.file_sample is not None)
            steps = [f"To label the other rows, run: sureness predict {out} {data}{to}"]
        elif result.verdict == "met":
            steps = [f"Deliver {out / DATASET}: it has each row's label, source and confidence."]
        if task:
            steps.insert(0, f"To go on anyway, {task}" if steps else f"Now {task}")
        instruction = " ".join(steps)
        result = replace(result, model=name, answers_a_row=answers_a_row, instruction=instruction)
        replace(now.run, read=table, details=details).finish(result)
        if len(result.rows) and now.folder.hidden:
            say(f"The batch hides {listed(now.folder.hidden)}. To make one a feature, give --keep.")
    if gate.check and result.verdict != "met":
        raise typer.Exit(CHECK_FAILED)


def _columns(machine: MachineFlags, table: "Table") -> "PredictionColumns":
    from sureness._verify.table import PredictionColumns

    return PredictionColumns.of(table, [*filter(None, [machine.prediction])], machine.confidence)


def _hidden(machine: MachineFlags, is_new: bool, table: "Table") -> list[str]:
    """Return the machine's columns. A new campaign asks about labels that look like one's."""
    from sureness._verify.table import why_a_machine_s

    if is_new and not machine.by_people and (why := why_a_machine_s(table)):
        raise InputError(
            f"By {why}, {table.y.name!r} looks like a machine's labels, and a score against those "
            f"says little of the truth. If it is, give --prediction {table.y.name} and, for "
            "people's answers, --label with a new name. If people gave them, give --by-people."
        )
    has_machine = machine.prediction or machine.confidence
    return _columns(machine, table).hidden(table, ()) if has_machine else []


def _model(models: ModelFlags, table: "Table", decided: bool) -> Any:
    """Before the first label the task is open, so a model for either will do."""
    try:
        return models.build_one(table)
    except InputError:
        if not decided:
            with suppress(InputError):  # the first error names the cause
                return models.build_one(replace(table, task="regression"))
        raise
