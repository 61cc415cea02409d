"""A round of labelling in plain words. Its reader knows audit rows as "random rows"."""

from collections.abc import Iterator

from sureness._core.checks import is_number
from sureness._core.notices import Audience, worded
from sureness._core.price import cost_of, spent_fact
from sureness._core.shown_score import ShownScore
from sureness._core.summary import Summary
from sureness._core.text import continued, counted, in_a_row, odds
from sureness._curves.sample_words import larger_sample
from sureness._suggest.result import SecondLook, SuggestResult
from sureness._verify.labellers import (
    agreement_sentence,
    as_labelled,
    labeller_facts,
    whose_labels,
    with_labellers,
)
from sureness._verify.summary import (
    MOST_CLASSES,
    class_table,
    drift_sentence,
    held_back_sentence,
    met_sentence,
    skips_sentence,
)

MOST_NAMED = 12  # a convention


def summarise(result: SuggestResult, audience: Audience) -> Summary:
    is_met = result.verdict == "met"
    named = () if is_met else result.outliers[:MOST_NAMED]
    looks = [(look.name, look.label, look.predicted) for look in (*named, *result.second_look)]
    looks = list(dict.fromkeys(looks))
    # The few audit rows of a round in training say too little of each class to lead with.
    shown = result.by_class[: MOST_CLASSES * bool(result.checked or result.tested or is_met)]
    table = class_table(shown)
    if looks:
        table, shown = (("Look again at row", "Labelled", "The other labels suggest"), *looks), ()
    every = Summary(
        "Every class, on the rows that gave the score", table=class_table(result.by_class)
    )
    decision = _decision(result, audience)
    return Summary(
        f"{_outliers(named)}{decision} {_drift(result)}{_score(result)}".strip(),
        facts=tuple(_facts(result)),
        table=table,
        notes=tuple(_notes(result, audience)),
        details=with_labellers(every if result.by_class != shown else None, result.labellers),
        verdict=result.verdict,
    )


def _outliers(named: tuple[SecondLook, ...]) -> str:
    if not (names := [each.name for each in named]):
        return ""
    rows, many = in_a_row(names), "s" * (len(names) > 1)
    return (
        f"First check the label{many} of row{many} {rows}: the model is far off there, so a "
        "slip would spoil the score. If there is none, this stands. "
    )


def _decision(result: SuggestResult, audience: Audience) -> str:
    if result.verdict == "met":
        # A proof samples the whole file, and has too few of its last rows to show a small change.
        like = "the newest" if result.drift else "your data as a whole"
        rows = f"new rows like {like}{as_labelled(result.labellers)}"
        rows = "new rows like your test rows" if result.tested else rows
        weak = f" and {result.weak:,} weak ones" * bool(result.weak)
        claim = (
            f"{odds(result.assurance)} or better, {result.model} {result.goal} on {rows}, as "
            f"fitted on its {counted(result.trained, 'training label')}{weak}."
        )
        kinds = {notice.code for notice in result.warning_notices}
        return met_sentence(claim, "guess-meets-target" in kinds)
    if result.goal is not None and (not result.left or result.verdict == "levelled-off"):
        return _short_of_the_target(result, audience)
    if not result.left and result.data.file_sample is not None:
        return f"The sample has no rows left to label. {_ask_again(result, audience)}"
    if not result.left:
        return "Stop: no rows are left to label."
    if result.verdict == "levelled-off":
        return f"You can stop: more labels are unlikely to improve {result.model} by much."
    if result.stage is not None and result.labelled:
        return _stage(result, audience)
    if result.more_labels is None:
        return f"Label the next {_batch(result)}." if len(result.rows) else "Label more rows."
    until = (
        "the score should level off"
        if result.goal is None
        else "it should be clear that the target is met"
    )
    more = f"{counted(result.more_labels, 'more label')}{cost_of(result, result.more_labels)}"
    return f"Go on: after about {more}, {until}."


