"""Which vectoriser a column gets."""

from collections.abc import Sequence

import pandas as pd

from sureness._core.errors import refusal
from sureness._io.vectors.lookup import Vectoriser, Vectors, distinct_cells
from sureness._io.vectors.model_files import ModelFiles, model_files


class Embedding:
    """What `embed` named. A named model serves the kind of column that it reads."""

    def __init__(self, embed: str | None) -> None:
        self._auto = embed == "auto"
        self._named = None if embed is None or self._auto else model_files(embed)
        self.used: dict[str, str] = {}

    def for_texts(self, texts: Sequence[str]) -> Vectoriser | None:
        """Return None for TF-IDF, which is fitted only when it is needed."""
        if not (self._auto or self._named):
            return None
        from sureness._io.vectors.pretrained import TextModel, default_text_model

        files = self._files("text", default_text_model(texts) if self._auto else "")
        return None if files is None else TextModel(files)

    def for_images(self, usual_side: float) -> Vectoriser:
        from sureness._io.vectors.pixels import Pixels
        from sureness._io.vectors.pretrained import IMAGE_MODEL, ImageModel

        files = self._files("images", IMAGE_MODEL)
        return Pixels() if files is None else ImageModel(files, usual_side)

    def check_used(self, source: str) -> None:
        if (self._auto or self._named) and not self.used:
            raise refusal(
                "`--embed|embed` has nothing to encode: {file} has no column of {kind}. If one was "
                "misread, name it in `--text|text` or `--images|images`.",
                file=source,
                kind="text or images" if self._named is None else _kind_of(self._named),
            )

    def _files(self, kind: str, default: str) -> ModelFiles | None:
        files = model_files(default) if self._auto else self._named
        if files is None or _kind_of(files) != kind:
            return None
        self.used[kind] = files.name
        return files


def text_vectors(texts: pd.Series, tested: pd.Series | None, model: Vectoriser | None) -> Vectors:
    """Without a model, TF-IDF is fitted on the `texts`, and not on those of a test file."""
    from sureness._io.vectors.tfidf import Tfidf  # scikit-learn is slow to import

    cells = distinct_cells(texts, *([] if tested is None else [tested])) or ["none"]
    return Vectors(model or Tfidf(distinct_cells(texts) or cells[:1]), cells)


def _kind_of(files: ModelFiles) -> str:
    return "text" if (files.folder / "tokenizer.json").exists() else "images"
