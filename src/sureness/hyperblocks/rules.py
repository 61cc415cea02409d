"""A hyperblock as its reader sees it: conditions in the user's names, units and categories."""

import re
from dataclasses import dataclass

# A column's name that would read as a number, or as part of the rule around it.
_MISLEADING = re.compile(r"^[-+.,\d\s]*$|[<>=]|\s(and|or|then|in|is)\s")


@dataclass(frozen=True)
class Condition:
    """What a block asks of one column.

    Attributes
    ----------
    column
        The column's name.
    low, high
        A number passes if ``low <= number <= high``. None leaves that end open.
    categories
        None for a numeric column, else the categories that pass. Where it is empty and `negated`
        is false, no value passes, be the column numeric or not: the cell has to be missing.
    negated
        Whether `categories` lists those that fail, so that any other passes, even a new one.
    missing
        Whether a missing cell passes.

    Examples
    --------
    >>> print(Condition("age", low=30, high=41.5))
    30 <= age <= 41.5
    >>> print(Condition("job", categories=("cook", "nurse"), missing=True))
    (job in {'cook', 'nurse'} or job is missing)
    >>> print(Condition("2024", high=7))
    `2024` <= 7
    """

    column: str
    low: float | None = None
    high: float | None = None
    categories: tuple[str, ...] | None = None
    negated: bool = False
    missing: bool = False

    def __str__(self) -> str:
        if self.categories == () and not self.negated:
            return f"{self._name} is missing"
        test = self._interval() if self.categories is None else self._membership(self.categories)
        if test is None:
            return f"{self._name} is {'anything' if self.missing else 'not missing'}"
        return f"({test} or {self._name} is missing)" if self.missing else test

    @property
    def _name(self) -> str:
        return f"`{self.column}`" if _MISLEADING.search(self.column) else self.column

    def _interval(self) -> str | None:
        if self.high is None:
            return None if self.low is None else f"{self._name} >= {_exact(self.low)}"
        if self.low is None:
            return f"{self._name} <= {_exact(self.high)}"
        if self.low == self.high:
            return f"{self._name} = {_exact(self.low)}"
        return f"{_exact(self.low)} <= {self._name} <= {_exact(self.high)}"

    def _membership(self, categories: tuple[str, ...]) -> str | None:
        if not categories:
            return None
        names = ", ".join(map(repr, categories))
        if len(categories) == 1:
            return f"{self._name} {'!=' if self.negated else '='} {names}"
        return f"{self._name} {'not in' if self.negated else 'in'} {{{names}}}"


@dataclass(frozen=True)
class Block:
    """An axis-aligned box with a class.

    Attributes
    ----------
    label
        The class that it predicts.
    conditions
        Its rule. A row is inside the block if it passes all of them.
    envelope
        The box before any condition was dropped, with one entry for each column. Distances are
        measured to it.
    support
        How many training rows are inside.
    purity
        The share of those rows, by weight, that have its class.
    boundary_rows
        Positions in the training data of rows that span the envelope: for each of its faces,
        the first row of its class that reaches furthest.
    center_row
        For a hypercube, the position of the row at its centre.

    Examples
    --------
    >>> rule = (Condition("petal length", high=1.9),)
    >>> print(Block("setosa", rule, rule, support=50, purity=1.0, boundary_rows=(24,)))
    if petal length <= 1.9 then setosa (support 50, purity 1)
    """

    label: str | bool | int | float
    conditions: tuple[Condition, ...]
    envelope: tuple[Condition, ...]
    support: int
    purity: float
    boundary_rows: tuple[int, ...]
    center_row: int | None = None

    def __repr__(self) -> str:
        return f"<Block: {self}>"

    @property
    def rule(self) -> str:
        """The conditions as one line of text."""
        return " and ".join(map(str, self.conditions)) or "true"

    def __str__(self) -> str:
        # An impure block must never print as a pure one.
        purity = 1 if self.purity == 1 else min(round(self.purity, 3), 0.999)
        return f"if {self.rule} then {self.label} (support {self.support}, purity {purity})"


def _exact(number: float) -> str:
    """Return the shortest text that reads back as this number: a rounded bound would move rows."""
    return repr(float(number) + 0.0).removesuffix(".0")
