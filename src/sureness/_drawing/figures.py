"""What a verb's `charts.figures(result)` returns: all that the page and `plot` need to know."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import pandas as pd

from sureness._core.errors import InputError
from sureness._core.result import Result
from sureness._drawing.chart import Chart, NothingToDraw
from sureness._drawing.parallel import parallel_coordinates
from sureness._drawing.pca import pca
from sureness._drawing.row_view import Focus

Drawing = Callable[[], Chart]


class RuleList(NamedTuple):
    """The boxes in focus as rules: each one's record in words, and what any other row gets."""

    records: Sequence[str]
    otherwise: str
    otherwise_record: str = ""
    noun: str = "Block"


class RowTable(NamedTuple):
    """Rows for a reader to sort and download as `file`, of `total` in all."""

    title: str
    about: str
    frame: pd.DataFrame
    total: int
    file: str


@dataclass(frozen=True)
class Figures:
    """A result's `drawings`, the main one first, and the rows that it singles out."""

    drawings: Sequence[Drawing]
    focus: Focus = field(default_factory=Focus)
    rules: RuleList | None = None
    tables: Sequence[Callable[[], RowTable]] = ()

    def charts(self) -> Iterator[Chart]:
        """Yield every figure for which the result holds something to draw."""
        for draw in self.drawings:
            with suppress(NothingToDraw):
                yield draw()

    def main(self) -> Chart:
        for chart in self.charts():
            return chart
        raise InputError("This result holds nothing to draw.")


def drawings_of(result: Result, *draw: Callable[..., Chart]) -> list[Drawing]:
    return [partial(function, result) for function in draw]


def row_drawings(result: Result, focus: Focus) -> list[Drawing]:
    """Return the two figures of a result's sample of rows."""
    return [partial(draw, result, focus) for draw in (parallel_coordinates, pca)]
