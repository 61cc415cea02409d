"""What the methods paragraph of any verb says of its data and its software."""

import platform
import sys
from collections.abc import Iterable
from typing import Any

from sureness._core import VERSION
from sureness._core.estimators import components
from sureness._core.sample import DataSummary
from sureness._core.text import counted


def library_versions(estimators: Iterable[Any] = ()) -> dict[str, str]:
    """Return the versions that a result depends on, those of the estimators' libraries included."""
    modules = [type(part).__module__.partition(".")[0] for part, _ in components(list(estimators))]
    versions = {"sureness": VERSION, "Python": platform.python_version()}
    for module in (*modules, "numpy", "scipy"):
        if isinstance(version := getattr(sys.modules.get(module), "__version__", None), str):
            versions["scikit-learn" if module == "sklearn" else module] = version
    return versions


def data_sentence(data: DataSummary) -> str:
    source = "" if data.source is None else f" from {data.source}"
    columns = f" with {counted(data.attributes, 'predictor')}" if data.attributes else ""
    outcome = "a number"
    if data.classes:
        outcome = counted(len(data.classes), "class", "classes")
        outcome += f", the smallest with {counted(min(data.classes.values()), 'row')}"
    tested = "" if data.test_rows is None else f" A further {data.test_rows:,} were test rows."
    leaks = f" Left out beforehand: {words}." if (words := left_out_words(data)) else ""
    drawn = "" if data.file_sample is None else f" They came from {data.file_sample}."
    return (
        f"The data were {counted(data.rows, 'row')}{source}{columns}; the outcome was "
        f"{data.label!r} ({outcome}).{drawn}{tested}{leaks}"
    )


def left_out_words(data: DataSummary) -> str:
    """Return "12 copies, 1 column", or nothing."""
    parts = (
        (data.copies, "copy", "copies"),
        (data.totals, "row of totals", "rows of totals"),
        (len(data.left_out), "column", None),
    )
    return ", ".join(counted(*part) for part in parts if part[0])


def software_sentence(versions: dict[str, str], seed: int | None = None) -> str:
    named = ", ".join(f"{name} {version}" for name, version in versions.items())
    seeded = "" if seed is None else f", with the random seed {seed}"
    return f"The software was {named}{seeded}."
