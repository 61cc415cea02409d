"""Plotly figures, drawn from results alone: nothing here reads data or fits a model.

`plot` gives any result's main figure, and the other functions give one figure each. They raise
`InputError` for a result of the wrong kind, or one that holds nothing for that figure.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from sureness._core.errors import InputError
from sureness._core.kinds import verb_module
from sureness._core.result import Result
from sureness._drawing import parallel
from sureness._drawing.pca import pca as draw_pca
from sureness._drawing.row_view import Focus
from sureness._forecast import charts as forecast_charts
from sureness._forecast.result import ForecastComparison, ForecastResult
from sureness._measure import comparison_charts, cutoff_chart, part_charts, plan_chart, run_charts
from sureness._measure.result import ComparisonResult, MeasureResult
from sureness._select import charts as select_charts
from sureness._select.result import SelectResult
from sureness._suggest import charts as suggest_charts
from sureness._suggest.result import SuggestResult
from sureness._verify import charts as verify_charts
from sureness._verify.result import VerifyResult
from sureness.entropy import EstimateResult
from sureness.entropy import charts as entropy_charts
from sureness.gp import EvolveResult, SweepResult
from sureness.gp import charts as gp_charts
from sureness.hyperblocks import BlocksResult
from sureness.hyperblocks import charts as block_charts

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


__all__ = [
    "audit",
    "block_decisions",
    "block_growth",
    "classes_found",
    "clinical_criteria",
    "convergence",
    "coverage",
    "critical_points",
    "cutoffs",
    "entropy_bins",
    "evolution",
    "forecast",
    "front",
    "history",
    "interval_by_labels",
    "learning_curves",
    "models",
    "outlook",
    "parallel_coordinates",
    "parts",
    "pca",
    "plan",
    "plot",
    "reliability",
    "row_frequency",
    "rows_needed",
    "score_by_labels",
    "splits",
    "subset_promise",
    "subset_scores",
    "subset_search",
    "subset_shares",
]


def _checked(result: Any, *kinds: type[Result]) -> Any:
    if isinstance(result, kinds or Result):
        return result
    wanted = " or ".join(repr(kind.kind) for kind in kinds)
    hint = ""
    if isinstance(result, ComparisonResult) and MeasureResult in kinds:
        hint = f" Choose one model, as in result[{result.models[0].model!r}]."
    elif not isinstance(result, Result):
        hint = " sureness.load reads a saved one."
    came = repr(result.kind) if isinstance(result, Result) else type(result).__name__
    raise InputError(
        f"result must be a sureness result{f' of the kind {wanted}' * bool(kinds)}; "
        f"got {came}.{hint}"
    )


def _focus(result: Result) -> Focus:
    return verb_module(_checked(result).kind, "charts").figures(result).focus


def plot(result: Result) -> "Figure":
    """Return the main figure of any result; `result.plot()` does the same.

    Examples
    --------
    >>> import sureness
    >>> sureness.plots.plot(sureness.estimate(["a", "a", "b"])).layout.title.text
    'Rows in each class of y'
    """
    return _checked(result).plot()


def plan(result: MeasureResult | ComparisonResult) -> "Figure":
    """Draw the chance of meeting the target by rows, with the plan and the rows at hand."""
    return plan_chart.chances(_checked(result, MeasureResult, ComparisonResult)).figure()


def outlook(result: MeasureResult | ComparisonResult) -> "Figure":
    """Draw what two and ten times the rows should bring, for a study without a target."""
    return plan_chart.outlook(_checked(result, MeasureResult, ComparisonResult)).figure()


def parts(result: MeasureResult) -> "Figure":
    """Draw each class's or site's score and chance, for a study with ``by``."""
    return part_charts.parts(_checked(result, MeasureResult)).figure()


def cutoffs(result: MeasureResult) -> "Figure":
    """Draw recall, specificity and precision against the cut-off, for a result that has one."""
    return cutoff_chart.cutoffs(_checked(result, MeasureResult)).figure()


def learning_curves(result: MeasureResult) -> "Figure":
    """Draw every run's test score by size, with the target, the crossings and the steep drops.

    The result must come from `measure` with ``curves=True``.
    """
    return run_charts.learning_curves(_checked(result, MeasureResult)).figure()


def rows_needed(result: MeasureResult) -> "Figure":
    """Draw the distribution of the rows that runs needed, beside those that never got there."""
    return run_charts.rows_needed(_checked(result, MeasureResult)).figure()


def audit(result: MeasureResult) -> "Figure":
    """Draw each run's stopping score against its score on the audit rows."""
    return run_charts.audit(_checked(result, MeasureResult)).figure()


def row_frequency(result: MeasureResult) -> "Figure":
    """Draw how often each row was kept, beside what luck alone would give."""
    return run_charts.row_frequency(_checked(result, MeasureResult)).figure()


def splits(result: MeasureResult) -> "Figure":
    """Draw each split's target, its full pool's score, and where its runs ended."""
    return run_charts.splits(_checked(result, MeasureResult)).figure()


def models(result: ComparisonResult) -> "Figure":
    """Draw the rows that each model needed, side by side."""
    return comparison_charts.models(_checked(result, ComparisonResult)).figure()


def convergence(result: ComparisonResult | SweepResult) -> "Figure":
    """Draw how many runs got there: by rows for each model, or by a sweep's number of cases."""
    if isinstance(result, SweepResult):
        return gp_charts.convergence(result).figure()
    return comparison_charts.convergence(_checked(result, ComparisonResult, SweepResult)).figure()


