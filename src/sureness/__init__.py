"""How much training data does my model need, and which rows?

`measure` gives a number of rows to plan on, `forecast` says what more would bring and with which
model, `suggest` which to label next, `select` which few are enough, and `verify` whether given
predictions are good enough. Each returns a `Result`. A `Campaign` keeps the rounds of labelling.

Two promises:

1. A program that follows the manual keeps working. It is broken only where users gain, and the
   changelog then gives the upgrade step. Seeded numbers may change.
2. Result folders, journals, formulas and campaigns that you stored open, whole.

A pickled estimator is good for one version, as in scikit-learn.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sureness._core import VERSION
from sureness._core.errors import FitError, InputError, Interrupted, SurenessError, SurenessWarning

if TYPE_CHECKING:
    from sureness import criteria, entropy, gp, hyperblocks, plots, report
    from sureness._core.folder import load
    from sureness._core.result import Result
    from sureness._curves.history import TimeHistory
    from sureness._curves.plan import Plan
    from sureness._dataset.result import LabelsResult
    from sureness._engine.budget import Budget
    from sureness._forecast.api import forecast
    from sureness._forecast.extrapolating import extrapolate
    from sureness._forecast.result import ForecastComparison, ForecastResult
    from sureness._io.reading import read_table
    from sureness._io.table import Table
    from sureness._measure.api import compare, measure
    from sureness._measure.result import ComparisonResult, MeasureResult
    from sureness._predict.api import Predictions, predict
    from sureness._predict.export import Export
    from sureness._select.api import select
    from sureness._select.result import SelectResult
    from sureness._select.sampler import SubsetSampler
    from sureness._suggest.api import suggest
    from sureness._suggest.campaign import Campaign
    from sureness._suggest.result import SuggestResult
    from sureness._verify.api import verify
    from sureness._verify.result import VerifyResult
    from sureness.entropy import EstimateResult, estimate
    from sureness.gp import EvolveResult, SweepResult
    from sureness.hyperblocks import BlocksResult

__version__ = VERSION

__all__ = [
    "BlocksResult",
    "Budget",
    "Campaign",
    "ComparisonResult",
    "EstimateResult",
    "EvolveResult",
    "Export",
    "FitError",
    "ForecastComparison",
    "ForecastResult",
    "InputError",
    "Interrupted",
    "LabelsResult",
    "MeasureResult",
    "Plan",
    "Predictions",
    "Result",
    "SelectResult",
    "SubsetSampler",
    "SuggestResult",
    "SurenessError",
    "SurenessWarning",
    "SweepResult",
    "Table",
    "TimeHistory",
    "VerifyResult",
    "compare",
    "criteria",
    "entropy",
    "estimate",
    "extrapolate",
    "forecast",
    "gp",
    "hyperblocks",
    "load",
    "measure",
    "plots",
    "predict",
    "read_table",
    "report",
    "select",
    "suggest",
    "verify",
]

# Imported on first use, so that `sureness --help` doesn't wait for scikit-learn.
_HOMES = {
    "_core.folder": ["load"],
    "_core.result": ["Result"],
    "_curves.plan": ["Plan"],
    "_dataset.result": ["LabelsResult"],
    "_engine.budget": ["Budget"],
    "_curves.history": ["TimeHistory"],
    "_forecast.extrapolating": ["extrapolate"],
    "_forecast.api": ["forecast"],
    "_forecast.result": ["ForecastComparison", "ForecastResult"],
    "_io.reading": ["read_table"],
    "_io.table": ["Table"],
    "_measure.api": ["compare", "measure"],
    "_measure.result": ["ComparisonResult", "MeasureResult"],
    "_predict.api": ["predict", "Predictions"],
    "_predict.export": ["Export"],
    "_select.api": ["select"],
    "_select.result": ["SelectResult"],
    "_select.sampler": ["SubsetSampler"],
    "_suggest.api": ["suggest"],
    "_suggest.campaign": ["Campaign"],
    "_suggest.result": ["SuggestResult"],
    "_verify.api": ["verify"],
    "_verify.result": ["VerifyResult"],
    "entropy": ["EstimateResult", "estimate"],
    "gp": ["EvolveResult", "SweepResult"],
    "hyperblocks": ["BlocksResult"],
}


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"sureness.{home}"), name)
    if name in __all__:
        return import_module(f"sureness.{name}")
    raise AttributeError(f"module 'sureness' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
