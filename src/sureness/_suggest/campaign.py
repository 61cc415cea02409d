"""`Campaign`: a log of labels, from which the next rows and the verdict on its goal follow."""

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
from sureness._core.errors import InputError, refusal, warn
from sureness._core.estimators import check_estimator, estimator_name, estimator_task, is_pairwise
from sureness._core.labels import TASKS, Task, known_labels, plain_labels
from sureness._core.notices import FromRows, Notice
from sureness._core.options import DEFAULT_SEED, takes
from sureness._core.rows import IntArray
from sureness._core.streams import root_seed
from sureness._core.text import counted, listed
from sureness._engine.as_estimator import as_estimator
from sureness._engine.default_model import implied_task
from sureness._engine.fingerprint import fingerprint
from sureness._engine.own_models.function import FunctionModel
from sureness._io.reading.answers import are_blank, spelling_notices
from sureness._suggest.assessment import Goal
from sureness._suggest.fixed_test import FixedTest
from sureness._suggest.folder_labels import for_python
from sureness._suggest.labels_goal import LabelsGoal
from sureness._suggest.ledger import Ledger, with_copies
from sureness._suggest.machine import Machine
from sureness._suggest.model_goal import ModelGoal
from sureness._suggest.record import CAMPAIGN, GivenData, Record, Settings, held, read_record
from sureness._suggest.score_goal import ScoreGoal
from sureness._verify.predictions import check_one_order
from sureness._verify.verification import Verification
from sureness.criteria.targets import check_absolute

MOST_ROWS = 20_000  # in a batch; a convention
OPTIONS = ("scoring", "preprocess", "random_state", "n_jobs", "progress", "keep", "keep_rows")


