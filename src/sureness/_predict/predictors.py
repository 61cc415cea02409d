"""What a saved result can predict with. Nothing that a folder names is imported or fetched."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sureness._core.confidences import class_scores
from sureness._core.errors import FitError, InputError, refusal, warn
from sureness._core.estimators import is_costly
from sureness._core.folder import load
from sureness._core.metrics import make_metric
from sureness._core.problem import Problem
from sureness._core.recipe import CALENDAR, Kind, ModelRecipe, Recipe, dates_for_calendar
from sureness._core.rows import Array, BoolArray, IntArray, Rows
from sureness._core.sample import DataSummary
from sureness._core.text import counted
from sureness._engine.caught import caught_warnings
from sureness._engine.fitter import Fitted, Fitter
from sureness._engine.named_models import build_models, trusted_embed, trusted_model
from sureness._engine.scoring import error_text
from sureness._io.columns import level_codes, unknown_levels
from sureness._io.handing_over import is_pipeline
from sureness._io.reading.hints import Hints
from sureness._io.reading.kept_rows import read_kept_rows
from sureness._io.reading.new_rows import NewRows
from sureness._io.table import Table
from sureness._io.vectors.lookup import Vectoriser
from sureness._predict.reliability import BAND_ROWS, Band, bands_of
from sureness._suggest.predicting import training_data

CONFIDENCE = "confidence"


@dataclass(frozen=True)
class Predictor:
    """`predict` gives a frame with the column `prediction`. `fitted` gives probabilities.

    Where the model has those, the frame has `confidence` too, and then one for each class.

    `known` gives each row the label that a person gave it, or NaN. `own_bands` shows the confidence
    on a campaign's own rows. `training` is the table and the positions that `fitted` learned from.
    """

    name: str
    data: DataSummary
    recipe: Recipe
    predict: Callable[[NewRows], pd.DataFrame]
    scoring: str | None = None
    fitted: Fitted | None = None
    vectoriser: Vectoriser | None = None
    known: Callable[[NewRows], pd.Series] | None = None
    features: Callable[[Any], Any] = lambda X: X
    own_bands: Callable[[], tuple[Band, ...]] = tuple
    training: tuple[Table, IntArray] | None = None

    def score(self, rows: NewRows, predicted: Array, labelled: BoolArray) -> tuple[str, float]:
        """Return the result's own kind of score where these rows allow it, else accuracy or R²."""
        assert rows.labels is not None
        if self.data.classes:
            names = list(self.data.classes)
            classes = (
                np.array(names, dtype=object) if self.fitted is None else self.fitted.model.classes_
            )
            truth = level_codes(rows.labels[labelled], list(map(str, classes)))
            said = level_codes(predicted[labelled], list(map(str, classes)))
            # A class that training lacked is a miss, which only accuracy can count.
            if (truth == len(classes)).any():
                return "accuracy", float(np.mean(truth == said))
            scored = Rows(
                self.features(rows.X),
                classes[truth],
                truth,
                classes,
                positions=np.flatnonzero(labelled),
            )
        else:
            truth, said = rows.labels[labelled], predicted[labelled].astype(float)
            scored = Rows(
                self.features(rows.X), truth, truth, None, positions=np.flatnonzero(labelled)
            )
        with caught_warnings():
            with suppress(InputError):
                metric = make_metric(self.scoring and self.scoring.partition(" of ")[0], scored)
                if metric.at_cutoff is not None:  # these classes are at the model's own cut-off
                    metric = make_metric("balanced_accuracy", scored)
                if not metric.needs_model:
                    return metric.name, float(metric.of_predictions(said[None], scored)[0])
                if (
                    self.fitted is not None
                    and (score := self.fitted.score(scored, metric)) is not None
                ):
                    return metric.name, score
            metric = make_metric(None, scored)
            return metric.name, float(metric.of_predictions(said[None], scored)[0])


def load_predictor(
    folder: Path, model: ModelRecipe, embed: str | None, nodes: int | None = None
) -> Predictor:
    """`model` and `embed` are the user's own word, which stands above the folder's."""
    result = load(folder)
    if result.kind not in ("evolve", "blocks", "select", "suggest"):
        raise InputError(
            f"{str(folder)!r} holds a result of {result.kind}, which has no model. predict takes "
            "the folder of select, suggest, evolve or blocks."
        )
    if nodes is not None and result.kind != "evolve":
        raise refusal("`--nodes|nodes` applies only to the folder of evolve.")
    recipe = result.recipe or _default_recipe(result.data)
    if result.kind in ("evolve", "blocks"):
        given = {"model": model.name, "param": model.params, "scale": model.scale, "embed": embed}
        for name in filter(given.get, given):
            raise refusal(f"`--{name}|{name}` applies only to the folder of select or suggest.")
        return (
            _formula(result, recipe, nodes) if result.kind == "evolve" else _rules(result, recipe)
        )
    hints = Hints(
        categorical=recipe.categorical,
        task=result.data.task,
        embed=trusted_embed(recipe.embed, embed),
        recipe=recipe.for_kinds(result.data.kinds),
    )
    model = trusted_model(result.model_recipe or ModelRecipe(), model)
    if result.kind == "select":
        hints = replace(hints, sample_weight=recipe.sample_weight, groups=recipe.groups)
        return _refitted(result, model, *read_kept_rows(folder, result.data, hints), "kept row")
    training = training_data(folder, result, hints)
    rows = training.table, training.positions, training.noun, training.unseen
    refitted = _refitted(result, model, *rows)
    return replace(refitted, known=training.known)


