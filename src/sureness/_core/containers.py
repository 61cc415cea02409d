"""Rows and columns of any container: NumPy, sparse, pandas, polars, Arrow, PyTorch and lists.

An estimator gets its rows in the container that the user brought. Our own code, which only looks
at the rows, sees every kind of frame as pandas, and a tensor as an array.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from scipy import sparse

from sureness._core import tensors
from sureness._core.errors import InputError
from sureness._core.text import listed

_PLAIN = np.ndarray | pd.DataFrame | pd.Series | list | tuple


def _foreign(X: Any) -> Any:
    """Return a polars or Arrow table or column behind narwhals, and None for anything else."""
    if isinstance(X, _PLAIN):
        return None
    wrapped = nw.from_native(X, allow_series=True, pass_through=True)
    return None if wrapped is X else wrapped


def checked_features(X: Any, name: str) -> Any:
    """Return `X` in a form whose rows can be taken by position."""
    if sparse.issparse(X):
        return X.tocsr()
    if tensors.is_stream(X):
        raise InputError(
            f"{name} is a stream, and rows must be taken by position. Give a data set that has a "
            "length and an index."
        )
    if tensors.is_dataset(X):
        return X
    if tensors.is_dataset_column(X):
        X = list(X)
    if isinstance(X, list | tuple):
        if not X or not isinstance(X[0], list | tuple | np.ndarray) or tensors.is_opaque(X):
            return list(X)  # documents or dicts, for a pipeline that vectorises them
        try:
            array = np.asarray(X)
        except ValueError:  # rows of unequal length
            return list(X)
        return array if array.dtype.kind in "biuf" else np.asarray(X, dtype=object)
    if isinstance(_foreign(X), nw.LazyFrame):
        raise InputError(f"{name} is a lazy frame; collect it first.")
    if isinstance(_foreign(X), nw.Series):
        return as_pandas(X)
    if isinstance(X, Mapping) or not getattr(X, "shape", ()):
        raise InputError(
            f"{name} must be an array, a frame, a sparse matrix or a list; got {type(X).__name__}."
        )
    if 0 in X.shape[1:]:
        raise InputError(f"{name} has no columns.")
    return X


def check_dense_table(X: Any) -> None:
    """Refuse sparse rows and documents, for a verb that reads the columns itself."""
    if sparse.issparse(X) or tensors.is_dataset(X) or len(getattr(X, "shape", ())) != 2:
        raise InputError(
            "X must be a dense table, with a row for each label and a column for each input."
        )


def as_pandas(X: Any) -> Any:
    """Return a polars or Arrow table or column as pandas, and a tensor as an array.

    Anything else stays as it is.
    """
    if tensors.is_tensor(X):
        return tensors.as_array(X)
    wrapped = _foreign(X)
    return wrapped.to_pandas() if isinstance(wrapped, nw.DataFrame | nw.Series) else X


def length(X: Any) -> int:
    return int(X.shape[0]) if hasattr(X, "shape") else len(X)


def take(X: Any, positions: Any) -> Any:
    """Return rows by position, in the same kind of container."""
    if isinstance(X, np.ndarray):
        return X[positions]
    if hasattr(X, "iloc"):
        return X.iloc[positions]
    if isinstance(X, list | tuple):
        return [X[position] for position in positions]
    if sparse.issparse(X):
        return X.tocsr()[positions].asformat(X.format)
    if tensors.is_dataset(X):
        return tensors.subset(X, positions)
    if tensors.is_tensor(X):
        return X[np.array(positions)]  # a copy, as PyTorch takes no reversed or read-only array
    wrapped = _foreign(X)
    return X[positions] if wrapped is None else wrapped[positions].to_native()


def take_columns(X: Any, positions: Any) -> Any:
    """Return columns by position, without their names."""
    return X[:, positions] if sparse.issparse(X) else np.asarray(as_pandas(X))[:, positions]


def popped(X: Any, name: Any) -> tuple[Any, Any]:
    """Return one column of a frame, and the frame without it."""
    if (wrapped := _foreign(X)) is None:
        return X[name], X.drop(columns=name)
    return wrapped[name].to_pandas(), wrapped.drop(name).to_native()


def blanked(X: Any, places: Sequence[int]) -> Any:
    """Return a copy whose columns at these places are constant, and so tell a model nothing.

    Dropping them would break any estimator that takes columns by name or by position.
    """

    def constant(column: pd.Series) -> Any:
        if column.dtype.kind in "biuf":
            return pd.Series(np.zeros(len(column), dtype=bool)).astype(column.dtype).array
        return column.array.take(np.full(len(column), column.notna().to_numpy().argmax()))

    if sparse.issparse(X):
        X = X.tocsr(copy=True)
        X.data[np.isin(X.indices, places)] = 0
        X.eliminate_zeros()
        return X
    if (wrapped := _foreign(X)) is not None:
        columns = [wrapped[wrapped.columns[place]] for place in places]
        return wrapped.with_columns(
            nw.lit(0).cast(column.dtype).alias(column.name)
            if column.dtype.is_numeric()
            else column.drop_nulls()[np.zeros(len(wrapped), dtype=np.intp)]
            for column in columns
        ).to_native()
    if isinstance(X, pd.DataFrame):
        X = X.copy(deep=False)
        for place in places:
            X.isetitem(place, constant(X.iloc[:, place]))
        return X
    if tensors.is_tensor(X):
        return X.new_tensor(blanked(tensors.as_array(X), places))
    X = np.array(X)
    flat = X.reshape(len(X), -1)
    for place in places:
        flat[:, place] = constant(pd.Series(flat[:, place]).infer_objects())
    return flat.reshape(X.shape)


def blanked_like(X: Any, like: Any, places: Sequence[int]) -> Any:
    """Return new rows with the columns of `like`, one `blanked` row, and with its constants.

    Between frames, columns go by name, and those that were blanked may be absent.
    """
    X, names = checked_features(X, "X"), column_names(like)
    if names is None or column_names(X) is None:
        if sparse.issparse(X := aligned(X, like, "X")):
            return blanked(X, places)
        cells = np.array(as_pandas(X))
        flat, row = cells.reshape(len(cells), -1), np.ravel(as_pandas(like))
        flat[:, places] = row[places]
        cells = flat.reshape(cells.shape)
        return X.new_tensor(cells) if tensors.is_tensor(X) else cells
    constants = take(like, np.zeros(length(X), dtype=np.intp))
    if type(X) is type(like) and (wrapped := _foreign(X)) is not None:
        X = wrapped.with_columns(_foreign(constants)[names[at]] for at in places).to_native()
    else:
        X, constants = as_pandas(X).copy(deep=False), as_pandas(constants)
        for place in places:
            X[names[place]] = constants.iloc[:, place].array
    return aligned(X, like, "X")


def without_columns(X: Any, places: Sequence[int]) -> pd.DataFrame:
    """Return a dense table's other columns, under the names that they had."""
    frame = as_pandas(X)
    if not isinstance(frame, pd.DataFrame):
        frame = pd.DataFrame(frame, copy=False).add_prefix("x").infer_objects()
    return frame.iloc[:, np.delete(np.arange(frame.shape[1]), places)]


