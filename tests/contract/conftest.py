import warnings
from functools import cache

import pytest

import sureness
from tests.contract.models import Counted
from tests.contract.tables import plants, write_csv
from tests.contract.verbs import BY_NAME

pytest.register_assert_rewrite("tests.contract.truth")


@pytest.fixture(autouse=True)
def quiet_and_uncounted():
    """Tiny data draws warnings. The tests about them record their own."""
    Counted.reset()
    with warnings.catch_warnings(action="ignore", category=sureness.SurenessWarning):
        yield


@pytest.fixture(scope="session")
def usual():
    """`usual(verb)` is its result for the plants in pandas, on one job."""
    run = cache(lambda name: BY_NAME[name](*plants()))
    return lambda verb: run(verb.name)


@pytest.fixture(scope="session")
def plants_csv(tmp_path_factory):
    return write_csv(tmp_path_factory.mktemp("data") / "plants.csv", *plants())
