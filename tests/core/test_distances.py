import numpy as np
import pytest
from scipy.spatial.distance import cdist

from sureness._core.distances import nearest


@pytest.mark.parametrize("count", [1, 3, 50, 900])
def test_the_nearest_rows_are_those_of_a_full_sort_also_at_ties(count):
    points, others = np.split(np.random.default_rng(0).integers(9, size=(570, 3)) * 1.0, [70])
    places, distances = nearest(points, others, count)
    squares = cdist(points, others, "sqeuclidean")
    assert np.array_equal(places, squares.argsort(axis=1, kind="stable")[:, :count])
    assert np.array_equal(distances, np.sort(squares, axis=1)[:, :count])
