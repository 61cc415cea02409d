"""From what a user gives as `target` to a criterion that suits the data and the score."""

import math
import operator
import re
from collections.abc import Iterable
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from sureness._core.checks import is_number
from sureness._core.errors import InputError
from sureness._core.estimators import ranks_rows
from sureness._core.metrics import CALIBRATION_SLOPE, Metric, make_metric
from sureness._core.notices import Notice
from sureness._core.problem import Problem
from sureness.criteria.base import TOLERANCE, Criterion
from sureness.criteria.builtin import Custom, Margin, Recall, Score
from sureness.criteria.named import NamedBound

AUTO_SCORE = 0.95
AUTO_MARGIN = 0.01
MOST_TOKENS = 100

_NUMBER = r"(?:\d+(?:[.,]\d*)?|\.\d+)(?:e[+-]?\d+)?(?:\s*%)?"
_TOKEN = re.compile(
    rf"""\s*(?:
        (?P<mark>[&|()])
      | (?P<auto>auto)
      | (?P<name>[a-z][a-z0-9_]*|(?:precision|f1)\s*\(.+?\))
        \s*(?P<side>[<>]=?|[≤≥])\s*(?P<bound>[+-]?{_NUMBER})
      | (?P<full>full)(?:\s*(?P<sign>[+-])\s*(?P<margin>{_NUMBER}))?
      | recall\s*\((?P<label>.+?)\)\s*(?:>=|=)\s*(?P<recall>{_NUMBER})
      | (?P<score>[+-]?{_NUMBER})
    )\s*""",
    re.VERBOSE | re.IGNORECASE,
)


def resolve_target(
    target: Any, problem: Problem, full_score: float | None = None, guess_score: float | None = None
) -> Criterion:
    """Return the checked criterion. The two scores decide what "auto" means."""
    metric, classes = problem.metric, problem.rows.classes
    if isinstance(target, Criterion):
        criterion = target
    elif isinstance(target, str):
        criterion = _Parser(target, _auto(full_score, None), problem).parse()
        if not criterion.needs_predictions:  # else a guess fails the other parts anyway
            criterion = _Parser(target, _auto(full_score, guess_score), problem).parse()
    elif is_number(target):
        criterion = Score(target)
    elif callable(target):
        criterion = Custom(target)
    else:
        raise _unreadable(target)
    for part in criterion.parts():
        if isinstance(part, Recall):
            part.class_index(classes)
        elif isinstance(part, NamedBound):
            _check_possible(part.level, part.metric)
        elif isinstance(part, Score):
            _check_possible(part.threshold, metric)
        elif isinstance(part, Margin) and metric.lowest == 0 and abs(part.margin) >= 1:
            raise InputError(
                f"The target {part} is outside the range of {metric.name}, 0 to 1. Did you "
                f"mean {Margin(part.margin / 100)}?"
            )
    return criterion


def _auto(full: float | None, guess: float | None) -> Criterion:
    """Return 0.95 if the full fit reaches it, else a margin; and neither within a guess's reach."""
    lead = math.inf if full is None or guess is None else full - guess
    narrow = TOLERANCE < lead <= AUTO_MARGIN + TOLERANCE
    chosen: Criterion = Margin(float(f"{lead / 2:.1g}") if narrow else AUTO_MARGIN)
    if full is not None and full >= AUTO_SCORE - TOLERANCE > full - lead:
        chosen = Score(AUTO_SCORE)
    chosen._made_up = True
    return chosen


def with_auto_score(
    problem: Problem, target: Any, scoring: Any, estimators: Iterable[Any]
) -> tuple[Problem, list[Notice]]:
    """Settle the score where nobody chose it.

    It is the first that the target names, if it has no bare number. Else it is not accuracy where
    the target is "auto" too, and one class has nearly all rows.
    """
    rows = problem.rows
    if scoring is None and isinstance(target, str):
        tokens = list(_TOKEN.finditer(target))
        metrics = [_named(token, problem).metric for token in tokens if token["name"]]
        if metrics and not any(t["score"] or t["full"] or t["auto"] for t in tokens):
            scores = [metric for metric in metrics if metric.name != CALIBRATION_SLOPE]
            unnamed = make_metric(None if rows.classes is None else "roc_auc", rows)
            return replace(problem, metric=(*scores, unnamed)[0]), []
    if scoring is not None or rows.classes is None or not is_auto(target):
        return problem, []
    totals = np.bincount(rows.truth, rows.weight)
    majority = totals.max() / totals.sum()
    if majority < AUTO_SCORE - AUTO_MARGIN or resolve_target(target, problem).needs_predictions:
        return problem, []
    ranks = all(map(ranks_rows, estimators))
    name = "roc_auc" if ranks and len(totals) == 2 else "balanced_accuracy"
    notice = Notice.of(
        "auto-score",
        "A constant guess is right {share} of the time, so the score is {name} "
        "and not accuracy.[ Choose your own with `--scoring`.]",
        share=f"{majority:.1%}",
        name=name,
    )
    return replace(problem, metric=make_metric(name, rows)), [notice]


