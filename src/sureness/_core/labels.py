"""The label: its values, and whether they are classes or a quantity."""

import math
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from sureness._core.containers import as_pandas
from sureness._core.errors import InputError, refusal
from sureness._core.notices import Notice
from sureness._core.rows import Array, FloatArray
from sureness._core.text import counted, listed, suggestion

Task = Literal["classification", "regression"]
TASKS = ("classification", "regression")
MOST_NUMBERED_CLASSES = 20
# A convention: ten numbered classes need this many labels before `guess_task` sees them repeat.
SETTLING_LABELS = 30


class UnknownClass(InputError):
    """A target or a score names a class that the labels lack."""


class Label(NamedTuple):
    """A checked `y`. It is `categorical` if its own type says so."""

    name: str
    values: Array
    categorical: bool

    @classmethod
    def of(cls, y: Any, argument: str = "y") -> "Label":
        y = as_pandas(y)
        if isinstance(y, pd.DataFrame) and y.shape[1] == 1:
            y = y.iloc[:, 0]
        values = np.asarray(y)
        if values.ndim == 2 and values.shape[1] == 1:
            values = values[:, 0]
        if values.ndim not in (1, 2):
            raise InputError(f"{argument} must hold one label per row; got {type(y).__name__}.")
        # NumPy turns a list of text with a NaN or a number in it into all text.
        as_given = values.dtype.kind == "U" and isinstance(y, list | tuple)
        cells = np.asarray(y, dtype=object).reshape(values.shape) if as_given else values
        missing = np.argwhere(pd.isna(cells))
        if len(missing):
            raise InputError(
                f"{argument} has {counted(len(missing), 'missing label')}, the first at position "
                f"{missing[0, 0]}. Drop or label those rows."
            )
        if (
            cells.dtype == object
            and cells.ndim == 1
            and pd.api.types.infer_dtype(cells) != "string"
        ):
            values = pd.Series(cells).infer_objects().to_numpy()
        name = getattr(y, "name", None)
        categorical = isinstance(getattr(y, "dtype", None), pd.CategoricalDtype)
        return cls("y" if name is None or name == "" else str(name), values, categorical)

    def guessed_task(self) -> Task:
        if self.categorical or self.values.dtype.kind not in "iuf":
            return "classification"
        return guess_task(self.values, self.name)

    def classes(self) -> Array:
        """Return the sorted classes."""
        if self.values.ndim == 2:
            raise InputError(
                f"Classification needs one label per row; y has {self.values.shape[1]} columns."
            )
        try:
            return np.sort(pd.unique(self.values)).astype(self.values.dtype)
        except TypeError:
            raise InputError(
                f"The label {self.name!r} mixes text and numbers; use one of them."
            ) from None

    def codes(self, classes: Array) -> Array:
        """Return each row's place among the training labels' classes."""
        codes = pd.Index(classes).get_indexer(self.values)
        if (codes < 0).any():
            raise InputError(
                f"The test labels {listed(pd.unique(self.values[codes < 0]))} never occur in the "
                f"training labels ({listed(classes)}). Spell them alike, or drop those test rows."
            )
        return codes

    def numbers(self) -> FloatArray:
        try:
            numbers = self.values.astype(np.float64, copy=False)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"Regression needs numbers in the label {self.name!r}: {error}."
            ) from None
        if not np.isfinite(numbers).all():
            position = np.argwhere(~np.isfinite(numbers))[0, 0]
            raise InputError(f"The label {self.name!r} is infinite at position {position}.")
        return numbers


def class_index(label: Any, classes: Array) -> int:
    """Find a class, by its value or else by its name in any letter case."""
    values, wanted = classes.tolist(), str(label)
    if label in values:
        return int(values.index(label))
    names = [f"{v:g}" if isinstance(v, float) and "." not in wanted else str(v) for v in values]
    alike = [i for i, name in enumerate(names) if name.casefold() == wanted.casefold()]
    if len(alike) != 1:
        raise UnknownClass(
            f"The target names the class {wanted!r}, but the classes are {listed(names)}."
            + suggestion(wanted, names)
        )
    return alike[0]


