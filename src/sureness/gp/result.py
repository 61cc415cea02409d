"""What `evolve` and `sweep` return."""

from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from sureness._core.checks import is_count
from sureness._core.errors import refusal
from sureness._core.reprs import short_repr
from sureness._core.result import Result
from sureness._core.rows import Array, BoolArray, FloatArray, IntArray
from sureness._core.summary import Summary
from sureness._core.text import in_a_row
from sureness.gp.formula import Formula

LOSS_NAMES = {
    "mse": "mean squared error",
    "mae": "mean absolute error",
    "errors": "error rate",
    "balanced": "balanced error rate",
}


@dataclass(frozen=True, kw_only=True, eq=False)
class History:
    """One value for each generation.

    Attributes
    ----------
    cases
        The rows that the generation was scored on.
    sample_error, error
        Its champion's error on those rows, and on all training rows (NaN where not scored).
    seen
        The distinct training rows that have been cases so far.
    size
        The champion's nodes.
    node_evaluations
        The work so far.
    """

    generation: IntArray
    cases: IntArray
    sample_error: FloatArray
    error: FloatArray
    seen: IntArray
    size: IntArray
    node_evaluations: IntArray

    __repr__ = short_repr


@dataclass(frozen=True, kw_only=True, eq=False)
class FittedCurve:
    """Training rows of a problem with one input, in its order, for drawing; at most 2,000.

    `fitted` is the formula's prediction. `case` marks the fixed or critical cases. With critical
    sampling, `critical` gives the places in these arrays of each "end", "extremum" and
    "inflection".
    """

    column: str
    x: FloatArray
    y: FloatArray
    fitted: FloatArray
    case: BoolArray
    critical: dict[str, IntArray]

    __repr__ = short_repr


@dataclass(frozen=True, kw_only=True, eq=False)
class FrontFormula:
    """The best formula of one size.

    Attributes
    ----------
    expression, latex, formula
        The formula as text, as LaTeX, and as JSON for `sureness.gp.Formula.from_json`.
    error
        Its loss on all the training rows.
    choosing_error
        Its loss on the rows kept to choose by, before its constants were refitted with them.
    test_score
        Its score on the test rows, which flatters a formula that you choose by it. None where the
        score is undefined, or an earlier release made the result.
    """

    size: int
    expression: str
    latex: str
    error: float
    choosing_error: float | None
    chosen: bool
    formula: str
    test_score: float | None = None

    @property
    def rules(self) -> tuple[str, ...]:
        """For classes, its cut-offs: which of its values mean which class."""
        return Formula.from_json(self.formula).rules()


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class EvolveResult(Result):
    """A formula, how well it does, and the run that found it.

    Attributes
    ----------
    expression, rules
        The formula as text and, for classes, which of its values mean which class.
    formula
        The formula as JSON text, for `sureness.gp.Formula.from_json`.
    scoring, train_score, test_score
        The metric; its value on the `train_rows`, which made the formula; and on the
        `test_rows`, which played no part in the run.
    undefined_rows
        Test rows on which the formula overflows or divides by zero, and so gave its fallback.
    loss, error
        What the run minimised, and the formula's loss on the training rows.
    entropy_rows
        What the training labels' entropy suggests as the number of cases.
    search
        "fitted" or "plain".
    front
        The best formula of each size that beats all shorter ones, shortest first.
    choosing_rows
        The training rows that were kept from the breeding, to choose among those.
    case_rows
        The positions in X of fixed or critical cases.
    curve
        For regression on one column, the data and the fit.
    """

    kind: ClassVar[str] = "evolve"

    expression: str
    rules: tuple[str, ...]
    formula: str
    size: int
    scoring: str
    train_rows: int
    test_rows: int
    train_score: float
    test_score: float
    undefined_rows: int
    loss: str
    error: float
    population_size: int
    case_sampling: str
    entropy_rows: int
    history: History
    node_evaluations: int
    seconds: float
    stopped_by: str
    seed: int
    case_rows: IntArray | None
    curve: FittedCurve | None
    search: str
    front: tuple[FrontFormula, ...]
    choosing_rows: int

    @property
    def breeding_rows(self) -> int:
        return self.train_rows - self.choosing_rows

    @property
    def interrupted(self) -> bool:
        """Whether Ctrl-C ended the run, so that the formula is the best found by then."""
        return self.stopped_by == "interrupt"

    def predict(self, X: Any, *, nodes: int | None = None) -> Array:
        """Return the formula's number or class for each row. A frame's columns go by name.

        `nodes` takes the formula of that size from the `front`, in place of the chosen one.
        """
        return self._formula(nodes).predict(X)

    def _formula(self, nodes: int | None) -> Formula:
        by_size = {one.size: one.formula for one in self.front} | {self.size: self.formula}
        if nodes is not None and not (is_count(nodes) and nodes in by_size):
            raise refusal(
                "`--nodes|nodes` must be the size of a formula in this result, which has {sizes}; "
                "got {nodes}.",
                sizes=in_a_row(list(map(str, by_size))),
                nodes=repr(nodes),
            )
        return Formula.from_json(by_size[nodes or self.size])

    def _shareable(self) -> tuple[Self, Summary]:
        result = replace(self, sample=None, curve=None)
        if not self.data.categorical:
            return result, result.summary("page")
        result = replace(result, front=())
        why = "The formula is left out: it may name a row's category."
        return result, result.summary("page")._without_lines(why)

    def to_frame(self) -> pd.DataFrame:
        """Return the history, a row for each generation."""
        return pd.DataFrame({f.name: getattr(self.history, f.name) for f in fields(History)})

    def _files(self) -> dict[str, pd.DataFrame | str]:
        files: dict[str, pd.DataFrame | str] = {"history.csv": self.to_frame()}
        if self.front:
            front = pd.DataFrame(self._front_dicts())
            files["front.csv"] = front.assign(rules=front["rules"].map("; ".join))
        return files | {"formula.json": self.formula}

    def _front_dicts(self) -> list[dict[str, Any]]:
        names = "size expression latex error choosing_error chosen test_score rules"
        return [{name: getattr(one, name) for name in names.split()} for one in self.front]

    def _answer(self) -> dict[str, Any]:
        unlisted = {"formula", "curve", *(f.name for f in fields(Result))}
        answer = {f.name: getattr(self, f.name) for f in fields(self) if f.name not in unlisted}
        return answer | {"front": self._front_dicts()}


