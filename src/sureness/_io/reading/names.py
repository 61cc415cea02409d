"""Column names: made unique, and found again however the user spells them."""

import re
import unicodedata
from collections.abc import Sequence

from sureness._core.errors import refusal
from sureness._core.text import suggestion
from sureness._io.reading.remarks import Remarks, quoted, some

LABEL_NAMES = ("class", "label", "target")


def folded(name: str) -> str:
    """Return a name without what people vary: letter case, and spaces for underscores."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def unique_names(cells: Sequence[str], source: str, remarks: Remarks) -> list[str]:
    """Tidy a header. A column without a name becomes ``column3``, and a second ``a``, ``a_2``."""
    names = [
        " ".join(unicodedata.normalize("NFC", cell).split()) or f"column{number}"
        for number, cell in enumerate(cells, 1)
    ]
    taken = set(names)
    copies: dict[str, int] = {}
    for place, name in enumerate(names):
        if name not in copies:
            copies[name] = 1
            continue
        while names[place] in taken:
            copies[name] += 1
            names[place] = f"{name}_{copies[name]}"
        taken.add(names[place])
        old, new = quoted(name), quoted(names[place])
        several = "{file} has several columns named {old}; column {number} is called {new}."
        remarks.warn("repeated-names", several, file=source, old=old, number=place + 1, new=new)
    return names


def find_name(wanted: str, names: Sequence[str], keyword: str, noun: str = "column") -> int:
    """Return the place of a name: as spelled, else in any letter case, else by number from 1."""
    if wanted in names:
        return names.index(wanted)
    key, option = folded(wanted), f"`--{keyword.replace('_', '-')}|{keyword}`"
    alike = [place for place, name in enumerate(names) if folded(name) == key]
    if len(alike) > 1:
        either = some(names[place] for place in alike)
        raise refusal(option + " {name} could be {either}.", name=quoted(wanted), either=either)
    if alike:
        return alike[0]
    if re.fullmatch(r"-?[0-9]{1,9}", key) and 1 <= abs(int(key)) <= len(names):
        return int(key) - 1 if int(key) > 0 else len(names) + int(key)
    absent = f"there is no {noun} {quoted(wanted)}.{suggestion(wanted, names)}"
    known = f"The {noun}s are {some(names, 12)}, or 1 to {len(names):,} by number."
    raise refusal(option + ": {absent} {known}", absent=absent, known=known)


def find_names(wanted: Sequence[str], names: Sequence[str], keyword: str) -> set[str]:
    """Return several names as the file spells them, from lists that may be joined by commas."""
    known = {folded(name) for name in names} if wanted else set()
    return {
        names[find_name(part, names, keyword)]
        for entry in wanted
        for part in ([entry] if folded(entry) in known else entry.split(","))
        if part.strip()
    }
