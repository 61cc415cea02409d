"""A machine's labels as weak evidence: corrected, and apart from the rows that score."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from sureness._core.problem import Problem
from sureness._core.rows import BoolArray, FloatArray, IntArray, Rows
from sureness._engine.fitter import Fitter
from sureness._suggest.fusion import MOST_TRAINED, Evidence, folds_of, guesses_of
from sureness._suggest.machine import NONE, Classes, Machine

# Tuned with `python -m benchmarks.machine_labels --tuning`. A label must be so sure to train on.
LEAST_RIGHT = 0.7
# The machine's labels place the borders as well as so many of people's a class would.
WEAK_WORTH = 6
# From so many labels a class on, the model's own doubts choose the rows. Where classes overlap, the
# doubts about the machine's labels would crowd people's into the places where it errs.
STEERING_LABELS = 10
# Conventions: a class of the machine's is shown to people if it has so many rows, and so often.
FEWEST_ROWS, MOST_SHOWN = 5, 3


class Lesson(NamedTuple):
    """The `rows` to fit on, ascending; which of them have a `weak` label; and each row's doubt."""

    rows: Rows
    weak: IntArray
    doubts: FloatArray


@dataclass(frozen=True, eq=False)
class WeakTeacher:
    """The `pool` is in a random order. It has no audit row, nor any that a proof could draw."""

    machine: Machine
    problem: Problem
    pool: IntArray
    numbers: FloatArray
    subjects: IntArray
    fitter: Fitter

    def lesson(self, training: IntArray) -> Lesson | None:
        """Add to these rows of people's those whose label is likely right, if the machine helps.

        A class counts only once a person has used it, since a machine makes up some.
        """
        rows, size = self.problem.rows, len(self.problem.rows)
        assert rows.classes is not None
        classes = Classes.of(pd.Series(rows.y[training], training), self.machine, size)
        folds = folds_of(self.numbers, self.subjects)
        known = Evidence(rows.X, classes, self.machine.confidence, folds, self.pool)
        codes, right, use = guesses_of(known, self.fitter)
        if use < 0:
            return None
        truths = pd.Index(rows.classes).get_indexer(pd.Index(classes.names))
        truth = np.append(truths, NONE)[codes]
        is_kept = (truth != NONE) & (classes.people == NONE) & _are_surest(codes, right)
        weak = np.sort(self.pool[is_kept[self.pool]][:MOST_TRAINED])
        return self._lesson(training, weak, truth, 1 - right)

    def repeated(self, training: IntArray, labels: pd.Series) -> Lesson:
        """Return the lesson with these weak `labels`, by position, as a frozen model had them."""
        rows = self.problem.rows
        labels = labels[labels.index.isin(self.pool)]
        truth = np.full(len(rows), NONE)
        truth[labels.index] = pd.Index(rows.classes).get_indexer(pd.Index(labels))
        return self._lesson(training, np.flatnonzero(truth != NONE), truth, np.zeros(len(rows)))

    def _lesson(
        self, training: IntArray, weak: IntArray, truth: IntArray, doubts: FloatArray
    ) -> Lesson:
        rows = self.problem.rows
        assert rows.classes is not None
        truth[training] = rows.truth[training]
        both = np.union1d(training, weak)
        taught = replace(rows.take(both), y=rows.classes[truth[both]], truth=truth[both])
        return Lesson(taught, weak, doubts)


def _are_surest(codes: IntArray, right: FloatArray) -> BoolArray:
    """Each class keeps the share that all do, or the machine's weak ones would starve.

    That is class-balanced self-training (Zou and others, 2018).
    """
    is_sure = right >= LEAST_RIGHT
    return is_sure | (pd.Series(-right).groupby(codes).rank(pct=True).to_numpy() <= is_sure.mean())


def with_unseen_classes(
    machine: Machine, labels: pd.Series, chosen: IntArray, others: IntArray, waiting: IntArray
) -> IntArray:
    """Swap in a row of each class that only the machine has used, the commonest first.

    It is the machine's surest among the `others`, or else the first. The last `chosen` rows of
    classes that are there anyway make room.
    """
    classes = Classes.of(labels, machine, len(machine.said.codes))
    said = pd.Series(classes.machine)
    shown, counts = said.iloc[labels.index].value_counts(), said.iloc[others].value_counts()
    done = [NONE, *classes.people, *said.iloc[waiting], *shown.index[shown >= MOST_SHOWN]]
    is_spare = (said.iloc[chosen].duplicated() | said.iloc[chosen].isin(done)).to_numpy()
    is_wanted = (counts >= FEWEST_ROWS) & ~counts.index.isin([*done, *said.iloc[chosen]])
    wanted = counts.index[is_wanted][: is_spare.sum()]
    if machine.confidence is not None:
        others = others[np.argsort(-machine.confidence[others], kind="stable")]
    firsts = pd.Series(others, classes.machine[others])
    added = firsts[~firsts.index.duplicated()].loc[wanted].to_numpy(np.intp)
    return np.append(np.delete(chosen, np.flatnonzero(is_spare)[::-1][: len(added)]), added)
