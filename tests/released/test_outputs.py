"""One seed gives what it gave in the release."""

import pytest

from tests.released import command_cases, estimator_cases, library_cases, page_cases
from tests.released.comparing import assert_holds
from tests.released.outputs import of_result, quietly
from tests.released.recordings import read


@pytest.mark.parametrize("name", read("library"))
def test_library(name):
    now = of_result(quietly(library_cases.CASES[name]))
    assert_holds(now, read("library")[name], f"library/{name}")


@pytest.mark.parametrize("name", read("estimators"))
def test_estimator(name):
    assert_holds(estimator_cases.output(name), read("estimators")[name], f"estimators/{name}")


@pytest.mark.parametrize("name", read("json"))
def test_command_json(name):
    assert_holds(command_cases.json_output(name), read("json")[name], f"json/{name}")


@pytest.mark.parametrize("name", read("printed"))
def test_command_text(name):
    assert_holds(command_cases.printed_output(name), read("printed")[name], f"printed/{name}")


@pytest.mark.parametrize("kind", read("pages"))
def test_page_and_figures(kind):
    assert_holds(page_cases.output(kind), read("pages")[kind], f"pages/{kind}")
