"""`evolve`, and the checks of data and options that `sweep` shares."""

import logging
import math
import time
from collections.abc import Iterator, Mapping
from copy import copy
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np

from sureness._core.checks import is_count
from sureness._core.containers import as_pandas, column_names
from sureness._core.entropy import suggested_rows
from sureness._core.errors import InputError
from sureness._core.metrics import Metric
from sureness._core.notices import Notice
from sureness._core.options import LeakOptions, takes
from sureness._core.problem import Problem
from sureness._core.rows import FloatArray, IntArray, Rows
from sureness._core.sample import SAMPLE_ROWS, DataSummary, RowSample
from sureness._core.text import counted, listed, suggestion
from sureness._engine.caught import caught_warnings
from sureness._engine.engine import Engine
from sureness._engine.fitter import Fitted
from sureness._engine.splits import held_out_split, make_fold
from sureness._io.columns import with_calendar
from sureness.gp.critical import critical_points
from sureness.gp.estimators import SymbolicClassifier, SymbolicRegressor
from sureness.gp.features import Feature, encode, read_features
from sureness.gp.formula import Formula
from sureness.gp.result import EvolveResult, FittedCurve, FrontFormula, History

# On this many rows a run of the usual length takes about half a minute a core.
_MANY_ROWS = 50_000
_SHARED = (
    "test",
    "groups",
    "sample_weight",
    "scoring",
    "random_state",
    "progress",
    *LeakOptions.__annotations__,
)


@takes(_SHARED, others=True)
def evolve(
    X: Any, y: Any, *, task: str | None = None, train_size: int | float = 0.7, **options: Any
) -> EvolveResult:
    """Evolve a formula on training rows, and score it once on rows that the run never saw.

    Parameters
    ----------
    X : array or frame
        Nothing is scaled. A missing number becomes its column's median, and each category a
        column of 0 and 1 such as `town=Leeds`.
    y : array-like
    task : {"classification", "regression"}, optional
        By default it is guessed from `y`, as for a file.
    train_size : int or float
        Without `test`, the rows or share of X to train on. The others are the test rows.
    {shared}
    **options
        Parameters of `SymbolicRegressor` or `SymbolicClassifier`. Their `loss` steers the run,
        and `scoring` doesn't. With a budget and no `generations`, it runs until that is spent.

    Returns
    -------
    EvolveResult

    Raises
    ------
    Interrupted
        On Ctrl-C: a `KeyboardInterrupt` whose `result` holds the best formula so far.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"mass": range(1, 41), "speed": [1, 2, 3, 4, 5] * 8})
    >>> result = evolve(X, X["mass"] * X["speed"] ** 2 / 2, cases=10, random_state=0)
    >>> round(result.test_score, 6)
    1.0
    """
    shared = {name: options.pop(name) for name in _SHARED if name in options}
    if options.get("max_seconds") is not None or options.get("max_evaluations") is not None:
        options.setdefault("generations", None)
    problem = table_problem(X, y, task, shared)
    with Engine(shared) as engine:
        model = new_model(problem.task, options).set_params(random_state=engine.seed)
        return engine.finish(_evolved(model, problem, train_size, engine))


def table_problem(X: Any, y: Any, task: str | None, options: Mapping[str, Any]) -> Problem:
    problem = Problem.of(X, y, options, task=task).as_table().with_features(with_calendar)
    if problem.rows.y.ndim != 1:
        raise InputError(f"A formula predicts one label; y has {problem.rows.y.shape[1]} columns.")
    return problem


def new_model(task: str, options: dict[str, Any]) -> SymbolicRegressor | SymbolicClassifier:
    model = SymbolicRegressor() if task == "regression" else SymbolicClassifier()
    known = model.get_params()
    if unknown := [name for name in options if name not in known]:
        raise InputError(f"There is no option {listed(unknown)}.{suggestion(unknown[0], known)}")
    return model.set_params(**options)


