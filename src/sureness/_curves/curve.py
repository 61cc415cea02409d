"""The learning curve: the fits of some draws at some sizes, read by size or by draw."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby

import numpy as np

from sureness._core.bounds import root_mean_square
from sureness._core.confidences import Confidences
from sureness._core.reprs import short_repr
from sureness._core.rows import BoolArray, FloatArray, IntArray
from sureness._curves.draws import FOLDS, Draws
from sureness._curves.error_tail import ErrorTail
from sureness._curves.row_errors import RowErrors
from sureness._curves.shape import ScoresBySize, at_last_size, score_family
from sureness._engine.prefix.refit import REFIT
from sureness._engine.runs import mean_of
from sureness._engine.target_parts import TargetParts
from sureness.criteria.builtin import Recall

# A fold of fewer rows is too small to halve.
FEWEST_HALVED = 20
LEAST_SIZES = 4
FEWEST_DRAWS = 3
UNKNOWN_ERROR = 1e100
# Conventions: a class is rare under this share of the rows. A model may hardly predict it until it
# has so many, and so few hide its skill in the score's error.
RARE_SHARE, FEWEST_RARE_ROWS = 1 / 3, 50


@dataclass(frozen=True, eq=False)
class Ranking:
    """What a model says of the positive class for the scoring rows at `rows`."""

    rows: np.ndarray
    scores: np.ndarray
    of_probability: bool

    def confidences(self, positive: int) -> Confidences:
        values = np.array([1 - self.scores if self.of_probability else 0 * self.scores] * 2)
        values[positive], decides = self.scores, not self.of_probability
        return Confidences(values[np.newaxis], np.ones((1, 2), bool), decides, decides, not decides)


@dataclass(frozen=True, kw_only=True, eq=False)
class CurveFit:
    """One fit of the draw `number`, which a journal keeps. Arrays are as in `TargetParts`.

    Attributes
    ----------
    size, rows, repeats
        The size that was asked for and, where whole groups made it another, the true one. It
        `repeats` the previous size's fit if they gave both the same rows, or another cut-off's.
    values
        On the `share` of the scoring rows that it wasn't trained on.
    offered : float
        The share that it could have been scored on, where a climb left the others out.
    errors
        Half-sample deviations, scaled to all the scoring rows. Under a relative target all fits of
        a draw take them on its fold, so that they pair. A part that is only a verdict has each
        half's verdict less the whole's.
    training, guess, row_errors
        At the largest size: the values on its own training rows, those of a constant guess, and
        its error on each row of its fold.
    on_newest : bool
        Whether it was scored on the newest rows alone, since the rows drift.
    by_part, errors_by_part, training_by_part
        With `by`, the values, errors and `training` of each part's rows, along the first axis.
    on_last
        Where one part comes last: the score on its training rows, which the fit lacks; that with
        their labels shuffled; and the first one's standard error.
    ranking
        Where a cut-off may be chosen: at the largest size, and at all of a climb's.
    variant : str
        What sets its curve apart from the plan's own: another order of the parts, or a cut-off.
    """

    size: int
    number: int
    values: FloatArray
    errors: FloatArray
    share: float
    offered: float = 1
    seconds: float = 0
    rows: int | None = None
    repeats: bool = False
    training: FloatArray | None = None
    guess: FloatArray | None = None
    row_errors: RowErrors | None = None
    on_newest: bool = False
    by_part: FloatArray = field(default_factory=lambda: np.empty(0))
    errors_by_part: FloatArray = field(default_factory=lambda: np.empty(0))
    training_by_part: FloatArray | None = None
    on_last: FloatArray | None = None
    ranking: Ranking | None = None
    variant: str = ""
    path: str = REFIT
    error: str | None = None
    warned: tuple[str, ...] = ()

    @property
    def score(self) -> float:
        return float(self.values[-1])


@dataclass(frozen=True, kw_only=True, eq=False)
class Draw:
    """One measured curve: the test scores of growing prefixes of one order of one split's pool.

    `sizes` are the true ones, which differ between draws where groups are added whole. A failed
    fit scores NaN. `passes` says where the target held, and is None without a target.
    """

    split: int
    sizes: np.ndarray
    scores: np.ndarray
    passes: np.ndarray | None = None

    __repr__ = short_repr

    def at(self, sizes: IntArray) -> FloatArray:
        """Return the scores at these sizes. There must be one, and none is made up below it.

        Where whole groups or a failed fit left none, those on both sides stand in.
        """
        scored = np.isfinite(self.scores)
        return np.interp(np.log(sizes), np.log(self.sizes[scored]), self.scores[scored], np.nan)

    def passes_at(self, sizes: IntArray) -> BoolArray:
        """Return the verdict of the largest fit within each size."""
        assert self.passes is not None
        within = self.sizes.searchsorted(sizes, side="right") - 1
        return self.passes[within] & (within >= 0)


@dataclass(frozen=True, eq=False)
class FitsOfSize:
    """`values` has a row for each fit, and `scored` for those that succeeded.

    For a part that is only a verdict, they hold the share of half-samples that pass.
    """

    size: int
    fits: list[CurveFit]
    values: FloatArray
    scored: FloatArray

    @cached_property
    def typical(self) -> list[CurveFit]:
        """Without the outliers, such as an R² of -40, whose errors say nothing of the others'."""
        if not len(self.scored):
            return []
        scores = np.sort(self.scored[:, -1])
        low, middle, high = (scores[round(q * (len(scores) - 1))] for q in (0.25, 0.5, 0.75))
        outlying = middle - 10 * max(high - middle, (high - low) / 2)
        return [fit for fit in self.fits if fit.score >= outlying]


