"""The results of `measure` and `compare`."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from sureness._core.result import Result
from sureness._core.rows import IntArray
from sureness._core.summary import Summary
from sureness._curves.history import TimeHistory
from sureness._curves.plan import Part, Plan
from sureness._engine.runs import Run, SplitRecord, Spread, mean_of, nested_interval, spread_of

_RUN_KEYS = "split status rows score audit_score audit_holds audit_rows fits seed"


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class MeasureResult(Result):
    """How many rows to plan on for one model, and how many it needed in the paper's search.

    Attributes
    ----------
    plan : Plan or None
        The answer. None without an `assurance`, for rows in file order, and if Ctrl-C came first.
    history : TimeHistory or None
        With `time`, whether older rows help, and how many of the newest to train on.
    target : float or str
        The criterion as one would pass it. `target_words` spells it out, and `auto_target` says
        whether "auto" chose it.
    thresholds : tuple of float or None
        For each split, the lowest score that can pass, where the criterion has one.
    interrupted : bool
        Whether Ctrl-C ended the study, leaving only the runs that had finished.
    entropy_rows : int or None
        What the label's entropy suggests for a pool of this size, before any training.
    seconds : float
        The study's wall time.
    """

    kind: ClassVar[str] = "measure"

    model: str
    scoring: str
    target: float | str
    target_words: str
    auto_target: bool
    thresholds: tuple[float | None, ...]
    direction: str
    sampling: str
    schedule: str
    step: int | float | None
    patience: int
    seed: int
    splits: tuple[SplitRecord, ...]
    runs: tuple[Run, ...]
    entropy_rows: int | None
    seconds: float
    interrupted: bool = False
    assurance: float | None = None
    plan: Plan | None = None
    history: TimeHistory | None = None

    @property
    def parts(self) -> list[Part] | None:
        """With `by`, each class, site or source with its rows, score and plan."""
        return list(self.plan.parts) if self.plan is not None and self.plan.parts else None

    @property
    def cutoff(self) -> float | None:
        """That of a score at a cut-off, or the one that meets a target which the default fails."""
        return None if self.plan is None else self.plan.cutoff

    @cached_property
    def _reached(self) -> list[Run]:
        return [run for run in self.runs if run.status == "reached"]

    @cached_property
    def _split(self) -> dict[int, SplitRecord]:
        return {split.number: split for split in self.splits}

    def _sureness_of(self, runs: Sequence[Run]) -> list[float]:
        return [1 - len(run.subset) / self._split[run.split].pool_rows for run in runs]

    @property
    def pool_rows(self) -> int:
        """The rows in a split's training pool; their mean where splits differ."""
        return round(mean_of([split.pool_rows for split in self.splits]) or 0)

    @property
    def full_score(self) -> float | None:
        """The mean test score of training on the whole pool."""
        return mean_of([split.full_score for split in self.splits])

    @cached_property
    def rows_needed(self) -> Spread | None:
        """The mean, spread, range, median and interval; None if no run reached the target."""
        return spread_of(self.runs, len(self.splits) == 1)

    @property
    def sureness(self) -> float | None:
        """The mean share of the pool that was unnecessary, over the runs that reached."""
        return mean_of(self._sureness_of(self._reached))

    @property
    def sureness_interval(self) -> tuple[float, float] | None:
        """The 95% confidence interval of `sureness`."""
        splits = [run.split for run in self._reached]
        interval = nested_interval(self._sureness_of(self._reached), splits, len(self.splits) == 1)
        return None if interval is None else (max(interval[0], 0.0), min(interval[1], 1.0))

    @property
    def sureness_per_attribute(self) -> float | None:
        """Sureness over the number of attributes before encoding."""
        sureness = self.sureness
        return None if sureness is None else sureness / max(self.data.attributes, 1)

    @property
    def convergence_rate(self) -> float:
        """The share of all runs that reached the target."""
        return len(self._reached) / max(len(self.runs), 1)

    @property
    def stopping_score(self) -> float | None:
        """The sufficient subsets' mean score on the test rows that stopped their runs."""
        return mean_of([run.score for run in self._reached])

    @property
    def audit_score(self) -> float | None:
        """Their mean score on pool rows that they weren't trained on."""
        return mean_of([run.audit_score for run in self._reached])

    @property
    def audit_pass_rate(self) -> float | None:
        """The share of audited runs that meet the target on those rows too."""
        return mean_of([run.audit_holds for run in self._reached])

    @property
    def noise_reduction(self) -> float | None:
        """The mean of each subset's test score less its pool's, counting a loss as 0."""
        pairs = [(run.score, self._split[run.split].full_score) for run in self._reached]
        return mean_of([max(a - b, 0.0) for a, b in pairs if a is not None and b is not None])

    @property
    def fits(self) -> int:
        """The number of models fitted, each split's full pool included."""
        return sum(run.fits for run in self.runs) + len(self.splits)

    @property
    def fit_seconds(self) -> float:
        """The time spent fitting and testing them, summed over workers."""
        return sum(run.seconds for run in self.runs) + sum(split.seconds for split in self.splits)

    @property
    def path(self) -> str:
        """The name of the fast path taken, or "refit"."""
        return " and ".join(sorted({split.path for split in self.splits}))

    @property
    def typical_run(self) -> Run | None:
        """The run in the middle, by rows, of those that reached the target."""
        by_rows = sorted(self._reached, key=lambda run: len(run.subset))
        return by_rows[len(by_rows) // 2] if by_rows else None

    @property
    def worst_split(self) -> dict[str, Any] | None:
        """The split on which the fewest runs reached the target and, of those, most rows went."""
        by_split = self._groups(lambda split: split.number)
        if not by_split:
            return None
        worst = min(
            by_split,
            key=lambda key: (by_split[key]["convergence_rate"], -(by_split[key]["rows"] or 0)),
        )
        return {"split": worst, **by_split[worst]}

    @property
    def by_train_size(self) -> list[dict[str, Any]]:
        """The main figures for each train size in the study."""
        groups = self._groups(lambda split: split.train_size)
        return [{"train_size": size, **figures} for size, figures in groups.items()]

    def _groups(self, key: Any) -> dict[Any, dict[str, Any]]:
        members = defaultdict(list)
        for run in self.runs:
            members[key(self._split[run.split])].append(run)
        groups = {}
        for name, runs in members.items():
            reached = [run for run in runs if run.status == "reached"]
            splits = [self._split[number] for number in sorted({run.split for run in runs})]
            groups[name] = {
                "pool_rows": round(mean_of([split.pool_rows for split in splits]) or 0),
                "full_score": mean_of([split.full_score for split in splits]),
                "rows": mean_of([run.rows for run in reached]),
                "sureness": mean_of(self._sureness_of(reached)),
                "convergence_rate": len(reached) / len(runs),
            }
        return groups

    def unnecessary_rows(self, run: int) -> IntArray:
        """Return the positions of the pool rows that `runs[run]` did without.

        There are none where the run found no sufficient subset.
        """
        chosen = self.runs[run]
        if chosen.rows is None:
            return chosen.subset
        return np.setdiff1d(self._split[chosen.split].pool, chosen.subset, assume_unique=True)

    def row_frequency(self) -> pd.DataFrame:
        """Return, by position in X, how often each row was kept by runs that reached the target.

        `share` is `kept` over `in_pool`, the number of those runs that could have kept it.
        """
        kept, in_pool = np.zeros((2, self.data.given_rows), dtype=np.intp)
        for run in self._reached:
            kept[run.subset] += 1
        numbers, counts = np.unique([run.split for run in self._reached], return_counts=True)
        for number, count in zip(numbers, counts, strict=True):
            in_pool[self._split[number].pool] += count
        frame = pd.DataFrame({"kept": kept, "in_pool": in_pool}).rename_axis("position")
        return frame.assign(share=frame["kept"] / frame["in_pool"])

    def to_frame(self) -> pd.DataFrame:
        """Return one row per run."""
        frame = pd.DataFrame([_run_dict(run) for run in self.runs], columns=_RUN_KEYS.split())
        splits = [self._split[run.split] for run in self.runs]
        frame = frame.assign(
            pool_rows=[split.pool_rows for split in splits],
            full_score=[split.full_score for split in splits],
        )
        numbers = dict.fromkeys(("score", "audit_score", "full_score"), "float64")
        return frame.astype({"rows": "Int64", "audit_holds": "boolean", **numbers})

    def _shareable(self) -> tuple[Self, Summary]:
        result = replace(self, sample=None, plan=self.plan and self.plan._shareable())
        return result, result.summary("page")

    def _files(self) -> dict[str, pd.DataFrame | str]:
        files: dict[str, pd.DataFrame | str] = {}
        if self.plan is not None and self.plan.chances:
            files["chances.csv"] = self.plan.to_frame()
        if self.history is not None:
            files["history.csv"] = self.history.to_frame()
        if self.runs or self.plan is None:
            files |= {"runs.csv": self.to_frame(), "rows.csv": self.row_frequency()}
        return files

    def _answer(self) -> dict[str, Any]:
        names = (
            "model scoring target target_words auto_target direction sampling schedule step "
            "patience seed path pool_rows full_score rows_needed sureness sureness_interval "
            "sureness_per_attribute convergence_rate stopping_score audit_score audit_pass_rate "
            "noise_reduction entropy_rows fits fit_seconds worst_split by_train_size interrupted"
        )
        return {
            "plan": self.plan and self.plan._answer(),
            "parts": self.parts and [part._answer() for part in self.parts],
            "cutoff": self.cutoff,
            "history": self.history and self.history._answer(),
            **self._attributes(names),
            "approximate": self.schedule != "linear",
            "runs": [_run_dict(run) | _run_details(run) for run in self.runs],
        }


def _run_dict(run: Run) -> dict[str, Any]:
    return {key: getattr(run, key) for key in _RUN_KEYS.split()}


def _run_details(run: Run) -> dict[str, Any]:
    details: dict[str, Any] = {"failed_sizes": run.failed_sizes}
    if run.curve is not None:
        details["curve"] = {key: getattr(run.curve, key) for key in ("sizes", "test", "train")}
    if run.observations:
        details["observations"] = run.observations
    return details


UNFINISHED = ("too-few-rows", "too-few-groups", "small-part", "small-test", "out-of-budget")
_FIGURES = ("full_score", "sureness", "convergence_rate", "audit_score", "audit_pass_rate", "fits")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ComparisonResult(Result):
    """Several models measured on the same splits and orders. `result[name]` gives one of them."""

    kind: ClassVar[str] = "comparison"

    models: tuple[MeasureResult, ...]

    def __getitem__(self, name: str) -> MeasureResult:
        return {result.model: result for result in self.models}[name]

    @property
    def best(self) -> str | None:
        """The model whose plan has the fewest rows, if any has a plan with rows."""
        rows = {r.model: r.plan.rows for r in self.models if r.plan and r.plan.rows is not None}
        return min(rows, key=rows.__getitem__, default=None)

    @property
    def clear_lead(self) -> bool:
        """Whether it would still lead with bad luck in these rows, and good luck for the others."""
        plans = {result.model: result.plan for result in self.models if result.plan is not None}
        if self.best is None or (most := plans.pop(self.best).most_rows) is None:
            return False
        return all(
            plan.reason not in UNFINISHED and most < (plan.fewest_rows or math.inf)
            for plan in plans.values()
        )

    def _first(self) -> MeasureResult:
        """Return the first model's result, with the warnings and the sample of the whole study."""
        first = replace(self.models[0], sample=self.sample)
        return replace(first, warnings=self.warnings, warning_notices=self.warning_notices)

    def difference(self, first: str, second: str) -> dict[str, Any]:
        """Return how many more rows `first` needs than `second`, order by order.

        The `mean` and its 95% `interval` are over the `pairs` of runs in which both reached the
        target.
        """
        other = {(run.split, run.number): run for run in self[second].runs}
        pairs = [
            (len(run.subset) - len(twin.subset), run.split)
            for run in self[first].runs
            if (twin := other.get((run.split, run.number)))
            and run.status == twin.status == "reached"
        ]
        gaps, splits = [gap for gap, _ in pairs], [split for _, split in pairs]
        interval = nested_interval(gaps, splits, len(self[first].splits) == 1)
        return {"mean": mean_of(gaps), "interval": interval, "pairs": len(pairs)}

    def to_frame(self) -> pd.DataFrame:
        """Return one row per model."""
        return pd.DataFrame(
            {
                "model": result.model,
                **{
                    f"rows_{key}": getattr(result.rows_needed, key, None)
                    for key in ("mean", "low", "high", "median")
                },
                **{name: getattr(result, name) for name in _FIGURES},
                **{f"plan_{key}": getattr(result.plan, key, None) for key in ("verdict", "rows")},
            }
            for result in self.models
        )

    def _shareable(self) -> tuple[Self, Summary]:
        models = tuple(model._shareable()[0] for model in self.models)
        result = replace(self, sample=None, models=models)
        return result, result.summary("page")

    def _files(self) -> dict[str, pd.DataFrame | str]:
        runs = pd.concat({r.model: r.to_frame() for r in self.models}, names=["model", None])
        return {"models.csv": self.to_frame(), "runs.csv": runs.droplevel(1)}

    def _answer(self) -> dict[str, Any]:
        return self._attributes("best clear_lead") | {"models": [r.to_dict() for r in self.models]}
