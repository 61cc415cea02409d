"""The result of `sureness blocks` and `find_blocks`."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from sureness._core.codec import strict_json
from sureness._core.errors import warn
from sureness._core.reprs import short_repr
from sureness._core.result import JSON_FORMAT, Result
from sureness._core.rows import Array, BoolArray, FloatArray, IntArray
from sureness._core.summary import Summary
from sureness._engine.runs import Run, mean_of
from sureness._io.columns import needed_columns, unknown_levels
from sureness._measure.result import MeasureResult
from sureness.hyperblocks.rules import Block
from sureness.hyperblocks.stored_rules import StoredRules


@dataclass(frozen=True, kw_only=True, eq=False)
class HeldOut:
    """How the blocks decided each held-out row.

    Attributes
    ----------
    positions, names
        The rows' positions in X, or in the fixed test set, and their names in its index.
    truth, predicted, majority
        Indices into the data's classes; `majority` is the commonest in the training rows.
    block, inside
        The deciding block, or -1 for the result's `otherwise`, and whether the row passed its rule.
    """

    positions: IntArray
    names: tuple[str, ...]
    truth: IntArray
    predicted: IntArray
    block: IntArray
    inside: BoolArray
    weight: FloatArray | None
    majority: int

    __repr__ = short_repr

    @property
    def right(self) -> BoolArray:
        return self.truth == self.predicted

    def by_block(self, blocks: int) -> tuple[list[int], list[int]]:
        """Return how many rows each block's rule decided, and how many of them rightly."""
        return (
            np.bincount(self.block[self.inside], minlength=blocks).tolist(),
            np.bincount(self.block[self.inside & self.right], minlength=blocks).tolist(),
        )

    def share(self, flags: BoolArray, among: BoolArray | bool = True) -> float | None:
        """Return the weighted share of the rows `among` that have a flag, if there are any."""
        weight = among * (np.ones(len(flags)) if self.weight is None else self.weight)
        return float(weight[flags].sum() / weight.sum()) if weight.any() else None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class BlocksResult(Result):
    """Interval rules, and how they fared on held-out rows.

    Attributes
    ----------
    blocks : tuple of Block
        In order of precedence. Their boundary rows are positions in X.
    otherwise : str or None
        The class of rows that pass no rule, where they don't get the nearest block's.
    subset : array
        The positions in X of the rows that the blocks were built from.
    row_names : dict
        By position, the names of the rows that span or broke a block: a frame's index, which for
        a file is the row number.
    ranges : dict
        Each numeric column's range in training, in which distances to a block are measured.
    pruned : bool
        Whether the blocks are a short list, and not the full cover.
    growth : MeasureResult or None
        The Additive Hyperblock Grower's study. If it has a typical run, the blocks are that
        run's, and the held-out rows are the test rows that stopped it.
    """

    kind: ClassVar[str] = "blocks"

    model: str
    seed: int
    blocks: tuple[Block, ...]
    otherwise: str | None
    subset: IntArray
    held_out: HeldOut
    row_names: dict[int, str]
    growth: MeasureResult | None
    ranges: dict[str, float]
    pruned: bool

    def predict(self, X: Any) -> Array:
        """Return each row's class. A frame's columns go by name."""
        return self.explain(X)["prediction"].to_numpy()

    def explain(self, X: Any) -> pd.DataFrame:
        """Return each row's `prediction`, and the `rule` that decided it."""
        rules = self._rules()
        frame = needed_columns(X, rules.names, (*self.data.numeric, *self.data.categorical))
        for notice in unknown_levels(frame, rules.levels):
            warn(notice)
        return rules.explain(frame)

    def _rules(self) -> StoredRules:
        return StoredRules(self.blocks, self.otherwise, self.ranges)

    @property
    def train_rows(self) -> int:
        return len(self.subset)

    @property
    def test_rows(self) -> int:
        return len(self.held_out.truth)

    @property
    def test_score(self) -> float | None:
        """The accuracy on the held-out rows."""
        return self.held_out.share(self.held_out.right)

    @property
    def inside_share(self) -> float | None:
        """The share of held-out rows that pass some block's rule."""
        return self.held_out.share(self.held_out.inside)

    @property
    def inside_score(self) -> float | None:
        """The accuracy on those rows, which the printed rules decide by themselves."""
        return self.held_out.share(self.held_out.right, self.held_out.inside)

    @property
    def outside_score(self) -> float | None:
        """The accuracy on the other held-out rows."""
        return self.held_out.share(self.held_out.right, ~self.held_out.inside)

    @property
    def majority_score(self) -> float | None:
        """The held-out accuracy of always guessing the training rows' commonest class."""
        return self.held_out.share(self.held_out.truth == self.held_out.majority)

    @property
    def recalls(self) -> dict[str, float | None]:
        """For each class, the share of its held-out rows that were predicted correctly."""
        held = self.held_out
        classes = enumerate(self.data.classes)
        return {name: held.share(held.right, held.truth == code) for code, name in classes}

    @property
    def mean_blocks(self) -> float | None:
        """The mean block count at which the grower's runs reached the target."""
        runs = () if self.growth is None else self.growth.runs
        return mean_of(
            [
                step["blocks"]
                for run in runs
                for step in run.observations
                if run.status == "reached" and step["rows"] == run.rows
            ]
        )

    @property
    def grown_run(self) -> Run | None:
        """The grower's run that these blocks come from, if any."""
        return None if self.growth is None else self.growth.typical_run

    def to_frame(self) -> pd.DataFrame:
        """Return one row per block. Boundary rows are given by name."""
        columns = ["block", "label", "rule", "support", "purity", "test_rows", "test_right"]
        frame = pd.DataFrame(self._block_dicts(), columns=columns)
        names = [", ".join(self._named(block.boundary_rows)) for block in self.blocks]
        return frame.assign(boundary_rows=names)

    def decisions(self) -> pd.DataFrame:
        """Return, for each held-out row, which block decided it and whether it lay inside."""
        held, classes = self.held_out, np.array(list(self.data.classes))
        return pd.DataFrame(
            {
                "row": held.names,
                "label": classes[held.truth],
                "prediction": classes[held.predicted],
                "block": held.block,
                "inside": held.inside,
            }
        )

    def steps(self) -> pd.DataFrame:
        """Return one row for each step of each of the grower's runs; none without `growth`."""
        records = [
            (
                *(run.split, run.number, step["rows"], step["score"], step["blocks"]),
                min(step["purity"], default=None),
                min(step["tested_purity"], default=None),
                len(step["broken"]),
                ", ".join(self._named(breakers(step))),
            )
            for run in (() if self.growth is None else self.growth.runs)
            for step in run.observations
        ]
        columns = (
            "split run rows score blocks lowest_purity lowest_tested_purity broken_blocks "
            "breaking_rows"
        )
        return pd.DataFrame(records, columns=columns.split())

    def _shareable(self) -> tuple[Self, Summary]:
        result = replace(self, sample=None)
        numbered = all(name.isdigit() for name in self.row_names.values())
        if self.data.source is None or not numbered:  # an index may hold names
            result = replace(result, row_names={row: str(row) for row in self.row_names})
        why = "The rules are left out: rows set their bounds."
        return result, result.summary("page")._without_lines(why)

    def _named(self, positions: Iterable[int]) -> list[str]:
        return [self.row_names[row] for row in positions]

    def _block_dicts(self) -> list[dict[str, Any]]:
        rows, right = self.held_out.by_block(len(self.blocks))
        return [
            {"block": number, "rule": block.rule, **vars(block)}
            | {"boundary_row_names": self._named(block.boundary_rows)}
            | {"test_rows": rows[number], "test_right": right[number]}
            for number, block in enumerate(self.blocks)
        ]

    def _files(self) -> dict[str, pd.DataFrame | str]:
        rules = {"format": JSON_FORMAT, "blocks": self._block_dicts(), "otherwise": self.otherwise}
        files: dict[str, pd.DataFrame | str] = {
            "blocks.csv": self.to_frame(),
            "blocks.json": json.dumps(strict_json(rules), indent=2) + "\n",
            "decisions.csv": self.decisions(),
        }
        if self.growth is not None:
            files |= {"runs.csv": self.growth.to_frame(), "steps.csv": self.steps()}
        return files

    def _answer(self) -> dict[str, Any]:
        names = (
            "model seed train_rows test_rows test_score inside_share inside_score outside_score "
            "majority_score recalls otherwise pruned"
        )
        growth = self.growth and {"mean_blocks": self.mean_blocks, **self.growth._answer()}
        return {
            **self._attributes(names),
            "test_rows_stopped_search": self.grown_run is not None,
            "blocks": self._block_dicts(),
            "growth": growth,
        }


def breakers(step: dict[str, Any]) -> list[int]:
    """Return the positions of the rows that broke a block at one of the grower's steps."""
    return sorted({row for broken in step["broken"] for row in broken["rows"]})
