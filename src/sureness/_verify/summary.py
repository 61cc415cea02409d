"""A verification in plain words."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from sureness._core.checks import is_number
from sureness._core.notices import Audience, worded
from sureness._core.price import cost_of, spent_fact
from sureness._core.shown_score import ShownScore
from sureness._core.summary import Summary
from sureness._core.text import continued, counted, odds, percent, rough
from sureness._curves.drift import TimeDrift
from sureness._curves.sample_words import larger_sample
from sureness._verify.labellers import (
    agreement_sentence,
    as_labelled,
    labeller_facts,
    whose_labels,
    with_labellers,
)
from sureness._verify.predictions import UNNAMED
from sureness._verify.result import NOT_SAID, PLANNED_SCORES, ClassScore, Comparison, VerifyResult
from sureness.criteria.wording import names_a_precision

MOST_CLASSES, NOTABLE_SKIPS = 10, 0.02  # conventions
_AFTER_A_MISS = (
    "Improve the predictions and verify them on other rows, or have people mend them[, with "
    '`suggest --goal labels|Campaign(goal="labels")`].'
)


def summarise(result: VerifyResult, audience: Audience) -> Summary:
    if not result.data.rows:
        return _sizing(result, audience)
    said = (
        _refusal(result, audience),
        _doubted(result, _decision(result, audience)),
        *_evidence(result),
    )
    table = _models(result) if result.comparison else class_table(result.by_class[:MOST_CLASSES])
    has_more = result.comparison or result.by_class[MOST_CLASSES:]
    more = class_table(result.by_class if has_more else ())
    every = Summary(f"Every class, for {_name(result.model)}", table=more) if more else None
    return Summary(
        " ".join(filter(None, said)),
        facts=tuple(_facts(result)),
        table=table,
        notes=tuple(_notes(result, audience)),
        details=with_labellers(every, result.labellers),
        verdict="" if result.target is None and result.width is None else result.verdict,
        next_step=worded(_AFTER_A_MISS, audience) * _is_mendable(result),
    )


def _is_mendable(result: VerifyResult) -> bool:
    return result.verdict == "missed" and result.data.task == "classification"


def _name(model: str) -> str:
    return model if model == UNNAMED else repr(model)


def _sizing(result: VerifyResult, audience: Audience) -> Summary:
    assert result.planned is not None
    key, _, name = result.scoring.partition(" of ")
    name = f"the class {name}" if name else "the class"
    kind = {"recall": f" of {name}", "precision": f" that are predicted as {name}"}.get(key, "")
    order = f"Check {counted(result.planned, 'random row')}{kind}"
    order += cost_of(result, result.planned) * (key != "recall")
    finding = (
        "To find those, label random rows of all classes: if 1 in 50 is of this one, 50 times as "
        "many.",
    ) * (key == "recall")
    times, share = odds(result.assurance), f"{ShownScore(result.scoring).name} is {result.expect:g}"
    if result.goal is None:
        return Summary(
            f"{order}: if its {share}, they show that within ± {result.width:g}, {times}.",
            notes=finding,
        )
    once = worded(
        "That is for one look at all of them[: verify them with the same `--expect|expect`]. A "
        "test that you may look at after every batch takes more rows for that chance, and stops "
        "sooner where the model is better.",
        audience,
    )
    return Summary(
        f"{order}: if the model's {share}, they show {times} that it {result.goal}. One that falls "
        f"short passes at most {odds(1 - result.assurance)}.",
        notes=(*finding, once),
    )


def _refusal(result: VerifyResult, audience: Audience) -> str:
    if result.not_random is None or result.checked:
        return ""
    given = f"The {counted(result.labelled, 'label')} that you have give no verdict"
    if result.not_random != NOT_SAID:
        advice = "[ Blank those that were picked, or have rows drawn `with --out|by a Campaign`.]"
        why = f"they are no random sample, since {result.not_random}"
        return f"{given}: {why}.{worded(advice, audience) * (result.origin != 'drawn')}"
    advice = worded("[ If they are a random sample, give `--given-at-random`.]", audience)
    return f"{given}, since {NOT_SAID}.{advice}"


def _decision(result: VerifyResult, audience: Audience) -> str:
    if result.withheld is not None:
        said = _decision(replace(result, verdict=result.withheld, withheld=None), audience)
        return "There is no verdict while it rests on them." + (
            said and f" If they are right, {continued(said)}"
        )
    name, surely = _name(result.model), f"{odds(result.assurance)} or better"
    within = (
        ""
        if result.width is None
        else f"{ShownScore(result.scoring).name} within ± {result.width:g}"
    )
    if result.verdict == "missed" and result.planned is not None:
        return (
            f"The planned test fails: it doesn't show that {name} {result.goal}. It was sized for "
            "one look, so more labels can't be added to it."
        )
    if result.verdict == "missed":
        rows = "new rows" + " like the newest" * (result.drift is not None)
        rows += as_labelled(result.labellers)
        return f"The target is missed: {surely}, it is not so that {name} {result.goal} on {rows}."
    if result.verdict == "met" and result.goal is not None:
        rows = f"new rows {_kind_of_rows(result)}{as_labelled(result.labellers)}"
        claim = f"{surely}, {name} {result.goal} on {rows}."
        return met_sentence(claim, result.guess_meets_target)
    if result.verdict == "met":
        return f"You can stop: {odds(result.assurance)}, you know its {within}." if within else ""
    if result.goal is not None:
        return _go_on(result, f"tell whether {name} {result.goal}", audience)
    if result.target is not None:  # no label has shown its classes yet
        return _go_on(result, f"tell whether {name} meets the target", audience)
    if within:
        return _go_on(result, f"show its {within}", audience)
    if result.others:
        return _go_on(result, "tell which is the best", audience)
    return "" if result.score is not None else _go_on(result, "show a score", audience)


def _doubted(result: VerifyResult, decision: str) -> str:
    """Scores that run against their class may be the other's, which voids any verdict on them."""
    odd = [each for each in result.readings if each.backwards]
    if not odd or result.interval is None:
        return decision
    whose = f"those of {odd[0].model!r}" if result.others else "they"
    rest = decision and f" Taken as they are, {continued(decision)}"
    return (
        f"Check the scores first: {whose} are lower for the class {odd[0].positive!r} than for the "
        f"other. If they are the other's, turn them round and ask again.{rest}"
    )


