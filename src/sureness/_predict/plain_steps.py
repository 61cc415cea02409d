"""The parts of an exported pipeline: scikit-learn's steps, and pure functions that go by name.

skops stores a function as its name, so none can be ours. Nor may `operator.methodcaller` or
`attrgetter` serve: to trust those is to let a file run any code.
"""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from sklearn.impute import SimpleImputer
from sklearn.pipeline import FeatureUnion, Pipeline, make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.utils.extmath import safe_sparse_dot

from sureness._core.rows import Array

Step: TypeAlias = Any  # a transformer that is fitted, or needs no fit


def chain(*steps: Step) -> Pipeline:
    """Chains are spliced, since the time that scikit-learn takes grows fast with the depth."""
    parts = (step.named_steps.values() if isinstance(step, Pipeline) else [step] for step in steps)
    return make_pipeline(*(step for part in parts for step in part))


def beside(*steps: Step) -> FeatureUnion:
    return make_union(*steps)


def call(function: Callable[..., Any], *first: Any, **keywords: Any) -> Step:
    """Return the step ``function(*first, X, **keywords)``."""
    function = partial(function, *first) if first else function
    return FunctionTransformer(function, kw_args=keywords or None)


def each(*functions: Callable[[Any], Any]) -> Step:
    """Return the step that puts every cell through these functions, and gives a list."""
    return chain(*(call(map, function) for function in functions), call(list))


def replacing(pattern: str, by: str = "") -> Callable[[str], str]:
    return partial(re.sub, pattern, by)


def cast(dtype: str) -> Step:
    return call(np.asarray, dtype=dtype)


def as_column(dtype: str) -> Step:
    return chain(cast(dtype), call(np.expand_dims, axis=1))


def times(matrix: Array) -> Step:
    return call(safe_sparse_dot, b=matrix, dense_output=True)


def one_hot(values: Sequence[Any] | Array, dtype: Any) -> Step:
    """Return a column for each of the `values`. Any other sets none."""
    known = np.asarray(values, dtype=object if isinstance(values[0], str) else float)
    return OneHotEncoder(categories=[known], handle_unknown="ignore", dtype=dtype).fit(
        known[:, None]
    )


def filling(marker: float, fills: Array) -> Step:
    """Return the step that replaces `marker` by each column's own value."""
    return SimpleImputer(missing_values=marker, keep_empty_features=True).fit([fills])
