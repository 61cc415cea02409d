"""Each row's likeliest class, from a machine's label, its confidence and our own models.

It is stacking: a conditional logit over a few candidate classes, fitted to people's labels. So a
machine counts for what it has shown, by class and by confidence, and may count for nothing.
All that it reads of a labelled row is out of fold.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import logit, ndtri, softmax
from scipy.stats import rankdata

from sureness._core.confidences import class_scores
from sureness._core.rows import Array, FloatArray, IntArray, Rows
from sureness._engine.caught import caught_warnings
from sureness._engine.fitter import Fitter
from sureness._suggest.conditional_logit import Logit
from sureness._suggest.machine import NONE, Classes
from sureness._suggest.mixture import Mixture, Placed
from sureness._suggest.strategy import geometry_for, unlabelled

# Conventions: the classes that are weighed beside the machine's, and what bounds a round's work.
CANDIDATES, FOLDS, MOST_TRAINED = 3, 3, 10_000
LEAST_PROBABILITY, CHUNK_ROWS = 1e-6, 20_000
# A convention: the share of the mixture's belief that is spread evenly.
MIXTURE_DOUBT = 1e-3
# Conventions, as the means and precisions of normal priors: a machine's label starts as four times
# as likely as another, and more so where it is confident. Single classes start as alike.
MACHINE_ODDS, CONFIDENCE_SLOPE = 4, 0.4
SHARED_PRECISION, CLASS_PRECISION = 1.0, 3.0


class Guesses(NamedTuple):
    """Each row's likeliest class, or `NONE`, and the chance that it is `right`.

    The `machine_use` is the log Bayes factor of people's labels, with the machine against without.
    """

    codes: IntArray
    right: FloatArray
    machine_use: float = 0


class Evidence(NamedTuple):
    """What is known of the rows. Only those of the `pool` may be trained on, unless labelled.

    Rows of one subject share a number in `folds`.
    """

    X: Any
    classes: Classes
    confidence: FloatArray | None
    folds: IntArray
    pool: IntArray


def folds_of(numbers: FloatArray, subjects: IntArray) -> IntArray:
    """Deal the subjects into folds by their rows' random numbers, whatever their order."""
    least = pd.Series(numbers).groupby(subjects).transform("min").to_numpy()
    return (least * 2**30).astype(np.intp) % FOLDS


def guesses_of(known: Evidence, fitter: Fitter | None) -> Guesses:
    classes = known.classes
    own = [] if fitter is None else _beliefs_of_people(known, fitter)
    beliefs = own + ([] if fitter is None else _beliefs_with_machine(known, fitter))
    if not beliefs and (classes.machine == NONE).all():
        return Guesses(classes.machine, np.zeros(len(classes.machine)))
    slots = _candidates(classes, beliefs)
    labelled = np.flatnonzero(classes.people != NONE)
    hits = slots[labelled] == classes.people[labelled, np.newaxis]
    chosen = np.column_stack([hits, ~hits.any(axis=1)])
    stack = _stack(classes.machine, known.confidence, slots, beliefs, len(classes.names))
    weights, use = (seen := stack.take(labelled)).mode(chosen), 0.0
    if len(beliefs) > len(own) and len(labelled):
        shown = [belief[labelled] for belief in own]
        alone = _stack(None, None, slots[labelled], shown, len(classes.names))
        use = seen.log_evidence(chosen, weights) - alone.log_evidence(chosen, alone.mode(chosen))
    chances = stack.chances(weights)[:, :-1]
    best = chances.argmax(axis=1)[:, np.newaxis]
    codes, right = (np.take_along_axis(each, best, 1)[:, 0] for each in (slots, chances))
    has_none = (classes.machine == NONE) & (not beliefs)
    return Guesses(np.where(has_none, NONE, codes), np.where(has_none, 0, right), use)


def _beliefs_of_people(known: Evidence, fitter: Fitter) -> list[FloatArray]:
    """Return the log probabilities of a model of people's labels, if one can be fitted."""
    people = known.classes.people
    labelled, rest = np.flatnonzero(people != NONE), np.flatnonzero(people == NONE)
    if len(np.unique(told := people[labelled])) < 2:
        return []
    if (own := _out_of_fold(known, fitter, people, labelled, labelled)) is None:
        return []
    # A row whose class no other fold has says nothing of a model that has seen it.
    cells = told * FOLDS + known.folds[labelled]
    own[labelled[np.bincount(cells)[cells] == np.bincount(told)[told]]] = -np.log(own.shape[1])
    has_failed = len(rest) and _predicted_into(own, known, fitter, people, labelled, rest) is None
    return [] if has_failed else [own]


def _beliefs_with_machine(known: Evidence, fitter: Fitter) -> list[FloatArray]:
    """Return log probabilities: of a model of the labels as they are, and of the mixture."""
    _, people, machine = known.classes
    weak = known.pool[(machine[known.pool] != NONE) & (people[known.pool] == NONE)]
    if not len(weak):
        return []
    trained = np.append(np.flatnonzero(people != NONE), weak)[:MOST_TRAINED]
    both = np.where(people == NONE, machine, people)
    as_they_are = _out_of_fold(known, fitter, both, trained, np.arange(len(people)))
    return [each for each in (as_they_are, _of_mixture(known, fitter, trained)) if each is not None]


