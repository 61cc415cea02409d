"""What one more row costs, and how many a sum buys."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Protocol

from sureness._core.checks import is_number
from sureness._core.errors import InputError, refusal
from sureness._core.text import counted, money

SIGN = "[$€£¥₹]"
_PRICE = re.compile(rf"\s*({SIGN}?)\s*([0-9]*\.?[0-9]+)\s*({SIGN}?)\s*")
# Not "2.000", which may be thousands, nor "000", which is what a shell leaves of $2000.
_AMOUNT = r"(?:0|[1-9][0-9]{0,2}(?:,[0-9]{3})+|[1-9][0-9]*)(?:\.[0-9]{1,2})?"
_SUM = re.compile(rf"\s*({SIGN}?)\s*({_AMOUNT})\s*({SIGN}?)\s*")
MOST_BOUGHT = 10**12


@dataclass(frozen=True)
class Spending:
    """The `price` of a row, and a sum to `spend`, which `buys` so many rows."""

    price: float | None = None
    currency: str = "$"
    spend: float | None = None
    buys: int = 0

    @classmethod
    def of(cls, price: Any, spend: Any) -> "Spending":
        """Check both. A currency's sign on either holds for both."""
        each, currency = checked_price(price)
        if spend is None:
            return cls(each, currency)
        if isinstance(spend, str) and (written := _SUM.fullmatch(spend)):
            spend, sign = float(written[2].replace(",", "")), written[1] or written[3] or currency
            if sign != currency and currency in str(price):
                raise InputError(f"spend is in {sign} and price in {currency}; use one currency.")
            currency = sign
        if not (is_number(spend) and spend >= 0):
            template = "`--spend|spend` must be a sum of 0 or more, such as 2000 or '€2,000'"
            raise refusal(template + "; got {x}.", x=f"{spend!r:.80}")
        if each is None:
            raise refusal("`--spend|spend` needs `--price|price`: what one more label costs.")
        if spend > each * MOST_BOUGHT or not each:
            raise refusal(
                "At a price of {price}, the sum sets no limit on the rows. Leave it out, and "
                "choose a size with `--at|at`.",
                price=f"{each:g}",
            )
        # As decimals, since 0.3 // 0.1 is 2 in binary.
        return cls(each, currency, float(spend), Fraction(str(spend)) // Fraction(str(each)))


def checked_price(price: Any) -> tuple[float | None, str]:
    """Return the amount and the currency's sign."""
    currency = "$"
    if isinstance(price, str) and (written := _PRICE.fullmatch(price)):
        price, currency = float(written[2]), written[1] or written[3] or currency
    if price is not None and not (is_number(price) and price >= 0):
        raise InputError(
            f"price must be what one label costs, such as 0.4 or '€0.40'; got {price!r}."
        )
    return None if price is None else float(price), currency


def more_rows(rows: int, price: float | None, currency: str) -> str:
    """Return "1,200 more, which costs $480"."""
    return f"{rows:,} more" + (
        "" if price is None else f", which costs {money(price * rows, currency)}"
    )


class Priced(Protocol):
    """A round of labelling. Where a batch is dealt out, some rows take more than one answer."""

    @property
    def price(self) -> float | None: ...
    @property
    def currency(self) -> str: ...
    @property
    def answers_a_row(self) -> float: ...
    @property
    def paid(self) -> int: ...


def spent_fact(result: Priced) -> Iterator[tuple[str, str]]:
    if result.price is not None and result.paid:
        spent = money(result.price * result.paid, result.currency)
        yield "Spent", f"{spent}, on {counted(result.paid, 'answer')}"


def cost_of(result: Priced, rows: int) -> str:
    """Return " ($480)", or nothing without a price."""
    if result.price is None:
        return ""
    return f" ({money(result.price * round(rows * result.answers_a_row), result.currency)})"
