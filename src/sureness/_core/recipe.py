"""How a file's columns were read, so that later files are read the same way."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, Self, get_args

Kind = Literal["numbers", "categories", "dates", "text", "images"]
KINDS: tuple[Kind, ...] = get_args(Kind)


@dataclass(frozen=True)
class ColumnRecipe:
    """What a column holds, and how its cells were written. None is what no cell showed.

    Attributes
    ----------
    decimal, thousands, unit
        The decimal mark, whether the other mark grouped the digits, and a unit in each cell.
    percent
        Whether they were shares with a percent sign, or bare numbers too large to be shares.
    date_order, date_mark
        Whether the day, the month or a short year came first, and what stood between them.
    categories, exact
        The categories that other spellings are taken to mean, unless each is `exact`.
    """

    kind: Kind
    decimal: str | None = None
    thousands: bool = False
    unit: str | None = None
    percent: bool | None = None
    date_order: str | None = None
    date_mark: str | None = None
    categories: tuple[str, ...] = ()
    exact: bool = False


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """`names` are all the file's columns, and `missing` the user's own markers, if any.

    The file's `decimal` mark and `separator` show whether a later one has the same dialect.
    """

    features: dict[str, ColumnRecipe] = field(default_factory=dict)
    label: ColumnRecipe | None = None
    names: tuple[str, ...] = ()
    missing: tuple[str, ...] | None = None
    decimal: str | None = None
    separator: str | None = None

    def for_kinds(self, kinds: Mapping[str, Kind]) -> Self:
        """Return the recipe for just these columns. One of another kind starts anew."""
        same = {name: how for name, how in self.features.items() if how.kind == kinds.get(name)}
        features = {name: same.get(name, ColumnRecipe(kind)) for name, kind in kinds.items()}
        return replace(self, features=features)

    def with_categories(self, categories: Mapping[str, Iterable[object]]) -> Self:
        features = {
            name: replace(how, categories=tuple(map(str, categories.get(name, how.categories))))
            for name, how in self.features.items()
        }
        return replace(self, features=features)

    def named(self, kind: Kind) -> list[str]:
        return [name for name, column in self.features.items() if column.kind == kind]
