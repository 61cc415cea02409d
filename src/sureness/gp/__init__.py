"""Genetic programming that learns from few fitness cases.

A population of formulas is bred for low error. Scoring is nearly all of the work, so each
generation can be scored on a sample of the rows, while all rows judge the winner.
"""

from sureness.gp.api import evolve
from sureness.gp.convergence import sweep
from sureness.gp.estimators import SymbolicClassifier, SymbolicRegressor
from sureness.gp.formula import Formula
from sureness.gp.result import EvolveResult, SweepResult

__all__ = [
    "EvolveResult",
    "Formula",
    "SweepResult",
    "SymbolicClassifier",
    "SymbolicRegressor",
    "evolve",
    "sweep",
]
