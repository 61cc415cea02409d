"""How much history to train on, from windows of the newest rows tested on the period after them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from sureness._core.problem import Problem
from sureness._core.rows import FloatArray, IntArray
from sureness._curves.draws import MeasuredDraw
from sureness._curves.grid import negligible_gain, on_grid

OlderRows = Literal["help", "hurt", "cannot-tell"]

# The chance of a false verdict for one window. The best of many is tried, so "hurt" needs more.
HELP_RISK, HURT_RISK = 0.025, 0.005
# The chance of taking steady scores for fallen ones.
FALL_RISK = 0.03
# Older rows help if all of them beat this share of the newest.
NEWER_SHARE = 1 / 3


@dataclass(frozen=True, kw_only=True, eq=False)
class TimeHistory:
    """Whether older rows help, and how many of the newest to train on.

    Attributes
    ----------
    older_rows : {"help", "hurt", "cannot-tell"}
        All rows clearly beat their newest third; a window clearly beats all rows; or neither.
    best_rows : int
        The newest rows to train on. It is all of them unless older rows hurt.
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


def window_scores(draws: Sequence[MeasuredDraw], grid: IntArray) -> tuple[IntArray, FloatArray]:
    """Return the windows that every cut could score, and the scores with all rows' beside them."""
    scores = np.column_stack([on_grid(draws, grid), [draw.scores[-1] for draw in draws]])
    # Several draws of a cut differ only in the order of equal times, and in the estimator's seed.
    scores = (
        pd.DataFrame(scores).groupby(np.array([draw.split for draw in draws])).mean().to_numpy()
    )
    scores = scores[np.isfinite(scores[:, -1])]
    known = np.isfinite(scores).all(axis=0)
    return grid[known[:-1]], scores[:, known]


def history_of(problem: Problem, draws: Sequence[MeasuredDraw], grid: IntArray) -> TimeHistory:
    """Some cut's whole history must have been scored."""
    times, (windows, scores) = problem.times, window_scores(draws, grid)
    assert times is not None
    sizes, mean = np.append(windows, len(problem.rows)), scores.mean(axis=0)
    least = negligible_gain(mean[-1], problem.metric.highest) / 2
    best = int(np.argmax(mean))
    newer = max(int(np.searchsorted(sizes, NEWER_SHARE * sizes[-1])) - 1, 0)
    older_rows: OlderRows = "cannot-tell"
    if _surely(scores[:, best] - scores[:, -1], HURT_RISK) and mean[best] - mean[-1] > least:
        older_rows = "hurt"
    else:
        best, gain = len(sizes) - 1, scores[:, -1] - scores[:, newer]
        if _surely(gain, HELP_RISK) and gain.mean() > least:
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
        period_rows=round(np.mean([draw.test_rows for draw in draws])),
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
    clear = np.max(falls, axis=0) > stdtrit(cuts - 2, 1 - FALL_RISK / len(falls))
    return np.where(clear, np.argmax(falls, axis=0) + 1, 0)


def lead_error(leads: FloatArray) -> FloatArray:
    """Return the standard error of a mean over the cuts, along the first axis.

    It goes by the steps from one cut to the next where those are smaller than the spread, so that
    a rule that changed between two cuts is not taken for noise.
    """
    variance = np.minimum(
        np.mean(np.diff(leads, axis=0) ** 2, axis=0) / 2, leads.var(axis=0, ddof=1)
    )
    return np.sqrt(variance / len(leads))


def _surely(leads: FloatArray, risk: float) -> bool:
    if len(leads) < 2:
        return False
    # Successive steps are worth two thirds of as many independent residuals.
    freedom = math.ceil(2 * (len(leads) - 1) / 3)
    return bool(leads.mean() > stdtrit(freedom, 1 - risk) * lead_error(leads))
