"""Genetic programming as scikit-learn estimators."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from sureness._core.containers import as_pandas
from sureness._core.errors import InputError
from sureness._core.problem import checked_weights
from sureness._core.rows import Array, FloatArray, IntArray
from sureness._core.streams import root_seed
from sureness.gp.evolution import Evolved, run_evolution
from sureness.gp.features import Feature
from sureness.gp.finishing import class_formula, number_formula, regression_formula
from sureness.gp.fitted.run import run_fitted_search
from sureness.gp.formula import Formula
from sureness.gp.front import front_around
from sureness.gp.losses import CLASSIFICATION_LOSSES, REGRESSION_LOSSES
from sureness.gp.settings import EvolutionSettings, check_settings
from sureness.gp.training_data import is_boolean, training_data

_SHARED_DOC = """
    Parameters
    ----------
    search : {"auto", "fitted", "plain"}, default="auto"
        "fitted" breeds the terms of a sum, fits every constant, and returns the shortest formula
        within noise of the best, tidied. "plain" is the paper's genetic programming. "auto" is
        fitted for a number, unless an option asks for what only plain does: a change to
        `terminals`, `score_every`, `parsimony`, `loss`, `linear_scaling` or anything from
        `selection` to `init_depth`; a sampling other than fresh or adaptive; or functions outside
        "scientific" and abs. For a number, only "plain" breeds on once the fit is exact.
    population_size : int, default=1000
        In the fitted search, it sets the work of a generation.
    generations : int or None, default=50
        Counting the first, random one. None runs until a budget is spent.
    functions : str or list of str, default="auto"
        Any of add, sub, mul, div, pdiv (1 where the divisor is 0), square, sqrt and log (of the
        absolute value), exp, expneg, sin, cos, abs, min, max, le, ge, and, or, xor, not and if;
        or the sets "arithmetic", "scientific", "piecewise", "logic", "paper-boolean", "paper-car"
        and "paper-benchmark".
    terminals : str or list of str, default="auto"
        Any of variable (x), constant (i), scaled (i*x), shifted (x + i) and power (abs(x)**i),
        with i drawn from (-5, 5), and centred (w*(x - c), with w and c drawn to suit the column's
        units); or the set "paper-benchmark". "auto" is variable, constant and centred, or
        variable alone for logic on columns of 0 and 1.
    cases : int, float, "entropy", "all" or None, default=None
        Rows that a generation is scored on: a count, a share, or what `sureness.estimate`
        suggests. None is all rows, unless `case_sampling` is changed: then it is the estimate,
        and for adaptive sampling a start at the estimate or at 256 rows, whichever is less. In
        the fitted search, fresh sampling then starts at 64 rows, doubled when they prove too few.
    case_sampling : {"fresh", "fixed", "critical", "informed", "adaptive"}, default="fresh"
        New random rows each generation; one random set; a curve's changes of trend and
        concavity, filled evenly (one input only); rows that the population tells apart; or fresh
        rows whose number grows while the champion does worse on the others.
    score_every : int or "auto", default="auto"
        Score the champion on all rows every this many generations. "auto" keeps that near 2% of
        the work.
    selection : {"tournament", "lexicase", "epsilon-lexicase"}, default="tournament"
    tournament_size : int, default=10
    crossover, mutation : float, default=0.6 and 0.3
        Shares of the children made by subtree crossover and by subtree mutation. The others are
        copies with one of their numbers nudged.
    elitism : int, default=1
        How many of the best programs pass unchanged to the next generation.
    init_depth : (int, int), default=(2, 4)
        The depths over which the first generation is ramped. A lone terminal has depth 0.
    max_depth, max_size : int, default=12 and 40
        Limits on every program, at most 60 and 2,000. Linear scaling adds up to 4 nodes.
        A straight line may be longer, unless `max_size` is lowered.
    parsimony : float, default=0.001 for a number and 0 for classes
        Tournaments compare `error * (1 + parsimony * size)`. Above 0, lexicase takes the shortest
        of programs that behave alike. Error rates often tie, and then it shrinks programs early.
    {own}
    max_evaluations, max_seconds : float or None, default=None
        Budgets in node evaluations and in seconds. The first generation always finishes.
    n_jobs : int or None, default=None
        Threads, of which the fitted search uses two. The result doesn't depend on their number.
    random_state : int, Generator, RandomState or None, default=None

    Attributes
    ----------
    expression_ : str
        The formula in the columns' names.
    formula_ : Formula
        The formula as an object, to save or to export to SymPy.
    error_ : float
        The formula's loss on all the training rows.
    front_ : list of Formula
        The best formula of each size that beats all shorter ones, shortest first. `formula_` is
        among them.
    front_errors_ : ndarray
        The loss of each on all the training rows.
    search_ : {"fitted", "plain"}
    history_ : dict of arrays
        For each `generation`: the number of `cases`; the champion's `sample_error`, its `error`
        on all rows (NaN where not scored) and its `size`; the distinct rows `seen` as cases and
        the `node_evaluations`, both so far.
    node_evaluations_ : int
        The nodes of the programs scored, times their rows, in the search and in every check of it.
        Tidying the fitted search's front is not counted, and comes on top of a budget.
    case_rows_ : ndarray or None
        The positions of fixed or critical cases.
    stopped_by_ : {"generations", "exact", "max_evaluations", "max_seconds", "interrupt"}
