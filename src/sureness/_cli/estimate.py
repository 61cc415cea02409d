"""`sureness estimate`."""

from dataclasses import dataclass

from sureness._cli.command import command
from sureness._cli.flags import Flags, flag
from sureness._cli.shared import OptionalData, OutputFlags, ReadingFlags
from sureness._cli.terminal import show_warning
from sureness._cli.values import parse_size


@dataclass(frozen=True, kw_only=True)
class EstimateFlags(Flags):
    section = "Entropy"
    bins: int | None = flag("N", "Equal bins to count a continuous label in. Default: 30.")
    bin_width: str | None = flag(
        "SHARE", "Their width as a share of the range, such as 3.3%.", parse_size
    )
    cases: str | None = flag(
        "SIZE", "Fresh rows a generation, for coverage. Default: the suggestion.", parse_size
    )
    generations: int | None = flag("N", "Give the coverage after this many generations.")
    coverage: str | None = flag(
        "SHARE", "Give the generations that reach this coverage. Default: 0.95.", parse_size
    )


@dataclass(frozen=True, kw_only=True)
class ClinicalFlags(Flags):
    section = "A clinical model"
    parameters: int | None = flag("N", "Give a clinical model's size, for N candidate parameters.")
    r2: float | None = flag("R2", "Its R² in earlier work: adjusted, or Cox-Snell for two classes.")
    auc: float | None = flag("AUC", "Its ROC AUC, in place of --r2.")
    prevalence: str | None = flag(
        "SHARE", "The share of rows with the event. Default: the rarer class's.", parse_size
    )


def estimate(
    *,
    data: OptionalData = None,
    own: EstimateFlags,
    clinical: ClinicalFlags,
    output: OutputFlags,
    reading: ReadingFlags,
) -> None:
    """What does the label's entropy suggest, before any training?

    Gives a number of rows from the label alone. It is a starting point, not a guarantee. With
    --parameters it gives the size that a clinical prediction model needs, also without DATA.
    """
    keywords = own.keywords() | clinical.keywords()
    with command(data, reading, output, readable=True, features_required=False) as run:
        from sureness.entropy import api

        if data is None:
            run.finish(api.estimate(task=reading.task, **keywords))
            return
        if reading.test or reading.test_label or reading.groups or reading.sample_weight:
            show_warning(
                "The estimate counts each row of DATA once: no test set, groups or weights."
            )
        run.finish(api.estimate_of_table(run.table, bool(reading.keep_rows), **keywords))
