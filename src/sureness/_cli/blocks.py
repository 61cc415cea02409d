"""`sureness blocks`."""

import inspect
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import typer

from sureness._cli.command import command
from sureness._cli.flags import Flags, flag
from sureness._cli.measure import SearchFlags
from sureness._cli.models import ModelFlags
from sureness._cli.shared import Data, OutputFlags, ReadingFlags, WorkFlags
from sureness._core.errors import InputError


@dataclass(frozen=True, kw_only=True)
class BlockFlags(Flags):
    """The parameters of `HyperblockClassifier`."""

    section = "The full cover"
    algorithm: Literal["mhyper", "ihyper", "imhyper", "hypercube"] | None = flag(
        None, "Join rows, take intervals, both, or put cubes around rows. Default: mhyper."
    )
    purity: float | None = flag(
        "SHARE", "The least share of a block's rows in its class. Default: 1."
    )
    impurity: float | None = flag(
        "SHARE", "The most that joining blocks may let in. Default: 1 - purity."
    )
    radius: float | None = flag(
        "SHARE", "A hypercube's reach in each column's range. Default: the largest."
    )
    min_support: int | None = flag("N", "Leave out blocks with fewer training rows. Default: 1.")
    simplify: bool | None = flag(None, "Drop redundant conditions and blocks. Default: yes.")
    margin: float | None = flag(
        "SHARE", "0 gives the shortest rules; more, safer ones. Default: 0.2."
    )


@dataclass(frozen=True, kw_only=True)
class GrowthFlags(Flags):
    grow: bool | None = flag(None, "Add rows in steps until the blocks meet --target.", switch=True)
    max_blocks: int | None = flag("N", "With --grow: also require at most N blocks.")
    min_purity: float | None = flag(
        "SHARE", "With --grow: also require this purity of every block."
    )


def blocks(
    *,
    data: Data,
    all_blocks: Annotated[
        bool,
        typer.Option(
            "--all",
            help="The full cover in place of a short list. --grow and the cover's flags imply it.",
        ),
    ] = False,
    own: BlockFlags,
    param: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY=VALUE",
            help="The flags above, spelled as for other verbs.",
            rich_help_panel=BlockFlags.section,
        ),
    ] = None,
    # Every verb that fits a model takes this flag, and no scaling changes a block.
    scale: Annotated[Literal["minmax", "standard", "none"], typer.Option(hidden=True)] = "none",
    growth: GrowthFlags,
    work: WorkFlags,
    search: SearchFlags,
    output: OutputFlags,
    reading: ReadingFlags,
) -> None:
    """What interval rules describe the classes?

    Fits a short list of rules on a training split, and prints it with its accuracy on the test
    rows. --grow runs the Additive Hyperblock Grower over many splits, to find how few rows the
    rules need. The flags for the target, the work and the search apply only then, but for --seed
    and --train-size.
    """
    keywords = work.keywords() | search.keywords()
    if not growth.grow:
        _refuse_search_flags(keywords, work, search, growth)
    with command(data, reading, output, readable=True) as run:
        if run.table.task == "regression":
            raise InputError(
                f"Blocks describe classes, but the label {str(run.table.y.name)!r} was read as a "
                "quantity. Choose another with --label, or pass --task classification."
            )
        from sureness.hyperblocks import find_blocks
        from sureness.hyperblocks.classifier import check_options
        from sureness.hyperblocks.growth import grow

        model = None
        if all_blocks or growth.grow or param or own.given():
            model = ModelFlags(model=["hyperblocks"], param=param).build(run.table)[0].estimator
            check_options(model.set_params(**own.keywords()))
        if model is None or not growth.grow:
            size = {"train_size": keywords["train_size"][0]} if search.train_size else {}
            run.finish(find_blocks(**run.rows(), **size, estimator=model, random_state=work.seed))
            return
        keywords |= run.rows() | {"curves": output.out is not None}
        keywords |= {"max_blocks": growth.max_blocks, "min_purity": growth.min_purity}
        study = run.call(lambda: grow(model, **keywords), work.cluster)
        if run.interrupted:
            run.show(study)
            raise KeyboardInterrupt
        run.finish(find_blocks(**run.rows(), estimator=model, growth=study))


def _refuse_search_flags(keywords: dict[str, Any], *groups: Flags) -> None:
    from sureness._measure.api import measure

    defaults = inspect.signature(measure).parameters
    for name in (name for group in groups for name in group.given()):
        keyword = name[2:].replace("-", "_")
        as_default = keyword in defaults and keywords[keyword] == defaults[keyword].default
        if name not in ("--train-size", "--seed", "--jobs") and not as_default:
            raise InputError(f"{name} applies only with --grow.")
    if len(keywords.get("train_size", ())) > 1:
        raise InputError("Several values of --train-size apply only with --grow.")
