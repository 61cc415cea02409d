"""`sureness verify`."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sureness._cli.command import CHECK_FAILED, Command, command
from sureness._cli.flags import Flags, flag
from sureness._cli.labelling import AnswerFlags, ToolFlags, account_of, checked_record, open_round
from sureness._cli.remembered import campaign_flags, with_earlier
from sureness._cli.shared import (
    GateFlags,
    OptionalData,
    OutputFlags,
    ReadingFlags,
    SampleFlags,
    ScoreFlags,
    price_flag,
)
from sureness._cli.terminal import say, stdout_to_ourselves
from sureness._cli.values import parse_chance, parse_size
from sureness._core.errors import InputError
from sureness._core.text import listed

if TYPE_CHECKING:
    from sureness._verify.result import VerifyResult

_UNUSED = {"--test", "--test-label", "--sample-weight", "--embed"}


@dataclass(frozen=True, kw_only=True)
class PredictionFlags(Flags):
    prediction: list[str] | None = flag(
        "COLUMN", "The predictions: classes, numbers or scores. Repeat to compare several."
    )
    confidence: str | None = flag("COLUMN", "The first prediction's confidence, from 0 to 1.")


@dataclass(frozen=True, kw_only=True)
class VerifyFlags(ScoreFlags):
    target: str | None = flag(
        "TARGET", "A score such as 0.9, recall(CLASS)>=0.95, mae<=2, or these joined by & and |."
    )
    width: str | None = flag(
        "AMOUNT", "How closely the score is to be known, such as 0.02 for ± 2 points.", parse_size
    )
    assurance: str | None = flag(
        "CHANCE", "The chance that a verdict must hold. Default: 0.9.", parse_chance
    )
    expect: str | None = flag(
        "SHARE",
        "The accuracy, recall or precision that you expect: size a test or, with DATA, make it.",
        parse_size,
    )
    size: int | None = flag("N", "With --out: the most rows in a batch. Default: 100.")
    price: str | None = price_flag()


def verify(
    context: typer.Context,
    own: VerifyFlags,
    columns: PredictionFlags,
    answers: AnswerFlags,
    tools: ToolFlags,
    gate: GateFlags,
    sampled: SampleFlags,
    output: OutputFlags,
    reading: ReadingFlags,
    data: OptionalData = None,
    details: Annotated[bool, typer.Option("--details", help="Print every class.")] = False,
) -> None:
    """Are these predictions good enough, and how many must I check?

    DATA has the predictions, and true labels for some rows, all or none. With --out, it writes the
    rows to check to to-label.csv there: fill in its last column, and repeat the command. Without
    DATA, --expect sizes a test set.
    """
    for name in set(reading.given()) & _UNUSED:
        raise InputError(f"verify can't honour {name}: it fits nothing, and counts rows alike.")
    if data is None or output.out is None:
        typed = {*own.given(), *answers.given()} & {"--size", "--answers", "--skip-word"}
        for name in (*typed, *tools.given()):
            raise InputError(f"{name} is for choosing the rows to check: give DATA and --out.")
    if data is None and sampled.given():
        raise InputError("--sample reads a part of a file: give DATA.")
    if data is None:
        from sureness._verify import api

        with command(None, reading, output) as run:
            run.finish(result := api.verify(**own.keywords()))
    elif output.out is None:
        result = _on_given_labels(data, own, columns, answers, output, reading, sampled, details)
    else:
        result = _round(
            context, data, own, columns, answers, tools, output, reading, sampled, details
        )
    if gate.check and result.verdict != "met":
        raise typer.Exit(CHECK_FAILED)


def _on_given_labels(
    data: str,
    own: VerifyFlags,
    flags: PredictionFlags,
    answers: AnswerFlags,
    output: OutputFlags,
    reading: ReadingFlags,
    sampled: SampleFlags,
    details: bool,
) -> "VerifyResult":
    from sureness._io.reading import read_partly_labelled
    from sureness._io.reading.hints import Hints
    from sureness._io.reading.remarks import Remarks
    from sureness._suggest.folder_labels import given_labels
    from sureness._verify.api import priced, verify_sample
    from sureness._verify.table import PredictionColumns

    keywords, remarks = own.keywords(), Remarks()
    price, expect = keywords.pop("price", None), keywords.pop("expect", None)
    hints = Hints(**reading.keywords(), label_by_name=True)
    table = read_partly_labelled(data, hints, **sampled.keywords())
    if reading.label is not None and table.y.isna().all():
        raise InputError(f"{table.source} has no label in a column {reading.label!r}.")
    columns = PredictionColumns.of(table, flags.prediction or (), flags.confidence)
    labels = given_labels(table.y, reading.task, remarks)
    with stdout_to_ourselves():
        run = Command(table, output, details=details)
        run.tell(account_of(table, remarks, fits=False))
        keywords |= {"task": reading.task, "settled": labels}
        verification = columns.verification(table, (), bool(reading.keep_rows), **keywords)
        result = verify_sample(verification, labels, bool(answers.given_at_random), expect)
        run.finish(result := priced(result, price))
    return result


def _round(
    context: typer.Context,
    data: str,
    own: VerifyFlags,
    flags: PredictionFlags,
    answers: AnswerFlags,
    tools: ToolFlags,
    output: OutputFlags,
    reading: ReadingFlags,
    sampled: SampleFlags,
    details: bool,
) -> "VerifyResult":
    from sureness._core.extremes import name_slips
    from sureness._io.reading.names import find_names
    from sureness._suggest.api import verify_in_folder
    from sureness._suggest.merging import LABELS
    from sureness._suggest.record import held
    from sureness._verify.api import priced
    from sureness._verify.table import PredictionColumns

    if own.expect is not None:
        raise InputError("--expect is for one look at a test set, and --out for many. Give one.")
    assert output.out is not None
    with held(output.out) as known, stdout_to_ourselves():
        record, earlier = checked_record(known, output.out, "score"), campaign_flags(output.out)
        own, flags = with_earlier(own, earlier, context), with_earlier(flags, earlier, context)
        keywords: dict[str, Any] = own.keywords()
        price, batch = keywords.pop("price", None), keywords.pop("size", 100)

        def columns(table: Any) -> PredictionColumns:
            return PredictionColumns.of(table, flags.prediction or (), flags.confidence)

        if reading.drop and earlier.get("keep"):  # the later word stands
            gone = {name.strip().casefold() for names in reading.drop for name in names.split(",")}
            kept = (name for names in earlier["keep"] for name in names.split(","))
            earlier = earlier | {"keep": [name for name in kept if name.casefold() not in gone]}
        # A dropped column is only hidden: a row's key, and so its turn, must stay as it is.
        dropped, reading = (
            [*earlier.get("hide", ()), *(reading.drop or ())],
            replace(reading, drop=None),
        )
        shared = (context, data, record, earlier, (own, flags), answers, tools, output, reading)
        now = open_round(
            *shared, sampled, hidden=lambda table: columns(table).hidden(table, dropped)
        )
        table, run = now.run.table, replace(now.run, details=details)
        now.flags["hide"] = sorted(find_names(dropped, table.recipe.names, "drop") - {*table.keep})
        keywords |= {"task": now.reading.task, "keys": now.folder.keys}
        keep_rows = bool(now.reading.keep_rows)
        verification = columns(table).verification(table, dropped, keep_rows, **keywords)
        at_random = bool(answers.given_at_random)
        result = priced(
            verify_in_folder(now.folder, now.labels, verification, at_random, batch), price
        )
        answers_a_row, task = now.write_batch(result.rows, result.data.classes)
        mend = (
            f"Correct an answer in {now.folder.path / LABELS}, or change it there to "
            f"{now.folder.files.skip_word} if it is a code. Mended predictions need a new folder."
        )
        steps = [mend] * name_slips(result.warning_notices) + [f"Now {task}"] * bool(task)
        run.finish(replace(result, answers_a_row=answers_a_row, instruction=" ".join(steps)))
        if task:
            hidden = listed(now.folder.hidden)
            say(f"The batch hides {hidden}. --drop hides another column, and --keep shows one.")
    return result
