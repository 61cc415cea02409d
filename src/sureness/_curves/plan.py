"""The plan: how many rows to count on, and the verdict that its chances support."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from sureness._core.checks import is_number
from sureness._core.errors import InputError
from sureness._core.parts import BY_CLASS
from sureness._core.reprs import short_repr
from sureness._core.sample import FileSample
from sureness._core.text import rough, whose_rows
from sureness._curves.chance_curve import ChanceCurve
from sureness._curves.draws import Draws
from sureness._curves.drift import TimeDrift
from sureness._curves.extrapolation import Prediction
from sureness._curves.operating_point import OperatingPoint
from sureness.criteria.base import Criterion
from sureness.criteria.wording import plain_goal

PlanVerdict = Literal["enough", "collect", "unlikely", "cannot-tell", "no-signal"]
# A purchase multiplies the rows by this much at least, and at most. On the populations of
# `benchmarks.purchases --tuning`, smaller steps or a lower aim saved no rows, and took more steps.
LEAST_STEP, MOST_STEP = 1.3, 2.5
SMALL_PART, SMALL_TEST, UNSTEADY = "small-part", "small-test", "unsteady-fits"
# A convention: a page without row values names only parts of so many rows.
FEWEST_NAMED = 10
UNTRAINED = "no training rows"


@dataclass(frozen=True)
class Chance:
    rows: int
    chance: float


@dataclass(frozen=True, kw_only=True, eq=False)
class Part:
    """One class, site or source. `part["name"]` is `part.name`.

    Attributes
    ----------
    rows, score
        Its rows at hand, and what the model of all rows should score on new ones of this part.
    plan : Plan
        For this part's score, counted in its own rows and at its own price. If it is
        `bought_alone`, the parts that meet the target stay as they are; else all grow in step.
    hurts : float or None
        How much the other parts' score clearly rises without its rows, if it does.
    taught_by : str or None
        Where prices differ and it falls short, the part whose rows raise its score most for the
        money. That may be itself.
    doubtful : bool
        Whether its labels were found to be at odds with the others', or with a fixed test set's.
    has_only : str or None
        If it is too small to judge, what it has too few of, such as "3 groups".
    """

    name: str
    rows: int
    score: float | None = None
    plan: "Plan"
    bought_alone: bool = False
    hurts: float | None = None
    taught_by: str | None = None
    doubtful: bool = False
    has_only: str | None = None

    def __getitem__(self, name: str) -> Any:
        return vars(self)[name]

    @property
    def is_judged(self) -> bool:
        return bool(self.plan.chances)

    @property
    def _chance(self) -> float:
        """That it meets the target as it is, or 0 unless it is judged."""
        return self.plan.chance_at(max(self.rows, 1)) or 0

    @property
    def _is_taught_by_another(self) -> bool:
        return self.taught_by not in (None, self.name)

    def _answer(self) -> dict[str, Any]:
        return vars(self) | {"plan": self.plan._answer()}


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
        Why there is no signal ("guess-meets-target" or "no-skill"), or why the plan could not be
        worked out ("too-few-rows", "too-few-groups", "small-part", "small-test", "drift",
        "extreme-errors", "extreme-labels", "failed-fits", "unsteady-fits" or "out-of-budget").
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
        The likely total, if one buys `next_rows` and asks again until there is an answer.
    made_up : bool
        Whether nothing is asked for but what "auto" chose from these rows. No purchase is then
        advised, and `outlook` has the scores that two and ten times the rows should give.
    chances : tuple of Chance
        The chance at rising sizes; `chance_at` gives it for any. Past `measured_rows`, the largest
        size that was fitted, it is a forecast.
    full_score, guess_score : float or None
        What all the rows at hand should score on new data, which is what a relative target is
        measured from; and what a constant guess scores.
    other_scores : dict
        What else the target names, such as a class's recall, on rows left out of training.
    price, currency
        What one more row costs; with parts, in the mix of the rows at hand.
    by, parts
        With `by`, what one part is called, and each of them. The plan is then for all at once.
    parts_to_buy : dict
        The further rows to collect now, by part. Empty unless that beats more of the mix.
    on_hold : bool
        Whether nothing is to be bought until a source's labels have been checked.
    at_cutoff : Plan or None
        Where a two-class target fails at the model's own cut-off but not at `cutoff`, the plan
        for that one. `next_rows` and `parts_to_buy` are then its own, as the sentence is.
    fits, trained_rows : int
        The models fitted for the plan, and their rows in all, or 0 if that wasn't kept. With
        `cut_short`, a time budget ended them early.
    """

    verdict: PlanVerdict
    reason: str | None = None
    assurance: float
    goal: str
    relative: bool
    rows: int | None = None
    even_odds_rows: int | None = None
    settling_rows: int | None = None
    made_up: bool = False
    outlook: tuple[Prediction, ...] = ()
    rows_at_hand: int
    groups_at_hand: int | None = None
    fixed_test: bool = False
    sampled: bool = False
    drift: TimeDrift | None = None
    measured_rows: int = 0
    chances: tuple[Chance, ...] = ()
    full_score: float | None = None
    guess_score: float | None = None
    other_scores: dict[str, float] = field(default_factory=dict)
    price: float | None = None
    currency: str = "$"
    by: str | None = None
    parts: tuple[Part, ...] = ()
    parts_to_buy: dict[str, int] = field(default_factory=dict)
    on_hold: bool = False
    operating_point: OperatingPoint | None = None
    at_cutoff: "Plan | None" = None
    fits: int
    trained_rows: int = 0
    cut_short: bool = False
    # The rows if the data had been unlucky, and lucky, for telling two models apart.
    fewest_rows: int | None = None
    most_rows: int | None = None

    __repr__ = short_repr

    @property
    def _your(self) -> str:
        return whose_rows(self.sampled)

    @property
    def cost(self) -> float | None:
        """The price of the rows still to collect, up to `rows`."""
        if self.price is None or self.rows is None or (self.made_up and self.verdict != "enough"):
            return None
        return self.price * max(self.rows - self.rows_at_hand, 0)

    @property
    def next_rows(self) -> int | None:
        """The rows to have in all before asking again. None unless rows are what is lacking."""
        if self.at_cutoff is not None:
            return self.at_cutoff.next_rows
        if self.verdict not in ("collect", "cannot-tell") or self.made_up or self.on_hold:
            return None
        if self.reason is not None or not (self.rows or self.settling_rows):
            return self.settling_rows
        # Buying `rows` at once pays for doubt that the next rows remove, so it aims at even odds.
        aim = self.even_odds_rows or math.inf
        # A fixed test set's doubt stays, so past even odds it aims halfway to the best chance.
        if self.fixed_test and aim <= self.rows_at_hand:
            best = min(self.chances[-1].chance, self.assurance)
            halfway = (best + float(self._curve.at(self.rows_at_hand))) / 2
            aim = self._curve.rows_for(halfway) or aim
        return self.after_a_step(aim)

    def after_a_step(self, aim: float) -> int:
        """Return the rows in all after one purchase on the way to `aim`."""
        at_hand = self.rows_at_hand
        aim = np.clip(aim, LEAST_STEP * at_hand, MOST_STEP * at_hand)
        rows = self.in_whole_groups(at_hand + rough(math.ceil(aim) - at_hand))
        return min(rows, self.rows or rows)

    @property
    def cutoff(self) -> float | None:
        """The probability, or else the decision value, from which to call a row positive."""
        point = self.operating_point
        return point.cutoff if point is not None and point.divides and point.steady else None

    @property
    def flagged_share(self) -> float | None:
        """The share of all rows that `cutoff` calls positive."""
        return None if self.operating_point is None else self.operating_point.share

    @property
    def _advised(self) -> "Plan":
        """The plan to act on: the one at another cut-off, if that does better."""
        return self.at_cutoff or self

    @property
    def weakest(self) -> Part | None:
        """Of the parts that can be judged, the least likely to meet the target as it is."""
        judged = (part for part in self.parts if part.is_judged)
        return min(judged, key=lambda p: (p._chance, p.score), default=None)

    @property
    def _to_leave_out(self) -> Part | None:
        """A source that hurts others which fall short. That remedy is free, so it comes first."""
        others = (part for part in self.parts if part.is_judged and part.hurts is None)
        if self.made_up or all(part.plan.verdict == "enough" for part in others):
            return None
        # One that is likely to meet the target itself merely differs, and is needed too.
        misfits = (part for part in self.parts if part.doubtful or not part.plan.even_odds_rows)
        return next((part for part in misfits if part.hurts is not None), None)

    @property
    def _step(self) -> int:
        return 0 if (rows := self.next_rows) is None else rows - self.rows_at_hand

    def in_whole_groups(self, rows: int) -> int:
        """Round up to groups of the mean size, since each fit was given whole groups."""
        if (groups := self.groups_at_hand) is None:
            return rows
        return math.ceil(rows * groups / self.rows_at_hand) * self.rows_at_hand // groups

    def chance_at(self, rows: float) -> float | None:
        """Return the chance that this many new rows meet the target; None if there is no curve.

        Past the last size in `chances`, it stays as it is there.
        """
        if not is_number(rows) or rows < 1:
            raise InputError(f"rows must be a number of at least 1; got {rows!r}.")
        return float(self._curve.at(rows)) if self.chances else None

    @property
    def _curve(self) -> ChanceCurve:
        return ChanceCurve(*np.array([(point.rows, point.chance) for point in self.chances]).T)

    def _shareable(self) -> "Plan":
        """Return it with numbers for the smallest parts, whose names are cells of single rows."""
        small = (p.name for p in self.parts if p.rows < FEWEST_NAMED and self.by != BY_CLASS)
        hidden = {name: f"small part {number}" for number, name in enumerate(small, 1)}
        parts = tuple(
            replace(
                part,
                name=hidden.get(part.name, part.name),
                taught_by=part.taught_by and hidden.get(part.taught_by, part.taught_by),
            )
            for part in self.parts
        )
        order = {hidden.get(name, name): rows for name, rows in self.parts_to_buy.items()}
        moved = self.at_cutoff and self.at_cutoff._shareable()
        return replace(self, parts=parts, parts_to_buy=order, at_cutoff=moved)

    def to_frame(self) -> pd.DataFrame:
        """Return the chance at each size."""
        return pd.DataFrame(map(vars, self.chances), columns=["rows", "chance"])

    def _answer(self) -> dict[str, Any]:
        names = (
            "verdict reason assurance rows next_rows even_odds_rows settling_rows rows_at_hand "
            "measured_rows full_score guess_score other_scores made_up outlook price cost fits "
            "cut_short chances groups_at_hand drift cutoff flagged_share parts_to_buy on_hold"
        )
        moved = self.at_cutoff
        return {name: getattr(self, name) for name in names.split()} | {
            "at_cutoff": moved and moved._answer() | {"parts": [p._answer() for p in moved.parts]},
        }


