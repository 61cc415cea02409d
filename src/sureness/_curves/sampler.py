"""The one way in which a learning curve's fits are made, within a budget and through a journal."""

import copy
import math
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import rankdata

from sureness._core.bounds import half_samples
from sureness._core.confidences import confidences_of
from sureness._core.cutoffs import positive_scores
from sureness._core.estimators import is_pairwise
from sureness._core.notices import Notice
from sureness._core.rows import Array, FloatArray, IntArray
from sureness._core.streams import PLAN_HALF_STREAM, stream
from sureness._core.text import counted
from sureness._curves.curve import CurveFit, LearningCurve, Ranking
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
from sureness._engine.prefix.refit import prefix_scorer
from sureness._engine.scoring import Fits, error_text
from sureness._engine.splits import preprocessed
from sureness._engine.target_parts import TargetParts
from sureness._io.encoding import quickest_for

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
    """All that a worker needs to fit one model's draws.

    With `ranks`, the largest fits keep their scores of the positive class. With `shares`, which
    are by position, a row is called positive if its score is among that share of the highest.
    """

    experiment: Experiment
    draws: Draws
    target: TargetParts
    ranks: bool = False
    shares: FloatArray | None = None

    @property
    def variant(self) -> str:
        if self.draws.last:
            return "last " + " ".join(map(str, self.draws.last))
        return "ranked" if self.ranks else "" if self.shares is None else "cut"

    def fits(self, task: DrawTask) -> list[CurveFit]:
        if time.time() > task.deadline and not task.essential:
            return []
        draw, target = _DrawFitter(self, task), self.target
        # A user's own criterion may ask for the largest size's score, which then comes first.
        falling = target.criterion.needs_full_score and not target.numeric.all()
        return [
            draw.fit(size)
            for size in task.sizes[:: -1 if falling else 1]
            if time.time() <= task.deadline or size in task.essential
        ]


