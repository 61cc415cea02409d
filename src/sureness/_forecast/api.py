"""`forecast`."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from sureness._core.checks import (
    check_count,
    check_size,
    is_number,
    rows_of,
)
from sureness._core.errors import InputError
from sureness._core.estimators import estimator_name
from sureness._core.methods import library_versions
from sureness._core.options import SharedOptions, takes
from sureness._core.price import checked_price
from sureness._core.problem import Problem
from sureness._core.rows import IntArray
from sureness._core.sample import DataSummary
from sureness._core.text import counted
from sureness._curves.draws import CurveWork, MeasuredDraw, least_sizes, thinned
from sureness._curves.grid import geometric_sizes, passing_shares
from sureness._curves.measuring import check_groups, gather, measure_draws, troubles
from sureness._engine.budget import check_not_money
from sureness._engine.engine import Engine
from sureness._engine.experiment import Experiment
from sureness._engine.fingerprint import study_of
from sureness._engine.fit_notices import about_target
from sureness._engine.orders import NEWEST_FIRST, checked_sampling
from sureness._engine.prefix.check_on_data import path_holds
from sureness._engine.resuming import problem_to_resume
from sureness._engine.splits import SplitPlan
from sureness._forecast import answers
from sureness._forecast.newest import basis_of
from sureness._forecast.result import Draw, ForecastResult, MeanCurve
from sureness.criteria.base import TOLERANCE, Criterion, needs_estimator
from sureness.criteria.targets import (
    AUTO_SCORE,
    as_argument,
    is_auto,
    resolve_target,
    with_auto_score,
)

DRAWS = 20
MOST_DRAWS = 10_000
HALVINGS = 60
LEAST_POOL = 16
# A budget of fits thins the sizes before it leaves fewer curves than this.
FEWEST_DRAWS = 3


@takes(SharedOptions.__annotations__)
def forecast(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    target: Any = None,
    at: int | float | Iterable[int | float] = (),
    price: float | str | None = None,
    reliability: float = 0.9,
    sampling: str = "stratified",
    splits: Any = 20,
    runs: int | None = None,
    train_size: int | float = 0.8,
    min_rows: int | float | None = None,
    fast: bool = True,
    **options: Unpack[SharedOptions],
) -> ForecastResult:
    """Say whether more training rows would help a model, and how much.

    Measures learning curves at sizes that grow by a quarter each, and continues their mean as
    thousands of real curves of its shape went on. Intervals are 90% intervals of the expected
    score on new rows. A `budget` in seconds or fits leaves out curves, and then sizes.

    Parameters
    ----------
    estimator : scikit-learn estimator or pipeline
        Cloned for every fit, and seeded wherever its `random_state` is None.
    X : array, frame, sparse matrix or list
    y : array-like
    target : float, str or criterion, optional
        As for `measure`. Any target is judged inside the data. A score, or a margin such as
        "full+0.01", is also forecast beyond it.
    at : int, float or a list of them
        Sizes to forecast the score for. An int is training rows, and a float a multiple of the
        rows in X. By default 2, 4 and 10 times those rows.
    price : float or str, optional
        What one more row costs, such as 0.4 or "€0.40".
    reliability : float
        The share of draws that must meet the target from `reliable_rows` on.
    sampling : {"stratified", "random", "file"}
        The order of rows.
    splits : int or scikit-learn splitter
    runs : int, optional
        Draws on each split. By default, enough to make 20 in all.
    train_size : int or float
        The pool's rows or share.
    min_rows : int or float, optional
        Measure no size below this.
    fast : bool
        Use a fast path where the estimator has one.
    {shared}

    Returns
    -------
    ForecastResult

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
    """
    problem = problem_to_resume(X, y, options, [estimator])
    wanted = answers.sizes_wanted(at, len(problem.rows))
    amount, currency = checked_price(price)
    check_not_money(options.get("budget"), price)
    sampling = checked_sampling(sampling, problem)
    if not is_number(reliability) or not 0 < reliability <= 1:
        raise InputError(
            f"reliability must be a share above 0 and up to 1, such as 0.9; got {reliability!r}."
        )
    if isinstance(splits, str):
        raise InputError(f"splits must be a count or a scikit-learn splitter; got {splits!r}.")
    problem, chosen = with_auto_score(problem, target, options.get("scoring"), [estimator])
    # What "auto" means depends on scores yet to be measured, so both of its meanings are judged.
    meanings = () if target is None else (None, AUTO_SCORE) if is_auto(target) else (None,)
    criteria = tuple(
        resolve_target(target, problem, score)
        for score in meanings
        if score is None or score <= problem.metric.highest
    )
    with Engine(options) as engine:
        if engine.budget.model_bytes:
            raise InputError("A forecast's budget is in time or fits, not in a model's size.")
        plan = SplitPlan.of(problem, splits, check_size("train_size", train_size), engine.seed)
        runs = _runs(runs, plan, sampling)
        preprocess, confident = options.get("preprocess"), any(c.needs_model for c in criteria)
        experiment = Experiment(
            name=estimator_name(estimator),
            estimator=estimator,
            preprocess=preprocess,
            problem=problem,
            splits=plan,
            sampling=sampling,
            fast=fast
            and not any(map(needs_estimator, criteria))
            and path_holds(
                estimator,
                preprocess,
                problem.rows,
                problem.metric,
                engine.budget,
                confident=confident,
            ),
            confident=confident,
            predict=any(criterion.needs_predictions for criterion in criteria),
        )
        if experiment.releases_gil:
            engine.workers.prefer_threads()
        check_groups(problem, np.arange(len(problem.rows)))
        pools = [len(plan.split(problem, number).pool) for number in range(plan.count)]
        grid = geometric_sizes(_smallest(min_rows, min(pools), problem), min(pools))
        work = CurveWork(
            experiment=experiment,
            criteria=criteria,
            grid=_affordable(
                grid, engine.budget.most_fits, least_sizes(problem), max(pools) > min(pools)
            ),
            halvings=math.ceil(HALVINGS / (plan.count * runs)),
        )
        own = {"verb": "forecast", "runs": runs, "min_rows": min_rows, "fast": fast}
        known = engine.resumed(study_of([experiment], target) | own, MeasuredDraw)
        engine.warn([*problem.notices(sampling), *chosen])
        limits = engine.deadline, engine.budget.most_fits
        draws = measure_draws(work, runs, engine, known, engine.record, *limits)
        result = _result(work, draws, wanted, float(reliability), engine)
        return engine.finish(replace(result, price=amount, currency=currency))


def _affordable(grid: IntArray, most_fits: float, least: int, uneven: bool) -> IntArray:
    """Thin the sizes to suit a budget. Where pools are `uneven`, a curve takes one more fit."""
    if most_fits < least + uneven:
        raise InputError(
            f"A forecast takes at least {least + uneven} fits; the budget has {most_fits}."
        )
    each = most_fits / FEWEST_DRAWS - uneven
    return grid if each >= len(grid) else thinned(grid, max(int(each), least))


def _runs(runs: int | None, plan: SplitPlan, sampling: str) -> int:
    if runs is None:  # in a fixed order, a split's draws would all be the same
        runs = 1 if sampling in ("file", NEWEST_FIRST) else math.ceil(DRAWS / plan.count)
    if check_count("runs", runs) * plan.count > MOST_DRAWS:
        raise InputError(
            f"A forecast has at most {MOST_DRAWS:,} draws; splits times runs is "
            f"{plan.count * runs:,}."
        )
    return int(runs)


def _smallest(min_rows: int | float | None, pool_rows: int, problem: Problem) -> int:
    if pool_rows < LEAST_POOL:
        raise InputError(
            f"A learning curve needs at least {LEAST_POOL} training rows; the pool has "
            f"{counted(pool_rows, 'row')}."
        )
    if min_rows is None:
        return min(len(problem.class_counts) or 2, pool_rows // 4)
    rows = rows_of(check_size("min_rows", min_rows), pool_rows)
    if rows > pool_rows // 4:
        raise InputError(
            f"min_rows must be at most {pool_rows // 4:,}, a quarter of the pool, to leave a "
            f"curve to forecast from; got {min_rows!r}."
        )
    return rows


def _result(
    work: CurveWork,
    draws: Sequence[MeasuredDraw],
    wanted: list[int],
    reliability: float,
    engine: Engine,
) -> ForecastResult:
    problem, fits = work.experiment.problem, sum(len(draw.sizes) for draw in draws)
    engine.warn(troubles(draws, work.grid[-1] if problem.times is None else math.inf))
    basis = basis_of(work, draws, engine)
    if basis.work is not work:
        fits += sum(len(draw.sizes) for draw in basis.draws)
    curves, draws, history = gather(basis.work, basis.draws), basis.draws, basis.history
    metric, full_score = problem.metric, float(curves.mean[-1])
    engine.warn(answers.below_the_curve(wanted, curves))
    chosen = len(work.criteria) - 1 if full_score >= AUTO_SCORE - TOLERANCE else 0
    criterion: Criterion | None = work.criteria[chosen] if work.criteria else None
    shares = reliable_rows = None
    if criterion is not None:
        shares = passing_shares(draws, chosen, curves.sizes)
        reliable_rows = answers.reliable_rows(curves.sizes, shares, reliability)
        guess = curves.guess if problem.task == "classification" else None
        engine.warn(about_target(criterion, metric, full_score, guess))
    found = answers.findings(curves, len(problem.rows), wanted, criterion, basis.drifts)
    if history is not None and history.older_rows == "hurt":
        found["outlook"] = "unlikely-to-help"
    if basis.misleading:
        outlook = found["target_outlook"] and "cannot-tell"
        found |= {"predictions": (), "target_outlook": outlook, "rows_needed": None}
        shares = reliable_rows = None
    return ForecastResult(
        **found,
        data=DataSummary.of(problem),
        model=work.experiment.name,
        scoring=metric.name,
        target=None if criterion is None else as_argument(criterion),
        target_words=None if criterion is None else criterion.describe(metric.name),
        reliability=reliability,
        reliable_rows=reliable_rows,
        draws=tuple(
            Draw(
                split=draw.split,
                sizes=draw.sizes,
                scores=draw.scores,
                passes=None if criterion is None else draw.passes[chosen],
            )
            for draw in draws
        ),
        curve=MeanCurve(sizes=curves.sizes, scores=curves.mean, shares=shares),
        history=history,
        drift=basis.drift,
        discarded_fits=fits - sum(len(draw.sizes) for draw in draws),
        sampling=work.experiment.sampling,
        seed=engine.seed,
        path=" and ".join(sorted({draw.path for draw in draws})),
        interrupted=engine.interrupted,
        versions=library_versions([work.experiment.estimator]),
    )