class Campaign:
    """Label rows batch by batch, until a model or given predictions are shown to meet a target.

    For a model it trains on chosen rows, then freezes the model and proves it on fresh ones.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> X, truth = load_digits(return_X_y=True)
    >>> campaign = Campaign(X, target=0.7)
    >>> while len(rows := campaign.ask(100)):
    ...     campaign.tell(rows, truth[rows])
    >>> campaign.result().verdict, campaign.model().score(X, truth) > 0.7
    ('met', True)
    """

    @takes(OPTIONS)
    def __init__(
        self,
        X: Any = None,
        y: Any = None,
        *,
        goal: str = "model",
        estimator: Any = None,
        predictions: Any = None,
        confidence: Any = None,
        groups: Any = None,
        test: Any = None,
        task: Task | None = None,
        target: Any = None,
        width: float | None = None,
        assurance: float = 0.9,
        **options: Any,
    ) -> None:
        """Begin with some labels, or none.

        Parameters
        ----------
        X : array, frame, sparse matrix or list
            With `predictions`, and no model to prove, it may be None. Copies can't be found then.
        y : array-like or None
            Labels that you have, with None or NaN for the others. They are not taken as a random
            sample: they train a model, and serve a score only where their rows are drawn.
        goal : {"model", "score", "labels"}
            "met" means that the model, or the given `predictions`, score `target` on new rows; or
            that this share of `labels()` is right.
        estimator : scikit-learn estimator or pipeline, or a function as for `measure`, optional
            By default the command's: logistic or ridge regression on encoded columns and texts.
        predictions, confidence
            A machine's label for each row, and how sure it is. They never pass for the truth.
        groups, width
            For the goal "score", as for `verify`.
        test : (X_test, y_test), optional
            For the goal "model": rows that score every model, so that all new labels train.
        task : {"classification", "regression"}, optional
            Whether numbers are classes, if no estimator, target or score shows it. Else a guess.
        target : float, str or criterion, optional
            As for `measure`, but not relative to a full score.
        assurance : float
            The chance that "met" is never given wrongly, though you look after every label.
        {shared}
        """
        check_absolute(target)
        seed = root_seed(options.get("random_state", DEFAULT_SEED))
        self._options, self._task = options | {"random_state": seed}, task
        self._asked = Goal(target, options.get("scoring"), check_assurance(assurance) or 0.9)
        self._X = X if X is None else containers.checked_features(X, "X")
        estimator = as_estimator(estimator)
        self._estimator, self._width = estimator, width
        self._weak, self._test = predictions if goal == "model" else None, test
        if test is not None and goal != "model":
            raise refusal("`--test|test` scores a model, so it is for the goal model.")
        about = {"confidence": confidence, "groups": groups, "width": width}
        self._goal: ModelGoal | ScoreGoal | LabelsGoal
        if check_choice("goal", goal, ["model", "score", "labels"]) == "score":
            if predictions is None or estimator is not None:
                raise InputError('The goal "score" takes predictions, and no estimator.')
            check_one_order(predictions, y, confidence, groups, X)
            about |= {"target": target, "task": task, "assurance": assurance}
            verification = Verification(predictions, self._X, **about, options=self._options)
            self._known_task = verification.asking.task
            self._goal = ScoreGoal(
                verification, Ledger(_given(y, verification.size), self._new_record())
            )
            return
        for name in ("groups", "width"):
            if about[name] is not None:
                raise InputError(f'{name} is for the goal "score", which checks given predictions.')
        rows = None if X is None else containers.length(self._X)
        if rows == 0 or (X is None and (predictions is None or goal == "model")):
            raise InputError("X has no rows.")
        check_one_order(predictions, y, confidence, X)
        machine = Machine.of(predictions, confidence, rows)
        if goal == "labels":
            if _own_task(estimator, task) == "regression" or (X is None and estimator is not None):
                raise refusal("The goal labels is for classes, and its model needs rows' features.")
            self._known_task = "classification"
            ledger = Ledger(
                _given(y, rows or len(cast(Machine, machine).said.codes)), self._new_record()
            )
            promise = target, self._asked.assurance, self._options
            self._goal = LabelsGoal(self._X, machine, ledger, estimator, *promise)
            return
        assert rows is not None
        self._known_task = _own_task(estimator, task) or implied_task(target, self._asked.scoring)
        if machine is not None and self._known_task == "regression":
            raise refusal("A machine's labels can train a model of classes, but not of a number.")
        self._known_task = self._known_task if machine is None else "classification"
        model = task if estimator is None else estimator
        name = estimator_name((model, options.get("preprocess"), self._asked.scoring))
        if isinstance(estimator, FunctionModel):  # its name doesn't show a change in its code
            name += f" {fingerprint({'model': estimator}, thorough=True)['model']}"
        name += "" if machine is None else f" {machine.digest}"  # other labels make another model
        ledger = Ledger(_given(y, rows), self._new_record())
        fixed = None if test is None else FixedTest.of(test, self._X, self._options)
        asked = estimator, self._known_task, self._asked, self._options, name
        self._goal = ModelGoal(self._X, ledger, *asked, machine, fixed)

    def ask(self, n: int = 100) -> IntArray:
        """Return up to `n` positions to label next: none once it is settled, or none are left.

        Rows that still lack an answer come again, and first. Label them in the order given, so that
        the random ones are a random sample wherever you stop.
        """
        return self._goal.batch(check_count("n", n, most=MOST_ROWS))

    def tell(self, rows: Any, labels: Any, labeller: str | None = None) -> None:
        """Record a label for each of these positions, asked for or not. None or NaN is no answer.

        A new label corrects the same `labeller`'s earlier one, and without a name anyone's. Where
        labellers differ, all answers are kept and their consensus counts. Unless y is categorical,
        texts are read as the command reads them: "?" is no answer, and "LATE " may be "late".
        """
        if not (labeller is None or isinstance(labeller, str)):
            raise InputError(f"labeller must be a name or None; got {labeller!r}.")
        rows, log, given = self._positions("rows", rows), self._ledger.log, self._ledger.given
        spelled = {name.casefold(): name for name in log.rows_by_labeller() if name}
        labeller = labeller and spelled.get(labeller.casefold(), labeller)
        labels = containers.as_pandas(labels)
        labels = [labels] if pd.api.types.is_scalar(labels) else labels
        told = known_labels("labels", labels, len(rows))
        told, before = told.set_axis(rows[told.index]), log.state(given).labels
        blank = are_blank(told) & ~told.isin(given) & (given.dtype != "category")
        told, marks = told[~blank], listed(told[blank].unique())
        others, numbers = before.drop(told.index, errors="ignore"), self._known_task == "regression"
        values = plain_labels([*told.tolist(), *others.iloc[:1]], numbers=numbers)[: len(told)]
        if len(twice := told.index[told.groupby(level=0).transform("nunique") > 1]):
            raise InputError(f"Row {twice[0]} is given two labels. Nothing was recorded.")
        log.open_delivery()
        answers = dict(zip(told.index.tolist(), values, strict=True))
        for row, label in answers.items():
            log.tell(row, labeller, label)
        notices = spelling_notices(before, log.state(given).labels, given)  # it weighs them
        disputed = [row for row, label in answers.items() if log.answered[row].label != label]
        if disputed and (team := log.team(given.dtype == "category")):
            disputed = [r for r in disputed if not team.are_near(answers[r], log.answered[r].label)]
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
            self._ledger.log.tell(row, None, None)

    def result(self) -> Any:
        """Return the verdict and its evidence: a `SuggestResult`, `VerifyResult` or `LabelsResult`.

        Its `rows` are those that await an answer.
        """
        return self._goal.result()

    def model(self) -> Any:
        """Return the fitted model that `result` scores, which takes rows like those of X.

        A frame may lack the columns that were left out.
        Once the target is met it stays that very model, unless a label behind it is corrected.
        """
        if not isinstance(self._goal, ModelGoal):
            raise InputError(f'The goal "{self._goal.name}" proves no model, so it gives none.')
        if (found := self._goal.standing().found).fitted is None:
            failures = (str(each) for each in found.notices if each.code == "failed-fits")
            raise InputError(
                next(failures, "There are too few labels to fit a model on. Label more first.")
            )
        steps = [s for s in (found.fitted.transformer, found.fitted.model) if s is not None]
        if places := list(found.problem.left_out.columns):
            like = containers.take(found.problem.rows.X, np.arange(1))
            blanking = {"places": places, "like": like}
            steps.insert(0, FunctionTransformer(containers.blanked_like, kw_args=blanking))
        return deepcopy(make_pipeline(*steps) if steps[1:] else steps[0])

    def labels(self) -> pd.DataFrame:
        """Return each row's `label`, its `source` and its `confidence`.

        The source is "person", "model" or, for given predictions, "machine". The confidence is 1
        for a person, and else the model's probability, if there is any. A copy takes the label on
        which its labelled copies agree. Before there is a model, the others are NaN.
        """
        index = self._X.index if isinstance(self._X, pd.DataFrame | pd.Series) else None
        if isinstance(goal := self._goal, ModelGoal):
            goal.standing()  # its model may settle some disputes
        frame = goal.labels() if isinstance(goal, LabelsGoal) else _labels_of(goal)
        return frame.set_axis(frame.index if index is None else index).infer_objects()

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Write the campaign, without X, to a new or empty folder, or over its earlier state."""
        given, record = self._ledger.given, self._ledger.record
        name = None if given.name is None else str(given.name)
        labels = dict(zip(given.index, plain_labels(given.tolist()), strict=True))
        data = GivenData(self._digest, name, isinstance(given.dtype, pd.CategoricalDtype), labels)
        with held(folder := Path(folder)) as old:
            if old and (old.data != data or old.log != record.log[: len(old.log)]):
                raise InputError(
                    f"{str(folder)!r} holds another campaign, or answers that this one lacks. "
                    "Nothing is written over them: choose a new folder."
                )
            replace(record, settings=self._settings(), data=data).save(folder)
        return folder

    @classmethod
    @takes(("scoring", "preprocess", "n_jobs", "progress"))
    def load(
        cls,
        folder: str | os.PathLike[str],
        X: Any = None,
        estimator: Any = None,
        *,
        predictions: Any = None,
        confidence: Any = None,
        groups: Any = None,
        test: Any = None,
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
        predictions, confidence, groups, test
            The campaign's own again, if it had any: like X, they are not stored.
        estimator, task, target
            No code is stored, so give again whatever was an object. A new value replaces the old.
        {shared}
        """
        if (record := read_record(folder := Path(folder))) is None:
            raise InputError(f"{str(folder)!r} holds no campaign: it has no {CAMPAIGN}.")
        stored, y, data = record.settings, None, record.data
        given = {"estimator": estimator, "target": target, "groups": groups, **options}
        given |= {"predictions": predictions, "confidence": confidence, "test": test}
        given = {name: value for name, value in given.items() if value is not None}
        if record.files is not None and (
            stored.goal != "model" or (record.files.flags or {}).get("prediction")
        ):
            verb = "verify" if stored.goal == "score" else "suggest"
            raise InputError(f"Go on with 'sureness {verb}', whose folder {str(folder)!r} is.")
        if record.files is not None:
            task = task or (record.files.flags or {}).get("task")
            y, record = for_python(folder, record, record.files, X, task)
        elif absent := [name for name in stored.objects if name not in given]:
            raise InputError(
                f"No code or data is stored, so give load the campaign's {listed(absent)}."
            )
        else:
            task = task or stored.task
        names = "goal", "target", "width", "scoring", "assurance", "keep", "keep_rows"
        settings = {name: getattr(stored, name) for name in names} | given
        if record.features is not None:
            X = record.features.of(X)
            if isinstance(test, tuple | list) and len(test) == 2:
                settings["test"] = record.features.of(test[0]), test[1]
        campaign = cls(X, y, task=task, random_state=stored.seed, **settings)
        if y is None:
            if data is None or data.digest != campaign._digest:
                what = "X is not that" if predictions is None else "The predictions are not those"
                also = "" if predictions is None else ", with their confidence and groups"
                raise InputError(
                    f"{what} of the campaign in {str(folder)!r}. Its labels go by position, so "
                    f"give the same rows and columns in the same order{also}."
                )
            rows = campaign._positions(f"The data in {CAMPAIGN}", list(data.labels))
            kind = "category" if data.categorical else object
            y = pd.Series(list(data.labels.values()), rows, kind, data.name)
        else:
            y = campaign._ledger.given
        campaign._positions(f"The log in {CAMPAIGN}", [entry.row for entry in record.log])
        campaign._goal.resume(Ledger(y, record))
        return campaign

    def __repr__(self) -> str:
        labels = counted(len(self._ledger.state().labels), "label")
        return f"<Campaign: {labels} for {counted(len(self._goal.originals), 'row')}>"

    def _ipython_display_(self) -> None:
        self.result()._ipython_display_()

    @property
    def _ledger(self) -> Ledger:
        return self._goal.ledger

    def _new_record(self) -> Record:
        return Record(log=[], settings=Settings(task=self._known_task))

    def _settings(self) -> Settings:
        (target, scoring, assurance), keep = self._asked, cast(Any, self._options.get("keep"))
        code = {"estimator": self._estimator, "target": target, "scoring": scoring}
        code |= {"preprocess": self._options.get("preprocess"), "predictions": self._weak}
        code |= {"test": self._test}
        objects = [n for n, v in code.items() if not (v is None or is_number(v) or type(v) is str)]
        keep = () if keep is None else keep if pd.api.types.is_list_like(keep) else [keep]
        return Settings(
            goal=self._goal.name,
            width=self._width,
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
        return hashlib.sha256(self._goal.hashes.astype("<u8").tobytes()).hexdigest()

    def _positions(self, name: str, given: Any) -> IntArray:
        rows = len(self._goal.originals)
        values = np.array(list(given) if np.iterable(given) else [given])
        is_whole = values.ndim == 1 and values.dtype.kind in "iu"
        if values.size and not (is_whole and values.min() >= 0 and values.max() < rows):
            raise InputError(
                f"{name} must hold positions of rows, from 0 to {rows - 1:,}; got {given!r:.80}."
            )
        return values.astype(np.intp)


def _labels_of(goal: ModelGoal | ScoreGoal) -> pd.DataFrame:
    told = with_copies(goal.ledger.state().labels, goal.originals)
    label = told.reindex(range(len(goal.originals))).to_numpy(object, copy=True)
    rest = np.flatnonzero(pd.isna(label))
    source, confidence = np.full(len(label), "person", object), np.ones(len(label))
    source[rest], confidence[rest] = None, np.nan
    if len(rest) and (said := goal.predicted(rest)) is not None:
        label[rest], confidence[rest] = said
        source[rest[pd.notna(label[rest])]] = goal.source
    return pd.DataFrame({"label": label, "source": source, "confidence": confidence})


def _given(y: Any, rows: int) -> pd.Series:
    return known_labels("y", [None] * rows if y is None else y, rows)


def _own_task(estimator: Any, task: Task | None) -> Task | None:
    if estimator is not None:
        check_estimator(estimator)
        if is_pairwise(estimator):
            raise InputError("Labelling needs the rows' features, not a kernel or distances.")
    own = cast(Task | None, estimator_task(estimator))
    if task is not None and check_choice("task", task, TASKS) != (own or task):
        raise InputError(f"task is {task!r}, but the estimator is for {own}.")
    return own or task
