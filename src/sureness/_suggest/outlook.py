"""Whether more labels would still change the model, and about how many more it takes."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from sureness._core.problem import Problem
from sureness._core.rows import FloatArray, IntArray, Rows
from sureness._core.streams import PREFIX_STREAM, stream
from sureness._curves.curve import CurveFit, LearningCurve
from sureness._curves.draws import Draws, geometric_sizes
from sureness._curves.extrapolation import negligible_gain, plausible_curves
from sureness._curves.fitting import CurveWork
from sureness._curves.sampler import Sampler
from sureness._engine.caught import caught_warnings
from sureness._engine.engine import Engine
from sureness._engine.experiment import Experiment
from sureness._engine.fitter import Fitted, Fitter
from sureness._engine.named_models import NamedModel
from sureness._engine.prefix.check_on_data import path_holds
from sureness._engine.prefix.model import PathFitter
from sureness._engine.score_bounds import FEWEST_ROWS, ScoreBounds
from sureness._engine.splits import SplitPlan
from sureness._engine.target_parts import CLEAR_LEAD, TargetParts
from sureness._suggest.assessment import Assessment, risk_of_look
from sureness._suggest.strategy import predictions, unlabelled
from sureness.criteria.builtin import Score

# Conventions, checked by `python -m benchmarks.suggest_stopping`.
SHARES = np.array([1 / 8, 1 / 4, 1 / 2, 0.7, 1])
FEWEST_LABELS, FEWEST_A_CLASS = 100, 10
# Predictions have settled if the last half of the labels changed this share of them, at most.
SETTLED = 0.025
UNLIKELY = 0.15
# Tuned on steep curves: with a larger chance, campaigns stop short of targets that they can reach.
RULED_OUT = 0.01
CURVES = 500
COMPARED_ROWS = 5_000  # a convention


def outlook_of(found: Assessment, left: IntArray, share: float, engine: Engine) -> "Outlook":
    """Of the rows that are `left` to label, `share` will be audit rows."""
    assert found.fitted is not None
    fast, curve = _fast_path_holds(found, engine), None
    fitter = PathFitter(*found.model[1:], engine.seed, fast=fast, confident=True)
    half = _fitted_on_first(found, 1 / 2, fitter)
    if found.audit is not None:
        # A machine's labels are corrected by people's, so fewer of those are no prefix of the rows.
        earlier = None
        if found.lesson is not None:
            earlier = {1 / 2: half, 1 / 4: _fitted_on_first(found, 1 / 4, fitter)}
        curve = curve_so_far(
            found.against_held_out, found.model, fast, found.audit, engine, earlier
        )
    changed = _changed_by_last_half(found, found.fitted, half, left, engine.seed)
    most = len(found.training_rows) + round((1 - share) * len(left))
    return Outlook(found, fitter, curve, changed, most)


def _fast_path_holds(found: Assessment, engine: Engine) -> bool:
    """A fast path only comes close to the estimator, so it never fits the model that is proven."""
    (_, estimator, preprocess), problem = found.model, found.problem
    rows, metric = problem.rows.take(problem.labelled), problem.metric
    # A function may read anything of a model, which a fast path's stand-in doesn't have.
    return not callable(found.goal.scoring) and path_holds(
        estimator, preprocess, rows, metric, engine.budget, confident=True, once=True
    )


def _fitted_on_first(found: Assessment, share: float, fitter: Fitter) -> Fitted:
    first = found.training_rows[: max(round(share * len(found.training_rows)), 1)]
    rows = found.problem.rows.take(first)
    with caught_warnings():
        lesson = found.lesson and found.teacher and found.teacher.lesson(first)
        return fitter.fit(lesson.rows if lesson else rows)


def _changed_by_last_half(
    found: Assessment, fitted: Fitted, half: Fitted, left: IntArray, seed: int
) -> float | None:
    compared = stream(seed, PREFIX_STREAM).permutation(left)
    with caught_warnings(), suppress(ValueError):
        rows = unlabelled(found.problem.rows.X, compared[:COMPARED_ROWS])
        return changed_share(half, fitted, rows, found.train)
    return None


def curve_so_far(
    problem: Problem,
    model: NamedModel,
    fast: bool,
    audit: ScoreBounds,
    engine: Engine,
    earlier: Mapping[float, Fitted] | None = None,
) -> LearningCurve:
    """Return one draw: the problem's rows in the order of labelling, tested on the audit rows.

    Its largest fit is the audited model itself. Any `earlier` models, by their share of the
    labels, take the place of the others.
    """
    labels, both = len(problem.rows), np.ones(2)
    last = CurveFit(
        size=labels,
        number=0,
        values=audit.score * both,
        errors=np.array([audit.errors[-1] * both]),
        share=1,
        guess=None if audit.guess is None else audit.guess * both,
    )
    experiment = Experiment(
        name=model.name,
        estimator=model.estimator,
        preprocess=model.preprocess,
        problem=problem,
        splits=SplitPlan.of(problem, 1, None, engine.seed),
        sampling="file",
        fast=fast,
        predict=False,
    )
    draws = Draws(problem, engine.seed, sampling="file")
    work = CurveWork(experiment, draws, TargetParts(Score(0), problem.metric))
    shares = np.array([*earlier, 1]) if earlier else SHARES
    sizes, known = np.rint(shares * labels).astype(int).clip(min=min(2, labels)), [last]
    for size, fitted in zip(sizes.tolist(), (earlier or {}).values(), strict=False):
        assert problem.test is not None
        with caught_warnings():
            score = fitted.score(problem.test, problem.metric)
        known.insert(
            0, replace(last, size=size, values=np.array([score, score], float), guess=None)
        )
    sampler = Sampler(work, engine, known, lambda _: None, len(SHARES), math.inf)
    engine.progress.begin("Scoring the labels so far", len(SHARES) - 1)
    sampler.add(dict.fromkeys(sizes.tolist(), 1))
    return sampler.curve()


def changed_share(earlier: Fitted, latest: Fitted, rows: Rows, train: Rows) -> float | None:
    """Return the share of predictions that differ, counted against chance, or of their variance."""
    if earlier.error is not None or not len(rows):
        return None
    one, other = predictions(earlier, rows), predictions(latest, rows)
    if train.classes is None:
        return float(np.mean((one - other) ** 2) / (np.var(train.truth) or 1) * 2)
    shares = np.unique(other, return_counts=True)[1] / len(other)
    # Scaled so that for two even classes it is the plain share, and a rare class counts for more.
    by_chance = min(2 * (1 - shares @ shares), 1)
    return float(np.mean(one != other) / by_chance) if by_chance else None


class Outlook:
    """`gains` are the plausible rises at each count of training labels in `ahead`.

    `changed` is how far the last half of the `labels` changed the predictions. `fitter` is for
    such side fits, and takes a fast path where one holds.
    """

    def __init__(
        self,
        found: Assessment,
        fitter: Fitter,
        curve: LearningCurve | None,
        changed: float | None,
        most: int,
    ) -> None:
        audit, labels = found.audit, len(found.training_rows)
        self._audit, self._changed, self.labels = audit, changed, labels
        self.fitter, self.curve, self._classes = fitter, curve, len(found.problem.class_counts)
        self.ahead = geometric_sizes(labels, max(most, labels), 8)
        self.gains: FloatArray | None = None
        self._unlikely_to_gain, self._most_gain = False, math.inf
        if curve is None or audit is None or audit.rows < FEWEST_ROWS:
            return
        if len((scores := curve.scores_by_size()).sizes) < 3 or math.isinf(audit.errors[-1]):
            return
        gains = plausible_curves(scores, np.append(self.ahead, 4 * labels), CURVES).gains
        gains = gains.clip(max=scores.ceiling - audit.score)
        self.gains, self._negligible = gains[:-1], negligible_gain(audit.score, scores.ceiling)
        # A curve at the level of a guess may still take off.
        learns = audit.guess is None or audit.score - audit.guess > CLEAR_LEAD * audit.errors[-1]
        self._unlikely_to_gain = bool(learns and np.mean(gains[-1] > self._negligible) <= UNLIKELY)
        if learns:
            self._most_gain = max(float(np.quantile(self.gains[-1], 1 - RULED_OUT)), 0)

    @property
    def _is_early(self) -> bool:
        return self.labels < max(FEWEST_LABELS, FEWEST_A_CLASS * self._classes)

    @property
    def most_gain(self) -> float:
        """The most that the score should still rise, with every row that is left."""
        return 0 if self.has_levelled_off else math.inf if self._is_early else self._most_gain

    @property
    def has_levelled_off(self) -> bool:
        if self._is_early:
            return False
        return self._unlikely_to_gain or (self._changed is not None and self._changed <= SETTLED)

    def labels_to_meet(
        self, threshold: float, audit_share: float, labels: int, risk: float, growing: bool
    ) -> int | None:
        """Return about how many more labels, of both kinds, would show that the target is met."""
        if self.gains is None or self._audit is None or audit_share == 1:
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
