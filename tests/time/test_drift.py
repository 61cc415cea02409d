import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as LDA
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import sureness
from sureness._core.problem import Problem
from sureness._curves.draws import Draws
from sureness._curves.drift import find_drift
from tests.contract.models import Centroids
from tests.measure.helpers import plan_of, planned
from tests.time.streams import stream

quiet = pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")


def notice(X, y):
    found = find_drift(Problem.of(X, y))
    return found and found.drift.notice().words("terminal")


@pytest.mark.parametrize("change", [0.3, 0.5, 0.8])
def test_drift_down_the_file_points_to_time(change):
    assert "--time file" in notice(*stream(change=change)[:2])


@pytest.mark.parametrize("as_text", [False, True])
def test_drift_with_a_date_is_found_in_a_shuffled_table(as_text):
    X, y, days = stream(change=0.5)
    mixed = np.random.default_rng(0).permutation(len(y))
    X = X.assign(sold=days.astype(str) if as_text else days)
    assert "--time sold" in notice(X.iloc[mixed], y.iloc[mixed])


def test_false_alarms_are_rare():
    alarms = 0
    for seed in range(100):
        X, y, days = stream(400, change=0.5, seed=seed)
        mixed = np.random.default_rng(seed).permutation(400)
        alarms += bool(
            notice(
                X.iloc[mixed].assign(date=days.sample(frac=1, random_state=seed).values),
                y.iloc[mixed],
            )
        )
    assert alarms < 5


def test_a_sorted_or_batched_file_is_no_drift():
    X, y, _ = stream()
    by_class, by_shop = y.argsort(kind="stable"), np.sort(np.arange(len(y)) % 4)
    assert notice(X.iloc[by_class], y.iloc[by_class]) is None
    assert notice(X.assign(shop=by_shop), y ^ (by_shop > 1)) is None
    assert notice(*load_digits(return_X_y=True)) is None  # written by one person after another


def test_both_verbs_warn_and_the_forecast_promises_nothing():
    X, y, _ = stream(600, change=0.5, columns=40)
    with pytest.warns(sureness.SurenessWarning, match='drifts.*time="file"'):
        sureness.measure(LDA(), X, y, plan_only=True, random_state=0)
    with pytest.warns(sureness.SurenessWarning, match="drifts"):
        result = sureness.forecast(LDA(), X, y, splits=5, runs=1, random_state=0)
    assert (result.outlook, result.drifts) == ("cannot-tell", True)
    assert result.summary().headline.startswith("These rows cannot tell")


def flipped(rows=600, share=1 / 6):
    X, y, days = stream(rows)
    return X, y ^ (np.arange(rows) >= rows * (1 - share)), days


@quiet
@pytest.mark.parametrize("target", [0.65, "auto"])
def test_no_enough_where_the_rule_flips_in_the_last_sixth(target):
    X, y, _ = flipped()
    result = planned(Centroids(), X, y, target=target)
    plan, headline = result.plan, result.summary("terminal").headline
    assert (plan.verdict, plan.reason, plan.rows) == ("cannot-tell", "drift", None)
    assert plan.drift.newest_error > 0.7 > 0.35 > plan.drift.earlier_error
    assert f"wrong on {plan.drift.newest_error:.0%} of the newest 60" in headline
    assert "--time file" in headline


@quiet
def test_the_check_fails_for_a_shuffled_dated_file_and_its_result_loads(cli, tmp_path):
    X, y, days = flipped()
    X.assign(sold=days, label=y).sample(frac=1, random_state=0).to_csv(
        tmp_path / "sales.csv", index=False
    )
    options = ["--model", "lda", "--target", "0.65", "--plan-only", "--check", "--out"]
    done = cli("", "measure", tmp_path / "sales.csv", *options, tmp_path / "out")
    assert done.code == 1
    assert sureness.load(tmp_path / "out").plan.drift.time == "sold"


@quiet
def test_the_model_s_own_errors_show_drift_that_no_line_does():
    rng = np.random.default_rng(0)
    words = rng.integers(20, size=600)
    y = (words % 2) ^ (np.arange(600) >= 540)
    texts = [f"word{word} note{rng.integers(10**6)}" for word in words]
    assert find_drift(Problem.of(texts, y)) is None
    model = make_pipeline(HashingVectorizer(n_features=512, alternate_sign=False), MultinomialNB())
    assert plan_of(model, texts, y, target=0.7, budget="25 fits").reason == "drift"


