"""What a round leaves in its folder for others to use: a model's rows, or a finished data set."""

import numpy as np
import pandas as pd

from sureness._core.files import csv_bytes, write_atomically
from sureness._core.rows import IntArray
from sureness._io.reading.answers import ROW
from sureness._suggest.folder import LabellingFolder

DATASET = "dataset.csv"


def write_training(
    folder: LabellingFolder, texts: pd.Series, trained: IntArray, weak: pd.Series
) -> None:
    """`predict` fits on the `weak` labels too, but must not pass them off as people's."""
    weak = weak.drop(texts.index, errors="ignore")
    folder.files.weak = folder.table.y.index[weak.index].tolist()
    both = pd.concat([texts, weak.astype(str)]).sort_index() if len(weak) else texts
    folder.write_training(both, np.append(trained, weak.index))


def write_dataset(folder: LabellingFolder, labels: pd.DataFrame | None) -> None:
    """Write every row with its label. Without a guarantee there is no file, lest one be shipped."""
    path, table = folder.path / DATASET, folder.table
    if labels is None:
        path.unlink(missing_ok=True)
        return
    name = str(table.y.name)
    frame = table.original_rows(np.arange(len(labels))).drop(columns=name, errors="ignore")
    ours = labels.round(4).set_axis([name, f"{name} source", f"{name} confidence"], axis=1)
    frame = pd.concat([frame, ours.set_axis(frame.index)], axis=1).rename_axis(ROW)
    write_atomically(path, csv_bytes(frame))
