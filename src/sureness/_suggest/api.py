"""The fronts of a campaign: one round on arrays, and one round on a command's folder."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, cast

import numpy as np
import pandas as pd

from sureness._core.checks import check_count, is_number
from sureness._core.errors import InputError, refusal
from sureness._core.estimators import check_estimator
from sureness._core.labels import known_labels
from sureness._core.options import takes
from sureness._core.price import checked_price
from sureness._dataset.result import LabelsResult
from sureness._engine.as_estimator import as_estimator
from sureness._suggest.campaign import MOST_ROWS, OPTIONS, Campaign
from sureness._suggest.folder import LabellingFolder
from sureness._suggest.folder_labels import FolderLabels
from sureness._suggest.labels_goal import LabelsGoal
from sureness._suggest.ledger import Ledger
from sureness._suggest.model_goal import AUDIT_SHARE, ModelGoal
from sureness._suggest.result import SuggestResult
from sureness._suggest.score_goal import ScoreGoal
from sureness._verify.result import VerifyResult
from sureness._verify.verification import Verification


@takes(OPTIONS)
def suggest(
    estimator: Any,
    X: Any,
    y: Any = None,
    *,
    size: int = 100,
    audit: float = AUDIT_SHARE,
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
    asked for once. A `Campaign` keeps the state for you, and so can freeze its model and prove it
    with far fewer labels.

    Parameters
    ----------
    estimator : scikit-learn estimator or pipeline, or a function as for `measure`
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
    check_estimator(as_estimator(estimator))
    if time is not None:
        raise refusal(
            "suggest can't honour `--time|time`: it chooses and scores rows regardless of when "
            "they came."
        )
    campaign = Campaign(X, y, estimator=estimator, target=target, assurance=assurance, **options)
    drawn = pd.unique(campaign._positions("audit_rows", audit_rows))
    labelled, log = campaign._ledger.given.index, campaign._ledger.log
    log.mark("audit", drawn)
    log.mark("asked", drawn[~np.isin(drawn, labelled)])
    log.mark("asked", campaign._positions("order", order))
    campaign.skip(np.setdiff1d(campaign._positions("skip", skip), labelled))
    return _round(
        cast(ModelGoal, campaign._goal), size, AUDIT_SHARE if audit is None else audit, price
    )


def suggest_in_folder(
    folder: LabellingFolder, labels: FolderLabels, X: Any, given_at_random: bool, **keywords: Any
) -> tuple[SuggestResult | LabelsResult, pd.Series | pd.DataFrame]:
    """Play a round with the `keywords` of a `Campaign`, and add what it asks for to the record.

    With the result come a model's weak labels, or all labels of a data set.
    """
    batch = {name: keywords.pop(name) for name in ("size", "audit", "price") if name in keywords}
    # The reader has settled the classes' spellings, and the index holds the file's row numbers.
    y = labels.given.astype("category") if labels.task == "classification" else labels.given
    campaign = Campaign(X, y.set_axis(folder.table.y.index), task=labels.task, **keywords)
    goal, earlier = cast(ModelGoal | LabelsGoal, campaign._goal), len(labels.record.log)
    goal.resume(Ledger(goal.ledger.given, labels.record))
    found: tuple[SuggestResult | LabelsResult, pd.Series | pd.DataFrame]
    if isinstance(goal, LabelsGoal):
        if given_at_random or "audit" in batch:
            raise refusal(
                "The goal labels draws its own sample: leave out `--audit` and `--given-at-random`."
            )
        goal.keys, folder.originals = folder.keys, goal.originals
        size, (price, currency) = batch.get("size", 100), checked_price(batch.get("price"))
        result = goal.result(goal.batch(check_count("size", size, most=MOST_ROWS)))
        found = replace(result, price=price, currency=currency), goal.labels()
    else:
        if goal.test is not None and (given_at_random or "audit" in batch):
            raise refusal("`--test` takes the place of `--audit` and `--given-at-random`.")
        goal.framing.by_position, goal.extra = False, folder.table.extra
        if given_at_random:
            goal.take_given_as_random()
        found = _round(goal, **batch), goal.weak_labels()
    record = folder.record
    record.settings, record.models = campaign._settings(), labels.record.models
    record.attempts = labels.record.attempts
    folder.record_asked(labels.record.log[earlier:])
    return replace(found[0], paid=labels.paid), found[1]


def verify_in_folder(
    folder: LabellingFolder,
    labels: FolderLabels,
    verification: Verification,
    given_at_random: bool,
    size: int = 100,
) -> VerifyResult:
    """Play a round of checking, and add what it asks for to the record."""
    size, earlier = check_count("size", size, most=MOST_ROWS), len(labels.record.log)
    given = known_labels("y", labels.given, verification.size)
    goal = ScoreGoal(verification, Ledger(given, labels.record))
    if given_at_random:
        goal.take_given_as_random()
    rows = goal.batch(size)
    folder.record_asked(labels.record.log[earlier:])
    return replace(goal.result(warns=False), rows=rows, paid=labels.paid)


def _round(
    goal: ModelGoal, size: int = 100, audit: float | None = None, price: Any = None
) -> SuggestResult:
    """Unlike `ask`, a round has a batch even when the audit rows have proven the model."""
    size, (amount, currency) = check_count("size", size, most=MOST_ROWS), checked_price(price)
    if not (audit is None or (is_number(audit) and 0 <= audit <= 1)):
        raise InputError(f"audit must be a share from 0 to 1, such as 0.2; got {audit!r}.")
    goal.audit = audit
    return replace(goal.result(goal.batch(size, anyway=True)), price=amount, currency=currency)