def met_sentence(claim: str, guess_meets_target: bool) -> str:
    if not guess_meets_target:
        return f"You can stop: {claim}"
    return (
        f"The target is met, but proves little: {claim} A constant guess may too, so set "
        "a target for a rarer class, such as recall(CLASS)>=0.9."
    )


def _kind_of_rows(result: VerifyResult) -> str:
    if result.drift is not None:
        return "like the newest"
    are_many = skips_sentence(result.skipped, result.checked)
    return "of the kind that was not skipped" if are_many else "like these"


def skips_sentence(skipped: int, checked: int) -> str:
    """Return nothing where they are too few to matter."""
    rows = counted(skipped, "skipped row")
    said = f"The score leaves out {rows}: if those were the hard ones, it is too good."
    return said * (skipped > NOTABLE_SKIPS * checked > 0)


def held_back_sentence(answers: int) -> str:
    return (
        "First answer or skip the rows at the head of the batch, which were left blank or are new: "
        f"the random order has them before {counted(answers, 'answer')}, which can't count yet."
    )


def drift_sentence(drift: TimeDrift) -> str:
    order = " If the rows are not in the order of time, shuffle them." * (drift.time is None)
    if drift.may_be_luck and drift.harms:
        return f"Only the newest rows count until it is clear whether {drift.finding('it')}.{order}"
    return f"Only the newest rows can show its score, since {drift.finding('it')}.{order}"


