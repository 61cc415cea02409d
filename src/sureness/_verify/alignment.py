"""Given predictions, put in the terms of the true labels and answering as a fitted model would."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.metaestimators import available_if

from sureness._core.errors import InputError, refusal
from sureness._core.labels import Label
from sureness._core.problem import NO_CLASS
from sureness._core.rows import Array, FloatArray, IntArray, Rows
from sureness._core.text import listed
from sureness._engine.fitter import Fitted
from sureness._verify.predictions import Predictions, class_key
from sureness._verify.result import ScoreReading

# Conventions: so many labels show that two columns share no class. A value that no label has is no
# class if it is predicted this many times less often than the rarest that is, or for so many rows
# that have labels.
TELLING_LABELS, STRAY_RATIO, REFUTING_LABELS = 10, 10, 5
# Conventions: so many different scores show their scale, if at most these shares of rows are off.
FEWEST_SCORES, MOST_FAR, MOST_NEAR = 5, 0.3, 0.01


@dataclass(frozen=True, eq=False)
class Aligned:
    """`rows` are all rows, with their positions for features, and with `NO_CLASS` or NaN for truth
    where there is no label. `said` has each model's predictions in that form, and `NO_CLASS` or NaN
    where it has none. Those that were scores have `readings`.
    """

    rows: Rows
    said: list[Array]
    models: list[Fitted]
    readings: tuple[ScoreReading, ...] = ()

    @classmethod
    def of_numbers(cls, columns: Sequence[Predictions], labels: pd.Series) -> Self:
        """A missing prediction is scored as a guess of the usual one."""
        truth = np.full(len(columns[0].codes), np.nan)
        truth[labels.index] = Label.of(labels).numbers()
        said = [_numbers(column) for column in columns]
        filled = (np.where(np.isnan(each), np.nanmedian(each), each) for each in said)
        rows = Rows(np.arange(len(truth)), truth, truth, None)
        return cls(rows, said, [Fitted(_GivenNumbers(each)) for each in filled])

    @classmethod
    def of_classes(
        cls,
        columns: Sequence[Predictions],
        scored: Sequence[Predictions],
        labels: pd.Series,
        confidence: FloatArray | None,
        wanted: Sequence[str],
        most: int | None = None,
        own_scorer: bool = False,
    ) -> Self:
        """The `scored` columns hold scores. The others add classes that no label has yet.

        There are at `most` so many in all, and those that a target `wanted` come first.
        """
        label, size = Label.of(labels), len(columns[0].codes)
        named = [column for column in columns if column not in scored]
        classes = _classes(label.classes().tolist(), labels.index, named, wanted, most)
        truth = np.full(size, NO_CLASS)
        truth[labels.index] = pd.Index(classes).get_indexer(pd.Index(label.values))
        said, models, readings = [], [], []
        for column in columns:
            if column in named:
                codes, chances = np.append(_places(column.values, classes), -1)[column.codes], None
                if len(labels) >= min(TELLING_LABELS, size):
                    _check_shared(column, codes, truth, classes)
                if confidence is not None and len(classes) == 2 and column is columns[0]:
                    sure = np.nan_to_num(confidence, nan=0.5)
                    chances = np.where(codes < 0, np.nan, np.where(codes == 1, sure, 1 - sure))
            else:
                chances, reading = _chances_of_the_last(column, truth, classes)
                readings.append(reading)
                middle = 0.5 if _are_probabilities(chances) else 0
                # A score at the cut-off itself predicts the class that the scores rise with.
                reaches = np.greater_equal if reading.positive == str(classes[1]) else np.greater
                codes = np.where(np.isnan(chances), NO_CLASS, reaches(chances, middle))
            said.append(codes)
            models.append(Fitted(_replay(codes, chances, truth, classes, own_scorer)))
        rows = Rows(np.arange(size), classes[truth], truth, classes)
        return cls(rows, said, models, tuple(readings))

    def lacking(self, model: int = 0) -> Array:
        """Mark the rows that have no prediction, or one that is no class."""
        said = self.said[model]
        return np.isnan(said) if self.rows.classes is None else said == NO_CLASS


def _numbers(column: Predictions) -> FloatArray:
    if column.numbers is None:
        got = listed(column.values, most=3)
        raise InputError(f"The labels are numbers, but {column.name!r} predicts {got}.")
    return column.numbers


def as_spelled(name: str, classes: Array) -> str:
    """Return the class that this name means, as the classes spell it, or else the name."""
    (place,) = _places(pd.Index([name.strip()]), classes)
    return name if place < 0 else str(classes[place])


def _places(values: pd.Index, classes: Sequence[Any] | Array) -> IntArray:
    """Return each value's place among the classes, or -1. An exact spelling comes first."""
    if len(values) > 100_000:  # scores, and no classes
        return pd.Index(classes).get_indexer(values)
    exact = {str(name): at for at, name in enumerate(classes)}
    alike = {class_key(name): at for at, name in enumerate(classes)}
    return np.array(
        [exact.get(str(v), alike.get(class_key(v), -1)) for v in values.tolist()], np.intp
    )


