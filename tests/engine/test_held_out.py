"""Resamples that are scored all at once, against scikit-learn on each."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import get_scorer

from sureness._core.bounds import half_samples
from sureness._core.problem import Problem
from sureness._engine.fitter import Fitter
from sureness._engine.held_out import HeldOut

SCORES = {
    2: "accuracy balanced_accuracy f1 recall precision jaccard roc_auc average_precision "
    "neg_log_loss neg_brier_score",
    3: "roc_auc_ovr roc_auc_ovr_weighted roc_auc_ovo roc_auc_ovo_weighted top_k_accuracy",
    0: "r2 neg_mean_squared_error neg_mean_absolute_error neg_median_absolute_error",
}


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("classes", "name"), [(k, name) for k, names in SCORES.items() for name in names.split()]
)
def test_resamples_score_as_their_rows_do(classes, name, weighted):
    rng = np.random.default_rng(0)
    y = rng.integers(classes, size=120) if classes else rng.normal(size=(120, 2))
    X = (rng.normal(size=(120, 2)) + y.reshape(120, -1)).round()  # so that rankings tie
    weight = rng.uniform(0.5, 2, 120) if weighted and "_ovo" not in name else None
    model = LogisticRegression() if classes else Ridge()
    problem = Problem.as_given(X, y, {"scoring": name, "sample_weight": weight}, [model])
    fitted = Fitter(model).fit(problem.rows)
    counts = np.vstack([half_samples(np.arange(120), 3, rng), rng.poisson(size=(3, 120))])

    def truth(rows):
        weights = None if weight is None else weight[rows]
        return get_scorer(name)(fitted.model, X[rows], y[rows], sample_weight=weights)

    expected = [truth(np.repeat(np.arange(120), each)) for each in counts]
    found = HeldOut.of(fitted, problem.rows, problem.metric).scores(counts)
    assert found == pytest.approx(expected)


def test_a_resample_of_one_class_has_no_ranking():
    X, y = np.arange(8.0)[:, None], np.arange(8) // 4
    problem = Problem.as_given(X, y, {"scoring": "roc_auc"})
    held_out = HeldOut.of(
        Fitter(LogisticRegression()).fit(problem.rows), problem.rows, problem.metric
    )
    assert held_out.scores(np.array([y, y >= 0])) == pytest.approx([np.nan, 1], nan_ok=True)
