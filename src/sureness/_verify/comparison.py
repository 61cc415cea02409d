"""Which of several models is the best, by their paired differences on one sample."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from sureness._core.bounds import mixture_evidence, overshoot
from sureness._engine.fitter import Fitted
from sureness._verify.check import Check, Question
from sureness._verify.result import Comparison
from sureness.criteria.builtin import Margin


@dataclass(frozen=True, eq=False)
class Contest:
    """`own` has each model's check, and `duels` the leader's against each other model."""

    best: str
    own: dict[str, Check]
    duels: dict[str, Check]

    @classmethod
    def of(cls, check: Check, names: Sequence[str], models: Sequence[Fitted]) -> Self | None:
        """Any of them may lead by luck, so they share the risk. None while one has no score."""
        plain = Question(check.question.metric, None, check.question.risk)
        own = {
            name: replace(check, question=plain, fitted=model)
            for name, model in zip(names, models, strict=True)
        }
        scores = {name: each.bounds.score for name, each in own.items() if each.bounds}
        if len(scores) < len(own):
            return None
        best = max(scores, key=scores.__getitem__)
        ahead = Question(plain.metric, Margin(0), plain.risk / len(own))
        duels = {
            name: replace(own[best], question=ahead, rival=each.fitted)
            for name, each in own.items()
            if name != best
        }
        return cls(best, own, duels)

    @property
    def rival(self) -> str:
        return min(self.duels, key=lambda name: self.duels[name].deviations)

    @property
    def closest(self) -> Check:
        return self.duels[self.rival]

    def comparison(self) -> Comparison:
        found = {name: each.bounds for name, each in self.own.items() if each.bounds}
        duel, base = self.closest.bounds, found[self.rival].score
        assert duel is not None
        units, step = self.closest.units, self.closest.step
        evidence = mixture_evidence(self.closest.deviations + overshoot(step, units), units)
        return Comparison(
            best=self.best,
            rival=self.rival,
            lead=duel.score - base,
            interval=(float(duel.lowest[0] - base), float(duel.highest[0] - base)),
            sure=self.closest.verdict == "met",
            chance=float(np.clip(1 - len(self.own) / evidence, 0, 1)),
            scores={name: each.score for name, each in found.items()},
            intervals={name: each.interval for name, each in found.items()},
        )