def column_names(X: Any) -> list[Any] | None:
    """Return a frame's column names, and None for any other container."""
    frame = X if isinstance(X, pd.DataFrame) else _foreign(X)
    return list(frame.columns) if isinstance(frame, pd.DataFrame | nw.DataFrame) else None


def column_kinds(X: Any) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the names of the numeric columns, and of all others."""
    if tensors.is_dataset(X):
        return (), ("x0",)
    if _foreign(X) is not None or tensors.is_tensor(X):
        X = as_pandas(take(X, np.arange(0)))
    if isinstance(X, pd.Series):
        X = X.to_frame()
    if isinstance(X, pd.DataFrame):
        kinds = [(str(name), pd.api.types.is_numeric_dtype(t)) for name, t in X.dtypes.items()]
        return tuple(n for n, is_ in kinds if is_), tuple(n for n, is_ in kinds if not is_)
    names = tuple(f"x{i}" for i in range(int(np.prod(getattr(X, "shape", ())[1:]))))
    numeric = getattr(getattr(X, "dtype", None), "kind", "O") in "biuf"
    return (names, ()) if numeric else ((), names)


def date_columns(X: Any) -> tuple[str, ...]:
    frame = X if _foreign(X) is None else as_pandas(take(X, np.arange(0)))
    kinds = frame.dtypes.items() if isinstance(frame, pd.DataFrame) else ()
    return tuple(str(name) for name, kind in kinds if kind.kind == "M")


def named_columns(X: Any, most: int) -> list[tuple[Any, Any]]:
    """Return the names and values of up to `most` columns: the first, or a matrix's busiest."""
    X = as_pandas(X)
    if isinstance(X, pd.DataFrame):
        return list(X.iloc[:, :most].items())
    if isinstance(X, list | pd.Series) or tensors.is_dataset(X):
        return []  # documents and dicts have no columns
    if sparse.issparse(X):
        kept = commonest_columns(X, most)
        table = X[:, kept].toarray()
    else:
        table = np.asarray(X).reshape(X.shape[0], -1)
        kept = np.arange(min(table.shape[1], most))
        if table.dtype.kind in "biuf" and table.shape[1] > most:
            kept = _highest(np.nan_to_num(table, posinf=0, neginf=0).std(axis=0), most)
        table = table[:, kept]
    return [(f"x{i}", values) for i, values in zip(kept, table.T, strict=True)]


