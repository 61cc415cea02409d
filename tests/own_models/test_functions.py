"""A function that wraps a scikit-learn model gives that model's answers, in every verb."""

import random
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import GaussianNB

import sureness
from tests.contract.tables import plants

pytestmark = pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")

SEARCH = {"splits": 2, "runs": 1, "step": 20, "assurance": None, "curves": True, "fast": False}
FEW = {"budget": "8fits", "plan_only": True, "fast": False}
MODULE = """
from sklearn.naive_bayes import GaussianNB
import shapes

class Net:
    def fit(self, X, y, smoothing):
        return GaussianNB(var_smoothing=smoothing * 1).fit(X[shapes.columns()], y)

def train(X, y, smoothing=1e-9):
    model = Net().fit(X, y, smoothing)
    return lambda X: model.predict_proba(X[shapes.columns()])

def factory():
    return train

def needs(one):
    pass
"""
SHAPES = """
import functools

@functools.cache
def columns():
    return ["a", "b"]
"""


def classes(X, y, sample_weight=None):
    return GaussianNB().fit(X, y, sample_weight).predict


def probabilities(X, y):
    return GaussianNB().fit(X, y).predict_proba


def numbers(X, y):
    return Ridge().fit(X, y).predict


def scores(result):
    return [split.full_score for split in result.splits], [run.rows for run in result.runs]


@pytest.mark.parametrize(
    ("train", "options"),
    [
        (classes, {"target": 0.9}),
        (classes, {"target": 0.9, "sample_weight": np.arange(150) % 7}),
        (probabilities, {"target": 0.9}),
        (probabilities, {"target": -0.3, "scoring": "neg_log_loss"}),
        (probabilities, {"target": 0.9, "scoring": "top_k_accuracy"}),
    ],
)
def test_it_scores_as_the_model_inside(train, options, iris):
    X, y = iris[0], np.array(["c", "a", "b"])[iris[1]]
    own, plain = (sureness.measure(m, X, y, **SEARCH, **options) for m in (train, GaussianNB()))
    assert scores(own)[0] == pytest.approx(scores(plain)[0])
    assert (scores(own)[1], own.model) == (scores(plain)[1], train.__name__)


def test_the_score_says_that_whole_numbers_are_a_quantity(iris):
    found = sureness.compare({"f": numbers, "r": Ridge()}, *iris, target=0.7, **SEARCH)
    alone = sureness.measure(numbers, *iris, target=0.7, scoring="r2", **SEARCH)
    for each in found.models:
        assert scores(each)[0] == pytest.approx(scores(alone)[0])


def test_a_plan_and_a_forecast_take_few_trainings(iris):
    sizes = []

    def train(X, y):
        sizes.append(len(y))
        return classes(X, y)

    own, plain = (sureness.measure(m, *iris, target=0.8, **FEW).plan for m in (train, GaussianNB()))
    assert (own.verdict, own.rows) == ("enough", plain.rows)
    assert len(sizes) <= own.fits <= 8
    assert sureness.forecast(train, *iris).full_score > 0.85
    assert len(sizes) <= 8 + 12


def test_select_and_a_campaign_choose_as_for_the_model_inside(iris):
    options = {"size": 12, "strategy": "margin", "suspects": False}
    own = sureness.select(probabilities, *iris, **options, others={"other": classes})
    slow = type("Slow", (GaussianNB,), {})()  # a model known to be quick gets smaller steps
    assert own.subset.tolist() == sureness.select(slow, *iris, **options).subset.tolist()
    assert own.others[0].subset_score == own.test_score
    (X, y), known = iris, np.where(np.arange(150) % 5, np.nan, iris[1])
    own, plain = (sureness.suggest(m, X, known, size=10) for m in (probabilities, GaussianNB()))
    assert own.rows.tolist() == plain.rows.tolist()
    campaign = sureness.Campaign(X, known, estimator=classes)
    assert campaign.model().predict(X).tolist() == classes(X[::5], y[::5])(X).tolist()


def test_rows_come_as_they_were_given(tmp_path):
    paths, kinds = [tmp_path / f"{n}-{n % 2}.wav" for n in range(60)], set()

    def train(X, y):
        kinds.update([type(X), *map(type, X)])
        return lambda X: [int(path.stem[-1]) for path in X]

    assert sureness.measure(train, paths, np.arange(60) % 2, target=0.8, **SEARCH).full_score == 1
    assert kinds == {list, type(tmp_path)}


