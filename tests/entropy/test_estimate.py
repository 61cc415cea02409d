import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import sureness
from studies.gp_problems import benchmark, boolean
from sureness import InputError, estimate
from sureness.entropy import suggested_rows

CAR = np.repeat(["unacc", "acc", "good", "vgood"], [1210, 384, 69, 65])


@pytest.mark.parametrize(
    ("y", "options", "entropy", "rows"),
    [
        (boolean()[1], {}, 0.13635, 18),
        (CAR, {}, 0.11211, 194),
        (benchmark()[1], {}, 0.5646, 57),
        (benchmark()[1], {"bin_width": 0.033}, 0.5624, 57),
    ],
)
def test_the_papers_figures(y, options, entropy, rows):
    result = estimate(y, **options)
    assert result.entropy == pytest.approx(entropy, abs=5e-5)
    assert result.rows == rows


@given(st.lists(st.integers(0, 9), min_size=2, max_size=200))
def test_classes_agree_with_scipy(y):
    expected = stats.entropy(np.bincount(y)) / math.log(len(y))
    result = estimate(y)
    assert result.entropy == pytest.approx(expected)
    assert result.rows - 1 <= expected * len(y) <= result.rows + 1e-9
    assert suggested_rows(y, discrete=True) == result.rows


@pytest.mark.parametrize("bins", [1, 7, 30, 1000])
def test_bins_agree_with_numpy(bins):
    y = np.random.default_rng(0).lognormal(size=500)
    result = estimate(y, bins=bins)
    counts, edges = np.histogram(y, bins)
    np.testing.assert_array_equal(result.counts, counts)
    np.testing.assert_allclose(result.edges, edges)
    assert estimate(y, bin_width=1 / bins).rows == result.rows


@pytest.mark.parametrize(("factor", "shift"), [(1000, -7), (1e-300, 0), (1e308, 0)])
def test_the_labels_units_do_not_matter(factor, shift):
    y = np.random.default_rng(1).uniform(-1, 1, 300)
    assert estimate(y * factor + shift, task="regression").entropy == estimate(y).entropy


def test_the_result_shows_how_the_answer_moves_with_the_binning():
    y = benchmark()[1]
    result = estimate(y, bins=12)
    assert [b.bins for b in result.binnings] == [5, 10, 12, 20, 30, 50, 100, 200]
    assert [b.rows for b in result.binnings] == [
        estimate(y, bins=b.bins).rows for b in result.binnings
    ]
    assert "<- used" in repr(result)
    assert "not a guarantee" in " ".join(repr(result).split())


def test_the_extremes_are_one_row_and_every_row():
    constant, distinct = estimate([2.5] * 9), estimate([f"id{n}" for n in range(49)])
    assert (constant.entropy, constant.rows) == (0, 1)
    assert "one class or bin" in constant.warnings[0]
    assert (distinct.entropy, distinct.rows) == (pytest.approx(1), 49)
    assert "inflates" in distinct.warnings[0]


@pytest.mark.parametrize(
    ("y", "options", "task"),
    [
        ([0.0, 1.0, 1.0], {}, "classification"),
        ([0.5, 1.0, 1.0], {}, "regression"),
        ([1, 2, 3], {}, "classification"),
        ([1, 2, 3], {"bins": 2}, "regression"),
        ([1, 2, 3], {"task": "regression"}, "regression"),
        (pd.Series([1, 2, 3], dtype="Int64"), {}, "classification"),
        (pd.DataFrame({"kind": pd.Categorical(["a", "b"], ["a", "b", "c"])}), {}, "classification"),
    ],
)
def test_the_task_is_guessed_from_the_values(y, options, task):
    assert estimate(y, **options).data.task == task


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        ([], {}, "one label for each"),
        ([[1, 2], [3, 4]], {}, "one label for each"),
        ([1.0, None, 2.0], {}, "missing label, the first at position 1"),
        ([1.5, math.inf], {}, "infinite at position 1"),
        (["a", 1], {}, "mixes text and numbers"),
        (["a", "b"], {"task": "regression"}, "needs numbers"),
        ([1.5, 2.5], {"bins": 0}, "bins must be"),
        ([1.5, 2.5], {"bins": 10**9}, "100,000"),
        ([1.5, 2.5], {"bin_width": 3.3}, "share of the label's range"),
        ([1.5, 2.5], {"bins": 5, "bin_width": 0.1}, "not both"),
        ([1.5, 2.5], {"cases": 3}, "at most the 2 rows"),
        ([1.5, 2.5], {"coverage": 95}, "such as 0.95"),
    ],
)
def test_bad_input_is_named(y, options, message):
    with pytest.raises(InputError, match=message):
        estimate(y, **options)


@pytest.mark.parametrize("y", [CAR, benchmark()[1]])
def test_a_result_is_saved_and_loaded(y, tmp_path):
    result = estimate(y)
    loaded = sureness.load(result.save(tmp_path / "saved"))
    assert loaded.to_dict() == result.to_dict()
    assert loaded.to_frame()["rows"].sum() == len(y)
    assert repr(loaded) == repr(result)
