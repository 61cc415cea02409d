"""The inputs of the recorded cases. Changing one changes what every recording of it means."""

from pathlib import Path

import numpy as np
import pandas as pd

MESSY_CSV = Path(__file__).parent / "messy.csv"

# RandomState's stream is frozen across NumPy versions, and rounding hides a CPU's last bits.


def classes(rows=90, count=3, seed=0):
    """Return overlapping classes in an array."""
    y = np.arange(rows) % count
    X = np.random.RandomState(seed).normal(size=(rows, 3))
    X[:, 0] += 2.2 * y
    X[:, 1] -= 1.5 * (y == 1)
    return X.round(4), y


def two_classes(rows=80, seed=1):
    return classes(rows, 2, seed)


def quantity(rows=80, seed=2):
    random = np.random.RandomState(seed)
    X = random.uniform(1, 4, size=(rows, 3)).round(4)
    return X, (X[:, 0] * X[:, 1] - X[:, 2] + random.normal(0, 0.4, rows)).round(4)


def curve():
    x = np.arange(-30, 30) / 10
    return x[:, None], (x**3 - 3 * x).round(4)


def truth_table():
    X = (np.arange(32)[:, None] >> np.arange(5)) & 1
    return X, (X[:, 0] & X[:, 1]) | X[:, 2]


def numeric_frame(data):
    X, y = data
    return pd.DataFrame(X, columns=["height", "leaf width", "depth"]), pd.Series(y, name="label")


def mixed_frame(rows=72, seed=3):
    """Return named rows with categories and missing cells, and text labels."""
    X, y = numeric_frame(two_classes(rows, seed))
    soil = np.random.RandomState(seed).randint(0, 2, rows) + y.to_numpy()
    X = X.drop(columns="depth").assign(soil=np.array(["clay", "loam", "sand"])[soil])
    X.loc[5::17, "leaf width"] = np.nan
    X.loc[7::23, "soil"] = None
    names = [f"plant {row}" for row in range(rows)]
    return X.set_axis(names), y.map({0: "fern", 1: "moss"}).set_axis(names)


def texts(rows=60):
    random = np.random.RandomState(4)
    words = ["rain", "cloud", "wind", "sun", "day", "week", "goal", "team", "match", "coach"]
    X = [" ".join(random.choice(words[4 * (row % 2) :][:6], 4)) for row in range(rows)]
    return X, ["weather", "sport"] * (rows // 2)


def groups(rows=90):
    return np.arange(rows) // 3


def weights(rows=90):
    return 1.0 + np.arange(rows) % 4
