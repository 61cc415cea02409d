"""How a file was read and how a model was made, so that both can be done again."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, Self, get_args

from sureness._core.reprs import short_repr

Kind = Literal["numbers", "categories", "dates", "text", "images"]
KINDS: tuple[Kind, ...] = get_args(Kind)
Scale = Literal["minmax", "standard", "none"]
# The features that a date becomes, named as in `sold.year`.
CALENDAR = ("year", "month", "day", "weekday", "hour")


@dataclass(frozen=True)
class ColumnRecipe:
    """What a column holds, and how its cells were written. None is what no cell showed.

    Attributes
    ----------
    decimal, thousands, unit
        The decimal mark, whether the other mark grouped the digits, and a unit in each cell.
    currency, percent, magnitude
        The signs beside the numbers, and the decimal logarithm of their median size. That tells
        whether a later file without the percent sign has 0.47 or 47.
    date_order, date_mark, pivot_year
        Whether the day, the month or a short year came first, what stood between them, and the
        first short year of the last century.
    categories, exact
        The categories that other spellings are taken to mean, unless each is `exact`.
    """

    kind: Kind
    decimal: str | None = None
    thousands: bool = False
    unit: str | None = None
    currency: str | None = None
    percent: bool = False
    magnitude: float | None = None
    date_order: str | None = None
    date_mark: str | None = None
    pivot_year: int | None = None
    categories: tuple[str, ...] = ()
    exact: bool = False


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """`names` are all the file's columns, and `missing` the user's own markers, if any.

    The file's `decimal` mark and `separator` show whether a later one has the same dialect. The
    last four fields are options of `read_table`, for reading that same file's rows again.
    """

    features: dict[str, ColumnRecipe] = field(default_factory=dict)
    label: ColumnRecipe | None = None
    names: tuple[str, ...] = ()
    missing: tuple[str, ...] | None = None
    decimal: str | None = None
    separator: str | None = None
    groups: str | None = None
    sample_weight: str | None = None
    categorical: tuple[str, ...] = ()
    embed: str | None = None

    __repr__ = short_repr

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


@dataclass(frozen=True)
class ModelRecipe:
    """A model by its name, with parameters as KEY=VALUE. None leaves a field to its default."""

    name: str | None = None
    params: tuple[str, ...] = ()
    scale: Scale | None = None


def dates_for_calendar(kinds: dict[str, Kind]) -> dict[str, Kind]:
    """Return the kinds of a file's columns, given those of a formula's or a rule's features."""
    for stem in [name.removesuffix(f".{CALENDAR[0]}") for name in kinds]:
        if (parts := {f"{stem}.{part}" for part in CALENDAR}) <= kinds.keys():
            kinds = {name: kind for name, kind in kinds.items() if name not in parts}
            kinds[stem] = "dates"
    return kinds
