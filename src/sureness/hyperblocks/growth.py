"""The Additive Hyperblock Grower: `measure`, with two more criteria and an observer."""

import operator
import time
import warnings
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from sureness._core.checks import check_count, is_number
from sureness._core.errors import InputError
from sureness._core.estimators import last_step
from sureness._core.problem import Problem
from sureness._core.rows import BoolArray
from sureness._core.text import counted
from sureness._engine.budget import Budget
from sureness._measure.api import measure
from sureness._measure.result import MeasureResult
from sureness._measure.searcher import FEWEST_FITS
from sureness.criteria.base import Criterion, Evidence, Step
from sureness.criteria.targets import is_auto, resolve_target
from sureness.hyperblocks.classifier import HyperblockClassifier, least_purity
from sureness.hyperblocks.space import SLACK


class MaxBlocks(Criterion):
    """The model has at most `count` blocks.

    Examples
    --------
    >>> from sureness.criteria import Score
    >>> (Score(0.95) & MaxBlocks(5)).describe("accuracy")
    'accuracy of at least 0.95 and at most 5 blocks'
    """

    needs_model = True
    needs_predictions = False

    def __init__(self, count: int) -> None:
        self.count = check_count("The most blocks", count)

    def holds(self, evidence: Evidence) -> BoolArray:
        return np.array([len(_classifier(evidence.model).blocks_) <= self.count])

    def describe(self, metric: str) -> str:
        return f"at most {counted(self.count, 'block')}"

    def __str__(self) -> str:
        return f"blocks<={self.count}"


class MinPurity(Criterion):
    """Every block has at least this purity on the training rows.

    It can fail only if the classifier's own thresholds allow less.

    Examples
    --------
    >>> print(MinPurity(0.98))
    purity>=0.98
    """

    needs_model = True
    needs_predictions = False

    def __init__(self, purity: float) -> None:
        if not is_number(purity) or not 0 <= purity <= 1:
            raise InputError(f"The least purity must be a share from 0 to 1; got {purity!r}.")
        self.purity = float(purity)

    def holds(self, evidence: Evidence) -> BoolArray:
        blocks = _classifier(evidence.model).blocks_
        return np.array([all(block.purity >= self.purity - SLACK for block in blocks)])

    def describe(self, metric: str) -> str:
        return f"a purity of at least {self.purity:.12g} in every block"

    def __str__(self) -> str:
        return f"purity>={self.purity:.12g}"


def grow(
    model: HyperblockClassifier,
    X: Any,
    y: Any,
    *,
    max_blocks: int | None = None,
    min_purity: float | None = None,
    **options: Any,
) -> MeasureResult:
    """Return the study that `find_blocks` takes as `growth`. Its budget leaves a fit for that."""
    limits = [
        *([] if max_blocks is None else [MaxBlocks(max_blocks)]),
        *([] if min_purity is None else [MinPurity(min_purity)]),
    ]
    options |= {"assurance": None}
    budget, started, fits = Budget.of(options.get("budget")), time.time(), 1
    if limits:
        target = options.get("target", "auto")
        if is_auto(target):  # what it comes to shows in a study of one fit a split
            third = Budget(
                fits=budget.fits and max(budget.fits // 3, FEWEST_FITS),
                iterations=1,
                seconds=budget.seconds and budget.seconds / 3,
            )
            quick: Any = {"runs": 1, "budget": third, "curves": False, "progress": False}
            with warnings.catch_warnings(action="ignore"):  # the real study repeats them
                settled = measure(model, X, y, **options | quick)
            target, fits = settled.target, fits + settled.fits
        target = resolve_target(target, Problem.of(X, y, options, [model]))
        options["target"] = reduce(operator.and_, limits, target)
    if budget.fits is not None and budget.fits < fits + FEWEST_FITS:
        raise InputError(f"The grower takes at least {fits + FEWEST_FITS} fits here.")
    options["budget"] = replace(
        budget,
        fits=budget.fits and budget.fits - fits,
        seconds=budget.seconds and max(budget.seconds - (time.time() - started), 1e-9),
    )
    return measure(model, X, y, observe=record_growth, **options)


def record_growth(step: Step, previous: Step | None) -> dict[str, Any]:
    """Record one step of the Additive Hyperblock Grower. Pass it to `measure` as `observe`.

    Returns
    -------
    dict
        `score` on the test rows; the number of `blocks` and each one's `purity`; `tested_purity`,
        the purity of each of the previous step's blocks on this step's rows, unweighted; and
        `broken`, which lists as ``{"block": ..., "rows": [...]}`` those that fell below the
        classifier's threshold, with the positions in X of the added rows that did it.

    Examples
    --------
    >>> import sureness
    >>> from sklearn.datasets import load_iris
    >>> result = sureness.measure(
    ...     HyperblockClassifier(), *load_iris(return_X_y=True), target=0.7, step=15,
    ...     splits=1, runs=1, observe=record_growth, random_state=0,
    ... )
    >>> result.runs[0].observations[0]["blocks"]
    3
    """
    blocks = _classifier(step.model).blocks_
    tested_purity, broken = ([], []) if previous is None else _test_blocks(step, previous)
    return {
        "score": step.score,
        "blocks": len(blocks),
        "purity": [block.purity for block in blocks],
        "tested_purity": tested_purity,
        "broken": broken,
    }


def _test_blocks(step: Step, previous: Step) -> tuple[list[float], list[dict[str, Any]]]:
    model, X = _classifier(previous.model), step.X
    if model is not previous.model and len(previous.model) > 1:
        X = previous.model[:-1].transform(X)
    threshold = least_purity(model) - SLACK
    added = ~np.isin(step.rows, previous.rows)
    purities, broken = [], []
    for number, (block, inside) in enumerate(zip(model.blocks_, model.contains(X).T, strict=True)):
        foreign = inside & (step.y != block.label)
        purities.append(1 - foreign.sum() / max(inside.sum(), 1))
        if purities[-1] < threshold and (foreign & added).any():
            broken.append({"block": number, "rows": step.rows[foreign & added].tolist()})
    return purities, broken


def _classifier(model: Any) -> HyperblockClassifier:
    last = last_step(model)
    if not isinstance(last, HyperblockClassifier):
        raise InputError(
            "Blocks can be counted only in a HyperblockClassifier, or a Pipeline that ends in one; "
            f"got {type(last).__name__}."
        )
    return last
