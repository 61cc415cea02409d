"""The notes and warnings gathered while a file is read."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from sureness._core.notices import FromRows, Notice
from sureness._core.rows import IntArray
from sureness._core.text import listed

_MOST_OF_A_KIND = 5


def phrase(template: str, /, **values: object) -> Notice:
    """Return a part of a notice, or an error's message. Values may be phrases in turn."""
    flat: dict[str, object] = {}
    for name, part in values.items():
        if isinstance(part, Notice):
            template = template.replace(f"{{{name}}}", part.template.replace("{", f"{{{name}_"))
            for key, text in part.values.items():
                flat[f"{name}_{key}"] = FromRows(text) if key in part.from_rows else text
        else:
            flat[name] = part
    return Notice.of("bad-input", template, **flat)


class Remarks:
    """Notes say how the file was understood; warnings say what looks wrong in it."""

    def __init__(self) -> None:
        self.notes: list[Notice] = []
        self._warnings: dict[str, list[Notice]] = defaultdict(list)

    def note(self, code: str, template: str, /, **values: object) -> None:
        self.notes.append(replace(phrase(template, **values), code=code))

    def warn(self, code: str, template: str, /, **values: object) -> None:
        """Add a warning. Only the first few with one `code` are shown; the rest are counted."""
        notice = replace(phrase(template, **values), code=code)
        if notice not in self._warnings[code][:_MOST_OF_A_KIND]:  # each piece of a file may give it
            self._warnings[code].append(notice)

    def take_warnings(self, other: "Remarks") -> None:
        for code, notices in other._warnings.items():
            self._warnings[code] += notices

    @property
    def warnings(self) -> tuple[Notice, ...]:
        shown: list[Notice] = []
        for code, notices in self._warnings.items():
            shown += notices[:_MOST_OF_A_KIND]
            if (rest := len(notices) - _MOST_OF_A_KIND) > 0:
                more = {"count": f"{rest:,}", "kind": code.replace("-", " ")}
                shown.append(Notice("more-warnings", "There are {count} more about {kind}.", more))
        return tuple(shown)


def quoted(text: object) -> str:
    """Quote a name or cell, cut to a length that fits in a message."""
    return repr(_clipped(text))


def some(texts: Iterable[object], most: int = 4) -> str:
    """Quote the first few names or cells."""
    return listed(map(_clipped, texts), most)


def rows_named(numbers: IntArray) -> str:
    """Return "row 4", or "rows 4, 9, 11 and 20 more"."""
    rest = f" and {len(numbers) - 3:,} more" if len(numbers) > 3 else ""
    return f"row{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:3]))}{rest}"


def _clipped(text: object) -> str:
    text = str(text)
    return text if len(text) <= 40 else f"{text[:37]}..."
