"""The methods paragraph of a study, for a paper or a protocol."""

from collections.abc import Iterator, Sequence

from sureness._core.methods import data_sentence, software_sentence
from sureness._core.sample import DataSummary
from sureness._core.text import counted, percent
from sureness._curves.words import clause_in_time, history_methods
from sureness._measure.result import MeasureResult


def methods(data: DataSummary, results: Sequence[MeasureResult]) -> str:
    first = results[0]
    sentences = [data_sentence(data), *_method(results)]
    return " ".join([*sentences, software_sentence(first.versions, first.seed)])


def _method(results: Sequence[MeasureResult]) -> Iterator[str]:
    first, models = results[0], " and ".join(result.model for result in results)
    if first.history is not None:
        for result in results:
            assert result.history is not None
            yield history_methods(result.history, result.model, result.scoring)
            if result.plan is not None and result.plan.chances:
                clause = clause_in_time(result.plan, result.model, result.history)
                yield f"Taking each period as one trial, {clause}."
    elif first.plan is not None:
        yield (
            "The sample size was chosen by assurance: the chance that a model fitted to that "
            f"many new rows {first.plan.goal} on new data had to be "
            f"{first.plan.assurance * 100:g}% or more. To estimate it, {models} was fitted to "
            "random subsets of growing size and scored on the rows left out. The chance allows "
            "for the spread among subsets and for the sampling error of those scores; past the "
            "rows at hand, it rests on an extrapolation of the learning curve with a prior "
            "fitted to the Learning Curves Database 1.1."
        )
        if first.auto_target:
            yield "That target was derived from the same data, and not set in advance."
        yield from map(_outcome, results)
    else:
        yield (
            f"Rows were {'added' if first.direction == 'add' else 'removed'} in {first.sampling} "
            f"order, {counted(len(first.runs), 'time')} over "
            f"{counted(len(first.splits), 'split')}, to find the fewest with which {models} "
            f"reached {first.target_words} on test rows. No assurance was attached to that number."
        )


def _outcome(result: MeasureResult) -> str:
    plan = result.plan
    assert plan is not None
    opening = f"From {counted(plan.fits, 'fit')} of {result.model},"
    if plan.drift is not None:
        newest = f"{plan.drift.newest_rows:,}"
        opening = f"The rows drifted, so scores had to hold on the newest {newest}. {opening}"
    if plan.rows is not None:
        return f"{opening} the size was {counted(plan.rows, 'row')}."
    if not plan.chances:
        return f"{opening} no size could be given."
    last = plan.chances[-1]
    return (
        f"{opening} no size reached the assurance: the chance was {percent(last.chance)} at "
        f"{last.rows:,} rows."
    )
