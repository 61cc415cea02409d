"""The page's text: its order, its size, and what it leaves out."""

import html
import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import GaussianNB

import sureness
from sureness import ComparisonResult, InputError
from sureness._core.notices import Notice
from sureness._engine.fit_notices import failed_fits
from sureness._engine.runs import RunCurve
from sureness.report import render, write
from tests.plots.saved import CATEGORIES, COMMANDS, FILE, class_table, number_table

pytestmark = pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")


def words_of(page):
    body = page[page.index("<body>") : page.index("</footer>")]
    return html.unescape(re.sub("<[^>]*>", "", body))


def figures_of(page):
    start = page.index('id="figures">') + len('id="figures">')
    return json.loads(page[start : page.index("</script>", start)])


def all_of(page):
    """Return the words and the figures' data, without any escaping."""
    return words_of(page) + html.unescape(json.dumps(figures_of(page)))


@pytest.mark.parametrize("name", COMMANDS)
def test_the_answer_comes_first_and_the_command_last(name, folder_of, result_of):
    result, words = result_of(name), words_of((folder_of(name) / "report.html").read_text("utf-8"))
    summary = result.summary("page")
    caveats = (*(notice.words("page") for notice in result.warning_notices[:1]), *summary.notes)
    figure = html.unescape(result.plot().layout.title.text)
    parts = (
        FILE,
        summary.headline,
        *caveats,
        figure,
        "How the data was read",
        *(notice.words("page") for notice in result.reading_notices),
        result.command,
    )
    for part in parts:
        assert part in words
        words = words.partition(part)[2]


@pytest.mark.parametrize("name", COMMANDS)
def test_no_cell_is_left_in_a_page_for_sharing(name, result_of):
    table = (class_table if "{classes}" in COMMANDS[name] else number_table)()
    numbers = table.select_dtypes("number").stack().dropna()
    cells = [*CATEGORIES, *map(str, numbers)]
    shared = all_of(render(result_of(name), row_values=False))
    assert [cell for cell in cells if cell in shared] == []
    assert "Row values are left out" in shared
    assert not re.search('parcoords|Component 1|Training rows", "hovertemplate', shared)
    if name not in ("forecast", "estimate", "estimate-numbers", "sweep"):
        whole = all_of(render(result_of(name)))
        assert any(cell in whole for cell in cells)


@pytest.mark.parametrize("name", ["select-numbers", "estimate-numbers"])
def test_a_rounded_least_or_greatest_label_is_left_out_too(name, result_of):
    result = result_of(name)
    labels = number_table().iloc[getattr(result, "pool", slice(None)), -1]
    ends = re.compile(rf"\b({labels.min():.4g}|{labels.max():.4g})(\.\d+)? to ")
    assert ends.search(all_of(render(result)))
    assert not ends.search(all_of(render(result, row_values=False)))


def test_cells_quoted_by_the_reader_are_left_out(cli, tmp_path):
    table = class_table().astype(object)
    table.iloc[3, 0], table.iloc[5, 1], table.iloc[7, 3] = "Ann's secret", "4,321", "<SCRIPT>"
    table.insert(0, "mail", [f"person{i}@example.org" for i in range(len(table))])
    table.to_csv(tmp_path / "data.csv", index=False)
    assert cli("blocks", tmp_path / "data.csv", "--out", tmp_path / "out").code == 0
    result = sureness.load(tmp_path / "out")
    whole, shared = (words_of(render(result, row_values=keep)) for keep in (True, False))
    for secret in ("secret", "person0@", "4,321"):
        assert secret in whole
        assert secret not in shared
    assert "4321" not in shared
    assert "Column 'mail'" in shared


def test_an_estimators_message_is_hidden(result_of):
    notice = failed_fits("2 runs", "", ["ValueError: unknown categories [Smith]"])
    shared = words_of(render(result_of("measure")._warned([notice]), row_values=False))
    assert "on the smallest subsets. One error was [hidden]" in shared
    assert "Smith" not in shared


