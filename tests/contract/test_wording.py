"""Advice names keywords in Python, flags in the terminal, and neither on a page."""

import re
import warnings
from pathlib import Path

import numpy as np
import pytest

import sureness
from tests.contract.pages import sentences
from tests.contract.tables import ROWS, plants, write_csv
from tests.contract.verbs import each_verb

FLAG, KEYWORD = re.compile(r"--[a-z][a-z-]*"), re.compile(r"\b[a-z_]+=\S*")
GLOSSARY = Path(__file__).parents[2] / "docs" / "glossary.md"
OTHER_WORDS = re.compile(
    r"(?i)\b(?:odds|coin toss|reliabl[ey]|% confidence|each try|tries|trainings|guessing|held.out"
    r"|samples|examples|instances|observations|data points)\b"
)
# The option that a verb advises for `awkward` data, where it advises one.
ADVISED = dict.fromkeys(["measure", "compare", "forecast", "select"], "scoring")
ADVISED["find_blocks"] = "purity"


def awkward():
    """Guessing meets the target, and identical rows have different labels."""
    X, y = plants()
    y[:] = np.where(np.arange(ROWS) % 10 == 0, "no", "yes")
    return X.iloc[np.arange(ROWS) // 5].reset_index(drop=True), y


@each_verb()
def test_python_names_keywords(verb):
    with warnings.catch_warnings(record=True, action="always") as caught:
        result = verb(*awkward(), **{"target": 0.8} if verb.name == "forecast" else {})
    issued = [str(warning.message) for warning in caught]
    assert FLAG.findall(" ".join([*issued, *result.warnings, repr(result)])) == []
    if verb.name in ADVISED:
        assert f"{ADVISED[verb.name]}=" in " ".join(result.warnings)
        assert f"{ADVISED[verb.name]}=" in " ".join(issued)


@each_verb()
def test_the_terminal_names_flags_and_its_page_names_nothing(verb, cli, tmp_path):
    file = write_csv(tmp_path / "awkward.csv", *awkward())
    target = ["--target", 0.8] * (verb.name == "forecast")
    outcome = cli("", *verb.arguments(file, "--out", tmp_path / "out", *target))
    assert outcome.code == 0
    assert "--label" in outcome.out
    assert KEYWORD.findall(outcome.out + outcome.err) == []
    page = sentences((tmp_path / "out" / "report.html").read_text(encoding="utf-8"))
    assert "thrives" in page
    assert FLAG.findall(page) + KEYWORD.findall(page) == []
    if verb.name in ADVISED:
        assert f"--{ADVISED[verb.name]}" in outcome.err
        assert re.search("constant guess|identical rows", page)  # the warning, without its advice


def test_the_reader_names_keywords_in_python(tmp_path):
    X, y = plants()
    file = write_csv(tmp_path / "plants.csv", X.assign(id=[f"P{n}" for n in range(ROWS)]), y)
    table = sureness.read_table(file)
    said = " ".join(map(str, [*table.notes, *table.warnings]))
    assert "label=" in said
    assert FLAG.findall(said) == []


@pytest.mark.parametrize("options", [{"label": "colour"}, {"task": "ranking"}, {"header": -1}])
def test_the_readers_errors_name_keywords_in_python(options, plants_csv):
    [(name, value)] = options.items()
    with pytest.raises(sureness.InputError, match=f"{name}.*{value}|{value}") as refusal:
        sureness.read_table(plants_csv, **options)
    assert FLAG.findall(str(refusal.value)) == []


@each_verb()
def test_every_answer_keeps_to_the_glossary(verb, usual):
    said = sentences(sureness.report.render(result := usual(verb)))
    said += result.summary("terminal").text(details=True)
    said += " ".join(trace.name or "" for trace in result.plot().data)
    assert OTHER_WORDS.findall(said) == []
    assert "Cost" not in said  # nothing here has a price
    if verdict := result.summary().verdict:
        assert f"`{verdict}`" in GLOSSARY.read_text(encoding="utf-8")
