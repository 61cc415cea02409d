"""What `estimate` returns."""

from dataclasses import asdict, dataclass, replace
from typing import Any, ClassVar, Self

import pandas as pd

from sureness._core.result import Result
from sureness._core.rows import FloatArray, IntArray
from sureness._core.summary import Summary


@dataclass(frozen=True, kw_only=True)
class Binning:
    """The estimate with `bins` bins, each `width` of the label's range wide."""

    bins: int
    width: float
    entropy: float
    rows: int


@dataclass(frozen=True, kw_only=True)
class Coverage:
    """What a run sees of the data when each generation draws `cases` fresh rows.

    `seen` maps a number of generations to the expected share of rows seen by then, and
    `generations` is how many it takes for that share to reach `goal`.
    """

    cases: int
    seen: dict[int, float]
    goal: float
    generations: int


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class EstimateResult(Result):
    """What a label's entropy suggests, before any training.

    Attributes
    ----------
    entropy
        The label's entropy over the logarithm of the number of rows, from 0 to 1.
    rows
        That share of the rows, rounded up.
    counts
        The rows in each class (in the order of `data.classes`) or bin.
    edges, bins, bin_width
        For a continuous label: the bins' edges in its units, their number, and their width as a
        share of its range. None for classes.
    binnings
        For a continuous label: the estimate under this and other binnings, fewest bins first.
    coverage
        How soon fresh samples see most rows.
    """

    kind: ClassVar[str] = "estimate"

    entropy: float
    rows: int
    counts: IntArray
    edges: FloatArray | None = None
    bins: int | None = None
    bin_width: float | None = None
    binnings: tuple[Binning, ...] = ()
    coverage: Coverage

    def to_frame(self) -> pd.DataFrame:
        """Return the rows in each class or bin."""
        if self.edges is None:
            return pd.DataFrame({"class": list(self.data.classes), "rows": self.counts})
        return pd.DataFrame({"low": self.edges[:-1], "high": self.edges[1:], "rows": self.counts})

    def _files(self) -> dict[str, pd.DataFrame | str]:
        files = super()._files()
        if self.binnings:
            files["binnings.csv"] = pd.DataFrame(map(asdict, self.binnings))
        return files

    def _answer(self) -> dict[str, Any]:
        return self._attributes("entropy rows bins bin_width binnings coverage")

    def _shareable(self) -> tuple[Self, Summary]:
        # The outer edges are the least and the greatest label.
        return replace(self, edges=None), self.summary("page")
