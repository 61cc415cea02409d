"""The command line's defaults are the library's, and its help says what they are."""

import inspect
import re
from dataclasses import fields

import pytest

import sureness
from sureness._cli import (
    blocks,
    estimate,
    evolve,
    forecast,
    measure,
    predict,
    select,
    suggest,
    verify,
)
from sureness._cli.flags import Flags
from sureness._io.encoding import make_preprocessor
from sureness._predict.api import predict as predict_in_python
from sureness.gp import SymbolicRegressor
from sureness.hyperblocks import HyperblockClassifier

CALLED = {
    measure.measure: [sureness.measure, make_preprocessor],
    forecast.forecast: [sureness.forecast, sureness.extrapolate, make_preprocessor],
    select.select: [sureness.select, make_preprocessor],
    suggest.suggest: [sureness.suggest, make_preprocessor],
    verify.verify: [sureness.verify],
    estimate.estimate: [sureness.estimate],
    evolve.evolve: [sureness.gp.evolve, sureness.gp.sweep, SymbolicRegressor],
    blocks.blocks: [HyperblockClassifier, sureness.measure],
    predict.predict: [predict_in_python, make_preprocessor],
}
# A call starts no workers unasked, as in scikit-learn. Their number changes no answer.
WORKERS = "n_jobs"


def groups_of(verb):
    kinds = (parameter.annotation for parameter in inspect.signature(verb).parameters.values())
    return [kind for kind in kinds if isinstance(kind, type) and issubclass(kind, Flags)]


def spelled(default):
    if isinstance(default, bool):
        return "yes" if default else "no"
    if isinstance(default, tuple):
        return " ".join(map(str, default))
    return f"{default:g}" if isinstance(default, float) else str(default)


def defaults_of(*functions):
    """Where several functions have a parameter, the first one's default counts."""
    parameters = (inspect.signature(each).parameters.items() for each in reversed(functions))
    return {name: parameter.default for each in parameters for name, parameter in each}


@pytest.mark.parametrize("verb", CALLED, ids=lambda verb: verb.__name__)
def test_a_flag_has_the_default_of_its_keyword_and_names_it(verb):
    defaults = defaults_of(*CALLED[verb], sureness.read_table)
    for member in (member for group in groups_of(verb) for member in fields(group)):
        keyword = member.metadata["keyword"] or member.name
        if keyword == WORKERS or keyword not in defaults:
            continue
        default = defaults[keyword]
        assert member.default in (None, default), member.name
        if member.metadata["switch"]:  # it has no --no- form, so only off can be the default
            assert not default, member.name
        elif default not in (None, ()):
            stated = re.escape(f"Default: {spelled(default)}") + r"[.,](?!\d)"
            assert re.search(stated, member.metadata["about"]["help"]), member.name


@pytest.mark.parametrize(
    ("command", "called", "public"),
    [
        ("measure iris", "_measure.api.compare", sureness.measure),
        ("forecast iris", "_forecast.api.forecast", sureness.forecast),
        ("select iris", "_select.api.select", sureness.select),
        ("estimate iris", "entropy.api.estimate", sureness.estimate),
        ("evolve iris", "gp.evolve", sureness.gp.evolve),
        ("evolve iris --sweep auto", "gp.sweep", sureness.gp.sweep),
        ("blocks iris", "hyperblocks.find_blocks", sureness.hyperblocks.find_blocks),
        ("predict folder iris", "_predict.api.predict", predict_in_python),
    ],
    ids=lambda value: value if isinstance(value, str) and " " in value else "",
)
def test_a_bare_command_adds_nothing_to_the_call(command, called, public, cli, monkeypatch):
    passed = []

    def record(*_, **keywords):
        passed.append(keywords)
        raise sureness.InputError("Far enough.")

    monkeypatch.setattr(f"sureness.{called}", record)
    assert "Far enough" in cli(command).err
    of_the_table = {field.name for field in fields(sureness.Table)} | {"preprocess"}
    settings = {k: v for k, v in passed[0].items() if k not in {*of_the_table, WORKERS}}
    assert settings.items() <= defaults_of(public).items()


def test_a_bare_call_gives_the_answer_of_the_bare_command(cli):
    table = sureness.read_table("iris")
    called, printed = sureness.hyperblocks.find_blocks(table.X, table.y), cli("blocks iris --json")
    assert (called.seed, called.pruned) == (0, True)
    assert called.to_dict()["blocks"] == printed.json["blocks"]


def test_a_budget_alone_ends_an_evolution(cli):
    table = sureness.read_table("wine")
    options = {"population_size": 10, "max_evaluations": 2e6}
    called = sureness.gp.evolve(table.X, table.y, **options)
    printed = cli("evolve wine --population-size 10 --max-evaluations 2e6 --json").json
    assert len(called.history.generation) > SymbolicRegressor().generations
    assert called.history.generation.tolist() == printed["history"]["generation"]


def test_every_parameter_of_the_gp_estimators_has_a_flag():
    flags = {f.metadata["keyword"] or f.name for f in fields(evolve.BreedingFlags)}
    assert flags == SymbolicRegressor().get_params().keys() - {"random_state"}
