"""Texts and images through a pretrained model."""

import hashlib
import re
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from sureness._core.errors import InputError
from sureness._core.progress import counting
from sureness._core.rows import Array
from sureness._io.vectors.cache import VectorCache
from sureness._io.vectors.model_files import ModelFiles
from sureness._io.vectors.pictures import in_batches

ENGLISH_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
IMAGE_MODEL = "facebook/dinov2-small"
# English prose has over 40% of such words. Other languages share a few, such as "in" and "no".
ENGLISH_SHARE = 0.2
BATCH_TOKENS = 1_024
SMALL_SIDE, USUAL_SIDE = 168, 224
# This much work is lost at most, if it is interrupted.
KEPT_EVERY = 512

Network = Callable[[Array], Array]


def default_text_model(texts: Sequence[str]) -> str:
    sample = texts[:: len(texts) // 1_000 + 1]
    words = re.findall(r"[^\W\d]+", " ".join(text[:1_000] for text in sample).lower())
    english = sum(word in ENGLISH_STOP_WORDS for word in words) > ENGLISH_SHARE * len(words)
    return ENGLISH_MODEL if english else MULTILINGUAL_MODEL


class Pretrained(ABC):
    length = 7.0

    def __init__(self, files: ModelFiles, settings: object = None) -> None:
        self.files = files
        self._identity = hashlib.sha256(files.digest() + repr(settings).encode()).digest()

    def __call__(self, cells: Sequence[str]) -> Array:
        cache, keys = VectorCache(self._identity), [self._key(cell) for cell in cells]
        known = cache.get(keys)
        new = {key: cell for key, cell in zip(keys, cells, strict=True) if key not in known}
        new_keys, title = list(new), f"Encoding with {self.files.name}"
        waiting: dict[bytes, Array] = {}
        for batch in counting(title, len(new), self._encoded(list(new.values()))) if new else ():
            waiting |= {new_keys[place]: vector for place, vector in batch.items()}
            if len(waiting) >= KEPT_EVERY:
                cache.put(waiting)
                known |= waiting
                waiting = {}
        cache.put(waiting)
        known |= waiting
        return np.array([known[key] for key in keys])

    def _encoded(self, cells: list[str]) -> Iterator[dict[int, Array]]:
        try:
            for places, vectors in self._batches(cells, self.files.network()):
                vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)
                yield dict(zip(places, vectors.astype(np.float32), strict=True))
        except Exception as error:  # each library has errors of its own
            cause = f"{type(error).__name__}: {str(error)[:200]}"
            raise InputError(f"The model {self.files.name!r} can't be run ({cause}).") from error

    @abstractmethod
    def _key(self, cell: str) -> bytes: ...

    @abstractmethod
    def _batches(
        self, cells: list[str], network: Network
    ) -> Iterator[tuple[Sequence[int], Array]]: ...


class TextModel(Pretrained):
    def _key(self, cell: str) -> bytes:
        return hashlib.sha256(cell.encode(errors="replace")).digest()

    def _batches(self, cells: list[str], network: Network) -> Iterator[tuple[Sequence[int], Array]]:
        tokenizer = self.files.tokenizer()
        first_token = self.files.settings("1_Pooling/config.json").get("pooling_mode_cls_token")
        for start in range(0, len(cells), 10_000):
            # Texts of one length go together, so that none is padded.
            by_length: dict[int, dict[int, list[int]]] = defaultdict(dict)
            for place, text in enumerate(cells[start : start + 10_000], start):
                tokens = tokenizer.encode(text).ids
                by_length[len(tokens)][place] = tokens
            for length, texts in by_length.items():
                for places in np.array_split(list(texts), -(-len(texts) * length // BATCH_TOKENS)):
                    if len(places):
                        found = network(
                            np.array([texts[place] for place in places], dtype=np.int64)
                        )
                        yield (
                            places.tolist(),
                            found
                            if found.ndim == 2
                            else found[:, 0]
                            if first_token
                            else found.mean(axis=1),
                        )


class ImageModel(Pretrained):
    def __init__(self, files: ModelFiles, usual_side: float) -> None:
        self._settings = files.settings("preprocessor_config.json")
        size = self._settings.get("crop_size") or self._settings.get("size") or USUAL_SIDE
        self._side = max(size.values()) if isinstance(size, dict) else size
        # Small pictures are not worth twice the work. An ONNX graph may have a fixed size.
        self._small = usual_side <= SMALL_SIDE and files.weights.suffix != ".onnx"
        super().__init__(files, SMALL_SIDE if self._small else self._side)

    def _key(self, cell: str) -> bytes:
        with suppress(OSError), Path(cell).open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()
        return b""

    def _batches(self, cells: list[str], network: Network) -> Iterator[tuple[Sequence[int], Array]]:
        mean = np.float32(self._settings.get("image_mean", 0.5))
        spread = np.float32(self._settings.get("image_std", 0.5))

        def encode(images: Array) -> Array:
            found = network(np.ascontiguousarray(((images - mean) / spread).transpose(0, 3, 1, 2)))
            return (
                found[:, 0].copy()
                if found.ndim == 3
                else found.reshape(*found.shape[:2], -1).mean(axis=2)
            )

        side, crop, done = (SMALL_SIDE, 1, 0) if self._small else (self._side, 0.875, 0)
        for vectors in in_batches(cells, side, crop, encode):
            yield range(done, done := done + len(vectors)), vectors
