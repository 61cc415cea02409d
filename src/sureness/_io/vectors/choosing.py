"""Which vectoriser a column gets."""

import re
from collections.abc import Sequence

import pandas as pd

from sureness._core.errors import refusal
from sureness._io.vectors.lookup import Vectoriser, Vectors, distinct_cells
from sureness._io.vectors.model_files import ModelFiles
from sureness._io.vectors.pixels import Pixels
from sureness._io.vectors.pretrained import Pretrained, runtime

ENGLISH_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
IMAGE_MODEL = "facebook/dinov2-small"
# English prose has over 40% of such words. Other languages share a few, such as "in" and "no".
ENGLISH_SHARE = 0.2


class Embedding:
    """What `embed` named. A named model serves the kind of column that it reads."""

    def __init__(self, embed: str | None) -> None:
        if embed is not None:
            runtime()  # a lacking extra is told before any download
        self._auto = embed == "auto"
        self._named = None if embed is None or self._auto else ModelFiles(embed)
        self.used: dict[str, str] = {}

    def for_texts(self, texts: Sequence[str]) -> Vectoriser | None:
        """Return None for TF-IDF, which is fitted only when it is needed."""
        files = ModelFiles(default_text_model(texts)) if self._auto else self._named
        return self._model(files, "text")

    def for_images(self) -> Vectoriser:
        files = ModelFiles(IMAGE_MODEL) if self._auto else self._named
        return self._model(files, "images") or Pixels()

    def check_used(self, source: str) -> None:
        if (self._auto or self._named) and not self.used:
            raise refusal(
                "`--embed|embed` has nothing to encode: {file} has no column of {kind}. If one was "
                "misread, name it in `--text|text` or `--images|images`.",
                file=source,
                kind=" or ".join(self._named.kinds if self._named else ["text", "images"]),
            )

    def _model(self, files: ModelFiles | None, kind: str) -> Vectoriser | None:
        if files is None or kind not in files.kinds:
            return None
        self.used[kind] = files.name
        return Pretrained(files, kind)


def text_vectors(texts: pd.Series, tested: pd.Series | None, model: Vectoriser | None) -> Vectors:
    """Without a model, TF-IDF is fitted on the `texts`, and not on those of a test file."""
    from sureness._io.vectors.tfidf import Tfidf  # scikit-learn is slow to import

    cells = distinct_cells(texts, *([] if tested is None else [tested])) or ["none"]
    return Vectors(model or Tfidf(distinct_cells(texts) or cells[:1]), cells)


def default_text_model(texts: Sequence[str]) -> str:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    sample = texts[:: len(texts) // 1_000 + 1]
    words = re.findall(r"[^\W\d]+", " ".join(text[:1_000] for text in sample).lower())
    english = sum(word in ENGLISH_STOP_WORDS for word in words) > ENGLISH_SHARE * len(words)
    return ENGLISH_MODEL if english else MULTILINGUAL_MODEL
