"""`sureness predict`."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from sureness._cli.models import ModelFlags
from sureness._cli.shared import FileFlags, OptionalData
from sureness._cli.terminal import say, stdout_to_ourselves, write


def predict(
    folder: Annotated[
        Path,
        typer.Argument(
            metavar="FOLDER", help="What select, suggest, evolve or blocks saved with --out."
        ),
    ],
    models: ModelFlags,
    reading: FileFlags,
    data: OptionalData = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write the CSV here. Default: to standard output."),
    ] = None,
    export: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="In place of DATA: write the model and its encoding to this skops file, which "
            "runs without sureness.",
        ),
    ] = None,
    nodes: Annotated[
        int | None,
        typer.Option(
            metavar="N", help="Of evolve's formulas, use the one of N nodes. Default: the chosen."
        ),
    ] = None,
    probabilities: Annotated[
        bool, typer.Option("--probabilities", help="Add a column for each class's probability.")
    ] = False,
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
    from sureness._core.files import csv_bytes
    from sureness._predict import api
    from sureness._predict.export import Export

    keywords = models.keywords() | reading.keywords()
    keywords["model"] = models.recipe().name
    either: Callable[..., api.Predictions | Export] = api.predict
    with stdout_to_ourselves():
        keywords |= {"out": out, "export": export, "nodes": nodes, "probabilities": probabilities}
        result = either(folder, data, **keywords)
        if isinstance(result, Export):
            write(json.dumps(result.to_dict(), indent=2) if as_json else repr(result))
            return
        if as_json:
            write(json.dumps(result.to_dict(), indent=2))
        elif out is None:
            write(csv_bytes(result.to_frame()).decode().removesuffix("\n"))
        (say if as_json or out is None else write)(result._sentence(out))
