"""Small data for every verb."""

import numpy as np
import pandas as pd

ROWS = 60


def plants(rows=ROWS, seed=0):
    """Three numbers and two overlapping classes, of which "no" is the rarer."""
    rng = np.random.default_rng(seed)
    yes = rng.permutation(np.arange(rows) % 5 < 3)
    numbers = rng.normal(size=(rows, 3)) + np.outer(yes, [2.5, 1, 0]) + [10, 20, 30]
    X = pd.DataFrame(numbers.round(3), columns=["height", "width", "depth"])
    return X, pd.Series(np.where(yes, "yes", "no"), name="thrives")


def plants_with_soil(rows=ROWS, seed=0):
    """The plants, with a column of text that says much about the class."""
    X, y = plants(rows, seed)
    others = np.random.default_rng(seed).choice(["clay", "loam", "sand"], rows)
    return X.assign(soil=np.where((y == "yes") & (X["depth"] > 29.5), "peat", others)), y


def reviews():
    """Texts whose words lean towards their class."""
    rng, (_, y) = np.random.default_rng(0), plants()
    words = {"yes": ["lush", "green", "tall", "plain"], "no": ["dry", "brown", "limp", "plain"]}
    filler = [f"word{number}" for number in range(30)]
    return [" ".join([*rng.choice(words[label], 2), *rng.choice(filler, 3)]) for label in y], y


def write_csv(path, X, y):
    X.assign(**{y.name: y}).to_csv(path, index=False)
    return path
