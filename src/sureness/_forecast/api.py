"""`forecast`."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, Unpack

import numpy as np

from sureness._core.checks import (
    check_choice,
    check_count,
    check_size,
    is_count,
    is_number,
    rows_of,
)
from sureness._core.errors import InputError
from sureness._core.estimators import estimator_name
from sureness._core.notices import Notice
from sureness._core.options import SharedOptions, takes
from sureness._core.problem import Problem
from sureness._core.sample import DataSummary
from sureness._core.text import counted
from sureness._curves.draws import CurveWork, MeasuredDraw
from sureness._curves.grid import geometric_sizes, passing_shares
from sureness._curves.measuring import finite_mean, gather, measure_draws, troubles
from sureness._curves.power_law import continue_curves
from sureness._engine.engine import Engine
from sureness._engine.experiment import Experiment
from sureness._engine.fingerprint import study_of
from sureness._engine.fit_notices import about_target
from sureness._engine.orders import SAMPLINGS
from sureness._engine.splits import SplitPlan
from sureness._forecast import answers
from sureness._forecast.result import Draw, ForecastResult, MeanCurve
from sureness.criteria.base import TOLERANCE, Criterion
from sureness.criteria.builtin import Margin, Score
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
DEFAULT_AT = (2.0, 4.0, 10.0)
GAIN_AT = 10
HORIZON = 100
MOST_ROWS = 10**12
MOST_PREDICTIONS = 1_000
BAND_SIZES_PER_DOUBLING = 12


@takes(SharedOptions.__annotations__)
def forecast(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    target: Any = None,
    at: int | float | Iterable[int | float] = (),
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

    Measures learning curves at sizes that grow by a quarter each, and continues their mean with a
    bounded power law. Intervals are 90% intervals of the expected score on new rows. A `budget`
    in seconds or fits leaves out curves, but never the first.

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
    problem = Problem.of(X, y, options, [estimator])
    wanted = _sizes_wanted(at, len(problem.rows))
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
        runs = _runs(runs, plan, check_choice("sampling", sampling, SAMPLINGS))
        experiment = Experiment(
            name=estimator_name(estimator),
            estimator=estimator,
            preprocess=options.get("preprocess"),
            problem=problem,
            splits=plan,
            sampling=sampling,
            fast=fast and not any(criterion.needs_model for criterion in criteria),
            predict=any(criterion.needs_predictions for criterion in criteria),
        )
        pool_rows = min(len(plan.split(problem, number).pool) for number in range(plan.count))
        work = CurveWork(
            experiment=experiment,
            criteria=criteria,
            grid=geometric_sizes(_smallest(min_rows, pool_rows, problem), pool_rows),
            halvings=math.ceil(HALVINGS / (plan.count * runs)),
        )
        own = {"verb": "forecast", "runs": runs, "min_rows": min_rows, "fast": fast}
        known = engine.resumed(study_of([experiment], target, engine.budget) | own, MeasuredDraw)
        engine.warn([*problem.notices(sampling), *chosen])
        draws = measure_draws(work, runs, engine, known)
        return engine.finish(_result(work, draws, wanted, float(reliability), engine))


def _sizes_wanted(at: Any, rows: int) -> list[int]:
    sizes = list(at) if np.iterable(at) and not isinstance(at, str) else [at]
    if len(sizes) > MOST_PREDICTIONS:
        raise InputError(f"at takes up to {MOST_PREDICTIONS:,} sizes; got {len(sizes):,}.")
    for size in sizes:
        if not (
            1 <= size <= MOST_ROWS if is_count(size) else is_number(size) and 0 < size <= HORIZON
        ):
            raise InputError(
                f"at must hold counts of rows (whole numbers from 1 to {MOST_ROWS:,}, such as "
                f"5000) or multiples of the data (floats up to {HORIZON}, such as 2.0); "
                f"got {size!r}."
            )
    return [int(s) if is_count(s) else rows_of(float(s), rows) for s in sizes or DEFAULT_AT]


def _runs(runs: int | None, plan: SplitPlan, sampling: str) -> int:
    if runs is None:  # in file order, a split's draws would all be the same
        runs = 1 if sampling == "file" else math.ceil(DRAWS / plan.count)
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
    problem, curves = work.experiment.problem, gather(work, draws)
    rows, metric, mean = len(problem.rows), problem.metric, curves.scores.mean(axis=0)
    first, pool_rows, full_score = int(curves.sizes[0]), int(curves.sizes[-1]), float(mean[-1])
    too_few = [size for size in wanted if size < first]
    if too_few:
        template = "There is no score for at={rows}: the curve starts at {first} rows."
        engine.warn([Notice.of("below-the-curve", template, rows=min(too_few), first=f"{first:,}")])
    wanted = [size for size in wanted if size >= first]
    dense = geometric_sizes(first, max([HORIZON * rows, *wanted]), BAND_SIZES_PER_DOUBLING)
    sizes = np.union1d(dense, [*curves.sizes, *wanted, GAIN_AT * rows, HORIZON * rows])
    cloud = continue_curves(curves, sizes)
    band, gains = answers.band_of(sizes, cloud.scores), answers.band_of(sizes, cloud.gains)
    baseline = finite_mean([draw.baseline for draw in draws])
    learning = baseline is None or answers.prediction(band, pool_rows).low > baseline
    gain = answers.prediction(gains, GAIN_AT * rows)
    negligible = answers.negligible_gain(full_score, curves.ceiling)

    chosen = len(work.criteria) - 1 if full_score >= AUTO_SCORE - TOLERANCE else 0
    criterion: Criterion | None = work.criteria[chosen] if work.criteria else None
    shares = threshold = target_outlook = rows_needed = reliable_rows = None
    if criterion is not None:
        shares = passing_shares(draws, chosen, curves.sizes)
        reliable_rows = answers.reliable_rows(curves.sizes, shares, reliability)
        guess = baseline if problem.task == "classification" else None
        engine.warn(about_target(criterion, metric, full_score, guess))
    if isinstance(criterion, Score | Margin):
        threshold = criterion.lowest_score(full_score)
        edges, level = (
            (gains, -criterion.margin) if isinstance(criterion, Margin) else (band, threshold)
        )
        target_outlook, rows_needed = answers.rows_for(
            edges, level, pool_rows, HORIZON * rows, learning
        )
    engine.warn(troubles(draws, pool_rows))
    return ForecastResult(
        data=DataSummary.of(problem),
        model=work.experiment.name,
        scoring=metric.name,
        outlook=answers.outlook(gain, negligible, learning),
        gain=gain,
        negligible_gain=negligible,
        predictions=tuple(answers.prediction(band, size) for size in wanted),
        target=None if criterion is None else as_argument(criterion),
        target_words=None if criterion is None else criterion.describe(metric.name),
        threshold=threshold,
        target_outlook=target_outlook,
        rows_needed=rows_needed,
        horizon_rows=HORIZON * rows,
        reliability=reliability,
        reliable_rows=reliable_rows,
        baseline_score=baseline,
        training_score=curves.training_score,
        learning=learning,
        draws=tuple(
            Draw(
                split=draw.split,
                sizes=draw.sizes,
                scores=draw.scores,
                passes=None if criterion is None else draw.passes[chosen],
            )
            for draw in draws
        ),
        curve=MeanCurve(sizes=curves.sizes, scores=mean, shares=shares),
        band=band,
        tested_rows=curves.tested_rows,
        test_error=curves.test_error,
        sampling=work.experiment.sampling,
        seed=engine.seed,
        path=" and ".join(sorted({draw.path for draw in draws})),
        interrupted=engine.interrupted,
    )
