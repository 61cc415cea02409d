"""A few rows of a rare class rule nothing out."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, recall_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from tests.measure.helpers import plan_of, planned

pytestmark = pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")

MODEL = make_pipeline(MinMaxScaler(), LogisticRegression())
QUICK = {"budget": "40fits"}


def classes(rows, seed, shares=(0.62, 0.3, 0.08)):
    rng = np.random.default_rng(seed)
    y, X = rng.choice(len(shares), rows, p=shares), rng.standard_normal((rows, 8))
    X[y == 1, :3] += 1.4
    X[y == 2, 3:6] += 1.5
    return X, y


def test_a_class_that_the_model_hardly_predicts_yet_is_not_given_up():
    new, truth = classes(5_000, 99)
    assert recall_score(truth == 2, MODEL.fit(*classes(8_000, 0)).predict(new) == 2) > 0.55
    result = planned(MODEL, *classes(250, 1), target="recall(2)>=0.55", **QUICK)
    assert (result.plan.verdict, result.plan.next_rows) == ("cannot-tell", 630)
    assert result.plan.other_scores["recall of '2'"] < 0.3
    text = " ".join(result.summary().text().split())
    assert "recall of '2' of about 0." in text


def test_a_far_target_is_given_up_only_with_more_of_its_rows():
    early = planned(MODEL, *classes(250, 1), target="recall(2)>=0.98", **QUICK)
    assert "too early to rule the target out" in early.summary().headline
    assert (
        plan_of(MODEL, *classes(3_000, 1), target="recall(2)>=0.98", **QUICK).verdict == "unlikely"
    )


def test_skill_that_so_few_rows_hide_is_no_lack_of_signal():
    shares = (0.95, 0.05)
    new, truth = classes(5_000, 99, shares)
    assert log_loss(truth, MODEL.fit(*classes(4_000, 0, shares)).predict_proba(new)) < 0.11
    plan = plan_of(MODEL, *classes(250, 0, shares), target="log_loss<=0.11", **QUICK)
    assert (plan.verdict, plan.reason, plan.next_rows) == ("cannot-tell", "too-few-rows", 1_000)
    unasked = planned(MODEL, *classes(400, 1, (0.92, 0.08)), scoring="accuracy", **QUICK)
    assert "not clearly better than a constant guess" in unasked.summary().headline
    assert unasked.plan.verdict == "cannot-tell"
