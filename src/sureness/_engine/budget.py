"""What a verb may spend before it returns what it knows."""

import math
import pickle
import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from sureness._core.checks import check_count, is_number
from sureness._core.errors import InputError, refusal
from sureness._core.price import SIGN

_UNITS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), ("seconds", 1)),
    **dict.fromkeys(("min", "mins", "minute", "minutes"), ("seconds", 60)),
    **dict.fromkeys(("h", "hour", "hours"), ("seconds", 3600)),
    **dict.fromkeys(("fit", "fits"), ("fits", 1)),
    **dict.fromkeys(("iteration", "iterations"), ("iterations", 1)),
    **dict.fromkeys(("b", "byte", "bytes"), ("model_bytes", 1)),
    **{f"{prefix}b": ("model_bytes", 1000**power) for power, prefix in enumerate("kmg", 1)},
}
_AMOUNT = re.compile(r"\s*(\d{1,15}(?:\.\d*)?|\.\d+)\s*([a-z]*)\s*")
_BARE_NUMBER = re.compile(r"\s*[\d.]+\s*")


@dataclass(frozen=True, kw_only=True)
class Budget:
    """Limits on a verb's work. A run of `measure` that meets one is marked `out-of-budget`.

    Parameters
    ----------
    fits : int, optional
        Fits in all, over every model of the call.
    iterations : int, optional
        Fits in each run of the paper's search. A call without that search is one run.
    seconds : float, optional
        Wall time for all the work. A fit that has begun is finished.
    model_bytes : int, optional
        The size of a pickled model. Adding stops at the first model above it; when removing,
        such a model doesn't pass.

    Examples
    --------
    >>> Budget.of("2min, 5MB")
    Budget(fits=None, iterations=None, seconds=120.0, model_bytes=5000000)
    """

    fits: int | None = None
    iterations: int | None = None
    seconds: float | None = None
    model_bytes: int | None = None

    def __post_init__(self) -> None:
        for name in ("fits", "iterations", "model_bytes"):
            if getattr(self, name) is not None:
                check_count(f"The budget's {name}", getattr(self, name))
        if self.seconds is not None and not (is_number(self.seconds) and self.seconds > 0):
            raise InputError(f"The budget's seconds must be above 0; got {self.seconds!r}.")

    @classmethod
    def of(cls, budget: Any) -> "Budget":
        """Read None, seconds, a dict of limits, or text such as "90s, 100 fits, 5MB"."""
        if budget is None or isinstance(budget, Budget):
            return budget or cls()
        if is_number(budget):
            return cls(seconds=budget)
        if isinstance(budget, Mapping) and set(budget) <= {field.name for field in fields(cls)}:
            return cls(**budget)
        limits: dict[str, Any] = {}
        text = str(budget).lower()
        # A bare number is seconds only when it stands alone: "1,500fits" is not two limits.
        for part in [f"{text}s"] if _BARE_NUMBER.fullmatch(text) else text.split(","):
            match = _AMOUNT.fullmatch(part)
            if match is None or match[2] not in _UNITS or _UNITS[match[2]][0] in limits:
                raise InputError(
                    "budget must be a Budget, a number of seconds, or at most one limit of each "
                    f"kind such as '90s', '100 fits' and '5MB'; got {budget!r}."
                )
            name, scale = _UNITS[match[2]]
            amount = float(match[1]) * scale
            limits[name] = amount if name == "seconds" else round(amount)
        return cls(**limits)

    @property
    def most_fits(self) -> float:
        """The fits that a call without the paper's search may make, or infinity."""
        return min(self.fits or math.inf, self.iterations or math.inf)

    def too_large(self, model: Any) -> bool:
        if self.model_bytes is None:
            return False
        try:
            return len(pickle.dumps(model, protocol=5)) > self.model_bytes
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            raise InputError(
                f"A budget in bytes needs a model that can be pickled: {error}"
            ) from error


def check_not_money(budget: Any, price: Any) -> None:
    """Refuse a sum, and a bare number beside a price, which reads as money but would be seconds."""
    amount, signed = re.subn(SIGN, "", str(budget))
    is_amount = is_number(budget) or re.fullmatch(r"\s*[\d.,]+\s*", amount)
    if is_amount and (signed or price is not None):
        raise refusal(
            "Is the budget of {amount} money, seconds or fits? It limits the computing: write "
            '`--budget {amount}s|budget="{amount}s"` or '
            '`--budget {amount}fits|budget="{amount}fits"`. For what that much money would buy, '
            "use `sureness forecast --spend {amount}|forecast(..., spend={amount})` with a price.",
            amount=re.sub(r",(?=\d{3})", "", amount.strip()),
        )
