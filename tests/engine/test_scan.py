import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sureness import Budget, InputError
from sureness._engine import scan
from sureness._engine.scan import schedule


def oracle(passing, asked=None):
    def verdicts(sizes):
        for size in sizes.tolist():
            if asked is not None:
                asked.append(size)
            yield size, passing(size)

    return verdicts


@given(st.integers(1, 5000), st.integers(1, 5001), st.booleans())
def test_bisection_is_exact_and_quick_on_a_steady_curve(pool, need, removing):
    sizes, asked = np.arange(1, pool + 1), []
    found = scan.bisect(oracle(lambda size: size >= need, asked), sizes, 1, removing)
    assert found == (need if need <= pool else None)
    assert len(set(asked)) == len(asked) <= 2 * np.log2(pool) + 4


@given(st.lists(st.booleans(), min_size=1, max_size=60), st.integers(1, 3), st.booleans())
def test_bisection_confirms_its_answer_on_any_curve(marks, patience, removing):
    found = scan.bisect(
        oracle(lambda size: marks[size - 1]), np.arange(len(marks)) + 1, patience, removing
    )
    found = found and found - 1
    streak = 1 if removing else patience

    def holds(index):
        return index + 1 >= streak and all(marks[index + 1 - streak : index + 1])

    if found is None:
        assert not holds(len(marks) - 1)
    else:
        assert holds(found)
        assert not holds(found - 1)
        assert not holds(found - 2)


@pytest.mark.parametrize(
    ("step", "min_rows", "removing", "sizes"),
    [
        (10, None, False, [10, 20, 30, 35]),
        (10, None, True, [5, 15, 25, 35]),
        (10, 12, False, [12, 22, 32, 35]),
        (10, 12, True, [12, 15, 25, 35]),
        (10, 15, True, [15, 25, 35]),
        (0.4, None, False, [14, 28, 35]),
        (99, None, False, [35]),
        (None, 1.0, True, [35]),
    ],
)
def test_schedules(step, min_rows, removing, sizes):
    assert list(schedule(35, step, min_rows, 2, removing)) == sizes


@given(st.integers(3, 10**7))
def test_the_default_step_is_a_hundredth_and_resolves_a_tenth(pool):
    sizes = schedule(pool, None, None, 3, False)
    steps = np.diff(sizes)
    assert (sizes[0], sizes[-1]) == (3, pool)
    assert (steps >= 1).all()
    assert (steps <= np.maximum(1, np.minimum(sizes[:-1] / 10, round(pool / 100)))).all()
    assert len(sizes) < 250


def test_budgets_from_text():
    assert Budget.of("1.5 h,20 fits,2kB") == Budget(fits=20, seconds=5400, model_bytes=2000)
    assert Budget.of("90") == Budget.of(90) == Budget(seconds=90)


@given(st.text("0123456789., smhbfitk-e", max_size=12))
def test_any_budget_text_is_read_or_refused(text):
    try:
        budget = Budget.of(text)
    except InputError as error:
        assert "budget" in str(error)
    else:
        assert budget != Budget()
