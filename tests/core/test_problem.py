import numpy as np
import pandas as pd
import pytest

from sureness import InputError
from sureness._core.problem import Problem

X, Y = np.arange(12.0).reshape(6, 2), np.array(list("aabbab"))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"y": Y[:5]}, "y has 5 rows, but its X has 6"),
        ({"y": ["a"] * 6}, "single class"),
        ({"y": ["a", None, "b", "a", "b", "a"]}, "missing label, the first at position 1"),
        ({"y": np.array(["a", 1] * 3, dtype=object)}, "mixes text and numbers"),
        ({"y": [0.5, np.inf] * 3}, "infinite at position 1"),
        ({"y": [0.5] * 6}, "same value in every row"),
        ({"y": None}, "one label per row"),
        ({"task": "regression"}, "Regression needs numbers"),
        ({"X": "data.csv"}, "X must be an array"),
        ({"X": X[:, :0]}, "no columns"),
        ({"test": X}, r"test must be \(X_test, y_test\)"),
        ({"test": (X[:, :1], Y)}, "doesn't match"),
        ({"test": (X, np.char.add(Y, "."))}, r"test labels 'a\.', 'b\.' never occur"),
        ({"sample_weight": [1, -1] * 3}, "none negative"),
        ({"groups": [1] * 6}, "single group"),
        ({"groups": [1, 2, None] * 2}, "missing at position 2"),
    ],
)
def test_bad_data_is_named(changes, message):
    with pytest.raises(InputError, match=message):
        given = {"X": X, "y": Y} | changes
        Problem.of(given["X"], given["y"], given, task=given.get("task"))


def test_test_columns_are_matched_by_name():
    frame = pd.DataFrame(X, columns=["p", "q"])
    assert Problem.of(frame, Y, {"test": (frame[["q", "p"]] + 0.5, Y)}).test.X.equals(frame + 0.5)


@pytest.mark.parametrize("dtype", ["category", "Int64", object])
def test_labels_in_any_pandas_type(dtype):
    rows = Problem.of(X, pd.Series([7, 3] * 3, dtype=dtype)).rows
    assert (rows.y.dtype.kind, list(rows.classes), list(rows.truth)) == ("i", [3, 7], [1, 0] * 3)
    assert list(rows.encode([3, 7, 5, 9, 1, 3])) == [0, 1, -1, -1, -1, 0]


def test_a_class_with_one_row_is_named_by_the_frame_s_index():
    frame = pd.DataFrame(X, index=range(2, 8))
    assert "'c' (row 5)" in warnings_of(Problem.of(frame, list("aabcab")))[0]


def warnings_of(problem):
    return list(map(str, problem.notices()))


def test_the_auc_of_three_classes_is_each_one_s_against_the_rest(iris):
    assert Problem.of(*iris, {"scoring": "roc_auc"}).metric.name == "roc_auc_ovr"
