"""A model's error on each row that it wasn't trained on."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sureness._core.rows import IntArray, Rows, spread
from sureness._engine.scoring import Fits


@dataclass(frozen=True, eq=False)
class RowErrors:
    """The errors of the rows at `positions`: 0 or 1, or a number's absolute error."""

    positions: np.ndarray
    errors: np.ndarray

    @classmethod
    def of_last_fit(cls, positions: IntArray, rows: Rows, fits: Fits) -> "RowErrors | None":
        """`rows` are those at `positions`. A failed fit, or one that can't predict, has none."""
        if not fits.fitted[-1]:
            return None
        if fits.predictions is not None:
            return cls(positions, rows.errors(fits.predictions[-1]))
        with suppress(Exception):  # its scorer needed no predictions, so it may have none to give
            shown = rows.against(fits.columns) if fits.prepared is None else fits.prepared
            return cls(positions, rows.errors(rows.encode(fits.model.predict(shown.X))))
        return None

    @classmethod
    def pooled(cls, of_fits: Iterable["RowErrors | None"]) -> "RowErrors":
        """Return each row's mean error over the fits that scored it, in the rows' order."""
        known = [each for each in of_fits if each is not None]
        positions = np.concatenate([np.empty(0, np.intp), *(each.positions for each in known)])
        errors = np.concatenate([np.empty(0), *(each.errors for each in known)])
        means = pd.Series(errors).groupby(positions).mean()
        return cls(means.index.to_numpy(), means.to_numpy())

    def among(self, positions: IntArray) -> "RowErrors":
        kept = np.isin(self.positions, positions)
        return RowErrors(self.positions[kept], self.errors[kept])

    def thinned(self, most: int) -> "RowErrors":
        kept = spread(len(self.positions), most)
        return RowErrors(self.positions[kept], self.errors[kept])
