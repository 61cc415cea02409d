"""The migration of journals from release 4f85a27, which held a forecast's or a cut's whole draw."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from sureness._core.rows import BoolArray, FloatArray, IntArray
from sureness._curves.curve import CurveFit
from sureness._curves.draws import Draws
from sureness._engine.target_parts import TargetParts

# Such a draw kept only the whole target's verdict, so each part gets a value that settles it.
_SETTLING = 1e100


@dataclass(frozen=True, kw_only=True, eq=False)
class StoredDraw:
    split: int
    number: int
    sizes: IntArray
    scores: FloatArray
    passes: BoolArray
    test_rows: int
    test_errors: FloatArray
    training_score: float
    baseline: float
    path: str
    error: str | None
    notices: tuple[str, ...]


def migrated(
    stored: Sequence[StoredDraw], draws: Draws, target: TargetParts, grid: IntArray
) -> Iterator[CurveFit]:
    """Yield each draw's fits at the `grid`'s sizes and at its own last, on the same `draws`."""
    parts, splits = np.ones(len(target.parts)), draws.splits.count if draws.splits else 1
    for draw in stored:
        share = draw.test_rows / len(draws.scoring)
        for size in np.union1d(grid, draw.sizes[-1:]).tolist():
            at = draw.sizes.searchsorted(size)
            score, passed = draw.scores[at], draw.passes[-1:, at].all()
            settled = score * 0 + (_SETTLING if passed else -_SETTLING)
            yield CurveFit(
                size=size,
                number=draw.number * splits + draw.split,
                values=np.where(target.is_score, score, settled),
                errors=np.outer(draw.test_errors * math.sqrt(share), target.is_score),
                share=share,
                rows=int(draw.sizes[at]),
                training=draw.training_score * parts,
                guess=draw.baseline * parts,
                path=draw.path,
                error=draw.error if math.isnan(score) else None,
                warned=draw.notices,
            )
