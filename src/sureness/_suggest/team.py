"""What the rows with several answers show: their labels, and who errs how."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from sureness._core.labels import Task, guess_task
from sureness._core.rows import FloatArray, IntArray
from sureness._io.reading.spellings import merge_answers
from sureness._suggest.consensus import Votes, Weighed, dawid_skene, weighted_median
from sureness._verify.result import Confusion, Labeller

# Conventions: a labeller's skill is told from this many shared rows on, with so many confusions.
FEWEST_SHARED, MOST_CONFUSIONS = 10, 5
# A convention: numbers agree within this share of their interquartile range.
NEAR = 0.1

Answer = str | bool | int | float


def meanings(answers: Iterable[Answer], exact: bool) -> dict[Answer, Answer]:
    """Map each answer to its class's usual spelling. Unless they are `exact`, "1.0" is "1"."""
    counts = Counter(answers)
    texts = {} if exact else {each: n for each, n in counts.items() if isinstance(each, str)}
    merged: dict[Any, Answer] = dict(merge_answers(Counter(texts), frozenset()))
    for text in texts:
        if (whole := re.fullmatch(r"(-?\d+)\.0+", text)) and whole[1] in texts:
            merged[text] = whole[1]
    return {each: merged.get(each, each) for each in counts}


@dataclass(frozen=True, eq=False)
class Team:
    """The `votes` on the `rows` that several labellers have answered, as `written` and `weighed`.

    `classes` is None for numbers. `lone` has the labeller of each row with a single answer.
    """

    names: list[str]
    rows: IntArray
    classes: list[Answer] | None
    votes: Votes
    written: list[Answer]
    weighed: Weighed
    lone: dict[int, int]

    @classmethod
    def of(
        cls,
        said: Mapping[int, Mapping[str, Answer]],
        truths: Mapping[int, Answer],
        task: Task | None,
        exact: bool,
    ) -> Self | None:
        """Return None unless a row has several answers. `truths` are the owner's labels."""
        if all(len(answers) < 2 for answers in said.values()):
            return None
        rows = np.repeat(list(said), [len(answers) for answers in said.values()])
        who, names = pd.factorize(pd.Series([name for each in said.values() for name in each]))
        written = pd.Series([a for each in said.values() for a in each.values()], dtype=object)
        numbers = pd.to_numeric(written, errors="coerce").to_numpy(float)
        is_read = np.isfinite(numbers)
        if task is None and not exact and is_read.mean() > 0.5:
            task = guess_task(numbers[is_read][~pd.Index(rows[is_read]).duplicated()], "label")
        is_read |= task != "regression"
        is_shared = is_read & pd.Series(is_read).groupby(rows).transform("sum").gt(1).to_numpy()
        if not is_shared.any():
            return None
        places, shared = pd.factorize(rows[is_shared])
        classes, is_lone = None, is_read & ~is_shared
        if task == "regression":
            votes = Votes(places, who[is_shared], numbers[is_shared])
            weighed = weighted_median(votes, len(names))
        else:
            meant = meanings([*written, *truths.values()], exact)
            codes = {each: code for code, each in enumerate(dict.fromkeys(meant.values()))}
            answers, classes = np.array([codes[meant[each]] for each in written]), list(codes)
            known = np.array([codes[meant[truths[r]]] if r in truths else -1 for r in shared])
            votes = Votes(places, who[is_shared], answers[is_shared])
            lone = np.bincount(answers[is_lone], minlength=len(classes))
            weighed = dawid_skene(votes, known, lone, len(names))
        alone = dict(zip(rows[is_lone].tolist(), who[is_lone].tolist(), strict=True))
        return cls(list(names), shared, classes, votes, list(written[is_shared]), weighed, alone)

    def overruling(self, labels: Mapping[int, Answer | None]) -> list[tuple[int, Answer]]:
        """Return each row whose consensus is not its label in any spelling, with that consensus."""
        (rows, _, said), chosen = self.votes, self.weighed.chosen
        held = zip(self.rows[rows].tolist(), self.written, strict=True)
        is_label = np.array([labels[row] == answer for row, answer in held])
        stands = np.bincount(rows, is_label & (said == said[chosen][rows])) > 0
        return [(int(self.rows[rows[at]]), self.written[at]) for at in chosen[~stands]]

    def are_near(self, one: Answer | None, other: Answer | None) -> bool:
        """Tell whether two answers are quantities that agree, as far as people's can."""
        first, second = pd.to_numeric([one, other], errors="coerce").astype(float)
        return self.classes is None and bool(abs(first - second) <= self._near)

    @cached_property
    def _near(self) -> float:
        quartiles = np.quantile(self.votes.answers, [0.25, 0.75])
        return 0 if self.classes is not None else float(NEAR * np.ptp(quartiles))

    def doubts(self) -> dict[int, float]:
        """Return the doubt in the label of each row on which labellers differ."""
        (rows, _, said), (chosen, doubt, *_) = self.votes, self.weighed
        is_far = np.abs(said - said[chosen][rows]) > self._near
        differs = np.bincount(rows, is_far).astype(bool) & (doubt > 0)
        return dict(zip(self.rows[differs].tolist(), doubt[differs].tolist(), strict=True))

    def backed(self) -> IntArray:
        """Return the chosen answers that another answer agrees with."""
        (own, other), said = self._pairs, self.votes.answers
        agreeing = own[np.abs(said[own] - said[other]) <= self._near]
        return np.intersect1d(self.weighed.chosen, agreeing)

    def worth_another_opinion(self) -> list[int]:
        """Return the rows on which one more answer adds more than on a new row, the best first.

        Labels that lead their rivals by s each are worth (sum of s)² / n clean ones. So a new row
        adds s², and lifting a row's lead by d adds 2sd: more, if that lead was under half of s.
        """
        leads: FloatArray = np.ones(len(self.names))
        if self.classes is not None:
            leads = self.weighed.skill - (1 - self.weighed.skill) / max(len(self.classes) - 1, 1)
        rows = np.append(self.rows, list(self.lone)).astype(np.intp)
        lead = np.append(self.weighed.lead, leads[list(self.lone.values())])
        order = lead.argsort(kind="stable")
        return rows[order[lead[order] < leads[self.votes.labellers].mean() / 2]].tolist()

    def best_first(self) -> list[str]:
        skill = self.weighed.skill * (1 if self.classes is None else -1)
        return [self.names[at] for at in skill.argsort(kind="stable")]

    def described(self, labeller: Labeller) -> Labeller:
        """Add what the shared rows show of a labeller."""
        if labeller.name not in self.names:
            return labeller
        code, (_, who, said) = self.names.index(labeller.name), self.votes
        if not (shared := int(np.count_nonzero(who == code))):
            return labeller
        own, other = self._pairs
        own, other = own[who[own] == code], other[who[own] == code]
        # Each row counts once, however many others answered it.
        agrees = pd.Series(np.abs(said[own] - said[other]) <= self._near).groupby(own).mean()
        labeller = replace(labeller, shared=shared, agreement=float(agrees.mean()))
        skill = float(self.weighed.skill[code]) if shared >= FEWEST_SHARED else None
        if self.classes is None:
            return replace(labeller, error=skill)
        return replace(labeller, accuracy=skill, confused=self._confusions(own, other))

    @cached_property
    def _pairs(self) -> tuple[IntArray, IntArray]:
        return self.votes.pairs()

    def _confusions(self, own: IntArray, other: IntArray) -> tuple[Confusion, ...]:
        assert self.classes is not None
        said = self.votes.answers
        differing = np.column_stack([own, said[own], said[other]])[said[own] != said[other]]
        counts = Counter(
            tuple(sorted(str(self.classes[code]) for code in pair))
            for _, *pair in np.unique(differing, axis=0).tolist()
        )
        commonest = counts.most_common(MOST_CONFUSIONS)
        return tuple(Confusion((one, another), rows) for (one, another), rows in commonest)
