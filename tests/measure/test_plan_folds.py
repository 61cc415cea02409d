import numpy as np
import pytest

from sureness._core.problem import Problem
from sureness._curves.draws import Draws


def test_a_scored_row_s_class_has_no_more_training_rows_than_a_new_row_s():
    """A new row's class has 0.8 of its other rows in the pool. Stratifying would add 0.8."""
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(1200, 4)), rng.integers(100, size=1200)
    draws = Draws(Problem.of(X, y, task="classification"), seed=0)
    counts = (np.bincount(y[draws.pool(n)], minlength=100)[y[draws.fold(n)]] for n in range(50))
    trained = np.mean([each.mean() for each in counts])
    assert trained == pytest.approx(0.8 * (np.bincount(y)[y].mean() - 1), abs=0.1)
