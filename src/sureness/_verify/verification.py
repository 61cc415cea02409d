"""Given predictions and a question about them, answered for any state of the labels."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from sureness._core import containers
from sureness._core.checks import check_choice
from sureness._core.errors import InputError
from sureness._core.labels import TASKS, Task, are_whole
from sureness._core.leaks.cells import Cells
from sureness._core.leaks.originals import DISPUTED_SHARE
from sureness._core.leaks.removal import leaks_without_labels
from sureness._core.leaks.screening import Leaks
from sureness._core.options import DEFAULT_SEED
from sureness._core.problem import checked_groups
from sureness._core.rows import Array, BoolArray, IntArray
from sureness._core.sample import FileSample
from sureness._core.streams import AUDIT_STREAM, permanent_numbers, root_seed, stream
from sureness._core.text import counted
from sureness._curves.drift import MOST_COLUMNS, TimeDrift
from sureness._engine.caught import caught_warnings
from sureness._engine.default_model import implied_task
from sureness._verify.alignment import Aligned
from sureness._verify.asking import Asking, checked_assurance, checked_width
from sureness._verify.check import Check, Question
from sureness._verify.comparison import Contest
from sureness._verify.frame import Frame, Progress
from sureness._verify.newest import Timeline, newest_if_worse
from sureness._verify.predictions import Predictions, checked_confidence, guessed_task
from sureness._verify.randomness import how_picked
from sureness._verify.result import Verdict
from sureness._verify.slips import Slips
from sureness.criteria.targets import check_absolute

# A convention: rows that are equal in so many columns may be copies.
TELLING_COLUMNS = 3


@dataclass(frozen=True, eq=False)
class Standing:
    """The answer on some `labels`. There is no `check` while they show too little of the task.

    For a precision, only the rows that are predicted as the class `among` are drawn. A verdict
    must hold both with the rows that may be `slips` and without them.
    """

    labels: pd.Series
    progress: Progress
    frame: Frame
    aligned: Aligned | None = None
    among: int | None = None
    check: Check | None = None
    contest: Contest | None = None
    drift: TimeDrift | None = None
    not_random: str | None = None
    slips: Slips | None = None

    @cached_property
    def _judges(self) -> tuple[Check, ...]:
        """Without a target or a width, the question is which model is the best."""
        if (check := self.check) is None:
            return ()
        check = self.contest.closest if self.contest and check.question.is_open else check
        return (check,) if self.slips is None else (check, self.slips.left_out_of(check))

    @property
    def deciding(self) -> Check | None:
        """The check that more labels would serve, if any would."""
        return min(self._judges, key=lambda each: each.verdict != "continue", default=None)

    @property
    def verdict(self) -> Verdict:
        verdicts = {each.verdict for each in self._judges}
        return verdicts.pop() if len(verdicts) == 1 else "continue"

    @property
    def withheld(self) -> Verdict | None:
        """The verdict on the labels as they are, if it rests on the `slips`."""
        as_given = self._judges[0].verdict if self._judges else "continue"
        return None if as_given == self.verdict else as_given

    @property
    def settled(self) -> bool:
        return self.deciding is not None and self.deciding.verdict != "continue"

    def queue(self) -> IntArray:
        if self.deciding is None:
            return self.frame.queue(self.progress, None)
        return self.deciding.queue(self.frame, self.progress)


def _are_all_numbers(labels: pd.Series, rows: int) -> bool:
    return len(labels) == rows and labels.dtype.kind in "iuf"


def _disputes(labels: pd.Series | None, leaks: Leaks) -> bool:
    """A prediction follows from the cells, so only labels can show that rows are equal by luck."""
    if labels is None:
        return False
    copies = np.flatnonzero(leaks.copies)
    own, other = (labels.reindex(at).to_numpy(object) for at in (copies, leaks.originals[copies]))
    known = pd.notna(own) & pd.notna(other)
    return bool(np.sum(own[known] != other[known]) > max(DISPUTED_SHARE * known.sum(), 1))


class Verification:
    """All that needs no label is checked and worked out once.

    `X` has the rows' other columns, which show copies, subjects and dates. `keys` are hashes that
    stay with the rows when those move. Columns set `aside` show only the rows' order. The `extra`
    rows were added to a file's sample for their labels, so none of them is ever drawn. Labels
    that are `settled`, as a campaign's are not, help to show which equal rows are copies.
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
        aside: pd.DataFrame | None = None,
        extra: BoolArray | None = None,
        settled: pd.Series | None = None,
        options: Mapping[str, Any],
    ) -> None:
        check_absolute(target)
        self.columns = Predictions.columns(predictions)
        self.size = rows = len(self.columns[0].codes)
        self.confidence = checked_confidence(confidence, rows)
        scoring = options.get("scoring")
        if task is not None:
            check_choice("task", task, TASKS)
        asked = target, checked_width(width), scoring, checked_assurance(assurance)
        self.asking = Asking(*asked, task or implied_task(target, scoring))
        self.seed = root_seed(options.get("random_state", DEFAULT_SEED))
        self.row_index: pd.Index = pd.RangeIndex(rows)  # by which messages name the rows
        self.chooses_rows = False
        self.file_sample, self._extra = FileSample.marked_in(X), extra
        self.X = X if X is None else containers.checked_features(X, "X")
        if self.X is not None and (length := containers.length(self.X)) != rows:
            raise InputError(f"X has {counted(length, 'row')}, but the predictions have {rows:,}.")
        self.groups = checked_groups(groups, self.columns[0].codes)[1]
        self.leaks = None if self.X is None else self._leaks(options, settled)
        self.originals = np.arange(rows) if self.leaks is None else self.leaks.originals
        if self.groups is None and self.leaks is not None and self.leaks.grouped:
            self.groups = self.leaks.subjects
        self._keys, self._aside, self._frames = keys, aside, dict[Any, Frame]()

    def _leaks(self, options: Mapping[str, Any], labels: pd.Series | None) -> Leaks:
        """A file may lack what its rows are about, so a few equal cells only make a group."""
        first, cells = self.columns[0], Cells.of(self.X)
        said: Array = first.codes + 1
        classes = len(first.values) + 1
        if first.numbers is not None and guessed_task(first, pd.Series()) == "regression":
            said, classes = np.nan_to_num(first.numbers), 0
        if not classes and labels is not None and _are_all_numbers(labels, self.size):
            # An equal number shows a copy among coarse cells, where an equal prediction can't.
            leaks = leaks_without_labels(self.X, options, labels.to_numpy(float))
            agreeing = (said[leaks.originals] == said)[leaks.copies]
            if np.sum(agreeing) > (1 - DISPUTED_SHARE) * len(agreeing):
                return leaks
        leaks = leaks_without_labels(self.X, options, said, classes)
        has_content = any(cells.is_long_or_image(place).any() for place in cells.words)
        is_telling = len(cells.places) >= TELLING_COLUMNS and not _disputes(labels, leaks)
        if has_content or is_telling or not leaks.copies.any():
            return leaks
        return replace(leaks, originals=np.arange(self.size), grouped=True)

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
        """The rows that count: no copy, no total, and none that stands only for extra rows."""
        counts = np.ones(self.size, dtype=bool) if self.leaks is None else ~self.leaks.left_out
        if self._extra is not None:
            counts &= np.bincount(self.originals[~self._extra], minlength=self.size) > 0
        return np.flatnonzero(counts)

    def has_every_label(self, labelled: IntArray) -> bool:
        return bool(np.isin(self.cases, self.originals[labelled]).all())

    def standing(self, labels: pd.Series, progress: Progress, at_random: IntArray) -> Standing:
        """`labels` are by position. Those `at_random` are a random sample, by the user's word."""
        labels, progress = self._on_originals(labels, progress)
        if labels.dtype.kind == "f" and are_whole(labels.to_numpy()):  # NaN made them floats
            labels = labels.astype(np.int64)
        if self.has_every_label(at_random):  # nobody has vouched for any extra rows
            at_random = self.cases
        elif self.leaks is not None:
            at_random = self.leaks.random_cases(at_random, self.hashes)
        at_random = np.intersect1d(self.originals[at_random], labels.index)
        if (found := self.asking.about(self.columns, labels, self.confidence)) is None:
            return Standing(labels, progress, self._frame(None, None, at_random))
        (aligned, question), not_random = found, None
        if len(at_random):
            rows = self._cases_with(at_random)
            groups = None if self.groups is None else self.groups[rows]
            sure = None if self.confidence is None else self.confidence[rows]
            said, classes = aligned.said[0], aligned.rows.classes
            given = np.isin(rows, at_random)
            not_random = how_picked(given, groups, sure, said[rows], classes, said[self.cases])
            at_random = at_random[: 0 if not_random else None]
            progress.drawn[at_random] = True
        frame = self._frame(aligned, question, at_random)
        among = question.only_precision_of(aligned.rows) if self.chooses_rows else None
        if among is not None and (is_flagged := aligned.said[0][frame.rows] == among).any():
            frame = frame.among(is_flagged) if len(self.columns) == 1 else frame
        among = among if len(frame.rows) < len(self._cases_with(at_random)) else None
        with caught_warnings():  # a few rows draw warnings that say nothing about the model
            now = self._checked(Standing(labels, progress, frame, aligned, among), question)
            assert now.check is not None
            # Each look for drift may raise a false alarm, so it waits for an answer to withdraw.
            is_open = now.contest is None and question.is_open
            is_met = "met" in (now.verdict, now.withheld)
            answers = is_met or (is_open and now.check.bounds is not None)
            line = Timeline(self._shown, frame.rows, self._is_sorted) if answers else None
            if line and (newest := newest_if_worse(now.check, frame, progress, line)):
                now = self._checked(replace(now, frame=newest.frame, drift=newest.drift), question)
        return replace(now, not_random=not_random)

    def _cases_with(self, at_random: IntArray) -> IntArray:
        """Extra rows that are a random sample of the file leave its sample a random one."""
        return self.cases if self._extra is None else np.union1d(self.cases, at_random)

    def _checked(self, now: Standing, question: Question) -> Standing:
        assert now.aligned is not None
        models, contest = now.aligned.models, None
        check = Check.of(question, models[0], now.aligned.rows, now.frame, now.progress, self.seed)
        if models[1:]:
            contest = Contest.of(check, [column.name for column in self.columns], models)
        slips = Slips.of(check, now.aligned.said)
        return replace(now, check=check, contest=contest, slips=slips)

    def _on_originals(self, labels: pd.Series, progress: Progress) -> tuple[pd.Series, Progress]:
        """A copy's label serves for its original, if that has none."""
        if self.leaks is not None and self.leaks.left_out.any():
            labels = labels[~self.leaks.totals[labels.index]]
            labels = labels.iloc[self.leaks.copies[labels.index].argsort(kind="stable")]
            labels = labels.set_axis(self.originals[labels.index])
            labels = labels[~labels.index.duplicated()].sort_index()
        marked = (progress.drawn, progress.asked, labels.index, progress.skipped, progress.newest)
        return labels, Progress.of(self.size, *(self.originals[each] for each in marked))

    def _frame(self, aligned: Aligned | None, question: Question | None, front: IntArray) -> Frame:
        """The rows at the `front` are a random sample already, so they come first."""
        classes, smooth = [], True
        if aligned is not None and question is not None:
            smooth = question.is_smooth(aligned.rows) and not self.asking.one_look
            classes = question.counted_classes(aligned.rows)
        apart = None if aligned is None else self._apart(aligned, classes)
        key = (
            smooth,
            aligned and bool(aligned.readings),
            front.tobytes(),
            None if apart is None else np.packbits(apart).tobytes(),
        )
        if key not in self._frames:
            rng = stream(self.seed, AUDIT_STREAM)
            numbers = permanent_numbers(self.hashes, rng.integers(2**64, dtype=np.uint64))
            rows = self._cases_with(front)
            rows = rows[numbers[rows].argsort()]
            numbers[front] = 0
            rows = rows[(numbers[rows] > 0).argsort(kind="stable")]
            first = self.columns[0]
            is_scored = first.are_scores or (aligned is not None and aligned.readings)
            confidence = first.numbers if is_scored else None
            about = self.groups, confidence if self.confidence is None else self.confidence, apart
            frame = Frame(rows, numbers[rows], *(a if a is None else a[rows] for a in about))
            self._frames = {key: frame if smooth else frame.unstratified()}
        return self._frames[key]

    def _apart(self, aligned: Aligned, classes: list[int]) -> BoolArray | None:
        """Mark the rows said to be of a counted class, or else those on which models differ."""
        if classes:
            counts = np.bincount(aligned.said[0] + 1, minlength=max(classes) + 2)[1:]
            return np.asarray(aligned.said[0] == min(classes, key=lambda code: counts[code]))
        asked = self.asking.target is not None or self.asking.width is not None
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
        tables = (each for each in (self.X, self._aside) if each is not None)
        others = chain(*(containers.named_columns(each, MOST_COLUMNS) for each in tables))
        columns = {str(name): pd.Series(values).reset_index(drop=True) for name, values in others}
        return pd.DataFrame(dict(self._said.items()) | columns, copy=False)
