"""Fit a short list of short rules, by improving one condition at a time.

With the other rules held, a rule gains or loses a known weight on each point that reaches it, so
its best next condition shows in a histogram of those gains.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sureness._core.jit import kernel
from sureness._core.rows import BoolArray, FloatArray, IntArray
from sureness.hyperblocks.bins import CODES, MISSING, Codes

MOST_CONDITIONS = 4
# A new rule is tried for this many classes, those with the most weight still wrong.
_CLASSES_TRIED = 3
# A rule for a rare class can't gain until it has all its conditions. So that class first counts
# for as much as the others, and then less and less: by these powers of the ratio.
_SCHEDULES = ((0.0,), (1.0, 0.5, 0.0))


class Test(NamedTuple):
    """One bound on a column, or one set of its categories."""

    column: int
    passes: BoolArray


class Rule(NamedTuple):
    label: int
    tests: tuple[Test, ...]

    def holds(self, codes: Codes) -> BoolArray:
        held = np.ones(len(codes), dtype=bool)
        for column, passes in self.tests:
            _keep_passing(codes, column, passes, held)
        return held

    def passing(self) -> dict[int, BoolArray]:
        """Return the codes that pass in each column."""
        joined: dict[int, BoolArray] = {}
        for column, passes in self.tests:
            joined[column] = passes & joined.get(column, True)
        return joined


class RuleList(NamedTuple):
    rules: tuple[Rule, ...]
    otherwise: int

    def deciding(self, codes: Codes) -> IntArray:
        """Return the first rule that each point passes, or their number for none."""
        first = np.full(len(codes), len(self.rules))
        for place in reversed(range(len(self.rules))):
            np.putmask(first, self.rules[place].holds(codes), place)
        return first

    def predict(self, codes: Codes) -> IntArray:
        labels = np.array([*(rule.label for rule in self.rules), self.otherwise])
        return labels.take(self.deciding(codes))


@kernel()
def _keep_passing(codes: Codes, column: int, passes: BoolArray, held: BoolArray) -> None:
    for point in range(len(codes)):
        held[point] &= passes[codes[point, column]]


@kernel()
def _histogram(codes: Codes, gains: FloatArray, held: BoolArray, sums: FloatArray) -> None:
    for point in range(len(codes)):
        if held[point]:
            for column in range(codes.shape[1]):
                sums[column, codes[point, column]] += gains[point]


@dataclass(frozen=True, eq=False)
class Learner:
    """`weights` has each point's weight in each class. A condition must gain `price`."""

    codes: Codes
    weights: FloatArray
    ordered: BoolArray
    price: float

    def lists(self, otherwise: int) -> Iterator[RuleList]:
        """Yield better and better lists, from none on, each at most one rule longer."""
        current = RuleList((), otherwise)
        while True:
            yield current
            longer = self._polished(max(self._with_another(current), key=self.worth))
            if self.worth(longer) <= self.worth(current) + self.price / 2:
                return
            current = longer

    def worth(self, rules: RuleList) -> float:
        conditions = sum(len(rule.tests) for rule in rules.rules)
        return float(self._right(rules).sum()) - self.price * conditions

    def _right(self, rules: RuleList) -> FloatArray:
        """Return each point's weight in the class that the list gives it."""
        starts = np.arange(0, self.weights.size, self.weights.shape[1])
        return self.weights.take(starts + rules.predict(self.codes))

    def _with_another(self, current: RuleList) -> Iterator[RuleList]:
        missed = self.weights.copy()
        missed[np.arange(len(missed)), current.predict(self.codes)] = 0
        for label in np.argsort(-missed.sum(axis=0), kind="stable")[:_CLASSES_TRIED].tolist():
            for place in sorted({0, len(current.rules)}):
                before, after = current.rules[:place], current.rules[place:]
                codes, gains = self._stakes(label, before, RuleList(after, current.otherwise))
                ratio = max(-gains[gains < 0].sum() / max(gains[gains > 0].sum(), self.price), 2.0)
                for powers in _SCHEDULES:
                    rule = Rule(label, ())
                    for power in powers:
                        rule = self._improved(
                            rule, codes, gains * np.where(gains > 0, ratio**power, 1)
                        )
                    yield RuleList((*before, rule, *after), current.otherwise)

    def _polished(self, current: RuleList) -> RuleList:
        rules, otherwise = list(current.rules), current.otherwise
        for _ in range(2):
            for place in reversed(range(len(rules))):
                after = RuleList(tuple(rules[place + 1 :]), otherwise)
                codes, gains = self._stakes(rules[place].label, tuple(rules[:place]), after)
                rule = rules[place] = self._improved(rules[place], codes, gains)
                if not rule.tests or gains[rule.holds(codes)].sum() <= self.price * len(rule.tests):
                    del rules[place]
            rest = RuleList(tuple(rules), otherwise).deciding(self.codes) == len(rules)
            otherwise = int((rest @ self.weights).argmax()) if rest.any() else otherwise
        return RuleList(tuple(rules), otherwise)

    def _stakes(
        self, label: int, before: tuple[Rule, ...], after: RuleList
    ) -> tuple[Codes, FloatArray]:
        """Return the points on which a rule between these would matter, and its gain on each."""
        gains = self.weights[:, label] - self._right(after)
        matters = (RuleList(before, 0).deciding(self.codes) == len(before)) & (gains != 0)
        return self.codes.compress(matters, axis=0), gains.compress(matters)

    def _improved(self, rule: Rule, codes: Codes, gains: FloatArray) -> Rule:
        tests: list[Test | None] = [*rule.tests, *[None] * (MOST_CONDITIONS - len(rule.tests))]
        # Most slots are empty or have settled, and so ask what was asked before.
        best_beside: dict[frozenset[tuple[int, bytes]], Test | None] = {}
        for slot in [*range(MOST_CONDITIONS)] * 2:
            tests[slot] = None
            others = Rule(rule.label, tuple(filter(None, tests)))
            key = frozenset((column, passes.tobytes()) for column, passes in others.tests)
            if key not in best_beside:
                best_beside[key] = self._best_test(codes, gains, others.holds(codes))
            tests[slot] = best_beside[key]
        return Rule(rule.label, tuple(filter(None, tests)))

    def _best_test(self, codes: Codes, gains: FloatArray, held: BoolArray) -> Test | None:
        """Return the test that shuts out the most loss, if that is worth its price."""
        sums = np.zeros((codes.shape[1], CODES))
        _histogram(codes, gains, held, sums)
        running = sums[:, :MISSING].cumsum(axis=1)
        # What is saved by shutting out the codes above each, or those up to it.
        saved = np.hstack([running - running[:, -1:], -running])
        by_order = saved.max(axis=1) - np.minimum(sums[:, MISSING], 0)
        doubt = self.price / 4  # a category must matter this much to be named
        by_name = -np.minimum(sums + doubt, 0).sum(axis=1)
        best = np.where(self.ordered, by_order, by_name)
        column = int((best >= best.max() - 1e-9 * self.price).argmax())
        if best[column] <= self.price:
            return None
        own = sums[column]
        if not self.ordered[column]:
            wanted, unwanted = own > doubt, own < -doubt
            passes = wanted if 0 < wanted.sum() <= unwanted.sum() else ~unwanted
        else:
            ties = np.flatnonzero(saved[column] >= saved[column].max() - 1e-9 * self.price)
            from_above, last = divmod(int(ties[len(ties) // 2]), MISSING)
            passes = (np.arange(CODES) <= last) ^ bool(from_above)
        passes[MISSING] = own[MISSING] > 0
        return Test(column, passes)
