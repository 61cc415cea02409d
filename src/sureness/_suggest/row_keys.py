"""Finding the rows of a labelling folder in today's data, by their content."""

from collections import defaultdict

import numpy as np
import pandas as pd

from sureness._core.containers import feature_hashes
from sureness._core.files import content_digest
from sureness._core.rows import IntArray
from sureness._io.table import Table
from sureness._suggest.campaign import Question


class KeyedRows:
    """`keys` hash each row's features as read, so that another dialect is no change."""

    def __init__(self, table: Table) -> None:
        X = table.X
        assert isinstance(X, pd.DataFrame)
        contents = {name: X[name].map(content_digest, na_action="ignore") for name in table.images}
        self.keys = feature_hashes((X.assign(**contents) if contents else X)[sorted(X.columns)])
        self.table, self.numbers = table, table.y.index
        # An image's key is its content, so its path is among the rest.
        self.keyed = set(X.columns) - set(table.images)

    def rests(self, positions: IntArray) -> list[str]:
        """Return a hash of the cells that the keys leave out, such as an id and the label."""
        cells = self.table.original_rows(positions)
        others = cells[sorted(set(cells.columns) - self.keyed)].astype(object).fillna("")
        return list(map(_text, feature_hashes(others.astype(str))))

    def questions(self, positions: IntArray, round_: int) -> list[Question]:
        return [
            Question(_text(self.keys[position]), int(self.numbers[position]), round_, rest=rest)
            for position, rest in zip(positions, self.rests(positions), strict=True)
        ]

    def positions_of(self, questions: list[Question]) -> IntArray:
        """Return each question's own row, or -1 where that is gone."""
        wanted = np.array([int(question.key, 16) for question in questions], dtype=np.uint64)
        found = np.flatnonzero(pd.Index(self.keys).isin(wanted))
        rows = list(zip(found.tolist(), self.keys[found].tolist(), self.rests(found), strict=True))
        positions = np.full(len(questions), -1, dtype=np.intp)
        for with_rest in (True, False):
            taken = set(positions.tolist())
            groups: dict[tuple[int, str], tuple[list[int], list[int]]] = defaultdict(
                lambda: ([], [])
            )
            for place in sorted(
                np.flatnonzero(positions < 0).tolist(), key=lambda n: questions[n].row
            ):
                groups[int(wanted[place]), questions[place].rest * with_rest][0].append(place)
            for position, key, rest in rows:
                if position not in taken:
                    groups[key, rest * with_rest][1].append(position)
            for places, equal in (group for group in groups.values() if all(group)):
                # Rows that nothing tells apart stay at their numbers, or else keep their order.
                if len(equal) > len(places):
                    same = self.numbers.get_indexer([questions[n].row for n in places]).tolist()
                    equal = same if len(set(same) & set(equal)) == len(places) else equal
                positions[places[: len(equal)]] = equal[: len(places)]
        return positions

    def rekey(self, questions: list[Question], before: "KeyedRows") -> None:
        """Give questions that were keyed on another reading of the same file this one's keys."""
        old = before.positions_of(questions)
        new = np.where(old >= 0, self.numbers.get_indexer(before.numbers[old]), -1)
        places = np.flatnonzero(new >= 0)
        for place, now in zip(places, self.questions(new[places], 0), strict=True):
            questions[place].key, questions[place].rest = now.key, now.rest


def _text(key: int) -> str:
    return f"{key:016x}"
