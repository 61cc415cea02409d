"""A simple random sample of a file's rows, in one pass and in bounded memory.

Each row has a permanent random number, made from its position or its group, and the sample is the
rows with the smallest (a bottom-k sample). So it doesn't depend on how the file is cut into pieces,
and a larger sample contains a smaller one.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from sureness._core.errors import InputError, refusal
from sureness._core.rows import Array, BoolArray, FloatArray, IntArray
from sureness._core.sample import FileSample, SampleBounds
from sureness._core.streams import permanent_numbers
from sureness._core.text import rough
from sureness._io.reading import limits
from sureness._io.reading.cells import cleaned
from sureness._io.reading.hints import Hints
from sureness._io.reading.names import find_name
from sureness._io.reading.pieces import Pieces
from sureness._io.reading.remarks import quoted
from sureness._io.reading.sheet import Cells, Sheet, SheetColumn, joined

# A plan holds several copies of its rows. With these it stays well within 2 GB.
DEFAULT_ROWS, DEFAULT_BYTES = 500_000, 64_000_000
_GOLDEN_GAMMA = np.uint64(0x9E3779B97F4A7C15)  # SplitMix64's step
# Rows may pile up to this many times the sample before the surplus is dropped.
_SLACK = 1.25


def read_sample(pieces: Pieces, size: int | None, hints: Hints) -> Sheet:
    """Return at most `size` rows, in the file's order. None is as many as suit their width."""
    reservoir = Reservoir(pieces.source, size, hints.groups)
    for piece in pieces.sheets:
        reservoir.add(piece)
        if hints.time is not None and reservoir.seen > reservoir.size:
            raise refusal(
                "`--time|time` asks how many of the newest rows to train on, which a random sample "
                "of {file} can't tell. Give a file of just the newest rows.",
                file=pieces.source,
            )
    return pieces.typed(reservoir.sheet())


