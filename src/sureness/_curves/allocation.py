"""Where to spend a plan's fits, so that its curve is sharp where the chance is crossed."""

from sureness._curves.chances import LOW_CHANCE, SMALL_SHARE, ChanceCurve, Simulation
from sureness._curves.curve import LearningCurve
from sureness._curves.draws import FOLDS
from sureness._curves.sampler import Sampler
from sureness._curves.verdict import (
    FEWEST_DRAWS,
    judged_parts,
    lack_of_rows,
    lack_of_signal,
    obstacle,
)

FITS_AT_A_SIZE = 15
# The large sizes, in steps of the grid down from the largest, that a forecast rests on.
LARGE_STEPS = (0, 1, 2, 3, 4, 6, 9)


def largest_fits(sampler: Sampler, assurance: float) -> LearningCurve:
    """Every plan starts with a fit of the largest size for each fold."""
    if not lack_of_rows(sampler.draws, assurance):
        sampler.add({sampler.draws.largest: FOLDS})
    return sampler.curve()


def sample_for_plan(sampler: Sampler, assurance: float) -> LearningCurve:
    """Bracket the size by halving it, and spend the other fits near where the chance is crossed.

    Each round depends only on the fits before it.
    """
    if len(largest_fits(sampler, assurance).top.scored) >= FEWEST_DRAWS:
        sampler.add(dict.fromkeys(sampler.draws.halvings[1:4], FOLDS))
    if obstacle(curve := sampler.curve(), assurance) or lack_of_signal(curve):
        return curve
    parts = None if curve.draws.problem.parts is None else list(judged_parts(curve, assurance))
    if parts == []:
        return curve
    for size in sampler.draws.halvings[4:]:
        hopeless = _chances(curve, parts).at(curve.fits[0].size) < min(LOW_CHANCE, assurance)
        if hopeless or not sampler.add({size: FOLDS}):
            break
        curve = sampler.curve()
    aims = iter([assurance, 0.5])
    while _add_near(sampler, curve, _chances(curve, parts).rows_for(next(aims, assurance))):
        curve = sampler.curve()
    return sampler.curve()


def _chances(curve: LearningCurve, parts: list[int] | None) -> ChanceCurve:
    """No forecast is needed: past a third of the rows, every crossing gets the same fits."""
    curves = [curve] if parts is None else map(curve.of_part, parts)
    return ChanceCurve.of_all([Simulation(each, forecast=False).chances() for each in curves])


def _add_near(sampler: Sampler, curve: LearningCurve, rows: int | None) -> bool:
    """Add fits around `rows`, or for a forecast. Return whether there may be more."""

    def count(size: int) -> int:
        return len(curve.by_size[size].fits) if size in curve.by_size else 0

    grid = sampler.draws.grid
    if rows is None or rows > SMALL_SHARE * grid[0]:
        sizes = [grid[step] for step in LARGE_STEPS if step < len(grid)]
        return sampler.add(dict.fromkeys(sizes, count(sizes[1]) + FOLDS))
    sizes = grid[grid.index(min(size for size in grid if size >= rows)) :][:2]
    more = min(FITS_AT_A_SIZE, int(sampler.most_fits - sampler.fits) // len(sizes))
    return more > 0 and sampler.add({size: count(size) + more for size in sizes})
