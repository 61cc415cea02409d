"""The predictions, their confidence and the other columns of a file that has been read."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from sureness._core.errors import refusal
from sureness._io.reading.answers import BLANK
from sureness._io.reading.names import find_name
from sureness._io.table import Table
from sureness._verify.verification import Verification


@dataclass(frozen=True)
class PredictionColumns:
    predictions: tuple[str, ...]
    confidence: str | None

    @classmethod
    def of(cls, table: Table, predictions: Sequence[str], confidence: str | None) -> Self:
        names = list(table.recipe.names)
        if not predictions:
            raise refusal("Name the column of predictions with `--prediction`.")
        found = dict.fromkeys(names[find_name(each, names, "prediction")] for each in predictions)
        sure = None if confidence is None else names[find_name(confidence, names, "confidence")]
        if table.y.name in (*found, sure):
            raise refusal(
                "{name} is taken as the true labels, so it can't be the machine's too. Name the "
                "true ones with `--label`; that column need not exist yet.",
                name=repr(table.y.name),
            )
        return cls(tuple(found), sure)

    def hidden(self, table: Table) -> list[str]:
        """Return the columns that would sway a labeller, such as `gpt_reason` beside `gpt`."""
        own = [*self.predictions, *filter(None, [self.confidence])]
        starts = "|".join(re.escape(name.casefold()) for name in own)
        alike = re.compile(rf"({starts})[\W_].*|confidence|probability")
        return [n for n in table.recipe.names if n in own or alike.fullmatch(n.casefold())]

    def verification(self, table: Table, keep_rows: bool, **keywords: Any) -> Verification:
        assert isinstance(table.X, pd.DataFrame)
        options = {name: keywords.pop(name, None) for name in ("scoring", "random_state")}
        others = table.X.drop(columns=self.hidden(table), errors="ignore")
        options |= {"keep": [name for name in table.keep if name in others], "keep_rows": keep_rows}
        verification = Verification(
            {name: _column(table, name) for name in self.predictions},
            others if others.shape[1] else None,
            confidence=None if self.confidence is None else _column(table, self.confidence),
            groups=table.groups,
            options=options,
            **keywords,
        )
        verification.by_position = False
        return verification


def _column(table: Table, name: str) -> pd.Series:
    """Words are taken as written, as labels are: "NA" and "none" may be classes."""
    assert isinstance(table.X, pd.DataFrame)
    if table.kinds.get(name) == "numbers":
        return table.X[name]
    cells = table.original_rows(np.arange(len(table.y)))[name]
    return cells.mask(cells.isin(BLANK))
