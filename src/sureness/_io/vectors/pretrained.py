"""Texts and images through a pretrained model, which is loaded only for cells new to the cache."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import numpy as np

from sureness._core.errors import InputError, refusal
from sureness._core.progress import counting
from sureness._core.rows import Array
from sureness._core.text import printable
from sureness._io.vectors.cache import VectorCache
from sureness._io.vectors.model_files import ModelFiles

_LIBRARIES = ("torch", "transformers", "sentence-transformers", "tokenizers", "pillow")
# Raise it when our own code changes any vector, so that the cache forgets the old ones.
_METHOD = 1
# This much work is lost at most, if it is interrupted.
BATCH = {"text": 512, "images": 32}


def runtime() -> list[str]:
    """Return the versions of the libraries that run a model, without importing them."""
    try:
        return [version(library) for library in _LIBRARIES]
    except PackageNotFoundError:
        template = "`--embed|embed` needs an extra: pip install {extra}, in a clone of sureness."
        raise refusal(template, extra="'.[embed]'") from None


class Pretrained:
    length = 7.0

    def __init__(self, files: ModelFiles, kind: str) -> None:
        self._files, self._kind = files, kind
        deciding = files.digest(), files.card_prompt(), kind, runtime(), _METHOD
        self._identity = hashlib.sha256(repr(deciding).encode()).digest()

    def __call__(self, cells: Sequence[str]) -> Array:
        cache, keys = VectorCache(self._identity), [self._key(cell) for cell in cells]
        known = cache.get(keys)
        new = {key: cell for key, cell in zip(keys, cells, strict=True) if key not in known}
        title = f"Encoding with {self._files.name}"
        for batch in counting(title, len(new), self._encoded(new)) if new else ():
            cache.put(batch)
            known |= batch
        return np.array([known[key] for key in keys])

    def _key(self, cell: str) -> bytes:
        if self._kind == "text":
            return hashlib.sha256(cell.encode(errors="replace")).digest()
        with suppress(OSError), Path(cell).open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()
        return b""

    def _encoded(self, cells: dict[bytes, str]) -> Iterator[dict[bytes, Array]]:
        keys = sorted(cells, key=lambda key: len(cells[key]))  # like lengths need little padding
        try:
            from sureness._io.vectors.networks import image_network, text_network

            network = (text_network if self._kind == "text" else image_network)(self._files)
            for start in range(0, len(keys), BATCH[self._kind]):
                batch = keys[start : start + BATCH[self._kind]]
                vectors = network([cells[key] for key in batch])
                vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)
                yield dict(zip(batch, vectors, strict=True))
        except InputError:
            raise
        except Exception as error:  # each library has errors of its own
            cause = printable(f"{type(error).__name__}: {' '.join(str(error).split())[:200]}")
            raise InputError(f"The model {self._files.name!r} can't be run ({cause}).") from error
