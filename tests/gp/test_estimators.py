import subprocess
import sys
import threading
from itertools import count

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from studies.gp_problems import BENCHMARK, CAR, benchmark, multiplexer
from sureness import InputError
from sureness.gp import SymbolicClassifier, SymbolicRegressor, evaluator
from sureness.gp.cases import BitCases, FloatCases

RNG = np.random.default_rng(0)
X = RNG.uniform(1, 3, (300, 3))
Y = X[:, 0] * np.sin(3 * X[:, 1]) + RNG.normal(0, 0.1, len(X))
SMALL = {"population_size": 100, "generations": 10, "random_state": 0}


def expected_failures(model):
    by_order = {
        "check_sample_weight_equivalence_on_dense_data": "its run depends on the rows' order"
    }
    return by_order if isinstance(model, SymbolicClassifier) else {}


@parametrize_with_checks(
    [SymbolicRegressor(**SMALL), SymbolicClassifier(**SMALL)],
    expected_failed_checks=expected_failures,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("selection", ["tournament", "epsilon-lexicase"])
def test_a_law_is_recovered_in_the_columns_names(selection):
    frame = pd.DataFrame(X[:60], columns=["mass", "speed (m/s)", "noise"])
    model = SymbolicRegressor(generations=10, selection=selection, random_state=0)
    model.fit(frame, frame["mass"] * frame["speed (m/s)"] ** 2 / 2)
    assert "`speed (m/s)`" in model.expression_
    assert set(model.formula_.columns) == {"mass", "speed (m/s)"}
    np.testing.assert_allclose(model.predict(frame * 100), 1e6 * X[:60, 0] * X[:60, 1] ** 2 / 2)


@pytest.mark.parametrize("selection", ["tournament", "lexicase"])
def test_the_multiplexer_is_solved_on_packed_bits(selection, monkeypatch):
    monkeypatch.delattr(FloatCases, "score")
    X, y = multiplexer(2)
    model = SymbolicClassifier(generations=20, selection=selection, random_state=0)
    assert model.fit(X, np.array(["off", "on"])[y]).error_ == 0
    assert model.predict(X).tolist() == ["on" if bit else "off" for bit in y]


def test_three_classes(iris):
    model = SymbolicClassifier(**SMALL).fit(*iris)
    assert model.error_ == pytest.approx(1 - model.score(*iris))
    assert model.error_ < 0.05
    assert len(model.formula_.rules()) == 3


def test_a_class_that_no_row_is_given_has_no_rule():
    # The rare class has the highest mean, so far enough out its interval would begin.
    x, y = np.repeat([[0.0], [1], [1]], [50, 50, 2], axis=0), np.repeat([0, 1, 2], [50, 50, 2])
    x[:100:2] -= 0.4
    model = SymbolicClassifier(**SMALL, max_size=1, terminals="variable").fit(x, y)
    assert model.formula_.classes == (0, 1)
    assert model.predict([[1e6]]) == 1


def test_the_balanced_loss_finds_a_rare_class():
    y = np.where(X[:, 0] > 2.6, RNG.random(len(X)) < 0.2, False)
    model = SymbolicClassifier(loss="balanced", **SMALL).fit(X, y)
    assert 1 - model.error_ == pytest.approx(balanced_accuracy_score(y, model.predict(X)))
    assert model.predict(X)[y].all()


def test_the_papers_function_sets_and_losses():
    x, y = benchmark()
    model = SymbolicRegressor(**BENCHMARK | SMALL).fit(x, y)
    assert model.error_ == pytest.approx(abs(model.predict(x) - y).mean())
    assert model.error_ < abs(y - np.median(y)).mean()
    bits, _ = multiplexer(2)
    grade = bits[:, 0] + 2 * bits[:, 1]
    assert SymbolicClassifier(**CAR | {"random_state": 0}).fit(bits, grade).score(bits, grade) == 1


def test_elitism_never_loses_the_best_and_its_absence_can():
    kept, lost = (
        SymbolicRegressor(**SMALL, elitism=n, tournament_size=1).fit(X, Y).history_["error"]
        for n in (1, 0)
    )
    assert np.diff(kept).max() <= 0 < np.diff(lost).max()


def test_parsimony_shrinks_the_population():
    loose, tight = (SymbolicRegressor(**SMALL, parsimony=p).fit(X, Y) for p in (0, 0.5))
    assert tight.history_["node_evaluations"][-1] < loose.history_["node_evaluations"][-1] / 2


def test_the_formula_keeps_the_limits():
    formula = (
        SymbolicRegressor(**SMALL, max_size=9, max_depth=3, linear_scaling=False).fit(X, Y).formula_
    )
    assert 1 < formula.size <= 9
    assert formula.depth <= 3


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"selection": "epsilon-lexicase", "cases": 30, "case_sampling": "informed"},
        {"cases": 10, "case_sampling": "adaptive", "max_evaluations": 200_000},
    ],
)
def test_the_result_does_not_depend_on_the_threads(options, monkeypatch):
    monkeypatch.setattr(evaluator, "_SMALLEST_PIECE", 100)
    threads, score = set(), FloatCases.score
    monkeypatch.setattr(
        FloatCases, "score", lambda *given: (threads.add(threading.get_ident()), score(*given))
    )
    one = SymbolicRegressor(**SMALL, **options, search="plain", n_jobs=1).fit(X, Y)
    assert threads == {threading.get_ident()}
    for n_jobs in 2, 7:
        many = SymbolicRegressor(**SMALL, **options, search="plain", n_jobs=n_jobs).fit(X, Y)
        assert many.formula_.to_json() == one.formula_.to_json()
        np.testing.assert_equal(many.history_, one.history_)
    assert len(threads) > 1


