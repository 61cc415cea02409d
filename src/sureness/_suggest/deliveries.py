"""What a round leaves in its folder for others to use: a model's rows, or a finished data set."""

from pathlib import Path

import numpy as np
import pandas as pd

from sureness._core.errors import InputError
from sureness._core.files import csv_bytes, write_atomically
from sureness._core.rows import IntArray
from sureness._io.reading.answers import ROW
from sureness._suggest.folder import LabellingFolder, digest
from sureness._suggest.merging import LABELS
from sureness._suggest.record import Files

DATASET = "dataset.csv"


def write_training(
    folder: LabellingFolder, texts: pd.Series, trained: IntArray, weak: pd.Series
) -> None:
    """`predict` fits on the `weak` labels too, but must not pass them off as people's.

    A frozen model keeps a weak label even where a person has since given another.
    """
    texts = texts.drop(weak.index, errors="ignore")
    folder.files.weak = folder.table.y.index[weak.index].tolist()
    both = pd.concat([texts, weak.astype(str)]).sort_index() if len(weak) else texts
    folder.write_training(both, np.append(trained, weak.index))


def check_dataset(folder: Path, files: Files | None) -> None:
    """Refuse an edited data set: no answer is read from it, and each round writes it anew."""
    path = folder / DATASET
    if files and path.exists() and digest(path.read_bytes()) not in files.delivered:
        raise InputError(
            f"{str(path)!r} was edited, but no answer is read from it. Correct a person's label in "
            f"{LABELS}, and put any other in the data's column {files.label!r}. Then move this "
            "file away, and repeat the command. Nothing was changed."
        )


def write_dataset(folder: LabellingFolder, labels: pd.DataFrame | None) -> None:
    """Write every row with its label. Without a guarantee there is no file, lest one be shipped."""
    path, table, files = folder.path / DATASET, folder.table, folder.files
    check_dataset(folder.path, files)
    if labels is None:
        path.unlink(missing_ok=True)
        return
    name = str(table.y.name)
    frame = table.original_rows(np.arange(len(labels))).drop(columns=name, errors="ignore")
    ours = labels.round(4).set_axis([name, f"{name} source", f"{name} confidence"], axis=1)
    frame = frame.rename(columns={each: f"{each}_before" for each in (ROW, *ours)})
    content = csv_bytes(pd.concat([frame, ours.set_axis(frame.index)], axis=1).rename_axis(ROW))
    before = [path.read_bytes()] if path.exists() else []
    files.delivered = list(map(digest, [*before, content]))
    folder.record.save(folder.path)
    write_atomically(path, content)
