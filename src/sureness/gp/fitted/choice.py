"""Turn the sums that were found into tidy formulas, and choose one on rows that bred none."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from sureness._core.rows import Array, FloatArray
from sureness.gp import primitives as op
from sureness.gp.fitted.algebra import Algebra, Sum, constant, lone, plus, scaled
from sureness.gp.fitted.archive import surcharge
from sureness.gp.fitted.frames import LOGARITHM, terms_of
from sureness.gp.fitted.island import Found
from sureness.gp.fitted.lines import forward_selection
from sureness.gp.fitted.observations import Observations
from sureness.gp.fitted.search import EXACT
from sureness.gp.fitted.tidying import Tidier, algebra_for, probe_columns
from sureness.gp.front import Member
from sureness.gp.interpreter import outputs_of
from sureness.gp.settings import USUAL_MAX_SIZE, EvolutionSettings

_MOST_COLUMNS_IN_A_LINE = 50
# A larger one only mimics an exponential, with absurd constants.
_LARGEST_EXPONENT = 20
# In ranges of the label.
_FURTHEST = 2
_MOST_FITTED_ROWS = 50_000
# A longer formula wins if it is better on the choosing rows by this many standard errors, or if it
# is better there at all and each extra node raises twice the log-likelihood by this much.
_STANDARD_ERRORS, _EVIDENCE_PER_NODE = 2.0, 3.5
# No formula is chosen that explains this much less of the variance than a straight line.
_BEHIND_A_LINE = 0.005
_FREEDOM_PER_NODE = 0.5


@dataclass(frozen=True, eq=False)
class _Candidate:
    """`program` is fitted to all rows. The errors are those of its fit to the breeding rows."""

    program: Array
    constants: int
    breeding_error: float
    choosing_misses: FloatArray
    straight: bool

    @property
    def length(self) -> int:
        exponents = self.program["number"][self.program["code"] == op.RAISE]
        return len(self.program) + surcharge(self.program) + 2 * int((2 * exponents % 1 > 0).sum())


def chosen_front(
    found: Iterable[Found],
    rows: Observations,
    settings: EvolutionSettings,
    rng: np.random.Generator,
) -> tuple[list[Member], Member]:
    """Return the candidates with their errors on all rows, and the one chosen."""
    (breeding, choosing), probes = rows.split(), probe_columns(rows, rng)
    algebra = algebra_for(probes)
    first, final = (Tidier(part[:_MOST_FITTED_ROWS], algebra) for part in (breeding, rows))
    floor = EXACT * rows.variance + 1e-28 * rows.mean(rows.y**2) + 1e-300
    candidates: dict[bytes, _Candidate] = {}
    for terms, straight in _sums(found, first.rows, algebra, floor):
        try:
            fit = first.fit(terms)
            last = final.meant(algebra.read(fit.program))
            program = final.rounded(last)
            if algebra.has_pole(algebra.read(program)) or not _fits(program, straight, settings):
                continue
        except (ArithmeticError, ValueError):  # it has no value on some row
            continue
        misses = choosing.squared_misses(fit.program) if len(choosing) else np.empty(0)
        if np.isfinite(misses).all() and np.isfinite(rows.outputs(program)).all():
            error = max(fit.squares / first.rows.weights.sum(), floor)
            if not straight and _runs_wild(program, error, rows, probes):
                continue
            candidate = _Candidate(program, len(last.free), error, misses, straight)
            candidates.setdefault(program.tobytes(), candidate)
    ordered = sorted(candidates.values(), key=lambda c: (c.length, c.breeding_error))
    members = [
        Member(
            c.program,
            rows.mean(rows.squared_misses(c.program)),
            choosing.mean(c.choosing_misses) if len(choosing) else math.nan,
        )
        for c in ordered
    ]
    return members, members[_choose(ordered, members, rows, choosing, floor)]


def _fits(program: Array, straight: bool, settings: EvolutionSettings) -> bool:
    if (program["number"][program["code"] == op.RAISE] > _LARGEST_EXPONENT).any():
        return False
    if straight and settings.max_size >= USUAL_MAX_SIZE:
        return True
    return len(program) <= settings.max_size + 4 and program[-1]["height"] <= settings.max_depth + 2


def _runs_wild(program: Array, error: float, rows: Observations, probes: FloatArray) -> bool:
    """Whether it strays far beyond the labels on the probes. A closer fit is trusted further."""
    reach = np.abs(outputs_of(program, probes) - rows.mean(rows.y)).max()
    return not reach * error <= np.ptp(rows.y) * max(rows.variance, _FURTHEST * error)


def _sums(
    found: Iterable[Found], rows: Observations, algebra: Algebra, floor: float
) -> Iterator[tuple[Sum, bool]]:
    """Yield the lines, and the sums that beat all clearly shorter ones."""
    lines = forward_selection(rows, _MOST_COLUMNS_IN_A_LINE, least_evidence=1.0)
    for columns, (intercept, *slopes) in lines:
        if len(columns) < 7 or len(columns) % 4 == 0 or len(columns) == len(lines) - 1:
            pairs = zip(columns, slopes, strict=True)
            slanted = (scaled(lone(op.VARIABLE, column), float(b)) for column, b in pairs)
            yield plus(constant(float(intercept)), *slanted), True
    kept: list[Found] = []
    for one in sorted(found, key=lambda one: (one.size, one.error)):
        # Sizes are only estimates, so a sum in another frame must be well shorter to rule it out.
        rivals = (
            max(other.error, floor)
            for other in kept
            if other.framed.frame.power == one.framed.frame.power or other.size <= one.size - 4
        )
        if max(one.error, floor) < 0.99 * min(rivals, default=math.inf):
            kept.append(one)
    for one in kept:
        if not any(other.size <= one.size and other.error < 0.8 * one.error for other in kept):
            try:
                yield _sum_of(one, algebra), False
            except (ArithmeticError, ValueError):
                continue


def _sum_of(found: Found, algebra: Algebra) -> Sum:
    """Undo the frame."""
    frame = found.framed.frame
    logs = [lone(op.LN, lone(op.VARIABLE, column)) for column in frame.logs]
    parts = [constant(1.0), *logs, *map(algebra.read, terms_of(found.terms))]
    inner = plus(*map(scaled, parts, found.framed.coefficients(found.terms).tolist()))
    result = (
        algebra.exp(inner) if frame.power == LOGARITHM else algebra.power(inner, 1 / frame.power)
    )
    for column, exponent in frame.factor:
        result = algebra.times(result, lone(op.VARIABLE, column, exponent))
    return scaled(result, frame.sign)


def _choose(
    candidates: list[_Candidate],
    members: list[Member],
    rows: Observations,
    choosing: Observations,
    floor: float,
) -> int:
    """Return the place of the shortest candidate that no other beats."""
    count = len(rows)
    errors = np.maximum([member.error for member in members], floor)
    sizes = np.array([c.length for c in candidates])
    # Akaike's estimate of the error on new rows. A bred node was picked from many: it fits noise.
    freedom = np.array(
        [c.constants + _FREEDOM_PER_NODE * c.length * (not c.straight) for c in candidates]
    )
    expected = errors * np.exp(2 * freedom / count)
    priced = count * np.log(errors) + _EVIDENCE_PER_NODE * sizes
    if not len(choosing):
        return int(priced.argmin())
    misses = np.maximum([c.choosing_misses for c in candidates], floor) / (rows.variance + floor)
    misses *= choosing.weights / choosing.weights.mean()
    line = min((e for e, c in zip(expected, candidates, strict=True) if c.straight))
    best = int(misses.mean(axis=1).argmin())
    eligible = np.flatnonzero(expected <= line + _BEHIND_A_LINE * rows.variance).tolist()
    for place in eligible:
        leads = misses[place] - misses
        lead, spread = leads.mean(axis=1), leads.std(axis=1) / math.sqrt(len(choosing))
        clear = lead[best] > _STANDARD_ERRORS * spread[best] and errors[best] < errors[place]
        if not clear and not ((lead > 0) & (priced < priced[place])).any():
            return int(place)
    return int(min(eligible, key=lambda place: misses[place].mean()))
