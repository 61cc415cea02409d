"""What plain scikit-learn scores on the rows that a verb used."""

import numpy as np
import pytest
from sklearn.model_selection import StratifiedKFold, cross_val_score

from tests.contract.verbs import per_model


def whole_pool(result):
    """Return the positions of a pool, where there is one split, and the test score of its model."""
    own = per_model(result)[0]
    if own.kind == "select":
        return own.pool, own.full_test_score
    return getattr(own, "pool", slice(None)), own.full_score


def assert_scores_as_scikit_learn(verb, model, X, y, *, cv=None, plain=None, **options):
    """Run a verb, and hold its scores to `cross_val_score`, whose arguments `plain` overrides."""
    plain = {"estimator": model, "X": X, "y": y, "scoring": options.get("scoring")} | (plain or {})

    def expected(folds):
        return pytest.approx(cross_val_score(**plain, cv=folds, error_score="raise").mean())

    if "splits" in verb.takes:
        cv = cv or StratifiedKFold(2, shuffle=True, random_state=0)
        result = verb(X, y, model, splits=cv, **options)
        folds = list(cv.split(np.zeros(len(y)), y, options.get("groups")))
        for own in per_model(result):
            assert own.full_score == expected(folds)
    else:
        result = verb(X, y, model, **options)
        pool, score = whole_pool(result)
        assert score == expected([(pool, result.test)])
        if result.kind == "select":
            assert result.test_score == expected([(result.subset, result.test)])
    return result
