"""The least sample size for a clinical prediction model.

The criteria are those of Riley and others, *Statistics in Medicine* 38 (2019), parts I and II.
"""

import math
from bisect import bisect_left
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import expit, ndtri, stdtrit, xlogy

from sureness._core.checks import check_count, is_number
from sureness._core.errors import InputError, refusal
from sureness._core.rows import FloatArray
from sureness.entropy.result import ClinicalSize, SizeCriterion

MOST_PARAMETERS = 100_000
MOST_ROWS = 2**50
SHRINKAGE = 0.9
# How far the apparent R² may exceed the true one, and the overall risk be off.
MARGIN = 0.05
MEAN_MARGIN = 0.1
# The residual degrees of freedom, plus one, that give the residual spread within 10%.
SPREAD_ROWS = 234

_SHRINKS = "The effects need shrinking by at most 10%"
_OPTIMISM = "The apparent R² is at most 0.05 too high"


def for_two_classes(parameters: Any, r2: Any, auc: Any, prevalence: Any) -> ClinicalSize:
    parameters = check_count("parameters", parameters, most=MOST_PARAMETERS)
    prevalence = _share("prevalence", prevalence)
    most = _cox_snell(_entropy(prevalence))
    if (r2 is None) == (auc is None):
        raise refusal(
            "Say how well such a model does, from earlier work, with one of `--r2|r2` (Cox-Snell) "
            "and `--auc|auc`. With nothing to go by, Riley and others suggest an R² of 15% of its "
            "maximum, which here is {r2}.",
            r2=f"{0.15 * most:.3g}",
        )
    if auc is not None:
        r2 = r2_of_auc(_share("auc", auc, low=0.5), prevalence)
    if _share("r2", r2) >= most:
        raise InputError(
            f"With a prevalence of {prevalence:.3g}, a Cox-Snell R² is below {most:.3g}; got "
            f"{r2!r}. If that is Nagelkerke's, multiply it by {most:.3g}."
        )

    def shrinking_to(factor: float) -> int:
        return _up(parameters / ((factor - 1) * math.log1p(-r2 / factor)))

    risk = _up((1.96 / MARGIN) ** 2 * prevalence * (1 - prevalence))
    criteria = (
        SizeCriterion("shrinkage", _SHRINKS, shrinking_to(SHRINKAGE)),
        SizeCriterion("optimism", _OPTIMISM, shrinking_to(r2 / (r2 + MARGIN * most))),
        SizeCriterion("risk", "The overall risk is known within 0.05", risk),
    )
    rows = max(criterion.rows for criterion in criteria)
    return ClinicalSize(
        rows=rows,
        criteria=criteria,
        parameters=parameters,
        r2=float(r2),
        auc=None if auc is None else float(auc),
        prevalence=prevalence,
        events=_up(rows * prevalence),
        events_per_parameter=rows * prevalence / parameters,
    )


def for_a_number(parameters: Any, r2: Any, pilot: FloatArray | None) -> ClinicalSize:
    """Without a `pilot`, or where its mean may be 0, a tenth of the mean is no margin."""
    p = check_count("parameters", parameters, most=MOST_PARAMETERS)
    if r2 is None:
        raise refusal("Say what adjusted R² such a model reaches in earlier work, with `--r2|r2`.")
    r2 = _share("r2", r2)

    def shrinks_little(rows: int) -> bool:
        apparent = (r2 * (rows - p - 1) + p) / (rows - 1)
        return 1 + (p - 2) / (rows * math.log1p(-apparent)) >= SHRINKAGE

    # With hardly more rows than parameters the apparent R² nears 1, where the formula is no guide.
    criteria = [
        SizeCriterion("shrinkage", _SHRINKS, _fewest(shrinks_little, 2 * p + 2)),
        SizeCriterion("optimism", _OPTIMISM, _up(1 + p * (1 - r2) / MARGIN)),
        SizeCriterion("spread", "The residuals' spread is known within 10%", SPREAD_ROWS + p),
    ]
    if pilot is not None and abs(pilot.mean()) > 2 * pilot.std() / math.sqrt(len(pilot)):
        residual, allowed = pilot.std(ddof=1) * math.sqrt(1 - r2), MEAN_MARGIN * abs(pilot.mean())
        rows = _fewest(lambda n: stdtrit(n - p - 1, 0.975) * residual <= allowed * n**0.5, p + 2)
        criteria.append(SizeCriterion("mean", "The mean is known within 10%", rows))
    rows = max(criterion.rows for criterion in criteria)
    return ClinicalSize(rows=rows, criteria=tuple(criteria), parameters=p, r2=r2)


def r2_of_auc(auc: float, prevalence: float) -> float:
    """Return the Cox-Snell R² of a score that is normal, with one spread, in both classes.

    Examples
    --------
    >>> round(r2_of_auc(0.81, 0.77), 2)
    0.21
    """
    gap = math.sqrt(2) * ndtri(auc)
    points, weights = np.polynomial.hermite_e.hermegauss(100)
    left = 0.0
    for share, centre in ((prevalence, gap / 2), (1 - prevalence, -gap / 2)):
        risks = expit(gap * (centre + points) + math.log(prevalence / (1 - prevalence)))
        left += share * np.average(_entropy(risks), weights=weights)
    return _cox_snell(_entropy(prevalence) - left)


def _entropy(risk: Any) -> Any:
    return -xlogy(risk, risk) - xlogy(1 - risk, 1 - risk)


def _cox_snell(information: float) -> float:
    """Return the R² of a model that gains this many nats a row."""
    return -math.expm1(-2 * information)


def _share(name: str, value: Any, low: float = 0) -> float:
    if not (is_number(value) and low + 1e-6 <= value < 1):
        raise InputError(f"{name} must be above {low:g} and below 1; got {value!r}.")
    return float(value)


def _up(rows: float) -> int:
    return math.ceil(round(rows, 9))


def _fewest(suffices: Callable[[int], bool], least: int) -> int:
    return least + bisect_left(range(least, MOST_ROWS), True, key=suffices)
