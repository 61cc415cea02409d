"""Several models on the same rows, and each one's chance of being the best."""

import numpy as np
import pytest
from scipy.stats import norm
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.naive_bayes import GaussianNB

import sureness
from tests.contract.models import Centroids, Counted

QUICK = {"splits": 5, "min_rows": 0.2, "random_state": 0}
RNG = np.random.default_rng(0)
X = RNG.normal(size=(600, 2))
Y = (X[:, 0] + 0.7 * RNG.normal(size=600) > 0).astype(int)


class Cut(ClassifierMixin, BaseEstimator):
    """Learns nothing, so that its right answers are known row by row."""

    def __init__(self, at=0.0):
        self.at = at

    def fit(self, X, y):
        self.classes_ = np.array([0, 1])
        return self

    def predict(self, X):
        return (X[:, 0] > self.at).astype(int)


def test_a_leader_that_has_levelled_off_is_said_to_be_overtaken(scripted):
    errors = {"flat": lambda n: 0.22 + 1 / n, "steep": lambda n: 7 / n**0.5}
    result = scripted(errors, price=0.5, spend=2000)
    assert (result.leader, result.best, result.spend_rows) == ("flat", "steep", 5000)
    assert result.best_chance > 0.8 and sum(result.chances.values()) == pytest.approx(1)
    headline = result.summary().headline
    assert headline.endswith("; flat leads today, but is likely to be overtaken.")
    assert all(
        f"{each.spend_score.score:.3f} from {each.model}" in headline for each in result.models
    )
    assert scripted(errors, price=0.5, spend=0).best == "flat"
    assert (
        scripted(errors).summary().headline.startswith("With ten times the rows (10,000 in all),")
    )


def test_each_model_s_forecast_and_plan_are_those_it_gets_alone():
    models, options = {"Centroids": Centroids(), "GaussianNB()": GaussianNB()}, {"target": 0.7}
    together = sureness.forecast(models, X, Y, **options, **QUICK)
    alone = sureness.forecast(GaussianNB(), X, Y, **options, **QUICK)
    assert together["GaussianNB()"].to_dict() == alone.to_dict()
    assert together.plan is together[together.best].plan
    assert together.summary().headline.startswith("The target is already met")


def test_errors_are_paired_row_by_row():
    models = {"a": Cut(0.0), "b": Cut(0.3)}
    right = np.array([model.predict(X) == Y for model in models.values()], dtype=float)
    result = sureness.forecast(models, X, Y, price=1, spend=0, **QUICK)
    assert result.error_correlation[0, 1] == pytest.approx(np.corrcoef(right)[0, 1], abs=0.1)
    gaps = right[0] - right[1]
    paired = norm.cdf(gaps.mean() / gaps.std() * np.sqrt(len(gaps)))
    assert result.chances["a"] == pytest.approx(paired, abs=0.08)


def test_one_model_s_skill_shows_that_another_s_slight_lead_is_real():
    weak = {"weak": Cut(2.0), "guess": Cut(9.0)}
    alone = sureness.forecast(weak, X, Y, **QUICK)
    assert alone.summary().headline.startswith("No model clearly beats a constant guess")
    beside = sureness.forecast(weak | {"good": Cut()}, X, Y, **QUICK)
    assert [result.learning for result in beside.models] == [True, False, True]


def test_twins_have_equal_chances():
    result = sureness.forecast(dict.fromkeys("abc", Centroids()), X, Y, **QUICK)
    assert list(result.chances.values()) == pytest.approx([1 / 3] * 3, abs=0.02)
    assert "but with a chance of only 3" in result.summary().headline


@pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")
@pytest.mark.parametrize("time", [None, np.arange(600)])
def test_no_best_is_named_where_the_rows_drift(time):
    models, flipped = {"a": Centroids(), "b": GaussianNB()}, np.append(Y[:480], 1 - Y[480:])
    result = sureness.forecast(models, X, flipped, price=1, spend=500, time=time, **QUICK)
    assert (result.best, result.best_chance, result.spend_rows) == (None, None, 1100)
    assert result.summary().headline.startswith("These rows drift")
    assert result.plot().data


@pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")
def test_models_share_a_budget_equally():
    models = {"a": Counted(), "b": Counted()}
    Counted.reset()
    result = sureness.forecast(models, X, Y, budget="30fits", **QUICK)
    assert result["a"].fits == result["b"].fits == Counted.fits / 2 <= 15
    with pytest.raises(sureness.InputError, match="4 fits for each model"):
        sureness.forecast(models, X, Y, budget="7fits")


def test_ctrl_c_names_no_best_and_resuming_finishes_for_any_sum(tmp_path):
    def run(interrupt_at=None, **options):
        Counted.reset(interrupt_at)
        models = {"a": Cut(), "b": Counted(), "c": Counted()}
        return sureness.forecast(models, X, Y, price=1, **options, **QUICK)

    whole, fits = run(spend=900), Counted.fits
    with pytest.raises(sureness.Interrupted) as stopped:
        run(fits // 2 + 1, spend=5, journal=tmp_path / "journal")
    partial = stopped.value.result
    assert (partial.best, partial.unmeasured) == (None, ("c",))
    assert "'c' still to measure" in partial.summary().headline
    assert run(spend=900, journal=tmp_path / "journal", resume=True).to_dict() == whole.to_dict()
    assert Counted.fits == fits // 2


@pytest.mark.parametrize("models", [{}, {1: Cut(), "1": Cut()}])
def test_every_model_needs_its_own_name(models):
    with pytest.raises(sureness.InputError, match="one name for each"):
        sureness.forecast(models, X, Y)
