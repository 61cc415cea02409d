"""The kept rows and the suspects, as tables for the page."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from sureness._drawing.figures import RowTable
from sureness._select.result import SelectResult, Suspects


def row_tables(result: SelectResult) -> list[Callable[[], RowTable]]:
    tables: list[Callable[[], RowTable]] = [partial(_kept, result)] if result.subset_labels else []
    if result.suspects is not None and result.suspects.found:
        tables.append(partial(_suspects, result, result.suspects))
    return tables


def _kept(result: SelectResult) -> RowTable:
    frame = pd.DataFrame({"Row": result.subset_names, "Given label": result.subset_labels})
    about = "The rows to train on."
    if result.suspects is not None:
        doubted = result.suspects.positions.tolist(), result.suspects.predicted
        likely = dict(zip(*doubted, strict=True))
        given = zip(result.subset.tolist(), result.subset_labels, strict=True)
        frame["Likely label"] = [likely.get(position, label) for position, label in given]
        about += " The likely label is the given one, unless the row is a suspect."
    return RowTable("The kept rows", about, frame, result.rows, "kept-rows.csv")


def _suspects(result: SelectResult, suspects: Suspects) -> RowTable:
    frame = pd.DataFrame(
        {
            "Row": suspects.names,
            "Given label": suspects.labels,
            "Likely label": suspects.predicted,
            "Doubt": suspects.doubt.round(2),
            "Kept": np.where(np.isin(suspects.positions, result.subset), "yes", "no"),
        }
    )
    doubt = "its lead over the given one" if result.data.classes else "the miss, in typical misses"
    about = f"The likely label comes from a model that never saw the row. Doubt is {doubt}."
    return RowTable("Rows whose labels look wrong", about, frame, suspects.found, "suspects.csv")
