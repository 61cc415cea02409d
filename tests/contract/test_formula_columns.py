"""A formula finds its columns by name, in any frame."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from sureness.gp import Formula, SymbolicClassifier, SymbolicRegressor, evolve

X = pd.DataFrame(np.random.default_rng(0).uniform(1, 9, (60, 2)), columns=["mass", "volume"])
DENSITY = (X["mass"] / X["volume"]).to_numpy()
OPTIONS = {"functions": "mul,div", "terminals": "variable", "population_size": 100}
OPTIONS |= {"generations": 5, "random_state": 0}

each_frame = pytest.mark.parametrize(
    "frame", [pd.DataFrame, pl.from_pandas, pa.table], ids=["pandas", "polars", "arrow"]
)


@each_frame
def test_swapped_columns_go_by_name(frame):
    formula = SymbolicRegressor(**OPTIONS).fit(X, DENSITY).formula_
    np.testing.assert_allclose(formula.predict(frame(X[["volume", "mass"]])), DENSITY)


@each_frame
def test_a_saved_formula_reads_the_names_that_it_was_evolved_on(frame, tmp_path):
    formula = Formula.load(evolve(frame(X), DENSITY, **OPTIONS).save(tmp_path) / "formula.json")
    wider = X.assign(price=1.0)[["price", "volume", "mass"]]
    np.testing.assert_allclose(formula.predict(frame(wider)), DENSITY)


@each_frame
def test_an_absent_column_is_named(frame):
    formula = SymbolicRegressor(**OPTIONS).fit(X, DENSITY).formula_
    with pytest.raises(ValueError, match="volume"):
        formula.predict(frame(X.rename(columns={"volume": "price"})))


def test_a_regressor_predicts_a_frame_with_numbered_columns():
    numbered = pd.DataFrame(X.to_numpy())
    formula = SymbolicRegressor(**OPTIONS).fit(numbered, DENSITY).formula_
    np.testing.assert_allclose(formula.predict(numbered), DENSITY)


def test_a_classifier_predicts_a_frame_with_numbered_columns():
    numbered = pd.DataFrame(X.to_numpy())
    model = SymbolicClassifier(**OPTIONS).fit(numbered, np.where(DENSITY > 1, "sinks", "floats"))
    np.testing.assert_array_equal(model.formula_.predict(numbered), model.predict(numbered))


def test_an_evolved_formula_predicts_a_frame_with_numbered_columns(tmp_path):
    numbered = pd.DataFrame(X.to_numpy())
    formula = Formula.load(evolve(numbered, DENSITY, **OPTIONS).save(tmp_path) / "formula.json")
    np.testing.assert_allclose(formula.predict(numbered), DENSITY)
