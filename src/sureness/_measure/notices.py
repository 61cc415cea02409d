"""Warnings about a study: what its full-pool scores and its runs show that may mislead."""

from collections.abc import Iterator, Sequence

import numpy as np

from sureness._core.notices import FromRows, Notice
from sureness._core.problem import Problem
from sureness._core.text import counted
from sureness._engine.fit_notices import about_target, about_warnings, failed_fits, pool_misses
from sureness._engine.runs import Run, SplitRecord, mean_of
from sureness.criteria.base import TOLERANCE, Criterion
from sureness.criteria.builtin import Recall

FEW_TEST_ROWS_OF_A_CLASS = 5


def after_full_pools(
    splits: Sequence[SplitRecord], criterion: Criterion, problem: Problem, has_plan: bool
) -> Iterator[Notice]:
    scores = [split.full_score for split in splits if split.full_score is not None]
    if len(scores) < len(splits):
        error = next(split.error for split in splits if split.full_score is None)
        yield Notice.of(
            "failed-pools",
            "The whole pool could not be fitted and scored on {failed} of {splits}"
            + (": {error}" if error else "."),
            failed=f"{len(splits) - len(scores):,}",
            splits=counted(len(splits), "split"),
            error=FromRows(error),
        )
    missed = [score for score in scores if score < criterion.lowest_score(score) - TOLERANCE]
    if missed and not has_plan:  # a plan says so itself, and with the right chance
        where = "" if missed == scores else f" on {len(missed):,} of {len(scores):,} splits"
        yield pool_misses(problem.metric, mean_of(missed), where)
    majority = mean_of([s.majority_score for s in splits if s.full_score is not None])
    yield from about_target(criterion, problem.metric, mean_of(scores), majority)
    test_rows = mean_of([split.test_rows for split in splits]) or 0
    known = problem.rows if problem.test is None else problem.test
    for part in criterion.parts():
        if isinstance(part, Recall):
            expected = test_rows * np.mean(known.truth == part.class_index(known.classes))
            if expected < FEW_TEST_ROWS_OF_A_CLASS:
                yield Notice.of(
                    "few-test-rows",
                    "The test rows hold about {rows} of the class {name}, too few to measure its "
                    "recall well. Where they hold none, the recall can't be met.",
                    rows=counted(expected, "row"),
                    name=repr(str(part.label)),
                )


def after_runs(runs: Sequence[Run]) -> Iterator[Notice]:
    # Failing below every size that could be fitted only means too few rows, which is expected.
    errors = [r.error for r in runs if max(r.failed_sizes, default=0) > (r.smallest_fitted or 0)]
    if errors:
        yield failed_fits(counted(len(errors), "run"), ", and counted as misses", errors)
    yield from about_warnings([text for run in runs for text in run.notices], "run")
