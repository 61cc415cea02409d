"""`predict`."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, overload

import numpy as np
import pandas as pd

from sureness._core.codec import strict_json
from sureness._core.dates import DateOrder
from sureness._core.errors import InputError, refusal, warn
from sureness._core.files import csv_bytes, write_atomically
from sureness._core.recipe import ModelRecipe, Scale
from sureness._core.rows import Array, BoolArray
from sureness._core.sample import FileSample
from sureness._core.shown_score import ShownScore
from sureness._core.text import counted, printable
from sureness._engine.caught import caught_warnings
from sureness._io.columns import level_codes
from sureness._io.reading import open_sheet
from sureness._io.reading.formats import open_source
from sureness._io.reading.hints import Hints
from sureness._io.reading.limits import TooLarge
from sureness._io.reading.new_rows import NewRows, read_new_rows, without_foreign_labels
from sureness._io.reading.pieces import Pieces, check_stored_size, open_in_pieces
from sureness._io.reading.remarks import Remarks
from sureness._io.reading.sheet import Sheet
from sureness._predict.export import Export, export_model
from sureness._predict.predictors import CONFIDENCE, Predictor, load_predictor
from sureness._predict.reliability import BAND_ROWS, Band, bands_of, reliability_sentence
from sureness._predict.streaming import write_in_pieces


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Predictions:
    """What a saved result predicts for a file. It prints as one sentence.

    Attributes
    ----------
    predictions : array
        One for each row of the file, in its order. None for a row whose image can't be read.
        For a file that is too large to load it is empty, as is `confidence`: they are in `out`.
    rows : int
        The rows that got a prediction.
    score, scoring, labelled_rows
        The score on the file's own labels, its name, and the rows that count for it. None, None
        and 0 if there are none.
    confidence : array or None
        Each prediction's probability, or 1 for a person's label. None if the model gives none.
    calibration : tuple of Band
        For up to three bands of confidence, its mean and the share that is `right`: on the file's
        labelled rows, or else on a campaign's that the model never saw.
    file_sample
        For a file that is too large to load, how many random rows the score and the bands rest on.
    """

    predictions: Array
    rows: int
    labelled_rows: int
    scoring: str | None
    score: float | None
    confidence: Array | None
    calibration: tuple[Band, ...]
    _calibrated_on: str
    source: str
    model: str
    file_sample: FileSample | None = None
    _frame: pd.DataFrame | None
    _keeps_labels: bool
    _is_training_file: bool

    def to_frame(self) -> pd.DataFrame:
        """Return the file's own rows and columns, with `prediction` beside each."""
        return self._held_frame().copy()

    def _held_frame(self) -> pd.DataFrame:
        if self._frame is None:
            raise InputError(f"{self.source} is too large to hold. Its predictions are in `out`.")
        return self._frame

    def to_dict(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        names = ("rows", "labelled_rows", "scoring", "score", "predictions", "confidence")
        found = {"kind": "predict"} | {name: getattr(self, name) for name in names}
        found["file_sample"] = self.file_sample
        return strict_json(found | {"calibration": list(map(vars, self.calibration))})

    def save(self, file: str | os.PathLike[str]) -> Path:
        """Write `to_frame()` as CSV. A file with other content is never written over."""
        write_atomically(path := Path(file), csv_bytes(self._held_frame()), overwrite=False)
        return path

    def _sentence(self, saved_in: Path | None = None) -> str:
        text = f"Predicted {counted(self.rows, 'row')} of {self.source} with {self.model}"
        text += "." if saved_in is None else f", in {saved_in}."
        if self._keeps_labels:
            text += " Rows whose labels the campaign read keep them, and count for no score."
        if self.scoring is not None:
            seen = ", from which it was made, so that flatters it" * self._is_training_file
            among = "of that file" if self.file_sample is None else f"among {self.file_sample}"
            shown = ShownScore(self.scoring)
            text += (
                f" Its {shown.name} is {shown.figure(self.score)} on the "
                f"{counted(self.labelled_rows, 'labelled row')} {among}{seen}."
            )
        if self.confidence is not None:
            text += f" {reliability_sentence(self.calibration, self._calibrated_on)}"
        return printable(text)

    def __repr__(self) -> str:
        return self._sentence()


@overload
def predict(
    folder: str | os.PathLike[str],
    data: str | os.PathLike[str],
    *,
    out: str | os.PathLike[str] | None = None,
    nodes: int | None = None,
    model: str | None = None,
    param: Sequence[str] = (),
    scale: Scale | None = None,
    embed: str | os.PathLike[str] | None = None,
    probabilities: bool = False,
    label: str | None = None,
    sheet: str | None = None,
    header: int | None = None,
    separator: str | None = None,
    decimal: Literal["point", "comma"] | None = None,
    dates: DateOrder | None = None,
    encoding: str | None = None,
    missing: Sequence[str] | None = None,
) -> Predictions: ...


@overload
def predict(
    folder: str | os.PathLike[str],
    *,
    export: str | os.PathLike[str],
    model: str | None = None,
    param: Sequence[str] = (),
    scale: Scale | None = None,
) -> Export: ...


def predict(
    folder: str | os.PathLike[str],
    data: str | os.PathLike[str] | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    export: str | os.PathLike[str] | None = None,
    nodes: int | None = None,
    model: str | None = None,
    param: Sequence[str] = (),
    scale: Scale | None = None,
    embed: str | os.PathLike[str] | None = None,
    probabilities: bool = False,
    label: str | None = None,
    sheet: str | None = None,
    header: int | None = None,
    separator: str | None = None,
    decimal: Literal["point", "comma"] | None = None,
    dates: DateOrder | None = None,
    encoding: str | None = None,
    missing: Sequence[str] | None = None,
) -> Predictions | Export:
    """Apply a saved result to a file of new rows, and score it if the file has labels.

    Parameters
    ----------
    folder : str or path
        What `evolve` or `blocks` saved, or the command `select` or `suggest`. Nothing that it names
        is imported or fetched, so repeat `model` for ``module:name``, `embed` for any but "auto",
        and `param` for XGBoost and LightGBM.
    data : str or path
        Any file that `read_table` reads. Its columns go by name, and are read as the first file's.
    out : str or path
        Write the rows with their predictions to this new CSV file. A CSV or Parquet file that is
        too large to load needs it, and is then read and written in pieces.
    export : str or path
        In place of `data`: write the model of `select` or `suggest`, with its encoding, to this new
        skops file, which runs without sureness. It needs the extra ``export``.
    nodes : int
        For `evolve`, in place of the chosen formula: the one of this size on its front.
    model, param, scale
        For `select` and `suggest`, in place of the recorded ones: a model by its name on the
        command line, its parameters as ``["C=10"]``, and "minmax", "standard" or "none".
    probabilities : bool
        Add each class's probability to the table, as ``p_<class>``.
    embed, label, sheet, header, separator, decimal, dates, encoding, missing
        As for `read_table`.

    Returns
    -------
    Predictions
        With `export`, an account of the file: its `columns`, and the types to be `trusted`.

    Raises
    ------
    InputError
        If the folder holds no model, or the file lacks a column that the model needs, or the
        model can't be exported.
    """
    if (data is None) == (export is None):
        raise refusal("Give either a file of rows to predict, or `--export|export` and a new file.")
    if export is not None and out is not None:
        raise refusal("`--export|export` names its own file, so it takes no `--out|out`.")
    for name, path in (
        ("folder", folder),
        ("data", data) if export is None else ("export", export),
        ("out", "" if out is None else out),
    ):
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"{name} must be a path; got {type(path).__name__}.")
    params = (param,) if isinstance(param, str) else param
    if isinstance(params, dict) or not all(isinstance(t, str) for t in (model or "", *params)):
        raise InputError('model and param are text, such as model="svm" and param=["C=10"].')
    embed = None if embed is None else os.fspath(embed)
    recipe = ModelRecipe(model, tuple(params), scale)
    hints = Hints(
        label=label,
        sheet=sheet,
        header=header,
        separator=separator,
        decimal=decimal,
        dates=dates,
        encoding=encoding,
        missing=[missing] if isinstance(missing, str) else missing,
    )
    if export is not None:
        if probabilities or hints != Hints():
            raise refusal(
                "`--export|export` reads no file of rows, so it takes only `--model|model`, "
                "`--param|param` and `--scale|scale`."
            )
        if nodes is not None:
            raise refusal(
                "`--nodes|nodes` picks a formula, and a formula can't be exported. Give a file of "
                "rows to predict, or copy the formula from front.csv."
            )
        return export_model(Path(folder), Path(export), recipe, embed)
    assert data is not None
    predictor = load_predictor(Path(folder), recipe, embed, nodes)
    hints = replace(hints, recipe=predictor.recipe)
    file = None if out is None else Path(out)
    return _of_file(predictor, os.fspath(data), hints, probabilities, file)


