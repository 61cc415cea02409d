"""From the standing of a verification to its result."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from sureness._core.checks import is_number
from sureness._core.extremes import ANSWERED
from sureness._core.leaks.cells import Cells
from sureness._core.leaks.wording import leak_notices
from sureness._core.notices import FromRows, Notice
from sureness._core.sample import DataSummary
from sureness._core.text import counted, listed
from sureness._engine.caught import caught_warnings
from sureness._engine.fit_notices import guess_meets
from sureness._engine.score_bounds import ScoreBounds
from sureness._engine.target_parts import TargetParts
from sureness._verify.by_class import class_scores
from sureness._verify.predictions import guessed_task
from sureness._verify.result import Comparison, NamedScore, VerifyResult
from sureness._verify.verification import Standing, Verification
from sureness.criteria.targets import as_argument, threshold_of
from sureness.criteria.wording import plain_goal

# A convention: so many rows without an error are suspect.
FLAWLESS_ROWS = 100


def result_of(given: Verification, now: Standing) -> VerifyResult:
    labels, aligned, check, progress = now.labels, now.aligned, now.check, now.progress
    open_, sample = progress.unanswered, given.file_sample
    whole: Literal["all", "sample"] = "all" if sample is None else "sample"
    result = VerifyResult(
        data=_data(given, now),
        model=given.columns[0].name,
        others=tuple(column.name for column in given.columns[1:]),
        scoring=given.asking.scoring if isinstance(given.asking.scoring, str) else "score",
        target=given.asking.target
        if given.asking.target is None or is_number(given.asking.target)
        else str(given.asking.target),
        width=given.asking.width,
        assurance=given.asking.assurance,
        verdict=now.verdict,
        labelled=len(labels) + (0 if sample is None else sample.unread_labels),
        skipped=int(progress.skipped.sum()),
        left=int(open_[now.frame.rows].sum()),
        missing=int(np.count_nonzero(given.columns[0].codes[given.cases] < 0)),
        origin="given" if open_[given.cases].any() else whole,
        not_random=now.not_random,
        drift=now.drift,
        seed=given.seed,
    )
    if aligned is None or check is None or now.deciding is None:
        return result._warned(_notices(given, now))
    (question, found), at = (check.question, check.bounds), check.positions
    result = replace(
        result,
        scoring=question.metric.name,
        missing=int(aligned.lacking()[given.cases].sum()),
        readings=aligned.readings,
        checked=len(at),
        more_labels=now.deciding.more_labels,
        more_groups=now.deciding.more_groups,
        held_back=check.held_back(now.frame, progress),
        comparison=_comparison(now),
        withheld=now.withheld,
    )
    if now.slips is not None and (rest := now.slips.left_out_of(check).bounds) is not None:
        named = NamedScore(result.scoring, rest.score, rest.interval)
        result = replace(result, without_slips=named)
    if (criterion := question.criterion) is not None:
        result = replace(
            result,
            target=as_argument(criterion),
            goal=plain_goal(criterion, question.metric.name, ""),
            threshold=threshold_of(criterion, question.metric),
        )
    if found is not None:
        with caught_warnings():
            looks = check.looks()
        has_target = criterion is not None
        is_cut = all(each.cutoff is not None for each in aligned.readings)
        is_of_all_classes = question.metric.counted_class(aligned.rows) is None
        is_right = aligned.said[0][at] == aligned.rows.truth[at]
        result = replace(
            result,
            score=found.score,
            interval=found.interval,
            guess_score=found.guess if is_of_all_classes and now.among is None else None,
            guess_meets_target=now.among is None
            and has_target
            and guess_meets(question.parts, check.held_out.rows),
            other_scores=_other_scores(question.parts, found),
            by_class=class_scores(check.held_out, aligned.said[0][at], question.risk) * is_cut,
            groups=None if given.groups is None else len(np.unique(given.groups[at])),
            strata=1 if check.sample is None else len(check.sample.sizes),
            flawless=len(at) >= FLAWLESS_ROWS and bool(is_right.all()),
            looks=looks,
        )
    if now.among is not None and aligned.rows.classes is not None:
        # Such rows show nothing of the other classes, nor of this one's recall.
        among = str(aligned.rows.classes[now.among])
        result = replace(result, among=among, by_class=(), flawless=False)
    return result._warned(_notices(given, now))


def _comparison(now: Standing) -> Comparison | None:
    if now.contest is None:
        return None
    found = now.contest.comparison()
    if found.sure and now.slips is not None:
        return replace(found, sure=now.slips.left_out_of(now.contest.closest).verdict == "met")
    return found


def _other_scores(parts: TargetParts, found: ScoreBounds) -> tuple[NamedScore, ...]:
    """Any part of a target may decide it, so each is shown, but for the score itself."""
    scores, *ends = (parts.named(each) for each in (found.values, found.lowest, found.highest))
    return tuple(
        NamedScore(name, score, (low, high) if np.isfinite([low, high]).all() else None)
        for name, score in scores.items()
        for low, high in [sorted(each[name] for each in ends)]
        if len(parts.parts) > 2 and abs(score) != abs(found.score)
    )


def _data(given: Verification, now: Standing) -> DataSummary:
    classes = None if now.aligned is None else now.aligned.rows.classes
    counts = {} if classes is None else now.labels.astype(object).value_counts(sort=False)
    guessed = given.asking.task or guessed_task(given.columns[0], now.labels)
    return DataSummary(
        rows=len(given.cases),
        label=str(now.labels.name or "y"),
        task=guessed,
        classes={str(name): int(count) for name, count in sorted(counts.items())},
        copies=0 if given.leaks is None else int(given.leaks.copies.sum()),
        totals=0 if given.leaks is None else int(given.leaks.totals.sum()),
        file_sample=given.file_sample,
    )


def _notices(given: Verification, now: Standing) -> Iterator[Notice]:
    if given.leaks is not None and (given.leaks.left_out.any() or given.leaks.grouped):
        # No model is fitted, so no column leaks.
        of_rows = replace(given.leaks, identifiers=(), restating=())
        yield from leak_notices(
            of_rows, Cells.of(given.X), "", given.size, lambda row: str(given.row_index[row])
        )
    if (aligned := now.aligned) is None or now.check is None:
        return
    if now.slips is not None:
        label, truth = str(now.labels.name or "y"), aligned.rows.truth
        kind = ANSWERED * bool(now.progress.asked[now.slips.labels].any())
        names = given.row_index
        yield from now.slips.notices(label, truth, lambda at: list(map(str, names[at])), kind)
    noun = "row" if given.file_sample is None else "sampled row"
    for at, column in enumerate(given.columns):
        lacking = given.cases[aligned.lacking(at)[given.cases]]
        if len(strays := column.codes[lacking][column.codes[lacking] >= 0]):
            template = "{name} predicts what no label is in {rows}, such as {values}."
            values = FromRows(listed(column.values[pd.unique(strays)], most=3))
            rows, name = counted(len(strays), noun), repr(column.name)
            yield Notice.of("strays", template, name=name, rows=rows, values=values)
        if at and len(lacking):
            template = "{name} has no usable prediction in {rows}, which count as {how}."
            rows, name = counted(len(lacking), noun), repr(column.name)
            how = "its usual value" if aligned.rows.classes is None else "wrong"
            yield Notice.of("missing-predictions", template, name=name, rows=rows, how=how)
