"""What was pickled with the release loads, fits and predicts as it did."""

import pickle

import pytest

from tests.released import pickle_cases
from tests.released.comparing import assert_holds
from tests.released.recordings import RECORDED, read


@pytest.mark.parametrize("name", read("pickles"))
def test_a_pickle_predicts(name):
    content = (RECORDED / "pickles" / f"{name}.pickle").read_bytes()
    unpickled = pickle.loads(content)  # noqa: S301
    assert_holds(pickle_cases.output(name, unpickled), read("pickles")[name], f"pickles/{name}")
