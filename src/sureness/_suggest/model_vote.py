"""A model's say where labellers differ on a training row, as in CROWDLAB (Goh and others, 2022).

It only chooses among the answers, and never on a row that scores a model.
"""

from contextlib import suppress

import numpy as np
import pandas as pd
from scipy.special import softmax

from sureness._core.confidences import class_scores
from sureness._core.rows import FloatArray, IntArray, Rows
from sureness._engine.caught import caught_warnings
from sureness._engine.fitter import Fitter
from sureness._engine.label_doubt import Margins
from sureness._suggest.log import Log
from sureness._suggest.team import Answer, Team, meanings

# Conventions: a model has a say from so many undisputed labels on, of which one in so many is kept
# to calibrate it. Its answer must be likelier by these odds.
FEWEST_LABELS, CALIBRATING, LEAST_ODDS = 30, 4, 1.1
# Conventions: this share of its chances is left to the classes' shares, however sure it is; and the
# weights to try for its standardised scores, with the deviation of their normal prior.
DOUBT, WEIGHTS, USUAL_WEIGHT = 0.02, np.geomspace(0.05, 10, 30), 3
# It has no say unless it makes the labels kept from it this many times likelier.
LEAST_EVIDENCE = 20


def open_disputes(log: Log, team: Team) -> list[int]:
    """Return the rows on which labellers differ, and the owner hasn't decided."""
    return [*team.doubts().keys() - log.closed_to_consensus()]


def settle_disputes(log: Log, team: Team, rows: Rows, fitter: Fitter, exact: bool) -> None:
    """Log the answer that should stand for each of these training `rows`, where it doesn't yet.

    The model learns from undisputed rows alone, so its earlier votes never sway it.
    """
    assert rows.positions is not None
    is_disputed = np.isin(rows.positions, open_disputes(log, team))
    agreed, disputed = (rows.take(np.flatnonzero(at)) for at in (~is_disputed, is_disputed))
    if not len(disputed) or len(agreed) < FEWEST_LABELS:
        return
    lines = pd.Index(rows.positions[is_disputed]).get_indexer(team.rows[team.votes.rows])
    votes = np.flatnonzero(lines >= 0)
    if team.classes is None:
        meant, answers = meanings(team.written, exact), team.votes.answers[votes]
        odds = _number_likelihoods(fitter, agreed, disputed, answers, lines[votes])
        odds[np.isin(votes, team.backed())] = np.inf
        odds *= np.where(np.isin(votes, team.weighed.chosen), LEAST_EVIDENCE, 1)
    else:
        ratios, classes = likelihood_ratios(fitter, agreed, disputed)
        meant = meanings([*team.written, *classes], exact)
        columns = pd.Index([meant[name] for name in classes], dtype=object).get_indexer(
            [meant[team.written[vote]] for vote in votes]
        )
        odds = np.where(columns >= 0, ratios[lines[votes], columns], 1)
        odds *= np.where(np.isin(votes, team.weighed.chosen), LEAST_ODDS, 1)
    odds *= team.weighed.chances[votes]
    for vote in votes[pd.Series(odds).groupby(lines[votes]).idxmax()].tolist():
        row, label = int(team.rows[team.votes.rows[vote]]), meant[team.written[vote]]
        if (now := log.answered[row].label) is not None and meant.get(now) != label:
            log.settle(row, team.names[team.votes.labellers[vote]])


def _number_likelihoods(
    fitter: Fitter, agreed: Rows, asked: Rows, answers: FloatArray, lines: IntArray
) -> FloatArray:
    """Return the likelihood of each answer to these `lines` of the `asked` rows.

    The model's errors are taken as Cauchy's, at their median size on labels that it hasn't seen. So
    only an answer that is several times as far off is rejected.
    """
    kept, train = _kept_and_trained(agreed)
    with caught_warnings():
        fitted = fitter.fit(train)
        seen, found = Margins.of(fitted, kept), Margins.of(fitted, asked)
    if seen is None or found is None:
        return np.ones(len(answers))
    scale = max(-float(np.median(seen.margins)), 1e-9 * float(agreed.truth.std()), 1e-100)
    return np.asarray(1 / (1 + ((answers - found.predictions[lines]) / scale) ** 2))


def _kept_and_trained(agreed: Rows) -> tuple[Rows, Rows]:
    is_kept = np.arange(len(agreed)) % CALIBRATING == 0
    return agreed.take(np.flatnonzero(is_kept)), agreed.take(np.flatnonzero(~is_kept))


def likelihood_ratios(fitter: Fitter, agreed: Rows, asked: Rows) -> tuple[FloatArray, list[Answer]]:
    """Return, for the `asked` rows, each class's chance over its share; and those classes.

    The chances are calibrated by temperature scaling (Guo and others, 2017), on labels that the
    model hasn't seen. So one that knows nothing gives ratios of 1.
    """
    kept, train = _kept_and_trained(agreed)
    classes, counts = np.unique(train.y, return_counts=True)
    shares, nothing = counts / counts.sum(), np.ones((len(asked), len(classes)))
    if (scores := _standardised_scores(fitter, train, kept, asked)) is None:
        return nothing, classes.tolist()
    columns: IntArray = pd.Index(classes).get_indexer(pd.Index(kept.y))

    def ratios(scores: FloatArray, weight: float) -> FloatArray:
        return DOUBT + (1 - DOUBT) * softmax(np.log(shares) + weight * scores, axis=1) / shares

    def log_evidence(weight: float) -> float:
        found = ratios(scores[: len(kept)], weight)[np.arange(len(kept)), columns]
        return float(np.log(found[columns >= 0]).sum() - (weight / USUAL_WEIGHT) ** 2 / 2)

    if log_evidence(weight := max(WEIGHTS, key=log_evidence)) < np.log(LEAST_EVIDENCE):
        return nothing, classes.tolist()
    return ratios(scores[len(kept) :], weight), classes.tolist()


def _standardised_scores(fitter: Fitter, train: Rows, *others: Rows) -> FloatArray | None:
    """Return log odds, decision values or votes, less what each class usually gets."""
    with caught_warnings(), suppress(Exception):  # the round's own fit reports any error
        model, found = (fitted := fitter.fit(train)).model, []
        for X in (fitted.prepared(rows).X for rows in others):
            scores = class_scores(model, X)
            if scores is None:
                scores = np.reshape(model.predict(X), (-1, 1)) == model.classes_
            elif hasattr(model, "predict_proba"):
                scores = np.log(scores + 1e-3 / scores.shape[1])
            found.append(scores.astype(float))
        joined = np.vstack(found)
        joined -= joined.mean(axis=0)
        joined -= joined.mean(axis=1, keepdims=True)
        if np.isfinite(joined).all() and joined.std() > 0:
            return joined / joined.std()
    return None