"""


@dataclass(kw_only=True, eq=False, repr=False)
class _SymbolicModel(BaseEstimator):
    search: str = "auto"
    population_size: int = 1000
    generations: int | None = 50
    functions: str | Sequence[str] = "auto"
    terminals: str | Sequence[str] = "auto"
    cases: int | float | str | None = None
    case_sampling: str = "fresh"
    score_every: int | str = "auto"
    selection: str = "tournament"
    tournament_size: int = 10
    crossover: float = 0.6
    mutation: float = 0.3
    elitism: int = 1
    init_depth: tuple[int, int] = (2, 4)
    max_depth: int = 12
    max_size: int = 40
    parsimony: float
    loss: str
    linear_scaling: bool = True
    max_evaluations: float | None = None
    max_seconds: float | None = None
    n_jobs: int | None = None
    random_state: Any = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Evolve a formula for `y` from the columns of `X`. On Ctrl-C the best so far is kept.

        A row counts in the loss by its `sample_weight`, and one of weight 0 is left out.
        """
        if is_classifier(self) and y is not None:  # the verbs have settled that for themselves
            check_classification_targets(as_pandas(y))
        return self._fit(X, y, sample_weight, lambda: None)

    def _keep(self, outcome: Evolved, formula_of: Callable[[Array], Formula]) -> None:
        self.error_ = outcome.error
        self.history_ = outcome.history
        self.node_evaluations_ = outcome.node_evaluations
        self.case_rows_: IntArray | None = outcome.case_rows
        self.stopped_by_ = outcome.stopped_by
        self._choosing_rows = outcome.choosing_rows
        # A plain program's size changes as its scaling is written out.
        formulas = {}
        for member in outcome.front:
            formula = formula_of(member.program)
            formulas[id(formula._program)] = formula, member._replace(program=formula._program)
            if member.program is outcome.program:
                self.formula_, chosen = formulas[id(formula._program)]
        front = front_around(chosen, [member for _, member in formulas.values()])
        self.front_ = [formulas[id(member.program)][0] for member in front]
        self.front_errors_ = np.array([member.error for member in front])
        self._choosing_errors = [member.choosing_error for member in front]

    def _fit(self, X: Any, y: Any, weights: Any, each_generation: Callable[[], None]) -> Self:
        numeric = {} if is_classifier(self) else {"y_numeric": True}
        X, y = validate_data(self, as_pandas(X), as_pandas(y), dtype="numeric", **numeric)
        weights, used = checked_weights(weights, X, "sample_weight"), None
        if weights is not None:
            used = np.flatnonzero(weights)
            X, y, weights = X[used], y[used], weights[used] / weights.max()
            weights = None if (weights == 1).all() else weights / weights.mean()
        self._learn(X, y, weights, each_generation)
        if used is not None and self.case_rows_ is not None:
            self.case_rows_ = used[self.case_rows_]
        if self.stopped_by_ == "interrupt":
            raise KeyboardInterrupt
        return self

    def _is_fitted_search(self) -> bool:
        return False

    def _features(self) -> list[Feature]:
        names = getattr(self, "feature_names_in_", [f"x{i}" for i in range(self.n_features_in_)])
        return [Feature(str(name)) for name in names]

    def _values(self, X: Any) -> FloatArray:
        check_is_fitted(self, "formula_")
        X = validate_data(self, as_pandas(X), reset=False, dtype="numeric")
        return self.formula_._encoded_values(X)

    @property
    def expression_(self) -> str:
        check_is_fitted(self, "formula_")
        return str(self.formula_)


