"""A verb's sentence on a spoiled pilot, and whether it is true.

Each verb gets a pilot with its default settings. Plain scikit-learn then puts the sentence to the
test on new subjects, with true labels and without the leaking columns.
"""

import warnings
from functools import cache, cached_property

import numpy as np
from sklearn.base import clone
from sklearn.metrics import get_scorer

import sureness
from benchmarks.spoiled_pilots import WAYS, wrong_labels

# With fewer new rows, their own luck would pass for false promises wherever the curve is flat.
NEW_ROWS, MOST_ROWS, FRESH_DRAWS = 20_000, 8_000, 5
# Pilots take turns at a target that a quarter of their rows reach, and one that takes twice theirs.
TARGET_ROWS = (0.25, 2)
ROUNDS, POOL_TIMES = 3, 5


class Pilot:
    """One pilot of a case, spoiled in one way. `X` and `y` are what the user has."""

    def __init__(self, way, case, number, times=1):
        self.way, self.case, self.number = WAYS[way], WAYS[way].cases[case], number
        self.names, self.rng = (way, case), np.random.default_rng([number, *(way + case).encode()])
        honest, y = self.way.collect(self.case.draw, times * self.case.rows, self.rng)
        self.X, rows = self.way.save(honest, y, self.rng)
        self.honest, self.y = honest[rows], y[rows]
        self.options = {"scoring": self.case.scoring, "random_state": number}

    @cached_property
    def new(self):
        return self.way.new(self.case.draw, NEW_ROWS, self.rng)

    @property
    def target(self):
        return targets(*self.names)[self.number % len(TARGET_ROWS)]

    def score(self, X, y, new=None):
        try:
            model = clone(self.case.model).fit(X, y)
            return get_scorer(self.case.scoring)(model, *(new or self.new))
        except ValueError:  # too few rows
            return -np.inf

    def score_of(self, positions, new=None):
        return self.score(self.honest[positions], self.y[positions], new)

    def fresh_scores(self, rows, draws, new=None):
        """Train on rows that are collected as the pilot's were."""
        drawn = (self.way.collect(self.case.draw, rows, self.rng) for _ in range(draws))
        return np.array([self.score(X, y, new) for X, y in drawn])

    @cached_property
    def labelled_alike(self):
        """New rows for a two-sided claim. Wrong labels hide a part of any score from the pilot."""
        noisy = self.way.collect is wrong_labels
        return wrong_labels(self.case.draw, NEW_ROWS, self.rng) if noisy else self.new


@cache
def targets(way, case):
    """Return the scores that 9 in 10 draws reach. Under drift, those that the past promises."""
    pilot = Pilot(way, case, 10**6)
    past = pilot.way.collect(pilot.case.draw, 10_000, pilot.rng) if "drift" in way else None
    sizes = (round(share * pilot.case.rows) for share in TARGET_ROWS)
    return [round(float(np.quantile(pilot.fresh_scores(n, 20, past), 0.1)), 3) for n in sizes]


def measure(pilot):
    """Each verb returns the share of its sentence's claims that are false, or None without one."""
    target = pilot.target
    plan = sureness.measure(
        pilot.case.model, pilot.X, pilot.y, target=target, plan_only=True, **pilot.options
    ).plan
    if plan.verdict == "unlikely":
        return np.mean(pilot.fresh_scores(MOST_ROWS, 2, pilot.labelled_alike) >= target)
    if plan.rows is None:
        return None
    return np.mean(pilot.fresh_scores(min(plan.rows, MOST_ROWS), FRESH_DRAWS) < target)


def forecast(pilot):
    result = sureness.forecast(pilot.case.model, pilot.X, pilot.y, **pilot.options)
    if result.drifts:  # its sentence says that it cannot tell
        return None
    tenfold = result.tenfold
    true = pilot.fresh_scores(tenfold.rows, 2, pilot.labelled_alike).mean()
    return not tenfold.low <= true <= tenfold.high


def select(pilot):
    """Its promise is for the rows at hand, so it gets more of them."""
    pilot = Pilot(*pilot.names, pilot.number, times=3)
    options = {"target": pilot.target, "assurance": 0.9, "suspects": False} | pilot.options
    result = sureness.select(pilot.case.model, pilot.X, pilot.y, **options)
    if not result.reached or result.verdict not in ("met", "probably met", "probably missed"):
        return None
    return pilot.score_of(result.subset) < pilot.target


def suggest(pilot):
    """The lower bound serves every target: it is false if `met` would be for any, at any look."""
    size, pilot = pilot.case.rows // 2, Pilot(*pilot.names, pilot.number, POOL_TIMES)
    y, audit_rows, false = np.full(len(pilot.y), np.nan), (), None
    for _ in range(ROUNDS + 1):
        result = sureness.suggest(
            pilot.case.model, pilot.X, y, size=size, audit_rows=audit_rows, **pilot.options
        )
        if result.interval is not None:
            false = false or result.interval[0] > pilot.score_of(result.training_rows)
        y[result.rows], audit_rows = pilot.y[result.rows], result.audit_rows
    return false


VERBS = {verb.__name__: verb for verb in (measure, forecast, select, suggest)}


def case_of(way, number):
    """Pilots take the cases in turn."""
    cases = list(WAYS[way].cases)
    return cases[number % len(cases)]


def outcome(verb, way, number):
    """Return the share of false claims of one pilot, or NaN."""
    with warnings.catch_warnings(action="ignore"):
        false = VERBS[verb](Pilot(way, case_of(way, number), number // len(WAYS[way].cases)))
    return np.nan if false is None else float(false)
