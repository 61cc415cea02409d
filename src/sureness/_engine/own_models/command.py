"""A command that trains and predicts in one run, as an estimator."""

import math
import os
import re
import shlex
import subprocess
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np
import pandas as pd

from sureness._core.checks import is_number
from sureness._core.containers import feature_hashes, without_columns
from sureness._core.errors import InputError
from sureness._core.files import content_digest
from sureness._core.rows import Array
from sureness._core.text import listed
from sureness._engine.own_models.base import OwnModel
from sureness._engine.own_models.deadline import OutOfTime, seconds_left
from sureness._engine.own_models.outputs import BrokenModel, Outputs
from sureness._engine.own_models.process import run_program

FILES = ("train", "test", "out")
LOG_LINES, LOG_BYTES = 8, 1_000
_PLACEHOLDER = re.compile(r"\{(train|test|out|seed)\}")
_OF_A_SHELL = {"|", "||", "&", "&&", ";", "<", ">", ">>", "2>", "2>&1"}


class CommandModel(OwnModel):
    """`fit` only keeps the rows. The command runs once, when the rows to predict are known."""

    takes_weights = False

    def __init__(
        self,
        command: str,
        label: str,
        task: str | None = None,
        timeout: float | None = None,
        random_state: int | None = None,
    ) -> None:
        self.command, self.label, self.task = command, label, task
        self.timeout, self.random_state = timeout, random_state

    def __repr__(self) -> str:
        """Return the words before the first placeholder, such as "python train.py"."""
        start = _PLACEHOLDER.split(self.command)[0]
        return " ".join(re.sub(r"(\s-\S+\s*|\S+)$", "", start).split()) or self.command

    def settings(self) -> dict[str, Any]:
        return {"timeout": self.timeout}

    def change(self, timeout: Any) -> None:
        if not (timeout is None or (is_number(timeout) and timeout > 0)):
            raise InputError(f"timeout must be a number of seconds above 0; got {timeout!r}.")
        self.timeout = timeout

    def identity(self) -> list[Any]:
        """Return what decides its predictions: its words, and the files that they name."""
        words = shlex.split(self.command)
        paths = (word.rpartition("=")[2] for word in words)
        # Unlike Path.is_file, this takes a word that is too long for a name.
        files = [content_digest(path) for path in paths if os.path.isfile(path)]  # noqa: PTH113
        return [words, files, self.label]

    def fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        self._note_labels(y, classes)
        self._training = X, y
        self._answered: tuple[Array, Outputs] | None = None
        return self

    def _outputs(self, X: Any) -> Outputs:
        keys = feature_hashes(X)
        if self._answered is None:
            self._answered = keys, self._run(X)
        known, outputs = self._answered
        if np.array_equal(keys, known):
            return outputs
        if not np.isin(keys, known).all():
            raise many_runs("With these options, the study")
        order = known.argsort(kind="stable")
        return outputs.take(order[known.searchsorted(keys, sorter=order)])

    def _run(self, X_test: Any) -> Outputs:
        X, y = self._training
        try:
            with TemporaryDirectory(prefix="sureness-", ignore_cleanup_errors=True) as folder:
                paths = {name: Path(folder, f"{name}.csv") for name in FILES}
                _write(without_columns(X, []).assign(**{self.label: y}), paths["train"])
                _write(without_columns(X_test, []), paths["test"])
                return self._run_on(paths, Path(folder, "log"), X_test)
        except OSError as error:
            raise BrokenModel(f"Can't run the command {self.command!r}: {error}.") from error

    def _run_on(self, paths: dict[str, Path], log: Path, X_test: Any) -> Outputs:
        values = {**paths, "seed": self.random_state or 0}
        words = [
            _PLACEHOLDER.sub(lambda found: str(values[found[1]]), word)
            for word in shlex.split(self.command)
        ]
        seconds = min(self.timeout or math.inf, seconds_left())
        try:
            if code := run_program(words, log, None if math.isinf(seconds) else seconds):
                fault = f"It exited with {code}." if code > 0 else f"Signal {-code} ended it."
            elif not paths["out"].is_file():
                fault = "It wrote no file {out}."
            else:
                said = _parsed(paths["out"], getattr(self, "classes_", None), len(X_test))
                return self._read(said, X_test)
        except subprocess.TimeoutExpired:
            if seconds != self.timeout:
                raise OutOfTime from None
            fault = f"It was stopped after its timeout of {self.timeout:g} s."
        except ValueError as error:
            fault = str(error).strip()
        rows = len(self._training[1])
        raise BrokenModel(f"The command failed on {rows:,} training rows. {fault} {_end_of(log)}")


def check_command(command: str) -> None:
    """Refuse what can't work, before any row is written."""
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise InputError(f"Can't read the command {command!r}: {error}.") from None
    if absent := [f"{{{name}}}" for name in FILES if f"{{{name}}}" not in command]:
        raise InputError(
            f"The command lacks {listed(absent)}. Write it as "
            '"python train.py {train} {test} {out}".'
        )
    if operators := sorted(_OF_A_SHELL.intersection(words)):
        raise InputError(
            f"The command runs without a shell, so {listed(operators)} means nothing. Put that in "
            "a script."
        )


def many_runs(work: str) -> BrokenModel:
    return BrokenModel(
        f"{work} asks each model about several sets of rows, and a command would train anew for "
        "each. Give the model as a function: --model module:name."
    )


def _write(frame: pd.DataFrame, path: Path) -> None:
    # The reader holds all numbers as floats, but 3 must not become 3.0.
    frame.convert_dtypes().to_csv(path, index=False, lineterminator="\n")


def _parsed(path: Path, classes: Array | None, rows: int) -> Any:
    """Return one column of classes or numbers, or a frame of probabilities by class."""
    if not path.stat().st_size:
        return []
    cells = pd.read_csv(path, header=None, dtype=str, keep_default_na=False)
    spelled = {} if classes is None else {str(name): name for name in classes.tolist()}

    def value(cell: str) -> Any:
        """Return the class that a cell spells, else its number, else the cell."""
        for text in (cell, cell.strip(), cell.strip().capitalize()):  # R writes TRUE
            if text in spelled:
                return spelled[text]
        with suppress(ValueError):
            return float(cell)
        return cell

    if cells.shape[1] > 1:
        if classes is None:
            raise BrokenModel(f"It wrote {cells.shape[1]:,} columns, and a number takes one.")
        names = pd.Index(list(map(value, cells.iloc[0])), dtype=object)
        if not set(names) <= set(spelled.values()):
            raise BrokenModel(
                f"Its first line must name the class of each column, but has {listed(names)}; the "
                f"classes are {listed(classes)}."
            )
        return cells[1:].set_axis(names, axis=1)
    column = cells[0].tolist()
    values = list(map(value, column))
    is_unnamed = column[0] == "0" and len(column) == rows + 1  # as pandas heads such a column
    if is_unnamed or (isinstance(values[0], str) and values[0] not in spelled):  # a header
        column, values = column[1:], values[1:]
    if any(isinstance(each, float) for each in values):  # so "1" among probabilities is no class
        with suppress(ValueError):
            return np.array(column, dtype=np.float64)
    return np.array(values, dtype=object)


def _end_of(log: Path) -> str:
    with log.open("rb") as file:
        file.seek(max(log.stat().st_size - LOG_BYTES, 0))
        lines = file.read().decode(errors="replace").splitlines()
    last = [line.strip() for line in lines if line.strip(" ^~")][-LOG_LINES:]
    return f"Its log ends: {' | '.join(last)}" if last else "It printed nothing."
