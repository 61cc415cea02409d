"""Predictions for a file that is too large to load, written a piece at a time."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd

from sureness._core.errors import InputError, refusal
from sureness._core.files import atomic_file, csv_bytes
from sureness._engine.caught import caught_warnings
from sureness._io.reading.new_rows import NewRows
from sureness._io.reading.pieces import Pieces
from sureness._io.reading.remarks import Remarks, quoted
from sureness._io.reading.sampling import Reservoir
from sureness._io.reading.sheet import Sheet


def write_in_pieces(
    pieces: Pieces,
    read: Callable[[Sheet], NewRows],
    with_predictions: Callable[[NewRows], pd.DataFrame],
    path: Path,
    remarks: Remarks,
) -> tuple[int, Sheet]:
    """Return how many rows got a prediction, and a random sample of the file to score."""
    reservoir, predicted, dialects = Reservoir(pieces.source), 0, dict[tuple[str, str], str]()
    header, others = None, dict[str, str]()
    with atomic_file(path, overwrite=False) as file:
        for piece in pieces.sheets:
            reservoir.add(piece)
            rows = read(pieces.typed(piece))
            _check_dialect(rows, dialects)
            with caught_warnings() as caught:
                frame = with_predictions(rows)
            others |= caught
            for notice in caught.notices.values():
                within = "In rows {first} to {last}: {notice}"
                first, last = piece.rows[[0, -1]]
                remarks.warn(notice.code, within, first=first, last=last, notice=notice)
            if header is None:
                file.write(header := csv_bytes(frame[:0]))
            if not (text := csv_bytes(frame)).startswith(header):
                raise InputError(
                    f"A list in {pieces.source} has another length from about row {piece.rows[0]} "
                    "on, so it makes other columns. Leave that column out of the file."
                )
            file.write(text.removeprefix(header))
            predicted += int(rows.usable.sum())
        sample = pieces.typed(reservoir.sheet())
    for message in others.values():
        remarks.warn("estimator-warnings", "{message}", message=message)
    return predicted, sample


def _check_dialect(rows: NewRows, seen: dict[tuple[str, str], str]) -> None:
    """Read whole, one 13/01 would settle a column's dates. A piece may have only 01/02."""
    for name, how in rows.recipe.items():
        for option, way in (("dates", how.date_order), ("decimal", how.decimal)):
            if way is not None and seen.setdefault((name, option), way) != way:
                raise refusal(
                    "Column {name} of {file} seems to be written in two ways, the second from "
                    f"about row {{row}} on. Say which is meant with `--{option}|{option}`.",
                    name=quoted(name),
                    file=rows.source,
                    row=rows.originals.index[0],
                )