@quiet
def test_drift_that_is_harmless_for_the_target_keeps_a_plan_that_holds():
    X, y, _ = stream(2_000, change=0.5)
    result = planned(Centroids(), X, y, target=0.6)
    assert (result.plan.verdict, result.plan.drift.newest_rows) == ("enough", 200)
    assert "like your newest 200 rows" in result.summary().headline
    newest, rng = stream(2_000, change=0, seed=1)[:2], np.random.default_rng(0)
    draws = (rng.choice(2_000, result.plan.rows) for _ in range(30))
    assert np.mean([Centroids().fit(X.iloc[d], y[d]).score(*newest) >= 0.6 for d in draws]) > 0.8


@quiet
def test_an_easy_last_spell_gives_no_plan_that_the_other_rows_miss():
    X, y, _ = stream(1_000)
    y ^= (np.arange(1_000) < 700) & (np.random.default_rng(1).random(1_000) < 0.3)
    plan = plan_of(Centroids(), X, y, target=0.75)
    assert (plan.reason, plan.drift.harms, plan.fits <= 200) == ("drift", False, True)


@quiet
def test_groups_stay_whole_when_only_the_newest_rows_are_scored():
    X, y, _ = stream(600)
    problem = Problem.of(X, y, {"groups": np.arange(600) % 100})
    draws = Draws(problem, 0, newest=np.arange(540, 600))
    assert draws.fold(0).min() >= 540
    assert not np.isin(problem.groups[draws.pool(0)], problem.groups[draws.fold(0)]).any()


@pytest.mark.parametrize("numbers", [False, True])
def test_slow_drift_is_found(numbers):
    rng, angle = np.random.default_rng(0), np.linspace(0, np.pi / 6, 5_000)
    X = rng.normal(size=(5_000, 5))
    y = np.cos(angle) * X[:, 0] + np.sin(angle) * X[:, 1] + rng.normal(0, 0.5, 5_000)
    assert find_drift(Problem.of(X, y if numbers else y > 0)).drift.time is None


@pytest.mark.parametrize("name", ["income", "birth_date"])
def test_a_file_sorted_by_a_feature_is_no_drift_but_one_with_a_running_id_is(name):
    rng = np.random.default_rng(0)
    size = np.sort(rng.lognormal(size=600))
    X = pd.DataFrame(rng.normal(size=(600, 70))).add_prefix("x")
    y = X["x0"] + size * rng.normal(size=600)
    key = size if name == "income" else pd.Timestamp("1950") + pd.to_timedelta(size * 999, "D")
    assert find_drift(Problem.of(X.assign(**{name: key}), y)) is None
    assert find_drift(Problem.of(X.assign(count=np.arange(600)), y)) is not None


@quiet
@pytest.mark.parametrize("budget", [None, "15 fits"])
def test_a_forecast_rests_on_the_newest_rows_or_gives_no_score(budget):
    X, y, _ = flipped()
    result = sureness.forecast(Centroids(), X, y, target=0.6, budget=budget, random_state=0)
    assert (result.outlook, result.target_outlook) == ("cannot-tell", "cannot-tell")
    assert result.reliable_rows is result.rows_needed is None
    assert len(result.predictions) == (0 if budget else 3)
    assert all(prediction.score < 0.4 for prediction in result.predictions)
    assert "Nothing shows that it reaches" in result.summary().headline


@quiet
def test_with_time_a_fall_in_the_last_period_changes_both_verbs():
    X, y, days = flipped(2_000, share=0.02)
    options = {"target": 0.58, "time": days, "random_state": 0}
    result = planned(Centroids(), X, y, **options)
    assert result.history.best_scores[-1] < 0.58 < 0.75 < result.history.best_score
    assert (result.plan.verdict, result.plan.reason) == ("cannot-tell", "drift")
    assert "Scores have fallen" in result.summary().headline
    forecast = sureness.forecast(Centroids(), X, y, **options | {"target": 0.7})
    assert (forecast.target_outlook, forecast.reliable_rows) == ("cannot-tell", None)


@quiet
@pytest.mark.parametrize("assurance", [None, 0.9])
def test_select_meets_no_target_that_the_newest_rows_contradict(assurance):
    options = {"target": 0.6, "assurance": assurance, "suspects": False, "random_state": 0}
    result = sureness.select(LDA(), *flipped(1_500)[:2], budget="60 fits", **options)
    assert result.test_score > 0.6
    assert (result.verdict, result.reason) == ("unknown", "drift")
    assert not (assurance and result.reached)
    assert "with measure and --time file" in result.summary("terminal").next_step


