from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from sureness.gp import primitives as op
from sureness.gp.cases import BitCases, FloatCases
from sureness.gp.evaluator import Evaluator
from sureness.gp.interpreter import as_columns
from sureness.gp.lanes import pad
from sureness.gp.losses import BALANCED, ERRORS, MAE, MSE
from tests.gp import plain

X = np.random.default_rng(0).normal(size=(101, 3))
NUMBERS = X[:, 0] * X[:, 1] + 50
CLASSES = np.digitize(X[:, 0] + X[:, 2], [0, 1.5])
PROGRAMS = plain.random_population(20, plain.grammar(["add", "mul"], ["variable", "shifted"]))
WATCHED = np.array([60, 0, 33])


def float_cases(X, y, loss, scaled):
    classes = y.max() + 1 if loss in (ERRORS, BALANCED) else 0
    return FloatCases(as_columns(X), as_columns(y[:, None])[0], len(y), loss, scaled, classes)


def scored(population, cases, watched=WATCHED):
    errors, case_errors = Evaluator(None, 1).score(population, cases, watched)
    return zip(plain.programs_of(population), errors, case_errors, strict=True)


def share_wrong(loss, y, predicted):
    score = metrics.accuracy_score if loss == ERRORS else metrics.balanced_accuracy_score
    return 1 - score(y, predicted)


@pytest.mark.parametrize("scaled", [False, True])
@pytest.mark.parametrize(("loss", "power"), [(MSE, 2), (MAE, 1)])
def test_regression_errors(loss, power, scaled):
    for program, error, case_errors in scored(PROGRAMS, float_cases(X, NUMBERS, loss, scaled)):
        values = plain.outputs(program, X)
        misses = abs(
            NUMBERS - np.polyval(np.polyfit(values, NUMBERS, 1) if scaled else [1, 0], values)
        )
        assert error == pytest.approx(np.mean(misses**power))
        np.testing.assert_allclose(case_errors, misses[WATCHED], atol=1e-9)


@pytest.mark.parametrize("loss", [ERRORS, BALANCED])
def test_scaled_classes_are_those_of_linear_discriminant_analysis(loss):
    for program, error, case_errors in scored(PROGRAMS, float_cases(X, CLASSES, loss, True)):
        values = plain.outputs(program, X)[:, None]
        model = LinearDiscriminantAnalysis("lsqr", priors=None if loss == ERRORS else [1 / 3] * 3)
        predicted = model.fit(values, CLASSES).predict(values)
        assert error == pytest.approx(share_wrong(loss, CLASSES, predicted))
        np.testing.assert_array_equal(case_errors, (predicted != CLASSES)[WATCHED])


@pytest.mark.parametrize("loss", [ERRORS, BALANCED])
def test_unscaled_outputs_mean_the_nearest_class(loss):
    for program, error, _ in scored(PROGRAMS, float_cases(X, CLASSES, loss, False)):
        predicted = np.rint(plain.outputs(program, X)).clip(0, 2)
        assert error == pytest.approx(share_wrong(loss, CLASSES, predicted))


@pytest.mark.parametrize("rows", [63, 64, 65, 300])
@pytest.mark.parametrize("loss", [ERRORS, BALANCED])
def test_packed_logic_agrees_with_row_by_row(rows, loss):
    flags = np.random.default_rng(rows).random((4, rows + 9)) < 0.4
    cases, flags = BitCases(flags, loss).take(np.arange(9, rows + 9)), flags[:, 9:]
    rules = plain.grammar(op.FUNCTION_SETS["logic"], ["variable"])
    for program, error, case_errors in scored(plain.random_population(12, rules), cases):
        predicted = plain.outputs(program, flags[:3].T) > 0
        assert error == pytest.approx(share_wrong(loss, flags[3], predicted))
        np.testing.assert_array_equal(case_errors, (predicted != flags[3])[WATCHED])


@pytest.mark.parametrize("scaled", [False, True])
@pytest.mark.parametrize("loss", [MSE, MAE, ERRORS, BALANCED])
def test_one_broken_row_makes_the_error_infinite(loss, scaled):
    rows = X.copy()
    rows[-1] = 0, 1000, 1e200
    texts = "1 x0 div", "x0 log", "1 x1 exp div", "x1 exp 0 min", "x2 square sin", "x1 exp 0 ge"
    population = plain.population_of(texts)
    for _, error, case_errors in scored(population, float_cases(rows, CLASSES, loss, scaled)):
        assert error == np.inf
        assert np.isinf(case_errors).all()


@pytest.mark.parametrize("loss", [MSE, MAE, ERRORS, BALANCED])
def test_a_weight_counts_as_that_many_rows(loss):
    X = np.random.default_rng(0).normal(size=(37, 3))
    y = X[:, 0] * X[:, 1] if loss <= MAE else np.digitize(X[:, 0] + X[:, 1], [-1, 0.5])
    counts, programs = (
        np.arange(37) % 4 + 1,
        plain.random_population(50, plain.grammar(["add", "mul", "sin"])),
    )
    weighted = replace(float_cases(X, y, loss, True), weights=pad(counts.astype(float)))
    repeated = float_cases(X.repeat(counts, axis=0), y.repeat(counts), loss, True)
    errors = [Evaluator(None, 1).score(programs, c, WATCHED[1:])[0] for c in (weighted, repeated)]
    np.testing.assert_allclose(*errors, 1e-6)


def test_scaling_does_not_fit_rounding_noise():
    flat = plain.population_of(["x0 sin square x0 cos square add"])
    [(_, error, _)] = scored(flat, float_cases(X, NUMBERS, MSE, True))
    assert error == pytest.approx(NUMBERS.var())
