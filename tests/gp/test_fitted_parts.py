"""The fitted search's kernels and algebra, against NumPy and SciPy."""

import numpy as np
import pytest
from scipy.optimize import least_squares

from sureness.gp import primitives as op
from sureness.gp.fitted.constants import fit_constants, new_room
from sureness.gp.fitted.frames import Frame, FramedRows
from sureness.gp.fitted.observations import Observations
from sureness.gp.fitted.ranges import range_of
from sureness.gp.fitted.tidying import algebra_for, probe_columns
from sureness.gp.fitted.variation import Parts, vary
from sureness.gp.fitted.writing import written
from sureness.gp.lanes import pad
from sureness.gp.streams import new_streams
from tests.gp import plain

RNG = np.random.default_rng(0)
X = RNG.uniform([0.5, -2, -5], [3, 2, -1], (101, 3))
Y = np.exp(0.7 * X[:, 0]) / (X[:, 2] + 6.5) + RNG.normal(0, 0.01, 101)
ROWS = Observations(X, Y, RNG.uniform(0.5, 2, 101), np.ones(101, int))


def bred_terms(count):
    """Yield terms that pass the check of their range, with that range."""
    unary, binary = np.array([6, 7, 8, 9, 11, 12, 13]), np.arange(op.ADD, op.DIV + 1)
    stream = new_streams(1, np.random.default_rng(0))
    parts = Parts(unary, binary, ROWS.ranges, np.empty((200, 2)), stream)
    term = donor = np.empty(0, op.NODE)
    while count:
        child = np.zeros(200, op.NODE)
        child = child[: vary(term, donor, child, parts)]
        assert list(zip(child["length"], child["height"], strict=True)) == plain.shape(child)
        low, high = range_of(child, ROWS.ranges, parts.range_stack)
        if len(child) > 25:
            term, donor = term[:0], term
        elif not np.isnan(low):
            term, count = child, count - 1
            yield child, low, high


def test_a_term_stays_in_its_range():
    points = RNG.uniform(*ROWS.ranges.T, (500, 3))
    for term, low, high in bred_terms(600):
        values, slack = plain.outputs(term, points), 1e-9 * max(-low, high, 1)
        assert low - slack <= values.min() <= values.max() <= high + slack


def test_algebra_keeps_a_term_s_values():
    algebra = algebra_for(probe_columns(ROWS, np.random.default_rng(0)))
    for term, *_ in bred_terms(600):
        terms, values = algebra.read(term), plain.outputs(term, X)
        for form in terms, algebra.expanded(terms), algebra.cleared(terms):
            rewritten = plain.outputs(written(form).program, X)
            np.testing.assert_allclose(rewritten, values, 1e-6, 1e-6 * abs(values).max() + 1e-9)


@pytest.mark.parametrize(
    ("long", "short"),
    [("x0 x0 add x0 add", 3), ("x0 x1 mul x0 div", 1), ("x0 exp square log x0 sub", 1)],
)
def test_like_terms_fall_together(long, short):
    algebra = algebra_for(probe_columns(ROWS, np.random.default_rng(0)))
    assert len(written(algebra.read(plain.parsed(long))).program) == short


def test_a_sum_s_error_is_that_of_leaving_each_row_out():
    terms = np.concatenate([plain.parsed("x0 exp"), plain.parsed("x1 x2 div")], dtype=op.NODE)
    design, root = np.c_[np.ones(101), np.exp(X[:, 0]), X[:, 1] / X[:, 2]], ROWS.weights**0.5
    misses = []
    for row, others in enumerate(~np.eye(101, dtype=bool)):
        fit = np.linalg.lstsq((design * root[:, None])[others], (Y * root)[others])[0]
        misses.append(design[row] @ fit - Y[row])
    expected = np.average(np.square(misses), weights=ROWS.weights)
    assert FramedRows(Frame(), ROWS).error(terms) == pytest.approx(expected)


def test_constants_reach_scipy_s_optimum():
    program, root = plain.parsed("0.4 x0 mul exp x2 8 add div"), ROWS.weights**0.5
    best = least_squares(lambda c: root * (np.exp(c[0] * X[:, 0]) / (X[:, 2] + c[1]) - Y), [0.4, 8])
    free, no_basis = np.array([0, 5]), np.empty((0, 104))
    squares, _ = fit_constants(
        program, free, ROWS.sample, no_basis, pad(root * Y), new_room(2, 104), 50, 1e-9, np.inf
    )
    assert squares == pytest.approx(2 * best.cost)
    np.testing.assert_allclose(program["number"][free], best.x, rtol=1e-5)