class _DrawFitter:
    """One draw's order of rows, and the prefix scorer that follows it."""

    def __init__(self, work: CurveWork, task: DrawTask) -> None:
        experiment, draws, criterion = work.experiment, work.draws, work.target.criterion
        self._draws, self._target, self._task = draws, work.target, task
        self._work, reads_model = work, work.ranks or work.shares is not None
        self._full_score, self._fold = task.full_score, draws.fold(task.number)
        most = len(draws.problem.rows) if draws.preprocess_once else task.sizes[-1]
        self._order, seed = draws.order(task.number, most)
        self._positions = self._order.rows[: self._rows_for(most)]
        if not draws.score_on_fold:  # the pool also holds the other rows to score on
            others = np.setdiff1d(draws.scoring, self._positions, assume_unique=True)
            self._positions = np.append(self._positions, others)
            self._is_scoring = np.isin(self._positions, draws.scoring, kind="table")
        pool, test = draws.problem.rows.take(self._positions), draws.rows(self._fold)
        preprocess, self._warned = experiment.preprocess, dict[str, str]()
        if draws.preprocess_once:
            with caught_warnings() as self._warned:
                (pool, test), preprocess = preprocessed(preprocess, pool, test, seed=seed), None
        elif not is_pairwise(experiment.estimator):  # so that the rest of the table isn't read
            pool, test = (r.with_features(quickest_for(preprocess, r.X)) for r in (pool, test))
        scorer = prefix_scorer(
            experiment.estimator,
            pool,
            test,
            work.target.metric,
            fast=experiment.fast and pays_once(experiment.estimator, pool) and not reads_model,
            predict=criterion.needs_predictions,
            backwards=draws.problem.times is not None,
            confident=criterion.needs_model,
            preprocess=preprocess,
        )
        self._pool, self._path, self._last_rows = pool, scorer.name, 0
        self._prefixes = scorer.follow(np.arange(len(pool)), seed)

    def fit(self, size: int) -> CurveFit:
        draws, rows = self._draws, self._rows_for(size)
        repeats, self._last_rows = rows == self._last_rows, rows
        with caught_warnings() as warned:
            scored, held_out = self._held_out(rows)
            if size == self._task.sizes[-1] >= draws.largest:
                self._full_score = held_out.score
            values = self._target.values(held_out, self._full_score)
        with caught_warnings():  # these scores are ours, not the user's
            by_part, errors = self._by_part_and_errors(held_out, scored, values, size)
            fit = CurveFit(
                size=size,
                number=self._task.number,
                values=values,
                errors=errors[0],
                by_part=by_part,
                errors_by_part=errors[1:],
                variant=self._work.variant,
                share=len(scored) / len(draws.scoring),
                rows=None if rows == size else rows,
                repeats=repeats,
                on_newest=draws.newest is not None,
                path=path_name(held_out.outputs.model) or self._path,
                error=error_text(held_out.outputs.error),
                warned=tuple((self._warned | warned).values()),
            )
            if size >= draws.largest and (fit.number < FOLDS or draws.problem.times is not None):
                return self._with_baselines(fit, held_out, scored)
        return fit

    def _rows_for(self, size: int) -> int:
        return int(self._order.whole_groups(np.array([min(size, len(self._order.rows))]))[0])

    def _held_out(self, rows: int) -> tuple[IntArray, HeldOut]:
        draws = self._draws
        if draws.score_on_fold:
            scored, outputs = self._fold, self._prefixes.on_test(np.array([rows]))
        else:
            places = rows + np.flatnonzero(self._is_scoring[rows:])
            scored, outputs = self._positions[places], self._prefixes.on_pool(rows, places)
        if (shares := self._work.shares) is not None and outputs.fitted[0]:
            outputs = self._cut(outputs, scored, shares[scored])
        return scored, HeldOut(
            draws.rows(scored), outputs, draws.units(scored), self._target.metric
        )

    def _ranking(self, outputs: Fits, scored: IntArray) -> Ranking | None:
        said, model = outputs.confidences, outputs.model
        if self._target.metric.at_cutoff is None and (shown := outputs.prepared) is not None:
            with suppress(Exception):  # a model of one class may predict, yet give no scores
                said = confidences_of(model, shown, decides=not hasattr(model, "predict_proba"))
        if said is None or not outputs.fitted[0]:
            return None
        scores = positive_scores(said, self._draws.problem.positive)[0]
        return Ranking(scored, scores, said.has_probabilities)

    def _cut(self, outputs: Fits, scored: IntArray, shares: FloatArray) -> Fits:
        if (ranking := self._ranking(outputs, scored)) is None:
            return Fits.failed(ValueError("The model gave no finite scores to cut."))
        positive = self._draws.problem.positive
        from_top = (rankdata(-ranking.scores) - 0.5) / len(scored)
        classes = np.where(from_top <= shares, positive, 1 - positive)
        return replace(outputs, predictions=classes[np.newaxis])

    def _by_part(self, held_out: HeldOut, scored: IntArray, halves: Array) -> FloatArray:
        """Return each part's values on all these rows, and then in each half."""
        parts, counts = self._draws.problem.parts, np.vstack([np.ones(len(scored), bool), halves])
        found = np.full(
            (len(parts.names) if parts else 0, len(counts), len(self._target.parts)), np.nan
        )
        codes = self._draws.part_codes(scored) if parts else None
        for part in range(len(found)):
            if len(among := np.flatnonzero(codes == part)):
                found[part] = self._target.resampled(held_out, counts, self._full_score, among)
        return found

    def _by_part_and_errors(
        self, held_out: HeldOut, scored: IntArray, values: FloatArray, size: int
    ) -> tuple[FloatArray, FloatArray]:
        """Return each part's values, and the errors of all rows followed by each part's."""
        draws, target, centre = self._draws, self._target, values
        no_halves, by_part = np.empty((0, len(scored)), dtype=bool), None
        if draws.last or (draws.preprocess_once and size < draws.largest):  # nothing reads errors
            by_part = self._by_part(held_out, scored, no_halves)[:, 0]
            return by_part, np.empty((1 + len(by_part), 0, len(values)))
        if target.relative.any() and len(scored) > len(self._fold):
            by_part = self._by_part(held_out, scored, no_halves)[:, 0]
            on_fold = np.flatnonzero(np.isin(scored, self._fold, kind="table"))
            held_out, scored = held_out.take(on_fold), scored[on_fold]
            centre = target.values(held_out, self._full_score)
        count = HALVES if target.metric.is_quick else SLOW_HALVES
        count *= TIMES_AT_THE_TOP if size == draws.largest else 1
        rng = stream(draws.seed, PLAN_HALF_STREAM, self._task.number)
        halves = half_samples(held_out.units, count, rng)
        whole = np.vstack([centre, target.resampled(held_out, halves, self._full_score)])
        found = np.concatenate([whole[np.newaxis], self._by_part(held_out, scored, halves)])
        by_part = found[1:, 0] if by_part is None else by_part
        deviations = (found[:, 1:] - found[:, :1]) * math.sqrt(len(scored) / len(draws.scoring))
        verdicts = np.nan_to_num(found[:, 1:]) - np.vstack([values, by_part])[:, np.newaxis]
        return by_part, np.where(target.numeric, deviations, verdicts)

    def _with_baselines(self, fit: CurveFit, held_out: HeldOut, scored: IntArray) -> CurveFit:
        target, trained = self._target, self._pool.take(np.arange(fit.rows or fit.size))
        fit = replace(fit, guess=target.of_a_guess(trained, held_out.rows))
        if self._work.ranks or target.metric.at_cutoff is not None:
            fit = replace(fit, ranking=self._ranking(held_out.outputs, scored))
        if self._draws.are_random:
            errors = RowErrors.of_last_fit(scored, held_out.rows, held_out.outputs)
            fit = replace(fit, row_errors=errors)
        if self._draws.problem.times is not None:  # a model that saw later rows scores none
            return fit
        seen = np.arange(min(len(trained), TRAINING_SCORE_ROWS))
        outputs = self._prefixes.on_pool(len(trained), seen)
        on_seen = HeldOut(trained.take(seen), outputs, seen, target.metric)
        return replace(fit, training=target.values(on_seen, self._full_score))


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
        self._known = {((fit.on_newest, fit.variant), fit.size, fit.number): fit for fit in known}
        self._used: dict[tuple[tuple[bool, str], int, int], CurveFit] = {}

    @property
    def draws(self) -> Draws:
        return self.work.draws

    @property
    def fits(self) -> int:
        return sum(not fit.repeats for fit in self._used.values())

    @property
    def _design(self) -> tuple[bool, str]:
        return self.draws.newest is not None, self.work.variant

    def on_newest(self, newest: IntArray) -> "Sampler":
        """Return one that scores on these rows alone."""
        return self._twin(draws=replace(self.draws, splits=None, newest=newest))

    def with_last(self, parts: Iterable[int]) -> "Sampler":
        """Return one whose orders end with the rows of these parts."""
        return self._twin(draws=replace(self.draws, last=tuple(parts)))

    def ranking(self) -> "Sampler":
        """Return one whose largest fits keep what chooses a cut-off."""
        return self._twin(ranks=True)

    def flagging(self, shares: FloatArray) -> "Sampler":
        """Return one whose models call these shares of the rows positive."""
        return self._twin(shares=shares)

    def _twin(self, **changes: Any) -> "Sampler":
        """It has a curve of its own, and shares this one's count of fits."""
        twin = copy.copy(self)
        twin.work = replace(self.work, **changes)
        return twin

    def limited(self, most_fits: float, deadline: float = math.inf) -> "Sampler":
        """Return one that shares this one's fits, and stops sooner."""
        twin = copy.copy(self)
        twin.most_fits, twin.deadline = min(most_fits, self.most_fits), min(deadline, self.deadline)
        return twin

    def curve(self) -> LearningCurve:
        design = self._design
        own = sorted(key for key in self._used if key[0] == design)
        family = model_family(self.work.experiment.estimator)
        return LearningCurve(
            self.draws, self.work.target, family, tuple(self._used[k] for k in own)
        )

    def add(self, counts: Mapping[int, int]) -> bool:
        """Bring each size up to its count of draws, if the budget has them all. Tell if it did."""
        asked = [[size for size in counts if counts[size] > n] for n in range(max(counts.values()))]
        wanted = {number: self._lacking(number, sizes) for number, sizes in enumerate(asked)}
        if self.fits + sum(map(len, wanted.values())) > self.most_fits:
            return False
        self._run(wanted)
        return not any(self._lacking(number, sizes) for number, sizes in enumerate(asked))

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
        design = self._design
        return sorted(size for size in sizes if (design, size, number) not in self._used)

    def _run(
        self, wanted: dict[int, list[int]], essential: dict[int, list[int]] | None = None
    ) -> None:
        design, full_score, tasks = self._design, self.curve().top_score, []
        for number, sizes in wanted.items():
            for key in self._known.keys() & {(design, size, number) for size in sizes}:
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
                self._used[design, fit.size, fit.number] = fit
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
