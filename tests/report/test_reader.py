"""What a reader does with a page, in Chromium and in Firefox."""

import base64
import csv
import io
import re
import subprocess

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from sureness.report import write
from tests.plots.saved import LONG_CLASSES, class_table, long_table
from tests.report import browsers

DESKTOP, PHONE = 1280, 390
SAID = "document.querySelector('.lit output').textContent"
CLEAR = "document.querySelector('.lit button')"
LINES = "document.querySelector('.lit').closest('figure').querySelector('.plot')"
LABELS = "[...document.querySelectorAll('figure h3')].map((title) => title.textContent)"


@pytest.fixture(scope="module", params=[browsers.chromium, browsers.firefox])
def browser(request):
    with request.param() as running:
        yield running


@pytest.fixture
def visit(browser, folder_of, tmp_path):
    def open_page(name, width=DESKTOP):
        source = folder_of(name) if isinstance(name, str) else name
        browser.open(write(source, tmp_path / "page.html"), width)

    return open_page


def count_after(browser, action):
    before = browser.value(SAID)
    action()
    browser.wait(f"{SAID} !== {before!r}")
    return int(said.split()[0]) if (said := browser.value(SAID)) else None


def rows_passing(block, frame):
    passes = np.ones(len(frame), dtype=bool)
    for asked in block.conditions:
        cells = frame[asked.column]
        if asked.categories is None:
            inside = cells.between(asked.low or -np.inf, asked.high or np.inf)
        else:
            inside = cells.isin(asked.categories) != asked.negated
        passes &= inside.where(cells.notna(), asked.missing).to_numpy(bool)
    return passes


def test_a_rule_lights_its_rows_by_mouse_and_by_keyboard(browser, visit, result_of):
    visit("blocks")
    drawn = class_table().iloc[result_of("blocks").subset]
    earlier, later, *rest = (rows_passing(block, drawn) for block in result_of("blocks").blocks)
    passing = earlier.sum(), (later & ~earlier).sum()
    first = "document.querySelector('.rules li')"
    assert count_after(browser, lambda: browser.click(first)) == passing[0]
    browser.value("document.querySelector('[data-rule]').focus()")
    browser.press("Tab")
    assert count_after(browser, lambda: browser.press("Enter")) == passing[1]
    pressed = "[...document.querySelectorAll('[aria-pressed=true]')].map((b) => b.dataset.rule)"
    assert browser.value(pressed) == ["1"]
    assert count_after(browser, lambda: browser.press("Space")) is None

    # With text selected, and the figure far below.
    otherwise = "document.querySelector('[data-rule=otherwise]')"
    browser.value(f"{otherwise}.closest('.card').style.paddingBottom = '2000px'")
    browser.value("getSelection().selectAllChildren(document.querySelector('h1'))")
    left = ~np.any([earlier, later, *rest], axis=0)
    assert count_after(browser, lambda: browser.click(otherwise)) == left.sum() > 0
    in_view = "(({{top, bottom}}) => top > -1 && bottom < innerHeight)({}.getBoundingClientRect())"
    browser.wait(in_view.format(LINES))
    browser.click(f"{CLEAR}.nextElementSibling")
    assert browser.value(in_view.format(otherwise))


def test_a_range_is_chosen_by_keyboard(browser, visit, result_of):
    visit("blocks")
    drawn = class_table().iloc[result_of("blocks").subset]
    menu = "document.querySelector('.stretch select')"
    _, *choices = browser.value(f"[...{menu}.options].map((option) => option.text)")

    def rows_of(choice):
        column, words = choice.split(": ", 1)
        if words == "(missing)":
            return drawn[column].isna().sum()
        if ends := re.fullmatch(r"(\S+) to (\S+)", words):
            return drawn[column].between(*(float(e.replace(",", "")) for e in ends.groups())).sum()
        return (drawn[column] == words).sum()

    browser.value(f"{menu}.focus()")
    assert count_after(browser, lambda: browser.press("ArrowDown")) == rows_of(choices[0])
    assert count_after(browser, lambda: browser.press("End")) == rows_of(choices[-1])
    place = next(at for at, choice in enumerate(choices) if choice.endswith("(missing)"))
    browser.value(f"{menu}.selectedIndex = {place}")
    assert count_after(browser, lambda: browser.press("ArrowDown")) == rows_of(choices[place])
    assert count_after(browser, lambda: browser.press("Home")) is None


