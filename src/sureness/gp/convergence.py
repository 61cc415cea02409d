"""`sweep`: how many fitness cases make runs converge.

Zoppi, Vanneschi and Giacobini count convergent and oscillating runs without defining them. The
rule here was picked because it gives counts like those of their Table 2.
"""

import math
from collections.abc import Iterable
from concurrent.futures import CancelledError
from threading import Event
from typing import Any

import numpy as np
from sklearn.base import clone

from sureness._core.checks import check_count, check_size, is_number, rows_of
from sureness._core.entropy import suggested_rows
from sureness._core.errors import InputError
from sureness._core.options import LeakOptions, takes
from sureness._core.rows import FloatArray, Rows
from sureness._core.sample import DataSummary, RowSample
from sureness._engine.engine import Engine
from sureness.gp.api import new_model, table_problem
from sureness.gp.features import encode
from sureness.gp.result import CaseCount, SweepResult
from sureness.gp.settings import thread_count

STEADY_SHARE = 0.7
MOST_RUNS = 10_000
_MULTIPLES_OF_ESTIMATE = (0.25, 0.5, 1, 2)
# A regression error below this share of the label's spread is rounding.
_EXACT = 1e-9
_SHARED = ("n_jobs", "random_state", "progress", *LeakOptions.__annotations__)


@takes(_SHARED, others=True)
def sweep(
    X: Any,
    y: Any,
    *,
    cases: Iterable[int | float | str] | None = None,
    runs: int = 10,
    tolerance: float | None = None,
    task: str | None = None,
    **options: Any,
) -> SweepResult:
    """Evolve many times with each number of fitness cases, and count the runs that converge.

    A run is convergent when its champion's error on all rows is within `tolerance` in at least 70%
    of the second half of its generations. No row is held out.

    Parameters
    ----------
    X, y, task
        As for `evolve`.
    cases : list of int, float, "entropy" or "all", optional
        By default a quarter, half, once and twice the entropy estimate.
    runs : int
        Runs for each count. Every count gets the same seeds.
    tolerance : float, optional
        In the units of the loss. By default all rows are added to the counts, and it is the error
        that 9 in 10 of those runs keep to: 0 where they solve the problem.
    {shared}
    **options
        Parameters of `SymbolicRegressor` or `SymbolicClassifier`, but for budgets.

    Returns
    -------
    SweepResult

    Raises
    ------
    Interrupted
        On Ctrl-C: a `KeyboardInterrupt` whose `result` holds the runs that had finished.

    Examples
    --------
    >>> from itertools import product
    >>> X = list(product([0, 1], repeat=7))
    >>> y = [a & b | c for a, b, c, *_ in X]
    >>> result = sweep(X, y, cases=[3, 40], runs=5, population_size=200, random_state=0)
    >>> [(count.cases, count.convergent) for count in result.counts]
    [(3, 0), (40, 5), (128, 5)]
    """
    shared = {name: options.pop(name) for name in _SHARED if name in options}
    problem = table_problem(X, y, task, shared)
    check_count("runs", runs, most=MOST_RUNS)
    if tolerance is not None and not (is_number(tolerance) and tolerance >= 0):
        raise InputError(f"tolerance must be None or a number of at least 0; got {tolerance!r}.")
    for name in ("max_evaluations", "max_seconds", "score_every", "search"):
        if name in options:
            raise InputError(
                f"A sweep scores every generation of equal, plain runs, so it takes no {name}."
            )
    model = new_model(problem.task, options).set_params(score_every=1, search="plain")
    rows, (encoded, _) = problem.rows, encode(problem.rows.X)
    suggested = suggested_rows(rows.truth, discrete=rows.classes is not None)
    sizes = _sizes(cases, suggested, len(rows), with_all=tolerance is None)
    if shared.get("n_jobs") != "auto":
        shared["n_jobs"] = thread_count(shared.get("n_jobs"))
    with Engine(shared, threads=True) as engine:
        engine.warn(problem.left_out.notices)
        seeds = np.random.default_rng(engine.seed).integers(2**31, size=runs).tolist()
        fitted = _runs_by_size(model, rows.with_features(encoded), sizes, seeds, engine)
    if not fitted or (tolerance is None and len(rows) not in fitted):
        raise KeyboardInterrupt
    errors = [np.array([run.history_["error"] for run in group]) for group in fitted.values()]
    given = tolerance is not None
    if tolerance is None:
        tolerance = float(np.quantile(steady_errors(errors[-1]), 0.9, method="inverted_cdf"))
    rounding = 0.0 if rows.classes is not None else _EXACT * rows.truth.std()
    bar = max(tolerance * (1 + _EXACT), rounding**2 if model.loss == "mse" else rounding)
    result = SweepResult(
        data=DataSummary.of(problem),
        sample=RowSample.of(problem),
        counts=tuple(
            CaseCount(
                cases=size,
                errors=curves,
                seen=np.mean([run.history_["seen"] for run in group], axis=0) / len(rows),
                converged=(steady_errors(curves) <= bar) & np.isfinite(steady_errors(curves)),
                final_errors=np.array([run.error_ for run in group]),
                node_evaluations=float(np.mean([run.node_evaluations_ for run in group])),
            )
            for size, group, curves in zip(fitted, fitted.values(), errors, strict=True)
        ),
        loss=model.loss,
        tolerance=float(tolerance),
        tolerance_given=given,
        steady_share=STEADY_SHARE,
        case_sampling=model.case_sampling,
        population_size=int(model.population_size),
        entropy_rows=suggested,
        seed=engine.seed,
        interrupted=engine.interrupted,
    )
    return engine.finish(result)