def test_a_frames_index_is_left_out(iris):
    X, y = iris
    X = pd.DataFrame(X, index=[f"patient{i}" for i in range(len(X))])
    y = np.where(np.arange(len(y)) % 15, y, (y + 1) % 3)
    selected = sureness.select(GaussianNB(), X, y, strategy="random", random_state=0)
    growth = sureness.measure(
        sureness.hyperblocks.HyperblockClassifier(),
        X,
        y,
        target=0.75,
        min_rows=3,
        step=3,
        patience=3,
        splits=1,
        runs=1,
        random_state=1,
        assurance=None,
        observe=sureness.hyperblocks.record_growth,
    )
    grown = sureness.hyperblocks.find_blocks(X, y, growth=growth)
    for result in (selected, grown):
        assert "patient" in all_of(render(result))
        assert "patient" not in all_of(render(result, row_values=False))


def test_a_page_stays_under_10_mb_and_owns_up_to_sampling():
    rng = np.random.default_rng(0)
    X = rng.random((6000, 121))
    one = sureness.measure(
        Ridge(), X, X[:, 0] + X[:, 1], target=0.5, step=1500, splits=1, runs=1, assurance=None
    )
    sizes, scores = np.arange(1, 301), np.sort(rng.random(300))
    curve = RunCurve(sizes=sizes, test=scores, train=scores, seconds=scores)
    runs = tuple(replace(one.runs[0], number=n, curve=curve) for n in range(200))
    models = tuple(replace(one, model=f"model {n}", runs=runs) for n in range(11))
    page = render(ComparisonResult(data=one.data, sample=one.sample, models=models))
    assert len(page.encode()) < 7e6
    words = words_of(page)
    assert "Rows are sampled for drawing: 150 of the" in words
    assert "of 200 runs are sampled for drawing" in words


def test_long_lists_are_folded_but_whole(result_of):
    warnings = tuple(f"Warning number {n}." for n in range(9))
    page = render(result_of("estimate")._warned(Notice("test", text) for text in warnings))
    opened, folded = page.split("<summary>5 more warnings</summary>")
    assert [warning in opened for warning in warnings] == [True] * 4 + [False] * 5
    assert all(warning in folded for warning in warnings[4:])


def test_an_impure_rule_never_reads_as_pure(result_of):
    result = result_of("blocks")
    blocks = tuple(replace(block, purity=0.99999) for block in result.blocks)
    words = words_of(render(replace(result, blocks=blocks)))
    assert words.count("99.9% pure") == len(blocks)
    assert all(block.rule in words for block in blocks)


def test_very_long_rules_are_not_all_listed(result_of):
    result = result_of("blocks")
    long = replace(result.blocks[0], conditions=result.blocks[0].conditions[:1] * 9000)
    words = words_of(render(replace(result, blocks=(long,) * 30, sample=None)))
    assert "These are the first 2. The folder's blocks.csv has all 30." in words


def test_a_clinical_size_has_its_own_criteria_and_no_entropy():
    words = words_of(render(sureness.estimate(np.arange(400) % 4 == 0, parameters=9, r2=0.3)))
    assert "The rows that each criterion asks for" in words
    assert "entropy" not in words


def test_control_characters_are_spelled_out():
    words = all_of(render(sureness.estimate(["a\x1b[2J", "b\u202e", "b\u202e"])))
    assert r"a\x1b[2J" in words
    assert r"b\u202e" in words
    assert not {"\x1b", "\u202e"} & set(words)


def test_write_needs_a_result_and_a_place(result_of, tmp_path):
    with pytest.raises(InputError, match="path must name the file"):
        write(result_of("estimate"))
    with pytest.raises(InputError, match="got dict"):
        write({}, tmp_path / "page.html")
    assert write(result_of("estimate"), tmp_path / "new" / "page.html").is_file()


def test_a_study_that_was_interrupted_at_once_still_has_a_page(result_of):
    result = replace(result_of("measure"), runs=(), plan=None, interrupted=True)
    assert "Interrupted" in words_of(render(result))
    assert len(render(result, row_values=False)) < 100_000  # without figures, no Plotly
