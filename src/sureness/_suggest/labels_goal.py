"""The goal `labels`: people label the doubtful rows, and a sample bounds the errors in the rest."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sureness._core import containers
from sureness._core.errors import InputError, refusal
from sureness._core.estimators import estimator_name
from sureness._core.labels import UnknownClass
from sureness._core.leaks.removal import leaks_without_labels
from sureness._core.leaks.screening import Leaks
from sureness._core.metrics import make_metric
from sureness._core.problem import Problem
from sureness._core.rows import Array, BoolArray, FloatArray, IntArray, Rows
from sureness._core.sample import DataSummary
from sureness._core.streams import (
    AUDIT_STREAM,
    BATCH_STREAM,
    PREFIX_STREAM,
    permanent_numbers,
    stream,
)
from sureness._core.text import rough
from sureness._dataset.result import LabelsResult
from sureness._engine.default_model import DefaultModel
from sureness._engine.engine import Engine
from sureness._engine.fitter import Fitter
from sureness._engine.prefix.model import PathFitter
from sureness._suggest.copies import Copies
from sureness._suggest.fusion import Evidence, folds_of, guesses_of
from sureness._suggest.guarantee import cheapest_sampling
from sureness._suggest.labels_standing import Ranking, Standing
from sureness._suggest.ledger import Ledger
from sureness._suggest.log import Entry, LabelState, Log
from sureness._suggest.machine import Classes, Machine
from sureness._suggest.strategy import rows_by_doubt
from sureness.criteria.builtin import Score
from sureness.criteria.targets import resolve_target

# Tuned with `python -m benchmarks.guarantee --tuning`. The labels are frozen once they seem to hold
# so many times the errors that are allowed.
FREEZING_AT = 2.0
# A convention: without features to cover, this share is drawn at random, so sure rows are seen too.
RANDOM_SHARE = 0.1
# Conventions: the fewest labels to freeze on, and the fewest rows in a batch that is cut short.
FEWEST_LABELS, FEWEST_ASKED = 50, 25


class LabelsGoal:
    """Whatever ranks the rows is frozen with the first row of the proof. `keys` stay with rows."""

    name = "labels"

    def __init__(
        self,
        X: Any,
        machine: Machine | None,
        ledger: Ledger,
        estimator: Any,
        target: Any,
        assurance: float,
        options: Mapping[str, Any],
    ) -> None:
        target = _share_to_be_right(target, options.get("scoring"))
        self._X, self._machine, self._estimator, self._options = X, machine, estimator, options
        self._target, self._assurance, self._seed = target, assurance, options["random_state"]
        self.size = containers.length(X) if machine is None else len(machine.said.codes)
        self.originals = self._subjects = np.arange(self.size)
        keys = pd.util.hash_array(self.originals)
        if X is not None:
            keys = containers.feature_hashes(X)
            if machine is not None:  # it may differ between copies, so it only shows its columns
                said = machine.said.codes + 1, len(machine.said.values) + 1
                X = _without(X, leaks_without_labels(X, options, *said))
            self._X = _without(X, leaks := leaks_without_labels(X, options))
            self.originals, self._subjects = leaks.originals, leaks.subjects
            self._default = DefaultModel(self._X, options.get("preprocess"))
        self.keys, self.model_name = keys, "" if X is None else "logistic"
        if estimator is not None:
            self.model_name = estimator_name(estimator)
        self.resume(ledger)

    @property
    def hashes(self) -> Array:
        """The machine's labels are part of the data, so a campaign can't be loaded with others."""
        if (machine := self._machine) is None:
            return self.keys
        said = pd.DataFrame({"text": machine.texts(np.arange(self.size))})
        said["sure"] = 0 if machine.confidence is None else machine.confidence
        return self.keys + pd.util.hash_pandas_object(said, index=False).to_numpy()

    def resume(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self._ranked: tuple[pd.Series, IntArray, Ranking] | None = None
        drawn = [entry for entry in ledger.record.log if entry.event == "proof"]
        if [e.label for e in drawn] != self._said(np.array([e.row for e in drawn], np.intp)):
            raise InputError(
                "The machine's labels have changed since their check began. A guarantee holds only "
                "for labels that never saw the checked rows, so start a new folder, with "
                "labels.csv joined to the data. Every answer is kept."
            )

    def batch(self, size: int) -> IntArray:
        """Ask for new rows until `size` await an answer."""
        now, log = self._standing(), self.ledger.log
        if now.is_met:
            return np.empty(0, dtype=np.intp)
        if now.needed is None and self._is_ready(now):
            now = self._standing(freezing=True)
        waiting = self._waiting(now)
        if (count := size - len(waiting)) <= 0:
            return waiting[:size]
        if now.needed is None:
            new = self._training_rows(now, waiting, count)
        else:
            new = self._cases(now, now.needed)[:count]
            # The mark freezes the labels, so it is made even where no row is needed.
            marked = new if len(new) or len(now.state.proof_rows) else now.ranking.order[:1]
            pairs = zip(marked.tolist(), self._said(marked), strict=True)
            log.entries += [Entry("proof", row, None, said) for row, said in pairs]
        log.mark("asked", new)
        return np.append(waiting, new)

    def labels(self) -> pd.DataFrame:
        return self._standing().labels()

    def result(self, rows: IntArray | None = None) -> LabelsResult:
        """`rows` are to be labelled next: by default those that await an answer."""
        now, log = self._standing(), self.ledger.log
        rows, labels = self._waiting(now) if rows is None else rows, now.labels()
        name, sources = now.state.labels.name, labels["source"].value_counts()
        classes = labels["label"].dropna().astype(str).value_counts().sort_index()
        confidences = np.histogram(labels["confidence"][now.is_open].dropna(), 20, (0, 1))[0]
        result = LabelsResult(
            data=DataSummary(
                rows=self.size,
                label="label" if name is None else str(name),
                task="classification",
                classes=classes.to_dict(),
            ),
            model=self.model_name,
            machine=None if self._machine is None else self._machine.said.name,
            target=self._target,
            assurance=self._assurance,
            verdict="continue",
            stage="training" if now.needed is None else "check" if now.unchecked else "rest",
            rows=rows,
            sources={name: int(sources.get(name, 0)) for name in ("person", "machine", "model")},
            labelled=len(now.state.labels),
            paid=log.paid(log.answered),
            skipped=self.size - now.size,
            checked=now.checked,
            wrong=now.wrong,
            more_labels=None if now.is_met else self._more_labels(now, len(rows)),
            confidences=tuple(confidences.tolist()),
            labellers=self.ledger.labellers(),
            seed=self._seed,
        )
        if now.is_met:
            size, most = max(now.size, 1), min(now.allowed, int(now.is_open.sum()))
            result = replace(result, verdict="met", rows=rows[:0], interval=(1 - most / size, 1.0))
            result = replace(result, score=1 - now.hidden_errors / size)
        with Engine(self._options) as engine:
            return engine.finish(result)

    def _more_labels(self, now: Standing, batch: int) -> int | None:
        """It is exact once the sample is in. Before, it is what today's labels would take."""
        if now.needed is not None and not now.unchecked:
            return len(self._cases(now, now.needed)) + int(
                np.isin(self._waiting(now), now.needed).sum()
            )
        if len(now.state.labels) < FEWEST_LABELS or (now.needed is None and self._X is not None):
            return None
        done = int(np.count_nonzero(~now.is_open[now.ranking.order]))
        return int(
            min(max(rough(now.sampling.labels - done), batch, now.unchecked), now.is_open.sum())
        )

    def _standing(self, freezing: bool = False) -> Standing:
        state, log = self.ledger.state(), self.ledger.log
        told, is_open = self._told(state)
        is_frozen, then = freezing or len(state.proof_rows) > 0, state
        if len(state.proof_rows):
            then = self.ledger.state(Log(log.before_proof()))
            # A checked row's label may have been written into the data since.
            late = np.setdiff1d(np.union1d(state.asked, state.proof_rows), then.order)
            then = replace(then, labels=then.labels.drop(late, errors="ignore"))
        ranking, risk = self._ranking(then), self._risk(is_frozen)
        allowed, at_first = (
            math.floor((1 - self._target) * rows + 1e-9)
            for rows in (len(told) + is_open.sum(), self.size - len(then.skipped))
        )
        sampling = cheapest_sampling(ranking.doubts, at_first, risk)
        now = Standing(state, told, is_open, allowed, ranking, sampling)
        return now.checked_at(self._numbers(AUDIT_STREAM), risk) if is_frozen else now

    def _risk(self, is_frozen: bool) -> float:
        """Another model or seed on the same answers is another try, with half of the risk."""
        attempts = self.ledger.record.attempts
        key = f"{estimator_name((self._estimator, self._options.get('preprocess')))} {self._seed}"
        if is_frozen and key not in attempts.models:
            attempts.share = attempts.models[key] = attempts.share / (2 if attempts.models else 1)
        return (1 - self._assurance) * attempts.models.get(key, attempts.share)

    def _copies(self, state: LabelState) -> Copies:
        return Copies(self.originals, state.labels, (1 - self._target) * self.size)

    def _told(self, state: LabelState) -> tuple[pd.Series, BoolArray]:
        told, is_open = self._copies(state).told(), np.ones(self.size, bool)
        is_open[told.index] = False
        return told, is_open & ~np.isin(self.originals, self.originals[state.skipped])

    def _ranking(self, state: LabelState) -> Ranking:
        labels, last = state.labels.astype(object), self._ranked
        if last is None or not (last[0].equals(labels) and np.array_equal(last[1], state.skipped)):
            classes = Classes.of(labels, self._machine, self.size)
            is_open, mixed = self._told(state)[1], self._numbers(BATCH_STREAM).argsort()
            pool = mixed[(is_open & (self.originals == np.arange(self.size)))[mixed]]
            confidence = None if self._machine is None else self._machine.confidence
            folds = folds_of(self._numbers(PREFIX_STREAM), self._subjects)
            known = Evidence(self._X, classes, confidence, folds, pool)
            codes, right, _ = guesses_of(known, self._fitter(classes))
            # Ties are broken at random, and not by the file's order, which may be the label's.
            order = mixed[is_open[mixed]]
            order = order[np.argsort(-right[order].round(6), kind="stable")]
            last = self._ranked = labels, state.skipped, Ranking(classes, codes, right, order)
        return last[2]

    def _fitter(self, classes: Classes) -> Fitter | None:
        """Its models only rank rows, so a fast path will do."""
        if self._X is None:
            return None
        estimator, preprocess = self._estimator, self._options.get("preprocess")
        if estimator is None:
            _, estimator, preprocess = self._default.for_labels(
                pd.Series(classes.names), "classification"
            )
        return PathFitter(estimator, preprocess, self._seed, fast=True, confident=True)

    def _numbers(self, purpose: int) -> FloatArray:
        """Return a random number for each row, which stays with it when rows move."""
        anchor = stream(self._seed, purpose).integers(2**63, dtype=np.uint64)
        return permanent_numbers(containers.distinct_hashes(self.keys), anchor)

    def _is_ready(self, now: Standing) -> bool:
        is_seen = len(now.state.labels) >= FEWEST_LABELS
        return is_seen and (self._X is None or not self._excess(now))

    def _excess(self, now: Standing) -> int:
        """Return how many of the most doubtful rows hold the errors that are too many to freeze.

        No training removes the doubt about copies whose answers differ.
        """
        doubts = now.ranking.doubts[self._copies(now.state).answers[now.ranking.order] == 0]
        return int(np.count_nonzero(np.cumsum(doubts) > FREEZING_AT * now.allowed))

    def _training_rows(self, now: Standing, waiting: IntArray, count: int) -> IntArray:
        ranking, labels = now.ranking, now.state.labels
        rng = stream(self._seed, BATCH_STREAM, len(now.state.order))
        # Rows past those that would be labelled anyway are wasted, and few labels can't place that.
        worth = max(2 * FEWEST_LABELS, self.size / 100)
        if len(labels) >= FEWEST_LABELS:
            worth = max(self._excess(now) / 2, self.size / 20, FEWEST_ASKED)
        count = int(min(count, max(worth - len(waiting), 0)))
        cases = rng.permutation(self._cases(now, ranking.order))
        # An answer to many copies settles the most, and one to few settles a dispute.
        copies = self._copies(now.state)
        is_first = (copies.are_many | (copies.answers > 0))[cases] & ~copies.are_split[cases]
        drawn, others = cases[is_first][:count], cases[~is_first]
        if self._X is None:
            drawn, others = np.split(cases, [round(RANDOM_SHARE * count)])
        doubts, more = 1 - ranking.right[others], count - len(drawn)
        if (fitter := self._fitter(ranking.classes)) is None:
            chosen = others[np.argsort(-doubts, kind="stable")[:more]]
        else:
            a_class = len(labels) / max(len(ranking.classes.names), 1)
            covered = np.union1d(labels.index, waiting).astype(np.intp)
            chosen = rows_by_doubt(self._X, others, doubts, a_class, covered, more, fitter, rng)
        return rng.permutation(np.append(drawn, chosen))

    def _cases(self, now: Standing, rows: IntArray) -> IntArray:
        return self._copies(now.state).to_ask(rows, self._waiting(now))

    def _waiting(self, now: Standing) -> IntArray:
        asked = now.state.asked
        return asked[now.is_open[asked]]

    def _said(self, rows: IntArray) -> list[str]:
        return [""] * len(rows) if self._machine is None else self._machine.texts(rows)


def _without(X: Any, leaks: Leaks) -> Any:
    return containers.blanked(X, list(leaks.columns)) if leaks.columns else X


def _share_to_be_right(target: Any, scoring: Any) -> float:
    two = Rows.of_two_classes()
    problem = Problem(two, None, None, "label", make_metric("accuracy", two))
    with suppress(UnknownClass):
        criterion = None if target in (None, "auto") else resolve_target(target, problem)
        if type(criterion) is Score and scoring in (None, "accuracy") and criterion.threshold > 0:
            return criterion.threshold
    raise refusal(
        "The goal labels counts right labels. It takes no `--scoring|scoring`, and a "
        "`--target|target` that is their share, such as 0.95."
    )
