"""From training rows to ordered, simplified and described blocks."""

from dataclasses import replace
from typing import Any

import numpy as np

from sureness._core.rows import FloatArray, IntArray
from sureness.hyperblocks.bins import Bins
from sureness.hyperblocks.columns import Columns
from sureness.hyperblocks.cubes import cube_blocks
from sureness.hyperblocks.deciding import Boxes
from sureness.hyperblocks.intervals import interval_blocks
from sureness.hyperblocks.merging import merged_blocks
from sureness.hyperblocks.pruning import pruned_list
from sureness.hyperblocks.rule_list import RuleList
from sureness.hyperblocks.rules import Block
from sureness.hyperblocks.simplifying import needed_blocks, needed_sides
from sureness.hyperblocks.space import Ranks, Space


class Builder:
    """The blocks of one fit. Each step leaves them in order of precedence."""

    boxes: Boxes
    # The same boxes in ranks, and each one's centre (or -1), row count and weight by class.
    rules: Ranks
    envelopes: Ranks
    centers: IntArray
    support: IntArray
    weights: FloatArray

    def __init__(self, space: Space, columns: Columns) -> None:
        self.space, self.columns = space, columns
        lowest = np.where(space.values > -np.inf, space.values, np.inf).min(axis=1)
        self.ranges = np.where(columns.is_indicator, 1.0, space.values[:, -1] - lowest)

    def by_merging(self, algorithm: str, purity: float, impurity: float) -> None:
        blocks = []
        if algorithm != "mhyper":
            attributes, merges = np.array(self.columns.attributes), algorithm == "imhyper"
            blocks = interval_blocks(self.space, attributes, purity, skip_chance=merges)
        if algorithm != "ihyper":
            blocks = merged_blocks(self.space, blocks, impurity)
        self._start([(label, box, self.space.bounds(box), -1) for label, box in blocks])

    def by_cubes(self, purity: float, radius: float | None) -> None:
        self._start(cube_blocks(self.space, self.columns, self.ranges, purity, radius))

    def by_pruning(self, min_support: int) -> FloatArray:
        """Make a short list. Return the class shares of the points that pass none of its rules."""
        space = self.space
        bins = Bins(space.bounds(space.ranks), self.columns)
        rules, otherwise = pruned_list(bins.codes, space.weight, bins.ordered)
        while True:  # a rule that the real rows don't bear out goes
            first = RuleList(rules, otherwise).deciding(bins.codes)
            decided = first == np.arange(len(rules) + 1)[:, np.newaxis]
            weights, support = decided @ space.weight, decided @ space.rows.sum(axis=1)
            if weights[-1].max() > weights[-1, otherwise]:
                otherwise = int(weights[-1].argmax())
            sound = [
                support[n] >= max(min_support, 3 if space.size >= 30 else 1)
                and weights[n, rule.label] > np.delete(weights[n], rule.label).max(initial=0)
                and any(later.label != otherwise for later in rules[n:])
                for n, rule in enumerate(rules)
            ]
            if all(sound):
                break
            rules = tuple(rule for n, rule in enumerate(rules) if n != sound.index(False))
        spans = [
            (rule.label, space.ranks[own & (space.rows[:, rule.label] > 0)].max(axis=0))
            for rule, own in zip(rules, decided, strict=False)
        ]
        self._place([(label, box, space.bounds(box), -1) for label, box in spans])
        bounds = np.reshape([bins.bounds(rule.passing()) for rule in rules], self.rules.shape)
        self.boxes = replace(self.boxes, rules=bounds, otherwise=otherwise)
        self.weights, self.support = weights[:-1], support[:-1]
        weights[-1, otherwise] += 1e-9 * (1 + weights[-1].sum())  # it takes a tie
        return _smoothed(weights[-1])

    def drop_smaller(self, min_support: int) -> None:
        self._take(np.flatnonzero(self.support >= min_support))

    def settle_rest(self) -> FloatArray:
        """Return the class shares of the points in no block.

        If a class without a block dominates them, the nearest block would be wrong for most new
        rows there, so that class becomes the prediction for rows that pass no rule.
        """
        left = np.ones(self.space.size, dtype=bool)
        for rule in self.rules:
            left[self.space.inside(rule)] = False
        weights = self.space.weight[left].sum(axis=0)
        commonest = int(weights.argmax())
        # New rows also fall just outside their own class's blocks: about one a block, or more.
        strays = len(self.rules) * np.median(self.space.total)
        lead = weights[commonest] - np.delete(weights, commonest).max(initial=0)
        if commonest not in self.boxes.labels and (lead > strays or not len(self.rules)):
            self.boxes = replace(self.boxes, otherwise=commonest)
        return _smoothed(weights)

    def simplify(self, margin: float) -> None:
        """Drop conditions, then blocks, keeping the prediction of every training row."""
        if not len(self.support):
            return
        points = self.space.bounds(self.space.ranks)
        predicted = self.boxes.decide(points).label
        needed = needed_sides(
            self.space, self.columns, self.boxes.labels, self.envelopes, predicted, margin
        )
        self.rules = np.where(needed, self.envelopes, np.int32(self.space.size))
        self.boxes = replace(self.boxes, rules=np.where(needed, self.boxes.envelopes, np.inf))
        self._count()
        # Supports have grown. Where impure blocks overlap, the old order may have to stay.
        order = self._by_trust()
        decisions = self.boxes.take(order).decide(points)
        if (decisions.label == predicted).all():
            self._take(order)
        else:
            decisions = self.boxes.decide(points)
        self._take(needed_blocks(self.space, self.boxes.labels, self.rules, decisions.block))

    def describe(self, classes: list[Any]) -> tuple[Block, ...]:
        """Return the blocks in the user's terms."""
        return tuple(
            Block(
                label=classes[label],
                conditions=self.columns.describe(self.boxes.rules[block]),
                envelope=self.columns.describe(self.boxes.envelopes[block]),
                support=int(self.support[block]),
                purity=float(self.weights[block, label] / self.weights[block].sum()),
                boundary_rows=self._boundary_rows(label, self.envelopes[block]),
                center_row=None if center < 0 else int(self.space.first_row[center, label]),
            )
            for block, (label, center) in enumerate(
                zip(self.boxes.labels.tolist(), self.centers.tolist(), strict=True)
            )
        )

    def outvoted_share(self) -> float:
        """Return the training accuracy lost by not giving identical rows their commonest label."""
        contested = np.flatnonzero(~self.space.uncontested)
        if not len(contested):
            return 0.0
        predicted = self.boxes.decide(self.space.bounds(self.space.ranks[contested])).label
        weight = self.space.weight[contested]
        lost = weight.max(axis=1) - weight[np.arange(len(weight)), predicted]
        return float(lost.sum() / self.space.total.sum())

    def class_shares(self) -> FloatArray:
        return _smoothed(self.weights)

    def _start(self, blocks: list[tuple[int, Ranks, FloatArray, int]]) -> None:
        self._place(blocks)
        self._count()
        self._take(self._by_trust())

    def _place(self, blocks: list[tuple[int, Ranks, FloatArray, int]]) -> None:
        labels, ranks, bounds, centers = zip(*blocks, strict=True) if blocks else [()] * 4
        shape = (len(blocks), len(self.ranges))
        envelopes = np.reshape(np.array(bounds, dtype=np.float64), shape)
        scale = 1 / np.where(self.ranges > 0, self.ranges, np.inf)
        # A missing number says nothing of how far off its row is.
        scale[self.columns.gaps] = 0
        classes = self.space.weight.shape[1]
        self.boxes = Boxes(np.array(labels, dtype=np.intp), envelopes, envelopes, scale, classes)
        self.rules = self.envelopes = np.reshape(np.array(ranks, dtype=np.int32), shape)
        self.centers = np.array(centers, dtype=np.intp)

    def _count(self) -> None:
        self.weights = np.empty((len(self.rules), self.boxes.n_classes))
        self.support = np.empty(len(self.rules), dtype=np.intp)
        for block, rule in enumerate(self.rules):
            held = self.space.inside(rule)
            self.weights[block] = self.space.weight[held].sum(axis=0)
            self.support[block] = self.space.rows[held].sum()

    def _by_trust(self) -> IntArray:
        trust = self.class_shares()[np.arange(len(self.rules)), self.boxes.labels]
        return np.argsort(-trust.round(14), kind="stable")

    def _take(self, chosen: IntArray) -> None:
        self.boxes = self.boxes.take(chosen)
        self.rules, self.envelopes = self.rules[chosen], self.envelopes[chosen]
        self.centers, self.support = self.centers[chosen], self.support[chosen]
        self.weights = self.weights[chosen]

    def _boundary_rows(self, label: int, envelope: Ranks) -> tuple[int, ...]:
        held = self.space.inside(envelope)
        held = held[self.space.rows[held, label] > 0]
        held = held[self.space.first_row[held, label].argsort()]
        ranks = self.space.ranks[held]
        is_face = self.space.bounds(ranks.max(axis=0)) > np.where(
            self.columns.is_indicator, 0, -np.inf
        )
        furthest = held[ranks.argmax(axis=0)[is_face]]
        return tuple(sorted(set(self.space.first_row[furthest, label].tolist())))


def _smoothed(weights: FloatArray) -> FloatArray:
    """Return class shares, as if there were one more row, split among the classes."""
    weights = weights + 1 / weights.shape[-1]
    return weights / weights.sum(axis=-1, keepdims=True)