def leading_score(problem: Problem, criterion: Criterion, scoring: Any) -> Problem:
    """Let a target on one class's recall be the score too, unless the user chose one."""
    if type(criterion) is not Recall or scoring is not None:
        return problem
    return replace(problem, metric=make_metric(f"recall({criterion.label})", problem.rows))


def threshold_of(criterion: Criterion, metric: Metric) -> float | None:
    """Return the least score that the target allows, if it says."""
    if type(criterion) is Recall and metric.key == "recall":
        return criterion.at_least
    return lowest if math.isfinite(lowest := criterion.lowest_score(None)) else None


def is_auto(target: Any) -> bool:
    """Return whether the target is, or holds, the word "auto"."""
    return isinstance(target, str) and any(token["auto"] for token in _TOKEN.finditer(target))


def check_absolute(target: Any) -> None:
    relative = (
        target.needs_full_score
        if isinstance(target, Criterion)
        else is_auto(target) or str(target).lstrip().startswith("full")
    )
    if relative:
        raise InputError(
            "Without every label there is no full score to measure from, so target must be a score "
            f"such as 0.9; got {str(target)!r}."
        )


def as_argument(criterion: Criterion) -> float | str:
    """Return the criterion as one would pass it: a number for a plain score, else its text."""
    return criterion.threshold if isinstance(criterion, Score) else str(criterion)


def _check_possible(threshold: float, metric: Metric) -> None:
    if threshold < metric.lowest:
        raise InputError(f"The target {threshold:g} is below any possible {metric.name}.")
    if threshold <= metric.highest:
        return
    hint = ""
    if metric.highest == 0:
        hint = f" Errors are negated so that higher is better: did you mean {-threshold:g}?"
    elif threshold <= 100:
        hint = f" Did you mean {threshold / 100:g} (or {threshold:g}%)?"
    raise InputError(
        f"The target {threshold:g} is impossible: {metric.name} is at most "
        f"{metric.highest:g}.{hint}"
    )


def _named(token: re.Match[str], problem: Problem) -> NamedBound:
    at_most = token["side"][0] in "<≤"
    return NamedBound(token["name"], at_most, _number(token["bound"]), problem.rows)


def _unreadable(target: Any) -> InputError:
    return InputError(
        "target must be 'auto', a score such as 0.95 or '95%', a margin such as 'full-0.01', "
        "'recall(CLASS)>=0.99', a named score such as 'calibration_slope>=0.9', these joined by & "
        f"and |, or a criterion; got {target!r:.200}."
    )


def _number(text: str) -> float:
    value = float(text.rstrip("%").replace(",", "."))
    return float(f"{value / 100:.15g}") if text.endswith("%") else value


class _Parser:
    """Reads `a & b | c`, where & binds tighter, as in Python."""

    def __init__(self, text: str, auto: Criterion, problem: Problem) -> None:
        self._text, self._auto, self._problem = text, auto, problem
        self._tokens: list[re.Match[str]] = []
        position = 0
        while position < len(text):
            token = _TOKEN.match(text, position)
            if token is None or len(self._tokens) == MOST_TOKENS:
                raise _unreadable(text)
            self._tokens.append(token)
            position = token.end()

    def parse(self) -> Criterion:
        criterion = self._either()
        if self._tokens:
            raise _unreadable(self._text)
        return criterion

    def _accept(self, mark: str) -> bool:
        found = bool(self._tokens) and self._tokens[0]["mark"] == mark
        if found:
            del self._tokens[0]
        return found

    def _either(self) -> Criterion:
        sides = [self._both()]
        while self._accept("|"):
            sides.append(self._both())
        return reduce(operator.or_, sides)

    def _both(self) -> Criterion:
        sides = [self._single()]
        while self._accept("&"):
            sides.append(self._single())
        return reduce(operator.and_, sides)

    def _single(self) -> Criterion:
        if self._accept("("):
            inner = self._either()
            if self._accept(")"):
                return inner
        elif self._tokens and not self._tokens[0]["mark"]:
            token = self._tokens.pop(0)
            if token["auto"]:
                return self._auto
            if token["name"]:
                named = _named(token, self._problem)
                is_the_score = named.metric.name == self._problem.metric.name
                return Score(named.level) if is_the_score else named
            if token["full"]:
                margin = _number(token["margin"] or "0")
                return Margin(-margin if token["sign"] == "+" else margin)
            if token["recall"]:
                return Recall(token["label"].strip(), _number(token["recall"]))
            return Score(_number(token["score"]))
        raise _unreadable(self._text)
