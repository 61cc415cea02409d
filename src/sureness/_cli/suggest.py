"""`sureness suggest`."""

from contextlib import suppress
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from sureness._cli.command import CHECK_FAILED, Command, FileAccount
from sureness._cli.flags import Flags, flag
from sureness._cli.models import ModelFlags
from sureness._cli.remembered import (
    campaign_flags,
    recorded_embed,
    recorded_model,
    to_remember,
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
        "The share of a batch that is drawn at random, to score on. Default: 0.2.",
        parse_size,
    )
    assurance: str | None = flag(
        "CHANCE", "How sure it must be that the target is met. Default: 0.9.", parse_chance
    )
    price: str | None = price_flag()


@dataclass(frozen=True, kw_only=True)
class AnswerFlags(Flags):
    answers: list[Path] | None = flag(
        "FILE", "A filled-in batch that was saved elsewhere; repeat for several."
    )
    given_at_random: bool | None = flag(
        None,
        "The labels in DATA are a random sample, so half of them may score the model.",
        switch=True,
    )
    skip_word: str | None = flag(
        "WORD", "The answer that retires a row, where skip is one of the classes."
    )


def suggest(
    context: typer.Context,
    data: Data,
    own: SuggestFlags,
    models: ModelFlags,
    answers: AnswerFlags,
    gate: GateFlags,
    timing: TimeFlags,
    output: OutputFlags,
    reading: ReadingFlags,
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
    from sureness._io.reading.hints import Hints
    from sureness._io.reading.remarks import Remarks
    from sureness._suggest.api import suggest_in_folder
    from sureness._suggest.folder import TO_LABEL, LabellingFolder
    from sureness._suggest.folder_labels import folder_labels
    from sureness._suggest.record import Record, held
    from sureness._suggest.row_keys import COLUMN_FLAGS, first_reading, later_reading

    out = output.out or DEFAULT_FOLDER
    with held(out) as known, stdout_to_ourselves():
        if known is not None and known.files is None:
            raise InputError(
                f"{str(out)!r} was saved from Python, and its rows are positions in an X. Go on "
                "with sureness.Campaign.load, or choose another --out."
            )
        earlier, record = campaign_flags(out), known or Record(log=[])
        own, models = with_earlier(own, earlier, context), recorded_model(earlier, models)
        embed = recorded_embed(earlier, reading.embed)
        reading = with_earlier(reading, earlier | dict.fromkeys(COLUMN_FLAGS), context)
        output = with_earlier(output, {"row_values": earlier.get("row_values")}, context)
        reading, output = replace(reading, embed=embed), replace(output, out=out)
        keywords, hints, remarks = own.keywords(), Hints(**reading.keywords()), Remarks()
        rows, files, exact = (
            first_reading(data, hints)
            if record.files is None
            else later_reading(data, hints, record.files, earlier)
        )
        # The reader's flags go with the keys. The others are remembered once they have worked.
        table, lasting = rows.table, _lasting(reading, exact)
        working = to_remember(own, models) | {"row_values": output.row_values}
        others = {each.name for group in (own, models) for each in fields(group)} | {"row_values"}
        files.flags = {name: earlier[name] for name in others & earlier.keys()} | lasting
        folder = LabellingFolder(out, replace(record, files=files), files, rows, remarks)
        folder.settle_skip_word(answers.skip_word)
        folder.take_answers(answers.answers or [])
        labels = folder_labels(folder.record, folder.positions, table.y, reading.task, remarks)
        run = Command(table, output)
        notes = (*table.reading_notices, *remarks.notes)
        run.tell(FileAccount(table.source, notes, (*table.warning_notices, *remarks.warnings)))
        typed = replace(table, task=labels.task or "classification")
        model = _model(models, typed, decided=labels.task is not None)
        keywords |= {"estimator": model.estimator, "preprocess": model.preprocess, "n_jobs": "auto"}
        keywords |= {"keep": table.keep, "keep_rows": bool(reading.keep_rows)}
        result = suggest_in_folder(folder, labels, bool(answers.given_at_random), **keywords)
        files.flags = working | lasting
        folder.write(result, labels.texts)
        run.finish(replace(result, model=model.name))
        if len(result.rows):
            going = "Now" if result.verdict == "continue" else "To go on anyway,"
            say(
                f"{going} fill in the column {files.label!r} of {out / TO_LABEL}, and repeat "
                f"this command. The answer {files.skip_word} retires a row."
            )
        if result.verdict != "continue":
            say(f"To label the other rows with the model: sureness predict {out} {data}")
    if gate.check and result.verdict != "met":
        raise typer.Exit(CHECK_FAILED)


def _lasting(reading: ReadingFlags, exact: list[str]) -> dict[str, Any]:
    """Return the reader's flags to remember. A column's number may not last, and its name does."""
    from sureness._suggest.row_keys import COLUMN_FLAGS

    # The recipe holds what --decimal and --dates settled, and yields to a file in another dialect.
    passing = {
        *COLUMN_FLAGS,
        "decimal",
        "dates",
        *["label"] * (reading.label or "").lstrip("-").isdigit(),
    }
    flags = {name: value for name, value in to_remember(reading).items() if name not in passing}
    return flags | {"categorical": exact}


def _model(models: ModelFlags, table: "Table", decided: bool) -> Any:
    """Before the first label the task is open, so a model for either will do."""
    try:
        return models.build_one(table)
    except InputError:
        if not decided:
            with suppress(InputError):  # the first error names the cause
                return models.build_one(replace(table, task="regression"))
        raise
