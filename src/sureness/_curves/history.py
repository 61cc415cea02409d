"""A learning curve in time: windows of the newest rows, each tested on the period after them.

The history says how much to train on. The plan says how few rows are likely to meet the target on
the next period: each cut is one trial of what the user will do, so the chance is that of one more.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from sureness._core.bounds import jeffreys_interval, student_prediction_chance, student_quantiles
from sureness._core.reprs import short_repr
from sureness._core.rows import FloatArray, IntArray
from sureness._curves.chance_curve import SUREST, ChanceCurve
from sureness._curves.chances import HORIZON, LOW_CHANCE
from sureness._curves.curve import LEAST_SIZES, Draw, LearningCurve
from sureness._curves.draws import SIZES_PER_DOUBLING, Draws, geometric_sizes
from sureness._curves.drift import find_drift
from sureness._curves.extrapolation import negligible_gain, plausible_curves
from sureness._curves.plan import Plan, with_verdict
from sureness._engine.cuts import FEWEST_CUTS
from sureness._engine.target_parts import CLEAR_LEAD
from sureness.criteria.base import TOLERANCE

OlderRows = Literal["help", "hurt", "cannot-tell"]

# These are conventions, checked by `python -m benchmarks.history`.
# The chance of a false verdict for one window. The best of many is tried, so "hurt" needs more.
HELP_RISK, HURT_RISK = 0.025, 0.005
# The chance of taking steady scores for fallen ones.
FALL_RISK = 0.03
# Older rows help if all of them beat this share of the newest.
NEWER_SHARE = 1 / 3
SMALLEST_WINDOW = 10
OUTCOMES = 500


@dataclass(frozen=True, kw_only=True, eq=False)
class TimeHistory:
    """Whether older rows help, and how many of the newest to train on.

    Attributes
    ----------
    older_rows : {"help", "hurt", "cannot-tell"}
        All rows clearly beat their newest third, and no shorter window beats them; a window clearly
        beats all rows; or neither.
    best_rows : int
        The newest rows to train on. It is all of them, unless older rows hurt, or the rows drift
        and a window scores higher.
    best_score, all_score : float
        The mean score on the next period with that window, and with all earlier rows. Those periods
        also chose the window, so its score is a little flattered.
    best_span : float or None
        What the newest `best_rows` cover: days if `dates`, else units of the column `time`. Both
        are None for the rows' own order.
    sizes, scores, spans
        Each window's rows, its scores as (cuts, windows), and what it covers. The last is all
        earlier rows, which were fewer than its size at each cut.
    period_rows : int
        The rows of a tested period, on average.
    """

    older_rows: OlderRows
    best_rows: int
    best_score: float
    all_score: float
    best_span: float | None
    time: str | None
    dates: bool
    sizes: np.ndarray
    scores: np.ndarray
    spans: np.ndarray | None
    period_rows: int

    __repr__ = short_repr

    @property
    def best_days(self) -> float | None:
        return self.best_span if self.dates else None

    @property
    def cuts(self) -> int:
        return len(self.scores)

    @property
    def best_scores(self) -> FloatArray:
        """Each period's score with `best_rows`."""
        return self.scores[:, self.sizes.searchsorted(self.best_rows)]

    @property
    def has_fallen(self) -> bool:
        """Whether the newest of those are clearly lower than the others."""
        return bool(fallen_periods(self.best_scores[:, None])[0])

    def to_frame(self) -> pd.DataFrame:
        """Return each window's mean score on the next period."""
        frame = pd.DataFrame({"rows": self.sizes, "score": self.scores.mean(axis=0)})
        return (
            frame
            if self.spans is None
            else frame.assign(**{"days" if self.dates else "span": self.spans})
        )

    def _answer(self) -> dict[str, Any]:
        names = (
            "older_rows best_rows best_days best_span best_score all_score time cuts period_rows"
        )
        windows = self.to_frame().to_dict("records")
        return {name: getattr(self, name) for name in names.split()} | {"windows": windows}


