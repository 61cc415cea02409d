"""A data set's guarantee, or the way to it, in plain words."""

from collections.abc import Iterator

from sureness._core.notices import Audience
from sureness._core.price import cost_of, spent_fact
from sureness._core.summary import Summary
from sureness._core.text import counted, odds, percent
from sureness._dataset.result import LabelsResult
from sureness._verify.labellers import as_labelled, differ, labeller_facts, with_labellers


def summarise(result: LabelsResult, audience: Audience) -> Summary:
    notes = ["Right means as your labellers would label it. Rare classes may be wrong more often."]
    return Summary(
        _headline(result),
        facts=tuple(_facts(result)),
        notes=tuple(notes * (result.verdict == "met" and result.checked > 0)),
        details=with_labellers(None, result.labellers),
        verdict=result.verdict,
    )


def _share(share: float) -> str:
    return f"{round(100 * share, 6):g}%"


def _headline(result: LabelsResult) -> str:
    size, more = result.data.rows - result.skipped, result.more_labels
    if result.verdict == "met" and result.sources["person"] == size:
        return f"People labelled all {counted(size, 'row')}, so no label is a guess."
    if result.verdict == "met":
        return (
            f"At least {_share(result.target)} of these {size:,} labels are right"
            f"{as_labelled(result.labellers)}, {odds(result.assurance)}; people labelled "
            f"{percent(result.labelled / size)}."
        )
    stage = {"training": "Training", "check": "Checking a random sample", "rest": "Finishing"}
    aim = f"at least {_share(result.target)} of the {size:,} labels are right"
    if more is None:
        batch = f"{counted(len(result.rows), 'row')}{cost_of(result, len(result.rows))}"
        rows = f"the next {batch}" if len(result.rows) else "more rows"
        return f"{stage[result.stage]}: label {rows}. Nothing shows yet that {aim}."
    labels = f"{counted(more, 'more label')}{cost_of(result, more)}"
    if result.stage == "rest":
        about = "about " * differ(result.labellers)  # a further opinion may change the sample
        return f"Finishing: with {about}{labels}, {aim}, {odds(result.assurance)}."
    return f"{stage[result.stage]}: about {labels} should show that {aim}."


def _facts(result: LabelsResult) -> Iterator[tuple[str, str]]:
    names = {"person": "people", "machine": repr(result.machine), "model": str(result.model)}
    if not result.model:
        names["model"] = "correcting it"
    each = [f"{count:,} from {names[source]}" for source, count in result.sources.items() if count]
    if each and result.labelled:
        copies = result.sources["person"] - result.labelled
        yield "Labels", ", ".join(each) + f"; {copies:,} of people's are from copies" * (copies > 0)
    if result.checked and result.stage == "rest":
        found = f"{result.wrong:,} of {counted(result.checked, 'random row')}"
        allowed = "the guarantee allows for that rate in the labels that no person gives"
        yield "Check", f"{found} had a wrong label; {allowed}"
    if result.score is not None and result.checked:
        yield "Likely", f"about {100 * result.score:.1f}% are right{as_labelled(result.labellers)}"
    yield from labeller_facts(result.labellers)
    if result.skipped:
        yield "Skipped", f"{counted(result.skipped, 'row')}, which get no label"
    if result.more_labels is not None and len(result.rows):
        yield "Next batch", f"{counted(len(result.rows), 'row')}{cost_of(result, len(result.rows))}"
    yield from spent_fact(result)
