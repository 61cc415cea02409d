"""What `suggest` and `verify --out` share: a round's flags, its data, and the answers so far."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from sureness._cli.command import Command, FileAccount
from sureness._cli.flags import Flags, flag
from sureness._cli.remembered import recorded_embed, to_remember, with_earlier
from sureness._cli.shared import OutputFlags, ReadingFlags, SampleFlags
from sureness._cli.values import parse_size
from sureness._core.checks import check_choice
from sureness._core.errors import InputError
from sureness._core.notices import Notice
from sureness._core.text import counted, in_a_row

if TYPE_CHECKING:
    from sureness._core.result import Result
    from sureness._io.reading.remarks import Remarks
    from sureness._io.table import Table
    from sureness._suggest.folder import LabellingFolder
    from sureness._suggest.folder_labels import FolderLabels
    from sureness._suggest.record import Record

_VERBS = {"model": "suggest", "score": "verify", "labels": "suggest --goal labels"}
_EVERY_ROW = "The goal labels promises something of every row, which a sample can't show."


@dataclass(frozen=True, kw_only=True)
class AnswerFlags(Flags):
    section = "Answers and labellers"
    answers: list[Path] | None = flag(
        "FILE",
        "A filled-in batch, or a labelling tool's export; repeat for several.",
    )
    given_at_random: bool | None = flag(
        None, "The labels in DATA are a random sample, so they may give a score.", switch=True
    )
    skip_word: str | None = flag(
        "WORD", "The answer that retires a row, where skip is one of the classes."
    )


@dataclass(frozen=True, kw_only=True)
class ToolFlags(Flags):
    section = "Answers and labellers"
    tool: str | None = flag("NAME", "Write each batch for label-studio or doccano too.")
    classes: list[str] | None = flag(
        "A,B", "The classes for Label Studio to offer, beside those that the labels have."
    )
    labellers: list[str] | None = flag(
        "A,B", "Deal each batch out among these people, with a sheet for each."
    )
    overlap: str | None = flag(
        "SHARE", "With --labellers: the share of rows that two answer. Default: 0.1.", parse_size
    )


@dataclass
class _RoundCommand(Command):
    """Saves the doubtful labels with the result, beside their rows' cells."""

    folder: "LabellingFolder" = field(kw_only=True)

    def finish(
        self, result: "Result", files: Mapping[str, Any] | None = None, *, saved: bool = True
    ) -> None:
        from sureness._suggest.folder import DOUBTFUL

        doubtful, path = self.folder.doubtful(getattr(result, "doubtful", ())), self.folder.path
        if len(doubtful) or (path / DOUBTFUL).exists():
            files = {**(files or {}), DOUBTFUL: doubtful}
        if len(doubtful):
            ranks = f"{path / DOUBTFUL} ranks {counted(len(doubtful), 'doubtful label')}."
            result = replace(result, instruction=f"{ranks} {result.instruction}".strip())
        super().finish(result, files, saved=saved)


class Round(NamedTuple):
    """`flags` are those to remember once the round has worked."""

    run: Command
    folder: "LabellingFolder"
    labels: "FolderLabels"
    reading: ReadingFlags
    tools: ToolFlags
    flags: dict[str, Any]
    test: tuple[Any, Any] | None

    def write_batch(self, rows: Any, classes: Iterable[str]) -> tuple[float, str]:
        """Return how many answers it asks for, for each of the rows, and what to do with it."""
        self.folder.files.flags = self.flags
        sheets = self.folder.write(rows)
        named = (name.strip() for names in self.tools.classes or () for name in names.split(","))
        offered = dict.fromkeys([*filter(None, named), *sorted(classes)])
        self.folder.write_for_tool(rows, self.tools.tool, list(offered))
        return (sum(sheets.values()) / len(rows), self._task(sheets)) if len(rows) else (1, "")

    def _task(self, sheets: Mapping[str, int]) -> str:
        from sureness._suggest.tool_batches import TOOL_FILES

        files, path = self.folder.files, self.folder.path
        if (tool := self.tools.tool) is not None:
            tasks, *others = (path / name for name in TOOL_FILES[tool])
            setup = f", with the labelling configuration {others[0]}" if others else ""
            return (
                f"import {tasks} into {tool}{setup}. Then export the answers, and repeat the "
                "command with --answers FILE."
            )
        task = f"fill in the column {files.label!r} of {path / next(iter(sheets))}"
        if self.folder.dealer is not None:
            due = [f"{name} ({counted(rows, 'row')})" for name, rows in sheets.items() if rows]
            task = f"have the column {files.label!r} of {in_a_row(due)} in {path} filled in"
        return f"{task}, and repeat the command. The answer {files.skip_word} retires a row."


def account_of(
    table: "Table", remarks: "Remarks", fits: bool, hidden: Collection[str] = ()
) -> FileAccount:
    """Where nothing `fits`, what becomes a feature, and how, is beside the point."""
    moot = () if fits else ("text", "images", "dates", "columns-left-out")
    notes = [notice for notice in table.reading_notices if notice.code not in moot]
    if (count := len(table.kinds.keys() & set(hidden))) or not fits:
        size = counted(len(table.y), "row")
        size += f", {counted(len(table.kinds) - count, 'feature')}" * fits
        shape = Notice.of("shape", "{file}: {size}.", file=table.source, size=size)
        notes = [shape if notice.code == shape.code else notice for notice in notes]
    warnings = [notice for notice in table.warning_notices if notice.code not in moot]
    return FileAccount(table.source, (*notes, *remarks.notes), (*warnings, *remarks.warnings))


