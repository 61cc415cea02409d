"""One seed gives what it gave in the release."""

from functools import partial

import pytest

from sureness.gp.settings import EvolutionSettings
from tests.released import command_cases, estimator_cases, library_cases, page_cases
from tests.released.comparing import assert_holds
from tests.released.outputs import of_result, quietly
from tests.released.recordings import read

# These make a plan, as they do by default, to show that it leaves the paper's figures alone. The
# other studies go without, to save time.
WITH_A_PLAN = {
    "measure-defaults",
    "measure-knn-remove",
    "measure-tree-bisect",
    "measure-file-order",
    "measure-groups",
    "measure-weighted-test",
    "measure-splitter",
    "measure-auto-splits",
    "measure-function-target",
    "measure-observe",
    "measure-iterations",
    "compare-classes",
    "measure-regression",
}


@pytest.fixture(autouse=True)
def plain_search(monkeypatch):
    """The release bred as `search="plain"` does, which the recorded calls couldn't ask for."""
    monkeypatch.setattr(EvolutionSettings, "fitted", False)


def flags_of_the_release(name, without_plan):
    return "--assurance none" * without_plan + "--all" * (name == "blocks-defaults")


def is_a_study(name):
    return name.startswith(("measure", "compar"))


def skips_the_plan(name):
    return is_a_study(name) and name not in WITH_A_PLAN


@pytest.mark.parametrize("name", read("library"))
def test_library(name):
    options = {"assurance": None} if skips_the_plan(name) else {}
    now = of_result(quietly(partial(library_cases.CASES[name], **options)))
    assert_holds(now, read("library")[name], f"library/{name}")


@pytest.mark.parametrize("name", read("estimators"))
def test_estimator(name):
    assert_holds(estimator_cases.output(name), read("estimators")[name], f"estimators/{name}")


@pytest.mark.parametrize("name", read("json"))
def test_command_json(name):
    now = command_cases.json_output(name, flags_of_the_release(name, skips_the_plan(name)))
    assert_holds(now, read("json")[name], f"json/{name}")


@pytest.mark.parametrize("name", read("printed"))
def test_command_text(name):
    # A plan changes the words on purpose. Without one, they are the release's.
    now = command_cases.printed_output(name, flags_of_the_release(name, is_a_study(name)))
    assert_holds(now, read("printed")[name], f"printed/{name}")


@pytest.mark.parametrize("kind", read("pages"))
def test_page_and_figures(kind):
    options = {"assurance": None} if is_a_study(kind) else {}
    assert_holds(page_cases.output(kind, **options), read("pages")[kind], f"pages/{kind}")