def _stage(result: SuggestResult, audience: Audience) -> str:
    more, model = result.more_labels, result.model
    if result.stage == "proof":
        stage = f"Proving: {model} is frozen with its {counted(result.trained, 'training label')}."
        aim = f"show that it {result.goal}"
    else:
        stage = "Training again, since a proof fell short:" if result.failed_proofs else "Training:"
        aim = f"train {model} and then prove that it {result.goal}"
    if result.held_back:
        said = held_back_sentence(result.held_back)
    elif more is None:
        rows = f"the next {_batch(result)}" if len(result.rows) else "more rows"
        said = f"Label {rows}."
    else:
        labels = f"{counted(more, 'more label')}{cost_of(result, more)}"
        said = f"About {labels} {'might' if result.proof_in_doubt else 'should'} {aim}."
    if result.proof_in_doubt and not result.held_back:
        why = f"{_too_few(result, 'few')}. {_for_a_proof(result, audience)}"
        if _is_below(result):
            why = (
                "its score is below the target. Try another model, more columns or a lower target."
            )
        said += f" They may well be in vain: {why}"
    return f"{stage} {said if stage.endswith('.') else continued(said)}"


def _ask_again(result: SuggestResult, audience: Audience) -> str:
    return larger_sample(result.data, 2 * result.data.rows, audience)


def _is_below(result: SuggestResult) -> bool:
    score, least = result.score, result.threshold
    return score is not None and least is not None and score < least


def _too_few(result: SuggestResult, few: str) -> str:
    rows = counted(result.reserve, "row" if result.data.subjects is None else "subject")
    rows = rows.replace(" ", " newest ", result.drift is not None)
    whose = "the" if result.data.file_sample is None else "the sample's"
    lead = "after those that fell short" if result.failed_proofs else "for so small a lead, if any"
    return f"{whose} {rows} that are kept back for a proof are {few} {lead}"


def _for_a_proof(result: SuggestResult, audience: Audience) -> str:
    if result.data.file_sample is None:
        return "Add unlabelled rows, or lower the target."
    return f"{_ask_again(result, audience)} Or lower the target."


def _short_of_the_target(result: SuggestResult, audience: Audience) -> str:
    below, is_sample = _is_below(result), result.data.file_sample is not None
    why = "the sample has no rows left to label" if is_sample else "no rows are left to label"
    advice = f" {_ask_again(result, audience)}" if is_sample and not result.left else ""
    if result.left:
        why = "more labels are unlikely to improve it enough"
        if below and result.drift is not None:
            why += ", so start anew on only the newest rows"
        elif below and result.second_look and not result.class_counts:
            why += ", so look again at the labels below, and then try another model or more columns"
        elif below:
            why += ", so try another model or more columns"
        why += ", so add test rows" * bool(result.tested and not below)
    if result.failed_proofs and result.left and result.second_look and not result.class_counts:
        why, advice = "a proof fell short", " Look again at the labels below: one slip can fail it."
        advice += " If they are right, add unlabelled rows, or lower the target."
    elif result.failed_proofs and result.left and not result.reserve and not below:
        why = "a proof fell short, and no rows are kept back for another"
        advice = " Add unlabelled rows, or lower the target."
    elif result.stage is not None and result.left and result.reserve and not below:
        why = _too_few(result, "too few")
        advice = f" {_for_a_proof(result, audience)}"
    return (
        f"The target is not {'met' if below else 'proven'}: nothing shows that {result.model} "
        f"{result.goal}, and {why}.{advice}"
    )


def _batch(result: SuggestResult) -> str:
    return f"{counted(len(result.rows), 'row')}{cost_of(result, len(result.rows))}"


def _drift(result: SuggestResult) -> str:
    if result.drift is None:
        return ""
    return f"{drift_sentence(result.drift)} "