@dataclass(kw_only=True, eq=False, repr=False)
class SymbolicRegressor(RegressorMixin, _SymbolicModel):
    """Find a formula for a number by genetic programming, on all rows or a few at a time.

    Give it columns in their own units. `functions="auto"` is "scientific".
    {shared}
    Examples
    --------
    >>> from sureness.gp import SymbolicRegressor
    >>> X = [[a, b] for a in range(1, 9) for b in range(1, 9)]
    >>> model = SymbolicRegressor(random_state=0).fit(X, [2.5 * a / b + 1 for a, b in X])
    >>> model.expression_
    '2.5*x0/x1 + 1'
    """

    parsimony: float = 0.001
    loss: str = "mse"

    def _settings(self) -> EvolutionSettings:
        given = self.get_params()
        return check_settings(given, losses=REGRESSION_LOSSES, usual_functions="scientific")

    def _is_fitted_search(self) -> bool:
        return self._settings().fitted

    def _learn(
        self, X: Array, y: Array, weights: FloatArray | None, each_generation: Callable[[], None]
    ) -> None:
        settings = self._settings()
        training = training_data(X, y.astype(np.float64, copy=False), weights, 0, settings)
        run = training, settings, root_seed(self.random_state), each_generation
        outcome = run_fitted_search(X, *run) if settings.fitted else run_evolution(*run)
        finish = number_formula if settings.fitted else regression_formula
        self._keep(outcome, partial(finish, cases=training.floats, features=self._features()))
        self.search_ = "fitted" if settings.fitted else "plain"

    def predict(self, X: Any) -> FloatArray:
        """Return the formula's values, or its `fallback` where it has none."""
        return self._values(X)


@dataclass(kw_only=True, eq=False, repr=False)
class SymbolicClassifier(ClassifierMixin, _SymbolicModel):
    """Find a formula whose value tells the class, by genetic programming.

    Each class gets an interval of the formula's values: `formula_.rules()` lists them.
    `functions="auto"` is "logic" for two classes and columns of 0 and 1, and else "piecewise".
    {shared}
    Examples
    --------
    >>> from itertools import product
    >>> from sureness.gp import SymbolicClassifier
    >>> X = list(product([0, 1], repeat=4))
    >>> model = SymbolicClassifier(random_state=0).fit(X, [a & b | c for a, b, c, _ in X])
    >>> model.formula_.to_sympy()
    x2 | (x0 & x1)
    """

    parsimony: float = 0.0
    loss: str = "errors"

    def _learn(
        self, X: Array, y: Array, weights: FloatArray | None, each_generation: Callable[[], None]
    ) -> None:
        classes, truth = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            raise InputError("y has only one class; at least two are needed.")
        usual = "logic" if len(classes) == 2 and is_boolean(X) else "piecewise"
        settings = check_settings(
            self.get_params(), losses=CLASSIFICATION_LOSSES, usual_functions=usual
        )
        training = training_data(X, truth.astype(np.float64), weights, len(classes), settings)
        outcome = run_evolution(training, settings, root_seed(self.random_state), each_generation)
        self.classes_, self.search_ = classes, "plain"
        labels = [c if isinstance(c, str | int | float) else str(c) for c in classes.tolist()]
        features = self._features()
        self._keep(
            outcome, lambda program: class_formula(program, training.floats, features, labels)
        )
        self._labels = labels

    @property
    def _order(self) -> IntArray:
        """The place in `classes_` of the class of each of the formula's intervals."""
        return np.array([self._labels.index(label) for label in self.formula_.classes])

    def predict(self, X: Any) -> Array:
        """Return the class whose interval holds each row's value."""
        values = self._values(X)
        return self.classes_[self._order[np.searchsorted(self.formula_.cuts, values)]]

    def decision_function(self, X: Any) -> FloatArray:
        """Return how far inside each class's interval a row's value lies; outside is negative.

        With two classes there is one number per row, which is positive for the second.
        """
        values = self._values(X)[:, np.newaxis]
        cuts = np.array(self.formula_.cuts)
        if len(cuts):
            # An interval is open below, so its first value is the float after the cut.
            above = values - np.append(-np.inf, np.nextafter(cuts, np.inf))
            inside = np.minimum(above, np.append(cuts, np.inf) - values)
            inside[inside == 0] = np.finfo(float).tiny
        else:
            inside = np.ones_like(values)
        margins = np.repeat(-np.abs(inside).max(axis=1, keepdims=True), len(self.classes_), axis=1)
        margins[:, self._order] = inside
        return margins[:, 1] if len(self.classes_) == 2 else margins


_OWN_DOC = {
    SymbolicRegressor: """loss : {"mse", "mae"}, default="mse"
        The mean squared or mean absolute error.
    linear_scaling : bool, default=True
        Score each program after the least-squares line from its outputs to the label.""",
    SymbolicClassifier: """loss : {"errors", "balanced"}, default="errors"
        The share of rows that are wrong, or its mean over the classes.
    linear_scaling : bool, default=True
        Fit each program's class intervals to its outputs, by linear discriminant analysis. If
        False, and always for logic on 0 and 1, a value means the nearest class index.""",
}
for _model, _own in _OWN_DOC.items():
    _shared = _SHARED_DOC.replace("{own}", _own)
    _model.__doc__ = (
        (_model.__doc__ or "").replace("    {shared}", _shared).replace("{shared}", _shared)
    )
