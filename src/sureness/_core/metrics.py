"""Scores: any scikit-learn scorer, with the common ones computed for many models at once."""

import math
import re
import warnings
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np
from sklearn import metrics
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.dummy import DummyClassifier

from sureness._core.calibration import calibration_slope
from sureness._core.confidences import (
    RANKINGS,
    Confidences,
    ConfidentModel,
    QuickScore,
    confidences_of,
    quick_score,
)
from sureness._core.cutoffs import ScoreAtCutoff
from sureness._core.errors import InputError, refusal
from sureness._core.labels import class_index
from sureness._core.relabelled import Relabelled, Widened, class_places
from sureness._core.rows import Array, FloatArray, IntArray, Rows
from sureness._core.score_formulas import FORMULAS
from sureness._core.text import suggestion

CALIBRATION_SLOPE = "calibration_slope"


class _Kind(NamedTuple):
    """What a score reads of a model, and its range. One from 0 to 1 is bounded as a share."""

    reads: Literal["classes", "confidences", "values", "model"]
    lowest: float = -math.inf
    highest: float = 1
    of_squares: bool = False


# The first pattern that a name starts with decides.
_KINDS = {
    "accuracy|balanced_accuracy|f1|precision|recall|jaccard": _Kind("classes", 0),
    "matthews": _Kind("classes"),
    "roc_auc|average_precision|top_k": _Kind("confidences", 0),
    "neg_log_loss|neg_brier": _Kind("confidences", highest=0),
    "d2_log|d2_brier": _Kind("confidences"),
    "r2|explained_variance": _Kind("values", of_squares=True),
    "d2_absolute": _Kind("values"),
    "neg_(root_)?mean_squared_error": _Kind("values", highest=0, of_squares=True),
    "neg_(mean|median|root|max)": _Kind("values", highest=0),
    "neg_": _Kind("model", highest=0),
    ".*ratio|mutual_info_score": _Kind("model", highest=math.inf),
    "": _Kind("model"),
}
# Shares of the positive class: that is 1 or, where there is none, the rarer of two.
_ONE_CLASS = ("f1", "precision", "recall", "jaccard", "average_precision")
SHORT_ERRORS = {
    "mae": "mean_absolute_error",
    "mse": "mean_squared_error",
    "rmse": "root_mean_squared_error",
}
_OF_A_CLASS = re.compile(r"\s*(precision|recall|f1)\s*\((.+)\)\s*", re.IGNORECASE)
_OF_A_CLASS_AT_CUTOFF = re.compile(r"\s*(\w+)\s*\((.+)\)\s*(@[^@]*)")
_RATIOS = ("positive_likelihood_ratio", "neg_negative_likelihood_ratio")


def _kind_of(name: str) -> _Kind:
    return next(kind for pattern, kind in _KINDS.items() if re.match(pattern, name))


