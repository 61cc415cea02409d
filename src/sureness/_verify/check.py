"""One fixed model against a target, on a sample that may grow: the verdict, and what is left."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from sureness._core import bounds
from sureness._core.metrics import Metric
from sureness._core.rows import BoolArray, FloatArray, IntArray, Rows
from sureness._core.streams import AUDIT_STREAM, stream
from sureness._engine.caught import caught_warnings
from sureness._engine.fitter import Fitted
from sureness._engine.held_out import HeldOut
from sureness._engine.score_bounds import FEWEST_ROWS, ScoreBounds, bound_of_a_look
from sureness._engine.strata import StratifiedSample
from sureness._engine.target_parts import TargetParts
from sureness._verify.frame import Frame, Progress, Spread
from sureness._verify.result import Look, Verdict
from sureness.criteria.base import Criterion
from sureness.criteria.builtin import Recall, Score
from sureness.criteria.named import NamedBound

# Sizes of a sample, as multiples of today's, and plausible errors of today's values.
GROWTH, DEVIATES = np.geomspace(1, 1e4, 600), ndtri((np.arange(41) + 0.5) / 41)
# A convention: a plain sample of fewer than this share of the labels is not worth a try.
RIVAL_SHARE = 0.9
# A convention: groups are spent when all their rows would leave this share of the variance.
SPENT = 0.8
EARLIER_SHARES = (0.08, 0.15, 0.25, 0.4, 0.6, 0.8)


@dataclass(frozen=True)
class Question:
    """Whether the `criterion` holds, or what the score is within `width`, or both.

    With `one_look`, the sample's size was fixed in advance.
    """

    metric: Metric
    criterion: Criterion | None
    risk: float
    width: float | None = None
    one_look: bool = False

    @cached_property
    def parts(self) -> TargetParts:
        return TargetParts(Score(0) if self.criterion is None else self.criterion, self.metric)

    @property
    def is_open(self) -> bool:
        """Whether no number of labels would settle it."""
        return self.criterion is None and self.width is None

    def deviations(self, units: FloatArray | float, step: float = 0) -> FloatArray:
        """Return the standard errors from a value to its bound, with so many units.

        Stopping at a width hardly depends on the score itself, so an ordinary interval holds there
        (Chow and Robbins, 1965). Stopping at a target does, and takes a confidence sequence, whose
        looks are `step` units apart.
        """
        if self.criterion is None or self.one_look:
            return np.full(np.shape(units), -ndtri(self.risk / (1 + (self.criterion is None))))
        return np.asarray(bounds.mixture_boundary(units, self.risk) - bounds.overshoot(step, units))

    def is_smooth(self, rows: Rows) -> bool:
        """Tell whether the values have influence values, which a median or a cut-off lacks."""
        named = (part.metric for part in self.parts.parts if type(part) is NamedBound)
        return all(
            metric.at_cutoff is None
            and (metric.is_quick or not (metric.needs_model or rows.classes is None))
            for metric in (self.metric, *named)
        )

    def only_precision_of(self, rows: Rows) -> int | None:
        """Return the class whose precision is all that is asked, if there is one."""
        parts, classes = self.parts.parts, set(self.counted_classes(rows))
        metrics = (part.metric if type(part) is NamedBound else self.metric for part in parts)
        is_all = Recall not in map(type, parts) and all(m.key == "precision" for m in metrics)
        return classes.pop() if is_all and len(classes) == 1 else None

    def counted_classes(self, rows: Rows) -> list[int]:
        """Return the classes that a value is a share of."""
        found = [self.metric.counted_class(rows)]
        for part in self.parts.parts:
            if type(part) is Recall:
                found.append(part.class_index(rows.classes))
            elif type(part) is NamedBound:
                found.append(part.metric.counted_class(rows))
        return [each for each in found if each is not None]


@dataclass(frozen=True, eq=False)
class Check:
    """`rows` are all rows of the data, and those at the `places` of the `frame` are the sample.

    Those that are `newest` came in since the last look. A relative criterion is measured from the
    `rival`.
    """

    question: Question
    fitted: Fitted
    rows: Rows
    frame: Frame
    places: IntArray
    seed: int
    newest: BoolArray | None = None
    rival: Fitted | None = None

    @classmethod
    def of(
        cls,
        question: Question,
        fitted: Fitted,
        rows: Rows,
        frame: Frame,
        progress: Progress,
        seed: int,
    ) -> Self:
        """Strata are used once they have a few labels each, and narrow the interval.

        Until then only the labels of a plain random sample count, and the next rows are drawn so.
        """
        whole = frame.unstratified()
        plain = cls(question, fitted, rows, whole, whole.sample(progress), seed, progress.newest)
        own = replace(plain, frame=frame, places=frame.sample(progress))
        if own.sample is None:
            return plain
        is_rival = len(plain.places) >= RIVAL_SHARE * len(own.places)
        return plain if is_rival and plain._half_width <= own._half_width else own

    def looks(self) -> tuple[Look, ...]:
        """Return the intervals on growing shares of each stratum's sample, and on all of it."""
        strata = self.frame.strata[self.places]
        turns = (pd.Series(strata).groupby(strata).cumcount() + 0.5) / np.bincount(strata)[strata]
        earlier = (replace(self, places=self.places[turns < share]) for share in EARLIER_SHARES)
        return tuple(
            Look(len(each.places), each.bounds.score, each.bounds.interval)
            for each in (*earlier, self)
            if (each.sample is None) == (self.sample is None) and len(each.places) >= FEWEST_ROWS
            if each.bounds is not None and each.bounds.interval is not None
        )

    @property
    def positions(self) -> IntArray:
        return self.frame.rows[self.places]

    @cached_property
    def sample(self) -> StratifiedSample | None:
        return self.frame.stratified(self.places)

    @cached_property
    def held_out(self) -> HeldOut:
        return self._held_out(self.fitted)

    def _held_out(self, fitted: Fitted) -> HeldOut:
        rows, groups = self.rows.take(self.positions), self.frame.groups
        rows = rows if self.sample is None else replace(rows, weight=self.sample.weights)
        units = None if groups is None else groups[self.places]
        return HeldOut.of(fitted, rows, self.question.metric, units)

    @cached_property
    def units(self) -> float:
        if self.frame.groups is None or not len(self.places):
            return len(self.places)
        return bounds.kish_count(np.bincount(self.frame.groups[self.places]))

    @cached_property
    def step(self) -> float:
        """The units that the sample has gained since the last look."""
        if self.newest is None or not len(self.places):
            return 0.0
        return float(self.units * self.newest[self.positions].mean())

    @cached_property
    def bounds(self) -> ScoreBounds | None:
        """None where the sample gives no score, as one of a single class gives no ROC AUC."""
        question = self.question
        if not len(self.places):
            return None
        risk = float(ndtr(-question.deviations(self.units, self.step)))
        rng = stream(self.seed, AUDIT_STREAM)
        rival = None if self.rival is None else self._held_out(self.rival)
        return bound_of_a_look(self.held_out, question.parts, risk, rng, rival, self.sample)

    @property
    def verdict(self) -> Verdict:
        question, found = self.question, self.bounds
        if found is None or found.rows < FEWEST_ROWS:
            return "continue"
        if question.criterion is not None and not found.met:
            return "missed" if found.missed else "continue"
        if question.width is None:
            return "continue" if question.criterion is None else "met"
        return "met" if self._half_width <= question.width else "continue"

    @property
    def _half_width(self) -> float:
        interval = None if self.bounds is None else self.bounds.interval
        return math.inf if interval is None else (interval[1] - interval[0]) / 2

    @cached_property
    def _leads(self) -> tuple[FloatArray, FloatArray]:
        """Each value's lead over its level, and the standard error that its bound implies."""
        found = self.bounds
        assert found is not None
        base = math.nan if self.rival is None else self._held_out(self.rival).score
        leads = self.question.parts.leads(found.values, math.nan if base is None else base)
        reach = np.where(leads >= 0, found.values - found.lowest, found.highest - found.values)
        errors = reach / self.question.deviations(self.units, self.step)
        return np.nan_to_num(leads), np.where(errors > 0, errors, np.inf)

    @property
    def errors(self) -> FloatArray:
        return self._leads[1]

    @property
    def deviations(self) -> float:
        """By how many standard errors the target is met; negative if it is not."""
        if self.bounds is None:
            return 0.0
        return float(self.question.parts.least_lead(np.divide(*self._leads)))

    @property
    def evidence(self) -> float:
        """What a bet of 1 against the target has become."""
        return bounds.mixture_evidence(self.deviations, self.units)

    @cached_property
    def more_labels(self) -> int | None:
        """The median of the further labels that settle it, over the plausible true values.

        With groups, they are of this frame's if those can settle it, and else of new ones.
        """
        growth, rows = self._growth_within or self._growth(1 / GROWTH), len(self.places)
        return None if growth is None else max(math.ceil(rows * growth), rows + 1) - rows

    @property
    def more_groups(self) -> int | None:
        """The new groups that it takes, where more rows of the frame's own can't settle it."""
        if self.frame.groups is None or self._growth_within or self.more_labels is None:
            return None
        groups = len(np.unique(self.frame.groups))
        needed = len(np.unique(self.frame.groups[self.places])) * (self._growth(1 / GROWTH) or 1)
        return max(math.ceil(needed) - groups, math.ceil(groups / 10))

    @cached_property
    def _growth_within(self) -> float | None:
        """More rows of the same groups leave the variance between groups as it is."""
        if self.frame.groups is None or not 0 < self._half_width < math.inf:
            return None
        return self._growth(np.where(self._most_growth >= GROWTH, self._variance_within, np.inf))

    @property
    def _most_growth(self) -> float:
        return len(self.frame.rows) / len(self.places)

    @cached_property
    def _variance_within(self) -> FloatArray:
        """The variance at each `GROWTH` within the frame's groups, as a share of today's."""
        assert self.frame.groups is not None
        with caught_warnings():
            apart = replace(self, frame=replace(self.frame, groups=None))._half_width
        of_rows = min((apart / self._half_width) ** 2, 1)
        seen = self.units / bounds.kish_count(np.bincount(self.frame.groups))
        return np.asarray(of_rows / GROWTH + (1 - of_rows) * np.maximum(1 / GROWTH, min(seen, 1)))

    def _growth(self, variances: FloatArray) -> float | None:
        """Return the first `GROWTH` that should settle it, where the variance falls so."""
        question = self.question
        if self.bounds is None or self.verdict != "continue" or question.is_open:
            return None
        if len(self.places) < FEWEST_ROWS:
            return None
        reach = question.deviations(self.units * GROWTH, self.step) * np.sqrt(variances)
        settles = self._half_width * reach / reach[0] <= (question.width or math.inf)
        if question.criterion is not None:
            (leads, errors), holds = self._leads, question.parts.holds
            if not np.isfinite(errors[:-1]).any():
                return None
            # What stays unknown can't move the later estimate either.
            unknown = np.sqrt(1 - variances.clip(max=1))[:, np.newaxis]
            plausible = leads / errors + DEVIATES[:, np.newaxis, np.newaxis] * unknown
            met, possible = (holds(plausible + side * reach[:, np.newaxis]) for side in (-1, 1))
            settles = ((met & settles) | ~possible).mean(axis=0) >= 0.5
        return float(GROWTH[settles.argmax()]) if settles.any() else None

    def held_back(self, frame: Frame, progress: Progress) -> int:
        """Return how many answers would count if no row before them awaited one."""
        if not (progress.drawn & progress.unanswered)[frame.rows].any():
            return 0
        as_if = replace(progress, skipped=progress.skipped | (progress.drawn & ~progress.labelled))
        return max(
            0, *(each.answers(as_if) - each.answers(progress) for each in (self.frame, frame))
        )

    def worth_asking(self, size: int, frame: Frame, progress: Progress) -> int:
        """Cut a batch to a little over what should settle the question.

        It is empty once more rows of the frame's groups would hardly narrow the interval.
        """
        if (whole := self._without_gaps(frame, progress)) is not self:
            more = whole.more_labels if whole.verdict == "continue" else 0
            wanted = len(whole.places) + (size if more is None else _with_margin(more))
            return frame.rows_to_reach(wanted, progress, self.queue(frame, progress), size)
        if self.more_groups and np.interp(self._most_growth, GROWTH, self._variance_within) > SPENT:
            return 0
        return size if self.more_labels is None else min(size, _with_margin(self.more_labels))

    def _without_gaps(self, frame: Frame, progress: Progress) -> Self:
        """Rows that were left blank, or are new in the data, end the sample at the first such gap.

        The answers beyond them give no verdict, but are the better guide to the next batch.
        """
        places = np.flatnonzero((progress.drawn & progress.asked & progress.labelled)[frame.rows])
        if frame.answers(progress) >= RIVAL_SHARE * len(places):
            return self
        return replace(self, frame=frame, places=np.union1d(places, frame.sample(progress)))

    def queue(self, frame: Frame, progress: Progress) -> IntArray:
        """Return the frame's other rows in the order to draw them, to settle the question soonest.

        Of a target's parts, one that is still in doubt counts the most.
        """
        guide = self._without_gaps(frame, progress)
        found, spread = guide.bounds, None
        if found and found.variances is not None and found.unseen is not None and guide.sample:
            weights = np.arange(len(found.values)) == len(found.values) - 1
            if self.question.criterion is not None:
                leads, errors = guide._leads
                weights = ~weights / (leads**2 + errors**2)
            variances = np.nan_to_num(found.variances) @ weights
            spread = Spread(guide.sample.counts, variances, float(found.unseen**2 @ weights))
        return frame.queue(progress, spread if spread and np.isfinite(spread.unseen) else None)


def _with_margin(labels: int) -> int:
    return round(1.1 * labels) + 10
