"""The plan: how many rows to count on, and the verdict that its chances support."""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from sureness._core.checks import is_number
from sureness._core.errors import InputError
from sureness._curves.chances import ChanceCurve
from sureness._curves.draws import Draws
from sureness._curves.drift import TimeDrift
from sureness.criteria.base import Criterion
from sureness.criteria.wording import plain_goal

PlanVerdict = Literal["enough", "collect", "unlikely", "cannot-tell", "no-signal"]
# A convention: under this chance at every size, a target is unlikely.
LOW_CHANCE = 0.1


@dataclass(frozen=True)
class Chance:
    rows: int
    chance: float


@dataclass(frozen=True, kw_only=True, eq=False)
class Plan:
    """How many new, randomly collected rows make a model likely to meet its target on new data.

    Attributes
    ----------
    verdict : {"enough", "collect", "unlikely", "cannot-tell", "no-signal"}
        `rows` is at most `rows_at_hand`; it is more, by a forecast; the chance stays low up to 100
        times the rows at hand; none of these; or the model is no better than a constant guess, or
        such a guess meets the target.
    reason : str or None
        Why there is no signal ("guess-meets-target", "no-skill" or "extreme-labels"), or why the
        plan could not be worked out ("too-few-rows", "too-few-groups", "drift", "failed-fits" or
        "out-of-budget").
    drift : TimeDrift or None
        How the newest rows differ, if they do. The plan is then for rows like those, or it is
        "cannot-tell".
    groups_at_hand : int or None
        The groups that the rows at hand are in.
    goal : str
        The target in plain words. It is `relative` if it is measured from `full_score`.
    rows, even_odds_rows : int or None
        The fewest rows whose chance reaches the `assurance`, and one half.
    settling_rows : int or None
        Where the data can't tell, about how many rows in all would.
    chances : tuple of Chance
        The chance at rising sizes; `chance_at` gives it for any. Past `measured_rows`, the largest
        size that was fitted, it is a forecast.
    full_score, guess_score : float or None
        What all the rows at hand should score on new data, which is what a relative target is
        measured from; and what a constant guess scores.
    price, currency
        What one more row costs.
    fits : int
        The models fitted for the plan. With `cut_short`, a time budget ended them early.
    """

    verdict: PlanVerdict
    reason: str | None = None
    assurance: float
    goal: str
    relative: bool
    rows: int | None = None
    even_odds_rows: int | None = None
    settling_rows: int | None = None
    rows_at_hand: int
    groups_at_hand: int | None = None
    drift: TimeDrift | None = None
    measured_rows: int = 0
    chances: tuple[Chance, ...] = ()
    full_score: float | None = None
    guess_score: float | None = None
    price: float | None = None
    currency: str = "$"
    fits: int
    cut_short: bool = False
    # The rows if the data had been unlucky, and lucky, for telling two models apart.
    fewest_rows: int | None = None
    most_rows: int | None = None

    @property
    def cost(self) -> float | None:
        """The price of the rows still to collect."""
        if self.price is None or self.rows is None:
            return None
        return self.price * max(self.rows - self.rows_at_hand, 0)

    def chance_at(self, rows: float) -> float | None:
        """Return the chance that this many new rows meet the target; None if there is no curve.

        Past the last size in `chances`, it stays as it is there.
        """
        if not is_number(rows) or rows < 1:
            raise InputError(f"rows must be a number of at least 1; got {rows!r}.")
        if not self.chances:
            return None
        curve = ChanceCurve(*np.array([(point.rows, point.chance) for point in self.chances]).T)
        return float(curve.at(rows))

    def to_frame(self) -> pd.DataFrame:
        """Return the chance at each size."""
        return pd.DataFrame(map(vars, self.chances), columns=["rows", "chance"])

    def _answer(self) -> dict[str, Any]:
        names = (
            "verdict reason assurance rows even_odds_rows settling_rows rows_at_hand measured_rows "
            "full_score guess_score price cost fits cut_short chances groups_at_hand drift"
        )
        return {name: getattr(self, name) for name in names.split()}


def open_plan(
    criterion: Criterion,
    draws: Draws,
    assurance: float,
    price: float | None,
    currency: str,
    fits: int,
) -> Plan:
    """Return the question as a plan that can't tell yet, and has cost so many `fits`."""
    return Plan(
        verdict="cannot-tell",
        assurance=assurance,
        goal=plain_goal(criterion, draws.problem.metric.name, "that all your rows give"),
        relative=criterion.needs_full_score,
        rows_at_hand=len(draws.problem.rows),
        groups_at_hand=draws.group_count,
        price=price,
        currency=currency,
        fits=fits,
    )


def with_verdict(plan: Plan, chances: ChanceCurve, sure: ChanceCurve, sees_far: bool) -> Plan:
    """Answer a plan from its chances by size, of which `sure` is the part that never falls.

    Only a curve that `sees_far` enough can call a target unlikely.
    """

    def rows_for(chance: float) -> int | None:
        """Round up to groups of the mean size, since each fit was given whole groups."""
        rows, groups = sure.rows_for(chance), plan.groups_at_hand
        if rows is None or groups is None:
            return rows
        return math.ceil(rows * groups / plan.rows_at_hand) * plan.rows_at_hand // groups

    verdict: PlanVerdict = "cannot-tell"
    if (rows := rows_for(plan.assurance)) is not None:
        verdict = "enough" if rows <= plan.rows_at_hand else "collect"
    elif sees_far and chances.chances.max() < LOW_CHANCE:
        verdict = "unlikely"
    points = tuple(map(Chance, chances.sizes.tolist(), chances.chances.tolist()))
    return replace(plan, verdict=verdict, rows=rows, even_odds_rows=rows_for(0.5), chances=points)