@dataclass(frozen=True)
class Metric:
    """A score for which higher is better. It `needs_model` if predictions alone won't do.

    If it `reads_confidences`, probabilities or decision values will do for the model. With
    `positive`, the scorer sees that class as 1 and the other as 0.
    """

    name: str
    scorer: Any
    needs_model: bool
    lowest: float = -math.inf
    highest: float = math.inf
    positive: Any = None
    reads_confidences: bool = False
    quick: QuickScore | None = None

    @property
    def key(self) -> str:
        """The `name` without its class: "recall" of "recall of 'ill'"."""
        return self.name.partition(" of ")[0]

    @property
    def at_cutoff(self) -> ScoreAtCutoff | None:
        return self.quick if isinstance(self.quick, ScoreAtCutoff) else None

    def counted_class(self, rows: Rows) -> int | None:
        """Return the code of the one class that the score is a share of, if it is."""
        is_binary = rows.classes is not None and len(rows.classes) == 2
        counts_one = self.key in _ONE_CLASS or self.at_cutoff is not None
        is_named = is_binary or self.positive is not None
        return self._positive_code(rows) if is_named and counts_one else None

    def row_losses(self, errors: FloatArray) -> FloatArray:
        """Return about what each row costs the score, given a number's absolute errors."""
        return np.square(errors, dtype=float) if _kind_of(self.key).of_squares else errors

    @property
    def needs_estimator(self) -> bool:
        """Whether nothing that a fast path gives will do."""
        return self.needs_model and not self.reads_confidences

    @property
    def is_quick(self) -> bool:
        """Whether a score takes microseconds, where a scorer's checks take a millisecond."""
        return self.key in FORMULAS or self.quick is not None

    def of_predictions(self, predictions: Array, rows: Rows) -> FloatArray:
        """Score each model's predictions, given as (models, rows) in the form of `rows.truth`."""
        if self.key in FORMULAS:
            return FORMULAS[self.key](predictions, rows, self._positive_code(rows))
        if rows.classes is not None:  # a class that is unknown must not pass for the last one
            predictions = np.where(
                predictions < 0, (rows.truth + 1) % len(rows.classes), predictions
            )
        replay = _ReplayedValues if rows.classes is None else _ReplayedClasses
        return np.array([self._call(replay(p, rows.classes), None, rows) for p in predictions])

    def of_model(self, model: Any, rows: Rows) -> float:
        """Score a fitted model on the rows."""
        if (said := self.confidences_read(model, rows)) is not None:
            return float(self.by_formula(said, rows)[0])
        if self.needs_model:
            return self._among_all_classes(model, rows)
        return float(self.of_predictions(rows.encode(model.predict(rows.X))[np.newaxis], rows)[0])

    def confidences_read(self, model: Any, rows: Rows) -> Confidences | None:
        """Return what the score's formula reads of the model, if one applies."""
        if self.quick is None or not self._has_a_formula(rows):
            return None
        must_decide = self.at_cutoff is not None and not hasattr(model, "predict_proba")
        return confidences_of(model, rows, self.key in RANKINGS or must_decide)

    def by_formula(
        self, said: Confidences, rows: Rows, among: IntArray | None = None
    ) -> FloatArray:
        assert self.quick is not None
        if self.at_cutoff is not None:
            return self.at_cutoff(said, rows, self._positive_code(rows), among)
        return self.quick(said, rows, self._positive_code(rows))

    def of_confidences(self, said: Confidences, rows: Rows) -> FloatArray:
        """Score each model as the scorer would, which raises where that does."""
        if self.quick is not None and self._has_a_formula(rows):
            return self.by_formula(said, rows)
        each = (said.of_models([index]) for index in range(len(said.values)))
        return np.array([self._of_one(one, rows) for one in each])

    def _of_one(self, said: Confidences, rows: Rows) -> float:
        assert rows.classes is not None
        model = ConfidentModel(said.of_rows, said, rows.classes)
        return self._among_all_classes(model, rows.with_features(np.arange(len(rows))))

    def _has_a_formula(self, rows: Rows) -> bool:
        """What a ranking of two classes scores on rows of one is the scorer's to say."""
        assert rows.classes is not None
        ranks_two = len(rows.classes) == 2 and self.name.startswith(RANKINGS)
        return not (ranks_two and len(_lacking(rows)))

    def _among_all_classes(self, model: Any, rows: Rows) -> float:
        """Ask the scorer. One of scikit-learn's takes the rows' classes for the model's columns.

        So the model gets a column for each class that it lacks, and where the scorer refuses rows
        that lack one, they get a row of no weight.
        """
        if rows.classes is None or not hasattr(self.scorer, "get_metadata_routing"):
            return self._call(model, rows.X, rows)
        known = np.asarray(getattr(model, "classes_", rows.classes))
        if len(known) < len(rows.classes):
            places = class_places(known, rows.classes)
            model = model if places is None else Widened(model, rows.classes, places)
        try:
            return self._call(model, rows.X, rows)
        except ValueError:
            if not len(_lacking(rows)):
                raise
        padded = _with_every_class(rows)
        return self._call(model, padded.X, padded)

    def _positive_code(self, rows: Rows) -> int:
        # An AUC ranks by the last class, whatever that is called.
        if rows.classes is None or self.name == "roc_auc":
            return 1
        return _code_of(self.positive, rows.classes)

    def _call(self, model: Any, X: Any, rows: Rows) -> float:
        weights = {} if rows.weight is None else {"sample_weight": rows.weight}
        y = rows.y
        if self.positive is not None:
            model = Relabelled(model, (np.asarray(model.classes_) == self.positive).astype(int))
            y = (y == self.positive).astype(int)
        return float(self.scorer(model, X, y, **weights))


