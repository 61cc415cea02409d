"""The command line's defaults are the library's, and its help says what they are."""

import inspect
import re
from dataclasses import fields

import pytest

import sureness
from sureness._cli import blocks, estimate, evolve, forecast, measure, select, suggest
from sureness._cli.flags import Flags
from sureness._io.encoding import make_preprocessor
from sureness.gp import SymbolicRegressor
from sureness.hyperblocks import HyperblockClassifier

CALLED = {
    measure.measure: [sureness.measure, make_preprocessor],
    forecast.forecast: [sureness.forecast, sureness.extrapolate, make_preprocessor],
    select.select: [sureness.select, make_preprocessor],
    suggest.suggest: [sureness.suggest, make_preprocessor],
    estimate.estimate: [sureness.estimate],
    evolve.evolve: [sureness.gp.evolve, sureness.gp.sweep, SymbolicRegressor],
    blocks.blocks: [HyperblockClassifier, sureness.measure],
}
# A command repeats itself and uses the machine, where a call does neither unasked.
OWN_DEFAULTS = {"random_state", "n_jobs", "resume"}
NOT_KEYWORDS = {"json", "keep_rows", "out", "row_values", "model", "param", "recall", "cluster"}
NOT_KEYWORDS |= {"grow", "max_blocks", "min_purity", "check", "details"}
NOT_KEYWORDS |= {"curve", "answers", "given_at_random", "skip_word"}
# The help of these says in other words what they default to.
EXPLAINED = {"target", "at", "curves", "drop", "keep", "categorical", "numeric", "text", "images"}


def groups_of(verb):
    kinds = (parameter.annotation for parameter in inspect.signature(verb).parameters.values())
    return [kind for kind in kinds if isinstance(kind, type) and issubclass(kind, Flags)]


def spelled(default):
    if isinstance(default, bool):
        return "yes" if default else "no"
    if isinstance(default, tuple):
        return " ".join(map(str, default))
    return f"{default:g}" if isinstance(default, float) else str(default)


@pytest.mark.parametrize("verb", CALLED, ids=lambda verb: verb.__name__)
def test_a_flag_leaves_its_default_to_the_library_and_names_it(verb):
    defaults = {}
    for function in reversed([*CALLED[verb], sureness.read_table]):
        defaults |= {n: p.default for n, p in inspect.signature(function).parameters.items()}
    for group in groups_of(verb):
        assert group().keywords().keys() <= OWN_DEFAULTS | NOT_KEYWORDS
        for member in fields(group):
            keyword = member.metadata["keyword"] or member.name
            if keyword in NOT_KEYWORDS | OWN_DEFAULTS:
                continue
            default = defaults[keyword]
            if member.metadata["switch"]:  # it has no --no- form, so only off can be the default
                assert not default, member.name
            elif default is not None and keyword not in EXPLAINED:
                stated = re.escape(f"Default: {spelled(default)}") + r"[.,](?!\d)"
                assert re.search(stated, member.metadata["about"]["help"]), member.name


def test_every_parameter_of_the_gp_estimators_has_a_flag():
    flags = {f.metadata["keyword"] or f.name for f in fields(evolve.BreedingFlags)}
    assert flags == SymbolicRegressor().get_params().keys() - {"random_state"}
