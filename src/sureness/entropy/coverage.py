"""How much of a data set a run sees when each generation draws fresh cases.

A row escapes one draw of k of the N rows with probability 1 - k/N, and draws are independent,
so after t of them the expected share seen is 1 - (1 - k/N)^t.
"""

import math
from typing import Any

from sureness._core.checks import check_count, is_number
from sureness._core.errors import InputError

# Absorbs rounding in logarithms, so that an exact answer isn't pushed up to the next integer.
_SLACK = 1e-9


def expected_coverage(cases: int, rows: int, generations: int) -> float:
    """Return the expected share of `rows` seen after `generations` draws of `cases` rows each.

    Examples
    --------
    >>> round(expected_coverage(5, 128, 40), 4)
    0.7969
    """
    _check_cases(cases, rows)
    check_count("generations", generations, least=0)
    if cases == rows:
        return float(generations > 0)
    return abs(math.expm1(generations * math.log1p(-cases / rows)))


def generations_for_coverage(coverage: float, cases: int, rows: int) -> int:
    """Return the fewest generations whose expected coverage reaches `coverage`.

    Examples
    --------
    >>> generations_for_coverage(0.8, 5, 128)
    41
    """
    _check_cases(cases, rows)
    _check_coverage(coverage)
    if cases == rows:
        return 1
    return max(1, math.ceil(math.log1p(-coverage) / math.log1p(-cases / rows) - _SLACK))


def cases_for_coverage(coverage: float, rows: int, generations: int) -> int:
    """Return the fewest cases a generation whose expected coverage reaches `coverage` in time.

    Examples
    --------
    >>> cases_for_coverage(0.95, 128, 20)
    18
    """
    check_count("rows", rows)
    check_count("generations", generations)
    _check_coverage(coverage)
    return max(1, math.ceil(-rows * math.expm1(math.log1p(-coverage) / generations) - _SLACK))


def _check_cases(cases: int, rows: int) -> None:
    check_count("rows", rows)
    check_count("cases", cases)
    if cases > rows:
        raise InputError(f"cases must be at most the {rows:,} rows; got {cases:,}.")


def _check_coverage(coverage: Any) -> None:
    if not is_number(coverage) or not 0 < coverage < 1:
        raise InputError(
            f"coverage must be a share above 0 and below 1, such as 0.95; got {coverage!r}."
        )
