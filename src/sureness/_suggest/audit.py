"""The score on the audit rows, with bounds that hold however often a person looks."""

import math
import re
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from sureness._core.rows import FloatArray, Rows
from sureness._engine.fitter import Fitted
from sureness._engine.replay import Answers
from sureness._engine.target_parts import TargetParts, lower_bounds, random_halves, root_mean_square

# The bounds are tightest, for their risk, at about ten times this many audit rows.
USUAL_ROWS = 40
HALVES, SLOW_HALVES = 200, 40
# With fewer rows, the error of a score is itself too unsure to stop on.
FEWEST_ROWS = 20


def errors_to_allow(rows: int, risk: float) -> float:
    """Return how many standard errors a one-sided confidence sequence allows at this many rows.

    It is the normal mixture of Howard, Ramdas, McAuliffe and Sekhon (2021).
    """
    mixture = math.sqrt(1 + rows / USUAL_ROWS) / (2 * risk) + 1
    return math.sqrt(2 * (1 + USUAL_ROWS / rows) * math.log(mixture))


@dataclass(frozen=True, eq=False)
class Audit:
    """Arrays are as in `TargetParts`. `met` says that the target holds at the `lowest` values."""

    rows: int
    values: FloatArray
    errors: FloatArray
    lowest: FloatArray
    interval: tuple[float, float] | None
    met: bool

    @property
    def score(self) -> float:
        return float(self.values[-1])


def audited(
    fitted: Fitted, rows: Rows, target: TargetParts, risk: float, rng: np.random.Generator
) -> Audit | None:
    """Return None where these rows give no score, such as a ROC AUC on one class."""
    metric, units = target.metric, np.arange(len(rows))
    answers = Answers(fitted, rows, metric)
    values = target.values(answers.fits, rows)
    by_class = re.search("balanced|macro", metric.name) is not None
    found = len(np.unique(rows.truth))
    if math.isnan(values[-1]) or (by_class and found < 2):
        return None
    halves = target.on_halves(
        answers, random_halves(units, HALVES if metric.is_quick else SLOW_HALVES, rng)
    )
    errors = root_mean_square(halves - values)
    # Allowing for many looks is caution enough for a rare class, whose rows so count only once.
    worth = target.resolution(rows, units, rare_worth=1)
    # Either of two parts is two tries at passing.
    allowed = errors_to_allow(
        len(rows), risk / target.criterion._fold(lambda _: 1, max, int.__add__)
    )
    each_look, unpaired = float(ndtr(-allowed)), np.zeros(len(values), dtype=bool)
    lowest = lower_bounds(values, errors, worth, each_look, unpaired)
    highest = 1 - lower_bounds(1 - values, errors, worth, each_look, unpaired)
    if (
        not worth[-1]
        and math.isfinite(metric.highest)
        and (loss := metric.highest - values[-1]) > 0
    ):
        # A few large errors make up most of a loss, so a sample more often shows too little of it.
        spread = math.exp(min(allowed * errors[-1] / loss, 50))
        lowest[target.is_score], highest[-1] = (
            metric.highest - loss * spread,
            metric.highest - loss / spread,
        )
    if by_class and rows.classes is not None:
        # A class that no audit row has is left out of the mean, and may score anything.
        seen = found / len(rows.classes)
        lowest[target.is_score] *= seen
        highest[-1] = 1 - seen * (1 - highest[-1])
    steady = (
        np.nan_to_num(halves).mean(axis=0) >= 1 - risk if len(halves) else np.zeros(len(values))
    )
    met = len(rows) >= FEWEST_ROWS and bool(
        target.holds(target.leads(np.where(target.numeric, lowest, steady), 0))
    )
    interval = max(float(lowest[-1]), metric.lowest), min(float(highest[-1]), metric.highest)
    return Audit(
        len(rows), values, errors, lowest, interval if np.isfinite(interval).all() else None, met
    )
