"""`sureness evolve`."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from sureness._cli.command import command
from sureness._cli.flags import Flags, flag
from sureness._cli.shared import Data, OutputFlags, ReadingFlags, ScoreFlags
from sureness._cli.values import parse_size, parse_sizes
from sureness._core.errors import InputError

_breeding = partial(flag, section="Breeding")


@dataclass(frozen=True, kw_only=True)
class BreedingFlags(Flags):
    """The parameters of the estimators."""

    section = "The search"
    search: Literal["auto", "fitted", "plain"] | None = flag(
        None,
        "fitted fits every constant and tidies the formula; plain is the paper's. Default: auto, "
        "which is fitted for a number unless a flag needs plain.",
    )
    cases: str | None = flag(
        "SIZE",
        "Rows a generation: a count, a share, entropy or all. Default: as few as serve; for the "
        "plain search all, or entropy if the sampling isn't fresh.",
        lambda name, text: text if text.isalpha() else parse_size(name, text),
    )
    case_sampling: Literal["fresh", "fixed", "critical", "informed", "adaptive"] | None = flag(
        None, "How they are chosen; adaptive finds the size itself. Default: fresh."
    )
    score_every: int | None = flag(
        "N", "Score the champion on all rows every N generations. Default: auto."
    )
    population_size: int | None = _breeding("N", "Default: 1000.")
    generations: int | None = flag("N", "Until the budget is spent, if there is one. Default: 50.")
    max_seconds: float | None = flag("SECONDS", "A budget in time.")
    max_evaluations: float | None = flag("N", "A budget in node evaluations.")
    functions: str | None = flag(
        "NAMES",
        "Such as add,sub,mul,sin; or a set: arithmetic, scientific, piecewise, logic, "
        "paper-boolean, paper-car, paper-benchmark. Default: auto.",
    )
    terminals: str | None = flag(
        "NAMES", "Any of variable, constant, centred, scaled, shifted, power. Default: auto."
    )
    loss: Literal["mse", "mae", "errors", "balanced"] | None = flag(
        None, "Default: mse, or errors for classes."
    )
    linear_scaling: bool | None = flag(
        None, "Fit each program's scale and offset, or its class intervals. Default: yes."
    )
    selection: Literal["tournament", "lexicase", "epsilon-lexicase"] | None = _breeding(
        None, "Default: tournament."
    )
    tournament_size: int | None = _breeding("N", "Default: 10.")
    crossover: float | None = _breeding("SHARE", "Of the children. Default: 0.6.")
    mutation: float | None = _breeding("SHARE", "Of the children. Default: 0.3.")
    elitism: int | None = _breeding("N", "Best programs kept. Default: 1.")
    init_depth: tuple[int, int] | None = _breeding(
        "LOW HIGH", "The first programs' depths. Default: 2 4."
    )
    max_depth: int | None = _breeding("N", "Default: 12.")
    max_size: int | None = flag("N", "Nodes in a formula. Default: 40.")
    parsimony: float | None = flag(
        "SHARE", "What a node adds to the error. Default: 0.001, or 0 for classes."
    )
    jobs: int = flag(
        "N", "Threads. Default: -1, for all cores.", keyword="n_jobs", default=-1, section="Work"
    )


@dataclass(frozen=True, kw_only=True)
class OneRunFlags(ScoreFlags):
    train_size: str | None = flag(
        "SIZE", "Rows or share to train on; the others test. Default: 0.7.", parse_size
    )


def _sweep_sizes(name: str, texts: list[str]) -> list[int | float | str] | None:
    parts = [part.strip() for text in texts for part in text.split(",")]
    if parts == ["auto"]:
        return None
    words = [part for part in parts if part in ("entropy", "all")]
    return [*words, *parse_sizes(name, [part for part in parts if part not in words])]


@dataclass(frozen=True, kw_only=True)
class SweepFlags(Flags):
    section = "How many fitness cases"
    sweep: list[str] | None = flag(
        "SIZES",
        "Count convergent runs for these numbers of cases: 5,10,20, or auto.",
        _sweep_sizes,
        keyword="cases",
    )
    runs: int | None = flag("N", "A sweep's runs for each count. Default: 10.")
    tolerance: float | None = flag(
        "ERROR", "The error at which a sweep's run has converged. Default: as on all rows."
    )


def evolve(
    data: Data,
    breeding: BreedingFlags,
    one_run: OneRunFlags,
    sweep: SweepFlags,
    output: OutputFlags,
    reading: ReadingFlags,
) -> None:
    """What formula fits, by genetic programming on few fitness cases?

    Evolves a formula in your columns' names and units, and scores it on rows that the run never
    saw. With --sweep it finds how many cases a generation needs instead.
    """
    keywords = breeding.keywords() | one_run.keywords() | sweep.keywords()
    given = [*breeding.given(), *one_run.given(), *sweep.given(), *reading.given()]
    if sweep.sweep:
        reason = "A sweep draws its cases from all rows and holds none out"
        _refuse(given, reason, "--cases --test --groups --train-size --scoring")
        _refuse(given, "A sweep repeats the paper's runs", "--search --sample-weight")
    else:
        _refuse(given, "Without --sweep there is one run", "--runs --tolerance")
    if reading.test:
        _refuse(given, "With --test, all of DATA is trained on", "--train-size")
    with command(data, reading, output, readable=True) as run:
        from sureness import gp

        verb = gp.sweep if sweep.sweep else gp.evolve
        result = run.call(lambda: verb(task=run.table.task, **keywords, **run.rows()))
        run.finish(result if output.row_values or sweep.sweep else replace(result, curve=None))


def _refuse(given: list[str], reason: str, flags: str) -> None:
    for name in flags.split():
        if name in given:
            raise InputError(f"{reason}, so {name} doesn't apply.")
