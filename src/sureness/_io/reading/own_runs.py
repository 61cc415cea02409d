"""A file of someone's own runs: rows and score, and perhaps the score on the training rows."""

import re
from typing import Any

import numpy as np
import pandas as pd

from sureness._core.errors import InputError
from sureness._core.notices import Notice
from sureness._io.reading.formats import read_sheet
from sureness._io.reading.hints import Hints
from sureness._io.reading.names import find_name, folded
from sureness._io.reading.remarks import Remarks, quoted, some
from sureness._io.reading.source import load
from sureness._io.reading.values import Reading

_ROWS = r"^n$|^n train|\b(rows?|sizes?|samples?|examples?|labels|images|documents)\b"
_TRAINING = r"\btrain(ing)?\b"
_NO_SCORE = (
    r"^(seed|run|repeat|fold|trial|id|index|epochs?|steps?|time|seconds|lr|column\d+|unnamed.*)$|"
    r"\b(std|sd|se|batch|notes?|remarks?|comments?)\b"
)
_TESTED = r"\b(test|val|valid|validation|dev|eval)\b"


def read_own_runs(
    source: str, hints: Hints
) -> tuple[str, dict[str, Any], tuple[Notice, ...], tuple[Notice, ...]]:
    """Return the file's name, the arguments of `extrapolate`, and the notes and the warnings."""
    remarks = Remarks()
    reading = Reading(read_sheet(load(source), hints, remarks), hints, remarks)
    sheet = reading.sheet
    places = _places(sheet.names, hints.label, sheet.header == "absent", sheet.source)
    columns = {key: reading.column(place) for key, place in places.items()}
    values = {key: column.numbers() for key, column in columns.items()}
    for key in ("rows", "scores"):
        if (gaps := np.isnan(values[key])).all():
            raise columns[key].refusal("{column} must hold numbers.")
        if gaps.any():
            columns[key].warn("missing-runs", "{column} has no number in {rows}: left out.", gaps)
    whole = ~np.isnan(values["rows"] + values["scores"])
    names = {key: quoted(sheet.names[place]) for key, place in places.items()}
    trained = ", and {train_scores} for the training rows" * ("train_scores" in names)
    remarks.note(
        "shape",
        "{file}: the rows are {rows}, and the score {scores}[ (`--label`)]" + trained + ".",
        file=sheet.source,
        **names,
    )
    named = sheet.header != "absent"
    arguments = {
        key: pd.Series(values[key][whole], name=sheet.names[place] if named else None)
        for key, place in places.items()
    }
    return sheet.source, arguments, tuple(remarks.notes), remarks.warnings


def _places(names: list[str], label: str | None, nameless: bool, source: str) -> dict[str, int]:
    keys = [re.sub(r"[-./]", " ", folded(name)) for name in names]

    def matching(pattern: str, among: list[int]) -> list[int]:
        return [place for place in among if re.search(pattern, keys[place])]

    every = list(range(len(names)))
    if nameless and label is None and len(names) in (2, 3):
        return dict(zip(("rows", "scores", "train_scores"), every, strict=False))
    useful = [place for place in every if place not in matching(_NO_SCORE, every)]
    rows = matching("^rows$", every) or [
        p for p in matching(_ROWS, useful) if p not in matching(_TESTED, every)
    ]
    rows = rows or useful[:1] * (len(useful) == 2)
    rest = [place for place in useful if place not in rows and place not in matching(_ROWS, every)]
    training = matching(_TRAINING, rest)
    rest = [place for place in rest if place not in training]
    scores = matching("^score$", rest) or matching(_TESTED, rest) or rest
    scores = scores if label is None else [find_name(label, names, "label")]
    if len(rows) != 1 or len(scores) != 1:
        choice = " Choose the score with --label." * (len(scores) > 1)
        raise InputError(
            f"{source} must have the columns rows and score, and may have train_score; it has "
            f"{some(names, 8)}.{choice}"
        )
    # Of several training columns, the one that is named like the score.
    kind = re.sub(_TESTED, "", keys[scores[0]]).strip()
    alike = matching(re.escape(kind), training) or matching("score", training)
    return {"rows": rows[0], "scores": scores[0]} | ({"train_scores": alike[0]} if alike else {})