def checked_record(known: "Record | None", out: Path, goal: str) -> "Record":
    from sureness._suggest.record import Record, Settings

    if known is None:
        return Record(log=[], settings=Settings(goal=goal))
    if known.files is None:
        raise InputError(
            f"{str(out)!r} was saved from Python, and its rows are positions in an X. Go on "
            "with sureness.Campaign.load, or choose another --out."
        )
    if (other := known.settings.goal) != goal:
        verb = _VERBS.get(other, other)
        raise InputError(f"{str(out)!r} is a folder of 'sureness {verb}'. Choose another --out.")
    return known


def open_round(
    context: Any,
    data: str,
    record: "Record",
    earlier: dict[str, Any],
    own: Collection[Flags],
    answers: AnswerFlags,
    tools: ToolFlags,
    output: OutputFlags,
    reading: ReadingFlags,
    sampled: SampleFlags,
    hidden: Callable[["Table"], Collection[str]] = lambda _: (),
    *,
    has_machine: bool = False,
) -> Round:
    """Read the data and take the answers in. The verb's `own` flags hold the `earlier` ones.

    With `has_machine`, the data hold a machine's labels, which must not be taken for the label.
    """
    from sureness._io.reading.hints import Hints
    from sureness._io.reading.limits import TooLarge
    from sureness._io.reading.remarks import Remarks
    from sureness._suggest.dealing import Dealer
    from sureness._suggest.folder import LabellingFolder
    from sureness._suggest.folder_labels import folder_labels, read_test
    from sureness._suggest.row_keys import COLUMN_FLAGS, first_reading, later_reading
    from sureness._suggest.tool_batches import TOOL_FILES
    from sureness._verify.table import without_columns

    out = output.out
    assert out is not None
    typed = tools.given() if tools.overlap else ()
    own = (*own, tools := with_earlier(tools, earlier, context))
    if tools.tool is not None:
        check_choice("--tool", tools.tool, TOOL_FILES)
    dealer = Dealer.of(tools.labellers or (), tools.keywords().get("overlap"), record.log)
    if dealer is not None and tools.tool is not None:
        raise InputError(
            "--labellers deals out spreadsheets, and a tool's export names its own users. Give "
            'one of --labellers and --tool, and the other as "".'
        )
    if dealer is None and "--overlap" in typed:
        raise InputError("--overlap is a share of what --labellers deals out. Name them too.")
    embed = recorded_embed(earlier, reading.embed)
    reading = with_earlier(reading, earlier | dict.fromkeys(COLUMN_FLAGS), context)
    output = with_earlier(output, {"row_values": earlier.get("row_values")}, context)
    reading = replace(reading, embed=embed)
    goal = record.settings.goal
    hints = Hints(
        **replace(reading, test=None).keywords(), label_by_name=has_machine or goal != "model"
    )
    remarks = Remarks()
    if goal == "labels" and sampled.given():
        raise InputError(f"{_EVERY_ROW} Leave out --sample.")
    sample = None if goal == "labels" else sampled.keywords()["sample"]
    try:
        rows, files, exact = (
            first_reading(data, hints, sample)
            if record.files is None
            else later_reading(data, hints, sample, record.files, earlier)
        )
    except TooLarge as error:
        if goal != "labels":
            raise
        raise error.because(f"{_EVERY_ROW} Split the file, with a folder for each part.") from None
    if files.sample is None and (sampled.sample or math.inf) < len(rows.keys):
        remarks.warn("sample", "`--sample` is not heeded: the folder was begun on every row.")
    # The reader's flags go with the keys. The others are remembered once they have worked.
    table, lasting = rows.table, _lasting(reading, exact)
    working = to_remember(*own) | {"row_values": output.row_values}
    others = {each.name for group in own for each in fields(group)} | {"row_values", "test"}
    files.flags = {name: earlier[name] for name in others & earlier.keys()} | lasting
    record = replace(record, files=files)
    folder = LabellingFolder(out, record, files, rows, remarks, hidden(table), reading.task, dealer)
    folder.settle_skip_word(answers.skip_word)
    folder.take_answers(answers.answers or [])
    labels = folder_labels(record, folder.positions, table.y, reading.task, remarks)
    run, test = _RoundCommand(table, output, folder=folder), None
    if reading.test is not None:
        recipe = without_columns(table, folder.hidden).recipe
        like = replace(hints, label=files.label, recipe=recipe)
        test = read_test(reading.test, like, labels, rows.id_features, remarks)
        working["test"] = reading.test
    run.tell(account_of(table, remarks, goal != "score", folder.hidden))
    return Round(run, folder, labels, reading, tools, working | lasting, test)


def _lasting(reading: ReadingFlags, exact: list[str]) -> dict[str, Any]:
    """Return the reader's flags to remember. A column's number may not last, and its name does."""
    from sureness._suggest.row_keys import COLUMN_FLAGS

    # The recipe holds what --decimal and --dates settled, and yields to a file in another dialect.
    passing = {
        *COLUMN_FLAGS,
        "decimal",
        "dates",
        "test",
        *["label"] * (reading.label or "").lstrip("-").isdigit(),
    }
    flags = {name: value for name, value in to_remember(reading).items() if name not in passing}
    return flags | {"categorical": exact}
