"""The choices behind the figures: drops, ranges, bins, sampling and colours."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.naive_bayes import MultinomialNB
from sklearn.tree import DecisionTreeClassifier

import sureness
from sureness._drawing import limits
from sureness._drawing.colours import DISTINCT, ORDERED
from sureness._engine.runs import RunCurve
from sureness._measure import chart_counts as counts
from sureness._measure import chart_tracks as curves
from sureness._measure.charts import figures
from tests.measure.helpers import measure

pytestmark = pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")


def with_curves(result, scores):
    sizes = np.arange(1, scores.shape[1] + 1)
    runs = (
        replace(
            result.runs[0],
            number=number,
            subset=sizes + 100,
            rows=len(sizes),
            curve=RunCurve(sizes=sizes, test=test, train=test, seconds=test),
        )
        for number, test in enumerate(scores)
    )
    return replace(result, runs=tuple(runs))


def test_a_drop_is_judged_against_the_swings_at_its_size(result_of):
    swing = np.r_[np.full(20, 0.2), np.full(40, 0.005)] * (-1) ** np.arange(60)
    scores = 0.7 + np.tile(swing, (30, 1))
    scores[7, 45:] -= 0.1
    result = with_curves(result_of("measure"), scores)
    (drop,) = curves.drops_of(result, curves.tracks_of(result))
    assert (drop.run.number, drop.before, drop.after, list(drop.positions)) == (7, 45, 46, [146])


def test_thinning_keeps_the_drop_and_says_so(result_of):
    scores = np.tile(np.linspace(0.5, 0.9, 400), (700, 1))
    scores[351, 333] -= 0.3
    figure = sureness.plots.learning_curves(with_curves(result_of("measure"), scores))
    lines = figure.data[0]
    assert len(lines.x) < 1.1 * limits.MOST_POINTS
    assert (334, scores[351, 333]) in zip(lines.x, lines.y, strict=True)
    assert "of 700 runs are sampled" in figure.layout.title.subtitle.text


@given(st.lists(st.floats(-1e6, 1), min_size=1), st.floats(-10, 1))
def test_a_score_axis_never_hides_the_best_score_the_median_or_a_level(scores, level):
    low, high = limits.score_limits(scores, [level]) or (-np.inf, np.inf)
    assert low <= min(np.median(scores), level)
    assert max(*scores, level) <= high


def test_one_wild_score_does_not_flatten_the_rest():
    low, high = limits.score_limits([-900, -40, 0.2, 0.3, 0.4, 0.45, 0.5])
    assert -0.5 < low < 0.2 < 0.5 < high < 0.6


@given(st.lists(st.integers(0, 500), min_size=1), st.integers(1, 100), st.integers(1, 50))
def test_each_bin_holds_equally_many_steps(steps, step, start):
    rows = start + step * np.array(steps)
    bins = counts.histogram(rows)
    inside = (bins.first[:, None] <= rows) & (rows <= bins.last[:, None])
    assert (inside.sum(axis=0) == 1).all()
    assert list(inside.sum(axis=1)) == list(bins.counts)
    assert len(bins.counts) <= counts.MOST_BINS
    assert bins.width % step == 0 or len(set(steps)) == 1


def awkward_tables():
    rng = np.random.default_rng(0)
    y = np.arange(60) % 2
    edges = {"one": 1.0, "none": np.nan, "huge": y * 1e30, "tiny": y * 1e-30, "flag": y > 0}
    yield pd.DataFrame(edges), y, DecisionTreeClassifier()
    yield rng.normal(size=(60, 1)) + 9 * y[:, None], y, DecisionTreeClassifier()
    yield rng.normal(size=(120, 3)), np.arange(120) % 30, DecisionTreeClassifier()
    yield sparse.random(60, 400, density=0.2, format="csr", rng=rng), y, MultinomialNB()


@pytest.mark.parametrize(("X", "y", "model"), list(awkward_tables()))
def test_awkward_tables_give_finite_figures(X, y, model):
    result = measure(model, X, y, step=0.5, splits=1, runs=1, curves=True)
    *_, parallel, pca = (chart.spec()["data"] for chart in figures(result).charts())
    for axis in parallel[0]["dimensions"]:
        low, high = axis["range"]
        assert low < high
        assert low <= min(axis["values"]) <= max(axis["values"]) <= high
    assert all(None not in dots["x"] + dots["y"] for dots in pca)


def test_the_telling_columns_are_shown_and_their_copies_are_not():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200, 40)), np.arange(200) % 3
    X[:, :15] = X[:, :1] + 6 * (y == 0)[:, None]
    X[:, 33] += 2 * (y == 1)
    result = measure(DecisionTreeClassifier(), X, y, target=0.5, splits=1, runs=1)
    figure = sureness.plots.parallel_coordinates(result)
    shown = {int(axis.label[1:]) for axis in figure.data[0].dimensions[:-2]}
    assert 33 in shown
    assert len(shown & set(range(15))) == 1
    assert "Of 40 columns" in figure.layout.title.subtitle.text


# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
VISION = {
    "normal": np.eye(3),
    "protan": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deutan": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritan": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}


def least_difference(colours, vision):
    """Return the least CIE 1976 distance between two of the colours, as that vision sees them."""
    rgb = np.array([list(bytes.fromhex(colour[1:])) for colour in colours]) / 255
    linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    to_xyz = np.array(
        [[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]]
    )
    xyz = np.clip(linear @ np.transpose(vision), 0, 1) @ to_xyz.T / to_xyz.sum(axis=1)
    x, y, z = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116).T
    lab = np.transpose([116 * y, 500 * (x - y), 200 * (y - z)])
    return min(np.linalg.norm(a - b) for a, b in combinations(lab, 2))


def test_colours_stay_apart_for_the_colour_blind():
    assert least_difference(["#d62728", "#2ca02c"], VISION["deutan"]) < 15  # a known bad pair
    for vision in VISION.values():
        assert least_difference(DISTINCT, vision) > 15
        assert least_difference(ORDERED, vision) > 15
