"""The one way in which a learning curve's fits are made, within a budget and through a journal."""

import copy
import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from sureness._core.bounds import half_samples
from sureness._core.estimators import is_pairwise
from sureness._core.notices import Notice
from sureness._core.rows import FloatArray, IntArray, Rows
from sureness._core.streams import PLAN_HALF_STREAM, stream
from sureness._core.text import counted
from sureness._curves.curve import CurveFit, LearningCurve
from sureness._curves.draws import FOLDS, Draws
from sureness._curves.drift import RowErrors
from sureness._curves.shape import model_family
from sureness._engine.caught import caught_warnings
from sureness._engine.engine import Engine
from sureness._engine.experiment import Experiment
from sureness._engine.fit_notices import about_warnings, failed_fits
from sureness._engine.held_out import HeldOut
from sureness._engine.prefix.model import path_name
from sureness._engine.prefix.paths import pays_once
from sureness._engine.prefix.protocol import Prefixes, PrefixScorer
from sureness._engine.prefix.refit import prefix_scorer
from sureness._engine.scoring import error_text
from sureness._engine.target_parts import TargetParts

LEAST_SIZES = 4
# The score on the training rows themselves varies little, so a sample of them is enough.
TRAINING_SCORE_ROWS = 2_000
# A fit's half-samples, for a score with a formula and for a scorer, which takes milliseconds. The
# errors of all fits within a doubling are pooled. The largest have no others, and get more.
HALVES, SLOW_HALVES, TIMES_AT_THE_TOP = 8, 3, 3


