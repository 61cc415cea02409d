"""Every result has a public class, and comes back whole from its folder."""

import json
from dataclasses import fields, is_dataclass

import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.display import display
from IPython.utils.capture import capture_output
from traitlets.config import Config

import sureness
from tests.contract.tables import plants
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


def parts_of(value):
    if is_dataclass(value):
        yield value
        for field in fields(value):
            yield from parts_of(getattr(value, field.name))
    elif isinstance(value, tuple):
        for item in value[:2]:
            yield from parts_of(item)


@each_verb()
def test_no_part_of_a_result_prints_an_array(verb, usual):
    assert [type(part) for part in parts_of(usual(verb)) if "array(" in repr(part)] == []


@pytest.fixture
def in_a_notebook(monkeypatch, tmp_path):
    monkeypatch.setattr("plotly.io.renderers.default", "plotly_mimetype")
    config = Config({"HistoryManager": {"enabled": False}})
    InteractiveShell.instance(config=config, ipython_dir=str(tmp_path), user_ns={})

    def shown(thing):
        with capture_output() as cell:
            display(thing)
        return [output.data for output in cell.outputs]

    yield shown
    InteractiveShell.instance().restore_sys_module_state()
    InteractiveShell.clear_instance()


@each_verb()
def test_a_notebook_shows_the_sentence_and_the_main_chart(verb, usual, in_a_notebook):
    words, chart = in_a_notebook(result := usual(verb))
    assert (words["text/html"], words["text/plain"]) == (result._repr_html_(), repr(result))
    assert len(chart["application/vnd.plotly.v1+json"]["data"]) == len(result.plot().data)


def test_a_notebook_shows_a_campaign_s_answer_and_its_chart_once_there_is_one(in_a_notebook):
    X, y = plants()
    campaign = sureness.Campaign(X)
    rows = campaign.ask(60)
    (words,) = in_a_notebook(campaign)
    assert "Label the next 60 rows" in words["text/html"]
    campaign.tell(rows, y.iloc[rows])
    assert "application/vnd.plotly.v1+json" in in_a_notebook(campaign)[1]
