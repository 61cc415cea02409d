"""`sureness predict`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sureness._cli.models import ModelFlags
from sureness._cli.shared import Data, FileFlags
from sureness._cli.terminal import say, show_warning, stdout_to_ourselves, write
from sureness._core.errors import InputError
from sureness._core.text import counted, figure

if TYPE_CHECKING:
    from sureness._cli.predictors import Predictor
    from sureness._io.reading.new_rows import NewRows


def predict(
    context: typer.Context,
    folder: Annotated[
        Path,
        typer.Argument(
            metavar="FOLDER", help="What select, suggest, evolve or blocks saved with --out."
        ),
    ],
    data: Data,
    models: ModelFlags,
    reading: FileFlags,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write the CSV here. Default: to standard output."),
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the predictions and their score as JSON.")
    ] = False,
) -> None:
    """Use a saved result on new rows.

    Writes the file's rows, each with its prediction: by a formula, by rules, or by a model
    fitted anew on the rows that select kept, or that suggest has labels for. Columns go by name. If
    the file has labels, the score is printed too. A folder never makes sureness run code, so repeat
    --model for a model of your own, and --embed for any but auto.
    """
    from sureness._cli.predictors import predictor_of
    from sureness._core.codec import strict_json
    from sureness._core.files import csv_bytes
    from sureness._io.reading.hints import Hints
    from sureness._io.reading.new_rows import read_new_rows

    with stdout_to_ourselves():
        predictor = predictor_of(folder, models, reading, context)
        hints = Hints(**reading.keywords(), recipe=predictor.recipe)
        rows = read_new_rows(data, predictor.data, hints, predictor.vectoriser)
        for notice in rows.remarks.warnings:
            show_warning(notice.words("terminal"))
        found = predictor.predict(rows)
        if predictor.known is not None:
            given = predictor.known(rows)
            predicted = found["prediction"].astype(object)
            found["prediction"] = predicted.mask(given.notna(), given).infer_objects()
            found["predicted_by"] = given.notna().map({True: "label", False: "model"})
        own = {name: f"{name}_before" for name in found.columns if name in rows.originals.columns}
        # As objects, whole numbers stay whole beside the blank of a row without a prediction.
        beside = found.astype(object).set_axis(rows.originals.index[rows.usable])
        content = csv_bytes(rows.originals.rename(columns=own).join(beside).reset_index(drop=True))
        if out is not None:
            _write_new(out, content)
        facts = _scored(predictor, rows, found)
        if as_json:
            predictions = (
                beside["prediction"].reindex(rows.originals.index).to_numpy(object, na_value=None)
            )
            write(
                json.dumps(
                    strict_json({"kind": "predict", **facts, "predictions": predictions}), indent=2
                )
            )
        elif out is None:
            write(content.decode().removesuffix("\n"))
        sentence = _sentence(predictor, rows, facts, out)
        (say if as_json or out is None else write)(sentence)


def _write_new(out: Path, content: bytes) -> None:
    from sureness._core.files import write_atomically

    if out.exists() and not (out.is_file() and out.read_bytes() == content):
        raise InputError(
            f"{str(out)!r} exists. Nothing is written over other files: choose another name."
        )
    write_atomically(out, content)


def _scored(predictor: "Predictor", rows: "NewRows", found: Any) -> dict[str, Any]:
    import numpy as np
    import pandas as pd

    predicted, by_model = found["prediction"].to_numpy(), found.get("predicted_by", "") != "label"
    facts: dict[str, Any] = {
        "rows": len(predicted),
        "labelled_rows": 0,
        "scoring": None,
        "score": None,
    }
    if rows.labels is not None and (labelled := np.asarray(pd.notna(rows.labels) & by_model)).any():
        scoring, score = predictor.score(rows, predicted, labelled)
        facts |= {"labelled_rows": int(labelled.sum()), "scoring": scoring, "score": score}
    return facts


def _sentence(
    predictor: "Predictor", rows: "NewRows", facts: dict[str, Any], out: Path | None
) -> str:
    from sureness._core.text import printable
    from sureness.criteria.wording import score_name

    text = f"Predicted {counted(facts['rows'], 'row')} of {rows.source} with {predictor.name}"
    text += "." if out is None else f", in {out}."
    if predictor.known is not None:
        text += " Rows that were labelled keep their label, and count for no score."
    if facts["scoring"] is not None:
        seen = ", from which it was made, so that flatters it" * (
            rows.source == predictor.data.source and predictor.known is None
        )
        text += (
            f" Its {score_name(facts['scoring'])} is {figure(facts['score'])} on the "
            f"{counted(facts['labelled_rows'], 'labelled row')} of that file{seen}."
        )
    return printable(text)
