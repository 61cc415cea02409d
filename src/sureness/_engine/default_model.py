"""The command's default model, for rows that came from Python and not from a file."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from sureness._core.containers import as_pandas
from sureness._core.errors import InputError
from sureness._core.labels import Task, UnknownClass
from sureness._core.leaks.cells import Cells
from sureness._core.metrics import make_metric
from sureness._core.problem import Problem
from sureness._core.rows import Rows
from sureness._engine.named_models import NamedModel, build_models
from sureness._io.table import Table
from sureness._io.vectors.choosing import text_vectors
from sureness._io.vectors.lookup import Vectors
from sureness.criteria.targets import resolve_target


@dataclass(eq=False)
class DefaultModel:
    """Texts are vectorised once, without labels."""

    X: Any
    preprocess: Any

    def for_labels(self, labels: pd.Series, task: Task) -> NamedModel:
        X, vectors = self._features
        table = Table(source="X", X=X, y=labels, task=task, make_vectors=lambda: vectors)
        (model,) = build_models((), (), None, table)
        if self.preprocess is not None:
            return model._replace(preprocess=self.preprocess)
        steps = FunctionTransformer(_as_frame), model.preprocess
        return model if X is self.X else model._replace(preprocess=make_pipeline(*steps))

    @cached_property
    def _features(self) -> tuple[Any, dict[str, Vectors]]:
        if not (cells := Cells.of(self.X)).words:
            return self.X, {}
        frame, is_table = _as_frame(self.X), len(getattr(self.X, "shape", ())) > 1
        texts = frame.columns[cells.texts if is_table else [0]]
        return frame, {name: text_vectors(frame[name], None, None) for name in texts}


def implied_task(target: Any, scoring: Any) -> Task | None:
    """Return the task, if the target and the score make sense for only one."""
    two = Rows.of_two_classes()
    possible: list[Task] = []
    for rows in (two, replace(two, classes=None)):
        with suppress(InputError):
            with suppress(UnknownClass):
                problem = Problem(rows, None, None, "y", make_metric(scoring, rows))
                resolve_target("auto" if target is None else target, problem)
            possible.append("regression" if rows.classes is None else "classification")
    return possible[0] if len(possible) == 1 else None


def _as_frame(X: Any) -> pd.DataFrame:
    X = as_pandas(X)
    return X if isinstance(X, pd.DataFrame) else pd.DataFrame(np.asarray(X, object)).infer_objects()
