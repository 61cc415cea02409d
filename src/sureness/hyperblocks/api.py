"""`find_blocks`: rules fitted on some rows and tried on others."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
import pandas as pd

from sureness._core.errors import InputError
from sureness._core.estimators import estimator_name
from sureness._core.notices import Notice
from sureness._core.options import SplitOptions, takes
from sureness._core.problem import Problem
from sureness._core.rows import Rows
from sureness._core.sample import DataSummary, RowSample
from sureness._core.text import counted, figure
from sureness._engine.engine import Engine
from sureness._engine.fitter import Fitter
from sureness._engine.splits import Split, held_out_split
from sureness._io.columns import with_calendar
from sureness._measure.result import MeasureResult
from sureness.hyperblocks.classifier import HyperblockClassifier
from sureness.hyperblocks.columns import Numeric
from sureness.hyperblocks.result import BlocksResult, HeldOut, breakers
from sureness.hyperblocks.rules import Block


@takes(SplitOptions.__annotations__)
def find_blocks(
    X: Any,
    y: Any,
    *,
    estimator: HyperblockClassifier | None = None,
    train_size: int | float = 0.7,
    growth: MeasureResult | None = None,
    **options: Unpack[SplitOptions],
) -> BlocksResult:
    """Describe the classes by interval rules, and try the rules on held-out rows.

    Parameters
    ----------
    X, y
        As for `sureness.measure`.
    estimator : HyperblockClassifier, optional
        The settings to use. It is cloned. By default it is the short list, `prune=True`, or with
        `growth` the full cover. `HyperblockClassifier()` gives the full cover.
    train_size : int or float
        The rows, or the share, that the blocks are built from. The others are held out.
    growth : MeasureResult, optional
        What `measure` returned for this data and estimator, with ``observe=record_growth``. The
        blocks are then those of its typical run, or of its first pool if no run reached the target.
    {shared}

    Returns
    -------
    BlocksResult

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> result = find_blocks(*load_wine(return_X_y=True, as_frame=True), random_state=0)
    >>> result.train_rows, result.test_rows
    (124, 54)
    """
    estimator = HyperblockClassifier(prune=growth is None) if estimator is None else estimator
    if not isinstance(estimator, HyperblockClassifier):
        raise InputError(f"estimator must be a HyperblockClassifier; got {estimator!r}.")
    if growth is not None and not isinstance(growth, MeasureResult):
        raise InputError(f"growth must be a result of measure; got {type(growth).__name__}.")
    problem = Problem.of(X, y, options, [estimator]).as_table().with_features(with_calendar)
    if growth is not None and growth.model != estimator_name(estimator):
        raise InputError(f"growth must be of the same estimator; it measured {growth.model}.")
    with Engine(options) as engine:
        seed = engine.seed if growth is None else growth.seed
        if growth is None:
            split = held_out_split(problem, train_size, seed)
            engine.warn(problem.notices())
        else:
            split = _grown(problem, growth)
        return engine.finish(_tried_blocks(estimator, problem, split, growth, seed, engine))


def _tried_blocks(
    estimator: HyperblockClassifier,
    problem: Problem,
    split: Split,
    growth: MeasureResult | None,
    seed: int,
    engine: Engine,
) -> BlocksResult:
    train = problem.rows.take(split.pool)
    tried = problem.test if split.test is None else problem.rows.take(split.test)
    assert tried is not None
    fitted = Fitter(estimator).fit(train)
    if fitted.error is not None:
        raise fitted.error
    model = fitted.model
    engine.warn(list(engine.caught.notices.values()))
    pool = problem.given(split.pool)
    blocks = tuple(
        replace(
            block,
            boundary_rows=tuple(pool[list(block.boundary_rows)].tolist()),
            center_row=None if block.center_row is None else int(pool[block.center_row]),
        )
        for block in model.blocks_
    )
    boundary = np.unique([row for block in blocks for row in block.boundary_rows]).astype(np.intp)
    cited = _cited(blocks, growth)
    names = problem.row_names(problem.own(np.array(cited, dtype=np.intp)))
    result = BlocksResult(
        data=DataSummary.of(problem),
        sample=RowSample.of(problem, boundary),
        model=estimator_name(estimator),
        seed=seed,
        blocks=blocks,
        otherwise=None if model.otherwise_ is None else str(model.otherwise_),
        ranges=_ranges(model),
        pruned=bool(model.prune),
        subset=pool,
        held_out=_held_out(model, train, tried, problem),
        row_names=dict(zip(cited, names, strict=True)),
        growth=None if growth is None else replace(growth, sample=None, plan=None),
    )
    engine.warn(_notices(result, model, train))
    return result if growth is None else result._warned(growth.warning_notices)


def _ranges(model: HyperblockClassifier) -> dict[str, float]:
    columns, scale = model._columns, model._boxes.scale
    return {
        column.name: float(1 / scale[where.start]) if scale[where.start] else 0.0
        for column, where in zip(columns.columns, columns.slices, strict=True)
        if isinstance(column, Numeric)
    }


def _grown(problem: Problem, growth: MeasureResult) -> Split:
    """Return the rows of the typical run and its split's test rows."""
    described = DataSummary.of(problem)
    if not growth.splits or replace(growth.data, source=None, notes=()) != described:
        raise InputError("growth must be what measure returned for the same X, y and test.")
    if any("broken" not in step for run in growth.runs for step in run.observations[:1]) or (
        growth.typical_run is not None and not growth.typical_run.observations
    ):
        raise InputError("growth must come from measure(..., observe=record_growth).")
    run = growth.typical_run
    split = next(split for split in growth.splits if run is None or split.number == run.split)
    pool = problem.own(split.pool)
    test = np.setdiff1d(np.arange(len(problem.rows)), pool) if problem.test is None else None
    if test is not None and len(test) != split.test_rows:
        raise InputError("growth must come from splits that test on every row outside their pool.")
    return Split(pool if run is None else problem.own(np.sort(run.subset)), test)


