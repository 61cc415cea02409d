"""A sample of a file that has few labels or none, which keeps those labels too."""

from dataclasses import replace
from itertools import chain

import numpy as np

from sureness._core.errors import InputError, refusal
from sureness._core.rows import BoolArray
from sureness._core.sample import SampleBounds
from sureness._io.reading.answers import BLANK
from sureness._io.reading.cells import among
from sureness._io.reading.hints import Hints
from sureness._io.reading.pieces import Pieces
from sureness._io.reading.remarks import Remarks, quoted
from sureness._io.reading.roles import possible_label, with_label_column
from sureness._io.reading.sampling import Reservoir
from sureness._io.reading.sheet import Sheet
from sureness._io.reading.values import Reading

# A convention: these many rows show which column may be the label.
_FIRST_ROWS = 100


def read_labelled_sample(
    pieces: Pieces, size: int | None, hints: Hints, earlier: SampleBounds | None
) -> Sheet:
    """Return `size` random rows and as many of the labelled ones, with all of `earlier` samples."""
    if (first := next((each for each in pieces.sheets if len(each.rows)), None)) is None:
        raise InputError(f"{pieces.source} has no rows of data.")
    head = first.take(np.arange(min(len(first.rows), _FIRST_ROWS)))
    head = pieces.typed(replace(head, columns=list(head.columns)))
    label = possible_label(Reading(head, hints, Remarks()))
    reservoir = Reservoir(pieces.source, size, hints.groups, earlier)
    for piece in chain([first], pieces.sheets):
        reservoir.add(piece, _has_label(pieces, piece, label, hints))
    sheet = pieces.typed(reservoir.sheet())
    if hints.label is not None or sheet.sampled is None or sheet.bounds is None:
        return sheet
    # Only the whole sample shows whether a column without a label's name is largely empty.
    guessed = with_label_column(Reading(sheet, hints, Remarks()))[1].label
    if guessed == label:
        return sheet
    if guessed in sheet.names:
        template = "{column} of {file} seems to be the label. If it is, name it with `--label`."
        raise refusal(template, column=quoted(guessed), file=sheet.source)
    sampled = replace(sheet.sampled, extra_rows=0, unread_labels=0)
    return replace(sheet.without_extra(), sampled=sampled, bounds=SampleBounds(sheet.bounds.rows))


def _has_label(pieces: Pieces, piece: Sheet, label: str | None, hints: Hints) -> BoolArray | None:
    """Only the label's own column is typed, or the record that it is a part of."""
    if label is None or not len(piece.rows):
        return None
    places = [n for n, name in enumerate(piece.names) if f"{label}.".startswith(f"{name}.")]
    for place in places:
        if label in (sheet := pieces.typed_column(piece, place)).names:
            column = Reading(sheet, hints, Remarks()).column(label)
            return np.asarray((column.is_known & ~among(column.distinct, BLANK))[column.codes])
    return None
