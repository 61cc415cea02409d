"""What a saved result can predict with. Nothing that a folder names is imported or fetched."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sureness._cli.models import ModelFlags
from sureness._cli.remembered import campaign_flags, recorded_embed, recorded_flags, recorded_model
from sureness._cli.shared import FileFlags
from sureness._core.errors import FitError, InputError, warn
from sureness._core.folder import load
from sureness._core.metrics import make_metric
from sureness._core.problem import Problem
from sureness._core.rows import Array, BoolArray, IntArray, Rows
from sureness._core.sample import DataSummary
from sureness._core.text import counted
from sureness._engine.caught import caught_warnings
from sureness._engine.fitter import Fitted, Fitter
from sureness._engine.scoring import error_text
from sureness._io.columns import CALENDAR, level_codes, unknown_levels
from sureness._io.handing_over import is_pipeline
from sureness._io.reading.hints import Hints, Kind
from sureness._io.reading.kept_rows import kinds_of, read_kept_rows, read_labelled_rows
from sureness._io.reading.new_rows import NewRows, Wanted
from sureness._io.table import Table
from sureness._suggest.campaign import Campaign, load_campaign
from sureness._suggest.folder import check_training, unread_answers
from sureness._suggest.known_labels import known_labels

# How the first file wrote its cells, which a new one is taken to do too.
_CONVENTIONS = ("missing", "dates")


@dataclass(frozen=True)
class Predictor:
    """`predict` gives a frame with the column `prediction`. `fitted` gives probabilities.

    `known` gives each row the label that a person gave it, or NaN.
    """

    name: str
    data: DataSummary
    wanted: Wanted
    predict: Callable[[NewRows], pd.DataFrame]
    scoring: str | None = None
    fitted: Fitted | None = None
    conventions: dict[str, Any] = field(default_factory=dict)
    known: Callable[[NewRows], pd.Series] | None = None
    features: Callable[[Any], Any] = lambda X: X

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
                if not metric.needs_model:
                    return metric.name, float(metric.of_predictions(said[None], scored)[0])
                if (
                    self.fitted is not None
                    and (score := self.fitted.score(scored, metric)) is not None
                ):
                    return metric.name, score
            metric = make_metric(None, scored)
            return metric.name, float(metric.of_predictions(said[None], scored)[0])


def predictor_of(folder: Path, models: ModelFlags, reading: FileFlags, context: Any) -> Predictor:
    result = load(folder)
    if result.kind not in ("evolve", "blocks", "select", "suggest"):
        raise InputError(
            f"{str(folder)!r} holds a result of {result.kind}, which has no model. predict takes "
            "the folder of select, suggest, evolve or blocks."
        )
    campaign = load_campaign(folder) if result.kind == "suggest" else None
    flags = (
        campaign_flags(folder, campaign, context) if campaign else recorded_flags(result, context)
    )
    if result.kind in ("select", "suggest"):
        refit = _of_select if result.kind == "select" else _of_suggest
        predictor = refit(
            folder, result, recorded_model(flags, models), _hints(result, flags, reading)
        )
    elif given := [*models.given(), *["--embed"] * bool(reading.embed)]:
        raise InputError(f"{given[0]} applies only to the folder of select or suggest.")
    else:
        predictor = _formula(result) if result.kind == "evolve" else _rules(result)
    return replace(
        predictor, conventions={key: flags[key] for key in _CONVENTIONS if flags.get(key)}
    )


def _wanted(data: DataSummary, names: Any, levels: Any) -> Wanted:
    """A formula or a rule names a calendar feature, where a file has the date."""
    kinds = kinds_of(data)
    dated: dict[str, str] = {}
    for name in data.numeric:
        stem, _, part = name.rpartition(".")
        if part == CALENDAR[0] and all(f"{stem}.{each}" in kinds for each in CALENDAR):
            dated |= {f"{stem}.{each}": stem for each in CALENDAR}
    needed: dict[str, Kind] = {
        dated.get(name, name): "dates"
        if name in dated
        else "categories"
        if name in levels
        else kinds.get(name, "numbers")
        for name in names
    }
    return Wanted(needed, levels)


def _table(rows: NewRows) -> Any:
    return rows.X.toarray() if hasattr(rows.X, "toarray") else rows.X


def _formula(result: Any) -> Predictor:
    from sureness.gp import Formula

    formula = Formula.from_json(result.formula)
    return Predictor(
        "the formula",
        result.data,
        _wanted(result.data, formula.columns, formula._levels),
        lambda rows: pd.DataFrame({"prediction": formula.predict(_table(rows))}),
        result.scoring,
    )


def _rules(result: Any) -> Predictor:
    rules = result._rules()
    wanted = _wanted(result.data, rules.names, rules.levels)
    return Predictor(
        counted(len(result.blocks), "rule"),
        result.data,
        wanted,
        lambda rows: result.explain(_table(rows)),
    )


def _hints(result: Any, flags: dict[str, Any], reading: FileFlags) -> Hints:
    embed = recorded_embed(flags, reading.embed)
    hints = {
        key: flags[key]
        for key in ("sample_weight", "groups", "decimal", "categorical", *_CONVENTIONS)
        if flags.get(key)
    }
    return Hints(**hints, task=result.data.task, embed=embed)


def _of_select(folder: Path, result: Any, recorded: ModelFlags, hints: Hints) -> Predictor:
    return _refitted(result, recorded, *read_kept_rows(folder, result.data, hints), "kept row")


def _of_suggest(folder: Path, result: Any, recorded: ModelFlags, hints: Hints) -> Predictor:
    campaign = load_campaign(folder) or Campaign()
    if campaign.questions and (unread := unread_answers(folder, campaign)):
        raise InputError(
            f"{unread[0].name} has answers that were not read yet. Repeat the command 'sureness "
            "suggest' first."
        )
    check_training(folder, campaign)
    if not result.trained:
        raise InputError(f"{str(folder)!r} has too few labels to fit a model on. Label more first.")
    table = read_labelled_rows(folder, result.data, hints)
    # "met" was shown for the model without the audit rows. One with them is another model.
    met = result.verdict == "met"
    positions = np.flatnonzero(~table.y.index.isin(campaign.held_out if met else []))
    answered = {question.row for question in campaign.questions if question.label is not None}
    return replace(
        _refitted(result, recorded, table, positions, "training row" if met else "labelled row"),
        known=lambda rows: known_labels(table, answered, rows),
    )


def _refitted(
    result: Any, recorded: ModelFlags, table: Table, positions: IntArray, noun: str
) -> Predictor:
    model = recorded.build_one(table)

    def padded(X: Any) -> Any:
        """A pipeline may name a column that was left out, and had it as a constant then too."""
        if not (is_pipeline(model.estimator) and isinstance(X, pd.DataFrame)):
            return X
        return X.assign(**dict.fromkeys(result.data.left_out, 0.0))

    options = {
        "sample_weight": table.sample_weight,
        "groups": table.groups if table.groups is not None and len(set(table.groups)) > 1 else None,
    }
    train = Problem.as_given(padded(table.X), table.y, options, [model.estimator]).rows
    train = train.take(positions)
    with caught_warnings():  # the verb has given them
        fitted = Fitter(model.estimator, model.preprocess, result.seed).fit(train)
    if fitted.error is not None:
        raise FitError(
            f"{model.name} could not be fitted on the {noun}s. {error_text(fitted.error)}"
        )
    kinds = kinds_of(result.data)
    levels = {name: train.X[name].dropna().unique().tolist() for name in result.data.categorical}
    if isinstance(table.X, pd.DataFrame):
        kinds = {name: kinds[name] for name in table.X.columns}

    def predict(rows: NewRows) -> pd.DataFrame:
        for notice in unknown_levels(rows.X, levels) if levels else ():
            warn(notice)
        X = _table(rows) if isinstance(table.X, np.ndarray) else padded(rows.X)
        try:
            X = X if fitted.transformer is None else fitted.transformer.transform(X)
            return pd.DataFrame({"prediction": fitted.model.predict(X)})
        except Exception as error:
            raise FitError(
                f"{model.name} could not predict these rows. {error_text(error)}"
            ) from error

    vectoriser = next((table.vectors[name].vectoriser for name in table.images), None)
    name = f"{model.name}, fitted on the {counted(len(train), noun)}"
    wanted = Wanted(kinds, levels, vectoriser)
    return Predictor(name, result.data, wanted, predict, result.scoring, fitted, features=padded)