def _classes(
    known: list[Any],
    labelled: pd.Index,
    columns: Sequence[Predictions],
    wanted: Sequence[str],
    most: int | None,
) -> Array:
    """Return the labels' classes, and the predicted values that may be ones not yet labelled."""
    others: dict[Any, tuple[int, Any]] = {}
    rarest, refuted = np.inf, set()
    for column in columns:
        places = _places(column.values, known)
        counts = np.bincount(places[places >= 0], column.counts[places >= 0])
        rarest = min(rarest, min(counts[counts > 0], default=np.inf))
        new = column.values[places < 0].tolist(), column.counts[places < 0].tolist()
        for value, count in zip(*new, strict=True):
            if count > others.get(class_key(value), (0, None))[0]:  # its commonest spelling
                others[class_key(value)] = count, value
        checked = np.bincount(column.codes[labelled] + 1, minlength=len(places) + 1)[1:]
        is_refuted = (checked >= REFUTING_LABELS) | (len(labelled) == len(column.codes))
        refuted |= set(map(class_key, column.values[is_refuted & (len(known) > 1)].tolist()))
    least = rarest / STRAY_RATIO if len(known) > 1 and np.isfinite(rarest) else 0
    are_texts = any(isinstance(each, str) for each in known or list(others))
    named = set(map(class_key, wanted))
    added = [
        str(value) if are_texts else int(key) if key.is_integer() else key
        for key, (count, value) in sorted(
            others.items(), key=lambda item: (item[0] not in named, -item[1][0])
        )
        if are_texts or isinstance(key, float)
        if key in named or (count >= least and key not in refuted)
    ]
    return np.unique([*known, *added[: None if most is None else max(most - len(known), 0)]])


def _check_shared(column: Predictions, codes: IntArray, truth: IntArray, classes: Array) -> None:
    known = np.unique(truth[truth >= 0])
    if not np.isin(known, codes).any():
        raise InputError(
            f"The predictions of {column.name!r} and the labels share no class: it predicts "
            f"{listed(map(_written, column.values), most=4)}, and the labels are "
            f"{listed(classes[known], most=4)}. Spell them alike."
        )


def _written(value: Any) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def _chances_of_the_last(
    column: Predictions, truth: IntArray, classes: Array
) -> tuple[FloatArray, ScoreReading]:
    """Scores are of the class that their column names, else of 1, else of that they rise with."""
    scores = _without_odd_values(_numbers(column))
    if len(classes) != 2:
        raise refusal(
            "The predictions of {name} and the labels share no class: it predicts numbers such as "
            "{value}, and the labels are {classes}. Such scores take two classes; if the labels "
            "are a quantity, give `--task regression`.",
            name=repr(column.name),
            value=column.values[0],
            classes=listed(classes, most=4),
        )
    low, high = np.nanmin(scores), np.nanmax(scores)
    cutoff = 0.5 if _are_probabilities(scores) else 0 if low < 0 < high else None
    if -0.5 < low < 0 and 0.5 < high < 1.5:  # it may be a line through labels of 0 and 1
        cutoff = None
    if low >= 0 and 50 < high <= 100:  # percentages
        scores, cutoff = scores / 100, 50
    first, last = (pd.Series(scores[truth == code]).mean() for code in (0, 1))
    if (own := _named_class(column.name, classes)) is None:
        own = int(1 in classes.tolist() or not first > last)
    backwards = bool(first > last if own else last > first)
    reading = ScoreReading(column.name, str(classes[own]), cutoff, backwards)
    return scores if own else _are_probabilities(scores) - scores, reading