class Reservoir:
    """Of the rows seen so far, those with the smallest numbers. A group is in it whole, or not.

    Rows that have a label are a second such sample. Neither is narrower than an `earlier` one, and
    without a `size` neither is wider.
    """

    def __init__(
        self,
        source: str,
        size: int | None = None,
        groups: str | None = None,
        earlier: SampleBounds | None = None,
    ) -> None:
        self.source, self.size, self.seen, self._groups = source, size or 0, 0, groups
        self._like: Sheet | None = None
        self._kept: list[tuple[pa.Table, IntArray, FloatArray, BoolArray]] = []
        self._count = self._trimmed = self._labels = 0
        self._least = earlier or SampleBounds(0, 0)
        self._bounds = earlier if earlier and size is None else SampleBounds()

    def add(self, piece: Sheet, has_label: BoolArray | None = None) -> None:
        """Take in the file's next rows."""
        table = pa.table([_filterable(column.cells) for column in piece.columns], piece.names)
        if self._like is None:
            self._like = replace(piece, columns=[], lengths=None)
            self.size = self.size or _default_size(table)
        numbers = permanent_numbers(self._hashes(piece), np.uint64(0))
        has_label = np.zeros(len(numbers), dtype=bool) if has_label is None else has_label
        self.seen += len(numbers)
        self._labels += int(has_label.sum())
        if (chosen := self._chosen(numbers, has_label)).any() or not self._kept:
            marks = piece.rows[chosen], numbers[chosen], has_label[chosen]
            self._kept.append((table.filter(chosen), *marks))
            self._count += int(chosen.sum())
        if self._count > _SLACK * max(self.size, self._trimmed):
            self._trim()
        elif self._bounds.rows == 1:  # a sample that was asked for may itself be too large
            self._check_limits()

    def sheet(self) -> Sheet:
        """Return the sample, with each row's number in the file."""
        if self._like is None:
            raise InputError(f"{self.source} has no rows of data.")
        self._trim()
        table, rows, numbers, has_label = self._kept[0]
        extra = numbers >= self._bounds.rows
        if extra.all() and self._groups is None:
            raise InputError(f"{self.source} has none of the rows that were sampled from it.")
        if extra.all():
            raise refusal(
                "A sample takes whole groups, and one of {file} has more than its {n} rows. Give a "
                "larger `--sample|sample`.",
                file=self.source,
                n=f"{self.size:,}",
            )
        most = min(
            limits.ROWS.most,
            limits.CELLS.most // table.num_columns,
            limits.BYTES.most * len(rows) // max(table.nbytes, 1),
        )
        sampled = FileSample(
            rows=int(np.count_nonzero(~extra)),
            file_rows=self.seen,
            most_rows=rough(0.9 * most),
            whole_groups=self._groups is not None,
            extra_rows=int(extra.sum()),
            unread_labels=int(self._labels - has_label.sum()),
        )
        columns = list(map(SheetColumn, table.columns, table.column_names))
        sheet = replace(self._like, columns=columns, rows=rows, bounds=self._bounds)
        return sheet if sampled.rows == self.seen else replace(sheet, sampled=sampled, extra=extra)

    def _chosen(self, numbers: FloatArray, has_label: BoolArray) -> BoolArray:
        return (numbers < self._bounds.rows) | (has_label & (numbers < self._bounds.labelled))

    def _hashes(self, piece: Sheet) -> Array:
        if self._groups is None:
            start = self.seen + 1
            return np.arange(start, start + len(piece.rows), dtype=np.uint64) * _GOLDEN_GAMMA
        column = piece.columns[find_name(self._groups, piece.names, "groups")]
        try:
            names = joined(cleaned(column.cells.cast(pa.string()).fill_null("")))
        except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
            plain = "`--groups|groups`: to be sampled by, {column} must hold numbers or text."
            raise refusal(plain, column=quoted(column.name)) from None
        coded = names.dictionary_encode()
        distinct = coded.dictionary.to_numpy(zero_copy_only=False)
        return pd.util.hash_array(distinct, categorize=False)[coded.indices.to_numpy()]

    def _trim(self) -> None:
        tables, *marks = zip(*self._kept, strict=True)
        rows, numbers, has_label = map(np.concatenate, marks)
        self._bounds = SampleBounds(
            max(self._narrowed(self._bounds.rows, numbers), self._least.rows),
            max(self._narrowed(self._bounds.labelled, numbers[has_label]), self._least.labelled),
        )
        chosen = self._chosen(numbers, has_label)
        table = pa.concat_tables(tables).filter(chosen).combine_chunks()
        self._kept = [(table, rows[chosen], numbers[chosen], has_label[chosen])]
        self._count = self._trimmed = len(table)
        self._check_limits()

    def _narrowed(self, bound: float, numbers: FloatArray) -> float:
        """A group's rows share their number, so all that tie with the first row too many go."""
        if len(numbers) <= self.size:
            return bound
        return min(bound, float(np.partition(numbers, self.size)[self.size]))

    def _check_limits(self) -> None:
        subject = f"A sample of {max(self.size, self._trimmed):,} rows of {self.source}"
        rows, columns = (
            max(min(self._count, self.size), self._trimmed),
            self._kept[0][0].num_columns,
        )
        limits.check_shape(rows, columns, subject)
        size = sum(table.get_total_buffer_size() for table, *_ in self._kept)
        limits.BYTES.check(size * rows // max(self._count, 1), subject)


def _default_size(table: pa.Table) -> int:
    """Each cell becomes a float at least."""
    row_bytes = max(table.nbytes / len(table), 8 * table.num_columns)
    return max(rough(min(DEFAULT_ROWS, DEFAULT_BYTES / row_bytes)), 1)


def _filterable(cells: Cells) -> Cells:
    """A filtered view of strings would keep all the others in memory."""
    return cells.cast(pa.string()) if cells.type == pa.string_view() else cells
