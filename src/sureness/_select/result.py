"""The result of `select`. Every position in it is a row's position in the user's X."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd

from sureness._core.reprs import short_repr
from sureness._core.result import Result
from sureness._core.rows import BoolArray, FloatArray, IntArray
from sureness._core.summary import Summary
from sureness._curves.drift import TimeDrift
from sureness._curves.plan import Plan
from sureness._drawing.limits import LISTED_ROWS
from sureness._select.cells import RowCells, beside

Verdict = Literal["met", "probably met", "probably missed", "missed", "unknown", "no-signal"]


@dataclass(frozen=True, kw_only=True)
class Bounds:
    """Bounds on the sureness, valid for this pool and these validation rows.

    Attributes
    ----------
    lower
        From the subset found; None if it misses the target.
    upper
        From `fewest_rows`: no smaller subset can pass, for the reason in `proof`.
    tight
        Whether the two lie within `epsilon` of each other.
    exact
        Whether the subset found is proven to be a smallest one.
    """

    lower: float | None
    upper: float
    epsilon: float
    tight: bool
    exact: bool
    fewest_rows: int
    proof: str


@dataclass(frozen=True, kw_only=True, eq=False)
class Trace:
    """Each subset that the validation rows judged, in sequence. A score of NaN is unknown.

    A stage is "full", a strategy's name, "prune" or "exhaustive".
    """

    stages: tuple[str, ...]
    rows: IntArray
    scores: FloatArray
    passed: BoolArray

    __repr__ = short_repr


@dataclass(frozen=True, kw_only=True, eq=False)
class Suspects:
    """Rows whose labels look wrong, the most suspect first.

    Attributes
    ----------
    found
        How many there are. The arrays hold the first 10,000.
    unjudged
        Rows that can't be suspects: the model never learned their class, or no held-out model
        could be fitted for them.
    positions, names
        Each row's position, and its name in a frame's index.
    labels, predicted
        Its label, and what a model that never saw it predicts.
    doubt
        That model's lead of another class over the label or, for regression, its error in robust
        standard deviations.
    contradicted
        Whether the doubt is above 0, or above 3 for regression, as it is for every suspect.
    dissent
        The share of its 10 nearest pool rows that have another class; NaN where unknown.
    arrivals, drops
        How often the row was added to a small random subset, and how often the score then fell.
    """

    found: int
    positions: IntArray
    names: tuple[str, ...]
    labels: tuple[str, ...]
    predicted: tuple[str, ...]
    doubt: FloatArray
    contradicted: BoolArray
    dissent: FloatArray
    arrivals: IntArray
    drops: IntArray
    unjudged: int = 0

    __repr__ = short_repr

    def to_frame(self) -> pd.DataFrame:
        """Return one line for each suspect."""
        return pd.DataFrame(
            {
                "row": self.names,
                "position": self.positions,
                "label": self.labels,
                "predicted": self.predicted,
                "doubt": self.doubt,
                "contradicted": self.contradicted,
                "dissent": self.dissent,
                "arrivals": self.arrivals,
                "drops": self.drops,
            }
        )


@dataclass(frozen=True, kw_only=True, eq=False)
class Drift:
    """How the subset differs from the pool, by class or by tenth of a numeric label.

    Attributes
    ----------
    share_distance
        Half the summed differences of the shares: 0 for the same mix, 1 for disjoint ones.
    centroid_shift, centroid_shifts
        The distance between the two centroids, overall and by class, in units of those pool rows'
        root-mean-square distance from theirs. None or NaN where there is no centroid.
    """

    classes: tuple[str, ...]
    pool_shares: FloatArray
    subset_shares: FloatArray
    share_distance: float
    centroid_shift: float | None
    centroid_shifts: FloatArray

    __repr__ = short_repr


@dataclass(frozen=True, kw_only=True)
class Transfer:
    """Another model's test scores: on the subset, on as many random rows, and on the pool."""

    model: str
    subset_score: float | None
    random_score: float | None
    full_score: float | None
    error: str | None = None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SelectResult(Result):
    """A small training subset, and how it fares on rows that had no part in choosing it.

    Attributes
    ----------
    subset, pool, validation, test
        Ascending row positions. `test` is empty where a separate test set was given.
    subset_names, subset_labels
        The subset's rows by a frame's index; from the command line, by their numbers in the file.
        The labels are text.
    cells
        What a page shows of the kept and the suspect rows: up to 30 columns, as text.
    reached
        Whether the subset meets the target on the validation rows. If none did, `subset` is the
        one that came closest. With an `assurance`, whether it is promised for new rows; if not,
        `subset` is the whole pool.
    plan, by_plan
        With an `assurance`, `measure`'s plan for this target, whose `rows` are a safe random
        subset; and whether `subset` is such rows, for want of a smaller one to promise.
    strategy, pruned
        What found the subset ("full" for the whole pool, "auto" for a promise's own series), and
        whether pruning then changed it.
    size
        The number of rows asked for, if one was.
    validation_score, test_score
        Of a fresh fit on the subset alone. `test_interval` is the latter's 95% interval.
    other_test_scores
        What else the target names, such as a class's recall.
    verdict
        On the target, from the test rows. "probably" means that it is too close to be sure.
        "no-signal" means that meeting it shows nothing, for the `reason` that `Plan` describes.
        One that slips may have decided is "unknown", for the `reason` "extreme-labels".
    time_drift
        How the newest rows differ, if they do. Where those don't support the target, the verdict
        is "unknown" for the `reason` "drift", and nothing is promised.
    validation_groups, test_groups
        With groups, how many of equal size those rows are worth.
    threshold
        The validation score that the target asks for, if it names one.
    random_rows, random_test_score
        What one stratified random order needed to pass on the validation rows, and its test score.
    same_size_test_score, guess_test_score
        The test scores of as many random rows as the subset has, and of a constant guess.
    stopped
        "budget" or "interrupt", if one of them ended the search.
    seed
        Also the `random_state` of the estimator, where it had none (modulo 2**31).
    """

    kind: ClassVar[str] = "select"

    model: str
    scoring: str
    target: float | str
    target_words: str
    auto_target: bool
    threshold: float | None
    size: int | None
    strategy: str
    pruned: bool
    reached: bool
    stopped: Literal["budget", "interrupt"] | None
    subset: IntArray
    subset_names: tuple[str, ...]
    pool: IntArray
    validation: IntArray
    test: IntArray
    validation_score: float | None
    test_score: float | None
    test_interval: tuple[float, float] | None
    verdict: Verdict
    full_validation_score: float | None
    full_test_score: float | None
    random_rows: int | None
    random_test_score: float | None
    same_size_test_score: float | None
    sureness_bounds: Bounds
    trace: Trace
    suspects: Suspects | None
    drift: Drift
    others: tuple[Transfer, ...]
    fits: int
    seconds: float
    seed: int
    assurance: float | None = None
    reason: str | None = None
    subset_labels: tuple[str, ...] = ()
    validation_groups: int | None = None
    test_groups: int | None = None
    time_drift: TimeDrift | None = None
    plan: Plan | None = None
    by_plan: bool = False
    guess_test_score: float | None = None
    other_test_scores: dict[str, float] = field(default_factory=dict)
    cells: RowCells | None = None

    @property
    def rows(self) -> int:
        """The size of the subset."""
        return len(self.subset)

    @property
    def pool_rows(self) -> int:
        return len(self.pool)

    @property
    def test_rows(self) -> int:
        return self.data.test_rows or len(self.test)

    @property
    def dropped(self) -> IntArray:
        """The positions of all rows outside the subset, validation and test rows included."""
        return np.setdiff1d(np.arange(self.data.given_rows), self.subset, assume_unique=True)

    @property
    def noise_reduction(self) -> float | None:
        """The subset's gain over the whole pool on the test rows, or 0 where there is none."""
        if self.test_score is None or self.full_test_score is None:
            return None
        return max(0.0, self.test_score - self.full_test_score)

    def to_frame(self) -> pd.DataFrame:
        """Return each row's role, by position: kept, unneeded, validation, test or left-out."""
        names = ["unneeded", "kept", "validation", "test"]
        codes = np.full(self.data.given_rows, len(names), dtype=np.int8)
        for code, positions in enumerate((self.pool, self.subset, self.validation, self.test)):
            codes[positions] = code
        leaked = self.data.given_rows > self.data.rows
        roles = pd.Categorical.from_codes(codes, names + ["left-out"] * leaked)
        return pd.DataFrame({"role": roles}).rename_axis("position")

    def _placed(self, given: Callable[[IntArray], IntArray]) -> Self:
        """Turn positions among the rows that the search had into those in the user's X."""
        suspects = self.suspects
        return replace(
            self,
            subset=given(self.subset),
            pool=given(self.pool),
            validation=given(self.validation),
            test=given(self.test),
            suspects=suspects and replace(suspects, positions=given(suspects.positions)),
        )

    def _with_cells(self, rows_at: Callable[[IntArray], Any]) -> Self:
        """Keep the cells of the rows that a page lists. `rows_at` takes rows by position."""
        suspects = self.subset[:0] if self.suspects is None else self.suspects.positions
        listed = np.union1d(self.subset[:LISTED_ROWS], suspects)
        return replace(self, cells=RowCells.of(rows_at(listed), listed))

    def _files(self) -> dict[str, pd.DataFrame | str]:
        files: dict[str, pd.DataFrame | str] = {"roles.csv": self.to_frame()}
        if self.suspects is not None:
            table = self.suspects.to_frame()
            cells = self.cells and self.cells.at(self.suspects.positions)
            files["suspects.csv"] = table if cells is None else beside(table, cells)
        return files

    def _answer(self) -> dict[str, Any]:
        suspects = self.suspects and {
            "found": self.suspects.found,
            "unjudged": self.suspects.unjudged,
            "positions": self.suspects.positions,
            "names": self.suspects.names,
        }
        names = (
            "model scoring target threshold size strategy pruned reached stopped rows "
            "validation_score test_score test_interval verdict full_validation_score "
            "full_test_score random_rows random_test_score same_size_test_score noise_reduction "
            "sureness_bounds drift others fits seed pool_rows test_rows assurance reason "
            "validation_groups test_groups time_drift by_plan guess_test_score other_test_scores"
        )
        return self._attributes(names) | {
            "validation_rows": len(self.validation),
            "plan": self.plan and self.plan._answer(),
            "suspects": suspects,
            "subset": self.subset,
            "subset_names": self.subset_names,
        }

    def _shareable(self) -> tuple[Self, Summary]:
        drift, names = self.drift, tuple(map(str, self.subset))
        if not self.data.classes:  # a range of the label is named by its first and last value
            count = len(drift.classes)
            drift = replace(drift, classes=tuple(f"{n} of {count}" for n in range(1, count + 1)))
        result = replace(self, sample=None, drift=drift, suspects=None, cells=None)
        result = replace(result, subset_names=names, subset_labels=())
        return result, result.summary("page")
