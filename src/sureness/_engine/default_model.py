"""The command's default model, for rows that came from Python and not from a file."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from sureness._core.containers import as_pandas
from sureness._core.errors import InputError, warn
from sureness._core.labels import Label, Task, are_whole
from sureness._core.leaks.cells import Cells
from sureness._core.metrics import make_metric
from sureness._core.notices import Notice
from sureness._core.rows import Rows
from sureness._engine.named_models import NamedModel, build_models
from sureness._io.table import Table
from sureness._io.vectors.choosing import text_vectors
from sureness._io.vectors.lookup import Vectors


@dataclass(eq=False)
class DefaultModel:
    """Its task may change as labels come in. Texts are vectorised once, without labels."""

    X: Any
    scoring: Any
    preprocess: Any

    def for_labels(self, labels: pd.Series) -> NamedModel:
        X, vectors = self._features
        task = self._task(labels)
        table = Table(source="X", X=X, y=labels, task=task, make_vectors=lambda: vectors)
        (model,) = build_models((), (), None, table)
        if self.preprocess is not None:
            return model._replace(preprocess=self.preprocess)
        steps = FunctionTransformer(_as_frame), model.preprocess
        return model if X is self.X else model._replace(preprocess=make_pipeline(*steps))

    def _task(self, labels: pd.Series) -> Task:
        """A first batch may be too small to show that numbers are classes; a named score tells."""
        if isinstance(self.scoring, str):
            with suppress(InputError):
                make_metric(self.scoring, Rows(self.X, np.zeros(0), np.zeros(0), None))
                return "regression"
            return "classification"
        label = Label.of(labels.rename(labels.name or "label"))  # as the command names its column
        if (task := label.guessed_task()) == "regression" and are_whole(label.values):
            template = (
                "The labels so far are taken as a quantity, and not as numbered classes.[ To "
                "settle that, give an estimator, or a `scoring` such as 'accuracy' or 'r2'.]"
            )
            warn(Notice.of("guessed-task", template))
        return task

    @cached_property
    def _features(self) -> tuple[Any, dict[str, Vectors]]:
        if not (cells := Cells.of(self.X)).words:
            return self.X, {}
        frame, is_table = _as_frame(self.X), len(getattr(self.X, "shape", ())) > 1
        texts = frame.columns[cells.texts if is_table else [0]]
        return frame, {name: text_vectors(frame[name], None, None) for name in texts}


def _as_frame(X: Any) -> pd.DataFrame:
    X = as_pandas(X)
    return X if isinstance(X, pd.DataFrame) else pd.DataFrame(np.asarray(X, object)).infer_objects()