def commonest_columns(X: Any, most: int) -> Any:
    """Return the ascending positions of the columns that most rows of a CSR matrix fill."""
    return _highest(np.bincount(X.indices, minlength=X.shape[1]), most)


def _highest(values: Any, most: int) -> Any:
    return np.sort(np.argsort(-values, kind="stable")[:most])


def aligned(X_test: Any, X: Any, name: str = "X_test") -> Any:
    """Return test rows with the columns of `X`: by name between frames, else by position."""
    wanted, given = column_names(X), column_names(X_test)
    if tensors.is_dataset(X):
        return X_test
    if wanted is None or given is None:
        if hasattr(X, "shape") and hasattr(X_test, "shape") and X.shape[1:] != X_test.shape[1:]:
            raise InputError(
                f"{name} has the shape {X_test.shape}, which doesn't match the {X.shape[1:]} of a "
                "training row."
            )
        return X_test
    if len(absent := pd.Index(wanted).difference(given, sort=False)):
        raise InputError(f"{name} lacks the columns {listed(absent)}.")
    if given == wanted:
        return X_test
    wrapped = _foreign(X_test)
    return X_test[wanted] if wrapped is None else wrapped.select(wanted).to_native()


def as_texts(values: Any) -> pd.Series:
    """Return values as text. Before pandas 3, a plain cast would spell a missing one "nan"."""
    series = pd.Series(values)
    return series.astype("str").where(series.notna())


def row_names(X: Any, positions: Any) -> tuple[str, ...]:
    """Name rows as their owner knows them: by a pandas index, else by position."""
    has_index = isinstance(X, pd.DataFrame | pd.Series)
    return tuple(map(str, X.index[positions] if has_index else positions))


def distinct_hashes(hashes: Any) -> Any:
    """Tell equal rows apart by their turn. Natural repeats are rows of their own."""
    return hashes + turns_of(hashes)


def turns_of(hashes: Any) -> Any:
    """Count the equal rows before each."""
    return pd.Series(hashes).groupby(hashes, sort=False).cumcount().to_numpy(np.uint64)


def feature_hashes(X: Any) -> Any:
    """Return a 64-bit hash of each row."""
    X = tensors.row_digests(X) if tensors.is_opaque(X) else as_pandas(X)
    if sparse.issparse(X):
        X = X @ np.random.default_rng(0).random((X.shape[1], 2))
    if isinstance(X, list):
        X = pd.Series(X)
    elif not isinstance(X, pd.DataFrame | pd.Series):
        X = pd.DataFrame(np.asarray(X).reshape(length(X), -1), copy=False)
    try:
        return pd.util.hash_pandas_object(X, index=False).to_numpy()
    except TypeError:  # cells that hold lists or dicts
        return pd.util.hash_pandas_object(X.astype(str), index=False).to_numpy()
