import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import train_test_split

from sureness._engine.orders import Orders
from sureness._engine.splits import pool_size, random_split


def draw(strata, groups=None, sampling="stratified", seed=0):
    rng = np.random.default_rng(seed)
    return Orders(strata, groups, sampling, rng).draw(rng)


@given(st.lists(st.integers(1, 300), min_size=2, max_size=6), st.integers(0, 99))
def test_every_stratified_prefix_is_near_the_class_shares(counts, seed):
    strata = np.random.default_rng(seed).permutation(np.repeat(np.arange(len(counts)), counts))
    order = draw(strata, seed=seed).rows
    assert sorted(order) == list(range(len(strata)))
    held = np.cumsum(np.eye(len(counts))[strata[order]], axis=0)
    due = np.outer(np.arange(1, len(strata) + 1), counts) / len(strata)
    assert (held[len(counts) - 1] == 1).all()
    # Each rare class that is brought in early takes one row from the others.
    assert np.abs(held - due).max() < len(counts)
    assert np.abs(held - due)[(due >= 1).all(axis=1)].max() <= len(counts) / 2


def test_a_rare_class_is_there_from_the_start_and_spread_evenly():
    strata = (np.arange(1000) < 6).astype(int)
    places = np.flatnonzero(strata[draw(strata).rows])
    assert places[0] == 1
    assert np.abs(places[1:] - (np.arange(1, 6) + 0.5) * 1000 / 6).max() < 2


def test_a_rare_class_inside_groups_comes_early_too():
    groups, strata = np.arange(1000) // 10, np.isin(np.arange(1000), [5, 505]).astype(int)
    for seed in range(5):
        assert strata[draw(strata, groups, seed=seed).rows[:20]].any()


def test_each_row_of_a_class_is_equally_likely_to_come_first():
    strata = np.array([0, 0, 0, 1, 1, 1])
    firsts = np.bincount([draw(strata, seed=seed).rows[0] for seed in range(1200)])
    assert np.abs(firsts - 200).max() < 50


def test_file_order_takes_groups_as_they_first_appear():
    order = draw(np.zeros(5, dtype=int), np.array([7, 2, 7, 4, 2]), "file")
    assert (list(order.rows), list(order.ends)) == ([0, 2, 1, 4, 3], [2, 4, 5])
    assert list(order.whole_groups(np.array([1, 2, 3, 5]))) == [2, 4, 5]


@given(st.integers(10, 999), st.integers(1, 9))
def test_pools_are_as_large_as_scikit_learn_s(rows, tenths):
    expected = train_test_split(np.arange(rows), train_size=tenths / 10)[0]
    assert pool_size(tenths / 10, rows) == len(expected)


def test_splits_are_stratified(iris):
    split = random_split(iris[1], None, 105, np.random.default_rng(0))
    assert list(np.bincount(iris[1][split.test])) == [15, 15, 15]
