"""`sureness suggest`."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from sureness._cli.command import CHECK_FAILED, Command, FileAccount
from sureness._cli.flags import Flags, flag
from sureness._cli.models import ModelFlags
from sureness._cli.shared import (
    Data,
    GateFlags,
    OutputFlags,
    ReadingFlags,
    ScoreFlags,
    TimeFlags,
    price_flag,
)
from sureness._cli.terminal import say, stdout_to_ourselves
from sureness._cli.values import parse_chance, parse_size
from sureness._core.errors import InputError

if TYPE_CHECKING:
    from sureness._io.table import Table
    from sureness._suggest.campaign import Campaign

DEFAULT_FOLDER = Path("labelling")


@dataclass(frozen=True, kw_only=True)
class SuggestFlags(ScoreFlags):
    size: int | None = flag("N", "Rows in a batch. Default: 100.")
    target: str | None = flag("TARGET", "The score to stop at, such as 0.88; or as for measure.")
    audit: str | None = flag(
        "SHARE",
        "The share of a batch that is drawn at random, to score on. Default: 0.2.",
        parse_size,
    )
    assurance: str | None = flag(
        "CHANCE", "How sure it must be that the target is met. Default: 0.9.", parse_chance
    )
    price: str | None = price_flag()


@dataclass(frozen=True, kw_only=True)
class AnswerFlags(Flags):
    answers: list[Path] | None = flag(
        "FILE", "A filled-in batch that was saved elsewhere; repeat for several."
    )
    given_at_random: bool | None = flag(
        None,
        "The labels in DATA are a random sample, so half of them may score the model.",
        switch=True,
    )


def suggest(
    data: Data,
    own: SuggestFlags,
    models: ModelFlags,
    answers: AnswerFlags,
    gate: GateFlags,
    timing: TimeFlags,
    output: OutputFlags,
    reading: ReadingFlags,
) -> None:
    """Which rows should I label next, and may I stop?

    Writes to-label.csv in the --out folder, which is labelling by default. Fill in its last
    column in any spreadsheet, or write skip there, and repeat the command. DATA may have some
    labels or none, and is never changed.
    """
    for name in (
        *timing.given(),
        *(set(reading.given()) & {"--test", "--groups", "--sample-weight"}),
    ):
        raise InputError(f"suggest can't honour {name}: it draws and scores single rows at random.")
    from sureness._io.reading.remarks import Remarks
    from sureness._suggest import api
    from sureness._suggest.campaign import Campaign
    from sureness._suggest.folder import TO_LABEL, LabellingFolder, held
    from sureness._suggest.rounds import round_of

    output, keywords = replace(output, out=output.out or DEFAULT_FOLDER), own.keywords()
    assert output.out is not None
    with held(output.out) as known, stdout_to_ourselves():
        table, remarks = _read(data, reading, known), Remarks()
        campaign = known or Campaign(label=str(table.y.name), kinds=dict(table.kinds))
        folder = LabellingFolder(output.out, campaign, table, remarks)
        folder.take_answers(answers.answers or [])
        now = round_of(folder, table, reading.task, bool(answers.given_at_random), remarks)
        run = Command(table, output)
        run.tell(
            FileAccount(
                table.source, table.reading_notices, (*table.warning_notices, *remarks.warnings)
            )
        )
        model = _model(models, now.table, decided=bool(len(now.texts) or reading.task))
        keywords |= now.arguments | {"preprocess": model.preprocess, "n_jobs": "auto"}
        result = api.suggest(model.estimator, table.X, now.table.y, **keywords)
        folder.ask(result.rows, result.audit_rows, now.texts)
        run.finish(replace(result, model=model.name, paid=now.paid))
        if len(result.rows):
            going = "Now" if result.verdict == "continue" else "To go on anyway,"
            say(
                f"{going} fill in the column {campaign.label!r} of {output.out / TO_LABEL}, and "
                "repeat this command."
            )
        if result.verdict != "continue":
            say(f"To label the other rows with the model: sureness predict {output.out} {data}")
    if gate.check and result.verdict != "met":
        raise typer.Exit(CHECK_FAILED)


def _read(data: str, reading: ReadingFlags, campaign: "Campaign | None") -> "Table":
    """Later rounds read each column as the first did, whatever new rows would suggest."""
    from sureness._io.reading import read_partly_labelled
    from sureness._io.reading.hints import Hints

    keywords: dict[str, Any] = reading.keywords()
    if campaign is not None:
        keywords = {"label": campaign.label} | keywords | {"kinds": campaign.kinds}
    return read_partly_labelled(data, Hints(**keywords))


def _model(models: ModelFlags, table: "Table", decided: bool) -> Any:
    """Before the first label the task is open, so a model for either will do."""
    try:
        return models.build_one(table)
    except InputError:
        if decided:
            raise
        return models.build_one(replace(table, task="regression"))