def _cited(blocks: tuple[Block, ...], growth: MeasureResult | None) -> list[int]:
    """Return the rows that span a block or that broke one."""
    steps = [step for run in growth.runs for step in run.observations] if growth else []
    rows = [*(block.boundary_rows for block in blocks), *map(breakers, steps)]
    return sorted(set().union(*rows))


def _held_out(model: HyperblockClassifier, train: Rows, test: Rows, problem: Problem) -> HeldOut:
    decisions = model.explain(test.X)
    if test.positions is None:
        positions = problem.left_out.kept_test
        positions = np.arange(len(test)) if positions is None else positions
        is_named = isinstance(test.X, pd.DataFrame) and not problem.left_out.named_by_position
        names = tuple(map(str, test.X.index if is_named else positions))
    else:
        positions, names = problem.given(test.positions), problem.row_names(test.positions)
    return HeldOut(
        positions=positions,
        names=names,
        truth=test.truth,
        predicted=test.encode(decisions["prediction"].to_numpy()),
        block=decisions["block"].to_numpy(),
        inside=decisions["inside"].to_numpy(),
        weight=test.weight,
        majority=int(np.bincount(train.truth, train.weight).argmax()),
    )


def _notices(result: BlocksResult, model: HyperblockClassifier, train: Rows) -> Iterator[Notice]:
    outside = ~model.explain(train.X)["inside"].to_numpy()
    left = int((outside if train.weight is None else outside & (train.weight > 0)).sum())
    covers = model.algorithm != "ihyper" and model.radius is None and not model.prune
    if left and model.min_support == 1 and covers:
        yield Notice.of(
            "rows-outside-blocks",
            "No block holds {rows}, since identical rows have different labels.[ With a lower "
            "purity (`--purity`), a clear majority among them gets a block.]",
            rows=counted(left, "training row"),
        )
    score, guessing = result.test_score, result.majority_score
    if score is not None and guessing is not None and score <= guessing:
        yield Notice.of(
            "no-better-than-guessing",
            "The rules do no better on the test rows than a constant guess, which scores {score}.",
            score=figure(guessing),
        )
