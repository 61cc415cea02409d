"""The one table from a result's `kind` to the folder of its verb, which is imported when needed.

Such a folder has `result.py` with the class, `summary.py` with `summarise(result, audience)`, and
`charts.py` with `figures(result)`.
"""

from importlib import import_module
from typing import Any

KINDS = {
    "blocks": ("hyperblocks", "BlocksResult"),
    "comparison": ("_measure", "ComparisonResult"),
    "estimate": ("entropy", "EstimateResult"),
    "evolve": ("gp", "EvolveResult"),
    "forecast": ("_forecast", "ForecastResult"),
    "forecasts": ("_forecast", "ForecastComparison"),
    "labels": ("_dataset", "LabelsResult"),
    "measure": ("_measure", "MeasureResult"),
    "select": ("_select", "SelectResult"),
    "suggest": ("_suggest", "SuggestResult"),
    "sweep": ("gp", "SweepResult"),
    "verify": ("_verify", "VerifyResult"),
}


def verb_module(kind: str, name: str) -> Any:
    return import_module(f"sureness.{KINDS[kind][0]}.{name}")


def result_class(kind: str) -> Any:
    return getattr(verb_module(kind, "result"), KINDS[kind][1])