def _score(result: SuggestResult) -> str:
    if result.score is None or result.scoring is None:
        return "There is no score yet." if result.labelled else ""
    whose = f"{result.model}'s" if result.verdict == "continue" or not result.left else "its"
    name = f"{whose} {ShownScore(result.scoring).name}"
    score = ShownScore(result.scoring).within(result.score, result.interval)
    rows = _scored_rows(result)
    if result.interval is None:
        return f"It is too early to tell {name}: the {score} on {rows} may be far off."
    if result.tested:
        return f"On your {rows}, {name} is {score} against their labels."
    score += f" against {whose_labels(result.labellers)}"
    said = [f"So far {name} is {score}, on {rows} that it never saw."]
    if result.stage is not None and result.verdict == "levelled-off":
        said = [f"On the {rows} that steered it, and so prove nothing, {name} is {score}."]
    if result.checked:
        weighed = " and weighed to match the file" * (result.strata > 1)
        said = [f"On {rows} drawn since it was frozen{weighed}, {name} is {score}."]
        said.append(skips_sentence(result.skipped, result.checked))
    return " ".join(
        filter(None, [*said, agreement_sentence(result.labellers, result.true_interval)])
    )


def _scored_rows(result: SuggestResult) -> str:
    if result.tested:
        return counted(result.tested, "test row")
    return counted(result.checked or result.audited, "random row")


def _facts(result: SuggestResult) -> Iterator[tuple[str, str]]:
    uses = f": {result.trained:,} to train on, and {result.audited:,} random ones to score on"
    if result.stage is not None:
        uses = f": {result.trained:,} to train on, and {result.audited:,} random ones to steer by"
    if result.tested:
        uses = f": {result.trained:,} to train on"
    if proving := result.checked + result.held_back:
        uses = uses.replace(" and", "") + f", and {proving:,} to prove it"
    if (rest := result.labelled - result.trained - result.audited - proving) > 0:
        uses += f"; no score rests on the other {rest:,}"
    labels = f"{result.labelled:,} of {counted(result.data.rows, 'row')}"
    if (sample := result.data.file_sample) is not None:
        unread = f"; {counted(sample.unread_labels, 'label')} of the file went unread"
        yield "Read", f"{sample}{unread * bool(sample.unread_labels)}"
        labels = f"{result.labelled:,} of the {counted(result.data.rows, 'row')} read"
    yield "Labels", labels + uses * bool(result.trained)
    if result.refitted:
        yield (
            "Proof",
            "has less of the risk, since other labels or settings changed the frozen model",
        )
    if result.weak:
        yield (
            "Weak labels",
            f"{result.weak:,} from the machine, as corrected; no score rests on them",
        )
    if result.more_labels is not None and len(result.rows):
        yield "Next batch", _batch(result)
    yield from spent_fact(result)
    if classes := result.class_counts:
        lone = sum(count == 1 for count in classes.values())
        more = f"; {lone:,} with a single label, so there may be more" * bool(lone)
        yield "Classes", f"{len(classes):,} found{more}"
    yield from labeller_facts(result.labellers)
    if result.guess_score is not None:
        guess = ShownScore(result.scoring or "").figure(result.guess_score)
        yield "Baseline", f"a constant guess scores {guess}"
    if result.interval is not None and result.stage is not None and not result.checked:
        yield (
            "Interval",
            "a guide: these rows decide when to freeze the model, so they prove nothing",
        )
    elif result.interval is not None:
        yield "Interval", f"each end holds {odds(result.assurance)}, however often you look"


def _notes(result: SuggestResult, audience: Audience) -> Iterator[str]:
    if result.audited == result.labelled > 0:
        template = "Every label is a random row's, so none trains a model.[ Lower `--audit`.]"
        yield worded(template, audience)
    # A target of several parts may fail on one that the score doesn't show.
    if result.verdict != "continue" or not is_number(result.target):
        return
    if result.threshold is None or result.score is None:
        return
    if result.score > result.threshold:
        if result.tested:
            yield "The score is above the target, but too few test rows show it."
        elif result.stage is None:
            advice = "[ `Without --audit|In a Campaign`, the model is frozen and proven sooner.]"
            said = "The score is above the target, but too few random rows show it."
            yield worded(said + advice, audience)
    elif (
        result.more_labels is None
        and result.stage != "proof"
        and not result.proof_in_doubt
        and max(result.audited, result.tested) >= 50
        and result.interval is not None
    ):
        rows = "every row" if result.data.file_sample is None else "the whole sample"
        yield f"At this rate, even labelling {rows} may not show that the target is met."
