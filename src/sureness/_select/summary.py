"""A `select` result in plain words."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from sureness._core.extremes import EXTREME_LABELS
from sureness._core.notices import Audience, worded
from sureness._core.shown_score import ShownScore
from sureness._core.summary import Summary
from sureness._core.text import counted, duration, figure, odds
from sureness._engine.score_bounds import FEWEST_UNITS
from sureness._select.result import SelectResult, Suspects
from sureness.criteria.base import TOLERANCE

FEW_TEST_ROWS = 1_000
SUSPECTS_NAMED = 5

_VERDICTS = {
    "met": "the target is met",
    "probably met": "the target is probably met, but it is too close to be sure",
    "probably missed": "the target is probably missed, but it is too close to be sure",
    "missed": "the target is missed",
    "unknown": "they can't show whether the target is met",
}


def summarise(result: SelectResult, audience: Audience) -> Summary:
    next_step = _next_step(result, audience)
    return replace(_findings(result), verdict=result.verdict, next_step=next_step)


def _findings(result: SelectResult) -> Summary:
    if result.verdict == "no-signal":  # the subset's figures would be luck alone
        suspects = [fact for fact in _subset_facts(result) if fact[0] == "Suspects"]
        headline = f"There is no signal to choose rows by: {_lack_of_signal(result)}"
        return Summary(headline, facts=tuple(suspects))
    unshown = (
        f"These rows cannot show that {result.model} reaches {result.target_words} with the "
        f"{result.rows:,} chosen"
    )
    if result.reason == EXTREME_LABELS:
        headline = f"{unshown}: a few extreme labels sway the score."
        return Summary(headline, facts=tuple(_subset_facts(result)))
    if result.reason == "drift" and (drift := result.time_drift) is not None:
        return Summary(
            f"{_no_better_than_a_guess(result)}{unshown}: {drift.finding(result.model)}.",
            facts=tuple(_subset_facts(result)),
        )
    return Summary(
        _no_better_than_a_guess(result) + _headline(result),
        facts=(*_score_facts(result), *_subset_facts(result)),
        table=_others(result),
        notes=tuple(_notes(result)),
        details=Summary("The paper's figures", facts=tuple(_paper_facts(result))),
    )


def _no_better_than_a_guess(result: SelectResult) -> str:
    score, guess, shown = result.test_score, result.guess_test_score, ShownScore(result.scoring)
    if score is None or guess is None or score > guess + TOLERANCE:
        return ""
    return (
        f"With the {counted(result.rows, 'row')} kept, {result.model} does "
        f"{'worse' if score < guess - TOLERANCE else 'no better'} than a constant guess: "
        f"{shown.named(score)} against {shown.figure(guess)} on the test rows. "
    )


def _headline(result: SelectResult) -> str:
    share = f"{result.rows:,} of {counted(result.pool_rows, 'pool row')}"
    goal = f"{result.target_words} on the validation rows"
    if result.assurance is not None:
        answer = _promise(result, odds(result.assurance))
    elif result.size is not None:
        answer = (
            f"The best {share} found for {result.model} "
            f"{'reach' if result.reached else 'fall short of'} {goal}."
        )
    elif result.reached and result.stopped:
        answer = f"{result.model} needs at most {share} to reach {goal}; the search was cut short."
    elif result.reached:
        answer = f"{result.model} needs {share} to reach {goal}."
    else:
        answer = f"No subset found lets {result.model} reach {goal}; the closest has {share}."
    tested = counted(result.test_rows, "untouched test row")
    if result.by_plan:
        tested = f"{counted(result.test_rows, 'test row')}, which also served the plan,"
    shown = ShownScore(result.scoring)
    scores = {name: figure(value) for name, value in result.other_test_scores.items()}
    scores[shown.name if scores else shown.noun] = shown.figure(result.test_score)
    said = " and ".join(f"the {name} is {value}" for name, value in scores.items())
    return f"{answer} On {tested} {said}: {_verdict(result)}."


def _too_few(groups: int | None) -> bool:
    return groups is not None and groups < FEWEST_UNITS


def _verdict(result: SelectResult) -> str:
    words, groups = _VERDICTS[result.verdict], result.test_groups
    if groups == 1:
        return "they amount to one group, which can't show whether others meet the target"
    if _too_few(groups) and result.verdict != "unknown":
        return f"the target is {result.verdict}, but {groups} groups are too few to be sure"
    if result.verdict.startswith("probably") and result.assurance is not None and result.reached:
        short = "fall short, but " * (result.verdict == "probably missed")
        return f"they {short}neither confirm the promise nor refute it"
    return words


def _lack_of_signal(result: SelectResult) -> str:
    if result.reason == "guess-meets-target":
        return f"a constant guess already reaches {result.target_words}."
    shown = ShownScore(result.scoring)
    return (
        f"even with all {counted(result.pool_rows, 'row')}, {result.model} is not clearly "
        f"better than a constant guess. It scores {shown.figure(result.full_validation_score)} on "
        f"the validation rows, and {shown.figure(result.full_test_score)} on the test rows."
    )


def _promise(result: SelectResult, times: str) -> str:
    goal = f"{result.model} reaches {result.target_words}"
    validation = f"the {counted(len(result.validation), 'validation row')}"
    pool = counted(result.pool_rows, "row")
    if not result.reached:
        # All rows are more than the pool, and may still be enough.
        is_planned = result.plan and result.plan.verdict == "enough" and not result.plan.relative
        nothing = "Nothing can be promised" + " for a subset of the pool" * bool(is_planned)
        return f"{nothing}: {_obstacle(result, times, goal)}.{_random_rows(result)}"
    kept = f"{result.rows:,} of {pool}" if result.rows < result.pool_rows else f"pool's {pool}"
    if result.verdict == "missed":
        return f"Don't rely on the {kept} that were found for {result.target_words}."
    fewer = f"{validation} can vouch for no smaller subset"
    if result.stopped:
        fewer = "the search ended before it could promise a smaller subset"
    if result.rows == result.pool_rows:
        promise = f"Keep the {kept}, with which, {times}, {goal} on new data"
        return f"{promise}: {fewer}.{_random_rows(result)}"
    origin = "drawn at random" if result.strategy == "random" else "chosen for this model"
    promise = f"Keep {kept}, {origin}: {times}, {goal} with them on new data."
    if result.by_plan:
        return f"{promise} The plan from all your rows vouches for that size, and {fewer}."
    return f"{promise} {validation.capitalize()} vouch for that.{_random_rows(result)}"


def _obstacle(result: SelectResult, times: str, goal: str) -> str:
    pool = f"even with the pool's {counted(result.pool_rows, 'row')}"
    if not result.trace.passed[0]:
        return f"{pool}, {result.model} misses {result.target_words} on the validation rows"
    few = f"the {counted(len(result.validation), 'validation row')} are too few"
    if _too_few(groups := result.validation_groups):
        few = f"the validation rows amount to {counted(groups or 0, 'group')}, too few"
    return f"{few} to show that, {times}, {goal} on new data, {pool}"


def _random_rows(result: SelectResult) -> str:
    """Say what the plan offers instead. That of a relative target has another mark to reach."""
    plan = result.plan
    if plan is not None and plan.reason == "out-of-budget":
        return " The budget left no fits for a plan of random rows, so raise it first."
    if plan is None or plan.relative:
        return ""
    if plan.rows is None:
        return " The plan finds no safe number of random rows."
    if plan.verdict == "collect":
        return f" Random rows would take about {plan.rows:,}, and you have {plan.rows_at_hand:,}."
    if plan.rows < result.rows:
        return f" The plan's {counted(plan.rows, 'random row')} failed the validation."
    return f" A safe random subset takes {plan.rows:,} of all your {plan.rows_at_hand:,} rows."


def _score_facts(result: SelectResult) -> Iterator[tuple[str, str]]:
    if result.auto_target:
        yield "Target", f"{result.target}, chosen from the full pool's score"
    interval, guess, shown = "", "", ShownScore(result.scoring)
    if result.guess_test_score is not None:
        guess = f", and a constant guess {shown.figure(result.guess_test_score)}"
    if result.test_interval is not None:
        interval = f" (95% interval {shown.span(*result.test_interval)})"
    yield (
        "Test",
        f"{shown.named(result.test_score)}{interval}; the full pool scores "
        f"{shown.figure(result.full_test_score)}{guess}",
    )
    yield (
        "Validation",
        f"{shown.figure(result.validation_score)} on {counted(len(result.validation), 'row')}, "
        f"which stopped the search and so flatter it; the full pool scores "
        f"{shown.figure(result.full_validation_score)}",
    )
    if result.same_size_test_score is not None and result.rows < result.pool_rows:
        yield (
            "Random",
            f"as many random rows score {shown.figure(result.same_size_test_score)} on the test",
        )
    if (plan := result.plan) is not None:
        safe = "no number is known" if plan.rows is None else counted(plan.rows, "row")
        claim = f"{odds(plan.assurance)}, {result.model} {plan.goal}"
        yield "Safe at random", f"{safe} with which, {claim}, by the plan of measure"


def _paper_facts(result: SelectResult) -> Iterator[tuple[str, str]]:
    if result.random_rows is None:
        needed = "had not reached the target" if result.stopped else "never reached the target"
    else:
        needed = (
            f"first passed on the validation rows with {counted(result.random_rows, 'row')} (test "
            f"score {ShownScore(result.scoring).figure(result.random_test_score)})"
        )
    yield "One random order", needed
    yield "Sureness", _bounds(result)
    gain = result.noise_reduction
    if gain is not None:
        yield (
            "Noise reduction",
            f"{figure(gain)}, the subset's gain over the full pool on the test rows"
            if gain
            else "none: the subset doesn't beat the full pool on the test rows",
        )


def _subset_facts(result: SelectResult) -> Iterator[tuple[str, str]]:
    if result.suspects is not None:
        yield "Suspects", _suspects(result.suspects, from_file=result.data.source is not None)
    yield "Mix", _mix(result)
    yield (
        "Search",
        f"{result.strategy}{', then pruned' if result.pruned else ''}; "
        f"{counted(result.fits, 'fit')} in {duration(result.seconds)}, seed {result.seed}",
    )


def _suspects(suspects: Suspects, from_file: bool) -> str:
    rest = f"; {counted(suspects.unjudged, 'row')} could not be judged" * bool(suspects.unjudged)
    if not suspects.found:
        return f"none{rest}"
    names = suspects.names[:SUSPECTS_NAMED]
    if names == tuple(map(str, suspects.positions[:SUSPECTS_NAMED])):
        numbering = "counted from 0"
    else:
        numbering = "as numbered in the file" if from_file else "by the frame's index"
    first = ", ".join(name if name.isdigit() else repr(name) for name in names)
    return (
        f"{counted(suspects.found, 'label')} to check, starting with "
        f"{'row' if len(names) == 1 else 'rows'} {first} ({numbering}){rest}"
    )


def _bounds(result: SelectResult) -> str:
    bounds = result.sureness_bounds
    if bounds.exact:
        return f"exactly {bounds.upper:.3f} on the validation rows: {bounds.proof}"
    if bounds.lower is None:
        return f"at most {bounds.upper:.3f} on the validation rows: {bounds.proof}"
    return (
        f"from {bounds.lower:.3f} to {bounds.upper:.3f} on the validation rows, "
        f"{'tight' if bounds.tight else 'not tight'} within {bounds.epsilon:g}: {bounds.proof}"
    )


def _mix(result: SelectResult) -> str:
    drift = result.drift
    most = int(np.argmax(np.abs(drift.subset_shares - drift.pool_shares)))
    kind = "class" if result.data.classes else "the label range"
    shares = (
        f"{kind} {drift.classes[most]!r} moves most, from {drift.pool_shares[most]:.0%} of the "
        f"pool to {drift.subset_shares[most]:.0%} of the subset"
        if drift.share_distance >= 0.005
        else "the label's shares are the pool's"
    )
    if drift.centroid_shift is None:
        return shares
    return f"{shares}; the centroid moves by {drift.centroid_shift:.2f} of the pool's spread"


def _others(result: SelectResult) -> tuple[tuple[str, ...], ...]:
    if not result.others:
        return ()
    own = (result.model, result.test_score, result.same_size_test_score, result.full_test_score)
    others = ((o.model, o.subset_score, o.random_score, o.full_score) for o in result.others)
    return (
        ("Test score of", "On the subset", "On as many random rows", "On the pool"),
        *((line[0], *map(ShownScore(result.scoring).figure, line[1:])) for line in (own, *others)),
    )


def _notes(result: SelectResult) -> Iterator[str]:
    if result.data.classes and (absent := np.count_nonzero(result.drift.subset_shares == 0)):
        classes = counted(int(absent), "class", "classes")
        yield f"The subset has no row of {classes}, which its model therefore never predicts."
    if result.stopped:
        cause = "The budget ran out" if result.stopped == "budget" else "The search was interrupted"
        yield f"{cause}, so this is the best subset found by then."
    if result.test_rows < FEW_TEST_ROWS and result.test_interval is not None:
        span = ShownScore(result.scoring).span(*result.test_interval)
        yield (
            f"With only {counted(result.test_rows, 'test row')}, the score's 95% interval runs "
            f"from {span}. Another seed splits the rows differently and may choose others."
        )
    only_just = result.reached and result.size is None and result.rows < result.pool_rows
    if result.assurance is None and only_just:
        yield (
            "The chance that such a subset meets the target on new rows is about half: the search "
            "stops where the validation rows only just pass."
        )


def _next_step(result: SelectResult, audience: Audience) -> str:
    if result.reason == "drift" and result.time_drift is not None:
        return result.time_drift.advice(audience, "measure")
    return worded(_advice(result), audience)


def _advice(result: SelectResult) -> str:
    if result.reason == "guess-meets-target":
        return "Set a target that a constant guess misses[, with `--target|target`]."
    if result.verdict == "no-signal":
        return "Check the labels, or try other columns or another model."
    if result.reason == EXTREME_LABELS:
        advice = "If those labels are right, set a target for an error, such as mae<=10."
        return advice * (result.scoring == "r2")
    is_whole_pool = result.rows == result.pool_rows
    if result.stopped and (is_whole_pool or not result.reached):
        more = "[, with a larger `--budget|budget`]" * (result.stopped == "budget")
        return f"Let the search run longer{more}."
    if result.assurance is not None and is_whole_pool:
        if _too_few(result.validation_groups):
            return f"A promise needs at least {FEWEST_UNITS} validation groups of like size."
        return (
            "A promise needs room: more rows[, a larger `--validation-size|validation_size`,] or a "
            "lower target."
        )
    if not result.reached:
        more = "Collect more rows" if result.size is None else "Keep more rows"
        return f"{more}, lower the target, or try another model."
    if result.verdict == "unknown":
        return "Test the subset on more rows before you rely on it[, with `--test|test`]."
    train = "Train on the kept rows[, `which --out writes to kept.csv|which result.subset lists`]."
    if result.assurance is not None:
        return "Train on all your rows instead." if result.verdict == "missed" else train
    if result.size is not None:
        return "Keep more rows, or lower the target." if "missed" in result.verdict else train
    promise = "a subset that meets the target 9 times in 10[, with `--assurance 0.9`]."
    if "missed" in result.verdict:
        return f"Before you drop any row, ask for {promise}"
    return (
        train
        if result.verdict == "met" or is_whole_pool
        else f"{train} To be surer, ask for {promise}"
    )