def _named_class(name: str, classes: Array) -> int | None:
    """Return the one class that a name such as "p_spam" has as a word. A number names no class."""
    words = re.findall(r"[^\W\d_]+", name.casefold())
    named = [code for code, each in enumerate(classes) if str(each).casefold() in words]
    return named[0] if len(named) == 1 and not {"no", "non", "not"} & set(words) else None


def _without_odd_values(scores: FloatArray) -> FloatArray:
    """Blank what is far off probabilities or percentages, such as a -1, and clip a rare 1.01."""
    values, counts = np.unique(scores[~np.isnan(scores)], return_counts=True)
    for top in (1, 100):
        is_odd = (values < 0) | (values > top)
        is_far = (values == -1) | (np.abs(values / top - 0.5) > 1)
        far, near, upper, over = (
            counts[each].sum() / counts.sum()
            for each in (is_far, is_odd & ~is_far, ~is_odd & (values > top / 2), values > top)
        )
        # Percentages of a rare class are mostly under 1, but more are over it than just under it.
        has_scale = np.count_nonzero(~is_odd) >= FEWEST_SCORES and upper > 2 * over
        if has_scale and far <= MOST_FAR and near <= MOST_NEAR:
            return np.where(np.isin(scores, values[is_far]), np.nan, scores.clip(0, top))
    return scores


def _are_probabilities(scores: FloatArray) -> bool:
    return bool(np.nanmin(scores) >= 0 and np.nanmax(scores) <= 1)


def _replay(
    codes: IntArray, scores: FloatArray | None, truth: IntArray, classes: Array, own_scorer: bool
) -> Any:
    """A row without a prediction gets the worst score, and no class: a miss, but no false alarm.

    Nor does one of a class that no label has, which would else join a mean over the classes. A
    user's scorer may take only two classes, so it gets the wrong one of those.
    """
    if scores is not None:
        worst = np.where(truth == 1, np.nanmin(scores), np.nanmax(scores))
        scores = np.where(np.isnan(scores), worst, scores)
    if len(classes) == 2:
        return _GivenClasses(np.where((codes < 0) & own_scorer, truth != 1, codes), scores, classes)
    is_known = np.bincount(truth + 1, minlength=len(classes) + 1) > 0
    return _GivenClasses(np.where(is_known[codes + 1], codes, NO_CLASS), scores, classes)


class _GivenNumbers(RegressorMixin, BaseEstimator):
    def __init__(self, numbers: FloatArray) -> None:
        self.numbers = numbers

    def predict(self, positions: IntArray) -> FloatArray:
        return self.numbers[positions]


class _GivenClasses(ClassifierMixin, BaseEstimator):
    """`scores` are those of the last of two classes."""

    def __init__(self, codes: IntArray, scores: FloatArray | None, classes_: Array) -> None:
        self.codes, self.scores, self.classes_ = codes, scores, classes_

    def predict(self, positions: IntArray) -> Array:
        none = "" if self.classes_.dtype.kind == "U" else float(self.classes_[0]) - 1
        return np.append(self.classes_, none)[self.codes[positions]]

    @available_if(lambda self: self.scores is not None and _are_probabilities(self.scores))  # type: ignore[untyped-decorator]
    def predict_proba(self, positions: IntArray) -> FloatArray:
        last = self.decision_function(positions)
        return np.column_stack([1 - last, last])

    @available_if(lambda self: self.scores is not None)  # type: ignore[untyped-decorator]
    def decision_function(self, positions: IntArray) -> FloatArray:
        assert self.scores is not None
        return self.scores[positions]
