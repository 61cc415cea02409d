"""The problem of a verb that may be resuming a journal."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from sureness._core.problem import Problem
from sureness._engine.journal import Journal

# A judgement, not tuned: so few copies hide about this share of a model's errors at most.
SLIGHT_SHARE = 0.05


def problem_to_resume(
    X: Any, y: Any, options: Mapping[str, Any], estimators: Sequence[Any]
) -> Problem:
    """Return `Problem.of`, unless a journal's work was done with a few copies left in.

    That study is finished on the rows that it began with. With any larger leak its journal doesn't
    match, and the error says how to keep the leak knowingly.
    """
    problem, path = Problem.of(X, y, options, estimators), options.get("journal")
    left_out = problem.left_out
    slight = 0 < left_out.copies < SLIGHT_SHARE * problem.given_rows and not (
        left_out.columns or left_out.totals or left_out.guessed_groups
    )
    if slight and path is not None and options.get("resume"):
        with Journal(Path(path), resume=True) as journal:
            if journal.header is not None and not journal.header.screened:
                return Problem.as_given(X, y, options, estimators)
    return problem
