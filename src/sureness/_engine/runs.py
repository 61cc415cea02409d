"""The records of a study: its splits, its runs, and their statistics."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from sureness._core.bounds import cluster_robust_interval
from sureness._core.reprs import short_repr
from sureness._core.rows import FloatArray, IntArray

Status = Literal["reached", "unreached", "out-of-budget", "failed"]
CONFIDENCE = 0.95


@dataclass(frozen=True, kw_only=True, eq=False)
class RunCurve:
    """A run's steps in the order taken. A failed fit's scores are NaN.

    `train` is on the first 1,000 training rows at most. A fast path fits several sizes at once,
    and `seconds` shares that time evenly.
    """

    sizes: IntArray
    test: FloatArray
    train: FloatArray
    seconds: FloatArray

    __repr__ = short_repr


@dataclass(frozen=True, kw_only=True, eq=False)
class Run:
    """One order of one split's pool, and where it met the target.

    Attributes
    ----------
    split, number : int
        Which split, and which run on it, from 0.
    status : str
        `reached`, `unreached`, `out-of-budget`, or `failed` if none of its fits succeeded.
    rows, subset
        The sufficient rows' count, and their positions in X in the order added. None and empty
        if no subset passed. A removal that ran out of budget keeps the last one that did.
    score : float or None
        On the test rows, which stopped the run: of the subset, else of the last model fitted.
    audit_score, audit_holds, audit_rows
        The subset's score and verdict on pool rows that it wasn't trained on, and their count.
    seed : int
        What an unseeded estimator was given as `random_state`.
    failed_sizes, error
        The sizes that could not be fitted, and the last error among them.
    smallest_fitted : int or None
        The smallest size that could.
    notices : tuple of str
        What the estimator warned of.
    observations : tuple of dict
        What `observe` returned at each successful fit, with the size under "rows".
    """

    split: int
    number: int
    status: Status
    subset: IntArray
    seed: int
    rows: int | None = None
    score: float | None = None
    audit_score: float | None = None
    audit_holds: bool | None = None
    audit_rows: int = 0
    fits: int = 0
    seconds: float = 0.0
    failed_sizes: tuple[int, ...] = ()
    error: str | None = None
    smallest_fitted: int | None = None
    notices: tuple[str, ...] = ()
    curve: RunCurve | None = None
    observations: tuple[dict[str, Any], ...] = ()

    __repr__ = short_repr

    def __post_init__(self) -> None:
        self.subset.flags.writeable = False


@dataclass(frozen=True, kw_only=True, eq=False)
class SplitRecord:
    """One split, and what its whole pool scores on its test rows.

    Attributes
    ----------
    pool_bits : bytes
        One bit per row of X, set for the pool; read it through `pool`.
    full_score : float or None
        None if that fit failed, with `error` saying how.
    majority_score : float or None
        The score of always guessing the pool's commonest class.
    path : str
        The fast path taken, or "refit".
    """

    number: int
    pool_bits: bytes
    pool_rows: int
    test_rows: int
    train_size: int | float | None
    path: str
    full_score: float | None
    majority_score: float | None
    seconds: float
    error: str | None = None

    @property
    def pool(self) -> IntArray:
        """The pool's positions in X."""
        return np.flatnonzero(np.unpackbits(np.frombuffer(self.pool_bits, np.uint8)))


@dataclass(frozen=True)
class Spread:
    """Rows needed. `low` and `high` bound the mean with 95% confidence.

    All but `median` are over the runs that reached the target. The median counts the others as
    needing more than the pool, so it is None unless more than half reached it.
    """

    mean: float
    sd: float
    min: int
    max: int
    median: float | None
    low: float | None
    high: float | None


def mean_of(values: Sequence[float | None]) -> float | None:
    """Return the mean of the known values."""
    known = [value for value in values if value is not None]
    return math.fsum(known) / len(known) if known else None


def nested_interval(
    values: Sequence[float], splits: Sequence[int], one_split: bool
) -> tuple[float, float] | None:
    """Return a confidence interval for the mean of runs that are nested in splits.

    Runs on one split share its test rows, so the split is the unit of evidence. A study of one
    split has only its runs to go by.
    """
    clusters = np.arange(len(values)) if one_split else np.asarray(splits)
    return cluster_robust_interval(np.asarray(values, dtype=float), clusters, CONFIDENCE)


def spread_of(runs: Sequence[Run], one_split: bool) -> Spread | None:
    reached = [run for run in runs if run.status == "reached"]
    if not reached:
        return None
    rows = [len(run.subset) for run in reached]
    median = float(np.median(rows + [math.inf] * (len(runs) - len(rows))))
    interval = nested_interval(rows, [run.split for run in reached], one_split)
    return Spread(
        mean=float(np.mean(rows)),
        sd=float(np.std(rows, ddof=1)) if len(rows) > 1 else 0.0,
        min=min(rows),
        max=max(rows),
        median=median if math.isfinite(median) else None,
        low=None if interval is None else max(interval[0], 1.0),
        high=None if interval is None else interval[1],
    )
