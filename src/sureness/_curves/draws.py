"""The design of a learning curve: which rows each draw trains on, in what order, and scores on.

By default that is repeated five-fold cross-validation. A draw leaves out one fold, and puts the
other rows in a random order, as a person would collect them. Its fits are prefixes of that order,
each scored on all the rows that it wasn't trained on.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from sureness._core.bounds import kish_count, sign_test_size
from sureness._core.problem import Problem
from sureness._core.rows import IntArray, Rows
from sureness._core.streams import (
    PLAN_DRAW_STREAM,
    PLAN_FOLD_STREAM,
    PLAN_HALF_STREAM,
    PLAN_MIX_STREAM,
    SEED_RANGE,
    stream,
)
from sureness._core.text import counted
from sureness._engine.orders import NEWEST_FIRST, Order, Orders, dealt_into_folds
from sureness._engine.splits import Split, SplitPlan, random_split

FOLDS = 5
SIZES_PER_DOUBLING = 3
# Stratified folds give a scored row's class about one more training row than a new row's would
# have. That flattered models in the spoiled-pilot study's 100 classes, so such folds are random.
MANY_CLASSES, FEW_ROWS_A_CLASS = 20, 50
# A share is then known within half a point.
MOST_SCORING_ROWS = 10_000
# A convention: a few fits may each be scored on far more, and are on so many groups at least.
MOST_IN_A_CLIMB, FEWEST_GROUPS = 250_000, 1_000
# More are scored where that gives the smallest part this many, up to this many times as many.
SCORING_ROWS_A_PART, MOST_TIMES_FOR_PARTS = 1_000, 10
# Of a large pool, these are drawn first, so that a small fit needn't shuffle it all.
FIRST_ROWS = 20_000
# A convention: in an uneven order, the rows of some parts arrive this many times as slowly.
UNEVENNESS = 6


def geometric_sizes(
    smallest: int, largest: int, per_doubling: int = SIZES_PER_DOUBLING
) -> IntArray:
    """Return rising sizes at a constant ratio, counted down from `largest`.

    Examples
    --------
    >>> geometric_sizes(20, 80).tolist()
    [20, 25, 32, 40, 50, 63, 80]
    """
    steps = np.arange(math.floor(per_doubling * math.log2(largest / smallest) + 1e-9) + 1)
    return np.unique(np.rint(largest / 2 ** (steps / per_doubling)).astype(np.intp))


@dataclass(frozen=True, eq=False)
class Draws:
    """With `splits`, draws take turns on those, and score on their test rows alone.

    Where the rows drift, only the `newest` are scored on. With `preprocess_once`, that is fitted on
    a draw's whole pool and not on each prefix, so only its fold is left to score on. The parts
    that are `last` come after all others in each order. If it is `uneven`, each order favours other
    parts. A problem that is one part of another says which, in `alone`. In one that `climbs`, each
    draw has a single fit.
    """

    problem: Problem
    seed: int
    splits: SplitPlan | None = None
    sampling: str = "random"
    newest: IntArray | None = None
    preprocess_once: bool = False
    last: tuple[int, ...] = ()
    uneven: bool = False
    alone: int | None = None
    climbs: bool = False
    _folds: dict[int, IntArray] = field(default_factory=dict, init=False)

    @classmethod
    def for_plan(cls, problem: Problem, splits: SplitPlan) -> "Draws":
        """Make five of a user's splits: by joining folds that divide the rows, else the last."""
        if problem.times is not None:
            return cls(problem, splits.seed, splits, NEWEST_FIRST)
        if problem.test is not None or not splits.given:
            return cls(problem, splits.seed)
        if splits.count > FOLDS:
            given, rows = list(splits.given), np.arange(len(problem.rows))
            tests = [rows[split.test] for split in given]
            whole = all(len(s.pool) + len(rows[s.test]) == len(rows) for s in given)
            if whole and np.array_equal(np.sort(np.concatenate(tests)), rows):
                joined = (np.sort(np.concatenate(tests[n::FOLDS])) for n in range(FOLDS))
                given = [Split(np.delete(rows, test), test) for test in joined]
            splits = replace(splits, count=FOLDS, given=tuple(given[-FOLDS:]))
        return cls(problem, splits.seed, splits)

    @property
    def score_on_fold(self) -> bool:
        """Whether every size of a draw is scored on the same rows."""
        given = self.splits is not None or self.problem.test is not None
        return given or self.preprocess_once or self.are_remixed

    @property
    def are_remixed(self) -> bool:
        """Whether a prefix has the parts in other shares than the data."""
        return bool(self.last) or self.uneven

    @property
    def are_random(self) -> bool:
        """Whether the rows to score on are drawn at random from all rows."""
        given = self.splits is not None and bool(self.splits.given)
        return not given and self.problem.test is None and self.newest is None

    @cached_property
    def scoring(self) -> IntArray:
        """Ascending positions in the fixed test set, if there is one, or else in X."""
        problem, rng = self.problem, stream(self.seed, PLAN_FOLD_STREAM)
        most = MOST_SCORING_ROWS
        if problem.parts is not None:
            wanted = SCORING_ROWS_A_PART * len(problem.rows) // max(problem.parts.counts.min(), 1)
            most = int(np.clip(wanted, most, MOST_TIMES_FOR_PARTS * most))
        most = MOST_IN_A_CLIMB if self.climbs else most
        if problem.test is not None:
            return np.sort(rng.permutation(len(problem.test))[:most])
        if self.newest is not None:
            return self.newest
        if self.splits is not None:
            return self.tested(range(self.splits.count))
        if len(problem.rows) <= most:
            return np.arange(len(problem.rows))
        return random_split(problem.strata, problem.groups, most, rng).pool

    def first_scoring(self, count: int | None) -> IntArray:
        """Return about so many of the scoring rows, in whole groups. More include these."""
        if count is None or count >= len(self.scoring):
            return self.scoring
        units = np.unique(self.units(self.scoring), return_inverse=True)[1]
        turns = stream(self.seed, PLAN_HALF_STREAM).permutation(units.max() + 1)
        return self.scoring[turns[units] < max(count / len(units) * len(turns), FEWEST_GROUPS)]

    def tested(self, numbers: Iterable[int]) -> IntArray:
        """Return the rows in the folds of these draws."""
        tested = np.zeros(len(self.problem.test or self.problem.rows), dtype=bool)
        for number in numbers:
            tested[self.fold(number)] = True
        return np.flatnonzero(tested)

    @cached_property
    def pool_sizes(self) -> list[int]:
        return [len(self.pool(n)) for n in range(self.splits.count if self.splits else FOLDS)]

    @property
    def largest(self) -> int:
        """The largest size that all splits have. Whole groups may leave a draw a few rows less."""
        return min(self.pool_sizes)

    @cached_property
    def grid(self) -> list[int]:
        """The falling sizes that a plan may fit."""
        smallest = max(len(self.problem.class_counts), 4, self.group_rows)
        return geometric_sizes(min(smallest, self.largest), self.largest)[::-1].tolist()

    @cached_property
    def halvings(self) -> list[int]:
        """Those among them that halve."""
        steps = np.rint(SIZES_PER_DOUBLING * np.log2(self.grid[0] / np.array(self.grid)))
        return np.compress(steps % SIZES_PER_DOUBLING == 0, self.grid).tolist()

    @cached_property
    def group_count(self) -> int | None:
        groups = self.problem.groups
        return None if groups is None else int(np.count_nonzero(np.bincount(groups)))

    @property
    def group_rows(self) -> int:
        return len(self.problem.rows) // (self.group_count or len(self.problem.rows))

    def effective_groups(self, scored: IntArray) -> float:
        """Return how many equal groups these rows are worth. Without groups it is infinite."""
        if self.problem.groups is None or self.problem.test is not None:
            return math.inf
        return math.ceil(kish_count(np.bincount(self.problem.groups[scored])) - 1e-9)

    def rows(self, scored: IntArray) -> Rows:
        return (self.problem.test or self.problem.rows).take(scored)

    def units(self, scored: IntArray) -> IntArray:
        return self.problem.units(scored) if self.problem.test is None else scored

    def part_codes(self, scored: IntArray) -> IntArray:
        if (parts := self.problem.parts) is None:
            return np.zeros_like(scored)
        return (parts.codes if parts.test_codes is None else parts.test_codes)[scored]

    @cached_property
    def scoring_by_part(self) -> list[Rows]:
        if (parts := self.problem.parts) is None:
            return []
        codes = self.part_codes(self.scoring)
        return [self.rows(self.scoring[codes == part]) for part in range(len(parts.names))]

    def fold(self, number: int) -> IntArray:
        """Return the scoring rows that no fit of this draw is trained on."""
        problem = self.problem
        if problem.test is not None:
            return self.scoring
        if self.splits is not None:
            test = self.splits.split(problem, number % self.splits.count).test
            assert test is not None
            return test
        if (repeat := number // FOLDS) not in self._folds:
            rng, strata = stream(self.seed, PLAN_FOLD_STREAM, repeat), problem.strata[self.scoring]
            if MANY_CLASSES <= len(problem.class_counts) > len(problem.rows) / FEW_ROWS_A_CLASS:
                strata = np.zeros_like(strata)
            if problem.parts is not None and not problem.parts.are_classes:
                strata = self.part_codes(self.scoring) * (int(strata.max()) + 1) + strata
            order = Orders(strata, problem.groups_at(self.scoring), "stratified", rng).draw(rng)
            self._folds[repeat] = dealt_into_folds(order, strata, FOLDS)
        folds = self._folds[repeat]
        return self.scoring[folds == number % FOLDS % (folds.max() + 1)]

    def pool(self, number: int) -> IntArray:
        problem = self.problem
        if problem.test is not None:
            return np.arange(len(problem.rows))
        if self.splits is not None:
            return self.splits.split(problem, number % self.splits.count).pool
        if problem.groups is None:
            return np.delete(np.arange(len(problem.rows)), self.fold(number))
        return np.flatnonzero(~np.isin(problem.groups, problem.groups[self.fold(number)]))

    def order(self, number: int, size: int) -> tuple[Order, int]:
        """Return at least `size` of a draw's training rows in order, and its estimator's seed."""
        problem, pool = self.problem, self.pool(number)
        rng, groups = stream(self.seed, PLAN_DRAW_STREAM, number), problem.groups_at(pool)
        seed = int(rng.integers(SEED_RANGE))
        is_plain = self.sampling == "random" and groups is None and not self.are_remixed
        if is_plain and len(pool) > 5 * FIRST_ROWS:
            first = rng.choice(len(pool), FIRST_ROWS, replace=False)
            rest = rng.permutation(np.delete(pool, first)) if size > FIRST_ROWS else first[:0]
            return Order(np.append(pool[first], rest)), seed
        times = None if problem.times is None else problem.times.ranks[pool]
        order = Orders(problem.strata[pool], groups, self.sampling, rng, times).draw(rng)
        if problem.parts is not None and self.last:
            order = order.deferring(np.isin(problem.parts.codes[pool], self.last))
        if problem.parts is not None and self.uneven:
            # Pairs of draws favour opposite parts, so that each part is as often rare as common.
            sides = stream(self.seed, PLAN_MIX_STREAM, number // 2).permutation(self._part_count)
            delays = np.where((sides + number) % 2, UNEVENNESS, 1)[problem.parts.codes[pool]]
            order = order.deferring(delays * rng.exponential(size=len(pool)))
        return Order(pool[order.rows], order.ends), seed

    @cached_property
    def _part_count(self) -> int:
        """Rows without a part are one more."""
        parts = self.problem.parts
        return 1 if parts is None else max(len(parts.names), int(parts.codes.max()) + 1)

    def rows_by_part(self, number: int, size: int) -> IntArray:
        """Return how many rows of each part a draw's fit of that size has."""
        assert self.problem.parts is not None
        rows = self.order(number, size)[0].rows[:size]
        return np.bincount(self.problem.parts.codes[rows], minlength=self._part_count)


def too_few_groups(groups: int, risk: float) -> str:
    """Return the reason as a clause, and what to do as a sentence."""
    fewest = sign_test_size(risk)
    uneven = ", of which few hold most of the scored rows," * (groups >= fewest)
    return (
        f"{counted(groups, 'group')}{uneven} can't show how a new group will differ. That takes at "
        f"least {fewest} of similar size, so add groups rather than rows."
    )
