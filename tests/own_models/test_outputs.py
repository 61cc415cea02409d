"""How a function's or a command's outputs are read."""

import numpy as np
import pandas as pd
import pytest

from sureness._engine.own_models.outputs import BrokenModel, read_classes, read_numbers

PETS, DIGITS, TWO = np.array(["cat", "dog", "eel"]), np.arange(4), np.arange(2)


@pytest.mark.parametrize(
    ("output", "classes", "seen", "expected"),
    [
        ([[0.2, 0.8]], PETS, PETS[[0, 2]], [0.2, 0, 0.8]),
        ([[0.2, 0.1, 0.7]], PETS, PETS[[0, 2]], [0.2, 0.1, 0.7]),
        (pd.DataFrame({"eel": [0.8], "dog": [0.2]}), PETS, PETS, [0, 0.2, 0.8]),
        (pd.DataFrame({3: [0.8], 1: [0.2]}), DIGITS, DIGITS, [0, 0.2, 0, 0.8]),
        ([[0.2, 0.1, 0.7]], DIGITS, DIGITS[[0, 2]], [0.2, 0.1, 0.7, 0]),
        ([[0.1, 0.3, 0.6]], TWO, TWO, [0.25, 0.75]),
        ([0.75], TWO, TWO, [0.25, 0.75]),
        ([1.0], TWO, TWO, [0, 1]),
        ([0.2, 0.1, 0.7], PETS, PETS, [0.2, 0.1, 0.7]),
    ],
)
def test_columns_go_to_their_classes(output, classes, seen, expected):
    predictions, probabilities = read_classes(output, 1, classes, seen)
    assert probabilities[0] == pytest.approx(expected)
    assert predictions[0] == classes[np.argmax(expected)]


@pytest.mark.parametrize(
    ("output", "classes"),
    [(["dog", "cat"], PETS), ([True, False], TWO), ([1.0, 0.0], TWO * 1.0), ([[1.0], [0]], DIGITS)],
)
def test_classes_are_no_probabilities(output, classes):
    predictions, probabilities = read_classes(output, 2, classes, classes)
    assert (predictions.tolist(), probabilities) == (classes[[1, 0]].tolist(), None)


@pytest.mark.parametrize(
    ("output", "classes", "seen", "message"),
    [
        ([[0.2, 0.1, 0.7]] * 2, DIGITS[1:], DIGITS[1:3], "unclear which is which"),
        ([[0.2, 0.8]] * 2, PETS, PETS, "unclear which is which"),
        ([[2.0, -1.0]] * 2, TWO, TWO, "softmax"),
        ([2.5, -1.0], TWO, TWO, "sigmoid"),
        ([0.2, 0.9], PETS[:2], PETS[:2], "a column for each class"),
        ([0, 1], PETS, PETS, "'0', '1', but the classes are 'cat'"),
        ([{"label": "cat"}] * 2, PETS, PETS, "but the classes are"),
        (pd.DataFrame({"cat": [1, 1], "cow": [0, 0]}), PETS, PETS, "columns are 'cat', 'cow'"),
        (["cat"] * 3, PETS, PETS, "3 predictions for 2 rows"),
        ([[0, 1], [0]], TWO, TWO, "join any batches"),
        (None, TWO, TWO, "gave NoneType"),
    ],
)
def test_what_is_unclear_is_refused(output, classes, seen, message):
    with pytest.raises(BrokenModel, match=message):
        read_classes(output, 2, classes, seen)


def test_numbers_take_the_shape_of_the_labels():
    assert read_numbers([[1.5], [2]], 2, ()).predictions.tolist() == [1.5, 2]
    assert read_numbers(np.eye(2), 2, (2,)).predictions.shape == (2, 2)
    with pytest.raises(BrokenModel, match="shape"):
        read_numbers(np.eye(2), 2, ())


def test_a_training_that_diverged_is_only_a_failed_fit():
    with pytest.raises(ValueError, match="not finite") as failure:
        read_numbers([np.nan, 1], 2, ())
    assert not isinstance(failure.value, BrokenModel)
