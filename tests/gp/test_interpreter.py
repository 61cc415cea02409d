from itertools import product

import numpy as np
import pytest

from sureness.gp import primitives as op
from sureness.gp.interpreter import BATCH, as_columns, outputs_of
from tests.gp import plain

RNG = np.random.default_rng(0)


def run(program, X):
    values = outputs_of(program, as_columns(X))[: len(X)]
    return np.where(np.isfinite(values), values, np.nan)


def every_magnitude(count=20_000):
    values = RNG.integers(2**64, size=count, dtype=np.uint64).view(float)
    return values[np.isfinite(values)]


def around(values):
    return np.r_[values, np.nextafter(values, np.inf), np.nextafter(values, -np.inf)]


ANGLES = np.r_[
    every_magnitude(),
    RNG.uniform(-10, 10, 20_000),
    RNG.choice([-1, 1], 20_000) * 2 ** RNG.uniform(0, 50, 20_000),
    # Next to the zeros is where a sloppy reduction shows.
    around(np.floor(2 ** RNG.uniform(0, 46, 10_000)) * (np.pi / 2)),
    0,
]
EXPONENTS = np.r_[RNG.uniform(-750, 709.78, 40_000), RNG.normal(size=20_000), -1e300, 0, 1e-310]
SIZES = np.r_[every_magnitude(), RNG.uniform(0.5, 2, 40_000), around(np.ones(1)), 5e-324]


@pytest.mark.skipif(np.finfo(np.longdouble).nmant <= 52, reason="needs extended precision")
@pytest.mark.parametrize(
    ("name", "x"), [("sin", ANGLES), ("cos", ANGLES), ("exp", EXPONENTS), ("log", SIZES)]
)
def test_elementary_functions_are_within_3_ulp_everywhere(name, x):
    truth = plain.FUNCTIONS[name](x.astype(np.longdouble))
    found = run(plain.parsed(f"x0 {name}"), x[:, np.newaxis])
    assert np.max(abs(found - truth) / np.spacing(abs(truth.astype(float)))) <= 3


@pytest.mark.parametrize("name", op.FUNCTIONS)
def test_each_function_on_awkward_values(name):
    awkward = [0, -0.0, 1, -2.5, 5e-324, 710, -746, 1e200, -1e308, np.inf, -np.inf, np.nan]
    X = np.stack(np.meshgrid(*[awkward] * 3), axis=-1).reshape(-1, 3)
    program = plain.parsed(" ".join([*["x0", "x1", "x2"][: op.ARITY[op.CODES[name]]], name]))
    np.testing.assert_allclose(run(program, X), plain.outputs(program, X), rtol=1e-15)


@pytest.mark.parametrize("rows", [1, 7, 8, BATCH + 1, 3 * BATCH])
def test_random_programs_agree_with_numpy(rows):
    X = np.random.default_rng(rows).uniform(0.3, 2, (rows, 3)) * [1, -1, 1]
    X[0, 0] = 0
    rules = plain.grammar(sorted(plain.FUNCTIONS.keys() - {"sin", "cos"}))
    for program in plain.programs_of(plain.random_population(150, rules, seed=rows)):
        np.testing.assert_allclose(run(program, X), plain.outputs(program, X), 1e-9, 1e-12)


@pytest.mark.parametrize("exponent", [None, 0.5, 1, 2, 3, -1, -2.5, 0.37, 11, -12, 0])
def test_powers_and_logarithms_have_no_value_where_numpy_has_none(exponent):
    X = np.array([[-3.5], [-1], [0], [1e-9], [0.7], [1], [42]])
    program = plain.parsed("x0 abs")
    program[1]["code"], program[1]["number"] = (
        op.LN if exponent is None else op.RAISE,
        exponent or 0,
    )
    np.testing.assert_allclose(run(program, X), plain.outputs(program, X), rtol=1e-13)


def test_a_rows_value_does_not_depend_on_its_neighbours():
    program, X = plain.parsed("x0 sin x0 cos add"), ANGLES[:1000, np.newaxis]
    alone = [run(program, row[np.newaxis])[0] for row in X[:50]]
    np.testing.assert_array_equal(run(program, X)[:50], alone)


def test_the_stack_holds_the_deepest_program():
    program = plain.parsed("x0 x1 " * op.MAX_DEPTH + "x2" + " if" * op.MAX_DEPTH)
    X = RNG.normal(size=(BATCH, 3))
    np.testing.assert_array_equal(run(program, X), plain.outputs(program, X))


@pytest.mark.parametrize("name", ["sub", "div", "le", "if"])
def test_constant_branches_in_every_place(name):
    X = RNG.normal(size=(BATCH + 9, 1))
    for arguments in product(
        ["x0", "x0 sin", "2", "3 sin -1 mul"], repeat=op.ARITY[op.CODES[name]]
    ):
        program = plain.parsed(" ".join([*arguments, name]))
        np.testing.assert_allclose(run(program, X), plain.outputs(program, X), atol=1e-15)
