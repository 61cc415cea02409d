"""The words of each kind of result: its summary, its page, and the figures that it has."""

import html
import re
from functools import partial

import sureness
from sureness import plots, report
from tests.released import library_cases
from tests.released.comparing import AT_LEAST
from tests.released.outputs import quietly
from tests.released.plain import without_durations

CASES = {kind: names[0] for kind, names in library_cases.EXAMPLES.items()}


def output(kind, **options):
    result = quietly(partial(library_cases.CASES[CASES[kind]], **options))
    page = _lines(report.render(result))
    shared = _lines(report.render(result, row_values=False))
    return {
        "page": {AT_LEAST: page},
        "only without row values": {AT_LEAST: [line for line in shared if line not in page]},
        "only with row values": {AT_LEAST: [line for line in page if line not in shared]},
        "main figure": result.plot().layout.title.text,
        "figures": dict(_titles(result)),
    }


def _lines(page):
    """Return the text that a reader sees, block by block."""
    page = re.sub(r"<(script|style)\b[^>]*>[^<]*(?:<(?!/\1>)[^<]*)*</\1>", "", page)
    blocks = re.split(r"</(?:title|h\d|p|li|dd|tr|pre|summary)>", page)
    texts = (html.unescape(re.sub(r"<[^>]*>", " ", block)) for block in blocks)
    lines = (without_durations(text).replace(sureness.__version__, "<version>") for text in texts)
    return [line for line in dict.fromkeys(lines) if line]


def _titles(result):
    for name in plots.__all__:
        try:
            yield name, getattr(plots, name)(result).layout.title.text
        except sureness.InputError:
            continue  # this kind has no such figure
