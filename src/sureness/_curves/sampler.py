"""The one way in which a learning curve's fits are made, within a budget and through a journal."""

import copy
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from sureness._core.notices import Notice
from sureness._core.rows import FloatArray, IntArray
from sureness._core.text import counted
from sureness._curves.curve import LEAST_SIZES, CurveFit, LearningCurve
from sureness._curves.draws import FOLDS, Draws
from sureness._curves.fitting import CurveWork, DrawTask
from sureness._curves.shape import model_family
from sureness._curves.sparse import SparseCurve
from sureness._engine.engine import Engine
from sureness._engine.fit_notices import about_warnings, failed_fits

# With fewer fits than this, all go to the curve itself.
FEWEST_TO_WEIGH = 40


def thinned(sizes: IntArray, count: int) -> IntArray:
    """Return `count` sizes of a grid from the largest down, each at least half of the next."""
    stride = int(np.clip(len(sizes) // count, 1, 3))
    return sizes[::-stride][:count][::-1]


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
    def trained(self) -> int:
        """The training rows of all its fits."""
        return sum(fit.rows or fit.size for fit in self._used.values() if not fit.repeats)

    @property
    def _design(self) -> tuple[bool, str]:
        return self.draws.newest is not None, self.work.variant

    def on_newest(self, newest: IntArray) -> "Sampler":
        """Return one that scores on these rows alone."""
        return self._twin(draws=replace(self.draws, splits=None, newest=newest))

    def with_last(self, parts: Iterable[int]) -> "Sampler":
        """Return one whose orders end with the rows of these parts."""
        return self._twin(draws=replace(self.draws, last=tuple(parts)))

    def uneven(self) -> "Sampler":
        """Return one whose orders each favour other parts."""
        return self._twin(draws=replace(self.draws, uneven=True))

    def alone(self, part: int) -> "Sampler":
        """Return one that has only this part's rows, to train and to score on."""
        problem = self.draws.problem.of_part(part)
        return self._twin(draws=Draws(problem, self.draws.seed, alone=part))

    def ranking(self) -> "Sampler":
        """Return one whose largest fits keep what chooses a cut-off."""
        return self._twin(ranks=True)

    def flagging(self, shares: FloatArray) -> "Sampler":
        """Return one whose models call these shares of the rows positive.

        A climb's begins with the models that were trained so far, unless a scorer needs those.
        """
        twin = self._twin(shares=shares)
        reuses = self.draws.climbs and not self.work.target.metric.needs_estimator
        for fit in self.curve().fits if reuses else ():
            self._used[twin._design, fit.size, fit.number] = twin.work.recut(fit)
        return twin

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
        own, weighted = (
            tuple(self._used[key] for key in sorted(k for k in self._used if k[0] == design))
            for design in (self._design, self._twin(weighted=True)._design)
        )
        kind = SparseCurve if self.draws.climbs else LearningCurve
        return kind(self.draws, self.work.target, self._family, own, weighted)

    @property
    def _family(self) -> str | None:
        return model_family(self.work.experiment.estimator)

    def add_weighted(self, count: int = FOLDS) -> None:
        """Show what a linear model's penalty hides, by largest fits whose rows weigh more."""
        is_linear = self._family == "linear" and self.draws.problem.times is None
        if is_linear and self.most_fits >= FEWEST_TO_WEIGH:
            self._twin(weighted=True).add({self.draws.largest: min(count, FOLDS)})

    def add(self, counts: Mapping[int, int]) -> bool:
        """Bring each size up to its count of draws, if the budget has them all. Tell if it did."""
        asked = [[size for size in counts if counts[size] > n] for n in range(max(counts.values()))]
        wanted = {number: self._lacking(number, sizes) for number, sizes in enumerate(asked)}
        if self.fits + sum(map(len, wanted.values())) > self.most_fits:
            return False
        self._run(wanted)
        return not any(self._lacking(number, sizes) for number, sizes in enumerate(asked))

    def add_each(self, sizes: Iterable[int], scored: int) -> None:
        """Fit each size in a new draw, and score it on so many rows."""
        wanted = {n: [size] for n, size in enumerate(sizes, len(self.curve().fits))}
        self._run(wanted, scored=scored)

    def known_size(self, number: int) -> int | None:
        """Return the size that a climb's draw has in the journal."""
        design = self._design
        return next((size for own, size, n in self._known if (own, n) == (design, number)), None)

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
        self,
        wanted: dict[int, list[int]],
        essential: dict[int, list[int]] | None = None,
        scored: int | None = None,
    ) -> None:
        design, full_score, tasks = self._design, self.curve().top_score, []
        for number, sizes in wanted.items():
            for key in self._known.keys() & {(design, size, number) for size in sizes}:
                self._used[key] = self._known[key]
            if new := self._lacking(number, sizes):
                needed = (essential or {}).get(number, ())
                stop = math.inf if needed else self.engine.deadline
                tasks.append(DrawTask(number, new, full_score, self.deadline, needed, scored, stop))
        left = self.most_fits - self.fits
        later = 0 if essential or math.isinf(left) else int(left) // 2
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
        where = f"{len(errors):,} of {counted(len(curve.by_draw), 'run')}"
        treatment = ". They count as misses of a target, and the mean curve does without them"
        if curve.draws.problem.times is not None:
            treatment = ". A period without a score is left out"
        yield failed_fits(where, treatment, errors)
    yield from about_warnings(warned, "run")
