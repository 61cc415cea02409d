"""Scorers negate an error. No sentence, table or figure shows that sign, or the scorer's name."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor

import sureness
from sureness.report import render
from tests.report.test_page import figures_of, words_of

pytestmark = pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.uniform(1, 9, (400, 3)), columns=["a", "b", "c"])
TRUTH = 100 + X.to_numpy() @ [9, 6, 3]
Y = TRUTH + RNG.normal(0, 10, len(X))  # no model's mean absolute error can be far under 8
ASKED = {"target": "mae<=9.5", "random_state": 0}
SEARCH = {"splits": 2, "runs": 2, "step": 0.2, "curves": True}
TWO = {"ridge": Ridge(), "knn": KNeighborsRegressor()}
SITES = np.arange(len(X)) % 2


def campaign():
    labelling = sureness.Campaign(X, estimator=Ridge(), **ASKED)
    for _ in range(2):
        rows = labelling.ask(80)
        labelling.tell(rows, Y[rows])
    return labelling.result()


RESULTS = {
    "measure": lambda: sureness.measure(Ridge(), X, Y, **ASKED, **SEARCH),
    "missed": lambda: sureness.measure(Ridge(), X, Y, target="mae<=5", assurance=None, **SEARCH),
    "parts": lambda: sureness.measure(Ridge(), X, Y, by=SITES, **ASKED),
    "time": lambda: sureness.compare(TWO, X, Y, time=np.arange(len(X)), **ASKED),
    "compare": lambda: sureness.compare(TWO, X, Y, **ASKED, **SEARCH),
    "forecast": lambda: sureness.forecast(Ridge(), X, Y, price=1, spend=300, **ASKED),
    "forecasts": lambda: sureness.forecast(TWO, X, Y, **ASKED),
    "select": lambda: sureness.select(Ridge(), X, Y, strategy="random", **ASKED),
    "suggest": campaign,
    "verify": lambda: sureness.verify({"near": TRUTH, "far": TRUTH + 5}, Y, target="mae<=9.5"),
}


def along_the_error(figures):
    for figure in figures:
        for side in "xy":
            axis = figure["layout"].get(f"{side}axis", {})
            if "mean absolute error" in axis.get("title", {}).get("text", "").replace("<br>", ""):
                yield side, axis, figure["data"]


@pytest.mark.parametrize("name", RESULTS)
def test_an_error_is_shown_as_people_write_it(name):
    page = render(result := RESULTS[name]())
    drawn = list(along_the_error(figures_of(page)))
    assert drawn
    texts = [words_of(page.replace("<td", " <td")), str(result)]
    for side, axis, traces in drawn:
        values = np.array([value for trace in traces for value in trace[side]], dtype=float)
        assert np.nanmin(values) > 0
        low, high = axis.get("range", (0, np.inf))
        assert low < np.nanmedian(values) < high
        texts += [text for t in traces for text in (t["name"], *t.get("hovertext", ()))]
    for text in texts:
        # A gain may be negative, but is far under the least error.
        assert not re.findall(r"neg_|negated|(?<![\w-])-(?:[5-9]|\d\d+)\b.{,30}", text)
        ends = re.findall(r"(\d+\.\d+) to (\d+\.\d+)", text)
        assert all(float(low) <= float(high) for low, high in ends)


def test_an_error_s_whiskers_end_at_its_interval():
    result = RESULTS["select"]()
    (dot,) = (
        trace
        for _, _, traces in along_the_error(figures_of(render(result)))
        for trace in traces
        if "error_x" in trace
    )
    (error,), whiskers = dot["x"], dot["error_x"]
    ends = error + whiskers["array"][0], error - whiskers["arrayminus"][0]
    assert np.negative(ends) == pytest.approx(result.test_interval)


def test_a_column_of_one_s_own_runs_keeps_its_sign():
    losses = pd.Series([0.9, 0.7, 0.6, 0.55], name="neg_log_likelihood")
    result = sureness.extrapolate([100, 200, 400, 800], losses)
    assert "neg_log_likelihood 0.550" in str(result)
