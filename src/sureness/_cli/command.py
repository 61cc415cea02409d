"""How every verb runs: claim the folder, read the data, call the library, print and save."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import typer

from sureness._cli.shared import OutputFlags, ReadingFlags
from sureness._cli.terminal import invocation, say, show_warning, stdout_to_ourselves, width, write
from sureness._core.errors import InputError, Interrupted
from sureness._core.notices import Notice
from sureness._core.text import wrapped

if TYPE_CHECKING:
    from sureness._core.result import Result
    from sureness._io.table import Table

CHECK_FAILED = 1
INTERRUPTED = 130
CLUSTER_TIMEOUT_SECONDS = 10


@contextmanager
def command(
    data: str | None,
    reading: ReadingFlags,
    output: OutputFlags,
    resume: bool = False,
    *,
    readable: bool = False,
    **more: Any,
) -> Iterator["Command"]:
    """Hold the folder and stdout, read the data, and say how it was understood.

    With `readable`, the columns are those that a formula or a rule can name.
    """
    from sureness._core.folder import claimed
    from sureness._io.reading import read_table

    more.setdefault("keep_originals", False)
    if resume and output.out is None:
        raise InputError("--resume needs the --out folder of the study to continue.")
    with ExitStack() as stack:
        if output.out is not None:
            stack.enter_context(claimed(output.out, resume))
        if data is None:
            yield Command(None, output)
            return
        if readable and (reading.embed or reading.text or reading.images):
            raise InputError(
                "Texts and images are for measure, select and forecast: this verb reads numbers, "
                "categories and dates."
            )
        if readable or (resume and _is_early_journal(output)):
            more["kinds"] = ["numbers", "categories", *["dates"] * readable]
        table = read_table(data, **reading.keywords(), **more)
        table = table._with_calendar() if readable else table
        stack.enter_context(stdout_to_ourselves())
        run = Command(table, output, keep_rows=reading.keep_rows)
        run.tell(FileAccount(table.source, table.reading_notices, table.warning_notices))
        yield run


def _is_early_journal(output: OutputFlags) -> bool:
    """The first release left dates, texts and images out, so its studies go on without them."""
    from sureness._core.folder import JOURNAL
    from sureness._engine.journal import Journal

    assert output.out is not None
    with Journal(output.out / JOURNAL, resume=True) as journal:
        return journal.header is not None and not journal.header.thorough


class FileAccount(NamedTuple):
    """How a file was understood, and what looks wrong in it."""

    source: str
    notes: tuple[Notice, ...]
    warnings: tuple[Notice, ...]


@dataclass
class Command:
    read: "Table | None"
    output: OutputFlags
    keep_rows: bool | None = None
    interrupted: bool = False
    details: bool = False
    resumable: bool = False
    account: FileAccount | None = None

    def tell(self, account: FileAccount) -> None:
        """Say how the file was read, and keep that for the result."""
        self.account = account
        if not self.output.json:
            invocation.get().answered = ""
            notes = (notice.words("terminal") for notice in account.notes)
            write("".join(wrapped(note, width(), "", "  ") + "\n" for note in notes))
        for notice in account.warnings:
            show_warning(notice.words("terminal"))

    @property
    def table(self) -> "Table":
        assert self.read is not None
        return self.read

    def rows(self) -> dict[str, Any]:
        """Return the table as a verb's arguments."""
        table = self.table
        given = {"test": table.weighted_test, "groups": table.groups, "time": table.time}
        given |= {"X": table.X, "y": table.y, "sample_weight": table.sample_weight}
        given |= {"keep": table.keep or None, "keep_rows": self.keep_rows, "by": table.by}
        return {name: value for name, value in given.items() if value is not None}

    def journal(self) -> dict[str, Any]:
        from sureness._core.folder import JOURNAL

        self.resumable = True
        return {"journal": self.output.out and self.output.out / JOURNAL}

    def call(self, verb: Callable[[], Any], cluster: str | None = None) -> Any:
        """Return the verb's result, or what it knew at Ctrl-C."""
        try:
            with _on_cluster(cluster):
                return verb()
        except Interrupted as interruption:
            self.interrupted = True
            return interruption.result

    def finish(
        self, result: "Result", files: Mapping[str, Any] | None = None, *, saved: bool = True
    ) -> None:
        """Print a result and, with --out, save it with its page and any further `files`."""
        from sureness._core.folder import PAGE, write_folder

        result, folder = self.show(result), self.output.out
        if folder is not None and saved:
            from sureness._drawing.page import render

            def for_people() -> dict[str, Any]:
                page = render(result, row_values=self.output.row_values)
                return {**result._files(), **(files or {}), PAGE: page}

            write_folder(folder, result.kind, result, for_people)
            say(f"Saved in {folder}; open {folder / PAGE}.")
        if self.interrupted:
            if self.resumable:
                again = "Run the same command with --resume to finish."
                say(again if folder else "With --out, a study can be resumed.")
            raise typer.Exit(INTERRUPTED)

    def show(self, result: "Result") -> "Result":
        """Print a result, and return it with what only the command line knows."""
        notices = result.warning_notices
        if (account := self.account) is not None:
            notes = tuple(notice.words("terminal") for notice in account.notes)
            data = replace(result.data, source=account.source, notes=notes)
            result = replace(result, data=data, reading_notices=account.notes)
            notices = (*account.warnings, *notices)
        if self.read is not None:
            result = self.read._recorded_in(result, self.output.row_values)
        result = replace(
            result._warned(notices, "terminal"),
            command=invocation.get().command,
            model_recipe=invocation.get().model,
            sample=result.sample if self.output.row_values else None,
        )
        for message in result.warnings:
            show_warning(message)
        if self.output.json:
            write(json.dumps(result.to_dict(), indent=2, allow_nan=False))
            if result.instruction:
                say(result.instruction)
        else:
            summary = result.summary("terminal")
            if summary.headline == invocation.get().answered:
                summary = replace(summary, headline="")
            write(summary.text(width(), details=self.details))
        return result


@contextmanager
def _on_cluster(address: str | None) -> Iterator[None]:
    if address is None:
        yield
        return
    import joblib

    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "--cluster needs Dask: install sureness with its extra, '.[cluster]'."
        ) from None
    try:
        client = Client(address, timeout=CLUSTER_TIMEOUT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(f"Can't reach a Dask scheduler at {address!r}: {error}") from error
    with client, joblib.parallel_config(backend="dask"):
        yield
