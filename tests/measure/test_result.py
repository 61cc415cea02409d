import dataclasses
import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.datasets import load_iris
from sklearn.naive_bayes import GaussianNB

import sureness
from sureness._core.codec import decode, encode
from sureness._engine.runs import Run, RunCurve, nested_interval, spread_of


@pytest.fixture(scope="module")
def result():
    X, y = load_iris(return_X_y=True, as_frame=True)
    y = pd.Series(np.array(["=cmd()", "<b>x</b>", "\x1b[2J"])[y], name="kind")
    options = {"splits": 4, "runs": 3, "step": 6, "curves": True, "fast": False, "random_state": 0}
    with pytest.warns(sureness.SurenessWarning, match="whole pool misses"):
        return sureness.measure(
            GaussianNB(), X, y, target="0.95 & recall(<b>x</b>)>=0.5", assurance=None, **options
        )


def test_the_figures_follow_the_paper_s_definitions(result):
    frame = result.to_frame()
    reached = frame[frame.status == "reached"]
    assert 0 < len(reached) < 12
    assert result.convergence_rate == len(reached) / 12
    assert result.rows_needed.mean == pytest.approx(reached.rows.mean())
    assert result.rows_needed.sd == pytest.approx(reached.rows.std())
    assert result.sureness == pytest.approx(1 - reached.rows.mean() / 105)
    assert result.sureness_per_attribute == pytest.approx(result.sureness / 4)
    gains = (reached.score - reached.full_score).clip(lower=0)
    assert result.noise_reduction == pytest.approx(gains.mean())
    assert result.fits == 4 + sum(len(run.curve.sizes) for run in result.runs)
    rates = (frame.status == "reached").groupby(frame.split).mean()
    assert (
        result.worst_split["convergence_rate"] == rates.min() == rates[result.worst_split["split"]]
    )
    frequency = result.row_frequency()
    assert (frequency.kept.sum(), frequency.in_pool.sum()) == (
        reached.rows.sum(),
        105 * len(reached),
    )


def test_the_median_counts_unreached_runs_as_needing_more():
    def run(rows):
        return Run(
            split=0,
            number=0,
            seed=0,
            status="reached" if rows else "unreached",
            subset=np.arange(rows),
        )

    spread = spread_of([run(10), run(30), run(0)], one_split=True)
    assert (spread.mean, spread.median) == (20, 30)
    assert spread_of([run(10), run(0)], one_split=True).median is None


def test_the_interval_is_the_t_interval_of_split_means_and_covers():
    rng, splits, covered = np.random.default_rng(0), np.repeat(np.arange(8), 20), 0
    for _ in range(400):
        values = rng.normal(size=8)[splits] + rng.normal(size=160)
        low, high = nested_interval(values, splits, one_split=False)
        covered += low < 0 < high
    expected = stats.ttest_1samp(values.reshape(8, 20).mean(axis=1), 0).confidence_interval()
    assert (low, high) == pytest.approx(tuple(expected))
    assert 0.92 < covered / 400 < 0.98
    assert nested_interval([1, 2, 3], [4, 4, 4], one_split=False) is None


def test_results_are_frozen_and_print_users_text_as_text(result):
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.runs = ()
    with pytest.raises(ValueError, match="read-only"):
        result.typical_run.subset[0] = 1
    assert "<b>x" not in result._repr_html_()
    assert "\x1b" not in str(dataclasses.replace(result, model="\x1b[2J"))
    assert len(result.summary().text(80).splitlines()) <= 26


def test_a_folder_reads_back_whole(result, tmp_path):
    loaded = sureness.load(result.save(tmp_path / "new" / "folder"))
    assert loaded.to_dict() == json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert encode(loaded) == encode(result)
    assert str(loaded) == str(result)
    assert loaded.row_frequency().equals(result.row_frequency())


def test_non_finite_numbers_survive():
    odd = np.array([np.nan, np.inf, -np.inf, 0.1])
    curve = decode(encode(RunCurve(sizes=np.arange(0), test=odd, train=odd, seconds=odd)), RunCurve)
    np.testing.assert_array_equal(curve.test, odd)
    assert curve.sizes.dtype.kind == "i"


def test_nothing_is_saved_over_other_files(result, tmp_path):
    (tmp_path / "runs.csv").write_text("mine")
    for place in (tmp_path, tmp_path / "runs.csv", tmp_path / "runs.csv" / "below"):
        with pytest.raises(sureness.InputError):
            result.save(place)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("runs.csv", "mine")]


def test_tables_hold_no_formulas(result, tmp_path):
    models = tuple(dataclasses.replace(result, model=name) for name in ("=1+1", "@x", "-1"))
    sureness.ComparisonResult(data=result.data, models=models).save(tmp_path)
    assert list(pd.read_csv(tmp_path / "models.csv").model) == ["'=1+1", "'@x", "-1"]


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("manifest.json", None, "no manifest.json"),
        ("result.json", None, r"damaged \(result.json"),
        ("result.json", lambda text: text[:-9], "cut short or changed"),
        ("manifest.json", lambda text: text[:-9], r"damaged \(manifest.json"),
        ("manifest.json", lambda text: "[" * 99_999, "damaged"),
        ("manifest.json", lambda text: '{"format": 99}', "format 99, from a newer sureness"),
        ("manifest.json", lambda text: text.replace('"measure"', '"os"'), "kind 'os'"),
        ("manifest.json", lambda text: text.replace('"measure"', '"comparison"'), "damaged"),
    ],
)
def test_a_damaged_or_newer_folder_is_explained(result, tmp_path, name, change, message):
    path = result.save(tmp_path) / name
    if change is None:
        path.unlink()
    else:
        path.write_text(change(path.read_text()))
    with pytest.raises(sureness.InputError, match=message):
        sureness.load(tmp_path)
