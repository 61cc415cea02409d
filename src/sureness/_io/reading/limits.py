"""The largest input that the reader takes. Each is checked before the work it would cause."""

from dataclasses import dataclass, replace

from sureness._core.errors import InputError
from sureness._core.notices import Notice


class TooLarge(InputError):
    """A table can't be held whole, though it may be read in pieces."""

    def because(self, advice: str) -> InputError:
        """Return the refusal with one more sentence, which is part of its template."""
        notice = self.args[0]
        return InputError(replace(notice, template=f"{notice.template} {advice}"))


@dataclass
class Limit:
    """The most there may be of something."""

    most: int
    noun: str
    error: type[InputError] = InputError

    def check(self, count: int, subject: str, advice: str = "") -> None:
        """Refuse `subject` if its `count` is past the limit. `advice` is part of the template."""
        if count > self.most:
            past = "{subject} is past the limit of {most} {noun}." + advice
            values = {"subject": subject, "most": f"{self.most:,}", "noun": self.noun}
            raise self.error(Notice("bad-input", past, values))


BYTES = Limit(1_000_000_000, "bytes of file size, unpacked", TooLarge)
ROWS = Limit(50_000_000, "rows", TooLarge)
COLUMNS = Limit(100_000, "columns")
CELLS = Limit(500_000_000, "cells (rows times columns)", TooLarge)
ARRAY_COLUMNS = Limit(1_000_000, "columns in an array")
CATEGORIES = Limit(100_000, "categories in a column")
TEXT = Limit(100_000, "characters in a text")
IMAGES = Limit(1_000_000, "images")
PIXELS = Limit(80_000_000, "pixels")
CLASSES = Limit(2_000, "classes")


def check_shape(rows: int, columns: int, source: str) -> None:
    """Refuse a table that is too long or too wide."""
    COLUMNS.check(columns, source)
    ROWS.check(rows, source)
    CELLS.check(rows * columns, source)
