"""The results of `forecast`: for one model, and for several."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd

from sureness._core.reprs import short_repr
from sureness._core.result import Result
from sureness._core.shown_score import ShownScore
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

    __repr__ = short_repr


@dataclass(frozen=True, kw_only=True, eq=False)
class Band:
    """The expected score and its 90% interval, on a dense grid inside and beyond the data."""

    sizes: np.ndarray
    score: np.ndarray
    low: np.ndarray
    high: np.ndarray

    __repr__ = short_repr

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
    spend_rows : int or None
        The rows in all once `spend` is spent at `price`.
    spend_score : Prediction or None
        The expected score there, or at `horizon_rows` if the sum buys more. None where the data
        `drifts`. `spend_outlook` is as `outlook`, for the rise from the rows at hand to there.
    spend_chance : float or None
        The plan's chance that those rows meet your target, if it has one for that size. Where the
        plan moves the cut-off, it is for that one.
    best, best_chance
        The model's name and 1, since it has no rival; see `ForecastComparison`.
    plan : Plan or None
        With a target, the rows to count on: the plan that `measure` gives for the same seed.
        None for your own runs, and with `sampling="file"` or `assurance=None`.
    auto_target : bool
        Whether "auto" made the target from these rows, so that no purchase is advised for it.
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
        hint of the room that is left. So is `hidden_gain`, which a linear model's penalty hides.
    tested_rows : int
        How many different rows were test rows in some split. `test_error` is the standard error
        that their limited number gives `full_score`. Downwards it is `tail_factor` times as large.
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
    hidden_gain: float = 0.0
    learning: bool
    draws: tuple[Draw, ...]
    curve: MeanCurve
    band: Band
    tested_rows: int
    test_error: float
    tail_factor: float = 1.0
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
    spend: float | None = None
    spend_rows: int | None = None
    spend_outlook: Outlook | None = None
    auto_target: bool = False
    groups_at_hand: int | None = None

    def __getitem__(self, name: str) -> "ForecastResult":
        return {self.model: self}[name]

    @property
    def best(self) -> str:
        return self.model

    @property
    def best_chance(self) -> float:
        return 1.0

    @property
    def asked_rows(self) -> int:
        """The size that the answer is for: the sum's, within the horizon, or else tenfold."""
        return min(self.spend_rows or self.gain.rows, self.horizon_rows)

    @property
    def spend_score(self) -> Prediction | None:
        return None if self.spend is None or self.drifts else self.band.at(self.asked_rows)

    @property
    def spend_chance(self) -> float | None:
        plan = self.plan and self.plan._advised
        if self.spend_score is None or self.auto_target or plan is None or plan.drift is not None:
            return None
        reaches = plan.chances and self.asked_rows <= plan.chances[-1].rows
        return plan.chance_at(self.asked_rows) if reaches else None

    @property
    def tenfold(self) -> Prediction:
        return self.band.at(self.gain.rows)

    @property
    def cost(self) -> float | None:
        more = max(self.gain.rows - self.data.rows_at_hand, 0)
        return None if self.price is None else self.price * more

    @property
    def _shown(self) -> ShownScore:
        return ShownScore(self.scoring, as_given=self.is_from_own_runs)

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
            "lower_is_better spend spend_rows spend_score spend_outlook spend_chance auto_target"
        )
        parts = {"plan": self.plan, "history": self.history}
        return self._attributes(names) | {key: v and v._answer() for key, v in parts.items()}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ForecastComparison(Result):
    """Several models forecast from the same draws. `result[name]` gives one of them.

    Attributes
    ----------
    chances : dict
        Each model's chance of the highest expected score with `compared_rows`: those that `spend`
        gives, up to 100 times the rows at hand, or else ten times them. It is empty where the data
        drifts, or Ctrl-C left a model `unmeasured`.
    best, best_chance
        The likeliest to be best there, and its chance; None without `chances`.
    leader : str or None
        The model with the highest measured score today; None without `chances`.
    spend_rows : int or None
        The rows in all once `spend` is spent.
    plan : Plan or None
        With a target, that of the `best` model.
    error_correlation : array of shape (models, models)
        How far the luck of the test rows moves two models' measured scores together.
    """

    kind: ClassVar[str] = "forecasts"

    models: tuple[ForecastResult, ...]
    chances: dict[str, float]
    error_correlation: np.ndarray
    unmeasured: tuple[str, ...] = ()
    interrupted: bool = False

    def __getitem__(self, name: str) -> ForecastResult:
        return {result.model: result for result in self.models}[name]

    @property
    def best(self) -> str | None:
        return max(self.chances, key=self.chances.__getitem__, default=None)

    @property
    def best_chance(self) -> float | None:
        return max(self.chances.values(), default=None)

    @property
    def leader(self) -> str | None:
        return max(self.chances, key=lambda m: (self[m].full_score, self.chances[m]), default=None)

    @property
    def spend(self) -> float | None:
        return self.models[0].spend

    @property
    def spend_rows(self) -> int | None:
        return self.models[0].spend_rows

    @property
    def compared_rows(self) -> int:
        return self.models[0].asked_rows

    @property
    def plan(self) -> Plan | None:
        return None if self.best is None else self[self.best].plan

    @property
    def drifts(self) -> bool:
        return any(result.drifts for result in self.models)

    def to_frame(self) -> pd.DataFrame:
        """Return one row per model: its measured score, and its forecast for `compared_rows`."""
        return pd.DataFrame(
            {
                "model": result.model,
                "measured": result.full_score,
                **({} if self.drifts else vars(result.band.at(self.compared_rows))),
                "best_chance": self.chances.get(result.model),
                "spend_chance": result.spend_chance,
            }
            for result in self.models
        )

    def _files(self) -> dict[str, pd.DataFrame | str]:
        files = {result.model: result._files() for result in self.models}
        return {"models.csv": self.to_frame()} | {
            file: pd.concat({m: own[file] for m, own in files.items()}, names=["model", None])
            .droplevel(1)
            .reset_index()
            for file in files[self.models[0].model]
        }

    def _answer(self) -> dict[str, Any]:
        names = "best best_chance chances leader compared_rows spend spend_rows drifts interrupted"
        return self._attributes(f"{names} unmeasured") | {
            "plan": self.plan and self.plan._answer(),
            "models": [result.to_dict() for result in self.models],
        }