def _runs_by_size(
    model: Any, rows: Rows, sizes: list[int], seeds: list[int], engine: Engine
) -> dict[int, list[Any]]:
    """Return the fitted models of each size. After Ctrl-C, the sizes that have any have as many."""
    abandoned = Event()

    def each_generation() -> None:
        if abandoned.is_set():  # Ctrl-C itself reaches the main thread alone
            raise CancelledError

    def fit(_: None, task: tuple[int, int]) -> Any:
        run = clone(model).set_params(cases=task[0], random_state=seeds[task[1]])
        return run._fit(rows.X, rows.y, None, each_generation)

    # Each round starts with the most cases, whose runs set the tolerance.
    tasks = [(size, number) for number in range(len(seeds)) for size in reversed(sizes)]
    done: dict[int, dict[int, Any]] = {size: {} for size in sizes}
    with engine.until_interrupted():
        try:
            for (size, number), run in engine.map("Evolving", fit, None, tasks):
                done[size][number] = run
        finally:
            abandoned.set()
    fewest = min((len(runs) for runs in done.values() if runs), default=0)
    return {size: [runs[n] for n in sorted(runs)[:fewest]] for size, runs in done.items() if runs}


def steady_errors(errors: FloatArray) -> FloatArray:
    """Return the least error that each run keeps to in 70% of its later generations."""
    later = np.sort(errors[:, errors.shape[1] // 2 :], axis=1)
    return later[:, math.ceil(round(STEADY_SHARE * later.shape[1], 9)) - 1]


def _sizes(cases: Any, suggested: int, rows: int, *, with_all: bool) -> list[int]:
    if cases is None:
        cases = [math.ceil(multiple * suggested) for multiple in _MULTIPLES_OF_ESTIMATE]
    if isinstance(cases, str) or not isinstance(cases, Iterable) or not (listing := list(cases)):
        raise InputError(f"cases must list counts or shares, such as [5, 10, 20]; got {cases!r}.")
    named = {"entropy": suggested, "all": rows}
    sizes = {
        named[size]
        if isinstance(size, str) and size in named
        else rows_of(check_size("cases", size), rows)
        for size in listing
    }
    return sorted({min(size, rows) for size in sizes} | ({rows} if with_all else set()))
