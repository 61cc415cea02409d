"""A target as numbers: the value of each of its plain parts, and how far some rows can tell it."""

import math
import operator
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
from sklearn.dummy import DummyClassifier, DummyRegressor

from sureness._core.errors import InputError
from sureness._core.metrics import Metric
from sureness._core.rows import Array, BoolArray, FloatArray, IntArray, Rows
from sureness._engine.fitter import Fitted, Fitter
from sureness._engine.held_out import HeldOut
from sureness._engine.scoring import scores_of
from sureness.criteria.base import TOLERANCE, Criterion, Evidence
from sureness.criteria.builtin import Margin, Recall, Score
from sureness.criteria.named import NamedBound

# A convention: a model that leads a guess by fewer standard errors has shown no skill.
CLEAR_LEAD = 2.0
# A few lucky rows of a rare class raise a score and hide its error too, so each counts this often.
# Chosen on the population of `benchmarks.plan` that has 2% positives.
RARE_ROW_WORTH = 5
RARE_ROWS = 30


class TargetParts:
    """Each array's last axis has a place for each part, and a last one for the score itself.

    A part's value is a score, a class's recall or, for another criterion, its verdict as 0 or 1.
    It holds from its `level` on, counted from the full fit's value where it is `relative`.
    """

    def __init__(self, criterion: Criterion, metric: Metric) -> None:
        self.criterion, self.metric = criterion, metric
        self.parts = [*criterion.parts(), Score(0)]
        self.relative = np.array([type(part) is Margin for part in self.parts])
        self.is_score = np.array([type(part) in (Score, Margin) for part in self.parts])
        self.numeric = self.is_score | [type(part) in (Recall, NamedBound) for part in self.parts]
        self.is_slope = np.array(
            [type(part) is NamedBound and part.is_slope for part in self.parts]
        )
        self.metrics = [part.metric if type(part) is NamedBound else metric for part in self.parts]
        is_named = [type(part) is NamedBound for part in self.parts]
        self.is_r2 = (self.is_score | is_named) & [each.name == "r2" for each in self.metrics]
        own_needs = [part.needs_model for part in self.parts]
        self.reads_model = np.where(self.is_score, metric.needs_model, own_needs)
        self.made_up = np.array([part._made_up for part in self.parts])
        self.levels = np.array(list(map(_level, self.parts)))

    def values(self, held_out: HeldOut, full_score: float | None = None) -> FloatArray:
        """Return each part's value: NaN where the fit failed, or these rows can't show it."""
        fits, rows = held_out.outputs, held_out.rows
        scores = scores_of(fits, rows, self.metric)
        values = np.full(len(self.parts), scores[0])
        if math.isnan(scores[0]):
            return values
        evidence = Evidence(
            rows, scores, fits.predictions, fits.model, full_score, fits.prepared, fits.confidences
        )
        try:
            for place in np.flatnonzero(~self.is_score):
                part: Any = self.parts[place]
                values[place] = (part._found if self.numeric[place] else part.holds)(evidence)[0]
        except InputError:
            raise
        except Exception as error:  # a user's criterion may not expect so few rows
            fits.error, values[:] = error, np.nan
        return values

    def resampled(
        self,
        held_out: HeldOut,
        counts: Array,
        full_score: float | None = None,
        among: IntArray | None = None,
    ) -> FloatArray:
        """Return the values of resamples, given as how often each has each row, `among` some."""
        if self.is_score.all():
            return held_out.scores(counts, among)[:, np.newaxis].repeat(len(self.parts), axis=1)
        if among is not None:
            own = self.resampled(held_out.take(among), counts[:, among], full_score)
            return np.where(self.is_score, held_out.scores(counts, among)[:, np.newaxis], own)
        values = [self.values(held_out.resample(each), full_score) for each in counts]
        return np.reshape(values, (len(counts), len(self.parts)))

    def of_predictions(self, predictions: Array, rows: Rows) -> FloatArray:
        """Return the values of many models. A part that reads more of a model gets NaN."""
        values = np.full((len(predictions), len(self.parts)), np.nan)
        if not self.metric.needs_model:
            values[:, self.is_score] = self.metric.of_predictions(predictions, rows)[:, np.newaxis]
        for place in np.flatnonzero(self.numeric & ~self.is_score & ~self.reads_model):
            part: Any = self.parts[place]
            values[:, place] = part._found(Evidence(rows, values[:, -1], predictions))
        return values

    def holds(self, leads: FloatArray) -> BoolArray:
        """Return the target's verdicts, given how far each value lies above its level."""
        return self.least_lead(leads) >= -TOLERANCE

    def least_lead(self, leads: FloatArray) -> FloatArray:
        """Return the lead that decides the verdict."""
        place = {id(part): number for number, part in enumerate(self.parts)}
        return self.criterion._fold(lambda part: leads[..., place[id(part)]], np.minimum, np.fmax)

    def named(self, values: FloatArray) -> dict[str, float]:
        """Return the values of the parts that name another score, by those names."""
        found = {}
        for part, value in zip(self.parts, values.tolist(), strict=True):
            if type(part) is Recall:
                found[f"recall of {str(part.label)!r}"] = value
            elif type(part) is NamedBound and part.metric.name != self.metric.name:
                found[part.name] = -value if part.at_most else value
        return found

    def leads(self, values: FloatArray, full_score: float) -> FloatArray:
        return values - self.levels - np.where(self.relative, full_score, 0)

    def resolution(
        self, rows: Rows, units: IntArray, rare_worth: float = RARE_ROW_WORTH
    ) -> FloatArray:
        """Return what one row or group is worth to each share: its least error, even if perfect."""
        least = np.zeros(len(self.parts))
        if rows.classes is None:
            return least
        width = len(rows.classes)
        counts = np.bincount(pd.unique(units * width + rows.truth) % width, minlength=width)
        if self.metric.name == "accuracy":
            least[self.is_score] = 1 / len(pd.unique(units))
        elif self.metric.lowest == 0:
            present = counts[counts > 0]
            least[self.is_score] = np.linalg.norm(1 / present) / len(present)
            rarity = (1 - present.min() / present.max()) * min(1, RARE_ROWS / present.min())
            least[self.is_score & ~self.relative] *= 1 + (rare_worth - 1) * rarity
            if (counted := self.metric.counted_class(rows)) is not None:
                least[self.is_score] = np.maximum(least[self.is_score], 1 / max(counts[counted], 1))
        for place, part in enumerate(self.parts):
            if type(part) is Recall:
                least[place] = 1 / max(counts[part.class_index(rows.classes)], 1)
            elif type(part) is NamedBound and (own := part.metric.counted_class(rows)) is not None:
                least[place] = 1 / max(counts[own], 1)
        return least

    def of_a_guess(self, train: Rows, rows: Rows) -> FloatArray:
        """Return the values of a constant guess. It fails any part that wants a real model."""
        numeric = [part for part, is_ in zip(self.parts, self.numeric, strict=True) if is_]
        plain = TargetParts(reduce(operator.and_, numeric), self.metric)
        values = np.zeros(len(self.parts))
        values[self.numeric] = plain.values(HeldOut.of(guess(train), rows, self.metric))[:-1]
        return values

    def lack_of_signal(
        self, full: FloatArray, error: FloatArray, guessed: FloatArray
    ) -> str | None:
        """Say why the target means nothing, given the values of the full fit and of a guess."""
        unskilled = full[-1] - guessed[-1] <= CLEAR_LEAD * error[-1] + TOLERANCE
        if self.holds(self.leads(guessed, full[-1])):
            return "no-skill" if unskilled and self.relative.any() else "guess-meets-target"
        # A model that meets a fixed target has skill of the kind that was asked for.
        meets = not self.relative.any() and self.holds(self.leads(full, full[-1]))
        return "no-skill" if unskilled and self.is_score[:-1].any() and not meets else None


def _level(part: Criterion) -> float:
    if type(part) is Score:
        return part.threshold
    if type(part) is Margin:
        return -part.margin
    if type(part) is NamedBound:
        return part.level
    return part.at_least if type(part) is Recall else 0.5


def guess(train: Rows) -> Fitted:
    """Return the model that ignores the features."""
    return Fitter(DummyRegressor() if train.classes is None else DummyClassifier()).fit(train)