@dataclass(frozen=True, eq=False)
class LearningCurve:
    """The `fits` so far, sorted by size and then by draw. `family` is the model's.

    Some of the largest are made again with `weighted` rows. The curve of one `part` has the same
    fits, as scored on that part's rows.
    """

    draws: Draws
    target: TargetParts
    family: str | None
    fits: tuple[CurveFit, ...]
    weighted: tuple[CurveFit, ...] = ()
    part: int | None = None
    _errors: dict[int, FloatArray] = field(default_factory=dict, init=False)
    _parts: dict[int, "LearningCurve"] = field(default_factory=dict, init=False)

    def of_part(self, part: int) -> "LearningCurve":
        if part not in self._parts:
            fits, weighted = (_on_part(each, part) for each in (self.fits, self.weighted))
            self._parts[part] = replace(self, fits=fits, weighted=weighted, part=part)
        return self._parts[part]

    @cached_property
    def scoring(self) -> IntArray:
        return self._own(self.draws.scoring)

    def _own(self, scored: IntArray) -> IntArray:
        return scored if self.part is None else scored[self.draws.part_codes(scored) == self.part]

    def within(self, numbers: Collection[int], sizes: IntArray | None = None) -> "LearningCurve":
        """Return the curve of these draws, without the smaller sizes that `sizes` lacks."""
        wanted = None if sizes is None else set(sizes.tolist())
        kept = (
            fit
            for fit in self.fits
            if fit.number in numbers
            and (wanted is None or fit.size in wanted or fit.size > self.draws.largest)
        )
        return replace(self, fits=tuple(kept))

    @cached_property
    def by_size(self) -> dict[int, FitsOfSize]:
        found, verdicts = {}, ~self.target.numeric
        for size, group in groupby(self.fits, key=lambda fit: fit.size):
            fits = list(group)
            values = np.array([fit.values for fit in fits])
            if verdicts.any():
                shifts = [fit.errors.sum(axis=0) / (len(fit.errors) + 1) for fit in fits]
                values += np.where(verdicts, shifts, 0)
            found[size] = FitsOfSize(size, fits, values, values[np.isfinite(values).all(axis=1)])
        return found

    @cached_property
    def by_draw(self) -> dict[int, list[CurveFit]]:
        ordered = sorted(self.fits, key=lambda fit: fit.number)
        return {number: list(fits) for number, fits in groupby(ordered, lambda fit: fit.number)}

    @cached_property
    def top(self) -> FitsOfSize:
        """The fits of the largest size."""
        none = np.empty((0, len(self.target.parts)))
        size = self.draws.largest
        return self.by_size.get(size) or FitsOfSize(size, [], none, none)

    @property
    def top_score(self) -> float | None:
        """Their mean score, over one round of the folds."""
        return _finite_mean([fit.score for fit in self.top.fits[:FOLDS]])

    @property
    def is_whole(self) -> bool:
        """Whether it has tried the largest size."""
        return self.draws.largest in self.by_size

    @property
    def smallest(self) -> int:
        """The smallest size that could be fitted."""
        return min(fit.size for fit in self.fits if fit.error is None)

    @property
    def has_failed(self) -> bool:
        return len(self.top.scored) < FEWEST_DRAWS and len(self.top.fits) >= FOLDS

    @property
    def lacks_fits(self) -> bool:
        needed = {(size, number) for size in self.draws.halvings[:4] for number in range(FOLDS)}
        return not needed <= {(fit.size, fit.number) for fit in self.fits}

    @property
    def has_scores(self) -> bool:
        """Whole groups may leave the draws no size in common."""
        enough = len(self.top.scored) >= FEWEST_DRAWS
        return enough and (not self.draws.group_count or len(self.table()[0]) > 0)

    @cached_property
    def _top_mean(self) -> float:
        return float(self.top.scored[:, -1].mean()) if len(self.top.scored) else math.nan

    @cached_property
    def guess(self) -> FloatArray:
        """The values of a constant guess."""
        guesses = [fit.guess for fit in self.top.fits if fit.guess is not None]
        means = [_finite_mean([each[n] for each in guesses]) for n in range(len(self.target.parts))]
        # Folds of unequal groups can put its R² above 0, which no constant reaches.
        return np.minimum(np.array(means, dtype=float), np.where(self.target.is_r2, 0, np.inf))

    def standard_error(self, at: FitsOfSize) -> FloatArray:
        """Return the error that the limited scoring rows give a value, pooled over a doubling."""
        if at.size not in self._errors:
            self._errors[at.size] = self._standard_error(at)
        return self._errors[at.size]

    def _standard_error(self, at: FitsOfSize) -> FloatArray:
        top = self.top
        near = [f for f in self.by_size.values() if at.size <= f.size <= min(2 * at.size, top.size)]
        error = root_mean_square(np.concatenate([f.errors for at in near for f in at.typical]))
        tiny = at is top and top.fits[0].share * len(self.scoring) < FEWEST_HALVED
        if not tiny and np.isfinite(error).all():
            return error
        # A fold of a few rows, or of one group, can't be halved. But the folds differ among them.
        if len(top.scored) < 2 or top.fits[0].share == 1:
            return np.minimum(error, UNKNOWN_ERROR)
        between_folds = 1.5 * top.scored.std(axis=0) / math.sqrt(FOLDS - 1)
        return np.where(tiny | ~np.isfinite(error), np.minimum(error, between_folds), error)

    @cached_property
    def tail(self) -> ErrorTail:
        """That of the largest fits' errors. Those on classes are bounded, so have no tail."""
        fits = self.top.fits if self.draws.problem.rows.classes is None else ()
        found = RowErrors.pooled(fit.row_errors for fit in fits)
        return ErrorTail(self.draws, self.target, found.among(self.scoring))

    def draw(self, number: int, place: int = -1) -> Draw:
        """A relative target goes by the draw's own last score, if that is on the same rows."""
        fits = list({fit.rows or fit.size: fit for fit in self.by_draw[number]}.values())
        values = np.array([fit.values for fit in fits])
        full = values[-1, -1] if self.draws.score_on_fold else self._top_mean
        return Draw(
            split=number % (self.draws.splits.count if self.draws.splits else number + 1),
            sizes=np.array([fit.rows or fit.size for fit in fits]),
            scores=values[:, place],
            passes=self.target.holds(self.target.leads(values, full)),
        )

    def table(self, place: int = -1) -> tuple[IntArray, FloatArray]:
        """Return the sizes that all draws with a largest fit share, and their values there."""
        numbers = {
            fit.number for fit in self.top.fits if np.isfinite(fit.values[[place, -1]]).all()
        }
        shared = [s for s, at in self.by_size.items() if numbers <= {f.number for f in at.fits}]
        sizes = np.array([size for size in shared if size <= self.top.size], dtype=np.intp)
        values = np.array([self.draw(number, place).at(sizes) for number in sorted(numbers)])
        # One that began with a huge group has no curve, and would leave the others none.
        has_curve = np.isfinite(values).sum(axis=-1) >= LEAST_SIZES
        if self.draws.group_count and np.mean(has_curve) > 0.5:
            values = values[has_curve]
        complete = np.isfinite(values).all(axis=0)
        return sizes[complete], values[:, complete]

    @cached_property
    def tested(self) -> IntArray:
        """The rows that the largest fits were scored on."""
        return self._own(self.draws.tested(fit.number for fit in self.top.fits))

    @property
    def share_of_rows(self) -> float:
        problem = self.draws.problem
        if self.part is None or problem.parts is None or problem.parts.are_classes:
            return 1
        return max(int(problem.parts.counts[self.part]), 1) / len(problem.rows)

    @property
    def lacks_rare_rows(self) -> bool:
        """Whether the target rests on a class with too few rows to rule anything out."""
        problem, every = self.draws.problem, np.arange(len(self.draws.problem.rows))
        if problem.rows.classes is None:
            return False
        worth = self.target.resolution(problem.rows, every, rare_worth=1).max()
        rare = min(1 / max(worth, 1e-9), len(every) - max(problem.class_counts.values()))
        if self.part is not None and problem.parts is not None and problem.parts.are_classes:
            rare = problem.parts.counts[self.part]
        return bool(rare < min(FEWEST_RARE_ROWS, RARE_SHARE * len(every)))

    def ceiling(self, place: int, values: FloatArray) -> float:
        """Return a part's best value. A user's scorer is held to a usual range that it is in."""
        if isinstance(self.target.parts[place], Recall):
            return 1.0
        if math.isfinite(highest := self.target.metrics[place].highest):
            return highest
        return 0.0 if values.max() <= 0 else 1.0 if values.max() <= 1 else math.inf

    def scores_by_size(self, place: int = -1) -> ScoresBySize:
        """Return one part's values as the prior reads them. Some largest fit must have one."""
        (sizes, values), metric = self.table(place), self.target.metrics[place]
        is_recall = isinstance(self.target.parts[place], Recall)
        training = [fit.training[place] for fit in self.top.fits if fit.training is not None]
        # Draws share their rows, so their mean is only as sure as one test on all tested rows.
        fewer_rows = math.sqrt(len(self.scoring) / len(self.tested))
        return ScoresBySize(
            sizes=sizes,
            scores=values,
            training_scores=at_last_size(_finite_mean(training), len(sizes)),
            test_error=float(self.standard_error(self.top)[place] * fewer_rows),
            tail_factor=float(self.tail.factors[place]),
            tested_rows=len(self.tested),
            tested_groups=self.draws.effective_groups(self.tested),
            guess=None if is_recall else _finite_mean([self.guess[place]]),
            ceiling=self.ceiling(place, values),
            floor=0.0 if is_recall else metric.lowest,
            model_family=self.family,
            score_family=score_family("recall" if is_recall else metric.name),
            share=self.share_of_rows,
            hidden_gain=self.hidden_gain(place, -1),
        )

    def hidden_gain(self, place: int, errors: float) -> float:
        """Return the weighted fits' mean gain over those of the same rows, plus so many errors."""
        top = {fit.number: fit.values[place] for fit in self.top.fits}
        gains = np.array([fit.values[place] - top.get(fit.number, np.nan) for fit in self.weighted])
        if len(gains := gains[np.isfinite(gains)]) < 2:
            return 0.0
        return max(float(gains.mean() + errors * gains.std(ddof=1) / math.sqrt(len(gains))), 0.0)


def _on_part(fits: Sequence[CurveFit], part: int) -> tuple[CurveFit, ...]:
    """A fit that had none of the part's rows to score is left out, where a failed one is a miss."""
    return tuple(
        CurveFit(
            size=fit.size,
            number=fit.number,
            values=fit.by_part[part],
            errors=fit.errors_by_part[part],
            share=fit.share,
            offered=fit.offered,
            rows=fit.rows,
            training=None if fit.training_by_part is None else fit.training_by_part[part],
            row_errors=fit.row_errors,
            error=fit.error,
        )
        for fit in fits
        if math.isnan(fit.score) or not math.isnan(fit.by_part[part].sum())
    )


def _finite_mean(values: Sequence[float]) -> float | None:
    return mean_of([value for value in values if math.isfinite(value)])
