"""`measure` and `compare`."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import Any, Unpack

import numpy as np

from sureness._core.errors import InputError, refusal
from sureness._core.estimators import estimator_name
from sureness._core.metrics import make_metric
from sureness._core.options import SharedOptions, takes
from sureness._core.parts import BY_CLASS, Parts, split_off_parts
from sureness._core.problem import Problem
from sureness._engine.as_estimator import as_estimator, as_estimators
from sureness._engine.engine import Engine
from sureness._engine.own_models.command import CommandModel, many_runs
from sureness._engine.resuming import problem_to_resume
from sureness._engine.splits import TRAIN_SIZE
from sureness._measure.result import ComparisonResult, MeasureResult
from sureness._measure.settings import Observer, SearchSettings
from sureness._measure.study import Study

# On one class's rows, each of these is its recall.
_MEANS_OF_RECALLS = (None, "accuracy", "balanced_accuracy", "recall", "recall_macro")
_OF_THE_SEARCH = "direction step sampling runs min_rows patience schedule observe"


@takes(SharedOptions.__annotations__)
def measure(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    target: Any = "auto",
    assurance: float | None = 0.9,
    plan_only: bool | None = None,
    price: float | str | Mapping[Any, float | str] | None = None,
    by: Any = None,
    direction: str = "add",
    step: int | float | None = None,
    sampling: str = "stratified",
    splits: Any = 20,
    runs: int = 5,
    train_size: Any = TRAIN_SIZE,
    min_rows: int | float | None = None,
    patience: int = 1,
    schedule: str = "linear",
    curves: bool = False,
    fast: bool = True,
    observe: Observer | None = None,
    **options: Unpack[SharedOptions],
) -> MeasureResult:
    """Find how many randomly collected rows to plan on, for a model to reach a target.

    `result.plan` is the answer, from at most 200 fits, or a dozen where they are dear. The search
    of the Model Sureness paper follows as evidence, and the options from `direction` to `observe`
    shape only that.

    There, each run puts a split's training pool in order, fits on growing (or shrinking) prefixes
    of it, and stops on the split's test rows. Pool rows that the run never used then audit it.
    `preprocess` is fitted once on each pool.

    Parameters
    ----------
    estimator : scikit-learn estimator or pipeline, or a function
        Cloned for every fit, and seeded wherever its `random_state` is None. A function is
        `train(X, y)`, and returns a function from rows to classes, probabilities or numbers.
    X : array, frame, sparse matrix, list, tensor or data set
        Reaches the estimator in the same container.
    y : array-like
    target : "auto", float, str, criterion or function
        A score; "full-0.01" for one relative to the whole pool's; anything from
        `sureness.criteria` or its printed form; or `function(model, y_true, y_pred)`. "auto" is
        0.95 where the mean full-pool score reaches it, else "full-0.01"; and never a target
        that a constant guess meets.
    assurance : float or None
        The chance with which the plan's rows meet the target on new data. None makes no plan.
    plan_only : bool, optional
        Stop after the plan. By default it does where trainings are dear: for a function, a command,
        or 100,000 rows.
    price : float, str or dict, optional
        What one more row costs, such as 0.4 or "€0.40". With `by`, a dict gives it by a part's
        name, and under None for the other parts.
    by : "class", column name or array-like, optional
        Hold each class, or each site or source, to the target: see `result.parts`. A column that
        is named is no feature, unless it is in `keep`. With `test`, values come as a pair.
    direction : {"add", "remove"}
        Add rows until the target holds, or remove them while it does.
    step : int or float, optional
        Rows, or a share of the pool. By default 1% of the pool, but at most a tenth of the size.
    sampling : {"stratified", "random", "file"}
        The order of rows.
    splits : int, "auto" or scikit-learn splitter
        "auto" adds splits until the sureness is known within 0.01.
    runs : int
        Runs on each split.
    train_size : int, float or a list of them
        The pool's rows or share. Each of several sizes gets `splits` splits.
    min_rows : int or float, optional
        The size to start from, or to stop removing at.
    patience : int
        Passes in a row that end adding, or misses in a row that end removing.
    schedule : {"linear", "bisect"}
        "bisect" doubles and bisects: far fewer fits, and an approximate answer.
    curves : bool
        Keep every step's test and training score.
    fast : bool
        Use a fast path where the estimator has one.
    observe : function(step, previous), optional
        Gets each fit and the run's previous one as `sureness.criteria.Step`, and returns a dict
        for the run's `observations`.
    {shared}

    Returns
    -------
    MeasureResult

    Raises
    ------
    InputError
        For data or options that can't be used.
    FitError
        If no fit succeeds.
    Interrupted
        On Ctrl-C: a `KeyboardInterrupt` whose `result` holds the finished runs.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> result = measure(KNeighborsClassifier(3), X, y, target=0.85, random_state=0)
    >>> result.plan.verdict, result.plan.rows > result.rows_needed.mean
    ('enough', True)
    """
    settings = _settings(locals())
    estimator = as_estimator(estimator, y, target, options.get("scoring"))
    problem, chosen = _problem(X, y, by, options, [estimator])
    with Engine(options, [estimator]) as engine:
        study = Study(problem, {estimator_name(estimator): estimator}, settings, chosen, engine)
        return engine.finish(study.run()._first())


def compare(estimators: Mapping[str, Any], X: Any, y: Any, **options: Any) -> ComparisonResult:
    """Measure several models on the same splits and orders.

    Parameters
    ----------
    estimators : dict
        Estimators by name.
    X, y, **options
        As for `measure`. "auto" gives all models one target: 0.95 only if every full pool
        reaches it. `preprocess` may be a dict by model name.

    Returns
    -------
    ComparisonResult

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> models = {"1-NN": KNeighborsClassifier(1), "9-NN": KNeighborsClassifier(9)}
    >>> result = compare(models, *load_iris(return_X_y=True), target=0.85, random_state=0)
    >>> result.best
    '1-NN'
    """
    if not isinstance(estimators, Mapping) or not estimators:
        raise InputError(f"estimators must be a dict of estimators by name; got {estimators!r}.")
    call = inspect.signature(measure).bind(None, X, y, **options)
    call.apply_defaults()
    settings = _settings(call.arguments)
    estimators = as_estimators(estimators, y, settings.target, options.get("scoring"))
    if not settings.plan_only and any(isinstance(e, CommandModel) for e in estimators.values()):
        if settings.plan_only is False or settings.shapes_the_search or not settings.plans:
            raise many_runs("The paper's search")
        settings = replace(settings, plan_only=True)
    problem, chosen = _problem(X, y, settings.by, options, list(estimators.values()))
    with Engine(options, estimators.values()) as engine:
        return engine.finish(Study(problem, estimators, settings, chosen, engine).run())


def _settings(arguments: Mapping[str, Any]) -> SearchSettings:
    """A splitter serves the plan too, but a number of splits only the search."""
    usual = inspect.signature(measure).parameters
    names = _OF_THE_SEARCH.split() + ["splits"] * isinstance(arguments["splits"], int | str)
    return SearchSettings(
        **{
            field.name: arguments[field.name]
            for field in fields(SearchSettings)
            if field.name in usual
        },
        shapes_the_search=any(np.any(arguments[name] != usual[name].default) for name in names),
    )


def _problem(
    X: Any, y: Any, by: Any, options: Mapping[str, Any], estimators: Sequence[Any]
) -> tuple[Problem, Mapping[str, Any]]:
    """Return the problem with its parts, and the options as `by` leaves them."""
    if by is None:
        return problem_to_resume(X, y, options, estimators), options
    if options.get("time") is not None:
        raise refusal("`--time|time` tests on later periods, so it can't be used with `--by|by`.")
    if not (isinstance(by, str) and by == BY_CLASS):
        X, test, values = split_off_parts(X, options.get("test"), by, options.get("keep"))
        problem = problem_to_resume(X, y, {**options, "test": test}, estimators)
        parts = Parts.of(values, problem.left_out.kept, problem.left_out.kept_test)
        return replace(problem, parts=parts), options
    problem = problem_to_resume(X, y, options, estimators)
    parts = Parts.of_classes(problem.rows, problem.test)
    if options.get("scoring") not in _MEANS_OF_RECALLS:
        raise refusal(
            "`--by class|by='class'` holds each class's recall to the target, so "
            "`--scoring|scoring` doesn't apply."
        )
    metric = make_metric("balanced_accuracy", problem.rows)
    return replace(problem, parts=parts, metric=metric), {**options, "scoring": metric.name}