def test_on_a_phone_a_brush_counts_undrawn_rows_and_tables_sort_and_download_as_text(
    browser, cli, visit, tmp_path, no_page
):
    table = long_table().drop(columns="machine").replace({LONG_CLASSES[0]: "=1+1"})
    table.to_csv(tmp_path / "data.csv", index=False)
    flags = "--model lda --strategy random --size 160 --json --out"
    kept = cli(f"select {flags}", tmp_path / "out", tmp_path / "data.csv").json["subset"]
    visit(tmp_path / "out", PHONE)
    assert browser.value(f"({browsers.FAULTS})()") == []
    areas = "[...document.querySelectorAll('.plot')].map((p) => ({...p._fullLayout._size}))"
    sizes = dict(zip(browser.value(LABELS), browser.value(areas), strict=True))
    (pca,) = (size for title, size in sizes.items() if "PCA" in title)
    assert min(pca["w"], pca["h"]) > 230  # no legend takes the figure

    assert np.round(browser.value(f"{LINES}.data[0].dimensions.at(-1).values")).sum() == 150
    names = browser.value(f"{LINES}.data[0].dimensions.map((axis) => axis.label)")
    axis = f"{LINES}.querySelectorAll('.axis-brush .background')[{names.index('Subset')}]"
    top_half = [browser.point(axis, down) for down in (0.48, 0.3, 0.03)]
    assert count_after(browser, lambda: browser.drag(*top_half)) == 160
    assert count_after(browser, lambda: browser.click(CLEAR)) is None
    assert not browser.value(f"{LINES}.data[0].dimensions.some((axis) => axis.constraintrange)")

    rows = "document.querySelector('.rows')"
    cells = f"[...{rows}.querySelectorAll('tbody tr')].map((row) => row.cells[0].textContent)"
    browser.click(f"{rows}.querySelector('th button')")
    assert browser.value(cells) == [str(position + 2) for position in kept]
    browser.press("Enter")
    assert browser.value(cells) == [str(position + 2) for position in reversed(kept)]
    stored = base64.b64decode(browser.value(f"{rows}.querySelector('a').href").partition(",")[2])
    _, *lines = csv.reader(io.StringIO(stored.decode("utf-8-sig")))
    assert [line[1] for line in lines] == list(table["class"][kept].replace({"=1+1": "'=1+1"}))
    assert "'=1+1" in {line[1] for line in lines}


def test_paper_has_every_figure_whole_and_every_fold_open(browser, visit, tmp_path):
    reader, painter = (browsers.program(t, "poppler-utils") for t in ("pdftotext", "pdftoppm"))
    visit("grow")
    # A patch of colour at each figure's right edge must reach the paper.
    browser.value(
        "document.querySelectorAll('.plot .svg-container').forEach((plot) => {"
        "const patch = plot.appendChild(document.createElement('div'));"
        "patch.style = `position: absolute; top: 60px; left: ${plot.offsetWidth - 14}px;"
        "border: 7px solid #f0f; z-index: 2000`})"
    )
    titles = browser.value(
        "[...document.querySelectorAll('h2, h3, details li .number')]"
        ".map((part) => part.textContent)"
    )
    figures = len(browser.value(LABELS))
    (paper := tmp_path / "page.pdf").write_bytes(browser.pdf())
    text = subprocess.check_output([reader, "-raw", paper, "-"], text=True)
    for title in titles:
        assert re.sub(r"\s", "", title).lower() in re.sub(r"\s", "", text).lower()
    subprocess.run([painter, "-r", "100", paper, tmp_path / "sheet"], check=True)
    assert sum(map(patches, tmp_path.glob("sheet*"))) == figures


def patches(sheet):
    red, green, blue = np.moveaxis(np.asarray(Image.open(sheet)), 2, 0)
    return ndimage.label((red > 240) & (green < 30) & (blue > 240))[1]
