"""The flags that several verbs share. Each is declared here alone."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from sureness._cli.flags import Flags, flag
from sureness._cli.values import with_recalls
from sureness._core.options import DEFAULT_SEED

_DATA = typer.Argument(
    metavar="DATA",
    help="A file (CSV, text, Excel, ODS, Parquet, JSON, ARFF, LIBSVM, NPZ, NPY), a folder of "
    "Parquet files or of images, - for standard input, or a bundled set: iris, wine, digits, "
    "breast-cancer, diabetes.",
    show_default=False,
)
Data = Annotated[str, _DATA]
OptionalData = Annotated[str | None, _DATA]
_column = partial(flag, "COLUMN", section="Columns")
_work = partial(flag, section="Work")
_misread = partial(flag, section="When the file is misread")


@dataclass(frozen=True, kw_only=True)
class FileFlags(Flags):
    """The keywords of `read_table` that apply to a file of new rows too."""

    label: str | None = _column(
        "The column to predict, by name or number; for an .npy array, the file of its labels. "
        "Default: the one named class, label or target, else the last."
    )
    embed: str | None = flag(
        "MODEL",
        "Encode texts or images with a pretrained model: auto, its name on Hugging Face, or its "
        "folder.",
        section="Columns",
    )
    sheet: str | None = _misread("NAME", "A workbook's sheet, by name or number.")
    header: int | None = _misread("ROW", "The row that names the columns; 0 for none.")
    separator: str | None = _misread("CHAR", "One character, tab, space, or none.")
    decimal: Literal["point", "comma"] | None = _misread(None, "The decimal mark of numbers.")
    dates: Literal["day-first", "month-first", "year-first"] | None = _misread(
        None, "How 12/04/24 is meant."
    )
    encoding: str | None = _misread("NAME", "A text file's encoding, such as cp1252.")
    missing: list[str] | None = _misread(
        "TEXT", "A missing value: a code adds to the usual spellings, and a word replaces them."
    )


@dataclass(frozen=True, kw_only=True)
class ReadingFlags(FileFlags):
    """The keywords of `read_table`."""

    test_label: str | None = flag("FILE", "The labels of an .npy test set.", section="Columns")
    test: str | None = flag("FILE", "A fixed test set with the same columns.", section="Columns")
    task: Literal["classification", "regression"] | None = flag(
        None, "Default: guessed from the label.", section="Columns"
    )
    drop: list[str] | None = _column("Columns to leave out; repeat, or join with commas.")
    keep: list[str] | None = _column(
        "Columns that stay features, though they look like the label or an identifier."
    )
    keep_rows: bool | None = flag(
        None,
        "Count every row: leave out no copy or total, and guess no groups.",
        switch=True,
        section="Columns",
    )
    groups: str | None = _column("Rows that share a value here stay together.")
    sample_weight: str | None = _column("Each row's weight in fits and scores.")
    categorical: list[str] | None = _misread("COLUMN", "Read these columns as categories.")
    numeric: list[str] | None = _misread("COLUMN", "Read these columns as numbers.")
    text: list[str] | None = _misread("COLUMN", "Read these columns as free text.")
    images: list[str] | None = _misread("COLUMN", "Read these columns as paths to images.")

    def keywords(self) -> dict[str, Any]:
        """The reader keeps every row anyway."""
        return {name: value for name, value in super().keywords().items() if name != "keep_rows"}


@dataclass(frozen=True, kw_only=True)
class OutputFlags(Flags):
    section = "Output"
    json: bool = flag(None, "Print the result as JSON.", default=False, switch=True)
    out: Path | None = flag("FOLDER", "Save the result, and its page report.html, in this folder.")
    row_values: bool = flag(
        None, "Keep a sample of rows in the result, for the report to draw.", default=True
    )


@dataclass(frozen=True, kw_only=True)
class ScoreFlags(Flags):
    """For any verb that scores a model."""

    scoring: str | None = flag(
        "NAME", "A scikit-learn scorer, or recall(CLASS). Default: accuracy, or r2."
    )
    seed: int = _work(
        "N", "One seed gives one result. Default: 0.", keyword="random_state", default=DEFAULT_SEED
    )


@dataclass(frozen=True, kw_only=True)
class WorkFlags(ScoreFlags):
    """For a verb that fits a model many times, to hold it against a target."""

    target: str | None = flag(
        "TARGET",
        "The score that you need: 0.95, full-0.01 (a margin to what all rows score), "
        "recall(CLASS)>=0.99, or these joined by & and |. Default: auto, which is 0.95 if all rows "
        "reach it, else full-0.01.",
    )
    recall: list[str] | None = flag("CLASS=SHARE", "Also require this recall of a class.")
    budget: list[str] | None = _work(
        "LIMIT",
        "Time (90s, 5min), fits in all (500fits) or in each run of measure's search "
        "(50iterations), or a model's size (5MB).",
        lambda _, limits: ",".join(limits),
    )
    jobs: int | None = _work(
        "N",
        "Workers; -1 for all cores. Default: one, then all if the work is long.",
        keyword="n_jobs",
    )
    cluster: str | None = _work("ADDRESS", "Spread the work over this Dask scheduler's workers.")

    def keywords(self) -> dict[str, Any]:
        keywords = {"n_jobs": "auto"} | super().keywords()
        keywords.pop("cluster", None)
        if keywords.pop("recall", None):
            keywords["target"] = with_recalls(self.target or "auto", self.recall)
        return keywords


@dataclass(frozen=True, kw_only=True)
class ResumeFlags(Flags):
    """For a verb that fits prefixes of random orders, and keeps a journal of them."""

    section = "Work"
    fast: bool | None = flag(None, "Use the model's fast path, if it has one. Default: yes.")
    resume: bool = flag(
        None, "Finish the work in --out, given the same command.", default=False, switch=True
    )


@dataclass(frozen=True, kw_only=True)
class TimeFlags(Flags):
    """A keyword of `read_table`, for a verb that honours or refuses it."""

    time: str | None = _column(
        "When each row came: dates, numbers, or file for the file's order. Tests on later periods, "
        "and says how much history to train on."
    )


@dataclass(frozen=True, kw_only=True)
class SampleFlags(Flags):
    """A keyword of `read_table`, for a verb whose answer says that it rests on a sample."""

    section = "Work"
    sample: int | None = flag(
        "ROWS",
        "Read only this many random rows of a CSV or Parquet file. Without it, a file is sampled "
        "only if it is too large to load.",
    )

    def keywords(self) -> dict[str, Any]:
        return {"sample": "auto"} | super().keywords()


def price_flag() -> Any:
    return flag("AMOUNT", "What one more label costs, such as 0.40 or €0.40.")


@dataclass(frozen=True, kw_only=True)
class GateFlags(Flags):
    section = "Output"
    check: bool = flag(
        None,
        "Exit with 1 unless the verdict is enough, met or probably met.",
        default=False,
        switch=True,
    )


def sampling_flag() -> Any:
    return flag(None, "The order of rows. Default: stratified.")


Sampling = Literal["stratified", "random", "file"] | None
