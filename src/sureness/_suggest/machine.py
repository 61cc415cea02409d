"""A machine's labels, and one list of classes for them and for people's."""

import hashlib
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from sureness._core.errors import InputError, refusal
from sureness._core.rows import Array, FloatArray, IntArray
from sureness._verify.predictions import Predictions, checked_confidence, class_key

NONE = -1
MOST_CODES = 200  # a convention
_AS_NUMBERS = {"yes": 1.0, "no": 0.0}


@dataclass(frozen=True, eq=False)
class Machine:
    said: Predictions
    confidence: FloatArray | None

    @classmethod
    def of(cls, predictions: Any, confidence: Any, rows: int | None) -> Self | None:
        if predictions is None:
            if confidence is not None:
                raise refusal("`--confidence|confidence` needs `--prediction|predictions`.")
            return None
        said, *others = Predictions.columns(predictions)
        if others:
            raise refusal("Only one machine's labels can be used: give one `--prediction|column`.")
        if rows is not None and len(said.codes) != rows:
            raise InputError(f"predictions has {len(said.codes):,} values for {rows:,} rows.")
        # A codebook may number its classes 1.1 and 1.2.
        is_share = said.numbers is not None and np.nanmax(np.abs(said.numbers)) <= 1
        if said.are_scores and (is_share or len(said.values) > MOST_CODES):
            raise refusal(
                "A machine's labels must be classes, but {name} has scores. Give those as the "
                "`--confidence|confidence` of a column of classes.",
                name=repr(said.name),
            )
        return cls(said, checked_confidence(confidence, len(said.codes)))

    @property
    def digest(self) -> str:
        """It stays as it is when rows move."""
        counts = zip(
            map(self.said.text_of, range(len(self.said.values))),
            self.said.counts.tolist(),
            strict=True,
        )
        return hashlib.sha256(repr(sorted(counts)).encode()).hexdigest()[:8]

    def texts(self, rows: IntArray) -> list[str]:
        """Return these rows' labels in one spelling, however their file was saved."""
        texts = [*map(self.said.text_of, range(len(self.said.values))), ""]
        return [texts[code] for code in self.said.codes[rows].tolist()]


class Classes(NamedTuple):
    """`people` and `machine` index the sorted `names` for each row, or are `NONE`."""

    names: Array
    people: IntArray
    machine: IntArray

    @classmethod
    def of(cls, labels: pd.Series, machine: Machine | None, rows: int) -> "Classes":
        """A class is spelled as people spell it. A word among their numbers is no label."""
        told = labels.astype(object).unique().tolist()
        spelled = {_key(name): name for name in told} | {name: name for name in told}
        kind, said = type(told[0]) if told else None, list[Any]()
        for value in [] if machine is None else machine.said.values.tolist():
            key = _key(value)
            own = value if kind is None else str(value) if kind is str else key
            if kind not in (None, str):
                own = kind(key) if isinstance(key, float) and kind(key) == key else None
            is_exact = isinstance(value, str) and value in spelled
            said.append(spelled[value] if is_exact else spelled.setdefault(key, own))
        names = np.unique([name for name in (*told, *said) if name is not None])
        place = {name: code for code, name in enumerate(names.tolist())}
        people, codes = np.full(rows, NONE), np.full(rows, NONE)
        people[labels.index] = [place[name] for name in labels.tolist()]
        if machine is not None:
            kept = [NONE if name is None else place[names.dtype.type(name)] for name in said]
            codes = np.array([*kept, NONE])[machine.said.codes]
        return cls(names, people, codes)


def _key(value: Any) -> Any:
    return _AS_NUMBERS.get(key := class_key(value), key)
