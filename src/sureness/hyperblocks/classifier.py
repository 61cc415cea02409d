"""The scikit-learn estimator."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from sureness._core.checks import check_choice, check_count, is_number
from sureness._core.containers import as_pandas
from sureness._core.errors import InputError, warn
from sureness._core.notices import Notice
from sureness._core.rows import Array, BoolArray, FloatArray, IntArray
from sureness._core.text import listed
from sureness.hyperblocks.building import Builder
from sureness.hyperblocks.columns import Columns
from sureness.hyperblocks.space import Space

ALGORITHMS = ("mhyper", "ihyper", "imhyper", "hypercube")
MOST_OUTVOTED = 0.02


@dataclass(kw_only=True, eq=False, repr=False)
class HyperblockClassifier(ClassifierMixin, BaseEstimator):
    """A classifier made of interval rules that a person can read and apply.

    A row gets the class of the first block whose rule it passes, else that of the nearest block.
    A DataFrame's text, category and boolean columns and its missing cells need no preprocessing.
    The blocks depend neither on chance, nor on the rows' order, nor on the columns' units.

    Parameters
    ----------
    algorithm : {"mhyper", "ihyper", "imhyper", "hypercube"}, default="mhyper"
        "mhyper" starts with a block per row and joins blocks. "ihyper" takes the widest intervals
        of single columns. "imhyper" takes those that chance can't explain, then joins. "hypercube"
        puts cubes around rows.
    purity : float, default=1.0
        The least share, above 0.5, of a block's training rows that have its class. At 1,
        identical rows with different labels lie in no block.
    impurity : float, optional
        For "mhyper" and "imhyper": the largest share of other classes, below 0.5, that joining two
        blocks may bring. It takes the place of ``1 - purity`` for joins, but not for intervals.
    radius : float, optional
        For "hypercube": half a cube's side, as a share of each column's range. By default each
        cube is as large as `purity` allows.
    min_support : int, default=1
        Leave out the blocks that hold fewer training rows.
    simplify : bool, default=True
        Drop the conditions and blocks that no training prediction depends on.
    margin : float, default=0.2
        How far, as a share of the furthest, a condition must keep out a row of another class to
        make the others redundant for that row. 0 gives the shortest rules, and a little less
        accuracy on new rows.
    prune : bool, default=False
        In place of the full cover, fit a short list of rules of at most four conditions, ending in
        `otherwise_`. Cross-validation sets its length. Of the other parameters only `min_support`
        applies, and a block's support and purity are of the rows that no earlier block takes.

    Attributes
    ----------
    blocks_ : tuple of Block
        The blocks in order of precedence: the purest and largest first.
    otherwise_ : class or None
        Set with `prune`, or if a class that has no block clearly dominates the training rows
        outside the blocks. Rows that pass no rule then get it instead of the nearest block's.
    classes_, n_features_in_, feature_names_in_
        As in scikit-learn.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> HyperblockClassifier().fit(X, y).rules()[0]
    'if petal length (cm) <= 1.9 then 0 (support 50, purity 1)'
    """

    algorithm: str = "mhyper"
    purity: float = 1.0
    impurity: float | None = None
    radius: float | None = None
    min_support: int = 1
    simplify: bool = True
    margin: float = 0.2
    prune: bool = False

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Build the blocks. A weight counts as that many copies of its row, except in supports."""
        check_options(self)
        y = validate_data(self, y=y)
        X = self._checked(as_pandas(X), reset=True)
        if len(X) != len(y):
            raise InputError(f"y has {len(y):,} rows, but X has {len(X):,}.")
        codes = self._learn_classes(y)
        weight = _weights(sample_weight, len(y))
        self._columns = Columns.of(X, self._names(X), weight > 0)
        space = Space(self._columns.encode(X), codes, weight, len(self.classes_))
        builder = Builder(space, self._columns)
        rest = builder.by_pruning(self.min_support) if self.prune else self._cover(builder)
        self._boxes = builder.boxes
        self._shares = np.vstack([builder.class_shares(), rest])  # the last serves block -1
        classes = self.classes_.tolist()
        self.blocks_ = builder.describe(classes)
        self.otherwise_ = classes[self._boxes.otherwise] if self._boxes.otherwise >= 0 else None
        lacking = set(space.labels) - {*self._boxes.labels.tolist(), self._boxes.otherwise}
        if lacking and self.prune:
            template = "No short rule for {classes} holds up, so no row is predicted as that."
            warn(Notice.of("no-block", template, classes=listed(self.classes_[sorted(lacking)])))
        elif lacking:
            template = (
                "No block of {classes} meets the thresholds, so no row is predicted as that.[ Try "
                "a lower purity or min_support.]"
            )
            warn(Notice.of("no-block", template, classes=listed(self.classes_[sorted(lacking)])))
        elif not self.prune and builder.outvoted_share() > MOST_OUTVOTED:
            template = (
                "Identical rows have different labels, and the blocks often go against the label "
                "that most of them have.[ Try a lower purity.]"
            )
            warn(Notice.of("outvoted-rows", template))
        return self

    def predict(self, X: Any) -> Array:
        """Return each row's class."""
        sides = self._sides(X)
        return self.classes_[self._boxes.decide(sides).label]

    def predict_proba(self, X: Any) -> FloatArray:
        """Return class probabilities, which rank rows well but are not calibrated.

        Inside a block they are its smoothed class shares. Outside, they go by the inverse distance
        to each class's nearest block, and are never surer than the deciding block.
        """
        sides = self._sides(X)
        label, block, inside, distances = self._boxes.decide(sides)
        shares = self._shares[block]
        outside = np.flatnonzero(~inside & (block >= 0))
        if len(outside) and len(self.classes_) > 1:
            winner, even = label[outside], 1 / len(self.classes_)
            nearness = 1 / (distances[outside] + 1e-9)
            nearness[np.arange(len(outside)), winner] *= 1 + 1e-6  # the winner takes a tie
            nearness /= nearness.sum(axis=1, keepdims=True)
            trust = ((shares[outside, winner] - even) / (1 - even))[:, None]
            shares[outside] = trust * nearness + (1 - trust) * even
        return shares

    def rules(self) -> list[str]:
        """Return each block's rule, support and purity. The first that a row passes wins."""
        check_is_fitted(self, "blocks_")
        return [str(block) for block in self.blocks_]

    def explain(self, X: Any) -> pd.DataFrame:
        """Say for each row which block decided it, and whether the row lay inside.

        Returns
        -------
        DataFrame
            `prediction`; `block`, an index into `blocks_` and `rules()`, or -1 for `otherwise_`;
            `inside`; and `distance`, which is 0 inside, else how far the row lies beyond the
            block's envelope, summed over the columns in shares of their training range.
        """
        sides = self._sides(X)
        label, block, inside, distances = self._boxes.decide(sides)
        return pd.DataFrame(
            {
                "prediction": self.classes_[label],
                "block": block,
                "inside": inside,
                "distance": np.where(inside, 0, distances.min(axis=1)),
            },
            index=X.index if isinstance(X, pd.DataFrame) else None,
        )

    def contains(self, X: Any) -> BoolArray:
        """Return, with a row for each row and a column for each block, which rules are passed."""
        sides = self._sides(X)
        return self._boxes.contain(sides)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _cover(self, builder: Builder) -> FloatArray:
        """Build the full cover. Return the class shares of the rows in no block."""
        if self.algorithm == "hypercube":
            builder.by_cubes(self.purity, self.radius)
        else:
            impurity = 1 - self.purity if self.impurity is None else self.impurity
            builder.by_merging(self.algorithm, self.purity, impurity)
        builder.drop_smaller(self.min_support)
        rest = builder.settle_rest()
        if self.simplify:
            builder.simplify(self.margin)
        return rest

    def _names(self, X: pd.DataFrame | FloatArray) -> Iterable[Any]:
        if isinstance(X, pd.DataFrame):
            return X.columns
        return getattr(self, "feature_names_in_", [f"x{i}" for i in range(X.shape[1])])

    def _learn_classes(self, y: Array) -> IntArray:
        # Whole numbers and text are always classes, and the check costs as much as a small fit.
        if pd.api.types.infer_dtype(y, skipna=False) not in ("integer", "boolean", "string"):
            if pd.isna(y).any():
                raise InputError(f"y must have every label; it lacks {pd.isna(y).sum():,}.")
            with warnings.catch_warnings():
                # A small subset with many classes is no sign of a regression problem.
                warnings.filterwarnings("ignore", "The number of unique classes")
                check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        return codes

    def _checked(self, X: Any, *, reset: bool) -> pd.DataFrame | FloatArray:
        if not reset and not isinstance(X, pd.DataFrame) and self._columns.categorical:
            raise InputError("X must be a DataFrame, since the model has categorical columns.")
        if isinstance(X, pd.DataFrame) and X.size:
            return validate_data(self, X, reset=reset, skip_check_array=True)
        try:
            return validate_data(self, X, reset=reset, dtype=np.float64, ensure_all_finite=False)
        except ValueError as error:
            hint = " Text columns need a DataFrame." if "convert string" in str(error) else ""
            raise InputError(f"{error}{hint and '.'}{hint}") from error

    def _sides(self, X: Any) -> FloatArray:
        check_is_fitted(self, "blocks_")
        X, names = as_pandas(X), list(getattr(self, "feature_names_in_", ()))
        if not (isinstance(X, pd.DataFrame) and X.size and X.columns.tolist() == names):
            X = self._checked(X, reset=False)
        return self._columns.encode(X)


