"""A test set whose size is fixed before any row is seen, and which is looked at once."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from sureness._core.bounds import binomial_test_size, clopper_pearson_interval
from sureness._core.checks import is_number
from sureness._core.errors import InputError, refusal
from sureness._core.metrics import make_metric
from sureness._core.problem import Problem
from sureness._core.rows import Rows
from sureness._core.sample import DataSummary
from sureness._engine.score_bounds import FEWEST_ROWS
from sureness._verify.asking import checked_assurance, checked_width
from sureness._verify.predictions import UNNAMED
from sureness._verify.result import PLANNED_SCORES, Verdict, VerifyResult
from sureness.criteria.builtin import Score
from sureness.criteria.targets import check_absolute, resolve_target
from sureness.criteria.wording import plain_goal

MOST_ROWS = 10_000_000
_OTHER_SCORES = "For another score, check a first hundred rows: the answer says how many more."
_SHARE_OF_ROWS = re.compile(rf"({'|'.join(PLANNED_SCORES)})\s*(?:\((.+)\))?")


def planned_test(
    expect: Any, scoring: Any, target: Any, width: Any, assurance: Any
) -> VerifyResult:
    """Return the result of no rows, whose `more_labels` is the test's size."""
    width, assurance = checked_width(width), checked_assurance(assurance)
    if (share := _SHARE_OF_ROWS.fullmatch(str(scoring or "accuracy"))) is None:
        raise refusal(
            f"`--expect|expect` sizes a test of accuracy, recall or precision. {_OTHER_SCORES}"
        )
    if not (is_number(expect) and 0 < expect <= 1):
        raise InputError(
            f"expect must be a share from 0 to 1, such as an accuracy of 0.91; got {expect!r}. "
            f"{_OTHER_SCORES}"
        )
    if (target is None) == (width is None):
        raise refusal("`--expect|expect` takes either a `--target|target` or a `--width|width`.")
    name, level = share[1] + f" of {share[2]!r}" * bool(share[2]), None
    if width is None:
        level = _level(target)
        if expect <= level:
            raise InputError(
                f"No test can show {level:g} of a model that is expected to score {expect:g}. "
                "Expect more than the target, or lower that."
            )
        size = binomial_test_size(expect, level, 1 - assurance, MOST_ROWS)
    else:
        size = _size_for_width(expect, width, 1 - assurance)
    if size is None:
        raise InputError(f"That test would take over {MOST_ROWS:,} rows. Ask for less.")
    return VerifyResult(
        data=DataSummary(rows=0, label="y", task="classification"),
        model=UNNAMED,
        scoring=name,
        target=level,
        goal=None if level is None else plain_goal(Score(level), name, ""),
        threshold=level,
        width=width,
        assurance=assurance,
        expect=float(expect),
        planned=max(size, FEWEST_ROWS),
        more_labels=max(size, FEWEST_ROWS),
    )


def _level(target: Any) -> float:
    check_absolute(target)
    rows = Rows.of_two_classes()
    if "(" not in str(target):
        criterion = resolve_target(target, Problem(rows, None, None, "y", make_metric(None, rows)))
        if type(criterion) is Score:
            return criterion.threshold
    raise refusal(
        "With `--expect|expect` the target is a plain score, such as 0.88. Name a class in the "
        "score, as in `--scoring 'recall(spam)'|scoring=\"recall(spam)\"`."
    )


def _size_for_width(expect: float, width: float, risk: float) -> int | None:
    low, high = 1, MOST_ROWS + 1
    while low < high:
        middle = (low + high) // 2
        is_narrow = np.ptp(clopper_pearson_interval(expect, middle, risk / 2)) <= 2 * width
        low, high = (low, middle) if is_narrow else (middle + 1, high)
    return low if low <= MOST_ROWS else None


def as_planned(result: VerifyResult, plan: VerifyResult) -> VerifyResult:
    """Give no verdict before the planned size. There, a target that isn't shown has failed."""
    assert plan.planned is not None
    result, trials = replace(result, expect=plan.expect, planned=plan.planned), result.checked
    key, _, name = result.scoring.partition(" of ")
    for each in result.by_class if key != "accuracy" else ():
        if repr(each.name) == name or (not name and each.name in ("1", "1.0", "True")):
            trials = each.rows if key == "recall" else each.predicted
    if result.width is not None:
        return result
    if trials < plan.planned:
        more = (plan.planned - trials) * (result.checked / trials if trials else 1)
        return replace(result, verdict="continue", more_labels=round(more), looks=())
    verdict: Verdict = "met" if result.verdict == "met" else "missed"
    return replace(result, verdict=verdict, more_labels=None, looks=result.looks[-1:])
