"""Splits of the data into a training pool and test rows."""

import copy
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sureness._core.checks import check_size, is_count
from sureness._core.errors import InputError, refusal
from sureness._core.problem import Problem
from sureness._core.rows import Array, IntArray, Rows
from sureness._core.streams import SPLIT_STREAM, stream
from sureness._engine.cuts import cuts_in_time
from sureness._engine.fitter import seeded
from sureness._engine.orders import Orders

# The share of rows in a pool, as in the paper. The first cut in time and "auto" depend on it.
TRAIN_SIZE = 0.7
AUTO_SPLITS_AT_A_TIME = 10
AUTO_SPLITS_AT_MOST = 200


@dataclass(frozen=True, eq=False)
class Split:
    """Ascending row positions. `test` is None where the data set has a fixed test set."""

    pool: IntArray
    test: IntArray | None


@dataclass(frozen=True, eq=False)
class Fold:
    """A split made ready for fitting. `positions` places each pool row in the user's X."""

    pool: Rows
    test: Rows
    positions: IntArray
    strata: Array
    groups: IntArray | None
    test_groups: IntArray | None


def pool_size(train_size: Any, rows: int, name: str = "train_size") -> int:
    """Return how many of `rows` a count or share asks for, rounding down as scikit-learn does."""
    size = check_size(name, train_size)
    count = size if isinstance(size, int) else math.floor(size * rows)
    if not 1 <= count < rows:
        raise InputError(
            f"{name} must leave rows on both sides of the split; {train_size!r} takes "
            f"{count:,} of {rows:,}."
        )
    return count


def random_split(
    strata: Array, groups: IntArray | None, size: int, rng: np.random.Generator
) -> Split:
    """Draw a stratified pool of `size` rows, or the nearest size that whole groups allow."""
    order = Orders(strata, groups, "stratified", rng).draw(rng)
    if order.ends is not None:
        size = int(order.ends[np.abs(order.ends[:-1] - size).argmin()])
    in_pool = np.zeros(len(strata), dtype=bool)
    in_pool[order.rows[:size]] = True
    return Split(np.flatnonzero(in_pool), np.flatnonzero(~in_pool))


def whole_split(problem: Problem) -> Split:
    """Return the one split of a data set that has a fixed test set."""
    return Split(np.arange(len(problem.rows)), None)


def held_out_split(problem: Problem, train_size: Any, seed: int) -> Split:
    """Return the split of a verb that needs only one: the fixed test set's, or a random one."""
    if problem.test is not None:
        return whole_split(problem)
    size = pool_size(train_size, len(problem.rows))
    return random_split(problem.strata, problem.groups, size, np.random.default_rng(seed))


def given_splits(splitter: Any, problem: Problem, seed: int) -> list[Split]:
    """Return the splits of a scikit-learn splitter, or of a list of (pool, test) positions."""
    rows = problem.rows
    try:
        if hasattr(splitter, "split"):
            if getattr(splitter, "random_state", 0) is None and getattr(splitter, "shuffle", True):
                splitter = copy.copy(splitter)
                splitter.random_state = seed % 2**32
            pairs = splitter.split(rows.X, rows.y, problem.groups)
            splitter = [tuple(problem.given(np.arange(len(rows))[s]) for s in p) for p in pairs]
        given = np.arange(problem.given_rows)
        splits = [Split(*(problem.own(np.unique(given[s])) for s in pair)) for pair in splitter]
    except (TypeError, ValueError, IndexError) as error:
        raise InputError(f"splits could not split the data: {error}") from error
    if not splits:
        raise InputError("splits gave no split.")
    unit = np.arange(len(rows)) if problem.groups is None else problem.groups
    if problem.left_out.in_blocks:  # a splitter of a series has its own idea of where to cut
        unit = np.arange(len(rows))
    elif problem.left_out.guessed_groups:
        splits = [_on_new_subjects(split, problem) for split in splits]
    for number, split in enumerate(splits):
        if not len(split.pool) or split.test is None or not len(split.test):
            raise InputError(f"Split {number} has an empty side.")
        if np.isin(unit[split.test], unit[split.pool]).any():
            raise InputError(
                f"Split {number} has a row on both sides."
                if problem.groups is None
                else f"Split {number} has a group on both sides. With groups, use a splitter "
                "that keeps them whole, such as GroupKFold."
            )
    return splits