def thinned(sizes: IntArray, count: int) -> IntArray:
    """Return `count` sizes of a grid from the largest down, each at least half of the next."""
    stride = int(np.clip(len(sizes) // count, 1, 3))
    return sizes[::-stride][:count][::-1]


class DrawTask(NamedTuple):
    """Some rising sizes of one draw. Past the `deadline`, only the `essential` ones are fitted."""

    number: int
    sizes: Sequence[int]
    full_score: float | None = None
    deadline: float = math.inf
    essential: Sequence[int] = ()


@dataclass(frozen=True, eq=False)
class CurveWork:
    """All that a worker needs to fit one model's draws."""

    experiment: Experiment
    draws: Draws
    target: TargetParts

    def fits(self, task: DrawTask) -> list[CurveFit]:
        """Fit from the largest size down, since a relative target is measured from that."""
        if time.time() > task.deadline and not task.essential:
            return []
        draws, problem = self.draws, self.draws.problem
        (order, seed), fold = draws.order(task.number, task.sizes[-1]), draws.fold(task.number)
        ends = [order.whole_groups(np.array([min(n, len(order.rows))]))[0] for n in task.sizes]
        positions, is_scored = order.rows[: ends[-1]], np.zeros(len(problem.rows), dtype=bool)
        if not draws.score_on_fold:  # the pool also holds the other rows to score on
            is_scored[draws.scoring] = True
            others = np.setdiff1d(draws.scoring, positions, assume_unique=True)
            positions = np.append(positions, others)
        pool, fits = problem.rows.take(positions), list[CurveFit]()
        scorer, full_score = self._scorer(pool, draws.rows(fold)), task.full_score
        prefixes = scorer.follow(np.arange(len(pool)), seed)
        pairs = self.target.relative.any() and not draws.score_on_fold
        for size, end in zip(task.sizes[::-1], map(int, ends[::-1]), strict=True):
            if time.time() > task.deadline and size not in task.essential:
                continue
            places = end + np.flatnonzero(is_scored[positions[end:]])
            scored = fold if draws.score_on_fold else positions[places]
            with caught_warnings() as warned:
                if draws.score_on_fold:
                    outputs = prefixes.on_test(np.array([end]))
                else:
                    outputs = prefixes.on_pool(end, places)
                held_out = HeldOut(draws.rows(scored), outputs, draws.units(scored), problem.metric)
                if size >= draws.largest and not fits:
                    full_score = held_out.score
                values = self.target.values(held_out, full_score)
            with caught_warnings():  # these scores are ours, not the user's
                paired = np.flatnonzero(np.isin(scored, fold)) if pairs else None
                fit = CurveFit(
                    size=size,
                    number=task.number,
                    values=values,
                    errors=self._errors(held_out, values, paired, size, task.number, full_score),
                    share=len(scored) / len(draws.scoring),
                    rows=None if end == size else end,
                    on_newest=draws.newest is not None,
                    path=path_name(outputs.model) or scorer.name,
                    error=error_text(outputs.error),
                    warned=tuple(warned.values()),
                )
                if size >= draws.largest and (task.number < FOLDS or problem.times is not None):
                    trained = pool.take(np.arange(end))
                    fit = self._with_context(fit, prefixes, trained, held_out, scored, full_score)
            fits.append(fit)
        return fits

    def _scorer(self, pool: Rows, fold: Rows) -> PrefixScorer:
        experiment = self.experiment
        if not is_pairwise(experiment.estimator):  # so that the rest of a large table isn't read
            pool, fold = (rows.with_features(rows.X) for rows in (pool, fold))
        return prefix_scorer(
            experiment.estimator,
            pool,
            fold,
            self.target.metric,
            fast=experiment.fast and pays_once(experiment.estimator, pool),
            predict=self.target.criterion.needs_predictions,
            backwards=self.draws.problem.times is not None,
            confident=self.target.criterion.needs_model,
            preprocess=experiment.preprocess,
        )

    def _errors(
        self,
        held_out: HeldOut,
        values: FloatArray,
        paired: IntArray | None,
        size: int,
        number: int,
        full_score: float | None,
    ) -> FloatArray:
        target, centre = self.target, values
        if paired is not None:
            held_out = held_out.take(paired)
            centre = target.values(held_out, full_score)
        count = HALVES if target.metric.is_quick else SLOW_HALVES
        count *= TIMES_AT_THE_TOP if size == self.draws.largest else 1
        halves = half_samples(
            held_out.units, count, stream(self.draws.seed, PLAN_HALF_STREAM, number)
        )
        found = target.resampled(held_out, halves, full_score)
        scale = math.sqrt(len(held_out.rows) / len(self.draws.scoring))
        return np.where(target.numeric, (found - centre) * scale, np.nan_to_num(found) - values)

    def _with_context(
        self,
        fit: CurveFit,
        prefixes: Prefixes,
        trained: Rows,
        held_out: HeldOut,
        scored: IntArray,
        full_score: float | None,
    ) -> CurveFit:
        fit = replace(fit, guess=self.target.of_a_guess(trained, held_out.rows))
        if self.draws.are_random:
            errors = RowErrors.of_last_fit(scored, held_out.rows, held_out.outputs)
            fit = replace(fit, row_errors=errors)
        if self.draws.problem.times is not None:  # no row is scored by a model that saw a later one
            return fit
        seen = np.arange(min(len(trained), TRAINING_SCORE_ROWS))
        on_seen = HeldOut(
            trained.take(seen), prefixes.on_pool(len(trained), seen), seen, self.target.metric
        )
        return replace(fit, training=self.target.values(on_seen, full_score))


class Sampler:
    """Grows a learning curve up to `most_fits`. Fits `known` from a journal aren't made again."""

    def __init__(
        self,
        work: CurveWork,
        engine: Engine,
        known: Iterable[CurveFit],
        record: Callable[[CurveFit], None],
        most_fits: float,
        deadline: float,
    ) -> None:
        self.work, self.engine, self._record = work, engine, record
        self.most_fits, self.deadline = most_fits, deadline
        self._known = {(fit.on_newest, fit.size, fit.number): fit for fit in known}
        self._used: dict[tuple[bool, int, int], CurveFit] = {}

    @property
    def draws(self) -> Draws:
        return self.work.draws

    @property
    def fits(self) -> int:
        return len(self._used)

    def on_newest(self, newest: IntArray) -> "Sampler":
        """Return one that scores on these rows alone, and shares this one's count of fits."""
        twin = copy.copy(self)
        twin.work = replace(self.work, draws=replace(self.draws, splits=None, newest=newest))
        return twin

    def curve(self) -> LearningCurve:
        own = sorted(key for key in self._used if key[0] == (self.draws.newest is not None))
        family = model_family(self.work.experiment.estimator)
        return LearningCurve(
            self.draws, self.work.target, family, tuple(self._used[k] for k in own)
        )

    def add(self, sizes: Iterable[int], count: int) -> bool:
        """Bring each size up to `count` draws, if the budget has them all. Tell whether it did."""
        wanted = {number: self._lacking(number, sizes) for number in range(count)}
        if self.fits + sum(map(len, wanted.values())) > self.most_fits:
            return False
        self._run(wanted)
        return not any(self._lacking(number, sizes) for number in wanted)

    def add_draws(self, grid: IntArray, count: int) -> LearningCurve:
        """Return the curve of `count` whole draws, or of those that the budget and Ctrl-C allow.

        The deadline never refuses the first, but leaves it few sizes. With time, each draw also
        fits its whole history, and the latest periods come first: they say most about the next.
        """
        draws, timed = self.draws, self.draws.problem.times is not None
        whole = {
            n: np.union1d(grid, [len(draws.pool(n))]).tolist() if timed else grid.tolist()
            for n in range(count)[:: -1 if timed else 1]
        }
        wanted = {number: self._lacking(number, sizes) for number, sizes in whole.items()}
        costs = self.fits + np.cumsum([len(sizes) for sizes in wanted.values()])
        wanted = dict(list(wanted.items())[: costs.searchsorted(self.most_fits, side="right")])
        first = next(iter(whole))
        essential = thinned(grid, LEAST_SIZES + (draws.problem.groups is not None))
        self.engine.progress.begin("Measuring learning curves", sum(map(len, wanted.values())))
        with self.engine.until_interrupted():
            self._run(wanted, {first: [*essential.tolist(), whole[first][-1]]})
        finished = [number for number, sizes in whole.items() if not self._lacking(number, sizes)]
        if self.engine.interrupted and not finished:
            raise KeyboardInterrupt
        if len(finished) < count and not self.engine.interrupted:
            short = "The budget allowed {done} of {wanted}. Fewer curves make the answer less sure."
            words = {"done": max(len(finished), 1), "wanted": counted(count, "draw")}
            self.engine.warn([Notice.of("out-of-budget", short, **words)])
        return self.curve().within(finished or [first], grid)

    def _lacking(self, number: int, sizes: Iterable[int]) -> list[int]:
        on_newest = self.draws.newest is not None
        return sorted(size for size in sizes if (on_newest, size, number) not in self._used)

    def _run(
        self, wanted: dict[int, list[int]], essential: dict[int, list[int]] | None = None
    ) -> None:
        on_newest, full_score, tasks = self.draws.newest is not None, self.curve().top_score, []
        for number, sizes in wanted.items():
            for key in self._known.keys() & {(on_newest, size, number) for size in sizes}:
                self._used[key] = self._known[key]
            if new := self._lacking(number, sizes):
                needed = (essential or {}).get(number, ())
                tasks.append(DrawTask(number, new, full_score, self.deadline, needed))
        later = 0 if essential else int(self.most_fits - self.fits) // 2
        for _, fits in self.engine.map(
            None, CurveWork.fits, self.work, tasks, first_alone=bool(essential), later=later
        ):
            self.engine.progress.advance(pieces=len(fits) - 1)
            for fit in fits:
                self._used[on_newest, fit.size, fit.number] = fit
                if fit.error is None:  # a failure may be gone on resuming
                    self._record(fit)


def fit_notices(curve: LearningCurve) -> Iterator[Notice]:
    """Turn the estimator's many failures and warnings into one message each."""
    errors, warned = [], list[str]()
    for fits in curve.by_draw.values():
        # Failing below every size that could be fitted only means too few rows, as is expected.
        scored = np.isfinite([fit.score for fit in fits])
        if not scored[scored.argmax() :].all():
            errors.append(next((fit.error for fit in fits[::-1] if fit.error), None))
        warned += {text.partition(":")[0]: text for fit in fits for text in fit.warned}.values()
    if errors:
        where = f"{len(errors):,} of {counted(len(curve.by_draw), 'draw')}"
        treatment = ". They count as misses of a target, and the mean curve does without them"
        yield failed_fits(where, treatment, errors)
    yield from about_warnings(warned, "draw")
