"""Straight lines in more and more columns."""

import numpy as np

from sureness._core.rows import FloatArray
from sureness.gp.fitted.observations import Observations


def forward_selection(
    rows: Observations, most: int, least_evidence: float = 0.0
) -> list[tuple[list[int], FloatArray]]:
    """Return the columns and coefficients, intercept first, of each step from the constant on.

    It stops when the best column left has a squared t statistic of `least_evidence` or less.
    """
    table = np.column_stack([rows.X, rows.y])
    means = rows.weights @ table / rows.weights.sum()
    table = (table - means) * np.sqrt(rows.weights)[:, np.newaxis]
    sizes = np.linalg.norm(table, axis=0)
    usable = np.isfinite(sizes) & (sizes > 1e-13 * np.abs(means) * len(rows) ** 0.5)
    table[:, ~usable], sizes[~usable] = 0.0, 1.0
    table /= sizes
    left = table.copy()
    chosen: list[int] = []
    steps = [(chosen.copy(), means[-1:])]
    while len(chosen) < min(most, len(rows) - 2):
        squares = np.einsum("ij,ij->j", left, left)
        gains = (left[:, -1] @ left[:, :-1]) ** 2 / np.maximum(squares[:-1], 1e-300)
        gains[squares[:-1] < 1e-12] = 0.0
        best = int(gains.argmax())
        noise = max(squares[-1] - gains[best], 0.0) / (len(rows) - len(chosen) - 2)
        if gains[best] <= max(least_evidence * noise, 1e-24):
            break
        left -= np.outer(left[:, best], left[:, best] @ left / squares[best])
        chosen = [*chosen, best]
        slopes = np.linalg.lstsq(table[:, chosen], table[:, -1])[0] * sizes[-1] / sizes[chosen]
        steps.append((chosen, np.r_[means[-1] - means[chosen] @ slopes, slopes]))
    return steps
