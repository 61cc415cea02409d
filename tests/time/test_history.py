import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as LDA
from sklearn.model_selection import KFold
from sklearn.naive_bayes import GaussianNB

import sureness
from sureness._curves.history import fallen_periods
from tests.contract.models import Centroids
from tests.contract.pages import sentences
from tests.contract.verbs import answer
from tests.time.streams import stream

pytestmark = pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")

QUICK = {"plan_only": True, "random_state": 0, "target": 0.75}
both_verbs = pytest.mark.parametrize(
    ("verb", "options"), [(sureness.measure, QUICK), (sureness.forecast, {"random_state": 0})]
)


@both_verbs
def test_older_rows_hurt_after_a_change(verb, options):
    X, y, days = stream(change=0.5)
    history = verb(LDA(), X, y, time=days, **options).history
    assert history.older_rows == "hurt"
    assert 100 < history.best_rows <= 1_500
    assert history.best_days == pytest.approx(history.best_rows / 10, abs=1)
    assert history.best_score > history.all_score + 0.05


@both_verbs
def test_older_rows_help_a_hungry_model_where_nothing_changes(verb, options):
    X, y, days = stream(columns=150)
    history = verb(LDA(), X, y, time=days, **options).history
    assert (history.older_rows, history.best_rows, history.best_days) == ("help", 3_000, 300)
    assert history.best_score == history.all_score


def test_a_steady_stream_is_rarely_said_to_hurt_and_its_plans_hold():
    hurt, held = [], []
    for seed in range(12):
        X, y, _ = stream(2_200, seed=seed)
        result = sureness.measure(LDA(), X[:2_000], y[:2_000], time="file", **QUICK)
        hurt.append(result.history.older_rows == "hurt")
        window = slice(2_000 - result.plan.rows, 2_000)
        hits = LDA().fit(X[window], y[window]).predict(X[2_000:2_180]) == y[2_000:2_180]
        held += list(hits.to_numpy().reshape(3, 60).mean(axis=1) >= 0.75)
    assert sum(hurt) <= 1
    assert np.mean(held) >= 0.8


def test_the_scores_are_those_of_plain_scikit_learn():
    X, y, _ = stream(1_000, change=0.5)
    history = sureness.measure(GaussianNB(), X, y, time="file", **QUICK).history
    window = history.sizes[-4]
    for place, first in ((-4, lambda cut: cut - window), (-1, lambda cut: 0)):
        expected = [
            GaussianNB()
            .fit(X[first(cut) : cut], y[first(cut) : cut])
            .score(X[cut : cut + 30], y[cut : cut + 30])
            for cut in range(700, 1_000, 30)
        ]
        assert history.scores[:, place] == pytest.approx(expected)


class Witness(ClassifierMixin, BaseEstimator):
    """Column 0 is the time."""

    seen = ()

    def fit(self, X, y):
        self.times_, self.classes_ = X[:, 0], np.arange(2)
        return self

    def predict(self, X):
        Witness.seen += ((self.times_, X[:, 0]),)
        return (X[:, 1] > 0).astype(int)


@pytest.mark.parametrize(
    ("verb", "options"),
    [
        (sureness.measure, {"curves": True, "target": 0.7}),
        (sureness.measure, {"direction": "remove", "step": 50}),
        (sureness.forecast, {"target": 0.7}),
    ],
)
def test_no_row_is_scored_by_a_model_that_saw_its_time_or_a_later_one(verb, options, monkeypatch):
    X, y, _ = stream(600)
    times = np.random.default_rng(0).integers(40, size=600)
    monkeypatch.setattr(Witness, "seen", ())
    verb(Witness(), np.column_stack([times, X]), y, time=times, random_state=0, **options)
    assert len(Witness.seen) > 50
    for trained, scored in Witness.seen:
        assert trained.max() + 1 == scored.min()  # the very newest rows, and no equal time
        assert (np.diff(trained) >= 0).all()


def test_every_way_to_give_the_time_gives_one_answer():
    X, y, _ = stream(600, change=0.5)
    days = pd.Series(pd.date_range("2023-01-01", periods=600), name="date")
    dated, mixed = X.assign(date=days), np.random.default_rng(0).permutation(600)

    def scores(X, y, time):
        return sureness.measure(LDA(), X, y, time=time, **QUICK).history.scores

    expected = scores(X, y, "file")
    for given in (
        (dated, y, "date"),
        (pl.from_pandas(dated), y, "date"),
        (dated.iloc[mixed], y.iloc[mixed], "date"),
        (X, y, days.dt.tz_localize("Asia/Tokyo")),
        (X, y, days.dt.to_period("D")),
        (X, y, days.dt.date.tolist()),
        (X, y, days.dt.strftime("%d/%m/%Y").astype("category")),
        (X, y, days.dt.strftime("%b %d, %Y").to_numpy()),
        (X, y, days.dt.strftime("%Y%m%d").astype(int)),
        (X, y, np.arange(600) / 7),
    ):
        assert scores(*given) == pytest.approx(expected)


def test_a_forecast_promises_nothing_where_older_rows_hurt():
    X, y, days = stream(change=0.5)
    result = sureness.forecast(LDA(), X, y, time=days, random_state=0)
    assert result.outlook == "unlikely-to-help"
    assert result.gain.score <= 1e-3
    assert result.summary().headline.startswith(
        f"Train on the newest {result.history.best_rows:,} rows"
    )


