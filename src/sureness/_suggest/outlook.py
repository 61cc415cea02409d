"""Whether more labels would still change the model, and about how many more it takes."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from sureness._core.metrics import Metric
from sureness._core.rows import FloatArray, IntArray, Rows
from sureness._curves.draws import geometric_sizes
from sureness._curves.extrapolation import negligible_gain, plausible_curves
from sureness._curves.shape import ScoresBySize, at_last_size, model_family, score_family
from sureness._engine.fitter import Fitted, Fitter
from sureness._engine.target_parts import CLEAR_LEAD
from sureness._suggest.audit import FEWEST_ROWS, Audit, risk_of_look

SHARES = np.array([1 / 8, 1 / 4, 1 / 2, 0.7, 1])
FEWEST_LABELS, FEWEST_A_CLASS = 100, 10
# Predictions have settled if the last half of the labels changed this share of them, at most.
SETTLED = 0.025
UNLIKELY = 0.15
CLOUD = 500


@dataclass(frozen=True, eq=False)
class PrefixModels:
    """The audit `scores` of the first labels, and how far the last half `changed` predictions."""

    sizes: IntArray
    scores: FloatArray
    changed: float | None


def prefix_sizes(labels: int) -> IntArray:
    return np.unique(np.rint(SHARES * labels).astype(np.intp).clip(min=min(2, labels)))


def changed_share(earlier: Fitted, latest: Fitted, rows: Rows, train: Rows) -> float | None:
    """Return the share of predictions that differ, counted against chance, or of their variance."""
    if earlier.error is not None or not len(rows):
        return None
    one, other = (np.ravel(each.model.predict(each.prepared(rows).X)) for each in (earlier, latest))
    if train.classes is None:
        return float(np.mean((one - other) ** 2) / (np.var(train.truth) or 1) * 2)
    shares = np.unique(other, return_counts=True)[1] / len(other)
    # Scaled so that for two even classes it is the plain share, and a rare class counts for more.
    by_chance = min(2 * (1 - shares @ shares), 1)
    return float(np.mean(one != other) / by_chance) if by_chance else None


class Outlook:
    """`gains` are the plausible rises at each count of training labels in `ahead`."""

    def __init__(
        self,
        progress: PrefixModels,
        audit: Audit | None,
        metric: Metric,
        fitter: Fitter,
        most: int,
    ) -> None:
        self._progress, self._audit, self.labels = progress, audit, int(progress.sizes[-1])
        self.ahead = geometric_sizes(self.labels, max(most, self.labels), 8)
        self.gains: FloatArray | None = None
        known, guess = np.isfinite(progress.scores), None if audit is None else audit.guess
        self.learning = (
            audit is None or guess is None or audit.score - guess > CLEAR_LEAD * audit.errors[-1]
        )
        if (
            audit is None
            or audit.rows < FEWEST_ROWS
            or known.sum() < 3
            or not math.isfinite(audit.errors[-1])
        ):
            return
        floor, ceiling = metric.lowest, metric.highest
        curves = ScoresBySize(
            sizes=progress.sizes[known],
            scores=progress.scores[np.newaxis, known],
            training_scores=at_last_size(None, known.sum()),
            test_error=float(audit.errors[-1]),
            tested_rows=audit.rows,
            guess=guess,
            ceiling=ceiling,
            floor=floor,
            model_family=model_family(fitter.estimator),
            score_family=score_family(metric.name),
        )
        gains = plausible_curves(curves, np.append(self.ahead, 4 * self.labels), CLOUD).gains
        gains = gains.clip(max=ceiling - audit.score)
        self.gains, self._negligible = gains[:-1], negligible_gain(audit.score, ceiling)
        self._chance_of_gain = float(np.mean(gains[-1] > self._negligible))

    def has_levelled_off(self, classes: int) -> bool:
        if self.labels < max(FEWEST_LABELS, FEWEST_A_CLASS * classes):
            return False
        changed = self._progress.changed
        settled = changed is not None and changed <= SETTLED
        return settled or (
            self.learning and self.gains is not None and self._chance_of_gain <= UNLIKELY
        )

    def labels_to_meet(
        self, threshold: float, audit_share: float, labels: int, risk: float, growing: bool
    ) -> int | None:
        """Return about how many more labels, of both kinds, would show that the target is met."""
        if self.gains is None or self._audit is None or not 0 < audit_share < 1:
            return None
        audit, more = self._audit, (self.ahead - self.labels) / (1 - audit_share)
        rows = audit.rows + audit_share * more
        allowed = -ndtri([risk_of_look(labels + round(count), risk) for count in (0, *more)])
        margin = (audit.score - audit.lowest[-1]) * np.sqrt(audit.rows / rows)
        margin *= allowed[1:] / allowed[0]
        enough = (
            audit.score + growing * np.median(self.gains, axis=1).clip(min=0) - margin >= threshold
        )
        return math.ceil(more[enough.argmax()]) if enough.any() else None

    def labels_to_level_off(self, audit_share: float) -> int | None:
        """Return about how many more labels leave a negligible gain from twice as many again."""
        if self.gains is None or audit_share == 1:
            return None
        middle = np.median(self.gains, axis=1)
        flat = np.interp(2 * self.ahead, self.ahead, middle) - middle < self._negligible
        return math.ceil((self.ahead[flat.argmax()] - self.labels) / (1 - audit_share))