def subset_search(result: SelectResult) -> "Figure":
    """Draw the best validation score that each of `select`'s strategies found at each size."""
    return select_charts.search(_checked(result, SelectResult)).figure()


def subset_promise(result: SelectResult) -> "Figure":
    """Draw a promised subset beside the chance of random rows, for a result with an assurance."""
    return select_charts.beside_random(_checked(result, SelectResult)).figure()


def subset_scores(result: SelectResult) -> "Figure":
    """Draw the chosen subset's test score, beside those of random rows and of the full pool."""
    return select_charts.scores(_checked(result, SelectResult)).figure()


def subset_shares(result: SelectResult) -> "Figure":
    """Draw each class's share of the chosen subset and of the pool."""
    return select_charts.shares(_checked(result, SelectResult)).figure()


def parallel_coordinates(result: Result, *, columns: Sequence[str] | None = None) -> "Figure":
    """Draw the subset over the pool by class, with any hyperblocks as bands.

    Dragging along an axis brushes it.

    Parameters
    ----------
    result : Result
        One that keeps a sample of rows.
    columns : sequence of str, optional
        The axes, in order. By default, up to ten: those that tell most about the label.

    Examples
    --------
    >>> import sureness
    >>> from sklearn.datasets import load_iris
    >>> found = sureness.hyperblocks.find_blocks(*load_iris(return_X_y=True))
    >>> figure = sureness.plots.parallel_coordinates(found, columns=["x2", "x3"])
    >>> [axis.label for axis in figure.data[0].dimensions]
    ['x2', 'x3', 'y']
    """
    return parallel.parallel_coordinates(result, _focus(result), columns).figure()


def pca(result: Result) -> "Figure":
    """Draw the subset and the pool on the pool's first two principal axes, with their centroids."""
    return draw_pca(result, _focus(result)).figure()


def forecast(result: ForecastResult | ForecastComparison) -> "Figure":
    """Draw the measured learning curve, and the forecast with its 90% band."""
    if isinstance(result, ForecastComparison):
        return forecast_charts.models(result).figure()
    return forecast_charts.forecast(_checked(result, ForecastResult)).figure()


def history(
    result: MeasureResult | ComparisonResult | ForecastResult | ForecastComparison,
) -> "Figure":
    """Draw the score on the next period by the newest rows trained on, for a result with time."""
    kinds = MeasureResult, ComparisonResult, ForecastResult, ForecastComparison
    return verb_module(_checked(result, *kinds).kind, "charts").history(result).figure()


def reliability(result: ForecastResult) -> "Figure":
    """Draw the share of a forecast's draws that met the target at each size."""
    return forecast_charts.reliability(_checked(result, ForecastResult)).figure()


def score_by_labels(result: SuggestResult) -> "Figure":
    """Draw the score on the audit rows, by how many labels were trained on."""
    return suggest_charts.score_by_labels(_checked(result, SuggestResult)).figure()


def interval_by_labels(result: VerifyResult | SuggestResult) -> "Figure":
    """Draw the interval on growing shares of the checked rows, beside the target."""
    if isinstance(result, SuggestResult):
        return suggest_charts.proof(result).figure()
    return verify_charts.interval_by_labels(_checked(result, VerifyResult, SuggestResult)).figure()


def classes_found(result: SuggestResult) -> "Figure":
    """Draw how many classes had been found after each label."""
    return suggest_charts.classes_found(_checked(result, SuggestResult)).figure()


def evolution(result: EvolveResult | SweepResult) -> "Figure":
    """Draw error and coverage by generation: of one run, or for each case count of a sweep."""
    if isinstance(result, SweepResult):
        return gp_charts.by_case_count(result).figure()
    return gp_charts.one_run(_checked(result, EvolveResult, SweepResult)).figure()


def front(result: EvolveResult) -> "Figure":
    """Draw the error of the best formula of each size, and which one was chosen."""
    return gp_charts.front(_checked(result, EvolveResult)).figure()


def critical_points(result: EvolveResult) -> "Figure":
    """Draw a one-column regression with its formula, fitness cases and critical points."""
    return gp_charts.critical_points(_checked(result, EvolveResult)).figure()


def entropy_bins(result: EstimateResult) -> "Figure":
    """Draw the rows in each class or bin, from which the entropy is computed."""
    return entropy_charts.entropy_bins(_checked(result, EstimateResult)).figure()


def clinical_criteria(result: EstimateResult) -> "Figure":
    """Draw the rows that each of Riley's criteria asks for, beside those at hand."""
    return entropy_charts.clinical_criteria(_checked(result, EstimateResult)).figure()


def coverage(result: EstimateResult) -> "Figure":
    """Draw the expected share of rows seen, by generations of fresh cases."""
    return entropy_charts.coverage(_checked(result, EstimateResult)).figure()


def block_decisions(result: BlocksResult) -> "Figure":
    """Draw how many held-out rows each hyperblock decided, rightly and wrongly."""
    return block_charts.block_decisions(_checked(result, BlocksResult)).figure()


def block_growth(result: BlocksResult) -> "Figure":
    """Draw the number of hyperblocks as the grower adds rows."""
    return block_charts.block_growth(_checked(result, BlocksResult)).figure()