def _of_file(
    predictor: Predictor, source: str, hints: Hints, probabilities: bool, out: Path | None
) -> Predictions:
    remarks = Remarks()
    try:
        check_stored_size(source)
        sheet, hints = open_sheet(open_source(source), hints, remarks, predictor.data.attributes)
    except TooLarge as error:
        too_large = error.with_traceback(None)  # which frees what was read
    else:
        rows = read_new_rows(sheet, predictor.data, hints, predictor.vectoriser, remarks)
        rows = without_foreign_labels(rows, predictor.data, remarks)
        del sheet
        for notice in remarks.warnings:
            warn(notice)
        found = _predictions(predictor, rows, probabilities)
        if out is not None:
            found.save(out)
        return found
    if out is None:
        raise too_large.because("With `--out|out`, CSV and Parquet are predicted in pieces.")
    if (pieces := open_in_pieces(source, hints, remarks)) is None:
        raise too_large.because("Only CSV and Parquet files on disk can be read in pieces.")
    return _in_pieces(predictor, pieces, hints, probabilities, out, remarks)


def _in_pieces(
    predictor: Predictor,
    pieces: Pieces,
    hints: Hints,
    probabilities: bool,
    out: Path,
    remarks: Remarks,
) -> Predictions:
    """A score such as ROC AUC needs all its rows at once, so it is that of a random sample."""

    def read(sheet: Sheet, remarks: Remarks = remarks) -> NewRows:
        return read_new_rows(sheet, predictor.data, hints, predictor.vectoriser, remarks)

    def with_predictions(rows: NewRows) -> pd.DataFrame:
        return _beside(rows, _added_columns(predictor, rows, probabilities))

    count, sample = write_in_pieces(pieces, read, with_predictions, out, remarks)
    rows = without_foreign_labels(read(sample, Remarks()), predictor.data, remarks)
    for notice in remarks.warnings:
        warn(notice)
    with caught_warnings():  # the pieces gave them
        found = _predictions(predictor, rows, probabilities)
    return replace(
        found,
        rows=count,
        predictions=np.empty(0, dtype=object),
        confidence=None if found.confidence is None else np.empty(0),
        file_sample=sample.sampled,
        _frame=None,
    )