def check_options(model: HyperblockClassifier) -> None:
    """Refuse parameters that are out of range."""
    check_choice("algorithm", model.algorithm, ALGORITHMS)
    check_count("min_support", model.min_support)
    for name, value in ("simplify", model.simplify), ("prune", model.prune):
        if not isinstance(value, bool | np.bool_):
            raise InputError(f"{name} must be True or False; got {value!r}.")
    purity, impurity, radius, margin = model.purity, model.impurity, model.radius, model.margin
    if not (is_number(purity) and 0.5 < purity <= 1):
        raise InputError(f"purity must be a share above 0.5, up to 1; got {purity!r}.")
    if not (is_number(margin) and 0 <= margin <= 1):
        raise InputError(f"margin must be a share from 0 to 1; got {margin!r}.")
    if impurity is not None and not (is_number(impurity) and 0 <= impurity < 0.5):
        raise InputError(f"impurity must be a share from 0 to below 0.5; got {impurity!r}.")
    if radius is not None and not (is_number(radius) and 0 < radius < 1):
        raise InputError(f"radius must be a share between 0 and 1; got {radius!r}.")
    if radius is not None and model.algorithm != "hypercube":
        raise InputError(f"radius needs the algorithm 'hypercube'; got {model.algorithm!r}.")
    if impurity and model.algorithm in ("ihyper", "hypercube"):
        template = "impurity has no effect, since {algorithm} joins no blocks.[ Set purity.]"
        warn(Notice.of("impurity-unused", template, algorithm=repr(model.algorithm)))


def least_purity(model: HyperblockClassifier) -> float:
    """Return the lowest purity that the model's thresholds allow a block."""
    if model.prune:
        return 0.5
    if model.impurity is None or model.algorithm in ("ihyper", "hypercube"):
        return model.purity
    return min(1 - model.impurity, model.purity if model.algorithm == "imhyper" else 1)


def _weights(sample_weight: Any, rows: int) -> FloatArray:
    if sample_weight is None:
        return np.ones(rows)
    weight = np.asarray(sample_weight, dtype=np.float64)
    if weight.shape != (rows,) or not np.isfinite(weight).all() or (weight < 0).any():
        raise InputError(f"sample_weight must be {rows:,} finite numbers, none negative.")
    if not weight.any():
        raise InputError("sample_weight must not be zero for every row.")
    return weight
