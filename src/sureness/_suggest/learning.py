"""What the labels so far show: a model, its score, and whether to go on."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sureness._core.containers import row_names, take
from sureness._core.errors import InputError
from sureness._core.notices import FromRows, Notice
from sureness._core.problem import Problem
from sureness._core.rows import IntArray, Rows
from sureness._core.streams import AUDIT_STREAM, PREFIX_STREAM, RECHECK_STREAM, stream
from sureness._curves.drift import RowErrors, TimeDrift, find_drift
from sureness._engine.caught import caught_warnings
from sureness._engine.engine import Engine
from sureness._engine.fit_notices import about_target
from sureness._engine.fitter import Fitted, Fitter
from sureness._engine.scoring import error_text
from sureness._engine.target_parts import TargetParts
from sureness._suggest import recheck
from sureness._suggest.audit import audited, risk_of_look
from sureness._suggest.outlook import Outlook, PrefixModels, changed_share, prefix_sizes
from sureness._suggest.pool import Pool
from sureness._suggest.result import SecondLook
from sureness._suggest.strategy import unlabelled
from sureness.criteria.base import Criterion
from sureness.criteria.builtin import Score, UnknownClass
from sureness.criteria.targets import as_argument, is_auto, resolve_target, with_auto_score
from sureness.criteria.wording import plain_goal

COMPARED_ROWS = 5_000


def labelled_problem(pool: Pool, estimator: Any, options: Mapping[str, Any]) -> Problem | None:
    """Return the labelled rows, unless they all have one label and so show nothing yet."""
    if pool.y.nunique() < 2:
        return None
    return Problem.as_given(take(pool.X, pool.labelled), pool.y, options, [estimator])


class Learning:
    """The model of all labels but those of the audit rows' subjects. `fitted` may have failed."""

    def __init__(
        self,
        pool: Pool,
        problem: Problem,
        audit_rows: IntArray,
        order: IntArray,
        fitter: Fitter,
        engine: Engine,
    ) -> None:
        self._pool, self._problem, self._fitter, self._engine = pool, problem, fitter, engine
        audited_places = np.flatnonzero(np.isin(pool.labelled, audit_rows))
        self._audit_places = audited_places[pool.one_a_subject(pool.labelled[audited_places])]
        self._audit = problem.rows.take(self._audit_places)
        # Labels whose order is unknown come first, at random.
        turn = np.zeros(len(pool), dtype=np.intp)
        turn[order] = np.arange(1, len(order) + 1)
        mixed = stream(engine.seed, PREFIX_STREAM).permutation(len(pool.labelled))
        self.sequence = mixed[turn[pool.labelled[mixed]].argsort(kind="stable")]
        rows = pool.labelled[self.sequence]
        labels = pd.factorize(pool.y)[0][self.sequence]
        again = pd.MultiIndex.from_arrays([pool.leaks.originals[rows], labels]).duplicated()
        closed = pool.subjects_of(audit_rows) | pool.leaks.totals
        self._places = self.sequence[~again & ~closed[rows]]
        self.train = problem.rows.take(self._places)
        self.fitted = Fitted(error=ValueError("Every label so far is an audit row's."))
        if len(self.train):
            self.fitted = fitter.fit(problem.rows.take(np.sort(self._places)))
        if self.fitted.error is None:
            self.fitted = replace(self.fitted, error=self._error_on_some_rows())

    def _error_on_some_rows(self) -> Exception | None:
        """Neighbours, for one, fit fewer rows than they need and fail only when they predict."""
        return self.fitted.on(
            self.train.take(np.arange(1)), replace(self._problem.metric, needs_model=False)
        ).error

    def failure(self) -> Notice:
        template = (
            "The model can't be fitted on these labels yet, so the rows were chosen to cover the "
            "data. {error}"
        )
        return Notice.of("failed-fits", template, error=FromRows(error_text(self.fitted.error)))

    def findings(
        self, target: Any, scoring: Any, open_rows: IntArray, audit_share: float, risk: float
    ) -> dict[str, Any]:
        """Return the fields of a result that the model and the audit rows decide."""
        problem, _ = with_auto_score(self._problem, target, scoring, [])
        criterion, metric = self._criterion(target, problem), problem.metric
        parts = TargetParts(Score(0) if criterion is None else criterion, metric)
        labels = len(self._pool.labelled)
        with caught_warnings():  # a few rows draw warnings that say nothing about the model
            audit, drift = None, self._heed_drift()
            if len(self._audit):
                rng = stream(self._engine.seed, AUDIT_STREAM)
                audit = audited(self.fitted, self._audit, parts, risk_of_look(labels, risk), rng)
            guessed = None if audit is None else audit.guess
            prefixes = self._prefixes(problem, open_rows)
        most = len(self.train) + round((1 - audit_share) * len(open_rows))
        outlook = Outlook(prefixes, audit, metric, self._fitter, most)
        levelled = outlook.has_levelled_off(len(problem.class_counts))
        found: dict[str, Any] = {
            "scoring": metric.name,
            "trained": len(self.train),
            "audited": len(self._audit),
            "drift": drift,
            "training_rows": self._pool.labelled[np.sort(self._places)],
        }
        if audit is not None:
            found |= {"score": audit.score, "interval": audit.interval, "guess_score": guessed}
            found |= {
                "sizes": tuple(prefixes.sizes.tolist()),
                "scores": tuple(prefixes.scores.tolist()),
            }
        more = outlook.labels_to_level_off(audit_share)
        if criterion is not None:
            threshold = criterion.lowest_score(None)
            found |= {
                "target": as_argument(criterion),
                "goal": plain_goal(criterion, metric.name, ""),
            }
            found["threshold"] = threshold if math.isfinite(threshold) else None
            majority = guessed if problem.class_counts and len(self._audit) >= 50 else None
            self._engine.warn(about_target(criterion, metric, None, majority))
            if audit is not None and audit.met:
                return found | {"verdict": "met"}
            more = None
            if type(criterion) is Score:
                more = outlook.labels_to_meet(threshold, audit_share, labels, risk, not levelled)
            # A model that no longer improves may still be shown to meet the target.
            on_target = audit is not None and bool(parts.holds(parts.leads(audit.values, 0)))
            too_early = audit is None or audit.interval is None
            levelled &= not on_target or (
                more is None and type(criterion) is Score and audit_share < 1 and not too_early
            )
        return found | ({"verdict": "levelled-off"} if levelled else {"more_labels": more})

    def _heed_drift(self) -> TimeDrift | None:
        """Where the labelled rows drift, let only the newest audit rows stand for new rows."""
        if not len(self._audit):
            return None
        fits = self.fitted.on(self._audit, replace(self._problem.metric, needs_model=False))
        once = np.flatnonzero(self._pool.one_a_subject(self._pool.labelled))
        places = np.union1d(np.intersect1d(once, self._places), self._audit_places)
        errors = RowErrors.of_last_fit(places.searchsorted(self._audit_places), self._audit, fits)
        problem = replace(self._problem, rows=self._problem.rows.take(places))
        if errors is None or (found := find_drift(problem, [errors])) is None:
            return None
        newest = np.isin(errors.positions, found.newest)
        if newest.any() and errors.errors[newest].mean() <= errors.errors.mean():
            return None  # this model does no worse on them
        self._audit = self._audit.take(np.flatnonzero(newest))
        return found.drift

    def _criterion(self, target: Any, problem: Problem) -> Criterion | None:
        if target is None:
            return None
        try:
            criterion = resolve_target(target, problem)
        except UnknownClass as error:
            self._engine.warn(
                [
                    Notice.of(
                        "class-not-found",
                        "{why} It can't be met until that class is found.",
                        why=error,
                    )
                ]
            )
            return None
        check_absolute(criterion)
        return criterion

    def _prefixes(self, problem: Problem, open_rows: IntArray) -> PrefixModels:
        sizes, rng = prefix_sizes(len(self.train)), stream(self._engine.seed, PREFIX_STREAM)
        tasks = sizes[:-1].tolist()
        models = dict(
            self._engine.map(
                "Scoring the labels so far", _fit_prefix, (self._fitter, self.train), tasks
            )
        )
        models[int(sizes[-1])] = self.fitted
        scores = [
            models[size].score(self._audit, problem.metric) if len(self._audit) else None
            for size in sizes.tolist()
        ]
        half = models[int(sizes[np.abs(sizes - sizes[-1] / 2).argmin()])]
        rows = unlabelled(self._pool.X, rng.permutation(open_rows)[:COMPARED_ROWS])
        changed = None
        with suppress(ValueError):
            changed = changed_share(half, self.fitted, rows, self.train)
        return PrefixModels(sizes, np.array(scores, dtype=float), changed)

    def second_looks(self) -> tuple[SecondLook, ...]:
        train = self.train
        if len(train) < recheck.FEWEST_LABELS:
            return ()
        folds = stream(self._engine.seed, RECHECK_STREAM).permutation(len(train)) % recheck.FOLDS
        shared, tasks = (self._fitter, train, folds), range(recheck.FOLDS)
        found = [
            each
            for _, each in self._engine.map(
                "Checking the answers", recheck.fold_objections, shared, tasks
            )
            if each
        ]
        looks = []
        for place, predicted in recheck.strongest(found, train.classes is None):
            position = int(self._pool.labelled[self._places[place]])
            label, other = (
                f"{v:.6g}" if isinstance(v, float) else str(v) for v in (train.y[place], predicted)
            )
            looks.append(
                SecondLook(
                    position=position,
                    name=row_names(self._pool.X, [position])[0],
                    label=label,
                    predicted=other,
                )
            )
        return tuple(looks)


def check_absolute(target: Any) -> None:
    relative = (
        target.needs_full_score
        if isinstance(target, Criterion)
        else is_auto(target) or str(target).lstrip().startswith("full")
    )
    if relative:
        raise InputError(
            "Without every label there is no full score to measure from, so target must be a score "
            f"such as 0.9; got {str(target)!r}."
        )


def _fit_prefix(shared: tuple[Fitter, Rows], size: int) -> Fitted:
    fitter, train = shared
    with caught_warnings():
        return fitter.fit(train.take(np.arange(size)))