@dataclass(frozen=True, kw_only=True, eq=False)
class CaseCount:
    """The runs of a sweep that had one number of `cases`.

    Attributes
    ----------
    errors
        For each run and generation, the champion's error on all rows.
    seen
        For each generation, the mean share of the rows that have been cases so far.
    converged
        Which runs were convergent.
    final_errors
        The error on all rows of each run's formula.
    """

    cases: int
    errors: FloatArray
    seen: FloatArray
    converged: BoolArray
    final_errors: FloatArray
    node_evaluations: float

    __repr__ = short_repr

    @property
    def convergent(self) -> int:
        return int(self.converged.sum())

    @property
    def oscillating(self) -> int:
        return len(self.converged) - self.convergent


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SweepResult(Result):
    """How steadily runs converge with each number of fitness cases.

    A run is convergent when its champion's error on all rows is within `tolerance` in at least
    `steady_share` of the second half of its generations, and else oscillating.

    Attributes
    ----------
    counts
        The runs for each number of cases, fewest first.
    tolerance, tolerance_given
        The error that counts as converged, and whether it was given or taken from the runs on
        all rows.
    entropy_rows
        What the label's entropy suggests as the number of cases.
    """

    kind: ClassVar[str] = "sweep"

    counts: tuple[CaseCount, ...]
    loss: str
    tolerance: float
    tolerance_given: bool
    steady_share: float
    case_sampling: str
    population_size: int
    entropy_rows: int
    seed: int
    interrupted: bool

    @property
    def cases_needed(self) -> int | None:
        """The fewest cases tried from which on at least 4 runs in 5 are convergent."""
        needed = None
        for count in reversed(self.counts):
            if count.converged.mean() < 0.8:
                break
            needed = count.cases
        return needed

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each number of cases."""
        return pd.DataFrame(
            {
                "cases": count.cases,
                "convergent": count.convergent,
                "oscillating": count.oscillating,
                "median_error": float(np.median(count.final_errors)),
                "seen": float(count.seen[-1]),
                "node_evaluations": count.node_evaluations,
            }
            for count in self.counts
        )

    def _answer(self) -> dict[str, Any]:
        names = "cases_needed entropy_rows loss tolerance case_sampling seed interrupted"
        counts = self.to_frame().to_dict("records")
        return self._attributes(names) | {"counts": counts}
