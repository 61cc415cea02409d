"""The one way in which the user's estimator is copied, seeded and fitted."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn import config_context

from sureness._core.checks import is_a
from sureness._core.estimators import (
    components,
    fit_arguments,
    fresh_copy,
    is_from,
    is_pairwise,
    is_plain,
    ranks_rows,
)
from sureness._core.metrics import Metric
from sureness._core.relabelled import Relabelled
from sureness._core.rows import Array, IntArray, Rows
from sureness._core.streams import SEED_RANGE
from sureness._engine.own_models.base import OwnModel
from sureness._engine.own_models.outputs import BrokenModel
from sureness._engine.scoring import Fits, known, scores_of


def seeded(estimator: Any, seed: int) -> Any:
    """Return an unfitted copy that runs on one thread, with `seed` wherever it had none."""
    copy = fresh_copy(estimator)
    for part, parameters in components(copy):
        changes = {"random_state": seed} if parameters.get("random_state", 0) is None else {}
        if not hasattr(part, "set_params"):
            if changes and parameters.get("shuffle", True):  # a splitter
                part.random_state = seed
            continue
        lightgbm = is_a(part, "lightgbm", "LGBMModel")
        # To these two, unlike to scikit-learn, None means every core.
        if (lightgbm or is_a(part, "xgboost", "XGBModel")) and parameters.get("n_jobs") is None:
            changes["n_jobs"] = 1
        if lightgbm and not parameters.keys() & {"verbose", "verbosity"}:
            changes["verbose"] = -1  # it would log dozens of lines for each of thousands of fits
        # A step that worked in place would write into the user's rows, which later fits read.
        changes |= {name: True for name in ("copy", "copy_X") if parameters.get(name) is False}
        if changes:
            part.set_params(**changes)
    return copy


@dataclass(frozen=True)
class Fitted:
    """A model with what prepares rows for it, or the error that prevented it.

    `columns` are the training rows' columns in a precomputed kernel or distance matrix.
    `unchecked` marks a lone tree whose rows are known to be finite.
    """

    model: Any = None
    transformer: Any = None
    columns: IntArray | None = None
    unchecked: bool = False
    error: Exception | None = None

    def prepared(self, rows: Rows) -> Rows:
        """Return the rows as the model takes them."""
        if self.transformer is None:
            return rows.against(self.columns)
        return rows.with_features(self.transformer.transform(rows.X))

    def predictions(self, prepared: Rows) -> Array:
        options = {"check_input": prepared.X.dtype != np.float32} if self.unchecked else {}
        return prepared.encode(self.model.predict(prepared.X, **options))[np.newaxis]

    def on(self, rows: Rows, metric: Metric, predict: bool = True) -> Fits:
        """Try the model on the rows. Without `predict`, it predicts only if the metric needs it."""
        if self.error is not None:
            return Fits.failed(self.error)
        try:
            rows, predictions = self.prepared(rows), None
            is_own = isinstance(self.model, OwnModel)  # its outputs show if it has probabilities
            if predict or is_own or not metric.needs_model:
                predictions = self.predictions(rows)
            if is_own and metric.reads_confidences and not ranks_rows(self.model):
                raise BrokenModel(
                    f"The score {metric.name} needs probabilities, but {self.model!r} gave classes."
                )
            said = metric.confidences_read(self.model, rows) if metric.needs_model else None
            score = metric.of_model(self.model, rows) if metric.needs_model and not said else None
        except BrokenModel:
            raise
        except Exception as error:
            return Fits.failed(error)
        return Fits(
            predictions,
            np.array([True]),
            model=self.model,
            score=score,
            columns=self.columns,
            prepared=rows,
            confidences=said,
        )

    def score(self, rows: Rows, metric: Metric) -> float | None:
        return known(scores_of(self.on(rows, metric, predict=False), rows, metric)[0])


def is_a_lone_tree(estimator: Any) -> bool:
    """Tell whether it works in float32, and checks such rows only for being finite."""
    return is_from(estimator, "tree") and estimator.criterion != "poisson"


class Fitter:
    """An estimator and its preprocessing, seeded once so that the same rows give the same fit.

    With `finite`, all rows are known to be an array of finite numbers, and are not checked again.
    """

    def __init__(
        self, estimator: Any, preprocess: Any = None, seed: int = 0, *, finite: bool = False
    ) -> None:
        self.seed = seed % SEED_RANGE
        self.estimator = seeded(estimator, self.seed)
        self.preprocess = None if preprocess is None else seeded(preprocess, self.seed)
        self._pairwise = is_pairwise(estimator)
        # A search or a pipeline may count on what its inner steps refuse.
        self._simple = is_plain(self.estimator) and type(estimator).__module__.startswith(
            "sklearn."
        )
        self._finite, self._has_fitted = finite and self._simple, False
        # XGBoost takes only the classes 0, 1, 2 and so on, with none left out.
        self._needs_codes = any(
            is_a(part, "xgboost", "XGBClassifier") for part, _ in components(estimator)
        )

    def fit(self, rows: Rows) -> Fitted:
        """Fit fresh copies on the rows. What they raise is returned, unless a `BrokenModel`."""
        try:
            return self._fit(rows)
        except BrokenModel:
            raise
        except Exception as error:
            return Fitted(error=error)

    def _fit(self, rows: Rows) -> Fitted:
        transformer, columns, names = None, None, None
        if self._pairwise:
            columns = np.arange(len(rows)) if rows.positions is None else rows.positions
            rows = rows.against(columns)
        elif self.preprocess is not None:
            transformer = fresh_copy(self.preprocess)
            rows = rows.with_features(transformer.fit_transform(rows.X))
        if (model := self._stand_in(rows)) is not None:
            return Fitted(model, transformer)
        model = fresh_copy(self.estimator)
        if self._needs_codes:
            names, codes = np.unique(rows.y, return_inverse=True)
            rows = replace(rows, y=codes)
        arguments = fit_arguments(model, rows)
        if isinstance(model, OwnModel):  # its outputs are read among all classes of the data
            arguments["classes"] = () if rows.classes is None else rows.classes
        if self._simple and self._has_fitted:  # so its parameters are valid
            unchecked = self._finite and is_a_lone_tree(model) and rows.X.dtype == np.float32
            with config_context(skip_parameter_validation=True, assume_finite=self._finite or None):
                model.fit(
                    rows.X, rows.y, **arguments, **{"check_input": False} if unchecked else {}
                )
            if unchecked:
                return Fitted(model, unchecked=True)
        else:
            model.fit(rows.X, rows.y, **arguments)
            self._has_fitted = True
        if names is not None and names.tolist() != list(range(len(names))):
            model = Relabelled(model, names)
        return Fitted(model, transformer, columns)

    def _stand_in(self, rows: Rows) -> Any:
        """Return something that answers as the estimator would if fitted on these rows."""
        return None
