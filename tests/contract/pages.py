"""The words on a page."""

import html
import re

_NOT_PROSE = re.compile(r'<(script|style|footer|pre(?= class="[^"]*command))\b')


def sentences(page):
    """Return what a reader sees, but for the command and the footer."""
    parts, start = [], 0
    while found := _NOT_PROSE.search(page, start):
        parts.append(page[start : found.start()])
        start = page.index(f"</{found[1]}>", found.end())
    text = re.sub(r"<[^>]*>", " ", "".join([*parts, page[start:]]))
    return " ".join(html.unescape(text).split())
