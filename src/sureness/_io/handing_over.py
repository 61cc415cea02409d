"""What a model gets that reads the columns itself: a pipeline, or rules."""

from typing import Any

import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer
from sklearn.preprocessing import FunctionTransformer

from sureness._core.containers import as_texts
from sureness._core.errors import InputError
from sureness._core.text import listed
from sureness._io.columns import with_calendar
from sureness._io.table import Table


def is_pipeline(estimator: Any) -> bool:
    """Return whether it is one, or a search or other wrapper around one."""
    inner = getattr(estimator, "estimator", None)
    return hasattr(estimator, "steps") or (inner is not None and is_pipeline(inner))


def as_read(estimator: Any, table: Table) -> Any:
    """A pipeline that starts by counting words takes one column, and not a frame."""
    first = estimator
    while is_pipeline(first):
        first = first.steps[0][1] if hasattr(first, "steps") else first.estimator
    first = first.transformer_list[0][1] if hasattr(first, "transformer_list") else first
    if not isinstance(first, CountVectorizer | HashingVectorizer):
        return None
    columns = list(getattr(table.X, "columns", ()))
    if len(texts := table.text or columns) != 1:
        raise InputError(
            f"The pipeline starts with {type(first).__name__}, which takes one column of text, and "
            f"the columns are {listed(columns)}. Leave the others out, or use a ColumnTransformer."
        )
    return FunctionTransformer(_texts, kw_args={"name": texts[0]})


def for_rules(table: Table) -> Any:
    if table.text or table.images:
        raise InputError(
            f"Rules can't read {listed([*table.text, *table.images])}; leave that out with --drop."
        )
    return None if with_calendar(table.X) is table.X else FunctionTransformer(with_calendar)


def _texts(X: pd.DataFrame, name: str) -> pd.Series:
    return as_texts(X[name]).fillna("")
