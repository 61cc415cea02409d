"""A fitted model and its encoding as one skops file, which runs without sureness."""

import os
import sys
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from sureness._core.errors import FitError, InputError, refusal
from sureness._core.files import write_atomically
from sureness._core.folder import load
from sureness._core.recipe import KINDS, Kind, ModelRecipe
from sureness._core.relabelled import Relabelled
from sureness._core.rows import IntArray
from sureness._core.text import counted, in_a_row, listed, printable
from sureness._engine.caught import caught_warnings
from sureness._engine.fitter import Fitted
from sureness._engine.scoring import error_text
from sureness._io.encoding import TableEncoder
from sureness._io.handing_over import _texts, is_pipeline
from sureness._io.table import Table
from sureness._predict import plain_cells
from sureness._predict.plain_encoding import by_name, plain_encoder
from sureness._predict.plain_steps import Step, as_column, call, chain
from sureness._predict.predictors import Predictor, load_predictor, predictions_of

# The libraries whose types a file may name, by module, with the name that each is installed by.
_LIBRARIES = {
    "sklearn": "scikit-learn",
    "skops": "skops",
    "pandas": "pandas",
    "numpy": "numpy",
    "scipy": "scipy",
    "xgboost": "xgboost",
    "lightgbm": "lightgbm",
}
# Some ten roundings of a float32.
_TOLERANCE = 1e-6
_INSTEAD = "Predict with 'sureness predict FOLDER DATA'"