def known_labels(name: str, y: Any, rows: int) -> pd.Series:
    """Return the labels that are not missing, by position."""
    y = as_pandas(y)
    y = y.iloc[:, 0] if isinstance(y, pd.DataFrame) and y.shape[1] == 1 else y
    y = y if hasattr(y, "dtype") else np.asarray(y, dtype=object)
    if y.shape != (rows,):
        raise InputError(
            f"{name} must hold a label or NaN for each of the {counted(rows, 'row')}; got the "
            f"shape {y.shape}."
        )
    labels = pd.Series(y).reset_index(drop=True)
    if (infinite := labels.isin([np.inf, -np.inf])).any():
        raise InputError(f"{name} must hold finite numbers; position {infinite.argmax()} has none.")
    # NumPy turns the NaN in an array of text into the text "nan".
    return labels[labels.notna() & ~labels.isin(["", "nan"])].infer_objects()


def plain_labels(labels: list[Any], *, numbers: bool = False) -> list[Any]:
    """Return labels that can be stored and fitted on: all text, or all finite `numbers`."""
    labels = [label.item() if isinstance(label, np.generic) else label for label in labels]
    for label in labels:
        is_finite = isinstance(label, int | float) and math.isfinite(label)
        if not (is_finite or (isinstance(label, str) and not numbers)):
            kinds = "a finite number" if numbers else "text or a finite number"
            raise InputError(f"A label must be {kinds}; got {label!r:.80}.")
        if isinstance(label, str) != isinstance(labels[0], str):
            raise InputError(f"Labels can't mix text and numbers, as {labels[0]!r} and {label!r}.")
    return labels


def guess_task(numbers: Array, name: str) -> Task:
    """Tell numbered classes from a quantity: the one guess, for files and arrays alike."""
    distinct, counts = np.unique(numbers, return_counts=True)
    tiny = len(numbers) <= 3  # too few to show whether values repeat
    if not are_whole(distinct):
        two = len(distinct) == 2 and np.isfinite(distinct).all() and not tiny
        return "classification" if two else "regression"
    if len(distinct) <= 2 or tiny:
        return "classification"
    if len(numbers) < 3 * len(distinct):
        return "regression"
    numbered = distinct[0] in (0, 1) and distinct[-1] - distinct[0] == len(distinct) - 1
    balanced = numbered and counts.min() >= 0.9 * counts.max()
    few = len(distinct) <= MOST_NUMBERED_CLASSES
    name = name.strip().casefold()
    named = name == "class" or (name == "label" and numbered)
    return "classification" if few or balanced or named else "regression"


@dataclass(frozen=True)
class TaskGuess:
    """The task that was guessed from the first so many `labels` of a campaign."""

    task: Task
    labels: int

    def changes_from(self, earlier: "TaskGuess | None") -> list[Notice]:
        """Warn of a change from an early guess. A later one has had scores, and so is refused."""
        if earlier is None or earlier.task == self.task:
            return []
        kinds = {"regression": "a quantity", "classification": "classes"}
        words = {
            "count": f"{earlier.labels:,}",
            "was": kinds[earlier.task],
            "now": kinds[self.task],
        }
        change = (
            "The first {count} labels were taken as {was}, but the labels now look like {now}, "
            "for which a score and a target mean something else."
        )
        advice = (
            " Say which they are: `repeat the command|save the campaign, and load it` with "
            "`--task regression` or `--task classification`."
        )
        if earlier.labels >= SETTLING_LABELS:
            raise refusal(f"{change} Every answer is kept.{advice}", **words)
        return [Notice.of("guessed-task", f"{change} They now count as such.[{advice}]", **words)]


def are_whole(numbers: Array) -> bool:
    if numbers.dtype.kind in "iu":
        return True
    return bool(((numbers == np.round(numbers)) & (np.abs(numbers) < 2**53)).all())