def _default_recipe(data: DataSummary) -> Recipe:
    """A result that was saved from Python read no file, and knows only its columns' kinds."""
    kinds = dates_for_calendar(data.kinds)
    return Recipe(names=(*kinds, data.label)).for_kinds(kinds)


def _needed(recipe: Recipe, names: Any, levels: Any) -> Recipe:
    """Return the recipe of the columns that a formula or rules name, or have the calendar of."""
    dated = {f"{name}.{part}": name for name in recipe.named("dates") for part in CALENDAR}
    kinds: dict[str, Kind] = {
        dated.get(name, name): "dates"
        if name in dated
        else "categories"
        if name in levels
        else "numbers"
        for name in names
    }
    recipe = recipe.for_kinds(kinds)
    unknown = {
        name: levels.get(name, ()) for name, how in recipe.features.items() if not how.categories
    }
    return recipe.with_categories(unknown)


def _table(rows: NewRows) -> Any:
    return rows.X.toarray() if hasattr(rows.X, "toarray") else rows.X


def _formula(result: Any, recipe: Recipe, nodes: int | None) -> Predictor:
    formula = result._formula(nodes)
    return Predictor(
        f"the formula of {counted(formula.size, 'node')}",
        result.data,
        _needed(recipe, formula.columns, formula._levels),
        lambda rows: pd.DataFrame({"prediction": formula.predict(_table(rows))}),
        result.scoring,
    )


def _rules(result: Any, recipe: Recipe) -> Predictor:
    rules = result._rules()
    return Predictor(
        counted(len(result.blocks), "rule"),
        result.data,
        _needed(recipe, rules.names, rules.levels),
        lambda rows: result.explain(_table(rows)),
    )


def _refitted(
    result: Any,
    recipe: ModelRecipe,
    table: Table,
    positions: IntArray,
    noun: str,
    unseen: IntArray | None = None,
) -> Predictor:
    if recipe.name is None and result.model_recipe is None:
        raise refusal("This result was saved from Python, so name its model with `--model|model`.")
    names = [recipe.name] if recipe.name else []
    (model,) = build_models(names, recipe.params, recipe.scale, table)

    def padded(X: Any) -> Any:
        """A pipeline or a function may name a left-out column, which was a constant then too."""
        by_name = is_pipeline(model.estimator) or is_costly(model.estimator)
        if not (by_name and isinstance(X, pd.DataFrame)):
            return X
        return X.assign(**dict.fromkeys(result.data.left_out, 0.0))

    options = {
        "sample_weight": table.sample_weight,
        "groups": table.groups if table.groups is not None and len(set(table.groups)) > 1 else None,
    }
    labelled = Problem.as_given(padded(table.X), table.y, options, [model.estimator]).rows
    train, fitter = labelled.take(positions), Fitter(model.estimator, model.preprocess, result.seed)
    with caught_warnings():  # the verb has given them
        fitted = fitter.fit(train)
    if fitted.error is not None:
        raise FitError(
            f"{model.name} could not be fitted on the {noun}s. {error_text(fitted.error)}"
        )
    levels = {name: train.X[name].dropna().unique().tolist() for name in result.data.categorical}

    def predict(rows: NewRows) -> pd.DataFrame:
        for notice in unknown_levels(rows.X, levels) if levels else ():
            warn(notice)
        X = _table(rows) if isinstance(table.X, np.ndarray) else padded(rows.X)
        try:
            return predictions_of(fitted, X)
        except Exception as error:
            raise FitError(
                f"{model.name} could not predict these rows. {error_text(error)}"
            ) from error

    def own_bands() -> tuple[Band, ...]:
        """If the model has learned from the unseen rows since, one without them stands in."""
        if unseen is None or len(unseen) < BAND_ROWS:
            return ()
        others, rows = np.setdiff1d(positions, unseen), labelled.take(unseen)
        with caught_warnings():
            twin = fitted if len(others) == len(positions) else fitter.fit(labelled.take(others))
            if twin.error is not None:
                return ()
            said = predictions_of(twin, rows.X)
        return bands_of(said[CONFIDENCE].to_numpy(), said["prediction"].to_numpy() == rows.y)

    vectoriser = next((table.vectors[name].vectoriser for name in table.images), None)
    name = f"{model.name}, fitted on the {counted(len(train), noun)}"
    return Predictor(
        name,
        result.data,
        table.recipe,
        predict,
        result.scoring,
        fitted,
        vectoriser,
        features=padded,
        own_bands=own_bands,
        training=(table, positions),
    )


def predictions_of(fitted: Fitted, X: Any) -> pd.DataFrame:
    X, model = X if fitted.transformer is None else fitted.transformer.transform(X), fitted.model
    said = pd.DataFrame({"prediction": model.predict(X)})
    if not hasattr(model, "predict_proba") or (chances := class_scores(model, X)) is None:
        return said
    # An SVM may predict another class than its likeliest.
    places = pd.Index(model.classes_).get_indexer(said["prediction"])
    said[CONFIDENCE] = chances[np.arange(len(said)), places]
    return said.join(pd.DataFrame(chances, columns=[f"p_{name}" for name in model.classes_]))
