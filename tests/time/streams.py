"""Rows in time order, whose rule is known."""

import numpy as np
import pandas as pd
from scipy.special import expit


def stream(rows=3_000, change=None, seed=0, columns=6):
    """Ten rows a day. From the share `change` on, the second column decides and not the first."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.standard_normal((rows, columns))).add_prefix("x")
    later = np.arange(rows) >= (rows if change is None else change * rows)
    y = pd.Series(rng.random(rows) < expit(4 * np.where(later, X["x1"], X["x0"])), name="label")
    days = pd.Series(
        pd.Timestamp("2023-01-01") + pd.to_timedelta(np.arange(rows) // 10, "D"), name="date"
    )
    return X, y.astype(int), days
