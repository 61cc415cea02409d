"""The small data sets that come with scikit-learn."""

import numpy as np
import pyarrow as pa

from sureness._io.reading.sheet import Sheet, SheetColumn

BUNDLED = ("iris", "wine", "digits", "breast-cancer", "diabetes")


def bundled_name(source: str) -> str | None:
    """Return the set that `source` names, if any."""
    name = source.lower().replace("_", "-")
    return name if name in BUNDLED else None


def read_bundled(name: str) -> Sheet:
    """Read a set with its classes by name. Rows count from 0, as in scikit-learn."""
    from sklearn import datasets

    bunch = getattr(datasets, f"load_{name.replace('-', '_')}")()
    label = bunch.target if name == "diabetes" else bunch.target_names[bunch.target]
    columns = [
        SheetColumn(pa.array(values), str(feature))
        for feature, values in zip(bunch.feature_names, bunch.data.T, strict=True)
    ]
    columns.append(SheetColumn(pa.array(label), "target"))
    return Sheet(name, columns, np.arange(len(label)), header="named")