def test_the_plan_keeps_to_its_fits_and_is_optional():
    X, y, days = stream(20_000)
    assert 150 < sureness.measure(LDA(), X, y, time=days, plan_only=True).plan.fits <= 200
    result = sureness.measure(LDA(), X[:600], y[:600], time="file", assurance=None)
    assert (result.plan, result.history.cuts, len(result.runs)) == (None, 9, 9)


def test_workers_and_a_journal_change_nothing(tmp_path):
    X, y, days = stream(600, change=0.5)
    options = QUICK | {"time": days, "journal": tmp_path / "journal"}
    first = sureness.measure(LDA(), X, y, **options, n_jobs=2)
    written = (tmp_path / "journal").read_bytes()
    assert answer(sureness.measure(LDA(), X, y, **options, resume=True)) == answer(first)
    assert (tmp_path / "journal").read_bytes() == written
    assert answer(sureness.measure(LDA(), X, y, **QUICK, time=days)) == answer(first)
    with pytest.raises(sureness.InputError, match=r"other .*time"):
        sureness.measure(LDA(), X, y, **options | {"time": days[::-1]}, resume=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"time": "day"}, "which X lacks"),
        ({"time": np.arange(5)}, "each of the 100 rows"),
        ({"time": [*range(99), None]}, "position 99"),
        ({"time": ["2024-01-31"] * 99 + ["soon"]}, "'soon' at position 99"),
        ({"time": ["01/02/2024", "03/04/2024"] * 50}, "day can't be told from the month"),
        ({"time": np.arange(100) % 3}, "3 different times"),
        ({"time": "file", "groups": np.arange(100) // 2}, "groups"),
        ({"time": "file", "splits": KFold(3)}, "either time or a splitter"),
        ({"time": "file", "sampling": "random"}, "sampling doesn't apply"),
    ],
)
def test_bad_input_names_its_cause(options, message):
    with pytest.raises(sureness.InputError, match=message):
        sureness.measure(LDA(), *stream(100)[:2], **options)


def test_select_refuses_time(cli):
    with pytest.raises(sureness.InputError, match="can't honour time"):
        sureness.select(LDA(), *stream(100)[:2], time="file")
    assert "can't honour --time" in cli("select iris --time file").err


@pytest.mark.parametrize("verb", ["measure", "measure --model tree", "forecast"])
def test_the_command_says_and_draws_the_window(verb, cli, tmp_path):
    X, y, days = stream(1_500, change=0.5)
    X.assign(label=y, When=days.dt.strftime("%d.%m.%Y")).to_csv(tmp_path / "f.csv", index=False)
    done = cli(f"{verb} --model lda --time when", tmp_path / "f.csv", "--out", tmp_path / "out")
    result = sureness.load(tmp_path / "out")
    history = (result["lda"] if result.kind == "comparison" else result).history
    words = (
        f"Train on the newest {history.best_rows} rows ({history.best_days:.0f} days): older ones "
        "hurt."
    )
    assert " ".join(done.out.split()).count(words) == 1
    assert "When" not in result.data.numeric + result.data.categorical
    assert words in sentences((tmp_path / "out/report.html").read_text("utf-8"))
    assert sureness.plots.history(result).layout.title.text == result.plot().layout.title.text


def test_each_window_s_chance_agrees_with_the_periods_that_it_passed():
    # The rule alternates, so short windows pass some periods that long ones miss.
    X, y, _ = stream(4_000)
    y ^= np.arange(4_000) // 700 % 2
    result = sureness.measure(Centroids(), X, y, time="file", **QUICK)
    passed = (result.history.scores >= 0.75).mean(axis=0)
    chances = [result.plan.chance_at(size) for size in result.history.sizes]
    assert passed.min() == 0 < 0.5 < passed.max()
    steady = fallen_periods(result.history.scores) == 0
    assert steady.mean() > 0.8
    np.testing.assert_allclose(np.array(chances)[steady], passed[steady], atol=0.25)


@pytest.mark.parametrize("seed", range(4))
def test_steady_history_is_kept_and_a_target_out_of_reach_is_named(seed):
    X, y, _ = stream(1_000, seed=seed)
    result = sureness.measure(Centroids(), X, y, time="file", **QUICK | {"target": 0.99})
    assert result.history.best_rows == 1_000
    assert "reaches 99% accuracy" in result.summary().headline.split(". Train on all")[0]


def test_older_rows_are_not_said_to_help_where_a_short_window_scored_higher():
    rng = np.random.default_rng(0)
    X, y, luck = np.arange(3_000.0)[:, None], rng.integers(2, size=3_000), rng.random(3_000)

    def train(_, labels):
        def predict(rows):
            at = rows[:, 0].astype(int)
            spell = 0.8 + 0.2 * (-1) ** (at[0] // len(at)) + 0.04
            right = spell if len(labels) < 100 else 0.6 if len(labels) < 1_000 else 0.78
            return np.where(luck[at] < right, y[at], 1 - y[at])

        return predict

    result = sureness.measure(train, X, y, time=np.arange(3_000), target=0.7, budget="100fits")
    history, means = result.history, result.history.scores.mean(axis=0)
    assert means[0] > means[-1] and history.older_rows == "cannot-tell"
    assert "alone scored" in str(result)


def test_after_a_late_change_a_window_is_advised_before_its_lead_is_proven():
    found = []
    for seed in range(4):
        X, y, days = stream(1_000, change=0.87, seed=seed)
        found.append(sureness.measure(LDA(), X, y, time=days, plan_only=True).history)
    assert "cannot-tell" in [history.older_rows for history in found]
    assert max(history.best_rows for history in found) < 260  # so half of them follow the new rule
