"""`Campaign`: a log of labels, from which the next rows, the model and the verdict follow."""

import hashlib
import os
from copy import deepcopy
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self, cast

import numpy as np
import pandas as pd
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from sureness._core import containers
from sureness._core.checks import check_assurance, check_choice, check_count, is_number
from sureness._core.errors import InputError, warn
from sureness._core.estimators import check_estimator, estimator_name, estimator_task, is_pairwise
from sureness._core.labels import (
    TASKS,
    Label,
    Task,
    TaskGuess,
    are_whole,
    known_labels,
    plain_labels,
)
from sureness._core.leaks.removal import leaks_without_labels
from sureness._core.notices import FromRows, Notice
from sureness._core.options import DEFAULT_SEED, takes
from sureness._core.problem import Problem
from sureness._core.rows import IntArray
from sureness._core.streams import BATCH_STREAM, root_seed, stream
from sureness._core.text import counted, listed
from sureness._engine.default_model import DefaultModel, implied_task
from sureness._engine.engine import Engine
from sureness._engine.fitter import Fitter
from sureness._engine.named_models import NamedModel
from sureness._io.reading.answers import are_blank, spelling_notices, variants
from sureness._suggest.assessment import Assessment, Goal, assess, check_absolute, result_of
from sureness._suggest.folder_labels import for_python
from sureness._suggest.log import LabelState, Log
from sureness._suggest.record import CAMPAIGN, GivenData, Record, Settings, held, read_record
from sureness._suggest.result import Labeller, SuggestResult
from sureness._suggest.sampling import Sampler
from sureness._suggest.strategy import chosen_rows, unlabelled

# Conventions: the most rows in a batch, and the share of them that is drawn at random.
MOST_ROWS, AUDIT_SHARE = 20_000, 0.2
OPTIONS = ("scoring", "preprocess", "random_state", "n_jobs", "progress", "keep", "keep_rows")