def _go_on(result: VerifyResult, aim: str, audience: Audience) -> str:
    if result.held_back:
        return held_back_sentence(result.held_back)
    sample = result.data.file_sample
    if result.more_groups is not None:
        groups = counted(rough(result.more_groups), "new group")
        said = f"More rows of the same groups are unlikely to {aim}: that takes about {groups}."
        growth = 1 + result.more_groups / (result.groups or 1)
        return said if sample is None else f"{said} {_ask_again(result, growth, audience)}"
    if result.planned is not None and result.checked:
        aim += f", by the planned test of {result.planned:,}"
    more, random = result.more_labels, "random " * (result.origin != "drawn")
    if more is None and len(result.rows):
        return f"Check the next {_batch(result)}, as a step to {aim}."
    if more is None:
        if sample is not None and not result.left:
            again = _ask_again(result, 2, audience)
            return f"The sample's rows cannot {aim}, and none of them is left to check. {again}"
        if not result.left:
            return f"Your rows cannot {aim}, and none is left to check."
        return f"Check {'more' if result.checked else 'a first hundred'} random rows, to {aim}."
    more = more if result.planned is not None else max(rough(more), len(result.rows))
    rows = f"{counted(more, f'more {random}row')}{_among(result)}{cost_of(result, more)}"
    unlabelled = result.left
    if sample is not None and result.origin == "given" and not sample.unread_labels:
        unlabelled = sample.file_rows - result.labelled  # a label counts wherever its row is
    elif sample is not None and result.origin == "given" and result.checked:
        unread = counted(sample.unread_labels, "label")
        again = _ask_again(result, 1 + more / result.checked, audience)
        return f"It takes about {rows} to {aim}, and {unread} of the file went unread. {again}"
    elif sample is not None and more > result.left:
        left = f"only {result.left:,} left" if result.left else "none left"
        growth = (result.checked + more) / max(result.checked + result.left, 1)
        again = _ask_again(result, growth, audience)
        return f"It takes about {rows} to {aim}, and the sample has {left}. {again}"
    if more > unlabelled:
        left = "none left: bring new rows"
        if unlabelled:
            left = f"only {unlabelled:,} left: check those first, since this figure often falls far"
        return f"It takes about {rows} to {aim}, and your file has {left}."
    return f"Check {'about ' * (result.planned is None)}{rows} to {aim}."


def _ask_again(result: VerifyResult, growth: float, audience: Audience) -> str:
    return larger_sample(result.data, round(growth * result.data.rows), audience)


def _among(result: VerifyResult) -> str:
    return "" if result.among is None else f" predicted as {result.among!r}"


def _batch(result: VerifyResult) -> str:
    return f"{counted(len(result.rows), 'row')}{cost_of(result, len(result.rows))}"


def _evidence(result: VerifyResult) -> Iterator[str]:
    if result.comparison is not None:
        yield f"On the same rows, {_comparison(result, result.comparison)}"
    if result.drift is not None:
        yield drift_sentence(result.drift)
    if result.score is not None and result.checked >= result.held_back:
        rows = counted(result.checked, "row" if result.origin == "all" else "random row")
        rows += _among(result)
        if (sample := result.data.file_sample) is not None and result.among is None:
            rows += f" of the file's {sample.file_rows:,}"
        value = ShownScore(result.scoring).within(result.score, result.interval)
        score = f"{result.model}'s {ShownScore(result.scoring).name}"
        if result.interval is None:
            yield f"It is too early to tell {score}: the {value} on {rows} may be far off."
        else:
            truth = "your labels" if result.data.label == "y" else repr(result.data.label)
            yield f"On {rows}, against {whose_labels(result.labellers, truth)}, {score} is {value}."
            yield agreement_sentence(result.labellers, result.true_interval)
        if (rest := result.without_slips) is not None:
            value = ShownScore(rest.name).within(rest.score, rest.interval)
            yield f"Without the rows in doubt, it is {value}."
        for each in result.other_scores:
            shown = ShownScore(each.name)
            yield f"Its {shown.name} is {shown.within(each.score, each.interval)}."
        yield from _readings(result)
    if result.guess_meets_target and result.verdict == "continue":
        yield "The target may ask too little: a constant guess seems to meet it."
    if result.missing:
        how = "wrong" if result.data.task == "classification" else "a guess of the usual value"
        if names_a_precision(result.target, result.scoring):
            how = "a miss, and no false alarm"
        noun = "row" if result.data.file_sample is None else "sampled row"
        rows, name = counted(result.missing, noun), _name(result.model)
        yield f"For {rows}, {name} has no usable prediction, which is scored as {how}."
    yield skips_sentence(result.skipped, result.checked)
    if result.flawless:
        yield "Every label equals its prediction: if they were copied from it, this shows nothing."


def _readings(result: VerifyResult) -> Iterator[str]:
    for each in result.readings:
        whose = f"The scores of {each.model!r} are" if result.others else "Its scores are"
        cut = "" if each.cutoff is None else f", and as predicting it from {each.cutoff:g} on"
        yield f"{whose} taken as those of the class {each.positive!r}{cut}."


def _comparison(result: VerifyResult, found: Comparison) -> str:
    lead, rival = ShownScore().within(found.lead, found.interval), repr(found.rival)
    if found.sure:
        best = f"better than {rival}" if len(found.scores) == 2 else f"the best, ahead of {rival}"
        return f"{found.best!r} is {best} by {lead}, {odds(result.assurance)} or better."
    if not found.lead:
        return f"{found.best!r} and {rival} are level so far: {lead}."
    is_clear = result.without_slips is not None and found.interval[0] > 0
    why = "rests on the rows in doubt" if is_clear else "may be luck"
    return f"{found.best!r} leads {rival} by {lead}, which {why}."


