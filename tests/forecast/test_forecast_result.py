from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import sureness
from sureness._curves.extrapolation import Prediction
from sureness._forecast.result import RowsNeeded


@pytest.fixture(scope="module")
def result(scripted):
    return replace(scripted(lambda rows: 0.1 + 4 / rows**0.5, target=0.8), model="M")


def test_a_saved_result_loads_as_it_was(result, tmp_path):
    loaded = sureness.load(result.save(tmp_path / "out"))
    assert loaded.to_dict() == result.to_dict()
    assert repr(loaded) == repr(result)
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "out/forecast.csv"), result.to_frame())
    draws = pd.read_csv(tmp_path / "out/draws.csv")
    assert np.allclose(draws.groupby("rows")["score"].mean(), result.curve.scores)


@pytest.mark.parametrize(
    ("outlook", "low", "high", "negligible", "words"),
    [
        (
            "helps",
            0.02,
            0.0591,
            0.01,
            "should help: ten times the rows (10,000 in all) should take M from R² 0.759 to",
        ),
        ("cannot-tell", 1234.5, 5678.9, 500, "by 1,230 to 5,680."),
        ("unlikely-to-help", -0.001, 0.004, 0.01, "by no more than 0.004."),
        ("unlikely-to-help", -1e-5, 2e-5, 0.01, "by next to nothing."),
        ("unlikely-to-help", -0.05, -0.01, 0.01, "by next to nothing."),
        (
            "cannot-tell",
            0.006,
            0.059,
            0.01,
            "may or may not pay: ten times the rows (10,000 in all) could",
        ),
        ("cannot-tell", 0.0002, 0.059, 0.01, "by nothing, or by as much as 0.059."),
        ("cannot-tell", -0.02, 0.059, 0.01, "by nothing, or by as much as 0.059."),
    ],
)
def test_the_outlook_says_what_its_interval_does(result, outlook, low, high, negligible, words):
    gain = Prediction(rows=10_000, score=(low + high) / 2, low=low, high=high)
    changed = {"outlook": outlook, "gain": gain, "negligible_gain": negligible}
    assert words in replace(result, target_words=None, **changed).summary().headline


@pytest.mark.parametrize(
    ("changes", "rows", "words"),
    [
        (
            {"target_outlook": "reachable"},
            (1_234, 2_345, 9_876),
            "M should reach R² of at least 0.8 with about 2,300 rows (90% interval "
            "1,200 to 9,900).",
        ),
        ({"target_outlook": "reached"}, (500, 600, 700), "with about 600 rows"),
        ({"target_outlook": "cannot-tell"}, (900, 2_000, None), "900 to over 100,000)."),
        ({"target_outlook": "cannot-tell"}, None, "100,000 rows would not do"),
        (
            {"target_outlook": "cannot-tell", "learning": False},
            None,
            "better than a constant guess",
        ),
        ({"target_outlook": "unlikely"}, None, "Even with 100,000 rows, M is unlikely to reach R²"),
        ({"target_outlook": None}, None, "With up to 800 training rows, M reaches R² of at"),
        ({"reliable_rows": 400}, None, "From 400 training rows on, M reached"),
    ],
)
def test_the_headline_for_a_target_without_a_plan(result, changes, rows, words):
    result = replace(result, plan=None)
    needed = rows and RowsNeeded(low=rows[0], estimate=rows[1], high=rows[2])
    assert words in replace(result, rows_needed=needed, **changes).summary().headline


def test_caveats_appear_only_where_they_apply(result):
    far = Prediction(rows=10**6, score=0.9, low=0.8, high=0.95)
    assert len(result.summary().notes) == 1
    assert "further than" in replace(result, predictions=(far,)).summary().notes[0]
    assert (
        "not sure that new rows" in replace(result, reliable_rows=800, plan=None).summary().notes[0]
    )


def test_the_first_sentence_is_the_decision_with_its_cost(scripted):
    result = scripted(lambda rows: 0.1 + 4 / rows**0.5, price="€0.40")
    assert result.cost == result.to_dict()["cost"] == pytest.approx(3_600)
    first = result.summary().headline
    assert first.startswith("More data should help: ten times the rows (10,000 in all)")
    assert first.endswith("for €3,600.")