@dataclass(frozen=True, kw_only=True, repr=False)
class Export:
    """A model that was written to a file. It prints as a sentence, and the lines that load it.

    Attributes
    ----------
    file, model
        Where it is, and what it is.
    columns : dict
        The kind of each column that it needs. Empty if it takes a matrix.
    trusted : tuple of str
        What `skops.io.load` must be told to trust.
    versions : dict
        The libraries that it needs, each with the version that wrote it.
    checked_rows : int
        The training rows, on each of which the file gave the fitted model's answer.
    """

    file: Path
    model: str
    columns: dict[str, Kind]
    trusted: tuple[str, ...]
    versions: dict[str, str]
    checked_rows: int

    def to_dict(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        lists = {"file": str(self.file), "trusted": list(self.trusted)}
        return {"kind": "export"} | vars(self) | lists

    def __repr__(self) -> str:
        named = {kind: [n for n, own in self.columns.items() if own == kind] for kind in KINDS}
        kinds = [f"{kind} in {listed(names)}" for kind, names in named.items() if names]
        takes = f"a pandas frame with {'; '.join(kinds)}" if kinds else "a matrix of numbers"
        needs = in_a_row([f"{name} {number}" for name, number in self.versions.items()])
        lines = (
            f"Exported {self.model}, to {self.file}, which gives the same answers on all of them.",
            f"It takes {takes}. With {needs}, load it by:",
            f"  model = skops.io.load({str(self.file)!r}, trusted={list(self.trusted)!r})",
        )
        return "\n".join(map(printable, lines))


def export_model(folder: Path, file: Path, model: ModelRecipe, embed: str | None) -> Export:
    """Write the model that `predict` would fit, once the file is seen to answer as it does."""
    if os.path.lexists(file):
        raise InputError(
            f"{str(file)!r} exists. Nothing is written over other files: choose another name."
        )
    _check_exportable(folder, embed)
    if find_spec("skops") is None:
        template = "`--export|export` needs an extra: pip install {extra}, in a clone of sureness."
        raise refusal(template, extra="'.[export]'")
    import skops.io

    predictor = load_predictor(folder, model, embed)
    assert predictor.fitted is not None and predictor.training is not None
    table, positions = predictor.training
    raw = _raw_rows(table, positions)
    pipeline = plain_pipeline(predictor, raw)
    with caught_warnings():
        try:
            content = skops.io.dumps(pipeline, compression=ZIP_DEFLATED, compresslevel=1)
            trusted = skops.io.get_untrusted_types(data=content)
        except Exception as error:
            raise _not_exported(predictor, f"skops can't store it. {error_text(error)}") from error
        libraries = _libraries(trusted, predictor)
        expected = predictions_of(predictor.fitted, predictor.features(_take(table.X, positions)))
        try:
            found = predictions_of(Fitted(skops.io.loads(content, trusted=trusted)), raw)
        except Exception as error:
            raise _not_exported(predictor, f"its copy fails. {error_text(error)}") from error
    if differing := _differing_rows(expected, found, table.task == "regression"):
        raise _not_exported(
            predictor, f"its copy answers otherwise on {counted(differing, 'row')}."
        )
    write_atomically(file, content)
    return Export(
        file=file,
        model=predictor.name,
        columns={name: table.kinds[name] for name in getattr(raw, "columns", ())},
        trusted=tuple(trusted),
        versions={_LIBRARIES[name]: sys.modules[name].__version__ for name in libraries},
        checked_rows=len(positions),
    )


def _check_exportable(folder: Path, embed: str | None) -> None:
    """Refuse before anything is fitted, or a network is fetched."""
    result = load(folder)
    if result.kind in ("evolve", "blocks"):
        raise InputError(
            f"{str(folder)!r} holds a result of {result.kind}, which has no scikit-learn model to "
            f"export. {_INSTEAD}, or copy the formula or rules that the result prints."
        )
    if result.kind not in ("select", "suggest"):
        return
    if embed or (result.recipe and result.recipe.embed):
        raise refusal(
            "This model can't be exported: it needs a pretrained network (`--embed|embed`), "
            f"which the file can't hold. {_INSTEAD}, or work out the vectors yourself and train on "
            "them as columns."
        )
    if result.data.images:
        raise InputError(
            f"This model can't be exported: it reads the images in {listed(result.data.images)}, "
            f"which takes sureness. {_INSTEAD}, or work out their vectors yourself and train on "
            "those as columns."
        )


def plain_pipeline(predictor: Predictor, raw: Any) -> Pipeline:
    """Return the predictor's fitted model behind plain steps, for rows like the `raw` ones."""
    assert predictor.fitted is not None
    model = predictor.fitted.model
    if isinstance(model, Relabelled):  # a vote of one gives XGBoost's codes their names
        voter = VotingClassifier([("model", FrozenEstimator(model.model))], voting="soft")
        model = voter.fit(model.names[:, None], model.names)
    if type(model).__module__.startswith("sureness."):
        raise _own_code(predictor, [type(model).__name__])
    return Pipeline([("encoding", _plain_encoding(predictor, raw)), ("model", model)])


def _plain_encoding(predictor: Predictor, raw: Any) -> Step:
    assert predictor.fitted is not None
    transformer, recipe = predictor.fitted.transformer, predictor.recipe
    if getattr(transformer, "func", None) is _texts:
        name = transformer.kw_args["name"]
        texts = chain(plain_cells.texts(recipe.features[name], recipe.missing), as_column("object"))
        return chain(by_name([(texts, name)], raw), call(np.ravel))
    is_padded = is_pipeline(predictor.fitted.model) and predictor.data.left_out
    if isinstance(transformer, TableEncoder) and not is_padded:
        return plain_encoder(transformer, recipe, raw)
    if not isinstance(raw, pd.DataFrame):
        return transformer
    are_numbers = len(recipe.named("numbers")) == len(recipe.features)
    if are_numbers and not (is_padded or plain_cells.number_markers(recipe.missing)):
        numbers = [("numbers", "passthrough", list(raw))]
        chosen = ColumnTransformer(numbers, verbose_feature_names_out=False)
        return chosen.set_output(transform="pandas").fit(raw.iloc[:1])
    raise InputError(
        f"{predictor.name}, can't be exported: it is a pipeline that takes its columns as the "
        f"reader of sureness tidies them. {_INSTEAD}, or train its last step alone, which then "
        "gets our encoding."
    )


def _raw_rows(table: Table, positions: IntArray) -> Any:
    """Return the rows as a user will give them: numbers and dates parsed, and texts as written."""
    X = _take(table.X, positions)
    if not (names := [*table.recipe.named("categories"), *table.text]):
        return X
    X, written = X.copy(), table.original_rows(positions)
    for name in names:
        X[name] = written[name].to_numpy()
    return X


def _take(X: Any, positions: IntArray) -> Any:
    return getattr(X, "iloc", X)[positions]


def _libraries(types: list[str], predictor: Predictor) -> list[str]:
    """Return the modules to install, or refuse types that are not a common library's."""
    homes = {name: name.partition(".")[0] for name in types}
    common = {*_LIBRARIES, *sys.stdlib_module_names}
    if own := [name for name, home in homes.items() if home not in common]:
        raise _own_code(predictor, own)
    return [name for name in _LIBRARIES if name in ("sklearn", "skops", *homes.values())]


def _differing_rows(expected: pd.DataFrame, found: pd.DataFrame, is_regression: bool) -> int:
    if not expected.columns.equals(found.columns):
        return len(expected)
    ours, theirs = (each.iloc[:, 0 if is_regression else 1 :] for each in (expected, found))
    limit = _TOLERANCE * (ours.abs().max(axis=None) if is_regression else 1)
    same = np.isclose(ours, theirs, rtol=0, atol=limit, equal_nan=True).all(axis=1)
    if not is_regression:
        same &= expected["prediction"].to_numpy() == found["prediction"].to_numpy()
    return int(np.count_nonzero(~same))


def _own_code(predictor: Predictor, names: list[str]) -> InputError:
    return InputError(
        f"{predictor.name}, can't be exported: it needs the code of {listed(names)}, and a file "
        f"holds no code. {_INSTEAD}, or train a model of scikit-learn, XGBoost or LightGBM."
    )


def _not_exported(predictor: Predictor, why: str) -> FitError:
    return FitError(f"{predictor.name}, was not exported: {why} {_INSTEAD}.")
