"""Filling the page's template."""

import re
from base64 import b64encode
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from importlib.resources import files
from itertools import accumulate, groupby
from typing import Any

from jinja2 import Environment, StrictUndefined, Template
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from sureness._core import VERSION
from sureness._core.errors import InputError
from sureness._core.files import csv_bytes
from sureness._core.kinds import verb_module
from sureness._core.methods import left_out_words
from sureness._core.notices import HIDDEN, Notice
from sureness._core.result import Result
from sureness._core.sample import DataSummary
from sureness._core.text import counted, printable
from sureness._drawing.boxes import Box
from sureness._drawing.chart import Chart, NothingToDraw
from sureness._drawing.colours import MUTED
from sureness._drawing.figures import Figures, RowTable
from sureness._drawing.limits import LISTED_ROWS, LISTED_RULES
from sureness._drawing.row_view import rows_of

MOST_NAMES = 30
# The pixels past which a figure would leave a hole in its neighbour.
TALL = 560
SCRIPTS = ("slider", "lighting", "wrapping", "tables", "printing", "page")
LISTED_CONDITIONS = 20_000
# How many rules, with how many conditions in all, a page shows unfolded.
OPEN_RULES = 7, 30
# The characters of a headline that leave room for more on a phone's first screen.
HEADLINE_ROOM = 560


def render(result: Result, *, row_values: bool = True) -> str:
    """Return a result as the text of one HTML page that needs no other file and no network.

    Parameters
    ----------
    result : Result
        What any verb, or `sureness.load`, returned.
    row_values : bool
        False leaves out all that shows the values of single rows, for sharing.

    Examples
    --------
    >>> import sureness
    >>> render(sureness.estimate(["a", "a", "b"])).startswith("<!doctype html>")
    True
    """
    if not isinstance(result, Result):
        raise InputError(f"result must be a sureness result; got {type(result).__name__}.")
    result, summary = (result, result.summary("page")) if row_values else result._shareable()
    figures: Figures = verb_module(result.kind, "charts").figures(result)
    drawn, rules = list(figures.charts()), list(_rules(result, figures)) if row_values else []
    return _template().render(
        result=result,
        summary=summary,
        warnings=_sentences(result.warning_notices, row_values),
        reading=_sentences(result.reading_notices, row_values),
        rule_list=figures.rules,
        headline=_in_parts(summary.headline),
        rules=rules,
        open_rules=_fitting([block for block, *_ in rules], *OPEN_RULES),
        main=drawn[:1],
        others=list(_paired(drawn[1:])),
        tables=[_listed(table()) for table in figures.tables] if row_values else [],
        specs=[chart.spec() | chart.for_scripts() for chart in drawn],
        data_facts=list(_data_facts(result.data)),
        row_values=row_values,
        version=VERSION,
        style=Markup(_own_file("page.css")),
        script=Markup("".join(_own_file(f"{name}.js") for name in SCRIPTS)),
        plotly=Markup(get_plotlyjs() if drawn else ""),
    )


def _own_file(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


@cache
def _template() -> Template:
    environment = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment.from_string(_own_file("page.html"))


def _in_parts(headline: str) -> dict[str, str]:
    """Return the first sentence, those that fit under it, and the rest, for after the warnings."""
    sentences = re.split(r"(?<=\.) (?=[A-Z0-9$€£])", headline)
    fit = max(sum(total <= HEADLINE_ROOM for total in accumulate(map(len, sentences))), 1)
    near, rest = " ".join(sentences[1:fit]), " ".join(sentences[fit:])
    return {"lead": sentences[0], "near": near, "rest": rest}


def _sentences(notices: Sequence[Notice], row_values: bool) -> list[str]:
    """Word warnings or notes for the page. Those that are hidden whole are counted."""
    sentences = [
        (notice if row_values else notice.without_row_values()).words("page") for notice in notices
    ]
    shown = [sentence for sentence in sentences if sentence != HIDDEN]
    if hidden := len(sentences) - len(shown):
        shown.append(f"Left out, for fear of quoting the data: {counted(hidden, 'message')}.")
    return shown


def _fitting(blocks: Sequence[Box], most: int, most_conditions: int) -> int:
    """Return how many of the first blocks fit in both limits; at least one."""
    totals = accumulate(len(block.conditions) for block in blocks[:most])
    return max(sum(total <= most_conditions for total in totals), 1)


def _rules(result: Result, figures: Figures) -> Iterator[tuple[Box, str, str]]:
    """Yield each rule with its class's colour in the figures, and its record in words."""
    if figures.rules is not None:
        boxes, colours = figures.focus.boxes, {}
        with suppress(NothingToDraw):
            colours = rows_of(result, figures.focus).colours_by_name
        for box, record in zip(
            boxes[: _fitting(boxes, LISTED_RULES, LISTED_CONDITIONS)],
            figures.rules.records,
            strict=False,
        ):
            yield box, colours.get(str(box.label), MUTED), record


def _listed(table: RowTable) -> dict[str, Any]:
    frame = table.frame.head(LISTED_ROWS)
    # The mark tells Excel that the file is UTF-8.
    download = b64encode(b"\xef\xbb\xbf" + csv_bytes(frame))
    rows = [list(map(str, row)) for row in frame.itertuples(index=False)]
    return table._asdict() | {"header": list(frame), "rows": rows, "download": download.decode()}


def _paired(drawn: list[Chart]) -> Iterator[Chart]:
    """Widen each narrow figure that would otherwise stand beside a hole."""
    for wide, group in groupby(drawn, key=lambda chart: chart.wide or chart.height > TALL):
        *first, last = group
        yield from (replace(chart, wide=wide) for chart in first)
        yield replace(last, wide=wide or len(first) % 2 == 0)


def _data_facts(data: DataSummary) -> Iterator[tuple[str, str, list[str]]]:
    """Yield a name, its value in words, and the columns or classes that it stands for."""
    tested = "" if data.test_rows is None else f", and {counted(data.test_rows, 'fixed test row')}"
    yield "Rows", f"{data.rows:,}{tested}", []
    if left_out := left_out_words(data):
        yield "Left out", left_out, list(data.left_out)
    yield "Label", f"for {data.task}", [data.label]
    classes = [f"{name} · {counted(count, 'row')}" for name, count in data.classes.items()]
    for title, names in (
        ("Classes", classes),
        ("Numeric columns", list(data.numeric)),
        ("Categorical columns", list(data.categorical)),
        ("Dates", list(data.dates)),
        ("Text", list(data.text)),
        ("Images", list(data.images)),
    ):
        if names:
            rest = len(names) - MOST_NAMES
            yield title, f"and {rest:,} more" if rest > 0 else "", names[:MOST_NAMES]
