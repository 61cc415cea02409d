"""`suggest`."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from sureness._core.checks import check_assurance, check_count, is_number
from sureness._core.errors import FitError, InputError, refusal
from sureness._core.estimators import check_estimator, estimator_name, estimator_task, is_pairwise
from sureness._core.options import takes
from sureness._core.price import checked_price
from sureness._core.problem import Problem
from sureness._core.rows import IntArray
from sureness._core.sample import DataSummary, feature_names
from sureness._core.streams import AUDIT_STREAM, BATCH_STREAM, stream
from sureness._engine.engine import Engine
from sureness._engine.fit_notices import about_warnings
from sureness._engine.prefix.check_on_data import path_holds
from sureness._engine.prefix.model import PathFitter
from sureness._engine.scoring import error_text
from sureness._suggest.learning import Learning, check_absolute, labelled_problem
from sureness._suggest.pool import Pool
from sureness._suggest.result import SuggestResult
from sureness._suggest.strategy import chosen_rows
from sureness.criteria.base import Criterion, needs_estimator

MOST_ROWS = 20_000
# The strategy leaves at most this share of the rows to the audit.
MOST_RESERVED = 0.3
# With this many labels a class, a fit no longer fails for lack of them.
PLENTY = 30


@takes(("scoring", "preprocess", "random_state", "n_jobs", "progress", "keep", "keep_rows"))
def suggest(
    estimator: Any,
    X: Any,
    y: Any = None,
    *,
    size: int = 100,
    audit: float = 0.2,
    audit_rows: Iterable[int] = (),
    target: Any = None,
    assurance: float = 0.9,
    price: float | str | None = None,
    order: Iterable[int] = (),
    skip: Iterable[int] = (),
    time: None = None,
    **options: Any,
) -> SuggestResult:
    """Say which rows to label next, and whether to go on.

    Most rows are chosen to cover the data where the model is least sure. The others are audit rows:
    they are drawn at random and never trained on, so that they can score it. Copies of a row are
    asked for once.

    Parameters
    ----------
    estimator : scikit-learn estimator or pipeline
        With or without probabilities. Cloned for every fit.
    X : array, frame, sparse matrix or list
    y : array-like or None
        None or NaN where a row has no label yet.
    size : int
        How many rows to suggest.
    audit : float
        The share of them that is drawn at random.
    audit_rows : positions
        The last result's `audit_rows`. Add your own labelled rows only if they are random.
    target : float, str or criterion, optional
        As for `measure`, but not relative to a full score.
    assurance : float
        The chance that the verdict "met" is never given wrongly, though you look after every label.
    price : float or str, optional
        What one label costs, such as 0.4 or "€0.40".
    order : positions
        Every earlier result's `rows`, joined. It sharpens the outlook, and those that still lack a
        label are suggested again.
    skip : positions
        Rows never to suggest.
    time : None
        Refused: rows are chosen and scored regardless of when they came.
    {shared}

    Returns
    -------
    SuggestResult

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from sklearn.linear_model import RidgeClassifier
    >>> X, truth = load_digits(return_X_y=True)
    >>> y, audit_rows = np.full(len(X), np.nan), ()
    >>> for _ in range(3):
    ...     result = suggest(RidgeClassifier(), X, y, audit_rows=audit_rows, random_state=0)
    ...     y[result.rows], audit_rows = truth[result.rows], result.audit_rows
    >>> result.labelled, result.audited, result.score > 0.8
    (200, 40, True)
    """
    _check(estimator, audit, target, time)
    size, (amount, currency) = check_count("size", size, most=MOST_ROWS), checked_price(price)
    risk = 1 - (check_assurance(assurance) or 0.9)
    pool = Pool.of(X, y, estimator, options)
    known, earlier, skipped = (
        pool.positions(name, given)
        for name, given in (("audit_rows", audit_rows), ("order", order), ("skip", skip))
    )
    problem = labelled_problem(pool, estimator, options)
    # A function may read anything of a model, which a fast path's stand-in doesn't have.
    fast = not (
        callable(options.get("scoring"))
        or callable(target)
        or (isinstance(target, Criterion) and needs_estimator(target))
    )
    with Engine(options) as engine:
        engine.warn(pool.notices)
        preprocess = options.get("preprocess")
        fast = (
            fast
            and problem is not None
            and path_holds(
                estimator,
                preprocess,
                problem.rows,
                problem.metric,
                engine.budget,
                confident=True,
                once=True,
            )
        )
        fitter = PathFitter(estimator, preprocess, engine.seed, fast=fast, confident=True)
        found: dict[str, Any] = {
            "verdict": "continue",
            "audited": int(np.isin(known, pool.labelled).sum()),
            "target": target if is_number(target) else None,
        }
        learning = (
            None if problem is None else Learning(pool, problem, known, earlier, fitter, engine)
        )
        trained, left = None, pool.open_rows(skipped, known)
        if learning is not None and learning.fitted.error is None:
            trained = learning.fitted, learning.train
            engine.warn(about_warnings(list(engine.caught.values()), "fit"))
            found |= learning.findings(target, options.get("scoring"), left, audit, risk)
            found["second_look"] = learning.second_looks()
        elif learning is not None and len(np.unique(learning.train.truth)) > 1:
            if np.bincount(problem.strata).min() >= PLENTY:  # type: ignore[union-attr]
                raise FitError(
                    f"{estimator_name(estimator)} could not be fitted. "
                    f"{error_text(learning.fitted.error)}"
                ) from learning.fitted.error
            engine.warn([learning.failure()])

        engine.progress.begin("Choosing rows")
        again, drawn, candidates = _audit_and_candidates(
            pool, known, earlier, skipped, size, audit, engine.seed
        )
        asked = np.setdiff1d(np.union1d(pool.labelled, again), known)
        rng, count = (
            stream(engine.seed, BATCH_STREAM, len(pool.labelled)),
            size - len(again) - len(drawn),
        )
        rows = np.concatenate(
            [again, drawn, chosen_rows(pool.X, candidates, asked, count, fitter, trained, rng)]
        )
        if not len(rows) and found["verdict"] == "continue":
            found["verdict"] = "levelled-off"
        more = found.get("more_labels")
        found["more_labels"] = (
            None if more is None or not len(rows) else max(min(_rough(more), len(left)), len(rows))
        )
        result = SuggestResult(
            **found,
            data=_summary(pool, problem, estimator),
            model=estimator_name(estimator),
            assurance=round(1 - risk, 12),
            rows=np.sort(rows),
            audit_rows=np.append(known, drawn),
            labelled=len(pool.labelled),
            paid=len(pool.labelled),
            left=len(left),
            price=amount,
            currency=currency,
            first_seen={}
            if learning is None or problem is None
            else _first_seen(problem, learning.sequence),
            seed=engine.seed,
        )
        return engine.finish(result)


def _check(estimator: Any, audit: Any, target: Any, time: Any) -> None:
    check_estimator(estimator)
    check_absolute(target)
    if is_pairwise(estimator):
        raise InputError(
            "suggest needs the rows' features, and not a precomputed kernel or distance."
        )
    if not (is_number(audit) and 0 <= audit <= 1):
        raise InputError(f"audit must be a share from 0 to 1, such as 0.2; got {audit!r}.")
    if time is not None:
        raise refusal(
            "suggest can't honour `--time|time`: it chooses and scores rows regardless of when "
            "they came."
        )


def _audit_and_candidates(
    pool: Pool,
    known: IntArray,
    earlier: IntArray,
    skipped: IntArray,
    size: int,
    audit: float,
    seed: int,
) -> tuple[IntArray, IntArray, IntArray]:
    """Return the rows to ask for again, the new audit rows, and those left to the strategy."""
    waiting = np.append(known, np.setdiff1d(earlier, known))
    again = waiting[~pool.copies_of(np.append(pool.labelled, skipped))[waiting]][:size]
    open_rows = pool.open_rows(np.append(skipped, waiting), known)
    if not len(open_rows):
        return again, open_rows, open_rows
    ranks = pool.audit_ranks(known, int(stream(seed, AUDIT_STREAM).choice(open_rows)))[open_rows]
    in_order, count = open_rows[ranks.argsort(kind="stable")], size - len(again)
    wanted = max(round(audit * count), audit > 0 and count > 1)
    drawn = in_order[pool.one_a_subject(in_order)][:wanted]
    if pool.leaks.grouped:  # few subjects would else all go to the audit
        drawn = drawn[np.isin(drawn, open_rows[ranks < min(audit, MOST_RESERVED)])]
    # The reserve is opened only when nothing else is left.
    reserved = max(
        len(drawn),
        min(
            np.count_nonzero(ranks < min(audit, MOST_RESERVED)), len(open_rows) - count + len(drawn)
        ),
    )
    candidates = in_order[reserved:]
    return again, drawn, np.sort(candidates[~pool.subjects_of(drawn)[candidates]])


def _summary(pool: Pool, problem: Problem | None, estimator: Any) -> DataSummary:
    numeric, categorical, dates = feature_names(pool.X, pool.left_out)
    task = estimator_task(estimator) or "classification"
    classes = (
        {}
        if task == "regression"
        else {str(k): int(n) for k, n in pool.y.value_counts().items() if n}
    )
    return DataSummary(
        rows=len(pool),
        label="y" if pool.y.name is None else str(pool.y.name),
        task=task if problem is None else problem.task,
        numeric=numeric,
        categorical=categorical,
        left_out=pool.left_out,
        dates=dates,
        classes=classes if problem is None else problem.class_counts,
    )


def _first_seen(problem: Problem, sequence: IntArray) -> dict[str, int]:
    firsts = np.unique(problem.rows.truth[sequence], return_index=True)[1] + 1
    return dict(zip(problem.class_counts, firsts.tolist(), strict=False))


def _rough(labels: int) -> int:
    return int(float(f"{labels:.2g}"))
