"""PyTorch's tensors, and its and Hugging Face's data sets, without importing either library.

A data set, or a list of tensors or images, is opaque: our own code sees only a digest of each row.
"""

import hashlib
import sys
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from sureness._core.checks import is_a
from sureness._core.global_random import globally_seeded

ROWS_READ_AT_ONCE = 64
# A convention: a row of so many different bytes doesn't come twice by chance, as a few categories
# or a short text may. Its digest starts with this mark.
VARIED_BYTES, VARIED = 20, "*"


def is_tensor(value: Any) -> bool:
    return is_a(value, "torch", "Tensor")


def is_dataset(X: Any) -> bool:
    return is_a(X, "torch.utils.data", "Dataset") or is_a(X, "datasets", "Dataset")


def is_dataset_column(X: Any) -> bool:
    return is_a(X, "datasets.arrow_dataset", "Column")


def is_stream(X: Any) -> bool:
    """Tell whether it is a loader or a data set whose rows can't be taken by position."""
    return (
        is_a(X, "torch.utils.data", "DataLoader")
        or is_a(X, "torch.utils.data", "IterableDataset")
        or is_a(X, "datasets", "IterableDataset")
        or (is_dataset(X) and not hasattr(X, "__len__"))
    )


def is_opaque(X: Any) -> bool:
    if isinstance(X, list | tuple):
        return any(is_tensor(leaf) or _is_image(leaf) for leaf in _leaves(X[:1]))
    return is_dataset(X)


def _is_image(value: Any) -> bool:
    return is_a(value, "PIL.Image", "Image")


def as_array(tensor: Any) -> Any:
    """Return a tensor's values, which share its memory unless it is on a GPU."""
    lacking_in_numpy = tensor.dtype == sys.modules["torch"].bfloat16
    return (tensor.float() if lacking_in_numpy else tensor).numpy(force=True)


def subset(dataset: Any, positions: Any) -> Any:
    """Return a view of some rows, by the means of the data set's own library."""
    positions = np.asarray(positions).tolist()
    if is_a(dataset, "datasets", "Dataset"):
        return dataset.select(positions, keep_in_memory=True)  # which are the positions alone
    return sys.modules["torch.utils.data"].Subset(dataset, positions)


def row_digests(X: Any) -> pd.Series:
    """Return a digest of each of the opaque rows, which are read a few at a time."""
    with globally_seeded(0):  # a data set may augment its rows at random
        return pd.Series(list(map(_digest, _rows(X))), dtype=object)


def _rows(X: Any) -> Iterator[Any]:
    if is_a(X, "datasets", "Dataset"):  # as they are stored, so that no image is decoded
        for batch in X.with_format("arrow").iter(ROWS_READ_AT_ONCE):
            yield from batch.to_pylist()
    else:
        yield from (X[position] for position in range(len(X)))


def _digest(row: Any) -> str:
    digest, seen = hashlib.sha256(), np.zeros(256, dtype=bool)
    for leaf in _leaves(row):
        if is_tensor(leaf) or _is_image(leaf):
            leaf = as_array(leaf) if is_tensor(leaf) else np.asarray(leaf)
        if isinstance(leaf, np.ndarray):
            leaf = leaf.tolist() if leaf.dtype == object else leaf.tobytes()
        elif isinstance(leaf, list | tuple):  # of numbers
            leaf = np.array(leaf, dtype=np.float64).tobytes()
        content = leaf if isinstance(leaf, bytes) else repr(leaf).encode()
        digest.update(content + b"\0")
        if seen.sum() < VARIED_BYTES:
            seen[np.frombuffer(content, np.uint8)] = True
    return VARIED * bool(seen.sum() >= VARIED_BYTES) + digest.hexdigest()[:32]


def _leaves(value: Any) -> Iterator[Any]:
    """Yield what nested lists and dicts hold. A list of plain numbers is one leaf."""
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple) and not set(map(type, value)) <= {int, float}:
        for item in value:
            yield from _leaves(item)
    else:
        yield value