def _models(result: VerifyResult) -> tuple[tuple[str, ...], ...]:
    found = result.comparison
    assert found is not None
    names = sorted(found.scores, key=lambda name: -found.scores[name])
    lines = (
        (n, ShownScore(result.scoring).within(found.scores[n], found.intervals[n])) for n in names
    )
    return (("Model", f"{ShownScore(result.scoring).name}, for one look"), *lines)


def class_table(scores: Sequence[ClassScore]) -> tuple[tuple[str, ...], ...]:
    lines = tuple(
        (
            each.name,
            f"{each.rows:,}",
            ShownScore().within(each.recall, each.recall_interval),
            ShownScore().within(each.precision, each.precision_interval),
        )
        for each in scores
    )
    return (("Class", "Checked", "Recall", "Precision"), *lines) if lines else ()


def _facts(result: VerifyResult) -> Iterator[tuple[str, str]]:
    how = {
        "all": "",
        "sample": ", a random sample",
        "given": ", taken as a random sample on your word",
        "drawn": ", drawn at random" + f" within {result.strata} strata" * (result.strata > 1),
    }[result.origin]
    groups = "" if result.groups is None else f", in {counted(result.groups, 'group')}"
    rows = f"{result.checked:,} of {counted(result.data.rows, 'row')}"
    if (sample := result.data.file_sample) is not None:
        yield "Read", str(sample)
        rows = f"{result.checked:,} of the file's {sample.file_rows:,} rows"
    older = (result.drift is not None) * (result.labelled - result.checked)
    how += f"; {older:,} other labels don't count" * (older > 0)
    yield "Checked", rows + (groups + how) * bool(result.checked)
    if result.skipped:
        yield "Skipped", f"{counted(result.skipped, 'row')}, of which the score says nothing"
    if result.more_labels is not None and len(result.rows):
        yield "Next batch", _batch(result)
    yield from spent_fact(result)
    yield from labeller_facts(result.labellers)
    if result.guess_score is not None:
        guess = ShownScore(result.scoring).figure(result.guess_score)
        yield "Baseline", f"a constant guess scores {guess}"
    if result.comparison is not None and result.comparison.sure:
        yield "The best", f"would be named at an assurance of {percent(result.comparison.chance)}"
    if result.interval is not None:
        times = odds(result.assurance)
        looks = ", however often you look" * (result.planned is None)
        yield (
            "Interval",
            f"holds {times}" if result.goal is None else f"each end holds {times}{looks}",
        )


def _notes(result: VerifyResult, audience: Audience) -> Iterator[str]:
    if (hidden := len(result.by_class) - MOST_CLASSES) > 0 and result.comparison is None:
        template = "The table has the weakest of {count} classes.[ `--details|by_class` has all.]"
        yield worded(template, audience, count=f"{hidden + MOST_CLASSES:,}")
    if (
        result.origin == "drawn"
        and result.drift is None
        and result.among is None
        and result.checked < result.labelled
        and not result.held_back
    ):
        drawn = "drawn" if result.data.file_sample is None else "drawn from the sample"
        yield (
            f"{counted(result.labelled - result.checked, 'label')} can't count. A label counts "
            f"once its row is {drawn}, and the rows drawn before it are answered or skipped."
        )
    if result.among is not None and not result.held_back and result.checked < result.labelled:
        others = counted(result.labelled - result.checked, "other label")
        yield (
            f"Only rows that are predicted as {result.among!r} count, once the rows before them in "
            f"the random order are answered. So {others} don't."
        )
    is_open = result.verdict == "continue" and result.withheld is None
    if result.origin == "drawn" or not is_open or result.planned:
        return
    if result.origin == "sample":  # the file has more labelled rows
        return
    template = "[To have the rows chosen, which often takes fewer, `give --out|use a Campaign`.]"
    if not result.left:
        template = (
            "[A test set that won't grow proves more in a single look: see `--expect|expect`.]"
        )
    can_plan = is_number(result.target) and result.scoring.split()[0] in PLANNED_SCORES
    if result.left or can_plan:
        yield from filter(None, [worded(template, audience)])
