"""A journal resumes the same study, and no other."""

import pytest
from scipy import stats
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import RandomizedSearchCV, ShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sureness
from tests.contract.models import Counted
from tests.contract.tables import plants
from tests.contract.verbs import answer, each_verb

LEAST_SCORE = 0.7


class Tunable(Counted):
    def __init__(self, unused=0):
        self.unused = unused


def good_enough(model, y_true, y_pred):
    return (y_true == y_pred).mean() >= LEAST_SCORE


def good_enough_by_a_helper(model, y_true, y_pred):
    return good_enough(model, y_true, y_pred)


def lead(model, X, y):
    return (model.predict(X) == y).mean() - LEAST_SCORE


def frozen_scaler(seed):
    return FrozenEstimator(StandardScaler().fit(plants(9, seed)[0]))


@pytest.fixture
def run(verb, tmp_path):
    """Run with a journal: the first call begins it, and the others resume it."""

    def resumed(model, data=None, **options):
        Counted.reset()
        return verb(*data or plants(), model, journal=tmp_path / "journal", resume=True, **options)

    return resumed


def assert_resumes(run, make_model, **options):
    model, twin = make_model(), make_model()  # both alive, so at different addresses
    first = run(model, **options)
    assert Counted.fits > 0
    assert answer(run(twin, **options), "model") == answer(first, "model")
    assert Counted.fits == 0


@each_verb("journal")
def test_a_frozen_step_must_have_the_same_fit(verb, run):
    def model(seed=1):
        return make_pipeline(frozen_scaler(seed), Counted())

    assert_resumes(run, model)
    with pytest.raises(sureness.InputError, match="model"):
        run(model(seed=2))


@each_verb("journal")
def test_frozen_preprocessing_must_have_the_same_fit(verb, run):
    first, other = make_pipeline(frozen_scaler(1)), make_pipeline(frozen_scaler(2))
    assert_resumes(run, Counted, preprocess=first)
    with pytest.raises(sureness.InputError, match="preprocess"):
        run(Counted(), preprocess=other)


@each_verb("journal")
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"target": good_enough}, "target"),
        ({"target": good_enough_by_a_helper}, "target"),
        ({"scoring": lead, "target": 0.1}, "scoring"),
    ],
    ids=["target", "helper", "scorer"],
)
def test_a_global_that_a_function_reads_must_be_the_same(verb, run, options, cause, monkeypatch):
    assert_resumes(run, Counted, **options)
    monkeypatch.setitem(globals(), "LEAST_SCORE", 0.9)
    with pytest.raises(sureness.InputError, match=cause):
        run(Counted(), **options)


@each_verb("journal")
def test_a_random_search_must_draw_from_the_same_distribution(verb, run):
    def search(width=1):
        stats.uniform().rvs()  # moves NumPy's global generator, which every distribution holds
        choices = {"unused": stats.uniform(0, width)}
        return RandomizedSearchCV(Tunable(), choices, n_iter=1, cv=ShuffleSplit(1, random_state=0))

    assert_resumes(run, search)
    with pytest.raises(sureness.InputError, match="model"):
        run(search(width=2))


@each_verb("journal")
def test_the_data_and_the_seed_must_be_the_same(verb, run):
    assert_resumes(run, Counted)
    X, y = plants()
    X.loc[30, "depth"] += 1
    with pytest.raises(sureness.InputError, match="data"):
        run(Counted(), (X, y))
    with pytest.raises(sureness.InputError, match=r"seed|random_state"):
        run(Counted(), random_state=1)
