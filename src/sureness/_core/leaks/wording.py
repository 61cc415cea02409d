"""What was done about leaks, in words."""

from collections.abc import Callable, Iterator

import numpy as np

from sureness._core.leaks.cells import Cells
from sureness._core.leaks.screening import Leaks
from sureness._core.notices import FromRows, Notice
from sureness._core.rows import IntArray
from sureness._core.text import counted, listed

_KEEP_ROWS = "[ To count every row, give `--keep-rows|keep_rows=True`.]"


def leak_notices(
    leaks: Leaks, cells: Cells, label: str, rows: int, name: Callable[[int], str]
) -> Iterator[Notice]:
    """The first `rows` are the data, and any others a fixed test set. `name` names the former."""
    for code, places, why in (
        ("label-column", leaks.restating, "{label} over again, so any model would look perfect"),
        ("id-column", leaks.identifiers, "no measurement, but a name or number of the rows"),
    ):
        if places:
            yield Notice.of(
                code,
                "Left out the column{s} {columns}: " + why + ".[ If new rows come with a true "
                "feature there, name it in `--keep|keep`.]",
                s="s" * (len(places) > 1),
                columns=listed(map(cells.name, places)),
                label=repr(label),
            )
    if len(totals := np.flatnonzero(leaks.totals[:rows])):
        yield Notice.of(
            "totals",
            "Left out {count} of totals, such as row {row}." + _KEEP_ROWS,
            count=counted(len(totals), "row"),
            row=FromRows(name(totals[0])),
        )
    if len(copies := np.flatnonzero(leaks.copies[:rows])):
        yield Notice.of(
            "duplicates",
            "Left out {count} ({share}), which would flatter a score: row {copy} repeats row "
            "{original}, for one." + _KEEP_ROWS,
            count=counted(len(copies), "copy", "copies"),
            share=_share(len(copies), rows),
            copy=FromRows(name(copies[0])),
            original=FromRows(name(leaks.originals[copies[0]])),
        )
    if leaks.grouped:
        yield _grouping(leaks, cells, np.flatnonzero(~leaks.left_out[:rows]), name)
    if gone := int(leaks.left_out[rows:].sum()):
        yield Notice.of(
            "test-copies",
            "Left out {count} ({share}) that are not new: they repeat a row or a subject{by}, "
            "or are totals." + _KEEP_ROWS,
            by="" if (at := leaks.subject_column) is None else f" (by {cells.name(at)!r})",
            count=counted(gone, "test row"),
            share=_share(gone, len(cells) - rows),
        )


def _grouping(leaks: Leaks, cells: Cells, kept: IntArray, name: Callable[[int], str]) -> Notice:
    subjects = leaks.subjects[kept]
    count = counted(len(np.unique(subjects)), "subject")
    whole = " Each stays on one side of a split, so scores are for new subjects."
    if leaks.subject_column is not None:
        return Notice.of(
            "subjects",
            "By {column}, the rows are of {count}." + whole + "[ If new rows will be of these same "
            "ones, name the column in `--keep|keep`.]",
            column=repr(cells.name(leaks.subject_column)),
            count=count,
        )
    if leaks.block_rows is not None:
        return Notice.of(
            "series",
            "Each row is nearly the one before it, so blocks of {rows} stay on one side of a "
            "split.[ If the rows are in time order, give `--time|time`.]",
            rows=counted(leaks.block_rows, "row"),
        )
    first, second = kept[subjects == np.bincount(subjects).argmax()][:2]
    return Notice.of(
        "subjects",
        "Many rows are nearly the same, as rows {first} and {second} are: they are of about "
        "{count}." + whole + _KEEP_ROWS,
        first=FromRows(name(first)),
        second=FromRows(name(second)),
        count=count,
    )


def _share(part: int, whole: int) -> str:
    return "under 1%" if part < whole / 100 else f"{part / whole:.0%}"
