"""From a study's draws to the curves that a forecast rests on, and what may mislead in them."""

import math
import time
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from sureness._core.bounds import sign_test_size
from sureness._core.errors import InputError
from sureness._core.metrics import Metric
from sureness._core.notices import Notice
from sureness._core.problem import Problem
from sureness._core.rows import FloatArray, IntArray
from sureness._core.text import counted
from sureness._curves.draws import LEAST_SIZES, CurveWork, DrawTask, MeasuredDraw
from sureness._curves.families import model_family, score_family
from sureness._curves.grid import Curves, at_last_size, error_from_test_rows, on_grid
from sureness._curves.groups import effective_groups, too_few_groups
from sureness._engine.engine import Engine
from sureness._engine.experiment import Experiment
from sureness._engine.fit_notices import about_warnings, failed_fits
from sureness._engine.runs import mean_of


def _tested_rows(experiment: Experiment, draws: Sequence[MeasuredDraw]) -> IntArray:
    """Return the different rows that these draws were tested on."""
    problem = experiment.problem
    if problem.test is not None:
        return np.arange(len(problem.test))
    tested = np.zeros(len(problem.rows), dtype=bool)
    for split in {draw.split for draw in draws}:
        tested[experiment.splits.split(problem, split).test] = True
    return np.flatnonzero(tested)


def measure_draws(
    work: CurveWork,
    runs: int,
    engine: Engine,
    known: Sequence[MeasuredDraw],
    record: Callable[[MeasuredDraw], None],
    deadline: float,
    most_fits: float,
) -> list[MeasuredDraw]:
    """Return `runs` draws on each split, or those that the budget and Ctrl-C allow.

    `most_fits` must allow one. The deadline never refuses the first, but leaves it few sizes. Those
    `known` from a journal are not measured again.
    """
    splits = range(work.experiment.splits.count)
    wanted = [(split, number) for split in splits for number in range(runs)]
    if work.experiment.problem.times is not None:
        wanted.reverse()  # the latest periods say most about the next
    if math.isfinite(most_fits):
        costs = np.cumsum([work.fits_of(split) for split, _ in wanted])
        del wanted[costs.searchsorted(most_fits, side="right") :]
    draws = {(draw.split, draw.number): draw for draw in known}
    tasks = [DrawTask(*key, deadline, key == wanted[0]) for key in wanted if key not in draws]
    with engine.until_interrupted():
        title = "Measuring learning curves"
        for task, draw in engine.map(title, CurveWork.draw, work, tasks, first_alone=True):
            if draw is not None:
                draws[task.split, task.number] = draw
                hurried = task.needed and time.time() > deadline
                # A failure may be gone on resuming.
                if math.isfinite(draw.scores[-1]) and not hurried:
                    record(draw)
    if not draws:
        raise KeyboardInterrupt
    if len(draws) < len(splits) * runs and not engine.interrupted:
        template = (
            "The budget allowed {done} of {wanted}. Fewer curves make the forecast less sure."
        )
        wanted_draws = counted(len(splits) * runs, "draw")
        engine.warn([Notice.of("out-of-budget", template, done=len(draws), wanted=wanted_draws)])
    return [draws[key] for key in sorted(draws)]


def check_groups(problem: Problem, tested: IntArray) -> float:
    """Return the effective groups among the tested rows, if they can show a 90% interval."""
    groups = effective_groups(problem, tested)
    if groups < sign_test_size(0.05):
        assert problem.groups is not None
        why = too_few_groups(len(np.unique(problem.groups[tested])), 0.05)
        raise InputError(f"There is no forecast: {why}")
    return groups


def gather(work: CurveWork, draws: Sequence[MeasuredDraw]) -> Curves:
    """Keep the draws that reach the grid's end, at the sizes from which they all have scores."""
    scores = on_grid(draws, work.grid)
    complete = np.isfinite(scores[:, -1])
    if not complete.any():
        raise work.experiment.fit_error(draws[0].split, draws[0].error)
    tested = _tested_rows(work.experiment, draws)
    kept = [draw for draw, whole in zip(draws, complete, strict=True) if whole]
    shared = np.isfinite(scores[complete]).all(axis=0)
    sizes, scores = work.grid[shared], scores[complete][:, shared]
    measured = np.median([np.isfinite(draw.scores).sum() for draw in kept])
    if min(len(sizes), measured) < LEAST_SIZES:
        raise InputError(_too_short(work, kept, int(min(len(sizes), measured))))
    if len({draw.split for draw in kept}) == 1 and not any(len(d.test_errors) for d in kept):
        raise InputError(
            "The test rows are too few, or all of one group, to say how sure a score is. Give "
            "more of them, or use several splits."
        )
    floor, ceiling = score_range(work.metric, scores)
    return Curves(
        sizes=sizes,
        scores=scores,
        test_error=error_from_test_rows(kept, scores[:, -1], len(tested)),
        tested_rows=len(tested),
        tested_groups=check_groups(work.experiment.problem, tested),
        training_scores=at_last_size(finite_mean([d.training_score for d in kept]), len(sizes)),
        guess=finite_mean([draw.baseline for draw in draws]),
        ceiling=ceiling,
        floor=floor,
        model_family=model_family(work.experiment.estimator),
        score_family=score_family(work.metric.name),
    )


def finite_mean(values: Sequence[float]) -> float | None:
    return mean_of([value for value in values if math.isfinite(value)])


def _too_short(work: CurveWork, draws: Sequence[MeasuredDraw], sizes: int) -> str:
    error = next((draw.error for draw in draws if draw.error), None)
    cause = (
        ""
        if work.experiment.problem.groups is None
        else " Groups are added whole, so more are needed."
    )
    return (
        f"A forecast needs scores at {LEAST_SIZES} sizes or more, and the "
        f"{counted(work.grid[-1], 'training row')} gave {sizes}.{cause}"
        + (f" Smaller fits failed with {error}" if error else "")
    )


def score_range(metric: Metric, scores: FloatArray) -> tuple[float, float]:
    """Return the score's range. A user's scorer is held to a usual one that it hasn't left."""
    if math.isfinite(metric.highest):
        return metric.lowest, metric.highest
    highest = scores.max()
    return metric.lowest, 0.0 if highest <= 0 else 1.0 if highest <= 1 else math.inf


def troubles(draws: Sequence[MeasuredDraw], pool_rows: float = math.inf) -> Iterator[Notice]:
    """Turn the estimator's many failures and warnings into one message each."""
    # Failing below every size that could be fitted only means too few rows, which is expected.
    failing = [
        d for d in draws if not np.isfinite(d.scores[np.isfinite(d.scores).argmax() :]).all()
    ]
    if failing:
        yield failed_fits(
            f"{len(failing):,} of {counted(len(draws), 'draw')}",
            ". They count as misses of a target, and the mean curve does without them",
            [draw.error for draw in failing],
        )
    yield from about_warnings([text for draw in draws for text in draw.notices], "draw")
    largest = max(int(draw.sizes[-1]) for draw in draws)
    if largest > 1.5 * pool_rows:
        yield Notice.of(
            "uneven-pools",
            "The splits' pools hold from {least} to {most} rows, and the mean curve ends at the "
            "smallest. Splits of a more even size would forecast from further on.",
            least=f"{pool_rows:,}",
            most=f"{largest:,}",
        )
