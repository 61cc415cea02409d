"""Every kind of report, opened from a local file in headless Chromium."""

import re
from dataclasses import replace

import numpy as np
import pytest

from sureness._core.notices import Notice
from sureness.report import write
from tests.plots.saved import CATEGORIES, CLASSES, COLUMNS, LABEL, LONG_CLASSES
from tests.report.browsers import FAULTS, chromium

DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 844}
PAPER = {"width": 718, "height": 1047}  # A4, inside the margins

RESIZED = """() => [...document.querySelectorAll(".plot")].every(
  (plot) => Math.abs(plot._fullLayout.width - plot.clientWidth) < 2
)"""
FIGURE_TEXTS = """() => [...document.querySelectorAll(".plot text")].map((t) => t.textContent)"""
# This canvas has the rows that a brush keeps.
LIT_PIXELS = """(plot) => {
  const lines = plot.querySelector(".gl-canvas-focus");
  const pen = new OffscreenCanvas(lines.width, lines.height).getContext("2d");
  pen.drawImage(lines, 0, 0);
  const { data } = pen.getImageData(0, 0, lines.width, lines.height);
  return data.filter((value, i) => i % 4 === 3 && value > 0).length;
}"""


def brushed_parts(plot):
    """Return the ends of the first axis's brushes, from 0 at its foot to 1 at its head."""
    axis = plot.evaluate("(plot) => plot.data[0].dimensions[0]")
    low, high = axis["range"]
    return (np.ravel(axis["constraintrange"]) - low) / (high - low)


@pytest.fixture(scope="module")
def tab():
    with chromium() as browser:
        yield browser.tab


@pytest.fixture
def opened(tab, folder_of, tmp_path):
    """Open a report, and fail the test if it then logs an error or asks for any other file."""
    errors, requests, own = [], [], []
    listeners = {
        "console": lambda message: message.type == "error" and errors.append(message.text),
        "pageerror": lambda error: errors.append(error.message),
        "request": lambda request: requests.append(request.url),
    }

    def open_report(name, screen, row_values=True):
        source = folder_of(name) if isinstance(name, str) else name
        own.append(write(source, tmp_path / "page.html", row_values=row_values).as_uri())
        tab.set_viewport_size(screen)
        tab.goto(own[-1])
        tab.wait_for_selector("body.drawn")
        assert tab.evaluate(FAULTS) == []
        assert tab.locator("script").count() == 3
        return {text.strip() for text in tab.evaluate(FIGURE_TEXTS)}

    for event, listener in listeners.items():
        tab.on(event, listener)
    yield open_report
    tab.emulate_media(media="screen")
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert errors == []
    assert requests == own


# Parallel coordinates are slow without a GPU, so few of these have them.
@pytest.mark.parametrize(
    ("name", "row_values", "shown"),
    [
        ("measure", False, {"Crossing", "Target 0.900"}),
        ("comparison", False, {"lda", "naive-bayes"}),
        ("forecast", True, {"90% interval"}),
        ("evolve", True, {COLUMNS[0], LABEL}),
        ("sweep", True, {"4 cases", "12 cases"}),
        ("long-select", True, set(LONG_CLASSES)),
        ("long-blocks", True, set(LONG_CLASSES)),
        ("long-estimate", True, set(LONG_CLASSES)),
        ("clinical", True, {"The overall risk is known within 0.05"}),
        ("parts", True, {"Target 0.700"}),
        ("spend", True, {"Training rows (log scale)"}),
        ("verify", True, set(LONG_CLASSES)),
        ("labellers", True, set(LONG_CLASSES)),
        ("labels", True, {"People"}),
    ],
)
def test_nothing_is_cut_on_a_desktop_on_paper_or_on_a_phone(opened, tab, name, row_values, shown):
    assert shown <= opened(name, DESKTOP, row_values)
    tab.evaluate("dispatchEvent(new Event('beforeprint'))")  # which opens every fold
    tab.emulate_media(media="print")
    tab.set_viewport_size(PAPER)
    assert tab.evaluate(FAULTS) == []
    tab.emulate_media(media="screen")
    tab.set_viewport_size(PHONE)
    tab.wait_for_function(RESIZED)
    assert tab.evaluate(FAULTS) == []


@pytest.mark.parametrize("screen", [DESKTOP, PHONE])
def test_a_long_headline_leaves_the_first_screen_its_warning_and_next_step(
    opened, tab, result_of, monkeypatch, screen
):
    result = replace(result_of("measure"), runs=(), plan=None, interrupted=True)
    result = result._warned([Notice("test", "The rows drift. " * 8)])
    headline = " ".join(
        f"Sentence {n} says at some length what to do and how far to trust it." for n in range(40)
    )
    words = {"verdict": "cannot-tell", "next_step": "Fill in <b>to-label.csv</b>. " * 4}
    summary = replace(result.summary("page"), headline=headline, **words)
    monkeypatch.setattr(type(result), "summary", lambda *_: summary)
    opened(result, screen, row_values=False)
    for part, text in (
        (".verdict", "cannot-tell"),
        (".next", "<b>to-label.csv</b>"),
        (".warnings", "The rows drift"),
    ):
        box = tab.locator(part).filter(has_text=text).bounding_box()
        assert box["y"] + box["height"] < screen["height"]
    assert " ".join(tab.locator("h1, .rest").all_text_contents()) == headline