def _added_columns(predictor: Predictor, rows: NewRows, probabilities: bool) -> pd.DataFrame:
    added = predictor.predict(rows)
    if probabilities and CONFIDENCE not in added:
        raise InputError(f"There are no probabilities from {predictor.name}.")
    if CONFIDENCE in added and not probabilities:
        added = added[["prediction", CONFIDENCE]]
    if predictor.known is not None:
        given = predictor.known(rows)
        predicted = added["prediction"].astype(object)
        added["prediction"] = predicted.mask(given.notna(), given).infer_objects()
        if CONFIDENCE in added:
            added.loc[given.notna(), added.columns[1:]] = np.nan
            added.loc[given.notna(), CONFIDENCE] = 1
        added.insert(1, "predicted_by", given.notna().map({True: "label", False: "model"}))
    return added


def _beside(rows: NewRows, added: pd.DataFrame) -> pd.DataFrame:
    # As objects, whole numbers stay whole beside the blank of a row without a prediction.
    beside = added.astype(object).set_axis(rows.originals.index[rows.usable])
    renamed = rows.originals.rename(columns={name: f"{name}_before" for name in added})
    return renamed.join(beside).reset_index(drop=True)


def _predictions(predictor: Predictor, rows: NewRows, probabilities: bool) -> Predictions:
    added = _added_columns(predictor, rows, probabilities)
    scored = np.full(len(added), False) if rows.labels is None else pd.notna(rows.labels)
    if predictor.known is not None:
        scored = scored & (added["predicted_by"] == "model").to_numpy()
    scoring = score = None
    if scored.any():
        scoring, score = predictor.score(rows, added["prediction"].to_numpy(), scored)
    is_training_file = rows.source == predictor.data.source and predictor.known is None
    bands, checked = _calibration(predictor, rows, added, scored & (not is_training_file))
    frame = _beside(rows, added)
    return Predictions(
        predictions=frame["prediction"].to_numpy(object, na_value=None),
        rows=len(added),
        labelled_rows=int(scored.sum()),
        scoring=scoring,
        score=score,
        confidence=frame[CONFIDENCE].to_numpy(float) if CONFIDENCE in added else None,
        calibration=bands,
        _calibrated_on=checked,
        source=rows.source,
        model=predictor.name,
        _frame=frame,
        _keeps_labels=predictor.known is not None,
        _is_training_file=is_training_file,
    )


def _calibration(
    predictor: Predictor, rows: NewRows, added: pd.DataFrame, unseen: BoolArray
) -> tuple[tuple[Band, ...], str]:
    """Return the bands, and what one of their rows is called."""
    if CONFIDENCE not in added:
        return (), ""
    if rows.labels is None or unseen.sum() < BAND_ROWS:
        return predictor.own_bands(), "unseen label"
    classes = list(map(str, predictor.data.classes))
    truth = level_codes(rows.labels[unseen], classes)
    is_right = truth == level_codes(added["prediction"].to_numpy()[unseen], classes)
    return bands_of(added[CONFIDENCE].to_numpy()[unseen], is_right), "labelled row"
