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


@dataclass(frozen=True)
class SizeCriterion:
    """One of Riley's criteria: what holds with at least `rows` rows."""

    name: str
    meaning: str
    rows: int


@dataclass(frozen=True, kw_only=True)
class ClinicalSize:
    """The `rows` that meet all of Riley's `criteria`, and what they were worked out from.

    `r2` is Cox and Snell's for two classes, and the adjusted one for a number. The last four
    fields are for two classes alone.
    """

    rows: int
    criteria: tuple[SizeCriterion, ...]
    parameters: int
    r2: float
    auc: float | None = None
    prevalence: float | None = None
    events: int | None = None
    events_per_parameter: float | None = None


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
    clinical
        With `parameters`, the size that a clinical prediction model needs. It can be had without a
        label, and `entropy`, `rows` and `coverage` are then None.
    """

    kind: ClassVar[str] = "estimate"

    entropy: float | None
    rows: int | None
    counts: IntArray
    edges: FloatArray | None = None
    bins: int | None = None
    bin_width: float | None = None
    binnings: tuple[Binning, ...] = ()
    coverage: Coverage | None
    clinical: ClinicalSize | None = None

    def to_frame(self) -> pd.DataFrame:
        """Return the rows in each class or bin."""
        if self.edges is None:
            return pd.DataFrame({"class": list(self.data.classes), "rows": self.counts})
        return pd.DataFrame({"low": self.edges[:-1], "high": self.edges[1:], "rows": self.counts})

    def _files(self) -> dict[str, pd.DataFrame | str]:
        files = super()._files() if self.data.rows else {}
        if self.binnings:
            files["binnings.csv"] = pd.DataFrame(map(asdict, self.binnings))
        if self.clinical is not None:
            files["criteria.csv"] = pd.DataFrame(map(asdict, self.clinical.criteria))
        return files

    def _answer(self) -> dict[str, Any]:
        return self._attributes("entropy rows bins bin_width binnings coverage clinical")

    def _shareable(self) -> tuple[Self, Summary]:
        # The outer edges are the least and the greatest label.
        return replace(self, edges=None), self.summary("page")