def open_plan(
    criterion: Criterion,
    draws: Draws,
    assurance: float,
    price: float | None,
    currency: str,
    fits: int,
    part_prices: Sequence[float | None] = (),
) -> Plan:
    """Return the question as a plan that can't tell yet, and has cost so many `fits`."""
    problem, parts = draws.problem, draws.problem.parts
    score = "recall" if parts is not None and parts.are_classes else problem.metric.name
    sampled = FileSample.marked_in(problem.rows.X) is not None
    plan = Plan(
        verdict="cannot-tell",
        assurance=assurance,
        goal=plain_goal(criterion, score, f"that all {whose_rows(sampled)} rows give"),
        relative=criterion.needs_full_score,
        made_up=all(part._made_up for part in criterion.parts()),
        rows_at_hand=len(problem.rows),
        groups_at_hand=draws.group_count,
        fixed_test=problem.test is not None,
        sampled=sampled,
        price=price,
        currency=currency,
        fits=fits,
    )
    if parts is None:
        return plan

    def part(code: int, name: str, rows: int, price: float | None) -> Part:
        own = problem.groups_at(np.flatnonzero(parts.codes == code))
        groups = None if own is None or not rows else len(np.unique(own))
        own_plan = replace(plan, rows_at_hand=rows, groups_at_hand=groups, price=price, fits=0)
        return Part(name=name, rows=rows, plan=own_plan)

    each = zip(parts.names, parts.counts.tolist(), part_prices, strict=True)
    opened = tuple(part(code, *about) for code, about in enumerate(each))
    if None not in part_prices:
        price = sum((p.plan.price or 0) * p.rows for p in opened) / int(parts.counts.sum())
    goal = f"{plan.goal} in every {parts.noun}"
    return replace(plan, goal=goal, price=price, by=parts.noun, parts=opened)


def with_verdict(plan: Plan, chances: ChanceCurve, sure: ChanceCurve, hopeless: bool) -> Plan:
    """Answer a plan from its chances by size, of which `sure` is the part that never falls.

    Only a target that is `hopeless` even with far more rows is called unlikely.
    """

    def rows_for(chance: float) -> int | None:
        rows = sure.rows_for(chance)
        return None if rows is None else plan.in_whole_groups(rows)

    verdict: PlanVerdict = "cannot-tell"
    if (rows := rows_for(plan.assurance)) is not None:
        verdict = "enough" if rows <= plan.rows_at_hand else "collect"
    elif hopeless:
        verdict = "unlikely"
    points = tuple(map(Chance, chances.sizes.tolist(), chances.chances.tolist()))
    return replace(plan, verdict=verdict, rows=rows, even_odds_rows=rows_for(0.5), chances=points)
