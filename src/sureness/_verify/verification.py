"""Given predictions and a question about them, answered for any state of the labels."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sureness._core import containers
from sureness._core.checks import check_assurance, check_choice, is_number
from sureness._core.errors import InputError, refusal
from sureness._core.labels import TASKS, Task, are_whole
from sureness._core.leaks.cells import Cells
from sureness._core.leaks.removal import leaks_without_labels
from sureness._core.leaks.screening import Leaks
from sureness._core.leaks.wording import leak_notices
from sureness._core.metrics import make_metric
from sureness._core.notices import FromRows, Notice
from sureness._core.options import DEFAULT_SEED
from sureness._core.problem import Problem, checked_groups
from sureness._core.rows import Array, BoolArray, IntArray
from sureness._core.sample import DataSummary
from sureness._core.streams import AUDIT_STREAM, permanent_numbers, root_seed, stream
from sureness._core.text import counted, listed
from sureness._curves.drift import MOST_COLUMNS, TimeDrift
from sureness._engine.caught import caught_warnings
from sureness._engine.default_model import implied_task
from sureness._engine.fit_notices import about_target
from sureness._verify.by_class import class_scores
from sureness._verify.check import Check, Question
from sureness._verify.comparison import Contest
from sureness._verify.frame import Frame, Progress
from sureness._verify.newest import harmful_drift, newest_rows
from sureness._verify.predictions import Aligned, Predictions, checked_confidence, guessed_task
from sureness._verify.randomness import how_picked
from sureness._verify.result import Verdict, VerifyResult
from sureness.criteria.builtin import Recall
from sureness.criteria.targets import as_argument, check_absolute, resolve_target, with_auto_score
from sureness.criteria.wording import plain_goal

# Conventions: so many rows show what a guess scores, and so many without an error are suspect.
ROWS_FOR_A_GUESS, FLAWLESS_ROWS = 50, 100


@dataclass(frozen=True, eq=False)
class Standing:
    """The answer on some `labels`. There is no `check` while they show too little of the task."""

    labels: pd.Series
    progress: Progress
    frame: Frame
    aligned: Aligned | None = None
    check: Check | None = None
    contest: Contest | None = None
    drift: TimeDrift | None = None
    not_random: str | None = None

    @property
    def deciding(self) -> Check | None:
        """Without a target or a width, the question is which model is the best."""
        if self.check is None or self.contest is None or not self.check.question.is_open:
            return self.check
        return self.contest.closest

    @property
    def verdict(self) -> Verdict:
        return "continue" if self.deciding is None else self.deciding.verdict

    @property
    def settled(self) -> bool:
        return self.verdict != "continue"

    def queue(self) -> IntArray:
        if self.deciding is None:
            return self.frame.queue(self.progress, None)
        return self.deciding.queue(self.frame, self.progress)


class Verification:
    """All that needs no label is checked and worked out once.

    `X` has the rows' other columns, which show copies, subjects and dates. `keys` are hashes that
    stay with the rows when those move.
    """

    def __init__(
        self,
        predictions: Any,
        X: Any = None,
        *,
        confidence: Any = None,
        groups: Any = None,
        target: Any = None,
        width: float | None = None,
        task: Task | None = None,
        assurance: float = 0.9,
        keys: Array | None = None,
        options: Mapping[str, Any],
    ) -> None:
        check_absolute(target)
        self.columns = Predictions.columns(predictions)
        self.size = rows = len(self.columns[0].codes)
        self.confidence = checked_confidence(confidence, rows)
        self.target, self.width, self.scoring = target, checked_width(width), options.get("scoring")
        self.assurance = checked_assurance(assurance)
        self.seed = root_seed(options.get("random_state", DEFAULT_SEED))
        self.task = implied_task(target, self.scoring)
        self.task = self.task if task is None else check_choice("task", task, TASKS)  # type: ignore[assignment]
        self.one_look, self.by_position = False, True
        self.X = X if X is None else containers.checked_features(X, "X")
        if self.X is not None and (length := containers.length(self.X)) != rows:
            raise InputError(f"X has {counted(length, 'row')}, but the predictions have {rows:,}.")
        self.groups = checked_groups(groups, self.columns[0].codes)[1]
        self.leaks = None if self.X is None else self._leaks(options)
        self.originals = np.arange(rows) if self.leaks is None else self.leaks.originals
        if self.groups is None and self.leaks is not None and self.leaks.grouped:
            self.groups = self.leaks.subjects
        self._keys, self._frames = keys, dict[Any, Frame]()

    def _leaks(self, options: Mapping[str, Any]) -> Leaks:
        first = self.columns[0]
        if first.numbers is not None and guessed_task(first, pd.Series()) == "regression":
            return leaks_without_labels(self.X, options, np.nan_to_num(first.numbers))
        return leaks_without_labels(self.X, options, first.codes + 1, len(first.values) + 1)

    @cached_property
    def hashes(self) -> Array:
        keys = self._keys
        if keys is None:
            keys = containers.feature_hashes(self._said)
            keys = keys if self.X is None else keys ^ containers.feature_hashes(self.X)
        hashes = containers.distinct_hashes(keys)
        if self.leaks is None or not self.leaks.copies.any():
            return np.asarray(hashes)
        # Which of some copies stands for them may change when rows move.
        return pd.Series(hashes).groupby(self.originals).transform("min").to_numpy()

    @cached_property
    def cases(self) -> IntArray:
        """The rows that count: no copy, and no total."""
        return np.arange(self.size) if self.leaks is None else np.flatnonzero(~self.leaks.left_out)

    def has_every_label(self, labelled: IntArray) -> bool:
        return bool(np.isin(self.cases, self.originals[labelled]).all())

    def standing(self, labels: pd.Series, progress: Progress, at_random: IntArray) -> Standing:
        """`labels` are by position. Those `at_random` are a random sample, by the user's word."""
        labels, progress = self._on_originals(labels, progress)
        if labels.dtype.kind == "f" and are_whole(labels.to_numpy()):  # NaN made them floats
            labels = labels.astype(np.int64)
        at_random = np.intersect1d(self.originals[at_random], labels.index)
        if (found := self._question(labels)) is None:
            return Standing(labels, progress, self._frame(None, None, at_random))
        (aligned, question), not_random = found, None
        if len(at_random):
            given = np.isin(self.cases, at_random)
            about = (self.groups, self.confidence, aligned.said[0])
            groups, confidence, said = (a if a is None else a[self.cases] for a in about)
            not_random = how_picked(given, groups, confidence, said, aligned.rows.classes)  # type: ignore[arg-type]
            at_random = at_random[: 0 if not_random else None]
            progress.drawn[at_random] = True
        frame = self._frame(aligned, question, at_random)
        with caught_warnings():  # a few rows draw warnings that say nothing about the model
            now = self._checked(Standing(labels, progress, frame, aligned), question)
            assert now.check is not None
            # Each look for drift may raise a false alarm, so it waits for an answer to withdraw.
            is_open = now.deciding is now.check and question.is_open
            answers = now.verdict == "met" or (is_open and now.check.bounds is not None)
            drift = harmful_drift(now.check, progress, self._shown) if answers else None
            if drift is not None and (drift.time is not None or not self._is_sorted):
                frame = frame.among(newest_rows(drift, frame.rows, self._shown))
                now = self._checked(replace(now, frame=frame, drift=drift), question)
        return replace(now, not_random=not_random)

    def _checked(self, now: Standing, question: Question) -> Standing:
        assert now.aligned is not None
        models, contest = now.aligned.models, None
        check = Check.of(question, models[0], now.aligned.rows, now.frame, now.progress, self.seed)
        if models[1:]:
            contest = Contest.of(check, [column.name for column in self.columns], models)
        return replace(now, check=check, contest=contest)

    def _on_originals(self, labels: pd.Series, progress: Progress) -> tuple[pd.Series, Progress]:
        """A copy's label serves for its original, if that has none."""
        if self.leaks is not None and self.leaks.left_out.any():
            labels = labels[~self.leaks.totals[labels.index]]
            labels = labels.iloc[self.leaks.copies[labels.index].argsort(kind="stable")]
            labels = labels.set_axis(self.originals[labels.index])
            labels = labels[~labels.index.duplicated()].sort_index()
        marked = (progress.drawn, progress.asked, labels.index, progress.skipped)
        return labels, Progress.of(self.size, *(self.originals[each] for each in marked))

    def _question(self, labels: pd.Series) -> tuple[Aligned, Question] | None:
        first = self.columns[0]
        if (self.task or guessed_task(first, labels)) == "regression":
            if self.task is None and not len(labels):
                return None
            return self._asked(Aligned.of_numbers(self.columns, labels))
        if any(column.are_scores for column in self.columns) and labels.nunique() < 2:
            return None
        aligned = Aligned.of_classes(self.columns, labels, self.confidence)
        assert aligned.rows.classes is not None
        if len(aligned.rows.classes) < 2:
            return None
        if labels.nunique() <= 2 < len(aligned.rows.classes):
            with suppress(InputError):  # it may be a score of two classes, beside stray predictions
                return self._asked(aligned)
            aligned = Aligned.of_classes(self.columns, labels, self.confidence, most=2)
        return self._asked(aligned)

    def _asked(self, aligned: Aligned) -> tuple[Aligned, Question]:
        rows, criterion = aligned.rows, None
        if rows.classes is not None:  # which class is the rarer must not depend on the sample
            truth = np.where(rows.truth < 0, aligned.said[0], rows.truth).clip(min=0)
            rows = replace(rows, truth=truth)
        problem = Problem(rows, None, None, "y", make_metric(self.scoring, rows))
        if self.target is not None:
            problem = with_auto_score(problem, self.target, self.scoring, [])[0]
            criterion = resolve_target(self.target, problem)
        metric = problem.metric
        if type(criterion) is Recall and self.scoring is None:
            metric = make_metric(f"recall({criterion.label})", rows)
        question = Question(metric, criterion, 1 - self.assurance, self.width, self.one_look)
        if self.width is not None and self.width >= 0.5 and metric.lowest == 0:
            raise InputError(
                f"Any {metric.name} is known within ± {self.width:g}. Did you mean "
                f"{self.width / 100:g}?"
            )
        if not question.parts.numeric.all():
            raise InputError(
                "A function or a criterion of your own can't be verified: name scores."
            )
        reads_scores = metric.reads_confidences or any(
            part._reads_confidences for part in question.parts.parts
        )
        if reads_scores and not all(hasattr(m.model, "decision_function") for m in aligned.models):
            raise refusal(
                "That score needs two classes, and for each row a probability or a score of one of "
                "them. Give that as the prediction, or give a `--confidence|confidence`."
            )
        return aligned, question

    def _frame(self, aligned: Aligned | None, question: Question | None, front: IntArray) -> Frame:
        """The rows at the `front` are a random sample already, so they come first."""
        classes, smooth = [], True
        if aligned is not None and question is not None:
            smooth = question.is_smooth(aligned.rows) and not self.one_look
            classes = question.counted_classes(aligned.rows)
        apart = None if aligned is None else self._apart(aligned, classes)
        key = smooth, front.tobytes(), None if apart is None else np.packbits(apart).tobytes()
        if key not in self._frames:
            rng = stream(self.seed, AUDIT_STREAM)
            numbers = permanent_numbers(self.hashes, rng.integers(2**64, dtype=np.uint64))
            rows = self.cases[numbers[self.cases].argsort()]
            numbers[front] = 0
            rows = rows[(numbers[rows] > 0).argsort(kind="stable")]
            first = self.columns[0]
            confidence = first.numbers if first.are_scores else None
            about = self.groups, confidence if self.confidence is None else self.confidence, apart
            frame = Frame(rows, numbers[rows], *(a if a is None else a[rows] for a in about))
            self._frames = {key: frame if smooth else frame.unstratified()}
        return self._frames[key]

    def _apart(self, aligned: Aligned, classes: list[int]) -> BoolArray | None:
        """Mark the rows said to be of a counted class, or else those on which models differ."""
        if classes:
            counts = np.bincount(aligned.said[0] + 1, minlength=max(classes) + 2)[1:]
            return np.asarray(aligned.said[0] == min(classes, key=lambda code: counts[code]))
        asked = self.target is not None or self.width is not None
        if aligned.said[1:] and aligned.rows.classes is not None and not asked:
            return np.asarray(np.ptp(aligned.said, axis=0) > 0)
        return None

    @cached_property
    def _said(self) -> pd.DataFrame:
        said = {
            f"prediction {at}": column.codes if column.numbers is None else column.numbers
            for at, column in enumerate(self.columns)
        }
        return pd.DataFrame(said | ({} if self.confidence is None else {"sure": self.confidence}))

    @cached_property
    def _is_sorted(self) -> bool:
        """Whether equal predictions stand together, however rare some are."""
        changes = ((np.count_nonzero(np.diff(c.codes)), len(c.values)) for c in self.columns)
        return any(count < 3 * values < self.size / 3 for count, values in changes)

    @cached_property
    def _shown(self) -> pd.DataFrame:
        """The columns that may be dates, or that the rows may be sorted by."""
        others = () if self.X is None else containers.named_columns(self.X, MOST_COLUMNS)
        columns = {str(name): pd.Series(values).reset_index(drop=True) for name, values in others}
        return pd.DataFrame(dict(self._said.items()) | columns, copy=False)

    def result(self, now: Standing) -> VerifyResult:
        labels, aligned, check, progress = now.labels, now.aligned, now.check, now.progress
        open_ = ~(progress.labelled | progress.skipped)
        result = VerifyResult(
            data=self._data(now),
            model=self.columns[0].name,
            scoring=self.scoring if isinstance(self.scoring, str) else "score",
            target=self.target
            if self.target is None or is_number(self.target)
            else str(self.target),
            width=self.width,
            assurance=self.assurance,
            verdict=now.verdict,
            labelled=len(labels),
            skipped=int(progress.skipped.sum()),
            left=int(open_[now.frame.rows].sum()),
            missing=int(np.count_nonzero(self.columns[0].codes[self.cases] < 0)),
            origin="given" if open_[self.cases].any() else "all",
            not_random=now.not_random,
            drift=now.drift and replace(now.drift, newest_rows=len(now.frame.rows)),
            seed=self.seed,
        )
        if aligned is None or check is None or now.deciding is None:
            return result._warned(self._notices(now))
        (question, found), at = (check.question, check.bounds), check.positions
        result = replace(
            result,
            scoring=question.metric.name,
            missing=int(aligned.lacking()[self.cases].sum()),
            checked=len(at),
            more_labels=now.deciding.more_labels,
            comparison=None if now.contest is None else now.contest.comparison(),
        )
        if (criterion := question.criterion) is not None:
            level = (
                criterion.at_least if type(criterion) is Recall else criterion.lowest_score(None)
            )
            is_shown = type(criterion) is not Recall or question.metric.key == "recall"
            result = replace(
                result,
                target=as_argument(criterion),
                goal=plain_goal(criterion, question.metric.name, ""),
                threshold=level if math.isfinite(level) and is_shown else None,
            )
        if found is not None:
            with caught_warnings():
                looks = check.looks()
            is_right = aligned.said[0][at] == aligned.rows.truth[at]
            result = replace(
                result,
                score=found.score,
                interval=found.interval,
                guess_score=found.guess,
                by_class=class_scores(check.held_out, aligned.said[0][at], question.risk),
                groups=None if self.groups is None else len(np.unique(self.groups[at])),
                strata=1 if check.sample is None else len(check.sample.sizes),
                flawless=len(at) >= FLAWLESS_ROWS and bool(is_right.all()),
                looks=looks,
            )
        return result._warned(self._notices(now))

    def _data(self, now: Standing) -> DataSummary:
        classes = None if now.aligned is None else now.aligned.rows.classes
        counts = {} if classes is None else now.labels.astype(object).value_counts(sort=False)
        guessed = self.task or guessed_task(self.columns[0], now.labels)
        return DataSummary(
            rows=len(self.cases),
            label=str(now.labels.name or "y"),
            task=guessed,
            classes={str(name): int(count) for name, count in sorted(counts.items())},
            copies=0 if self.leaks is None else int(self.leaks.copies.sum()),
            totals=0 if self.leaks is None else int(self.leaks.totals.sum()),
        )

    def _notices(self, now: Standing) -> Iterator[Notice]:
        if self.leaks is not None and (self.leaks.left_out.any() or self.leaks.grouped):
            # No model is fitted, so no column leaks.
            of_rows = replace(self.leaks, identifiers=(), restating=())
            yield from leak_notices(of_rows, Cells.of(self.X), "", self.size, self._row_name)
        if (aligned := now.aligned) is None or now.check is None:
            return
        for at, column in enumerate(self.columns):
            lacking = self.cases[aligned.lacking(at)[self.cases]]
            if len(strays := column.codes[lacking][column.codes[lacking] >= 0]):
                template = "{name} predicts what no label is in {rows}, such as {values}."
                values = FromRows(listed(column.values[pd.unique(strays)], most=3))
                rows, name = counted(len(strays), "row"), repr(column.name)
                yield Notice.of("strays", template, name=name, rows=rows, values=values)
            if at and len(lacking):
                template = "{name} has no usable prediction in {rows}, which count as wrong."
                rows, name = counted(len(lacking), "row"), repr(column.name)
                yield Notice.of("missing-predictions", template, name=name, rows=rows)
        question, found = now.check.question, now.check.bounds
        if aligned.scored_class is not None:
            cut = "" if question.metric.needs_model else ", and cut at the middle"
            template = "The predictions are taken as scores for the class {name}" + cut + "."
            yield Notice.of("scores", template, name=repr(aligned.scored_class))
        if question.criterion is not None and found is not None and found.rows >= ROWS_FOR_A_GUESS:
            guess = None if aligned.rows.classes is None else found.guess
            yield from about_target(question.criterion, question.metric, None, guess)

    def _row_name(self, position: int) -> str:
        at = np.array([position])
        return str(position) if self.by_position else containers.row_names(self.X, at)[0]


def checked_width(width: Any) -> float | None:
    if width is not None and not (is_number(width) and width > 0):
        raise InputError(f"width must be above 0, such as 0.02 for ± 2 points; got {width!r}.")
    return None if width is None else float(width)


def checked_assurance(assurance: Any) -> float:
    if (chance := check_assurance(assurance) or 0.9) <= 0.5:
        raise InputError(f"A proof takes an assurance above 0.5, such as 0.9; got {assurance!r}.")
    return chance
