"""The warning that names the rows whose errors swamp a number's score."""

from collections.abc import Iterator

from sureness._core.containers import row_names
from sureness._core.extremes import named_rows
from sureness._core.notices import Notice
from sureness._curves.curve import LearningCurve
from sureness._curves.plan import EXTREME_ERRORS


def extreme_errors(curve: LearningCurve) -> Iterator[Notice]:
    """Extreme labels have a notice of their own."""
    problem = curve.draws.problem
    if not len(far := curve.extremes) or len(problem.extremes):
        return
    names = problem.row_names(far) if problem.test is None else row_names(problem.test.X, far)
    yield Notice.of(
        EXTREME_ERRORS,
        "Much of a model's error lies in {kind}{rows}, so its score is unsure. Look for a slip "
        "there. If there is none, a forest is swayed less by such rows.",
        kind="test " * (problem.test is not None),
        rows=named_rows(names),
    )
