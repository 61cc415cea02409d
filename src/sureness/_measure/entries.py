"""What the journal of `measure` holds."""

from dataclasses import dataclass

from sureness._curves.curve import CurveFit
from sureness._curves.stored_draws import StoredDraw
from sureness._engine.runs import Run, SplitRecord


@dataclass(frozen=True)
class StudyEntry:
    """A line of the journal: one split's full-pool record, a run, or a fit of the curve."""

    model: int
    split: SplitRecord | None = None
    run: Run | None = None
    plan_fit: CurveFit | None = None
    cut: StoredDraw | None = None