def window_sizes(draws: Draws, most_fits: float) -> IntArray:
    """Return the windows that the fits allow at every cut, beside its whole history."""
    largest, classes = draws.largest, len(draws.problem.class_counts)
    smallest = min(max(SMALLEST_WINDOW, 2 * classes), math.ceil(largest / 4))
    affordable = max(most_fits // len(draws.pool_sizes), min(most_fits, LEAST_SIZES)) - 1
    count = min(affordable, 1 + SIZES_PER_DOUBLING * math.log2(largest / smallest))
    return np.unique(np.geomspace(largest, smallest, max(int(count), 1)).round().astype(np.intp))


def _scored_cuts(curve: LearningCurve) -> dict[int, Draw]:
    scored = (number for number, fits in curve.by_draw.items() if math.isfinite(fits[-1].score))
    return {number: curve.draw(number) for number in scored}


def history_of(curve: LearningCurve) -> TimeHistory:
    """Some cut's whole history must have been scored."""
    problem, cuts = curve.draws.problem, _scored_cuts(curve)
    times, windows = problem.times, np.array([s for s in curve.by_size if s <= curve.top.size])
    assert times is not None
    table = pd.DataFrame(
        [[*cut.at(windows), cut.scores[-1]] for cut in cuts.values()],
        [cut.split for cut in cuts.values()],
    )
    # Several draws of a cut differ only in the order of equal times, and in the estimator's seed.
    table = table.groupby(level=0).mean().dropna(axis=1)
    sizes, scores = np.append(windows, len(problem.rows))[table.columns], table.to_numpy()
    mean = scores.mean(axis=0)
    least = negligible_gain(mean[-1], problem.metric.highest) / 2
    best = int(np.argmax(mean))
    newer = max(int(np.searchsorted(sizes, NEWER_SHARE * sizes[-1])) - 1, 0)
    older_rows: OlderRows = "cannot-tell"
    leads = mean[best] - mean[-1] > least
    if leads and _surely(scores[:, best] - scores[:, -1], HURT_RISK):
        older_rows = "hurt"
    # Once the rows are known to change, a window's lead needs no proof of its own to be advised.
    elif not (leads and (found := find_drift(problem)) and not found.drift.may_be_luck):
        best, gain = len(sizes) - 1, scores[:, -1] - scores[:, newer]
        # Where spells come and go, a very short window may beat both of these.
        if _surely(gain, HELP_RISK) and gain.mean() > least and mean[-1] > mean[: newer + 1].max():
            older_rows = "help"
    spans = times.spans(sizes)
    return TimeHistory(
        older_rows=older_rows,
        best_rows=int(sizes[best]),
        best_score=float(mean[best]),
        all_score=float(mean[-1]),
        best_span=None if spans is None else float(spans[best]),
        time=times.name,
        dates=times.are_dates,
        sizes=sizes,
        scores=scores,
        spans=spans,
        period_rows=round(np.mean([len(curve.draws.fold(number)) for number in cuts])),
    )


def fallen_periods(scores: FloatArray) -> IntArray:
    """Return, for each column, how many of the newest periods score clearly below the others.

    It is a two-sample t test at each place of a change, with Bonferroni's correction.
    """
    cuts = len(scores)
    if cuts < 4:
        return np.zeros(scores.shape[1], dtype=np.intp)
    falls = []
    for newest in range(1, cuts // 2 + 1):
        before, after = scores[:-newest], scores[-newest:]
        variance = (len(before) * before.var(axis=0) + newest * after.var(axis=0)) / (cuts - 2)
        error = np.sqrt(variance * cuts / (newest * len(before)))
        falls.append((before.mean(axis=0) - after.mean(axis=0) - 1e-12) / (error + 1e-12))
    clear = np.max(falls, axis=0) > student_quantiles(1 - FALL_RISK / len(falls), cuts - 1)
    return np.where(clear, np.argmax(falls, axis=0) + 1, 0)


def lead_error(leads: FloatArray) -> FloatArray:
    """Return the standard error of a mean over the cuts, along the first axis.

    The variance is von Neumann's, from successive differences, where that is the smaller, so that
    a rule that changed between two cuts is not taken for noise.
    """
    successive = np.mean(np.diff(leads, axis=0) ** 2, axis=0) / 2
    return np.sqrt(np.minimum(successive, leads.var(axis=0, ddof=1)) / len(leads))


def _surely(leads: FloatArray, risk: float) -> bool:
    if len(leads) < 2:
        return False
    # Successive differences are worth two thirds of as many independent residuals.
    units = math.ceil(2 * (len(leads) - 1) / 3) + 1
    return bool(leads.mean() > student_quantiles(1 - risk, units) * lead_error(leads))


def plan_in_time(curve: LearningCurve, history: TimeHistory, question: Plan) -> Plan:
    """Return the plan that a curve of one draw for each cut supports."""
    if history.cuts < FEWEST_CUTS:
        finished = len(curve.by_draw) == len(curve.draws.pool_sizes)
        return replace(question, reason="too-few-rows" if finished else "out-of-budget")
    cuts, target, criterion = _scored_cuts(curve), curve.target, curve.target.criterion
    sizes, scores, at_hand = history.sizes, history.scores, question.rows_at_hand
    best, fallen = int(sizes.searchsorted(history.best_rows)), fallen_periods(scores)
    guesses = np.array(
        [fit.guess[-1] for n in cuts if (fit := curve.by_draw[n][-1]).guess is not None]
    )
    guess = float(guesses.mean()) if np.isfinite(guesses).all() else None
    plan = replace(question, measured_rows=at_hand, full_score=history.all_score, guess_score=guess)
    if guess is not None and target.is_score.all():
        skill = scores[:, scores.mean(axis=0).argmax()] - guesses
        if skill.mean() <= CLEAR_LEAD * skill.std(ddof=1) / math.sqrt(len(skill)):
            return replace(plan, verdict="no-signal", reason="no-skill")
        if not plan.relative and guess >= criterion.lowest_score(None) - TOLERANCE:
            return replace(plan, verdict="no-signal", reason="guess-meets-target")
    if fallen[best] and plan.relative:
        return replace(plan, reason="drift")
    levels = np.array([criterion.lowest_score(score) for score in scores[:, -1]])
    leads, chances, end = scores - levels[:, None] + TOLERANCE, np.ones(len(sizes)), best + 1
    if np.isfinite(levels).all():
        chances = _chance_of_one_more(leads, fallen)
    if not target.is_score.all():
        chances = np.minimum(chances, _rule_of_succession(list(cuts.values()), sizes, fallen))
    elif not (plan.relative or fallen[-1]) and _may_be_extended(curve, history):
        ahead = geometric_sizes(at_hand, HORIZON * at_hand)[1:]
        gains = plausible_curves(curve.scores_by_size(), np.append(at_hand, ahead), OUTCOMES).gains
        means = leads[:, -1].mean() + (gains - gains[0]).clip(min=0)
        expected = student_prediction_chance(means, leads[:, -1].std(ddof=1), len(leads)).mean(1)
        sizes = np.append(sizes, ahead)
        chances, end = np.append(chances, chances[-1] + expected[1:] - expected[0]), len(sizes)
    chances = chances.clip(SUREST, 1 - SUREST).round(4)
    # A lucky window is no plan: every longer one must do too, up to the one that is advised.
    sure = ChanceCurve(sizes[:end], np.minimum.accumulate(chances[:end][::-1])[::-1])
    sees_far = not fallen[best] and (history.older_rows == "hurt" or sizes[-1] > at_hand)
    hopeless = sees_far and chances.max() < LOW_CHANCE
    plan = with_verdict(plan, ChanceCurve(sizes, chances), sure, hopeless)
    return replace(plan, reason="drift") if fallen[best] and plan.rows is None else plan


def _may_be_extended(curve: LearningCurve, history: TimeHistory) -> bool:
    """Under drift, rows older than these may hurt though these still help."""
    has_a_curve = curve.top_score is not None and len(curve.table()[0]) >= LEAST_SIZES
    return history.older_rows == "help" and has_a_curve and not find_drift(curve.draws.problem)


def _chance_of_one_more(leads: FloatArray, fallen: IntArray) -> FloatArray:
    """Return each window's chance of a further lead that is not negative.

    Where scores have `fallen`, the next period is taken to be no better than the newest ones.
    """
    periods = len(leads)
    chances = student_prediction_chance(leads.mean(axis=0), leads.std(axis=0, ddof=1), periods)
    # Scores may be far from normal, so the chance stays within what the count of passes allows.
    chances = chances.clip(*jeffreys_interval(np.count_nonzero(leads >= 0, axis=0), periods, 0.8))
    for window in np.flatnonzero(fallen):
        before, newest = np.split(leads[:, window], [-fallen[window]])
        spread = np.sqrt((len(before) * before.var() + len(newest) * newest.var()) / (periods - 2))
        lead = min(newest.mean(), newest[-1])
        now = student_prediction_chance(lead, math.sqrt(2) * spread, periods - 1)
        # So few periods can't rule out a recovery.
        chances[window] = min(chances[window], max(float(now), 0.5 / (len(newest) + 1)))
    return chances


def _rule_of_succession(cuts: Sequence[Draw], sizes: IntArray, fallen: IntArray) -> FloatArray:
    passed = np.array([cut.passes_at(sizes) for cut in cuts])
    chances = (passed.sum(axis=0) + 1) / (len(cuts) + 2)
    return np.where((fallen > 0) & ~passed[-1], np.minimum(chances, 1 / 3), chances)
