"""What sureness has to tell, kept apart from its wording until the reader is known.

A template is a sentence with three kinds of markup:

    {name}          a value. Values are never searched for markup.
    [ advice]       what to do next, which a page leaves out: its reader ran nothing.
    `--task value`  an option, which Python's users see as ``task="value"``. Where the two differ
                    by more than their spelling, both are given: `--out|save()`.
"""

import re
from dataclasses import dataclass, field, replace
from typing import Literal

Audience = Literal["terminal", "python", "page"]

HIDDEN = "[hidden]"

_ADVICE = re.compile(r"\[([^\]]*)\]")
_OPTION = re.compile(r"`([^`|]*)(?:\|([^`]*))?`")
_VALUE = re.compile(r"\{(\w+)\}")


class FromRows(str):
    """Marks a value that may give away a single row: a cell, a row's name, an estimator's words."""


@dataclass(frozen=True)
class Notice:
    """A warning, a note or an error. It is stored with its template, so any release can word it.

    Examples
    --------
    >>> template = "Row 4 has {cell}.[ Try `--task regression`.]"
    >>> notice = Notice.of("stray-words", template, cell=FromRows("'n/a'"))
    >>> notice.words("terminal"), str(notice)
    ("Row 4 has 'n/a'. Try --task regression.", 'Row 4 has \\'n/a\\'. Try task="regression".')
    >>> notice.without_row_values().words("page")
    'Row 4 has [hidden].'
    """

    code: str
    template: str
    values: dict[str, str] = field(default_factory=dict)
    from_rows: tuple[str, ...] = ()

    @classmethod
    def of(cls, code: str, template: str, /, **values: object) -> "Notice":
        from_rows = tuple(name for name, value in values.items() if isinstance(value, FromRows))
        return cls(code, template, {name: str(value) for name, value in values.items()}, from_rows)

    def about(self, model: str) -> "Notice":
        """Return the notice as one about this model, among several."""
        values = self.values | {"about_model": model}
        return replace(self, template="{about_model}: " + self.template, values=values)

    def without_row_values(self) -> "Notice":
        return replace(self, values=self.values | dict.fromkeys(self.from_rows, HIDDEN))

    def words(self, audience: Audience) -> str:
        return worded(self.template, audience, **self.values)

    def __str__(self) -> str:
        return self.words("python")


def worded(template: str, audience: Audience, /, **values: object) -> str:
    """Fill in a template for one kind of reader."""
    text = _ADVICE.sub("" if audience == "page" else r"\1", template)
    text = _OPTION.sub(lambda found: found[1] if audience == "terminal" else _keyword(found), text)
    return _VALUE.sub(lambda found: str(values.get(found[1], found[0])), text)


def _keyword(option: re.Match[str]) -> str:
    if option[2] is not None:
        return option[2]
    flag, _, value = option[1].removeprefix("--").partition(" ")
    quoted = value.islower() and not value.startswith("{")
    return f"{flag.replace('-', '_')}=" + (f'"{value}"' if quoted else value)