def _evolved(model: Any, problem: Problem, train_size: Any, engine: Engine) -> EvolveResult:
    fold = make_fold(problem, held_out_split(problem, train_size, engine.seed))
    encoded, features = encode(fold.pool.X)
    train = fold.pool.with_features(encoded)
    # Where X has no column names, those of the test rows mean nothing.
    X_test = fold.test.X if column_names(fold.pool.X) else np.asarray(as_pandas(fold.test.X))
    held_out = fold.test.with_features(read_features(X_test, features, range(len(features))))
    on_all_rows = (model.cases, model.case_sampling) == (None, "fresh")
    if len(train) >= _MANY_ROWS and on_all_rows and not model._is_fitted_search():
        logging.getLogger("sureness").info(
            f"Scoring every program on all {len(train):,} training rows. Adaptive case sampling "
            "is many times quicker."
        )
    started = time.perf_counter()
    total = model.generations if is_count(model.generations) else None  # the fit refuses the rest
    engine.progress.begin("Breeding generations", total)
    with engine.until_interrupted():
        model._fit(train.X, train.y, train.weight, engine.progress.advance)
    if not hasattr(model, "formula_"):
        raise KeyboardInterrupt
    seconds = time.perf_counter() - started
    formula = _in_columns(model.formula_, features)
    case_rows = None if model.case_rows_ is None else fold.positions[model.case_rows_]
    one_input = problem.task == "regression" and len(features) == 1
    result = EvolveResult(
        data=DataSummary.of(problem),
        sample=RowSample.of(problem, case_rows),
        expression=str(formula),
        rules=formula.rules(),
        formula=formula.to_json(),
        size=formula.size,
        scoring=problem.metric.name,
        train_rows=len(train),
        test_rows=len(held_out),
        train_score=problem.metric.of_model(model, train),
        test_score=problem.metric.of_model(model, held_out),
        undefined_rows=int(np.isnan(model.formula_.evaluate(held_out.X)).sum()),
        loss=model.loss,
        error=model.error_,
        population_size=int(model.population_size),
        case_sampling=model.case_sampling,
        entropy_rows=suggested_rows(train.truth, discrete=train.classes is not None),
        history=History(**model.history_),
        node_evaluations=model.node_evaluations_,
        seconds=seconds,
        stopped_by=model.stopped_by_,
        seed=engine.seed,
        search=model.search_,
        front=tuple(_front(model, features, problem.metric, held_out)),
        choosing_rows=model._choosing_rows,
        case_rows=case_rows,
        curve=_curve(model, features[0].name, train) if one_input else None,
    )
    return result._warned((*problem.notices(), *_notices(result, formula.columns)))


def _in_columns(formula: Formula, features: tuple[Feature, ...]) -> Formula:
    """Make a formula of the encoded columns one of the table's own."""
    pairs = zip(features, formula._features, strict=True)
    described = (msgspec.structs.replace(f, boolean=seen.boolean) for f, seen in pairs)
    return replace(formula, _features=tuple(described))


def _front(
    model: Any, features: tuple[Feature, ...], metric: Metric, test: Rows
) -> Iterator[FrontFormula]:
    members = zip(model.front_, model.front_errors_.tolist(), model._choosing_errors, strict=True)
    for member, error, choosing_error in members:
        formula, twin = _in_columns(member, features), copy(model)
        twin.formula_ = member
        with caught_warnings():  # as that a constant guess has no precision
            test_score = Fitted(twin).score(test, metric)
        yield FrontFormula(
            size=formula.size,
            expression=str(formula),
            latex=formula.to_latex(),
            error=error,
            choosing_error=None if math.isnan(choosing_error) else choosing_error,
            chosen=member is model.formula_,
            formula=formula.to_json(),
            test_score=test_score,
        )


def _notices(result: EvolveResult, columns: tuple[str, ...]) -> Iterator[Notice]:
    if result.undefined_rows:
        yield Notice.of(
            "undefined-rows",
            "On {rows} the formula overflows or divides by zero, and a typical training value "
            "stood in for it.",
            rows=counted(result.undefined_rows, "test row"),
        )
    if not columns:
        yield Notice.of("constant", "No formula did clearly better than a constant guess.")
    if result.case_sampling != "fresh" and result.history.cases[0] >= result.breeding_rows:
        yield Notice.of(
            "sampling-unused",
            "Every generation used all {rows}, so {sampling} sampling had no effect.[ Ask for "
            "fewer cases.]",
            rows=counted(result.breeding_rows, "training row"),
            sampling=result.case_sampling,
        )


def _curve(model: Any, column: str, train: Rows) -> FittedCurve:
    x: FloatArray = train.X[:, 0]
    cases: IntArray = np.empty(0, np.intp) if model.case_rows_ is None else model.case_rows_
    drawn = np.arange(len(x))
    if len(x) > SAMPLE_ROWS:
        rng, half = np.random.default_rng(0), SAMPLE_ROWS // 2
        drawn = np.union1d(rng.permutation(cases)[:half], rng.choice(drawn, half, replace=False))
    drawn = drawn[np.argsort(x[drawn], kind="stable")]
    critical = critical_points(x, train.truth) if model.case_sampling == "critical" else {}
    return FittedCurve(
        column=column,
        x=x[drawn],
        y=train.truth[drawn],
        fitted=model.predict(train.X[drawn]),
        case=np.isin(drawn, cases),
        critical={kind: np.flatnonzero(np.isin(drawn, rows)) for kind, rows in critical.items()},
    )
