"""Near-identical spellings of one category or class: ``Setosa``, ``setosa`` and ``Setosa.``"""

import difflib
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Mapping

# Between words: a hyphen, an underscore, or an abbreviation's stop.
_JOINER = re.compile(r"(?<=[^\W\d_])(?:[-_]|\. )(?=[^\W\d_])")
_MOST_COMPARED = 200
TRUTHS = {"true": "1", "false": "0"}


def merge_spellings(counts: Mapping[str, int], settled: frozenset[str]) -> dict[str, str]:
    """Map each variant to the commonest spelling, or to a `settled` one of the training file."""
    families = defaultdict(list)
    for text in sorted({*counts, *settled}, key=lambda t: (t not in settled, -counts.get(t, 0), t)):
        families[spelling_key(text)].append(text)
    return {
        variant: usual
        for usual, *variants in families.values()
        for variant in variants
        if variant not in settled and (usual in settled or not _is_code(variant, usual, counts))
    }


def merge_answers(counts: Counter[str], given: frozenset[str]) -> dict[str, str]:
    """As `merge_spellings`, where answers may still bring a new code beside the `given` ones."""
    merged = merge_spellings(counts, given)
    return {text: usual for text, usual in merged.items() if not _is_code(text, usual, counts)}


def likely_slips(counts: Mapping[str, int], older: Container[str]) -> Iterator[tuple[str, str]]:
    """Yield each new class that is a slip away from another too rare for `likely_typos`."""
    said = {text for text, _ in likely_typos(counts)}
    for text, usual in likely_typos(counts, commoner=1, likeness=0.88):
        if text not in older and text not in said and counts[text] <= 2:
            said.add(usual)
            yield text, usual


def likely_typos(
    counts: Mapping[str, int], commoner: int = 10, likeness: float = 0.82
) -> Iterator[tuple[str, str]]:
    """Yield each rare spelling that is a slip away from a `commoner` one, with that one."""
    if len(counts) > _MOST_COMPARED:
        return
    for text, count in counts.items():
        common = [
            other
            for other in counts
            if other != text
            and counts[other] >= commoner * count
            and re.findall(r"\d", other) == re.findall(r"\d", text)
        ]
        if 4 <= len(text) <= 60:
            yield from (
                (text, other) for other in difflib.get_close_matches(text, common, 1, likeness)
            )


def spelling_key(text: str) -> str:
    plain = _JOINER.sub(" ", unicodedata.normalize("NFKC", text).casefold())
    return TRUTHS.get(plain) or " ".join(plain.split()).rstrip(".,; ") or text


def _is_code(variant: str, usual: str, counts: Mapping[str, int]) -> bool:
    """Tell whether letter case carries meaning, as in the genotypes ``AA`` and ``Aa``."""
    short = len(variant) == len(usual) <= 2 and usual.lower() not in ("no", "ok")
    return short and counts[variant] > 1 and 10 * counts[variant] >= counts[usual]