@quiet
def test_select_keeps_a_target_that_the_newest_rows_meet():
    X, y, _ = stream(3_000, change=0.1)
    options = {"target": 0.6, "size": 300, "strategy": "random", "suspects": False}
    result = sureness.select(LDA(), X, y, random_state=0, **options)
    assert (result.verdict, result.time_drift.newest_rows) == ("met", 300)


def test_an_id_that_falls_down_the_file_puts_the_newest_rows_first():
    X = np.random.default_rng(0).normal(size=(900, 3))
    y = (X[:, 0] > 0) ^ (np.arange(900) < 90)
    X = pd.DataFrame(X).assign(order_id=5000 - np.arange(900))
    assert find_drift(Problem.of(X, y)).newest.max() < 100
    assert Problem.of(X, y, {"time": "file"}).times.ranks.argmax() == 0


def test_even_steps_of_a_dose_are_no_clock():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"dose": np.arange(400) / 4, "weight": rng.normal(70, 10, 400)})
    assert notice(X, 0.5 * X["dose"] - 0.2 * X["weight"] + rng.normal(0, 4, 400)) is None


@quiet
def test_rows_of_one_class_that_were_appended_prove_nothing():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1200, 4)) + 1.5 * (np.arange(1200) >= 800)[:, None]
    y = (np.arange(1200) >= 800) | (rng.random(1200) < 0.15)
    plan = sureness.measure(LDA(), X, y, target=0.8, plan_only=True, random_state=0).plan
    assert (plan.verdict, plan.reason) == ("cannot-tell", "drift")
    assert sureness.forecast(LDA(), X, y, random_state=0).drifts
    assert sureness.select(LDA(), X, y, target=0.6, random_state=0).reason == "drift"
    assert sureness.suggest(LDA(), X, y, audit_rows=range(0, 1200, 2), target=0.5).verdict != "met"


@pytest.mark.parametrize("classes", [2, 5])
def test_rows_sorted_by_their_true_class_don_t_drift_but_a_moving_rule_does(classes):
    rng = np.random.default_rng(0)
    truth = np.sort(rng.integers(classes, size=500))
    X = 1.5 * np.eye(5)[truth] + rng.standard_normal((500, 5))
    assert not notice(X, np.where(rng.random(500) < 0.2, rng.integers(classes, size=500), truth))
    X = rng.standard_normal((500, 5))
    assert notice(X, X[:, 0] > np.linspace(-2.5, 2.5, 500))


@pytest.mark.parametrize("falling", [False, True])
def test_a_sorted_minority_class_with_wrong_labels_is_no_drift(falling):
    alarms = 0
    for rng in map(np.random.default_rng, range(10)):
        truth = np.sort(rng.random(600) < 0.1)[:: -1 if falling else 1]
        X = 1.2 * truth[:, None] + rng.standard_normal((600, 5))
        alarms += bool(notice(X, truth ^ (rng.random(600) < 0.05)))
    assert alarms <= 1


def test_a_label_that_sticks_in_the_last_rows_is_no_sorting():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((600, 5))
    assert notice(X, (X[:, 0] > 1.3) ^ (rng.random(600) < 0.05) | (np.arange(600) >= 540))


@pytest.mark.parametrize("wrong", [0, 0.05])
@pytest.mark.parametrize("turns", [False, True])
def test_batches_that_are_each_sorted_by_class_keep_their_order(wrong, turns):
    rng, is_late = np.random.default_rng(0), np.arange(2000) >= 1600
    X = rng.standard_normal((2000, 5))
    y = np.where(is_late & turns, X[:, 1], X[:, 0]) + 0.3 * rng.standard_normal(2000) > 0
    order = np.lexsort((y, is_late))
    found = find_drift(Problem.of(X[order], y[order] ^ (rng.random(2000) < wrong)))
    assert bool(found) == turns
    assert not turns or is_late[found.newest].all()


@quiet
def test_sorted_batches_that_end_in_rare_classes_are_no_drift():
    alarms, shares = 0, 1 / np.arange(1, 21)
    for rng in map(np.random.default_rng, range(6)):
        y = rng.choice(20, 1200, p=shares / shares.sum())
        X = 3 * np.eye(20)[y] + rng.standard_normal((1200, 20))
        order = np.lexsort((y, np.arange(1200) // 400))
        alarms += bool(
            plan_of(
                LDA(),
                X[order] / 2 + rng.standard_normal(X.shape) / 3,
                y[order],
                target=0.5,
                budget="20fits",
            ).drift
        )
    assert alarms <= 1
