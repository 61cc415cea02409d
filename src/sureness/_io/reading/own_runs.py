"""A file of someone's own runs: rows and score, and perhaps the score on the training rows."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from sureness._io.reading.cells import cleaned, matching
from sureness._io.reading.formats import read_sheet
from sureness._io.reading.hints import Hints
from sureness._io.reading.names import find_name
from sureness._io.reading.numerals import AMBIGUOUS, evident_mark
from sureness._io.reading.remarks import Remarks, quoted
from sureness._io.reading.source import load
from sureness._io.reading.values import Reading


def read_own_runs(
    source: str, hints: Hints, remarks: Remarks, choose: Callable[..., dict[str, str]]
) -> tuple[str, dict[str, pd.Series]]:
    """Return the file's name, and the numbers in the columns that `choose` picks by its cells."""
    sheet = read_sheet(load(source), hints, remarks)
    reading, named = Reading(sheet, hints, remarks), sheet.header != "absent"
    texts = {c.name: cleaned(c.cells.cast("string").fill_null("")) for c in sheet.columns}
    label = hints.label and sheet.names[find_name(hints.label, sheet.names, "label")]
    names = choose(pd.DataFrame(texts, dtype="str"), label, named, sheet.source)
    columns = {key: reading.column(sheet.names.index(name)) for key, name in names.items()}
    # A size is a whole count, so the mark in 1.000 is for thousands, whatever the scores use.
    sizes = texts[names["rows"]]
    if matching(sizes, AMBIGUOUS).any() and not (hints.decimal or evident_mark(sizes)):
        mark, decimal = (",", "point") if matching(sizes, ",").any() else (r"\.", "comma")
        # But a program that writes every number with three decimals turns 100 into 100.000.
        if matching(sizes, f"^$|{mark}000$").all() and matching(texts[names["scores"]], mark).any():
            unclear = "{column} has {cell}, where the mark may be for thousands or decimals."
            advice = " Write the sizes without it, or give `--decimal` if it is for decimals."
            raise columns["rows"].refusal(unclear + advice, cell=quoted(sizes[0]))
        counts = Reading(sheet, replace(hints, decimal=decimal), remarks)
        columns["rows"] = counts.column(sheet.names.index(names["rows"]))
    values = {key: column.numbers() for key, column in columns.items()}
    for key in ("rows", "scores"):
        if (gaps := np.isnan(values[key])).all():
            raise columns[key].refusal("{column} must hold numbers.")
        if gaps.any():
            columns[key].warn("missing-runs", "{column} has no number in {rows}: left out.", gaps)
    whole = ~np.isnan(values["rows"] + values["scores"])
    trained = ", and {train_scores} for the training rows" * ("train_scores" in names)
    shape = "{file}: the rows are {rows}, and the score {scores}[ (`--label`)]" + trained + "."
    remarks.note("shape", shape, file=sheet.source, **{key: quoted(names[key]) for key in names})
    return sheet.source, {
        key: pd.Series(values[key][whole], name=names[key] if named else None) for key in names
    }
