"""The options that `measure` alone has, checked. A journal hashes their names."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from sureness._core.checks import check_assurance, check_choice, check_count, check_size
from sureness._core.errors import InputError, refusal
from sureness._engine.orders import SAMPLINGS
from sureness.criteria.base import Step

MOST_RUNS = 1_000_000

Observer = Callable[[Step, Step | None], dict[str, Any]]


@dataclass(frozen=True, kw_only=True)
class SearchSettings:
    target: Any
    assurance: float | None
    plan_only: bool | None
    price: Any
    by: Any
    direction: str
    step: int | float | None
    sampling: str
    splits: Any
    runs: int
    train_size: Any
    min_rows: int | float | None
    patience: int
    schedule: str
    curves: bool
    fast: bool
    observe: Observer | None
    # Whether an option was given that only the paper's search reads.
    shapes_the_search: bool

    def __post_init__(self) -> None:
        check_choice("direction", self.direction, ("add", "remove"))
        check_choice("sampling", self.sampling, SAMPLINGS)
        check_choice("schedule", self.schedule, ("linear", "bisect"))
        object.__setattr__(self, "assurance", check_assurance(self.assurance))
        if not self.plans and (self.plan_only or self.price is not None or self.by is not None):
            raise refusal(
                "There is no plan with `--assurance none|assurance=None` or `--sampling file`:"
                " a plan is for rows that come at random. So `--plan-only|plan_only`, "
                "`--price|price` and `--by|by` don't apply."
            )
        if isinstance(self.price, Mapping) and self.by is None:
            raise refusal("A price for each part needs `--by|by`.")
        for name in ("runs", "patience"):
            object.__setattr__(self, name, check_count(name, getattr(self, name), most=MOST_RUNS))
        for name in ("step", "min_rows"):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, check_size(name, getattr(self, name)))
        if self.observe is not None and not callable(self.observe):
            raise InputError(f"observe must be a function(step, previous); got {self.observe!r}.")

    @property
    def plans(self) -> bool:
        return self.assurance is not None and self.sampling != "file"

    def hashed(self) -> dict[str, Any]:
        """Return the settings that a journal knows by their own names."""
        names = "direction step runs min_rows patience schedule curves fast observe"
        return {name: getattr(self, name) for name in names.split()}
