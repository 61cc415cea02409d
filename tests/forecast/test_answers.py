import numpy as np
import pytest

from sureness._forecast import answers
from sureness._forecast.result import Band, RowsNeeded

SIZES = np.array([10, 100, 1_000, 10_000, 100_000])
SCORES = np.array([0.5, 0.6, 0.7, 0.8, 0.9])
BAND = Band(sizes=SIZES, score=SCORES, low=SCORES - 0.05, high=SCORES + 0.05)


@pytest.mark.parametrize(
    ("chance", "expected"),
    [(0.8, "helps"), (0.79, "cannot-tell"), (0.21, "cannot-tell"), (0.19, "unlikely-to-help")],
)
def test_an_outlook_needs_four_chances_in_five(chance, expected):
    assert (answers.outlook(chance, True), answers.outlook(chance, False)) == (
        expected,
        "cannot-tell",
    )


@pytest.mark.parametrize(
    ("shares", "expected"),
    [([0, 0.9, 0.85, 0.9, 1], 10_000), ([1, 1, 1, 1, 1], 10), ([0, 1, 1, 1, 0.8], None)],
)
def test_reliable_rows_are_not_a_lucky_size(shares, expected):
    assert answers.reliable_rows(SIZES, np.array(shares), 0.9) == expected


@pytest.mark.parametrize(
    ("threshold", "outlook", "rows"),
    [
        (0.3, "reached", (10, 10, 10)),
        (0.61, "reached", (40, 126, 399)),
        (0.71, "reachable", (399, 1_259, 3_982)),
        (0.79, "cannot-tell", (2_512, 7_944, None)),
        (0.84, "cannot-tell", None),
        (0.86, "unlikely", None),
    ],
)
def test_rows_for_a_target_invert_the_band_up_to_the_horizon(threshold, outlook, rows):
    needed = rows and RowsNeeded(low=rows[0], estimate=rows[1], high=rows[2])
    assert answers.rows_for(BAND, threshold, 1_000, 10_000, True) == (outlook, needed)


def test_nothing_is_ruled_out_before_the_model_learns():
    assert answers.rows_for(BAND, 0.99, 1_000, 10_000, False) == ("cannot-tell", None)


def test_a_peak_inside_the_data_does_not_count_as_reaching():
    scores = np.array([0.5, 0.8, 0.6, 0.8, 0.9])
    band = Band(sizes=SIZES, score=scores, low=scores, high=scores)
    outlook, needed = answers.rows_for(band, 0.7, 1_000, 100_000, True)
    assert (outlook, needed.estimate) == ("reachable", 3_163)
