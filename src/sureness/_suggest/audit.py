"""The score on the audit rows, with bounds that hold though the model changes between looks."""

from dataclasses import replace

import numpy as np

from sureness._core.bounds import spent_risk
from sureness._core.rows import Rows
from sureness._engine.fitter import Fitted
from sureness._engine.held_out import HeldOut
from sureness._engine.score_bounds import ScoreBounds, averages_classes, bound_score
from sureness._engine.target_parts import TargetParts

# Half of the risk is spent by this many labels. Any value is valid; this is a usual campaign.
HALF_SPENT = 1_000


def risk_of_look(labels: int, risk: float) -> float:
    """Return the share of the risk that the look at this many labels may spend.

    A confidence sequence would be tighter, but holds only for one fixed model, and every new label
    may give another.
    """
    return spent_risk(labels, risk, HALF_SPENT)


def audited(
    fitted: Fitted, rows: Rows, target: TargetParts, risk: float, rng: np.random.Generator
) -> ScoreBounds | None:
    """Bound one model's score with the `risk` of this look. It has no interval while too early.

    Return None where these rows give no score, such as a ROC AUC on one class.
    """
    if averages_classes(target.metric) and len(np.unique(rows.truth)) < 2:
        return None
    audit = bound_score(HeldOut.of(fitted, rows, target.metric), target, risk, rng)
    return replace(audit, interval=None) if audit and audit.too_early else audit