def test_the_package_imports_and_runs_where_nothing_can_be_cached(tmp_path):
    # A file in a cache folder's place stops even root, who ignores permissions.
    (tmp_path / "file").touch()
    script = f"""
import numba
numba.config.CACHE_LOCATOR_CLASSES = "UserProvidedCacheLocator"
numba.config.CACHE_DIR = {str(tmp_path / "file" / "cache")!r}
import numpy as np
from sureness.gp import parents
pairs = np.empty((1, 2), np.intp)
parents.tournaments(np.array([1.0, 0.0]), 99, np.ones(1, np.uint64), pairs)
assert pairs.all() and parents.tournaments.stats.cache_path is None
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("sampling", ["fresh", "informed", "adaptive"])
@pytest.mark.parametrize(
    ("model", "kind"), [(SymbolicRegressor, FloatCases), (SymbolicClassifier, BitCases)]
)
def test_node_evaluations_count_all_scoring_and_keep_their_budget(
    model, kind, sampling, monkeypatch
):
    work, score = [], kind.score

    def counting(cases, programs, *rest):
        work.append(len(cases) * programs.sizes.sum())
        score(cases, programs, *rest)

    monkeypatch.setattr(kind, "score", counting)
    options = SMALL | {"generations": None, "max_evaluations": 1e6, "cases": 20}
    data = (X, Y) if kind is FloatCases else multiplexer(3)
    fitted = model(**options, search="plain", case_sampling=sampling).fit(*data)
    assert 0.5e6 < fitted.node_evaluations_ == sum(work) <= 1e6
    assert fitted.stopped_by_ == "max_evaluations"


def test_a_budget_in_seconds_ends_the_run(monkeypatch):
    ticks = count()
    monkeypatch.setattr(evaluator.time, "perf_counter", lambda: next(ticks))
    model = SymbolicRegressor(**SMALL | {"generations": None, "max_seconds": 20}).fit(X, Y)
    assert model.stopped_by_ == "max_seconds"
    assert 5 < len(model.history_["error"]) <= 20
    assert model.error_ == pytest.approx(np.mean((model.predict(X) - Y) ** 2))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("selection", ["tournament", "epsilon-lexicase"])
@pytest.mark.parametrize("terminals", ["auto", "variable"])
@pytest.mark.parametrize("scale", [0, 1e-300, 1e3, 1e150, 5e307])
def test_overflow_and_division_by_zero_neither_crash_nor_win(scale, terminals, selection):
    rows = X * scale
    rows[::7] = 0
    options = {"functions": "div,exp,square,log", "terminals": terminals, "selection": selection}
    model = SymbolicRegressor(**SMALL, **options, cases=5).fit(rows, Y)
    assert np.isfinite(model.formula_.evaluate(rows)).all()
    assert model.score(rows, Y) > -1e-6
    labels = SymbolicClassifier(**SMALL, **options, cases=5).fit(rows, Y > 0)
    assert np.isfinite(labels.formula_.evaluate(rows)).all()
    assert labels.error_ == pytest.approx(1 - labels.score(rows, Y > 0))


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_the_labels_units_do_not_matter(unit):
    plain, scaled = (SymbolicRegressor(**SMALL).fit(X, Y * u).score(X, Y * u) for u in (1, unit))
    assert scaled == pytest.approx(plain, abs=0.02)


def test_a_constant_label_gives_a_constant():
    assert SymbolicRegressor(**SMALL).fit(X, np.full(len(X), 2.5)).expression_ == "2.5"


def test_a_row_without_a_value_is_predicted_by_the_fallback():
    model = SymbolicRegressor(**SMALL, functions="div").fit(X, X[:, 0] / X[:, 1])
    assert np.isnan(model.formula_.evaluate([[1, 0, 1]]))
    assert model.predict([[1, 0, 1]]) == pytest.approx(np.median(X[:, 0] / X[:, 1]))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"population_size": 1}, "population_size must be"),
        ({"population_size": 10**7}, "at most 100,000,000"),
        ({"generations": None}, "needs max_evaluations or max_seconds"),
        ({"generations": 0}, "generations must be"),
        ({"functions": "add,sine"}, "Did you mean 'sin'"),
        ({"functions": []}, "must name a set"),
        ({"terminals": ["x"]}, "terminals has no 'x'"),
        ({"cases": "few"}, "'entropy' or 'all'"),
        ({"cases": 1.5}, "cases must be"),
        ({"case_sampling": "random"}, "case_sampling must be one of"),
        ({"score_every": 0}, "score_every must be"),
        ({"crossover": 0.95}, "add up to at most 1"),
        ({"elitism": 1000}, "from 0 to 999"),
        ({"init_depth": (4, 2)}, "init_depth must be"),
        ({"max_depth": 61}, "from 1 to 60"),
        ({"max_size": 2001}, "from 1 to 2,000"),
        ({"parsimony": -1}, "parsimony must be"),
        ({"loss": "errors"}, "'mse', 'mae'"),
        ({"linear_scaling": "no"}, "True or False"),
        ({"max_seconds": float("nan")}, "max_seconds must be"),
        ({"n_jobs": 0}, "n_jobs must be"),
    ],
)
def test_a_bad_parameter_is_named(options, message):
    with pytest.raises(InputError, match=message):
        SymbolicRegressor(**options).fit(X, Y)
