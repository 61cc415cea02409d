"""`select`."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

from sureness._core.checks import is_number
from sureness._core.containers import checked_features, take
from sureness._core.errors import InputError, refusal
from sureness._core.estimators import check_estimator, estimator_name, estimator_task
from sureness._core.notices import FromRows, Notice
from sureness._core.options import ModelOptions, takes
from sureness._core.problem import Problem
from sureness._core.rows import IntArray, Rows
from sureness._core.sample import DataSummary, RowSample
from sureness._core.streams import ARRIVAL_STREAM, TEST_STREAM, stream
from sureness._engine.as_estimator import as_estimator
from sureness._engine.engine import Engine
from sureness._engine.fitter import Fitter
from sureness._engine.held_out import HeldOut
from sureness._engine.own_models.command import CommandModel, many_runs
from sureness._engine.score_bounds import effective_units
from sureness._engine.scoring import error_text
from sureness._select.division import SHARES, SHARES_FOR_A_PROMISE, divide
from sureness._select.drift import measure_drift
from sureness._select.result import SelectResult, Transfer
from sureness._select.search import SelectSettings, SubsetSearch
from sureness._select.strategies import Random
from sureness._select.suspects import find_suspects, spelled
from sureness._select.validator import ScoredSubset
from sureness._select.verdict import heeding_drift, heeding_slips, lack_of_signal, put_to_test
from sureness.criteria.targets import as_argument, is_auto, with_auto_score

# Each model is tested on the subset and on two other sets of rows.
TEST_FITS = 3


@takes(ModelOptions.__annotations__)
def select(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    target: Any = "auto",
    assurance: float | None = None,
    size: int | float | None = None,
    strategy: str = "auto",
    prune: bool | None = None,
    validation_size: int | float | None = None,
    test_size: int | float | None = None,
    exhaustive: int | None = None,
    epsilon: float = 0.01,
    suspects: bool = True,
    others: Mapping[str, Any] | None = None,
    time: None = None,
    **options: Unpack[ModelOptions],
) -> SelectResult:
    """Find a small subset of the rows on which a model still reaches a target.

    Strategies choose from a pool, validation rows stop them, and test rows are scored once the
    subset is settled. Every reported score is that of a fresh fit on the subset alone,
    `preprocess` included. A `budget` in fits counts those for the test rows too.

    Parameters
    ----------
    estimator : scikit-learn estimator or pipeline, or a function as for `measure`
        Cloned for every fit, and seeded wherever its `random_state` is None.
    X : array, frame, sparse matrix or list
        Reaches the estimator in the same container.
    y : array-like
    target : "auto", float, str, criterion or function
        As for `measure`, and judged on the validation rows.
    assurance : float, optional
        The chance with which the subset must meet the target on new rows, such as 0.9. Without it
        the chance is about half. `reached` says whether that could be promised. The subset is never
        larger than the random one of `measure`'s plan, which takes up to 200 more fits.
    size : int or float, optional
        Find the best subset of this many rows, or this share of the pool, and not the smallest.
    strategy : {"auto", "random", "medoids", "margin", "swap"}
        "auto" picks by model and data, and never returns more rows than a random order needed.
    prune : bool, optional
        Then drop and exchange rows while the target holds. By default only with "auto".
    validation_size, test_size : int or float, optional
        Rows, or a share of X. Each is a fifth by default, or 30% and 10% with an `assurance`, but
        at most 10,000 rows.
    exhaustive : int, optional
        The most subsets to try in proving that no smaller one passes. By default "auto" does so
        where at most 2,000 settle it, or 100 for a slow model.
    epsilon : float
        How close the bounds on the sureness must be to count as tight.
    suspects : bool
        Rank the rows whose labels look wrong.
    others : dict, optional
        More estimators by name, to be tested on the subset. They share `preprocess`, unless given
        as `(estimator, preprocess)`.
    time : None
        Refused: a subset is chosen from shuffled rows.
    {shared}

    Returns
    -------
    SelectResult

    Raises
    ------
    InputError
        For data or options that can't be used.
    FitError
        If the whole pool, or every subset of `size` rows, fails to fit.
    Interrupted
        On Ctrl-C in the search: a `KeyboardInterrupt` whose `result` holds the best subset so far.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X, y = load_iris(return_X_y=True)
    >>> result = select(GaussianNB(), X, y, target=0.9, random_state=0)
    >>> result.reached, result.rows <= result.random_rows
    (True, True)
    >>> model = GaussianNB().fit(X[result.subset], y[result.subset])
    """
    if time is not None:
        raise refusal(
            "select can't honour `--time|time`: it chooses from shuffled rows. To learn how many "
            "of the newest rows to keep, use measure with it."
        )
    settings = SelectSettings(
        target=target,
        size=size,
        strategy=strategy,
        prune=prune,
        exhaustive=exhaustive,
        assurance=assurance,
    )
    if not is_number(epsilon) or not 0 <= epsilon <= 1:
        raise InputError(f"epsilon must be from 0 to 1, such as 0.01; got {epsilon!r}.")
    if isinstance(estimator, CommandModel):
        raise many_runs("select")
    estimator = as_estimator(estimator, y, target, options.get("scoring"))
    problem, preprocess = Problem.of(X, y, options, [estimator]), options.get("preprocess")
    if problem.test is not None and test_size is not None:
        raise InputError("Give either test or test_size, not both.")
    problem, chosen = with_auto_score(problem, target, options.get("scoring"), [estimator])
    with Engine(options, [estimator]) as engine:
        engine.warn(chosen)
        other_fitters = _other_fitters(others, preprocess, problem, y, engine.seed)
        shares, tested = SHARES if assurance is None else SHARES_FOR_A_PROMISE, problem.test is None
        division = divide(problem, validation_size, test_size, engine.seed, tested, shares)
        fitter = Fitter(estimator, preprocess, engine.seed)
        test_fits = TEST_FITS * (1 + len(other_fitters))
        search = SubsetSearch(problem, division, fitter, settings, engine, test_fits)
        best, result = search.run(), None
        with engine.until_interrupted():
            result = _tested(estimator_name(estimator), search, best, epsilon, other_fitters)
            if suspects:
                search.fitter.reserved = 0
                if not engine.interrupted:
                    search.check_labels(1.0)
                rng, in_time = stream(engine.seed, ARRIVAL_STREAM), search.stopped is None
                ranked = find_suspects(problem, division, search.view, rng, tried=in_time)
                result = replace(result, suspects=ranked)
        result = result or _tested(estimator_name(estimator), search, best, epsilon, {})
        search.warn_of_fits()
        spent = engine.seconds
        result = replace(result, stopped=search.stopped, fits=search.fitter.fits, seconds=spent)
        rows_at = partial(take, checked_features(X, "X"))
        return engine.finish(result._placed(problem.given)._with_cells(rows_at))


def _other_fitters(
    others: Mapping[str, Any] | None, preprocess: Any, problem: Problem, y: Any, seed: int
) -> dict[str, Fitter]:
    if not isinstance(others, Mapping | None):
        raise InputError(f"others must be a dict of estimators by name; got {others!r}.")
    fitters: dict[str, Fitter] = {}
    for name, other in (others or {}).items():
        paired = isinstance(other, tuple) and len(other) == 2
        estimator, own_preprocess = other if paired else (other, preprocess)
        estimator = as_estimator(estimator, y)
        check_estimator(estimator, weighted=problem.rows.weight is not None)
        if estimator_task(estimator) not in (None, problem.task):
            raise InputError(f"The model {name!r} in others doesn't do {problem.task}.")
        fitters[str(name)] = Fitter(estimator, own_preprocess, seed)
    return fitters


def _tested(
    model: str, search: SubsetSearch, best: ScoredSubset, epsilon: float, others: dict[str, Fitter]
) -> SelectResult:
    """Put the settled subset to the test, and gather all that is known of it."""
    problem, division, engine = search.problem, search.division, search.engine
    view, check, fitter, promise = search.view, search.check, search.fitter, search.promise
    engine.progress.begin("Scoring the test rows")
    test, groups = problem.test, None
    if test is None:
        test, groups = problem.rows.take(division.test), problem.groups_at(division.test)
    fitted = search.full
    full = own = HeldOut.of(fitted, test, check.metric, groups)
    if best.strategy != "full" or best.pruned:
        fitted = fitter.fit(best.subset, charged=False)
        own = HeldOut.of(fitted, test, check.metric, groups)
    outcome = put_to_test(own, full, search.target, stream(engine.seed, TEST_STREAM))
    if outcome.score is None:
        template, error = "The test rows could not be scored: {error}", own.outputs.error
        engine.warn([Notice.of("failed-test", template, error=FromRows(error_text(error)))])

    def random_score(rows: int | None) -> float | None:
        if rows is None or rows == len(view.pool):
            return None if rows is None else full.score
        return fitter.fit(Random(view).grow(rows), charged=False).score(test, check.metric)

    lack = lack_of_signal(search, full)
    threshold = check.criterion.lowest_score(check.full_score)
    subset = division.pool[best.subset]
    result = SelectResult(
        data=DataSummary.of(problem),
        sample=RowSample.of(problem, problem.given(subset)),
        model=model,
        scoring=check.metric.name,
        target=as_argument(check.criterion),
        target_words=check.criterion.describe(check.metric.name),
        auto_target=is_auto(search.settings.target),
        threshold=threshold if math.isfinite(threshold) else None,
        size=search.size,
        strategy=best.strategy,
        pruned=best.pruned,
        reached=best.passed if promise is None else promise.made,
        stopped=search.stopped,
        subset=subset,
        subset_names=problem.row_names(subset),
        subset_labels=spelled(problem.rows.truth[subset], problem.rows.classes),
        pool=division.pool,
        validation=division.validation,
        test=division.test,
        validation_score=best.score,
        test_score=outcome.score,
        test_interval=outcome.interval,
        other_test_scores=outcome.others,
        verdict="no-signal" if lack else outcome.verdict,
        reason=lack,
        validation_groups=_equal_groups(
            search.validator.validation, problem.groups_at(division.validation)
        ),
        test_groups=_equal_groups(test, groups),
        assurance=search.settings.assurance,
        plan=search.plan,
        by_plan=promise is not None and promise.by_plan,
        guess_test_score=search.guess_score(test),
        full_validation_score=check.full_score,
        full_test_score=full.score,
        random_rows=search.random_rows,
        random_test_score=random_score(search.random_rows),
        same_size_test_score=random_score(best.rows),
        sureness_bounds=search.proof.bounds(best, len(view.pool), epsilon),
        trace=search.validator.trace(),
        suspects=None,
        drift=measure_drift(view, best.subset),
        others=tuple(_transfers(others, search, best.subset, test)),
        fits=0,
        seconds=0.0,
        seed=engine.seed,
    )
    return heeding_drift(heeding_slips(result, search, fitted, own), search, fitted)


def _equal_groups(rows: Rows, groups: IntArray | None) -> int | None:
    return None if groups is None else round(effective_units(rows, groups))


def _transfers(
    others: dict[str, Fitter], search: SubsetSearch, subset: IntArray, test: Rows
) -> Iterator[Transfer]:
    metric, random_rows = search.check.metric, Random(search.view).grow(len(subset))
    for name, fitter in others.items():
        search.engine.progress.advance(f"Testing {name}")
        scores, error = [], None
        for rows in (subset, random_rows, search.whole_pool(fitter.estimator)):
            held_out = HeldOut.of(fitter.fit(search.view.pool.take(rows)), test, metric)
            search.fitter.fits += 1
            scores.append(held_out.score)
            error = error or error_text(held_out.outputs.error)
        if error is not None:
            template = "The model {name} failed on some of its rows: {error}"
            notice = Notice.of("failed-fits", template, name=repr(name), error=FromRows(error))
            search.engine.warn([notice])
        yield Transfer(
            model=name,
            subset_score=scores[0],
            random_score=scores[1],
            full_score=scores[2],
            error=error,
        )