class Campaign:
    """Label rows batch by batch, until a model is shown to meet a target.

    A fifth of the rows that it asks for are audit rows: drawn at random, and never trained on.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> X, truth = load_digits(return_X_y=True)
    >>> campaign = Campaign(X, target=0.7)
    >>> while len(rows := campaign.ask(100)):
    ...     campaign.tell(rows, truth[rows])
    >>> campaign.result().verdict, campaign.model().score(X, truth) > 0.9
    ('met', True)
    """

    @takes(OPTIONS)
    def __init__(
        self,
        X: Any,
        y: Any = None,
        *,
        goal: str = "model",
        estimator: Any = None,
        task: Task | None = None,
        target: Any = None,
        assurance: float = 0.9,
        **options: Any,
    ) -> None:
        """Begin with some labels, or none.

        Parameters
        ----------
        X : array, frame, sparse matrix or list
        y : array-like or None
            Labels that you have, with None or NaN for the others. They train, and never score.
        goal : {"model"}
            "met" means that the model scores `target` on new rows.
        estimator : scikit-learn estimator or pipeline, optional
            By default the command's: logistic or ridge regression on encoded columns and texts.
        task : {"classification", "regression"}, optional
            Whether numbers are classes, if no estimator, target or score shows it. Else a guess.
        target : float, str or criterion, optional
            As for `measure`, but not relative to a full score.
        assurance : float
            The chance that "met" is never given wrongly, though you look after every label.
        {shared}
        """
        check_choice("goal", goal, ["model"])
        check_absolute(target)
        if estimator is not None:
            check_estimator(estimator)
            if is_pairwise(estimator):
                raise InputError("Labelling needs the rows' features, not a kernel or distances.")
        own = cast(Task | None, estimator_task(estimator))
        if task is not None and check_choice("task", task, TASKS) != (own or task):
            raise InputError(f"task is {task!r}, but the estimator is for {own}.")
        self._task, self._by_position = task, True
        self._known_task = own or task or implied_task(target, options.get("scoring"))
        self._X, self._estimator = containers.checked_features(X, "X"), estimator
        if not (rows := containers.length(self._X)):
            raise InputError("X has no rows.")
        self._given = known_labels("y", [None] * rows if y is None else y, rows)
        self._goal = Goal(target, options.get("scoring"), check_assurance(assurance) or 0.9)
        seed = root_seed(options.get("random_state", DEFAULT_SEED))
        self._options = options | {"random_state": seed}
        self._sampler = Sampler.of(self._X, leaks_without_labels(self._X, options))
        self._default = DefaultModel(self._X, options.get("preprocess"))
        self._resume(Record(log=[]))

    def ask(self, n: int = 100) -> IntArray:
        """Return up to `n` positions to label next: none once the target is met, or none are left.

        Rows that still lack an answer come again, and first. Label them in the order given, so that
        the audit rows are a random sample wherever you stop.
        """
        n = check_count("n", n, most=MOST_ROWS)
        return np.empty(0, dtype=np.intp) if self._assessment().met else self._batch(n, AUDIT_SHARE)

    def tell(self, rows: Any, labels: Any, labeller: str | None = None) -> None:
        """Record a label for each of these positions, asked for or not. None or NaN is no answer.

        A new label corrects the same `labeller`'s earlier one, and without a name anyone's. Where
        two labellers differ, both answers are kept and the first stands. Unless y is categorical,
        texts are read as the command reads them: "?" is no answer, and "LATE " may be "late".
        """
        if not (labeller is None or isinstance(labeller, str)):
            raise InputError(f"labeller must be a name or None; got {labeller!r}.")
        rows = self._positions("rows", rows)
        labels = [labels] if pd.api.types.is_scalar(labels) else labels
        told = known_labels("labels", labels, len(rows))
        told, before = told.set_axis(rows[told.index]), self._log.state(self._given).labels
        blank = are_blank(told) & ~told.isin(self._given) & (self._given.dtype != "category")
        told, marks = told[~blank], listed(told[blank].unique())
        others, numbers = before.drop(told.index, errors="ignore"), self._known_task == "regression"
        values = plain_labels([*told.tolist(), *others.iloc[:1]], numbers=numbers)[: len(told)]
        if len(twice := told.index[told.groupby(level=0).transform("nunique") > 1]):
            raise InputError(f"Row {twice[0]} is given two labels. Nothing was recorded.")
        disputed = []
        for row, label in zip(told.index.tolist(), values, strict=True):
            self._log.tell(row, labeller, label)
            disputed += [row] * (self._log.answered[row].label != label)
        notices = spelling_notices(before, self._log.state(self._given).labels, self._given)
        if blank.any():
            template = "Took {marks} as no answer.[ If that is a class, give a categorical y.]"
            notices.append(Notice.of("missing-labels", template, marks=FromRows(marks)))
        if disputed:
            template = (
                "Another answer stands for {count}, such as row {row}.[ To overrule it, tell the "
                "label without a labeller.]"
            )
            count, first = counted(len(disputed), "row"), FromRows(disputed[0])
            notices.append(Notice.of("disputed", template, count=count, row=first))
        for notice in notices:
            warn(notice)

    def skip(self, rows: Any) -> None:
        """Retire these positions, and any label that they have, until they are told a new one."""
        for row in self._positions("rows", rows).tolist():
            self._log.tell(row, None, None)

    def result(self) -> SuggestResult:
        """Return the verdict and its evidence. Its `rows` are those that await an answer."""
        found, state = self._assessment(), self._state()
        waiting = self._sampler.waiting(state)
        return self._result(found, waiting[:0] if found.met else waiting, AUDIT_SHARE)

    def model(self) -> Any:
        """Return the fitted model that `result` scores, which takes rows like those of X.

        A frame may lack the columns that were left out.
        Once the target is met it stays that very model, unless a label behind it is corrected.
        """
        found = self._assessment()
        if found.fitted is None:
            raise InputError("There are too few labels to fit a model on. Label more first.")
        steps = [s for s in (found.fitted.transformer, found.fitted.model) if s is not None]
        if places := list(found.problem.left_out.columns):
            like = containers.take(found.problem.rows.X, np.arange(1))
            blanking = {"places": places, "like": like}
            steps.insert(0, FunctionTransformer(containers.blanked_like, kw_args=blanking))
        return deepcopy(make_pipeline(*steps) if steps[1:] else steps[0])

    def labels(self) -> pd.DataFrame:
        """Return each row's `label`, its `source` ("person" or "model") and its `confidence`.

        That is 1 for a person's label, and else the model's probability, if it gives any. A copy
        takes the label on which its labelled copies agree. Before there is a model, others are NaN.
        """
        found, told = self._assessment(), self._state().labels.astype(object)
        originals = self._sampler.leaks.originals
        by_case = told.groupby(originals[told.index])
        agreed = by_case.first()[by_case.nunique() == 1]
        label = agreed.reindex(originals).to_numpy(object, copy=True)
        label[told.index] = told
        rest = np.flatnonzero(pd.isna(label))
        source, confidence = np.full(len(label), "person", object), np.ones(len(label))
        source[rest], confidence[rest] = None, np.nan
        if found.fitted is not None and len(rest):
            model = found.fitted.model
            X = found.fitted.prepared(unlabelled(found.problem.rows.X, rest)).X
            label[rest], source[rest] = np.ravel(model.predict(X)), "model"
            if hasattr(model, "predict_proba"):
                confidence[rest] = np.max(model.predict_proba(X), axis=1)
        index = self._X.index if isinstance(self._X, pd.DataFrame | pd.Series) else None
        columns = {"label": label, "source": source, "confidence": confidence}
        return pd.DataFrame(columns, index).infer_objects()

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Write the campaign, without X, to a new or empty folder, or over its earlier state."""
        name = None if self._given.name is None else str(self._given.name)
        labels = dict(zip(self._given.index, plain_labels(self._given.tolist()), strict=True))
        is_classes = isinstance(self._given.dtype, pd.CategoricalDtype)
        data = GivenData(self._digest, name, is_classes, labels)
        with held(folder := Path(folder)) as old:
            if old and (old.data != data or old.log != self._record.log[: len(old.log)]):
                raise InputError(
                    f"{str(folder)!r} holds another campaign, or answers that this one lacks. "
                    "Nothing is written over them: choose a new folder."
                )
            replace(self._record, settings=self._settings(), data=data).save(folder)
        return folder

    @classmethod
    @takes(("scoring", "preprocess", "n_jobs", "progress"))
    def load(
        cls,
        folder: str | os.PathLike[str],
        X: Any,
        estimator: Any = None,
        *,
        task: Task | None = None,
        target: Any = None,
        **options: Any,
    ) -> Self:
        """Go on with a saved campaign, or with a copy of the command's.

        Parameters
        ----------
        folder : str or path
        X : array, frame, sparse matrix or list
            The campaign's own rows, in their order. For the command's folder, its file as a frame.
        estimator, task, target
            No code is stored, so give again whatever was an object. A new value replaces the old.
        {shared}
        """
        if (record := read_record(folder := Path(folder))) is None:
            raise InputError(f"{str(folder)!r} holds no campaign: it has no {CAMPAIGN}.")
        stored, y, data = record.settings, None, record.data
        given = {"estimator": estimator, "target": target, **options}
        given = {name: value for name, value in given.items() if value is not None}
        if record.files is not None:
            task = task or (record.files.flags or {}).get("task")
            y, record = for_python(folder, record, record.files, X, task)
        elif absent := [name for name in stored.objects if name not in given]:
            raise InputError(f"No code is stored, so give load the campaign's {listed(absent)}.")
        else:
            task = task or stored.task
        names = "goal", "target", "scoring", "assurance", "keep", "keep_rows"
        settings = {name: getattr(stored, name) for name in names} | given
        X = X if record.features is None else record.features.of(X)
        campaign = cls(X, y, task=task, random_state=stored.seed, **settings)
        if y is None:
            if data is None or data.digest != campaign._digest:
                raise InputError(
                    f"X is not that of the campaign in {str(folder)!r}. Its labels go by position, "
                    "so give the same rows and columns in the same order."
                )
            rows = campaign._positions(f"The data in {CAMPAIGN}", list(data.labels))
            kind = "category" if data.categorical else object
            campaign._given = pd.Series(list(data.labels.values()), rows, kind, data.name)
        campaign._positions(f"The log in {CAMPAIGN}", [entry.row for entry in record.log])
        campaign._resume(record)
        return campaign

    def __repr__(self) -> str:
        labels = counted(len(self._state().labels), "label")
        return f"<Campaign: {labels} for {counted(len(self._sampler.hashes), 'row')}>"

    def _resume(self, record: Record) -> None:
        self._record, self._log = record, Log(record.log)
        self._latest: Assessment | None = None
        model = self._task if self._estimator is None else self._estimator
        name = estimator_name((model, self._options.get("preprocess"), self._goal.scoring))
        if record.models[-1:] != [name]:
            record.models.append(name)
            record.proven = None

    def _state(self, log: Log | None = None) -> LabelState:
        """The log keeps each spelling as it was told: later answers may show it to be a code."""
        state = (log or self._log).state(self._given)
        merged = variants(state.labels, self._given)
        return replace(state, labels=state.labels.replace(merged)) if merged else state

    def _guessed_task(self, labels: pd.Series) -> Task:
        label = Label.of(labels.rename(labels.name or "label"))  # as the command names its column
        guess, earlier = TaskGuess(label.guessed_task(), len(labels)), self._record.guess
        if labels.nunique() > 1:
            notices, self._record.guess = guess.changes_from(earlier), guess
            is_first = earlier is None and self._estimator is None
            if is_first and guess.task == "regression" and are_whole(label.values):
                template = "The labels are taken as a quantity.[ If they are classes, give a task.]"
                notices.append(Notice.of("guessed-task", template))
            for notice in notices:
                warn(notice)
        return guess.task

    def _assessment(self) -> Assessment:
        """Assess the labels that met the target while they all stand, and else today's."""
        record, now = self._record, self._state()
        if record.proven is not None:
            then = self._state(Log(record.log[: record.proven]))
            stand = then.labels.astype(object).eq(now.labels.reindex(then.labels.index)).all()
            if stand and (proof := self._assess(then)).met:
                return proof
        found = self._assess(now)
        record.proven = len(record.log) if found.met else None
        return found

    def _assess(self, state: LabelState) -> Assessment:
        # Each further model is one more look at the audit rows.
        state = replace(state, look=state.look + len(self._record.models) - 1)
        if self._latest is None or self._latest.state.look != state.look:
            task = self._known_task or self._guessed_task(state.labels)
            if self._estimator is None:
                model = self._default.for_labels(state.labels, task)
            else:
                name, preprocess = estimator_name(self._estimator), self._options.get("preprocess")
                model = NamedModel(name, self._estimator, preprocess)
            problem = Problem.partly_labelled(
                self._X, state.labels, self._sampler.leaks, self._options, task, self._by_position
            )
            with Engine(self._options) as engine:
                self._latest = assess(state, problem, model, self._goal, self._sampler, engine)
                engine.warn(self._latest.notices)
        return self._latest

    def _batch(self, size: int, audit_share: float) -> IntArray:
        """Ask for new rows until `size` await an answer, whether or not the target is met."""
        state, seed = self._state(), self._options["random_state"]
        waiting, found = self._sampler.waiting(state), self._assess(state)
        if (count := size - len(waiting)) <= 0:
            return waiting[:size]
        drawn, candidates = self._sampler.draw(state, count, audit_share, seed)
        covered = np.setdiff1d(np.union1d(state.labels.index, waiting), state.audit_rows)
        X, rng = found.problem.rows.X, stream(seed, BATCH_STREAM, len(state.order))
        fitter = Fitter(found.model.estimator, found.model.preprocess, seed)
        trained = None if found.fitted is None else (found.fitted, found.train)
        with Engine(self._options) as engine:
            engine.progress.begin("Choosing rows")
            chosen = chosen_rows(X, candidates, covered, count - len(drawn), fitter, trained, rng)
        self._log.mark("audit", drawn)
        self._log.mark("asked", new := rng.permutation(np.append(drawn, chosen)))
        return np.append(waiting, new)

    def _result(self, found: Assessment, rows: IntArray, audit_share: float) -> SuggestResult:
        state, counts = self._state(), self._log.rows_by_labeller()
        left = np.append(self._sampler.waiting(state), self._sampler.unasked(state))
        labellers = tuple(Labeller(name=name, rows=count) for name, count in counts.items())
        with Engine(self._options) as engine:
            result = result_of(found, state, rows, left, audit_share, engine)
            return engine.finish(replace(result, labellers=labellers))

    def _audit_given(self) -> None:
        """Make audit rows of half the labels in y, which the user says are a random sample."""
        if np.isin(self._log.rows("audit"), self._log.rows("asked")).all():  # only once
            rows = np.setdiff1d(self._given.index, self._log.rows("asked", "label"))
            self._log.mark("audit", rows[self._sampler.hashes[rows] % np.uint64(2) == 0])

    def _settings(self) -> Settings:
        (target, scoring, assurance), keep = self._goal, cast(Any, self._options.get("keep"))
        code = {"estimator": self._estimator, "target": target, "scoring": scoring}
        code["preprocess"] = self._options.get("preprocess")
        objects = [n for n, v in code.items() if not (v is None or is_number(v) or type(v) is str)]
        keep = () if keep is None else keep if pd.api.types.is_list_like(keep) else [keep]
        return Settings(
            task=self._task,
            target=None if "target" in objects else target,
            scoring=None if "scoring" in objects else scoring,
            assurance=assurance,
            seed=self._options["random_state"],
            keep=tuple(keep),
            keep_rows=bool(self._options.get("keep_rows")),
            objects=tuple(objects),
        )

    @cached_property
    def _digest(self) -> str:
        return hashlib.sha256(self._sampler.hashes.astype("<u8").tobytes()).hexdigest()

    def _positions(self, name: str, given: Any) -> IntArray:
        rows = len(self._sampler.hashes)
        values = np.array(list(given) if np.iterable(given) else [given])
        is_whole = values.ndim == 1 and values.dtype.kind in "iu"
        if values.size and not (is_whole and values.min() >= 0 and values.max() < rows):
            raise InputError(
                f"{name} must hold positions of rows, from 0 to {rows - 1:,}; got {given!r:.80}."
            )
        return values.astype(np.intp)
