"""Columns of predictions and of their confidence, as they were given."""

from collections.abc import Mapping, Sized
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations
from typing import Any, Self

import numpy as np
import pandas as pd

from sureness._core.checks import is_number
from sureness._core.containers import as_pandas
from sureness._core.errors import InputError, refusal
from sureness._core.labels import Task, are_whole, known_labels
from sureness._core.rows import FloatArray, IntArray
from sureness._io.reading.spellings import spelling_key

UNNAMED = "the model"


@dataclass(frozen=True, eq=False)
class Predictions:
    """One model's. `codes` are places among the distinct `values`, or -1 for no prediction."""

    name: str
    codes: IntArray
    values: pd.Index

    @classmethod
    def columns(cls, given: Any) -> list[Self]:
        given = as_pandas(given)
        if isinstance(given, pd.DataFrame):
            given = {name: given.iloc[:, at] for at, name in enumerate(given.columns)}
        if not isinstance(given, Mapping):
            name = getattr(given, "name", None)
            given = {UNNAMED if name in (None, "") else name: given}
        first = next(iter(given.values()), ())
        if isinstance(first, str) or not isinstance(first, Sized) or not (rows := len(first)):
            raise InputError("predictions must have a value for each row, or be a dict of such.")
        found = []
        for name, column in given.items():
            known = known_labels("predictions" if len(given) == 1 else repr(name), column, rows)
            codes = np.full(rows, -1)
            try:
                codes[known.index], values = pd.factorize(known)
            except TypeError:
                raise InputError("A prediction must be one class or one number.") from None
            if not len(values):
                raise InputError(f"The predictions of {str(name)!r} are missing in every row.")
            found.append(cls(str(name), codes, pd.Index(np.asarray(values)).infer_objects()))
        for one, other in combinations(found, 2):
            if np.array_equal(one.codes, other.codes) and one.values.equals(other.values):
                raise InputError(f"{one.name!r} and {other.name!r} are the same in every row.")
        return found

    @cached_property
    def numbers(self) -> FloatArray | None:
        """Each row's prediction, if most are numbers."""
        values = np.append(pd.to_numeric(self.values, errors="coerce").astype(float), np.nan)
        numbers = np.where(np.isfinite(values), values, np.nan)[self.codes]
        is_most = 2 * np.isfinite(numbers).sum() > np.count_nonzero(self.codes >= 0)
        return numbers if is_most else None

    @cached_property
    def are_scores(self) -> bool:
        """Whether they measure something, and so are no numbered classes."""
        if self.numbers is None:
            return False
        return not are_whole(self.numbers[np.isfinite(self.numbers)])

    def text_of(self, code: int) -> str:
        """Return a value in one spelling, however its file was saved."""
        return str(class_key(self.values[code]))

    @cached_property
    def counts(self) -> IntArray:
        return np.bincount(self.codes[self.codes >= 0])


def check_one_order(*columns: Any) -> None:
    """Rows go by position, which would pair the wrong ones if one frame was sorted alone."""
    flat = (
        each for one in columns for each in (one.values() if isinstance(one, Mapping) else [one])
    )
    indexes = [each.index for each in flat if isinstance(each, pd.Series | pd.DataFrame)]
    for index in indexes[1:]:
        is_alike = len(index) == len(indexes[0]) and index.isin(indexes[0]).all()
        if is_alike and not index.equals(indexes[0]):
            raise InputError(
                "The columns have the same index in another order, and rows are paired by "
                "position. Sort them alike or, if they are paired already, give arrays."
            )


def checked_confidence(given: Any, rows: int) -> FloatArray | None:
    """NaN is a row without one."""
    if given is None:
        return None
    known, confidence = known_labels("confidence", given, rows), np.full(rows, np.nan)
    confidence[known.index] = numbers = pd.to_numeric(known, errors="coerce")
    if len(bad := known[~numbers.between(0, 1)]):
        template = "A `--confidence|confidence` must be from 0 to 1; got {value}."
        value, advice = bad.tolist()[0], ""
        if numbers.between(0, 100).all():
            value, advice = (
                float(f"{value:.12g}") if is_number(value) else value,
                " Divide percentages by 100.",
            )
        elif numbers.isna().all():
            advice = " For words, give numbers in their order, such as 0.2, 0.5 and 0.8."
        raise refusal(template + advice, value=f"{value!r:.80}")
    return confidence


def guessed_task(first: Predictions, labels: pd.Series) -> Task:
    """Whole numbers are classes, unless most rows have one of their own."""
    if first.numbers is None or (len(labels) and labels.dtype.kind not in "iuf"):
        return "classification"
    if first.are_scores:
        are_two = labels.nunique() <= 2 and len(labels) and are_whole(labels.to_numpy())
        return "classification" if are_two else "regression"
    are_many = len(first.values) > max(len(first.codes) / 2, 100)
    return "classification" if are_whole(labels.to_numpy(float)) and not are_many else "regression"


@lru_cache(maxsize=10_000, typed=True)
def class_key(value: Any) -> Any:
    """1, 1.0, "1" and True are one class, as are "Spam" and "spam."."""
    text = spelling_key(str(value))
    try:
        return float(text) if abs(float(text)) < 2**53 else text
    except ValueError:
        return text