def test_a_long_table_is_folded_until_enter_opens_it(opened, tab, result_of, monkeypatch):
    result = replace(result_of("measure"), runs=(), plan=None, interrupted=True)
    table = (("Class", "Rows"), *((f"class {n}", "40") for n in range(77)))
    summary = replace(result.summary("page"), table=table)
    monkeypatch.setattr(type(result), "summary", lambda *_: summary)
    opened(result, PHONE, row_values=False)
    assert tab.locator("tbody tr:visible").count() == 12
    tab.get_by_text("All 77 lines").press("Enter")
    assert tab.locator("tbody tr:visible").count() == 77


def test_names_show_as_typed_and_an_axis_can_be_brushed(opened, tab, result_of):
    assert {*COLUMNS, LABEL, *CLASSES, *CATEGORIES} <= opened("grow", DESKTOP)
    plot, block = tab.locator(".plot").first, result_of("grow").blocks[0]
    assert tab.locator(".rules b").first.inner_text() == block.label

    assert plot.locator(".shapelayer path").count() == 2 * len(CLASSES)
    tab.locator("[data-rule]").first.click()
    tab.wait_for_function("(p) => p.layout.shapes.length === 2", arg=plot.element_handle())

    axis = plot.locator(".axis-brush .background").first
    axis.evaluate("(axis) => axis.scrollIntoView({block: 'center'})")
    box, before = axis.bounding_box(), plot.evaluate(LIT_PIXELS)

    def down(share):
        return {"x": box["x"] + box["width"] / 2, "y": box["y"] + share * box["height"]}

    tab.mouse.move(**down(0.1))
    tab.mouse.down()
    tab.mouse.move(**down(0.3))
    tab.mouse.up()
    assert brushed_parts(plot) == pytest.approx([0.7, 0.9], abs=0.02)
    assert 0 < plot.evaluate(LIT_PIXELS) < 0.7 * before

    screen = tab.context.new_cdp_session(tab)
    for kind, shares in (("Start", [0.5]), ("Move", [0.6]), ("Move", [0.8]), ("End", [])):
        fingers = [down(share) for share in shares]
        screen.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": fingers})
    assert brushed_parts(plot) == pytest.approx([0.2, 0.5, 0.7, 0.9], abs=0.02)


def percent(chance):
    return "under 1%" if chance < 0.01 else "over 99%" if chance > 0.99 else f"{chance:.0%}"


def test_the_slider_gives_the_plan_s_chance_and_cost_for_any_rows(opened, tab, result_of):
    result = result_of("measure")
    plan = replace(result.plan, price=0.4, currency="€")
    opened(replace(result, plan=plan, runs=()), DESKTOP, row_values=False)
    slider, box = tab.get_by_role("slider"), tab.get_by_role("spinbutton")

    def shown_rows():
        rows, said = int(box.input_value()), tab.locator(".slider output").inner_text()
        assert f" {percent(plan.chance_at(rows))}." in said
        costs = [float(cost.replace(",", "")) for cost in re.findall(r"€([\d,.]*\d)", said)]
        more = rows - plan.rows_at_hand
        assert costs == pytest.approx([0.4 * more] * (more > 0), abs=0.5 if more > 200 else 0.005)
        assert slider.get_attribute("aria-valuetext") == f"{rows:,} rows"
        return rows

    start = shown_rows()
    assert start == (plan.next_rows or plan.rows or plan.rows_at_hand)
    moved = []
    for key in ("Home", "PageUp", "PageUp", "End", *["ArrowLeft"] * 3):
        slider.press(key)
        moved.append(shown_rows())
    assert moved[0] < moved[1] < moved[2] < moved[3] > moved[-1]
    assert moved[0] < start < moved[3]
    for rows in (1, plan.even_odds_rows, plan.rows_at_hand, plan.rows_at_hand + 7, 10**7):
        box.fill(str(rows))
        assert shown_rows() == rows
    for nonsense in ("", "0", "-5", "2.5", "1e30"):
        box.fill("40")
        assert shown_rows() == 40
        box.fill(nonsense)
        assert tab.locator(".slider output").inner_text().startswith("Type a whole number")


def test_the_slider_gives_each_compared_model_s_chance(opened, tab, result_of):
    result = result_of("comparison")
    # Without runs there is one figure to draw.
    opened(replace(result, models=tuple(replace(m, runs=()) for m in result.models)), PHONE, False)
    tab.get_by_role("spinbutton").fill("40")
    said = tab.locator(".slider output").inner_text()
    for own in result.models:
        assert f"{own.model} {percent(own.plan.chance_at(40))}" in said
    assert "costs" not in said
