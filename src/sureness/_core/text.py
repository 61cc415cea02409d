"""Wording helpers, and users' text made safe for a terminal or a spreadsheet."""

import difflib
import re
import textwrap
from collections.abc import Iterable, Sequence

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
# A signed number as any country writes it, with a currency or percent sign. It calls nothing.
_NUMBER = re.compile(
    r"[+-][$€£¥]?((\d{1,3}([.,' \xa0\u202f]\d{2,3})*[.,' \xa0\u202f]\d{3}|\d+)([.,]\d*)?|[.,]\d+)"
    r"([eE][+-]?\d+)?[ \xa0]?[%$€£¥]?"
)
# A convention: from this chance on, something is called likely.
LIKELY = 0.6


def printable(text: str) -> str:
    """Spell out the characters that would move a terminal's cursor or reorder its line."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def wrapped(text: str, width: int, first: str = "", rest: str | None = None) -> str:
    """Fold users' text for a terminal, after the prefix `first`, without splitting words."""
    return textwrap.fill(
        printable(text),
        width,
        initial_indent=first,
        subsequent_indent=" " * len(first) if rest is None else rest,
        break_long_words=False,
        break_on_hyphens=False,
    )


def spreadsheet_text(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    risky = text.lstrip().startswith(("=", "+", "-", "@")) and not _NUMBER.fullmatch(text.strip())
    return f"'{text}" if risky else text


def counted(count: float, noun: str, plural: str | None = None) -> str:
    """Return "1 row" or "1,200 rows"."""
    return f"{count:,.0f} {noun if round(count) == 1 else plural or noun + 's'}"


def in_a_row(words: Sequence[str]) -> str:
    """Return "a, b and c"."""
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def continued(sentence: str) -> str:
    """Return one of our own sentences as it reads after other words."""
    return sentence[:1].lower() + sentence[1:]


def listed(names: Iterable[object], most: int = 8) -> str:
    """Quote and join names, cutting a long list short."""
    quoted = [repr(str(name)) for name in names]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def suggestion(word: str, known: Iterable[object]) -> str:
    """Return " Did you mean 'x'?" where one of `known` is close to `word`, else nothing."""
    by_folded = {str(name).casefold(): str(name) for name in known}
    close = difflib.get_close_matches(word.casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[close[0]]!r}?" if close else ""


def duration(seconds: float) -> str:
    """Return a time in the unit that suits it."""
    for limit, unit, length in (
        (1e-3, "µs", 1e-6),
        (1, "ms", 1e-3),
        (120, "s", 1),
        (7200, "min", 60),
    ):
        if seconds < limit:
            amount = seconds / length
            return f"{amount:.{1 if amount < 10 else 0}f} {unit}"
    return f"{seconds / 3600:,.1f} h"


def figure(value: float | None) -> str:
    """Return a score to the precision that people compare scores at."""
    if value is None:
        return "none"
    if abs(value) >= 100:
        return f"{value:,.0f}"
    return f"{value:.2g}" if 0 < abs(value) < 0.001 else f"{value:.3f}"


def odds(chance: float) -> str:
    """Return "9 times in 10" for 0.9, and "19 times in 20" for 0.95."""
    out_of = next((n for n in (10, 20) if round(chance * n, 9).is_integer()), 100)
    times = f"{chance * out_of:.4g}"
    return f"{times} time{'s' * (times != '1')} in {out_of}"


def percent(chance: float) -> str:
    return "under 1%" if chance < 0.01 else "over 99%" if chance > 0.99 else f"{chance:.0%}"


def exact_percent(share: float) -> str:
    """Return a share that a user set, with every digit."""
    return f"{share * 100:.10g}%"


def money(amount: float, currency: str) -> str:
    return f"{currency}{amount:,.{2 if amount < 100 else 0}f}"


def rough(rows: float) -> int:
    """Keep two digits, which is all that a guide is good for."""
    return int(float(f"{rows:.2g}"))


def whose_rows(sampled: bool) -> str:
    """Return the word before "rows" for those that a verb was given."""
    return "the sample's" if sampled else "your"
