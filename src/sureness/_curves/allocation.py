"""Where to spend a plan's fits, so that its curve is sharp where the chance is crossed."""

import math
from itertools import chain, repeat

from sureness._curves.chance_curve import SUREST, ChanceCurve
from sureness._curves.chances import LOW_CHANCE, SMALL_SHARE, Simulation
from sureness._curves.curve import FEWEST_DRAWS, LearningCurve
from sureness._curves.draws import FOLDS
from sureness._curves.sampler import Sampler
from sureness._curves.verdict import (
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
    sampler.add_weighted()
    for size in sampler.draws.halvings[4:]:
        if not _reaching(curve, parts, curve.fits[0].size, min(LOW_CHANCE, assurance)):
            break
        if not sampler.add({size: FOLDS}):
            break
        curve = sampler.curve()
    for aim in chain([assurance, 0.5], repeat(assurance)):
        chances = _reaching(curve, parts, SMALL_SHARE * curve.top.size, aim)
        if not _add_near(sampler, curve, chances and chances.rows_for(aim)):
            break
        curve = sampler.curve()
    return sampler.curve()


def _reaching(
    curve: LearningCurve, parts: list[int] | None, rows: float, chance: float
) -> ChanceCurve | None:
    """Return the chances, unless they are under `chance` with these measured `rows`."""
    each = []
    for own in [curve] if parts is None else map(curve.of_part, parts):
        each.append(Simulation(own, forecast=False).chances)
        if math.prod(chances.at(rows) / (1 - SUREST) for chances in each) < chance:
            return None
    return ChanceCurve.of_all(each)


def _add_near(sampler: Sampler, curve: LearningCurve, rows: int | None) -> bool:
    """Add fits around `rows`, or for a forecast. Return whether there may be more."""

    def count(size: int) -> int:
        return len(curve.by_size[size].fits) if size in curve.by_size else 0

    grid = sampler.draws.grid
    if rows is None:
        sizes = [grid[step] for step in LARGE_STEPS if step < len(grid)]
        return sampler.add(dict.fromkeys(sizes, count(sizes[1]) + FOLDS))
    sizes = grid[grid.index(min(size for size in grid if size >= rows)) :][:2]
    more = min(FITS_AT_A_SIZE, int(sampler.most_fits - sampler.fits) // len(sizes))
    return more > 0 and sampler.add({size: count(size) + more for size in sizes})
