"""Every result has a public class, and comes back whole from its folder."""

import json

import pytest

import sureness
from tests.contract.verbs import each_verb


@each_verb()
def test_the_class_of_a_result_is_public(verb, usual):
    assert type(usual(verb)) is getattr(sureness, verb.result_class)
    assert isinstance(usual(verb), sureness.Result)
    assert {verb.result_class, "Result"} <= set(sureness.__all__)


@each_verb()
def test_a_loaded_result_is_the_saved_one(verb, usual, tmp_path):
    result = usual(verb)
    loaded = sureness.load(result.save(tmp_path / "saved"))
    assert type(loaded) is type(result)
    assert loaded.to_dict() == result.to_dict()
    assert loaded.summary() == result.summary()
    assert repr(loaded) == repr(result)
    assert loaded.to_frame().equals(result.to_frame())
    same_page = sureness.report.render(loaded) == sureness.report.render(result)
    assert same_page  # by name, or pytest would compare megabytes letter by letter


@each_verb()
def test_a_result_is_strict_json(verb, usual):
    data = usual(verb).to_dict()
    assert json.loads(json.dumps(data, allow_nan=False)) == data


@each_verb()
def test_saving_never_writes_over_a_file(verb, usual, tmp_path):
    (tmp_path / "result.json").write_text("mine")
    with pytest.raises(sureness.InputError, match=r"result\.json"):
        usual(verb).save(tmp_path)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"result.json": "mine"}
