"""The classes, sites or sources that `by` holds to the target one by one."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sureness._core import containers
from sureness._core.errors import InputError, refusal
from sureness._core.notices import Notice
from sureness._core.price import checked_price
from sureness._core.rows import IntArray, Rows
from sureness._core.text import counted, listed, suggestion

BY_CLASS = "class"
# What one part is called where no column names them.
UNNAMED = "part"
MOST_PARTS = 2_000


class PartValues(NamedTuple):
    """Each row's part as the user gave it, and each test row's."""

    rows: pd.Series
    test: pd.Series | None


@dataclass(frozen=True, eq=False)
class Parts:
    """`codes` index `names` for each row, and `test_codes` for each fixed test row.

    A row without a part has the code after the last. `noun` is what one part is called: "class",
    or its column's name.
    """

    noun: str
    names: tuple[str, ...]
    codes: IntArray
    test_codes: IntArray | None
    are_classes: bool = False

    @classmethod
    def of_classes(cls, rows: Rows, test: Rows | None) -> "Parts":
        if rows.classes is None:
            raise refusal("`--by class|by='class'` needs classes, but this is regression.")
        names = tuple(map(str, rows.classes))
        return cls(BY_CLASS, names, rows.truth, None if test is None else test.truth, True)

    @classmethod
    def of(cls, values: PartValues, kept: IntArray | None, kept_test: IntArray | None) -> "Parts":
        """Number the parts of the rows that were `kept`."""
        pairs = zip(values, (kept, kept_test), strict=True)
        sides = [v if at is None else v.iloc[at] for v, at in pairs if v is not None]
        codes, distinct = pd.factorize(pd.concat(sides).astype(object))
        names, places = np.unique([_written(value) for value in distinct], return_inverse=True)
        places = np.append(places, len(names))
        noun, count = UNNAMED if values.rows.name is None else str(values.rows.name), len(sides[0])
        if not 2 <= len(names) <= min(MOST_PARTS, max(count / 4, 2)):
            raise refusal(
                "`--by|by` takes a few parts that many rows share, such as sites, and at least "
                "two. But {noun} has {names} for {rows} rows.",
                noun="it" if values.rows.name is None else repr(noun),
                names=f"{len(names):,} value" + "s" * (len(names) > 1),
                rows=f"{count:,}",
            )
        own, tested = np.split(places[codes], [count])
        return cls(noun, tuple(names.tolist()), own, None if values.test is None else tested)

    @property
    def counts(self) -> IntArray:
        return np.bincount(self.codes, minlength=len(self.names))[: len(self.names)]

    def notices(self) -> Iterator[Notice]:
        if without := len(self.codes) - self.counts.sum():
            template = "No {noun} is given for {rows}. They train the model, and are in no part."
            yield Notice.of("no-part", template, noun=self.noun, rows=counted(without, "row"))

    def prices(self, price: Any) -> tuple[list[float | None], str]:
        """Return each part's price and the currency, from one price or a dict by name."""
        given = price if isinstance(price, Mapping) else {None: price}
        spelled = {name.casefold(): name for name in self.names} | {n: n for n in self.names}
        checked = {}
        for key, value in given.items():
            name = None if key is None else _written(key)
            name = name and spelled.get(name, spelled.get(name.casefold(), name))
            checked[name] = checked_price(value)
        for name in checked.keys() - {None, *self.names}:
            raise InputError(
                f"price names the {self.noun} {name!r}, but there are only {listed(self.names)}."
                + suggestion(str(name), self.names)
            )
        written = (sign for _, sign in checked.values() if sign in str(list(given.values())))
        if len(signs := set(written)) > 1:
            raise InputError(f"The prices are in several currencies: {listed(sorted(signs))}.")
        usual = checked.get(None, (None, ""))
        return [checked.get(name, usual)[0] for name in self.names], next(iter(signs), "$")


def _written(value: Any) -> str:
    """Whole numbers become floats in a column with gaps, and in the files saved from it."""
    return re.sub(r"^(-?[0-9]+)\.0$", r"\1", str(value))


def split_off_parts(X: Any, test: Any, by: Any, keep: Any) -> tuple[Any, Any, PartValues]:
    """Return X, the test set and the parts. A column that `by` names is no feature, unless kept."""
    tested = test[0] if isinstance(test, tuple | list) and test else None
    if not isinstance(by, str):
        is_pair = isinstance(by, tuple) and len(by) == 2 and np.ndim(by[0]) == 1
        if is_pair != (tested is not None):
            raise InputError(
                "With a test set, and only then, by is a pair: the parts of X and of X_test. A "
                "column's name serves too."
            )
        own, other = by if is_pair else (by, None)
        return X, test, PartValues(_checked(own, X), _checked(other, tested) if is_pair else None)
    for table in (X, tested)[: 1 + (tested is not None)]:
        if by not in (names := containers.column_names(table) or []):
            known = f"Its columns are {listed(names)}." if names else "It has no column names."
            raise InputError(
                f"by names {by!r}, which {'X' if table is X else 'X_test'} lacks."
                f"{suggestion(by, [*names, BY_CLASS])} {known}"
            )
    own, rest = containers.popped(X, by)
    other, rest_of_test = (None, None) if tested is None else containers.popped(tested, by)
    if by not in ([keep] if isinstance(keep, str) else keep or ()):
        X, test = rest, test and (rest_of_test, *test[1:])
    return X, test, PartValues(own, other)


def _checked(values: Any, X: Any) -> pd.Series:
    values, rows = (
        containers.as_pandas(values),
        containers.length(containers.checked_features(X, "X")),
    )
    if np.shape(values) != (rows,):
        raise InputError(
            f"by must be 'class', a column's name, or one value for each of the {rows:,} rows; got "
            f"the shape {np.shape(values)}."
        )
    return pd.Series(values)