def _lacking(rows: Rows) -> IntArray:
    assert rows.classes is not None
    return np.flatnonzero(np.bincount(rows.truth, rows.weight, len(rows.classes)) == 0)


def _with_every_class(rows: Rows) -> Rows:
    assert rows.classes is not None
    truth = np.append(rows.truth, _lacking(rows))
    own = np.arange(len(truth)) < len(rows)
    padded = rows.take(np.arange(len(truth)) * own)
    weight = np.where(own, 1.0 if padded.weight is None else padded.weight, 0.0)
    return replace(padded, y=rows.classes[truth], truth=truth, weight=weight)


def make_metric(scoring: Any, rows: Rows) -> Metric:
    """Return the metric for `scoring`: a scorer, its name, or None for accuracy or R²."""
    if callable(scoring):
        if getattr(metrics, name := getattr(scoring, "__name__", ""), None) is scoring:
            raise InputError(
                f"scoring got the metric {name}; wrap it in make_scorer, or give a scorer's name."
            )
        lacks_positive = hasattr(scoring, "get_metadata_routing") and _wants_ones(scoring, rows)
        return Metric("score", scoring, True, positive=_positive(rows) if lacks_positive else None)
    if scoring is None:
        scoring = "r2" if rows.classes is None else "accuracy"
    if scoring == CALIBRATION_SLOPE:
        if rows.truth.ndim > 1 or (rows.classes is not None and len(rows.classes) > 2):
            raise InputError(f"{CALIBRATION_SLOPE} is for two classes, or one number.")
        return Metric(
            CALIBRATION_SLOPE, calibration_slope, True, reads_confidences=rows.classes is not None
        )
    if named := _OF_A_CLASS.fullmatch(str(scoring)):
        return _of_a_class(named[1].lower(), named[2].strip(), rows)
    if named := _OF_A_CLASS_AT_CUTOFF.fullmatch(str(scoring)):
        return _at_cutoff(ScoreAtCutoff.named(named[1] + named[3]), rows, named[2].strip())
    if "@" in str(scoring):
        return _at_cutoff(ScoreAtCutoff.named(str(scoring)), rows)
    name = _scorer_name(scoring, rows)
    kind, one_sided = _kind_of(name), name in _ONE_CLASS + _RATIOS
    positive = _positive(rows) if one_sided or "brier" in name else None
    return Metric(
        f"{name} of {str(positive)!r}" if one_sided and positive is not None else name,
        None if name in FORMULAS else metrics.get_scorer(name),
        positive=positive,
        reads_confidences=kind.reads == "confidences",
        quick=quick_score(name, 0 if rows.classes is None else len(rows.classes)),
        needs_model=kind.reads in ("confidences", "model"),
        lowest=kind.lowest,
        highest=kind.highest,
    )


def _of_a_class(key: str, label: str, rows: Rows) -> Metric:
    if rows.classes is None:
        raise InputError(f"The score {key}({label}) needs classes, but this is regression.")
    positive = rows.classes.tolist()[class_index(label, rows.classes)]
    return Metric(f"{key} of {str(positive)!r}", None, False, 0, 1, positive)


