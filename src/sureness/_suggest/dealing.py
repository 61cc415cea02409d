"""Who is to answer which rows, and whose a file of answers is. No model has a say in either."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from sureness._core.checks import is_number
from sureness._core.errors import InputError
from sureness._core.streams import permanent_numbers
from sureness._suggest.log import Entry, Log
from sureness._suggest.team import Team

# Conventions: the share of new rows that two people answer, and the most further opinions in a
# round, as a share of its batch.
OVERLAP, MOST_FURTHER = 0.1, 0.25
_SHEET = "to-label"


def sheet_name(person: str) -> str:
    return f"{_SHEET}-{person}.csv"


def people_of(entries: Iterable[Entry], dealer: "Dealer | None") -> set[str]:
    """Return all who were ever dealt a row, or are to be."""
    earlier = {e.labeller for e in entries if e.event == "dealt" and e.labeller is not None}
    return earlier | set(dealer.names if dealer else ())


def person_in(path: str, people: Iterable[str]) -> str | None:
    """Return the one person whom a file's name has as a word, or else its own folder's.

    A folder further up may be the home of whoever gathers everybody's files.
    """
    for part in reversed(path.casefold().split("/")[-2:]):
        part = re.sub(rf"{_SHEET}|\.(csv|tsv|txt|xlsx?|ods)$", " ", part)
        found = [name for name in people if _has_word(part, name.casefold())]
        # "anna-b" has "anna" in it.
        if found := [a for a in found if sum(a.casefold() in b.casefold() for b in found) == 1]:
            return found[0] if len(found) == 1 else None
    return None


def _has_word(text: str, word: str) -> bool:
    """A number may follow a name, as a round's does, unless the name ends in one."""
    after = r"[^\W_]" if word[-1].isdigit() else r"[^\W\d_]"
    return bool(re.search(rf"(?<![^\W_]){re.escape(word)}(?!{after})", text))


@dataclass(frozen=True)
class Dealer:
    names: tuple[str, ...]
    overlap: float

    @classmethod
    def of(cls, lists: Iterable[str], overlap: Any, entries: Iterable[Entry]) -> Self | None:
        """`lists` have names between commas. A person keeps the spelling of earlier `entries`."""
        names = [name.strip() for each in lists for name in each.split(",") if name.strip()]
        earlier = {name.casefold(): name for name in people_of(entries, None)}
        for name in names:
            if not re.fullmatch(r"[^\W\d_][\w .-]{0,39}", name):
                raise InputError(
                    f"--labellers: {name!r} can't name a file. Begin with a letter, and use up to "
                    "40 letters, digits, spaces, dots and hyphens."
                )
        if len({name.casefold() for name in names}) < len(names):
            raise InputError("--labellers names somebody twice.")
        if not (overlap is None or (is_number(overlap) and 0 <= overlap <= 1)):
            raise InputError(f"--overlap must be a share from 0 to 1, such as 0.1; got {overlap}.")
        people = tuple(earlier.get(name.casefold(), name) for name in names)
        return cls(people, OVERLAP if overlap is None else overlap) if people else None

    def deal(
        self,
        log: Log,
        team: Team | None,
        batch: Sequence[int],
        keys: Mapping[int, int],
        originals: Mapping[int, int],
    ) -> dict[str, list[int]]:
        """Return each person's rows, and log those that are newly theirs.

        A row stays with its people until they answer it, so a repeated round changes no sheet. The
        `batch` keeps its order, and comes before other opinions. `keys` are hashes of all rows.
        Rows with the same `originals` go to different people, since one may always misread them.
        """
        closed, wanted = log.closed_to_consensus(), set(batch)
        wanted |= {row for row, k in log.answered.items() if k.label is not None} - closed
        wanted &= keys.keys() if batch else set()
        holders, counts = defaultdict[int, list[str]](list), dict.fromkeys(self.names, 0)
        copies = Counter((originals.get(r), n) for r, k in log.answered.items() for n in k.said)

        def hold(row: int, name: str) -> None:
            holders[row].append(name)
            copies[originals[row], name] += 1
            counts[name] += 1

        def give(row: int, name: str) -> None:
            log.entries.append(Entry("dealt", row, name))
            hold(row, name)

        def free_for(row: int, names: Iterable[str]) -> list[str]:
            said = log.answered[row].said if row in log.answered else {}
            return [name for name in names if name in counts and name not in said]

        for row, name in dict.fromkeys(
            (e.row, e.labeller or "") for e in log.entries if e.event == "dealt"
        ):
            if row in wanted and free_for(row, [name]):
                hold(row, name)
        new = [row for row in batch if row not in holders]
        if team is not None and new:
            ranked = list(dict.fromkeys([*team.best_first(), *self.names]))
            unsure = (r for r in team.worth_another_opinion() if r in wanted and r not in holders)
            further = [(row, free[0]) for row in unsure if (free := free_for(row, ranked))]
            for row, name in further[: math.ceil(MOST_FURTHER * len(new))]:
                give(row, name)
        # By the rows' content, so neither the overlap nor anybody's share follows the model.
        numbers = permanent_numbers(np.array([keys[row] for row in new], np.uint64), np.uint64(1))
        twice = math.ceil(self.overlap * len(new) - 1e-9) * (len(self.names) > 1)
        before = sum(len(each.said) > 1 for each in log.answered.values())
        for turn, at in enumerate(numbers.argsort(kind="stable").tolist()):
            case = originals[new[at]]
            least_busy = min(self.names, key=lambda name: (copies[case, name], counts[name]))
            for name in self._pair(before + turn) if turn < twice else [least_busy]:
                give(new[at], name)
        rows = dict.fromkeys([*batch, *sorted(holders)])
        return {name: [row for row in rows if name in holders[row]] for name in self.names}

    def _pair(self, turn: int) -> list[str]:
        """Go through all pairs in turn: it takes three who overlap to tell which of two errs."""
        lap, first = divmod(turn, size := len(self.names))
        return [self.names[first], self.names[(first + 1 + lap % (size - 1)) % size]]
