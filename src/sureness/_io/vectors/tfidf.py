"""TF-IDF of words and of runs of characters, cut to a few hundred dense columns.

Characters serve any language, with or without spaces. Dense columns keep the fast paths open.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from sureness._core.rows import Array

WIDTH = 300
MOST_TERMS = 30_000
FITTED_TEXTS, FITTED_CHARACTERS = 20_000, 4_000_000
READ_CHARACTERS = 10_000
CHUNK = 2_000
_HASHING: dict[str, Any] = {
    "n_features": 2**20,
    "alternate_sign": False,
    "norm": None,
    "dtype": np.float32,
}
_COUNTERS = (
    HashingVectorizer(ngram_range=(1, 2), token_pattern=r"\w+", **_HASHING),
    HashingVectorizer(analyzer="char_wb", ngram_range=(2, 4), **_HASHING),
)


class Tfidf:
    """Fitted on a sample of the texts, so that more of them take no more memory."""

    length = 4.0

    def __init__(self, texts: Sequence[str]) -> None:
        counts = _counts(fitted_sample(texts))
        self._terms, self._rarity = [], []
        for count in counts:
            holders = np.bincount(count.indices, minlength=count.shape[1])
            terms = np.argsort(-holders, kind="stable")[:MOST_TERMS]
            repeated = holders[terms] > 1
            self._terms.append(np.sort(terms[repeated] if repeated.any() else terms[:1]))
            self._rarity.append(
                np.float32(1 + np.log((1 + count.shape[0]) / (1 + holders[self._terms[-1]])))
            )
        weighted = self._weighted(counts)
        axes = randomized_svd(weighted, min(WIDTH, *weighted.shape), n_iter=2, random_state=0)[2]
        self._axes = np.ascontiguousarray(axes.T)

    def __call__(self, cells: Sequence[str]) -> Array:
        chunks = (_counts(cells[start : start + CHUNK]) for start in range(0, len(cells), CHUNK))
        return np.vstack([normalize(self._weighted(chunk) @ self._axes) for chunk in chunks])

    def _weighted(self, counts: list[Any]) -> Any:
        parts = []
        for count, terms, rarity in zip(counts, self._terms, self._rarity, strict=True):
            kept = count[:, terms]
            kept.data = (1 + np.log(kept.data)) * np.take(rarity, kept.indices)
            parts.append(normalize(kept))
        return sparse.hstack(parts, format="csr")


def fitted_sample(texts: Sequence[str]) -> list[str]:
    order = np.random.default_rng(0).permutation(len(texts))[:FITTED_TEXTS]
    sample = [texts[place][:READ_CHARACTERS] for place in order]
    return sample[: np.count_nonzero(np.cumsum(list(map(len, sample))) <= FITTED_CHARACTERS)]


def _counts(texts: Sequence[str]) -> list[Any]:
    return [counter.transform(text[:READ_CHARACTERS] for text in texts) for counter in _COUNTERS]
