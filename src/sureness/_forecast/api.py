"""`forecast`."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, Unpack, overload

from sureness._core.checks import check_assurance, check_count, check_size, is_number
from sureness._core.errors import InputError
from sureness._core.estimators import estimator_name
from sureness._core.options import SharedOptions, takes
from sureness._core.price import Spending
from sureness._core.sample import FileSample
from sureness._engine.as_estimator import as_estimator, as_estimators
from sureness._engine.budget import check_not_money
from sureness._engine.engine import Engine
from sureness._engine.experiment import Experiment, preprocess_by_model
from sureness._engine.orders import NEWEST_FIRST, checked_sampling
from sureness._engine.resuming import problem_to_resume
from sureness._engine.splits import SplitPlan
from sureness._forecast.answers import sizes_wanted
from sureness._forecast.result import ForecastComparison, ForecastResult
from sureness._forecast.study import Forecasting, ForecastSettings
from sureness.criteria.builtin import Score
from sureness.criteria.targets import resolve_target, with_auto_score

DRAWS = 20
MOST_DRAWS = 10_000


class _Keywords(SharedOptions, total=False):
    target: Any
    at: int | float | Iterable[int | float]
    price: float | str | None
    spend: float | str | None
    assurance: float | None
    reliability: float
    sampling: str | None
    splits: Any
    runs: int | None
    train_size: int | float | None
    min_rows: int | float | None
    fast: bool


@overload
def forecast(
    estimator: Mapping[str, Any], X: Any, y: Any, **options: Unpack[_Keywords]
) -> ForecastComparison: ...
@overload
def forecast(estimator: Any, X: Any, y: Any, **options: Unpack[_Keywords]) -> ForecastResult: ...
@takes(SharedOptions.__annotations__)
def forecast(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    target: Any = None,
    at: int | float | Iterable[int | float] = (),
    price: float | str | None = None,
    spend: float | str | None = None,
    assurance: float | None = 0.9,
    reliability: float = 0.9,
    sampling: str | None = None,
    splits: Any = 20,
    runs: int | None = None,
    train_size: int | float | None = None,
    min_rows: int | float | None = None,
    fast: bool = True,
    **options: Unpack[SharedOptions],
) -> ForecastResult | ForecastComparison:
    """Say what more training rows, or a sum to spend on them, would bring, and with which model.

    Measures learning curves at sizes that grow by a quarter each, and continues their mean as
    thousands of real curves of its shape went on. Intervals are 90% intervals of the expected
    score on new rows. A `budget` in seconds or fits leaves out curves, and then sizes.

    Parameters
    ----------
    estimator : scikit-learn estimator or pipeline, function as for `measure`, or a dict by name
        Cloned for every fit, and seeded wherever its `random_state` is None. Several are fitted on
        the same rows, share the budget equally, and may each have a `preprocess`, in a dict.
    X : array, frame, sparse matrix or list
    y : array-like
    target : float, str or criterion, optional
        As for `measure`, whose plan `result.plan` then is.
    at : int, float or a list of them
        Sizes to forecast the score for. An int is training rows, and a float a multiple of the
        rows in X. By default 2, 4 and 10 times those rows.
    price : float or str, optional
        What one more row costs, such as 0.4 or "€0.40".
    spend : float or str, optional
        A sum for more rows at that price, such as 2000 or "€2,000". Without it, the answer is for
        ten times the rows.
    assurance : float or None
        The chance with which the plan's rows meet the target. None makes no plan.
    reliability : float
        The share of measured draws that must meet the target from `reliable_rows` on.
    sampling : {"stratified", "random", "file"}, optional
        The order of rows. With this or `train_size`, the curves are measured on random splits of
        their own. By default they are the plan's: rounds of five folds, with rows in random order.
    splits : int or scikit-learn splitter
    runs : int, optional
        Draws on each split. By default, enough to make 20 in all.
    train_size : int or float, optional
        The pool's rows or share.
    min_rows : int or float, optional
        Measure no size below this.
    fast : bool
        Use a fast path where the estimator has one.
    {shared}

    Returns
    -------
    ForecastResult, or ForecastComparison for a dict

    Raises
    ------
    InputError
        For data or options that can't be used, such as too few rows to draw a curve.
    FitError
        If no whole pool can be fitted.
    Interrupted
        On Ctrl-C after the first curve: a `KeyboardInterrupt` whose `result` rests on those so far.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> X, y = load_digits(return_X_y=True)
    >>> result = forecast(KNeighborsClassifier(3), X[::6], y[::6], at=1500, random_state=0)
    >>> result.pool_rows, result.predictions[0].score > result.full_score
    (240, True)
    >>> models = {"1-NN": KNeighborsClassifier(1), "25-NN": KNeighborsClassifier(25)}
    >>> result = forecast(models, X[::6], y[::6], price=0.5, spend=100, splits=5, random_state=0)
    >>> result.spend_rows, result.best
    (500, '1-NN')
    """
    several = isinstance(estimator, Mapping)
    if several:
        estimators = as_estimators(estimator, y, target, options.get("scoring"))
    else:
        estimator = as_estimator(estimator, y, target, options.get("scoring"))
        estimators = {estimator_name(estimator): estimator}
    if not estimators or len(set(map(str, estimators))) < len(estimators):
        raise InputError(f"A dict of estimators needs one name for each; got {estimator!r:.200}.")
    check_not_money(options.get("budget"), price)
    spending, models = Spending.of(price, spend), list(estimators.values())
    problem = problem_to_resume(X, y, options, models)
    FileSample.check_options(problem.rows.X, sampling, problem.times, spend=spend, price=price)
    wanted = sizes_wanted(at, len(problem.rows))
    order = checked_sampling("stratified" if sampling is None else sampling, problem)
    if not is_number(reliability) or not 0 < reliability <= 1:
        raise InputError(
            f"reliability must be a share above 0 and up to 1, such as 0.9; got {reliability!r}."
        )
    if isinstance(splits, str):
        raise InputError(f"splits must be a count or a scikit-learn splitter; got {splits!r}.")
    problem, chosen = with_auto_score(problem, target, options.get("scoring"), models)
    criterion = Score(0) if target is None else resolve_target(target, problem)
    with Engine(options, models) as engine:
        if engine.budget.model_bytes:
            raise InputError("A forecast's budget is in time or fits, not in a model's size.")
        pool = check_size("train_size", 0.8 if train_size is None else train_size)
        split_plan = SplitPlan.of(problem, splits, pool, engine.seed)
        settings = ForecastSettings(
            target=target,
            wanted=wanted,
            spending=spending,
            assurance=check_assurance(assurance),
            reliability=float(reliability),
            splits=splits,
            own_splits=not (train_size is None and sampling is None),
            runs=_runs(runs, split_plan, order),
            min_rows=min_rows,
            fast=fast,
        )
        preprocess = preprocess_by_model(options.get("preprocess"), estimators)
        experiments = [
            Experiment.of(
                str(name),
                model,
                preprocess[name],
                problem,
                split_plan,
                order,
                criterion=criterion,
                budget=engine.budget,
                fast=fast,
                once=True,
            )
            for name, model in estimators.items()
        ]
        if all(experiment.releases_gil for experiment in experiments):
            engine.workers.prefer_threads()
        engine.warn([*problem.notices(order), *chosen])
        comparison = Forecasting(experiments, settings, engine).run()
        return engine.finish(comparison if several else comparison.models[0])


def _runs(runs: int | None, plan: SplitPlan, sampling: str) -> int:
    if runs is None:  # in a fixed order, a split's draws would all be the same
        runs = 1 if sampling in ("file", NEWEST_FIRST) else math.ceil(DRAWS / plan.count)
    if check_count("runs", runs) * plan.count > MOST_DRAWS:
        raise InputError(
            f"A forecast has at most {MOST_DRAWS:,} runs; splits times runs is "
            f"{plan.count * runs:,}."
        )
    return int(runs)
