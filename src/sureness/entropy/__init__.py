"""What a target's entropy suggests about the rows to train on, before any training.

With p the shares of the target's values among N rows, H = -sum(p ln p) / ln N lies between 0 and
1, and ceil(H N) rows is the suggestion of Zoppi, Vanneschi and Giacobini (CEC 2022). It never
looks at the features, so it is a starting point and not a guarantee.
"""

from sureness._core.entropy import suggested_rows
from sureness.entropy.api import estimate
from sureness.entropy.coverage import (
    cases_for_coverage,
    expected_coverage,
    generations_for_coverage,
)
from sureness.entropy.result import EstimateResult

__all__ = [
    "EstimateResult",
    "cases_for_coverage",
    "estimate",
    "expected_coverage",
    "generations_for_coverage",
    "suggested_rows",
]
