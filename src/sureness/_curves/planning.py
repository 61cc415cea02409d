"""Which fits to make for a plan, and the verdict that they support."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from sureness._core.bounds import sign_test_size
from sureness._curves.chances import SMALL_SHARE, SUREST, ChanceCurve, Outcomes
from sureness._curves.families import model_family
from sureness._curves.grid import SIZES_PER_DOUBLING, geometric_sizes
from sureness._curves.groups import count_groups
from sureness._curves.plan import Chance
from sureness._curves.plan_fits import FOLDS, PlanFit, PlanTask, PlanWork

MOST_FITS = 200
FEWEST_ROWS = 12
FEWEST_DRAWS = 3
FITS_AT_A_SIZE = 15
# The large sizes, in steps of the grid down from the largest, that a forecast rests on.
LARGE_STEPS = (0, 1, 2, 3, 4, 6, 9)
LOW_CHANCE = 0.1
# Two plans are apart if they still are when each has moved this many errors towards the other.
LEAD_ERRORS = 1.28

RunFits = Callable[[Sequence[PlanTask]], Iterable[PlanFit]]


class Planner:
    """Brackets the size with few fits, and spends the rest near it.

    `run` makes the fits that it has time for. Each round depends only on the fits before it.
    """

    def __init__(self, work: PlanWork, run: RunFits, assurance: float, most_fits: int) -> None:
        folds, self._family = work.folds, model_family(work.estimator)
        self._folds, self._target, self._run = folds, work.target, run
        self._assurance, self.fits_left = assurance, most_fits
        problem, largest = folds.problem, folds.largest
        smallest = max(len(problem.class_counts), 4)
        if problem.groups is not None:
            smallest = max(smallest, len(problem.groups) // (problem.groups.max() + 1))
        self._grid = geometric_sizes(min(smallest, largest), largest)[::-1].tolist()
        self._coarse = [self._grid[0], *sorted(filter(self._is_doubling, self._grid[1:]))[::-1]]
        self._full_score: float | None = None
        self._latest_outcomes: Outcomes | None = None
        self.fits: dict[tuple[int, int], PlanFit] = {}

    def _is_doubling(self, size: int) -> bool:
        return round(SIZES_PER_DOUBLING * math.log2(self._grid[0] / size)) % SIZES_PER_DOUBLING == 0

    def largest_fits(self) -> list[PlanFit]:
        """Return a fit of the largest size for each fold, with which every plan starts."""
        if self._obstacle() is None:
            self._draw(self._coarse[:1], FOLDS)
        return [self.fits[key] for key in sorted(self.fits) if key[0] == self._grid[0]][:FOLDS]

    def _obstacle(self) -> str | None:
        if self._folds.groups < sign_test_size(1 - self._assurance):
            return "too-few-groups"
        return "too-few-rows" if self._grid[0] < FEWEST_ROWS or len(self._coarse) < 3 else None

    def findings(self) -> dict[str, Any]:
        """Return the fields of a `Plan` that the fits decide."""
        if obstacle := self._obstacle():
            return self._without_curve(obstacle)
        self.largest_fits()
        scored = [fit.values[-1] for fit in self.fits.values() if np.isfinite(fit.values).all()]
        if len(scored) < FEWEST_DRAWS:
            if len(self.fits) < FOLDS:
                return self._without_curve("out-of-budget")
            failed = sum(math.isnan(fit.values[-1]) for fit in self.fits.values())
            return self._without_curve("failed-fits" if failed == FOLDS else "too-few-rows")
        self._full_score = float(np.mean(scored))
        if not self._draw(self._coarse[1:4], FOLDS):
            return self._without_curve("out-of-budget")
        outcomes = self._outcomes()
        if not outcomes.knows_error:
            return self._without_curve("too-few-rows")
        if not self._lack_of_signal(outcomes):
            self._refine()
        return self._verdict(self._outcomes())

    def _refine(self) -> None:
        for size in self._coarse[4:]:
            smallest = min(fit.size for fit in self.fits.values())
            hopeless = self._outcomes().curve().at(smallest) < min(0.1, self._assurance)
            if hopeless or not self._draw([size], FOLDS):
                break
        aims = iter([self._assurance, 0.5])
        while self._spend_near(next(aims, self._assurance)):
            pass

    def _spend_near(self, chance: float) -> bool:
        """Add fits where the chance is thought to be crossed. Return whether there may be more."""
        rows = self._outcomes().curve().rows_for(chance) or math.inf
        if rows > SMALL_SHARE * self._grid[0]:
            sizes = [self._grid[step] for step in LARGE_STEPS if step < len(self._grid)]
            return self._draw(sizes, self._count(sizes[1]) + FOLDS)
        above = min(size for size in self._grid if size >= rows)
        sizes = self._grid[self._grid.index(above) :][:2]
        more = min(FITS_AT_A_SIZE, self.fits_left // len(sizes))
        return more > 0 and all(self._draw([size], self._count(size) + more) for size in sizes)

    def _count(self, size: int) -> int:
        return sum(known == size for known, _ in self.fits)

    def _draw(self, sizes: list[int], count: int) -> bool:
        """Bring each size up to `count` fits, if there are enough left. Return whether it did."""
        wanted = [(size, n) for n in range(count) for size in sizes if (size, n) not in self.fits]
        if len(wanted) > self.fits_left:
            return False
        self.fits_left -= len(wanted)
        for fit in self._run(
            [PlanTask(*key, self._full_score, self._folds.newest) for key in wanted]
        ):
            self.fits[fit.size, fit.number] = fit
            self._latest_outcomes = None
        return all(key in self.fits for key in wanted)

    def _outcomes(self) -> Outcomes:
        if self._latest_outcomes is None:
            self._latest_outcomes = Outcomes(
                list(self.fits.values()), self._folds, self._target, self._family
            )
        return self._latest_outcomes

    def _guess(self) -> Any:
        guesses = [fit.guess for fit in self.fits.values() if fit.guess is not None]
        return np.ma.masked_invalid(guesses).mean(axis=0).filled(np.nan)

    def _lack_of_signal(self, outcomes: Outcomes) -> str | None:
        reason = self._target.lack_of_signal(outcomes.top_values, outcomes.top_error, self._guess())
        return "extreme-labels" if reason and len(self._folds.problem.extremes) else reason

    def _without_curve(self, reason: str) -> dict[str, Any]:
        rows = len(self._folds.problem.rows)
        settling = _rough(max(4 * rows, 100)) if reason == "too-few-rows" else None
        return {"verdict": "cannot-tell", "reason": reason, "settling_rows": settling}

    def _in_whole_groups(self, rows: int | None) -> int | None:
        """Round up to groups of the mean size, since each fit was given whole groups."""
        at_hand, groups = len(self._folds.problem.rows), count_groups(self._folds.problem)
        if rows is None or groups is None:
            return rows
        return math.ceil(rows * groups / at_hand) * at_hand // groups

    def _verdict(self, outcomes: Outcomes) -> dict[str, Any]:
        at_hand, guess = len(self._folds.problem.rows), float(self._guess()[-1])
        found: dict[str, Any] = {
            "measured_rows": self._grid[0],
            "full_score": outcomes.full_score,
            "guess_score": guess if math.isfinite(guess) else None,
        }
        if reason := self._lack_of_signal(outcomes):
            return found | {"verdict": "no-signal", "reason": reason}
        # The curve that is stored, at whole sizes, is the one that the answers are read from.
        exact = outcomes.curve()
        last = outcomes.last_size
        sizes = np.union1d(geometric_sizes(max(int(exact.sizes[0]), 1), last, 6), [at_hand, last])
        # Fewer rows than were ever fitted may be too few to fit at all.
        fitted = min(fit.size for fit in self.fits.values() if fit.error is None)
        sizes = np.union1d(sizes, [fitted - 1, fitted])
        curve = ChanceCurve(sizes, np.where(sizes < fitted, SUREST, exact.at(sizes).round(4)))
        rows = self._in_whole_groups(curve.rows_for(self._assurance))
        found |= {
            "rows": rows,
            "even_odds_rows": self._in_whole_groups(curve.rows_for(0.5)),
            "chances": tuple(map(Chance, sizes.tolist(), curve.chances.tolist())),
        }
        # The share of the draws that pass is itself known only so well.
        slack = LEAD_ERRORS * math.sqrt(self._assurance * (1 - self._assurance) / 60)
        for name, sign in (("fewest_rows", 1), ("most_rows", -1)):
            chance = min(max(self._assurance - sign * slack, 0.01), 0.99)
            found[name] = outcomes.curve(sign * LEAD_ERRORS).rows_for(chance)
        if rows is not None:
            return found | {"verdict": "enough" if rows <= at_hand else "collect"}
        if outcomes.forecasts and curve.chances[-1] < LOW_CHANCE:
            return found | {"verdict": "unlikely"}
        return found | {"verdict": "cannot-tell", "settling_rows": _rough(outcomes.settling_rows())}


def _rough(rows: int) -> int:
    """Keep two digits, which is all that a guide is good for."""
    return round(rows, 2 - len(str(rows)))