def _of_mixture(known: Evidence, fitter: Fitter, trained: IntArray) -> Array | None:
    if (geometry := geometry_for(known.X, fitter)) is None:
        return None
    names, people, machine = known.classes

    def placed(rows: IntArray) -> Placed:
        return Placed(geometry.points(unlabelled(known.X, rows)), known.folds[rows], machine[rows])

    found, sample = np.empty((len(people), len(names)), np.float32), placed(trained)
    # A label would reach its own row through the rates, so each fold's labels are hidden in turn.
    hidden_in = np.where(people == NONE, NONE, known.folds)
    for fold in np.unique(hidden_in):
        shown = np.where(hidden_in == fold, NONE, people)[trained]
        mixture, own = (
            Mixture.of(sample, shown, len(names), FOLDS),
            np.flatnonzero(hidden_in == fold),
        )
        for rows in np.array_split(own, len(own) // CHUNK_ROWS + 1):
            found[rows] = np.log(mixture.chances(placed(rows)) + MIXTURE_DOUBT / len(names))
    return found


def _out_of_fold(
    known: Evidence, fitter: Fitter, codes: IntArray, trained: IntArray, rows: IntArray
) -> FloatArray | None:
    count = len(known.classes.names)
    found: Array = np.full((len(codes), count), -np.log(count), np.float32)
    for fold in range(FOLDS):
        own, others = rows[known.folds[rows] == fold], trained[known.folds[trained] != fold]
        if len(own) and _predicted_into(found, known, fitter, codes, others, own) is None:
            return None
    return found


def _predicted_into(
    found: Array,
    known: Evidence,
    fitter: Fitter,
    codes: IntArray,
    trained: IntArray,
    rows: IntArray,
) -> FloatArray | None:
    """Fill in these rows' log probabilities. None is a failed fit, as of too few labels."""
    names = known.classes.names
    with caught_warnings():
        train = Rows(known.X, names[codes[trained]], codes[trained], names, positions=trained)
        if (fitted := fitter.fit(train)).error is not None:
            return None
        try:
            X, model = fitted.prepared(unlabelled(known.X, rows)).X, fitted.model
            scores = class_scores(model, X)
            if scores is None:
                seen, scores = names, np.ravel(model.predict(X))[:, np.newaxis] == names
            else:
                seen = np.asarray(model.classes_)
        except ValueError:
            return None
    if not hasattr(model, "predict_proba"):
        scores = softmax(scores.astype(float), axis=1)
    # A class that the model never saw, or gave no vote, is not impossible.
    least = max(0.5 / len(trained) / len(names), LEAST_PROBABILITY)
    found[rows] = np.log(least)
    found[np.ix_(rows, names.searchsorted(seen))] = np.log(np.nan_to_num(scores) + least)
    return found


def _candidates(classes: Classes, beliefs: Sequence[FloatArray]) -> IntArray:
    """Return the machine's class, and then the likeliest others or `NONE`."""
    machine, count = classes.machine, len(classes.names)
    if beliefs:
        belief = np.sum(beliefs, axis=0)
        likeliest = np.argpartition(-belief, min(CANDIDATES, count - 1), axis=1)[:, :CANDIDATES]
    else:
        common = np.argsort(-np.bincount(machine[machine != NONE], minlength=count), kind="stable")
        likeliest = np.tile(common[:CANDIDATES], (len(machine), 1))
    return np.column_stack([machine, np.where(likeliest == machine[:, None], NONE, likeliest)])


def _stack(
    machine: IntArray | None,
    confidence: FloatArray | None,
    slots: IntArray,
    beliefs: Sequence[FloatArray],
    count: int,
) -> Logit:
    """A row's options are its candidates, and one for all other classes of the `count`."""
    is_open = np.column_stack([slots != NONE, (slots != NONE).sum(axis=1) < count])
    is_open[:, -1] |= count < 2  # another class may yet turn up
    is_machine, is_other = np.zeros((2, *is_open.shape))
    is_machine[:, 0], is_other[:, -1] = machine is not None and machine != NONE, 1
    shared = [(is_machine, np.log(MACHINE_ODDS)), (is_other, 0.0)]
    for belief in beliefs:
        own = np.take_along_axis(belief, slots.clip(min=0), 1)
        rest = np.exp(belief).sum(axis=1) - (np.exp(own) * (slots != NONE)).sum(axis=1)
        logs = np.column_stack([own, np.log(rest.clip(min=LEAST_PROBABILITY))])
        shared += [(logs, 1 / len(beliefs)), (logs * is_other, 0.0)]
    if confidence is not None:
        is_given = ~np.isnan(confidence)
        ranks = ndtri((rankdata(confidence, nan_policy="omit") - 0.5) / max(is_given.sum(), 1))
        odds = logit(confidence.clip(0.005, 0.995))
        odds = (odds - np.nanmean(odds)) / (np.nanstd(odds) or 1) if is_given.any() else odds
        shared += [
            (is_machine * np.nan_to_num(z)[:, None], CONFIDENCE_SLOPE) for z in (ranks, odds)
        ]
        shared.append((is_machine * ~is_given[:, np.newaxis], 0.0))
    # An effect of each class, and of each pair of the machine's class and the true one.
    codes = np.column_stack([slots, np.full(len(slots), NONE)]).ravel()
    lines, kinds = np.flatnonzero(codes != NONE), [codes]
    if machine is not None:
        kinds.append(count + np.repeat(machine + 1, is_open.shape[1]) * count + codes)
    effects = np.unique(np.array(kinds)[:, lines].ravel(), return_inverse=True)[1]
    dummies = sparse.csr_array(
        (np.ones(len(effects)), (np.tile(lines, len(kinds)), effects)),
        (len(codes), effects.max() + 1),
    )
    columns = sparse.csr_array(np.column_stack([values.ravel() for values, _ in shared]))
    means = np.append([mean for _, mean in shared], np.zeros(dummies.shape[1]))
    precisions = np.repeat([SHARED_PRECISION, CLASS_PRECISION], [len(shared), dummies.shape[1]])
    return Logit(sparse.hstack([columns, dummies], format="csr"), is_open, means, precisions)
