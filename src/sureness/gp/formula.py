"""An evolved formula, apart from the run that found it."""

import os
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from sureness._core.errors import InputError, warn
from sureness._core.files import write_atomically
from sureness._core.rows import Array, FloatArray
from sureness._core.text import printable
from sureness._io.columns import needed_columns, unknown_levels
from sureness.gp import stored
from sureness.gp.features import Feature, levels_of, read_features
from sureness.gp.interpreter import as_columns, outputs_of
from sureness.gp.latex import to_latex
from sureness.gp.notation import number_text, to_sympy, to_text
from sureness.gp.primitives import reads_column


@dataclass(frozen=True, eq=False, repr=False)
class Formula:
    """A formula that can predict, print itself, go to SymPy, and be saved as JSON.

    Get one from an estimator's `formula_`, from `Formula.load` or from `Formula.from_json`.

    Attributes
    ----------
    fallback
        The value used on a row where the formula overflows or divides by zero: its median on the
        training rows or, for classes, a value in the class that it predicts most.
    classes, cuts
        For a classifier, a value up to `cuts[i]` and above the cut before means `classes[i]`.

    Examples
    --------
    >>> from sureness.gp import Formula, SymbolicRegressor
    >>> X = [[a, b] for a in range(5) for b in range(5)]
    >>> model = SymbolicRegressor(random_state=0).fit(X, [3 * a * b + 1 for a, b in X])
    >>> Formula.from_json(model.formula_.to_json()).predict([[10, 10]])
    array([301.])
    """

    _program: Array
    _features: tuple[Feature, ...]
    fallback: float
    classes: tuple[stored.ClassName, ...] = ()
    cuts: tuple[float, ...] = ()

    @property
    def size(self) -> int:
        """The number of functions and terminals."""
        return len(self._program)

    @property
    def depth(self) -> int:
        """The number of functions on the longest path to a terminal."""
        return int(self._program[-1]["height"])

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the columns that the formula reads."""
        return tuple(dict.fromkeys(self._features[place].column for place in self._inputs()[1]))

    @property
    def _levels(self) -> dict[str, list[str]]:
        return {
            name: known for name, known in levels_of(self._features).items() if name in self.columns
        }

    def __str__(self) -> str:
        return to_text(self._program, self._features)

    def __repr__(self) -> str:
        return f"Formula({'; '.join((str(self), *self.rules()))})"

    def rules(self) -> tuple[str, ...]:
        """Say which values of the formula, f, mean which class. A regressor has no rules."""
        cuts = [number_text(cut) for cut in self.cuts]
        if not cuts:
            return tuple(f"{printable(str(label))} always" for label in self.classes)
        inner = (f"{low} < f <= {high}" for low, high in pairwise(cuts))
        ranges = (f"f <= {cuts[0]}", *inner, f"f > {cuts[-1]}")
        labelled = zip(self.classes, ranges, strict=True)
        return tuple(f"{printable(str(label))} where {where}" for label, where in labelled)

    def evaluate(self, X: Any) -> FloatArray:
        """Return the formula's value on each row, NaN where it overflows or divides by zero.

        A frame's columns are found by name, and an array's by position.
        """
        values = self._values(read_features(X, self._features, self._inputs()[1]))
        if self._levels:
            sources = list(dict.fromkeys(feature.column for feature in self._features))
            for notice in unknown_levels(needed_columns(X, (), sources), self._levels):
                warn(notice)
        return values

    def predict(self, X: Any) -> Array:
        """Return a number or a class for each row, using `fallback` where there is no value."""
        values = np.nan_to_num(self.evaluate(X), nan=self.fallback)
        if not self.classes:
            return values
        labels = np.array(self.classes, dtype=object if isinstance(self.classes[0], str) else None)
        return labels[np.searchsorted(self.cuts, values)]

    def to_sympy(self) -> Any:
        """Return the formula as a SymPy expression, with a plain `Symbol` for each column.

        Logic on columns of 0 and 1 becomes a Boolean expression. `pdiv` and the `power` terminal
        lose their special case at zero. Needs the extra `sureness[sympy]`.
        """
        return to_sympy(self._program, self._features)

    def to_latex(self) -> str:
        """Return the formula as LaTeX, for math mode with amsmath."""
        return to_latex(self._program, self._features)

    def to_json(self) -> str:
        """Return the formula as JSON text, which `from_json` reads."""
        nodes = stored.nodes_of(self._program)
        record = stored.StoredFormula(
            stored.format_of(self._program),
            "formula",
            self._features,
            nodes,
            self.fallback,
            self.classes,
            self.cuts,
        )
        return msgspec.json.encode(record).decode()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the formula to a JSON file, which `load` reads."""
        write_atomically(Path(path), self.to_json().encode())

    @classmethod
    def from_json(cls, text: str | bytes) -> "Formula":
        """Read a formula from JSON text, with the checks and limits of `load`."""
        raw = text.encode(errors="replace") if isinstance(text, str) else text
        return cls._parse(raw, "The text")

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Formula":
        """Read a file that `save` or `sureness evolve --out` wrote. Nothing in it is executed.

        Raises
        ------
        InputError
            If it is damaged, or has more than 2,004 nodes, 62 levels or 10,000,000 bytes.
        """
        try:
            with Path(path).open("rb") as file:
                return cls._parse(file.read(stored.MAX_BYTES + 1), repr(str(path)))
        except OSError as error:
            raise InputError(f"Can't read {str(path)!r}: {error.strerror}.") from error

    @classmethod
    def _parse(cls, text: bytes, source: str) -> "Formula":
        try:
            record, program = stored.parse(text.removeprefix(b"\xef\xbb\xbf"))
        except ValueError as error:
            cause = printable(str(error)[:200])
            raise InputError(f"{source} is not a usable formula: {cause}.") from error
        return cls(program, record.features, record.fallback, record.classes, record.cuts)

    def _inputs(self) -> tuple[Array, list[int]]:
        """Return a program that reads only the features that it needs, and their places."""
        program = self._program.copy()
        reads = reads_column(program)
        places, program["column"][reads] = np.unique(program["column"][reads], return_inverse=True)
        return program, places.tolist()

    def _values(self, inputs: FloatArray) -> FloatArray:
        values = outputs_of(self._inputs()[0], as_columns(inputs))[: len(inputs)]
        values[np.isinf(values)] = np.nan
        return values

    def _encoded_values(self, X: FloatArray) -> FloatArray:
        """Return the values, with `fallback`, on checked rows that have one column per feature."""
        values = self._values(X[:, self._inputs()[1]])
        values[np.isnan(values)] = self.fallback
        return values