def _on_new_subjects(split: Split, problem: Problem) -> Split:
    """The user's splitter knew nothing of the subjects, so test on those that its pool lacks."""
    assert split.test is not None
    new = ~np.isin(problem.units(split.test), problem.units(split.pool))
    if len(new) and new.mean() < 0.5:
        raise refusal(
            "Rows share an id or are near copies, and the splitter puts most such subjects on both "
            "sides. Use one that keeps groups whole, such as GroupKFold. To count every row, "
            "give `--keep-rows|keep_rows=True`."
        )
    return Split(split.pool, split.test[new])


@dataclass(frozen=True)
class SplitPlan:
    """Numbers a study's splits, and draws a random one only when it is asked for.

    Several train sizes take turns, so any first few splits cover them evenly. With `open_ended`,
    `count` is only the most that the study may use.
    """

    count: int
    seed: int
    train_sizes: tuple[int | float, ...] = ()
    given: tuple[Split, ...] = ()
    open_ended: bool = False

    @classmethod
    def of(cls, problem: Problem, splits: Any, train_size: Any, seed: int) -> "SplitPlan":
        if not isinstance(splits, str) and (
            hasattr(splits, "split") or isinstance(splits, Iterable)
        ):
            if problem.test is not None or problem.times is not None:
                other = "time" if problem.test is None else "test"
                raise InputError(f"Give either {other} or a splitter, not both.")
            given = given_splits(splits, problem, seed)
            return cls(len(given), seed, given=tuple(given))
        auto = isinstance(splits, str) and splits == "auto"
        if not auto and not (is_count(splits) and int(splits) >= 1):
            raise InputError(
                "splits must be a count of at least 1, 'auto' or a scikit-learn splitter; "
                f"got {splits!r}."
            )
        if problem.test is not None:
            return cls(1, seed, given=(whole_split(problem),))
        several = isinstance(train_size, Iterable) and not isinstance(train_size, str)
        sizes = tuple(
            check_size("train_size", size) for size in (train_size if several else [train_size])
        )
        if not sizes:
            raise InputError("train_size must hold at least one count or share.")
        for size in sizes:
            pool_size(size, len(problem.rows))
        count = (AUTO_SPLITS_AT_MOST if auto else int(splits)) * len(sizes)
        if problem.times is not None:
            if len(sizes) > 1:
                raise refusal(
                    "With `--time|time`, one `--train-size|train_size` places the first cut."
                )
            cuts = cuts_in_time(problem.times.ranks, count, pool_size(sizes[0], len(problem.rows)))
            return cls(len(cuts), seed, given=tuple(Split(*cut) for cut in cuts))
        return cls(count, seed, train_sizes=sizes, open_ended=auto)

    def waves(self) -> Sequence[range]:
        """Return the split numbers, in the batches after which a study may stop."""
        width = AUTO_SPLITS_AT_A_TIME * len(self.train_sizes) if self.open_ended else self.count
        return [range(first, first + width) for first in range(0, self.count, width)]

    def train_size(self, number: int) -> int | float | None:
        return self.train_sizes[number % len(self.train_sizes)] if self.train_sizes else None

    def split(self, problem: Problem, number: int) -> Split:
        if self.given:
            return self.given[number]
        size = pool_size(self.train_size(number), len(problem.rows))
        return random_split(
            problem.strata, problem.groups, size, stream(self.seed, SPLIT_STREAM, number)
        )


def make_fold(problem: Problem, split: Split, preprocess: Any = None, seed: int = 0) -> Fold:
    """Slice out a split, and fit `preprocess` on its pool without the labels."""
    if split.test is None:
        assert problem.test is not None
        pool, test = problem.rows, problem.test
    else:
        pool, test = problem.rows.take(split.pool), problem.rows.take(split.test)
    if preprocess is not None:
        pool, test = preprocessed(preprocess, pool, test, seed=seed)
    groups = problem.groups_at(split.pool)
    tested = None if problem.groups is None or split.test is None else problem.groups[split.test]
    return Fold(pool, test, problem.given(split.pool), problem.strata[split.pool], groups, tested)


def preprocessed(preprocess: Any, train: Rows, *others: Rows, seed: int) -> list[Rows]:
    """Fit a copy of `preprocess` on `train` without labels, and transform all the sets."""
    try:
        transformer = seeded(preprocess, seed)
        features = [transformer.fit_transform(train.features())]
        features += [transformer.transform(rows.features()) for rows in others]
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"preprocess failed with {type(error).__name__}: {error} It is fitted without "
            "labels; steps that need them belong in a Pipeline with the estimator."
        ) from error
    return [
        rows.with_features(X.tocsr() if hasattr(X, "tocsr") else X)
        for rows, X in zip((train, *others), features, strict=True)
    ]
