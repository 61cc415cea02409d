import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine

from sureness.hyperblocks import HyperblockClassifier, find_blocks
from sureness.hyperblocks.bins import _roundest

RNG = np.random.default_rng(0)


def people(rows):
    X = pd.DataFrame(
        {
            "age": RNG.integers(18, 80, rows).astype(float),
            "income": RNG.lognormal(10, 0.5, rows),
            "job": RNG.choice(["cook", "nurse", "clerk", "pilot"], rows),
        }
    )
    X.loc[RNG.random(rows) < 0.1, "income"] = np.nan
    chosen = ((X["age"] >= 50) & (X["job"] == "nurse")) | X["income"].isna()
    return X, np.where(chosen, "yes", "no")


def passes(condition, cell):
    if pd.isna(cell):
        return condition.missing
    if condition.categories is not None:
        return (cell in condition.categories) != condition.negated
    return (condition.low is None or condition.low <= cell) and (
        condition.high is None or cell <= condition.high
    )


def by_hand(model, row):
    passed = (b for b in model.blocks_ if all(passes(c, row[c.column]) for c in b.conditions))
    return next((block.label for block in passed), model.otherwise_)


def test_the_true_rules_are_found_under_noise_and_read_as_they_predict():
    (X, y), (X_new, y_new) = people(3500), people(500)
    y = np.where(RNG.random(len(y)) < 0.05, RNG.choice(["yes", "no"], len(y)), y)
    model = HyperblockClassifier(prune=True).fit(X, y)
    predicted = model.predict(X_new)
    assert (predicted == y_new).mean() > 0.99
    assert sum(len(block.conditions) for block in model.blocks_) <= 4
    assert predicted.tolist() == [by_hand(model, row) for _, row in X_new.iterrows()]
    assert (model.classes_[model.predict_proba(X_new).argmax(axis=1)] == predicted).all()
    decided = np.bincount(model.explain(X)["block"] + 1)[1:]
    assert decided.tolist() == [block.support for block in model.blocks_]


def test_labels_that_are_noise_get_no_rule():
    X, y = RNG.normal(size=(3000, 3)), RNG.random(3000) < 0.3
    with pytest.warns(UserWarning, match="No short rule for"):
        model = HyperblockClassifier(prune=True).fit(X, y)
    assert (model.blocks_, model.otherwise_) == ((), False)


def test_wine_gets_a_short_list_whatever_the_rows_order():
    X, y = load_wine(return_X_y=True, as_frame=True)
    estimator = HyperblockClassifier(prune=True)
    result = find_blocks(X, y, estimator=estimator, random_state=0)
    assert len(result.blocks) <= 6
    assert max(len(block.conditions) for block in result.blocks) <= 4
    assert result.test_score > 0.9
    assert result.summary().lines[-1].startswith(f"otherwise {result.otherwise}")
    backwards = result.subset[::-1]
    model = estimator.fit(X.iloc[backwards], y.iloc[backwards])
    assert model.rules() == list(map(str, result.blocks))
    assert result.predict(X).tolist() == model.predict(X).tolist()


@pytest.mark.filterwarnings("ignore:No short rule")
@pytest.mark.parametrize("rows", [1, 2, 7, 12])
def test_a_few_rows_are_enough_to_run(rows):
    X, y = np.arange(rows)[:, None], np.arange(rows) >= rows / 2
    assert HyperblockClassifier(prune=True).fit(X, y).score(X, y) >= 0.5


@pytest.mark.parametrize(
    ("inside", "outside", "bound"),
    [(1.9, 3.0, 2), (2, 3, 2), (0.7312, 0.7485, 0.74), (-5.0, -1.0, -3), (1e-9, 2.5e-9, 2e-9)],
)
def test_a_bound_is_a_round_number_in_the_gap(inside, outside, bound):
    assert _roundest(inside, outside) == bound
