"""The largest input that the reader takes. Each is checked before the work it would cause."""

from dataclasses import dataclass

from sureness._core.errors import refusal


@dataclass
class Limit:
    """The most there may be of something."""

    most: int
    noun: str

    def check(self, count: int, subject: str, advice: str = "") -> None:
        """Refuse `subject` if its `count` is past the limit. `advice` is part of the template."""
        if count > self.most:
            past = "{subject} is past the limit of {most} {noun}." + advice
            raise refusal(past, subject=subject, most=f"{self.most:,}", noun=self.noun)


BYTES = Limit(1_000_000_000, "bytes of file size, unpacked")
ROWS = Limit(50_000_000, "rows")
COLUMNS = Limit(100_000, "columns")
CELLS = Limit(500_000_000, "cells (rows times columns)")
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
