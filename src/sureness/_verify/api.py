"""`verify`."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sureness._core.errors import refusal, warn
from sureness._core.labels import Task, known_labels
from sureness._core.options import takes
from sureness._core.price import checked_price
from sureness._verify.frame import Progress
from sureness._verify.predictions import Predictions, check_one_order
from sureness._verify.reporting import result_of
from sureness._verify.result import NOT_SAID, VerifyResult
from sureness._verify.sizing import as_planned, planned_test
from sureness._verify.verification import Verification


@takes(("scoring", "random_state", "keep", "keep_rows"))
def verify(
    predictions: Any = None,
    y: Any = None,
    *,
    target: Any = None,
    width: float | None = None,
    assurance: float = 0.9,
    groups: Any = None,
    confidence: Any = None,
    expect: float | None = None,
    X: Any = None,
    task: Task | None = None,
    price: float | str | None = None,
    **options: Any,
) -> VerifyResult:
    """Say whether predictions are good enough, and how many more to check. Nothing is fitted.

    The verdict holds however often you add labels and ask again. To have the rows chosen for you,
    which takes fewer labels, use `Campaign` with `goal="score"`.

    Parameters
    ----------
    predictions : array-like, or dict of them by name
        Classes, numbers, or scores for one of two classes. None or NaN counts as wrong. Of several
        models, the first is held against the target, and all are compared.
    y : array-like
        The true labels of **a random sample** of the rows, and None or NaN for the others. Give
        labels that were picked in another way to a `Campaign`.
    target : float, str or criterion, optional
        As for `measure`, but not relative to a full score, and no function.
    width : float, optional
        How closely the score is to be known: 0.02 for ± 2 points.
    assurance : float
        The chance with which each verdict is right.
    groups : array-like, optional
        Rows that share a value are not independent, such as the messages of one customer.
    confidence : array-like, optional
        The first model's own, from 0 to 1. It narrows the interval where it tells errors apart.
    expect : float, optional
        The share that you expect it to get right. Without predictions, `more_labels` is the size of
        a test set. With them, that test is made, once.
    X : array, frame, sparse matrix or list, optional
        The rows themselves, in which copies, subjects and dates are then found.
    task : {"classification", "regression"}, optional
        By default whole numbers are classes, unless the score or target shows otherwise.
    price : float or str, optional
        What one label costs, such as 0.4 or "€0.40".
    {shared}

    Returns
    -------
    VerifyResult

    Examples
    --------
    >>> verify(expect=0.91, target=0.88).more_labels
    695
    >>> truth = np.arange(1000) % 2
    >>> said = np.where(np.arange(1000) % 15 == 0, 1 - truth, truth)
    >>> result = verify(said, truth, target=0.88)
    >>> result.verdict, round(result.score, 3)
    ('met', 0.933)
    """
    asked = {"target": target, "width": width, "assurance": assurance}
    if predictions is None and (expect is None or y is not None):
        raise refusal(
            "Give `DATA and --prediction|predictions`, or `--expect|expect` to size a test."
        )
    if predictions is None:
        return priced(planned_test(expect, options.get("scoring"), **asked), price)
    check_one_order(predictions, y, confidence, groups, X)
    about = {"confidence": confidence, "groups": groups, "task": task}
    rows = len(Predictions.columns(predictions)[0].codes)
    labels = known_labels("y", [None] * rows if y is None else y, rows)
    verification = Verification(predictions, X, **about, **asked, settled=labels, options=options)
    result = priced(verify_sample(verification, labels, True, expect), price)
    for notice in result.warning_notices:
        warn(notice)
    return result


def verify_sample(
    verification: Verification, labels: pd.Series, at_random: bool, expect: float | None
) -> VerifyResult:
    """Labels that are not `at_random` count only if every row has one."""
    asking, plan = verification.asking, None
    if expect is not None:
        plan = planned_test(expect, asking.scoring, asking.target, asking.width, asking.assurance)
        verification.asking = replace(asking, one_look=True)
    rows, none = labels.index.to_numpy(), np.empty(0, dtype=np.intp)
    at_random = at_random or verification.has_every_label(rows)
    progress = Progress.of(verification.size, none, none, rows, none, none)
    now = verification.standing(labels, progress, rows if at_random else none)
    result = result_of(verification, now)
    if len(rows) and not at_random:
        result = replace(result, not_random=NOT_SAID)
    return result if plan is None else as_planned(result, plan)


def priced(result: VerifyResult, price: Any) -> VerifyResult:
    amount, currency = checked_price(price)
    return replace(result, price=amount, currency=currency)
