"""The front of size against error."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from sureness._core.rows import Array


class Member(NamedTuple):
    """A program, its error on all training rows, and its error on the rows kept to choose by."""

    program: Array
    error: float
    choosing_error: float = math.nan


def front_around(chosen: Member, members: Iterable[Member]) -> list[Member]:
    """Return each member that beats all shorter ones, shortest first, `chosen` among them.

    One that is no longer than `chosen` and has less error lost to it on other grounds, and is
    left out.
    """
    size = len(chosen.program)
    rivals = (m for m in members if (len(m.program) - size) * (m.error - chosen.error) < 0)
    front: list[Member] = []
    for member in sorted([chosen, *rivals], key=lambda m: (len(m.program), m.error)):
        if not front or member.error < front[-1].error:
            front.append(member)
    return front
