"""Reading the data in a later round: each column as before, but for what the user now says."""

from dataclasses import replace
from typing import Any

from sureness._core.errors import InputError
from sureness._io.reading import read_partly_labelled
from sureness._io.reading.hints import Hints
from sureness._io.reading.names import find_names
from sureness._io.reading.roles import named_kinds
from sureness._io.table import Table
from sureness._suggest.campaign import Campaign
from sureness._suggest.row_keys import KeyedRows

# These name columns. What they did lives on in the campaign's recipe, so they add up over rounds.
COLUMN_FLAGS = ("drop", "categorical", "numeric", "text", "images")
# These change what cells are read as, and so the rows' keys.
_CELL_FLAGS = ("missing", "decimal", "dates")


def first_reading(data: str, hints: Hints) -> tuple[KeyedRows, Campaign, list[str]]:
    """Return the rows, their new campaign, and the columns whose spellings are kept apart."""
    table = read_partly_labelled(data, hints)
    campaign = Campaign(label=str(table.y.name), recipe=table.recipe)
    return KeyedRows(table), campaign, _named(hints.categorical, table)


def later_reading(
    data: str, hints: Hints, campaign: Campaign, earlier: dict[str, Any]
) -> tuple[KeyedRows, Campaign, list[str]]:
    """As `first_reading`. If `hints` change the `earlier` flags' reading, the keys follow."""
    nothing: dict[str, Any] = dict.fromkeys(COLUMN_FLAGS, ())
    now = replace(hints, **nothing, label=hints.label or campaign.label, recipe=campaign.recipe)
    now = replace(now, categorical=earlier.get("categorical") or ())
    cells: dict[str, Any] = {name: earlier.get(name) for name in _CELL_FLAGS}
    then = replace(now, **cells)
    if earlier.get("embed") != hints.embed:  # it may be for a column that isn't text yet
        then = replace(then, embed=None)
    try:
        table = read_partly_labelled(data, then)
    except InputError:  # the file itself may have changed its dialect
        if then == now:
            raise
        table = read_partly_labelled(data, then := now)
    names, kinds = list(table.recipe.names), table.kinds
    named, dropped = named_kinds(hints, names), find_names(hints.drop, names, "drop")
    if table.y.name in dropped:
        raise InputError(f"The label {table.y.name!r} can't also be in --drop.")
    before = [n for n in _named(then.categorical, table) if kinds.get(n) in (None, "categories")]
    exact = sorted(
        {name for name in before if name not in named.keys() | dropped}
        | {name for name, kind in named.items() if kind == "categories" and name not in dropped}
    )
    kinds = {n: kind for n, kind in (kinds | named).items() if n not in {*dropped, table.y.name}}
    is_same = (kinds, exact, now) == (table.kinds, before, then)
    rows = KeyedRows(table)
    rows.follow_ids(campaign.questions)
    if not is_same:
        now = replace(now, recipe=campaign.recipe.for_kinds(kinds), categorical=exact)
        rows, old = KeyedRows(read_partly_labelled(data, now)), rows
        rows.rekey(campaign.questions, old)
    campaign.recipe = rows.table.recipe
    return rows, campaign, exact


def _named(wanted: Any, table: Table) -> list[str]:
    return sorted(find_names(wanted, table.recipe.names, "categorical"))
