"""What one more row costs."""

import re
from typing import Any

from sureness._core.checks import is_number
from sureness._core.errors import InputError
from sureness._core.text import money

_PRICE = re.compile(r"\s*([$€£¥₹]?)\s*([0-9]*\.?[0-9]+)\s*([$€£¥₹]?)\s*")


def checked_price(price: Any) -> tuple[float | None, str]:
    """Return the amount and the currency's sign."""
    currency = "$"
    if isinstance(price, str) and (written := _PRICE.fullmatch(price)):
        price, currency = float(written[2]), written[1] or written[3] or currency
    if price is not None and not (is_number(price) and price >= 0):
        raise InputError(
            f"price must be what one row costs, such as 0.4 or '€0.40'; got {price!r}."
        )
    return None if price is None else float(price), currency


def more_rows(rows: int, price: float | None, currency: str) -> str:
    """Return "1,200 more, which costs $480"."""
    return f"{rows:,} more" + (
        "" if price is None else f", which costs {money(price * rows, currency)}"
    )
