"""Each class's recall and precision on a sample."""

import numpy as np
import pandas as pd

from sureness._core.bounds import clopper_pearson_interval
from sureness._core.rows import Array, IntArray
from sureness._engine.held_out import HeldOut
from sureness._verify.result import ClassScore


def class_scores(held_out: HeldOut, said: IntArray, risk: float) -> tuple[ClassScore, ...]:
    """`said` are the predicted classes, or -1. The weakest recall comes first.

    An interval counts a class's rows as if each weighed the most that one may, and a group once.
    """
    rows = held_out.rows
    if (classes := rows.classes) is None:
        return ()
    weights, hit = rows.weights[0], said == rows.truth

    def shares(codes: Array, heaviest: float | None) -> list[tuple[int, float | None, object]]:
        def total(values: Array | None, of: Array = codes) -> Array:
            return np.bincount(of + 1, values, len(classes) + 1)[1:]

        np.maximum.at(most := np.zeros(len(classes) + 1), codes + 1, weights)
        pairs = pd.unique(held_out.units * (len(classes) + 1) + codes + 1)
        counts, units = total(None), total(None, pairs % (len(classes) + 1) - 1)
        with np.errstate(all="ignore"):
            share = total(weights * hit) / total(weights)
            trials = np.minimum(total(weights) / (heaviest or most[1:]), units)
            ends = np.transpose(clopper_pearson_interval(share, trials, risk / 2))
        return [
            (count, float(value), tuple(both)) if count else (0, None, None)
            for count, value, both in zip(counts.tolist(), share, ends.tolist(), strict=True)
        ]

    found = (
        ClassScore(str(name), *true, *predicted)  # type: ignore[arg-type]
        for name, true, predicted in zip(
            classes.tolist(), shares(rows.truth, weights.max()), shares(said, None), strict=True
        )
        if true[0] or predicted[0]
    )
    return tuple(sorted(found, key=lambda each: (each.recall_interval or (2, 2))[::-1]))
