"""The result of `forecast`."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd

from sureness._core.result import Result
from sureness._curves.curve import Draw
from sureness._curves.drift import TimeDrift
from sureness._curves.extrapolation import Prediction
from sureness._curves.history import TimeHistory
from sureness._curves.plan import Plan

Outlook = Literal["helps", "unlikely-to-help", "cannot-tell"]
TargetOutlook = Literal["reached", "reachable", "unlikely", "cannot-tell"]
# The `path` of a result that `extrapolate` made.
OWN_RUNS = "own runs"


@dataclass(frozen=True, kw_only=True, eq=False)
class MeanCurve:
    """The draws' mean score on their common grid, and the share of them that meets the target."""

    sizes: np.ndarray
    scores: np.ndarray
    shares: np.ndarray | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class Band:
    """The expected score and its 90% interval, on a dense grid inside and beyond the data."""

    sizes: np.ndarray
    score: np.ndarray
    low: np.ndarray
    high: np.ndarray

    def at(self, rows: int) -> Prediction:
        """Read the band at one of its sizes."""
        i = self.sizes.searchsorted(rows)
        return Prediction(
            rows=rows, score=float(self.score[i]), low=float(self.low[i]), high=float(self.high[i])
        )


@dataclass(frozen=True, kw_only=True)
class RowsNeeded:
    """Where the expected score reaches the target, with the 90% interval of that size.

    `high` is None where the interval runs past the horizon: the target may be out of reach.
    """

    estimate: int
    low: int
    high: int | None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ForecastResult(Result):
    """Whether more rows would help one model, and how much.

    Attributes
    ----------
    outlook : {"helps", "unlikely-to-help", "cannot-tell"}
        Whether `gain_chance` is 0.8 or more, 0.2 or less, or neither. It is also "cannot-tell"
        unless the model is `learning`, and where the data `drifts`.
    gain : Prediction
        How much the score improves from `pool_rows` to `gain.rows`, ten times the data's rows.
        `tenfold` is the score there, and `cost` the `price` of the rows that it takes.
    gain_chance : float
        The chance that the gain is more than `negligible_gain`.
    plan : Plan or None
        With a target, the rows to count on: the plan that `measure` gives for the same seed, with
        `reliability` as its assurance. None for your own runs, and with `sampling="file"`.
    history : TimeHistory or None
        With `time`, whether older rows help, and how many of the newest to train on.
    drift : TimeDrift or None
        Without `time`, how the newest rows differ, if they do. The curves are then tested on those
        rows alone, and with `time` on the newest periods alone if scores have fallen there.
    lower_is_better : bool
        Whether the scores are the errors that `extrapolate` was given.
    predictions : tuple of Prediction
        The expected score at each size in `at`.
    target_outlook : {"reached", "reachable", "unlikely", "cannot-tell"} or None
        Whether the score's interval clears the target with `pool_rows`, clears it by
        `horizon_rows`, stays below it that far, or none of these. None, like `threshold` and
        `rows_needed`, unless the target is a score or a margin.
    threshold : float or None
        The target as a score.
    rows_needed : RowsNeeded or None
        Where the expected score reaches the target; None if it doesn't by `horizon_rows`.
    reliable_rows : int or None
        The measured size from which at least the share `reliability` of draws meets the target.
    baseline_score : float or None
        The score of guessing without the features. `learning` says whether the model beats it.
    training_score : float or None
        The score with `pool_rows` on the training rows themselves: no measure of quality, but a
        hint of the room that is left.
    tested_rows : int
        How many different rows were test rows in some split. `test_error` is the standard error
        that their limited number gives `full_score`.
    interrupted : bool
        Whether Ctrl-C ended the work, leaving only the curves that were finished.
    """

    kind: ClassVar[str] = "forecast"

    model: str
    scoring: str
    outlook: Outlook
    gain: Prediction
    negligible_gain: float
    predictions: tuple[Prediction, ...]
    target: float | str | None
    target_words: str | None
    threshold: float | None
    target_outlook: TargetOutlook | None
    rows_needed: RowsNeeded | None
    horizon_rows: int
    reliability: float
    reliable_rows: int | None
    baseline_score: float | None
    training_score: float | None
    learning: bool
    draws: tuple[Draw, ...]
    curve: MeanCurve
    band: Band
    tested_rows: int
    test_error: float
    sampling: str
    seed: int
    path: str
    interrupted: bool = False
    gain_chance: float
    extrapolation: str = (
        "a prior fitted to the Learning Curves Database 1.1 (Yan, Mohr and Viering)"
    )
    price: float | None = None
    currency: str = "$"
    drifts: bool = False
    drift: TimeDrift | None = None
    plan: Plan | None = None
    # Those outside `draws`: the plan's, and those of curves that drift made worthless.
    discarded_fits: int = 0
    history: TimeHistory | None = None
    lower_is_better: bool = False

    @property
    def tenfold(self) -> Prediction:
        return self.band.at(self.gain.rows)

    @property
    def cost(self) -> float | None:
        return None if self.price is None else self.price * (self.gain.rows - self.data.rows)

    @property
    def is_from_own_runs(self) -> bool:
        return self.path == OWN_RUNS

    @property
    def pool_rows(self) -> int:
        """The largest size that every draw measured. Past it, the band is a forecast."""
        return int(self.curve.sizes[-1])

    @property
    def full_score(self) -> float:
        """The mean test score with `pool_rows` training rows."""
        return float(self.curve.scores[-1])

    @property
    def fits(self) -> int:
        """The number of models fitted."""
        return sum(len(draw.sizes) for draw in self.draws) + self.discarded_fits

    def to_frame(self) -> pd.DataFrame:
        """Return the band, with the measured mean and passing share at the sizes that have them."""
        band, curve = self.band, self.curve
        frame = pd.DataFrame(
            {"rows": band.sizes, "score": band.score, "low": band.low, "high": band.high}
        )
        for name, values in (("measured", curve.scores), ("share_meeting_target", curve.shares)):
            if values is not None:
                frame[name] = frame["rows"].map(pd.Series(values, curve.sizes))
        return frame

    def _files(self) -> dict[str, pd.DataFrame | str]:
        draws = [
            pd.DataFrame({"draw": i, "split": draw.split, "rows": draw.sizes, "score": draw.scores})
            for i, draw in enumerate(self.draws)
        ]
        history = {} if self.history is None else {"history.csv": self.history.to_frame()}
        return {
            "forecast.csv": self.to_frame(),
            "draws.csv": pd.concat(draws, ignore_index=True),
            **history,
        }

    def _answer(self) -> dict[str, Any]:
        names = (
            "model scoring outlook gain negligible_gain predictions target target_words threshold "
            "target_outlook rows_needed horizon_rows reliability reliable_rows pool_rows "
            "full_score baseline_score training_score learning tested_rows test_error sampling "
            "seed path fits curve interrupted gain_chance tenfold price cost drifts drift "
            "lower_is_better"
        )
        parts = {"plan": self.plan, "history": self.history}
        return self._attributes(names) | {key: v and v._answer() for key, v in parts.items()}
