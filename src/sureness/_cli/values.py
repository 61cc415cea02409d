"""From the text of a flag to its value."""

import re

from sureness._core.errors import InputError


def parse_size(flag: str, text: str) -> int | float:
    """Read a count of rows ("100") or a share ("0.05" or "5%")."""
    text = text.strip()
    if re.fullmatch(r"[0-9]{1,15}", text):
        return int(text)
    share = re.fullmatch(r"([0-9]*\.?[0-9]+(?:e-[0-9]+)?)\s*(%?)", text)
    if share is None:
        raise InputError(
            f"{flag} must be a count such as 100, or a share such as 0.05 or 5%; got {text!r}."
        )
    return float(f"{float(share[1]) / 100:.15g}") if share[2] else float(share[1])


def parse_sizes(flag: str, texts: list[str]) -> list[int | float]:
    """Read sizes from a repeated flag, each of which may join several with commas."""
    parts = [part for text in texts for part in text.split(",")]
    with_thousands = any(re.fullmatch(r"[0-9]{1,3}(,[0-9]{3})+", text) for text in texts)
    if with_thousands or any(re.fullmatch(r"0[0-9]+", part) for part in parts):
        raise InputError(
            f"{flag} could be one size with thousands marks, or several. For one, write 1000 "
            f"rather than 1,000; for several, repeat {flag}."
        )
    return [parse_size(flag, part) for part in parts]


def with_recalls(target: str, recalls: list[str] | None) -> str:
    """Return the text of a target that also requires each `--recall CLASS=SHARE`."""
    parts = []
    for recall in recalls or ():
        label, _, share = recall.rpartition("=")
        if not label or not re.fullmatch(r"\s*[0-9.,]+\s*%?\s*", share):
            raise InputError(
                f"--recall must be CLASS=SHARE, such as malignant=0.99; got {recall!r}."
            )
        parts.append(f"recall({label})>={share}")
    return " & ".join([f"({target})", *parts]) if parts else target


def parse_chance(flag: str, text: str) -> float | None:
    """Read a chance ("0.9" or "90%"), or "none"."""
    return None if text.strip().lower() == "none" else parse_size(flag, text)


def parse_prices(flag: str, texts: list[str]) -> str | dict[str | None, str]:
    """Read one price, or several as PART=AMOUNT, with a bare one for the other parts."""
    prices: dict[str | None, str] = {}
    for name, _, amount in (text.rpartition("=") for text in texts):
        if prices.setdefault(name or None, amount) != amount:
            raise InputError(f"{flag} gives two prices for {repr(name) if name else 'a row'}.")
    return prices[None] if prices.keys() == {None} else prices
