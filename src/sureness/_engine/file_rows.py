"""A sample of a large file as a cluster gets it: which rows, and how to read them."""

import json
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import pandas as pd

from sureness._core.errors import InputError
from sureness._io.reading import READ_WITH, read_table


@dataclass(frozen=True, eq=False)
class FileRows:
    """The `columns` of the file's rows at `index`, but for the `constants` of a leak guard."""

    arguments: dict[str, Any]
    index: pd.Index
    columns: pd.Index
    constants: pd.DataFrame
    digest: tuple[int, list[str]]

    @classmethod
    def of(cls, value: Any) -> Self | None:
        """Return None for all but a frame that `read_table` sampled."""
        if not isinstance(value, pd.DataFrame) or READ_WITH not in value.attrs:
            return None
        constants = value.iloc[:1].loc[:, value.nunique(dropna=False) == 1]
        constants.attrs = {}
        return cls(value.attrs[READ_WITH], value.index, value.columns, constants, _digest(value))

    def read(self, study: str) -> pd.DataFrame:
        """Raise where the file differs from the frame, or the frame was changed after reading."""
        whole = _sample(study, json.dumps(self.arguments, default=list))
        frame = whole.reindex(self.index, columns=self.columns)
        for name, cell in self.constants.items():
            frame[name] = cell.repeat(len(frame)).set_axis(self.index)
        if _digest(frame) != self.digest:
            raise InputError(f"{self.arguments['source']!r} has other rows on a worker.")
        return frame


@lru_cache(maxsize=1)
def _sample(study: str, arguments: str) -> pd.DataFrame:
    """A study shares its rows anew for each kind of task, and one scan is to serve them all."""
    return pd.DataFrame(read_table(**json.loads(arguments), keep_originals=False).X)


def _digest(frame: pd.DataFrame) -> tuple[int, list[str]]:
    return int(pd.util.hash_pandas_object(frame).sum()), list(map(str, frame.dtypes))