def _at_cutoff(score: ScoreAtCutoff, rows: Rows, label: str | None = None) -> Metric:
    if rows.classes is None or len(rows.classes) != 2:
        has = "this is regression" if rows.classes is None else f"there are {len(rows.classes):,}"
        raise InputError(f"The score {str(score)!r} is for two classes, but {has}.")
    classes = rows.classes.tolist()
    positive = classes[positive_code(rows) if label is None else class_index(label, rows.classes)]
    # Only of 0 and 1 does it go without saying.
    positive = None if classes == [0, 1] and positive == 1 else positive
    name = str(score) if positive is None else f"{score} of {str(positive)!r}"
    return Metric(name, _lacks_scores, True, 0, 1, positive, reads_confidences=True, quick=score)


def _lacks_scores(*_: Any, **__: Any) -> float:
    """The scorer of a score at a cut-off, which is asked only where its formula has no input."""
    raise ValueError("A score at a cut-off needs finite probabilities or decision values.")


def positive_code(rows: Rows) -> int:
    """Return the code of the positive one of two classes."""
    assert rows.classes is not None
    return _code_of(_positive(rows), rows.classes)


def _code_of(positive: Any, classes: Array) -> int:
    if len(classes) > 2 and positive is not None:
        return int(classes.tolist().index(positive))
    return int(classes[0] != (1 if positive is None else positive))


def _scorer_name(scoring: Any, rows: Rows) -> str:
    known = sorted({*metrics.get_scorer_names(), *FORMULAS})
    name = str(scoring).lower().replace("-", "_")
    if name in SHORT_ERRORS:
        raise InputError(f"Name {name} in the target, with its bound, as in '{name}<=3'.")
    if name not in known:
        raise InputError(
            "scoring must be a scorer or the name of one of scikit-learn's, such as 'accuracy', "
            "'balanced_accuracy' or 'r2'; got "
            f"{scoring!r}.{suggestion(name, [*known, CALIBRATION_SLOPE])}"
        )
    if rows.classes is None and _kind_of(name).reads in ("classes", "confidences"):
        raise InputError(f"The score {name!r} needs classes, but this is regression; try 'r2'.")
    if rows.classes is not None and _kind_of(name).reads == "values":
        raise refusal(
            "The score {name} is for regression, but the label has classes.[ If it is a quantity, "
            "give `--task regression`.]",
            name=repr(name),
        )
    count = 0 if rows.classes is None else len(rows.classes)
    of_two = name in _ONE_CLASS and _kind_of(name).reads == "classes"
    if of_two and count > 2:
        raise InputError(
            f"The score {name!r} is for two classes, and there are {count}; "
            f"try '{name}_macro'{'' if name == 'jaccard' else f', or {name}(CLASS)'}."
        )
    return "roc_auc_ovr" if name == "roc_auc" and count > 2 else name


def _positive(rows: Rows) -> Any:
    """Return the rarer of two classes, unless one is 1, which scikit-learn takes as positive."""
    classes = [] if rows.classes is None else rows.classes.tolist()
    if len(classes) != 2 or 1 in classes:
        return None
    return classes[1 - int(np.bincount(rows.truth, minlength=2).argmax())]


def _wants_ones(scorer: Any, rows: Rows) -> bool:
    """Return whether one of scikit-learn's scorers works on 0 and 1, and not on these classes."""

    def works(y: Any) -> bool:
        try:
            with warnings.catch_warnings(action="ignore"):
                scorer(DummyClassifier().fit(y, y), y, y)
        except Exception:
            return False
        return True

    return _positive(rows) is not None and not works(rows.classes) and works(np.arange(2))


class _Replayed(BaseEstimator):
    """Stands in for a model whose predictions are known, so that a scorer can be asked."""

    def __init__(self, predicted: Array, classes_: Array | None) -> None:
        self.predicted, self.classes_ = predicted, classes_

    def predict(self, X: Any) -> Array:
        return self.predicted if self.classes_ is None else self.classes_[self.predicted]


class _ReplayedClasses(ClassifierMixin, _Replayed):
    pass


class _ReplayedValues(RegressorMixin, _Replayed):
    pass