def test_the_global_generators_are_seeded_and_restored(iris):
    def train(X, y):
        model = GaussianNB().fit(X + np.random.normal(size=X.shape) * random.random(), y)
        return lambda X: model.predict(X + np.random.normal(size=X.shape))

    def full_scores(seed):
        before = random.getstate(), np.random.get_state()[1:3]
        found = sureness.measure(train, *iris, target=0.5, random_state=seed, **SEARCH)
        np.testing.assert_equal((random.getstate(), np.random.get_state()[1:3]), before)
        np.random.random()
        return scores(found)

    assert full_scores(0) == full_scores(0) != full_scores(1)


@pytest.mark.parametrize(
    ("train", "options", "message"),
    [
        (lambda X, y: GaussianNB().fit(X, y), {}, "such as model.predict; it returned GaussianNB"),
        (lambda X, y: lambda X: X, {}, "Can't read the predictions of <lambda>.*softmax"),
        (classes, {"scoring": "neg_log_loss"}, "needs probabilities"),
        (lambda X, y: 1 / 0, {}, "ZeroDivisionError"),
        (lambda: GaussianNB(), {}, r"as train\(X, y\)"),
        (probabilities, {"sample_weight": np.ones(150)}, "probabilities takes none"),
    ],
)
def test_faults_are_named(train, options, message, iris):
    with pytest.raises(sureness.SurenessError, match=message):
        sureness.measure(train, *iris, **options)


def test_a_changed_function_does_not_pass_for_a_campaigns_own(iris):
    def name(smoothing):
        def train(X, y):
            return GaussianNB(var_smoothing=smoothing).fit(X, y).predict

        return sureness.Campaign(iris[0], estimator=train)._ledger.record.models

    assert name(1) == name(1) != name(2)


@pytest.fixture
def write_modules(tmp_path, monkeypatch, no_page):
    def write(nets=MODULE, shapes=SHAPES):
        for name, text in {"nets": nets, "shapes": shapes}.items():
            (tmp_path / f"{name}.py").write_text(text)
            sys.modules.pop(name, None)

    X, y = plants()
    frame = pd.DataFrame(np.asarray(X)[:, :2], columns=["a", "b"])
    frame.assign(label=np.asarray(y)).to_csv(tmp_path / "f.csv", index=False)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path, str(tmp_path)])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    write()
    yield write
    write()


def test_a_journal_tells_changed_code_from_the_same(write_modules, iris):
    X = pd.DataFrame(iris[0][:, 2:], columns=["a", "b"])

    def resume(**settings):
        train = partial(__import__("nets").train, **settings)
        options = {"target": 0.8, "journal": "journal", "resume": True}
        return scores(sureness.measure(train, X, iris[1], **options, **SEARCH))

    first = resume()
    write_modules(f"# A comment changes nothing.\n{MODULE}")
    assert resume() == first
    for modules, settings in [
        ({}, {"smoothing": 1}),
        ({"nets": MODULE.replace("* 1", "* 2")}, {}),
        ({"shapes": SHAPES.replace(', "b"', "")}, {}),
    ]:
        write_modules(**modules)
        with pytest.raises(sureness.InputError, match="other models"):
            resume(**settings)


def test_the_command_line_takes_a_function(write_modules, cli):
    def score(model):
        options = "--scoring neg_log_loss --splits 2 --runs 1 --step 1.0 --assurance none --json"
        return cli(f"measure f.csv {options} --model {model}").json["full_score"]

    expected = score("naive-bayes --scale none --param var_smoothing=0.5")
    assert score("nets:train --param smoothing=0.5") == pytest.approx(expected)
    assert score("nets:factory") != pytest.approx(expected)
    assert "must be train(X, y)" in cli("measure f.csv --model nets:needs").err
    assert "have 'smoothing'" in cli("measure f.csv --model nets:train --param epochs=2").err
    cli("select f.csv --model nets:train --size 30 --strategy random --no-suspects --out out")
    assert "repeat --model" in cli("predict out f.csv").err
    kept, rows = pd.read_csv("out/kept.csv"), pd.read_csv("f.csv")
    cli("predict out f.csv --model nets:train --out said.csv")
    truth = classes(kept[["a", "b"]], kept["label"])(rows[["a", "b"]])
    assert pd.read_csv("said.csv")["prediction"].tolist() == truth.tolist()
