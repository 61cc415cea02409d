"""What a verb asks of anything that fits prefixes of an order of rows.

A scorer is built once per split. It follows any number of orders, one at a time. The sizes asked
of one order may rise (adding), fall (removing) or jump (bisection, a learning curve's grid); the
answers never depend on which sizes were asked before.
"""

from typing import Protocol

from sureness._core.rows import IntArray
from sureness._engine.scoring import Fits


class Prefixes(Protocol):
    """The models trained on `order[:size]`, for one order."""

    def on_test(self, sizes: IntArray, allowed_misses: int | None = None) -> Fits:
        """Predict the test rows for the first few of `sizes`: as many as pay, and at least one.

        `sizes` rises or falls. With `allowed_misses`, a size with more wrong test rows than
        that can't pass, so it may be abandoned.
        """

    def on_pool(self, size: int, rows: IntArray) -> Fits:
        """Predict some pool rows with the model of one size."""


class PrefixScorer(Protocol):
    """Fits prefixes of one split's pool."""

    name: str

    def follow(self, order: IntArray, seed: int) -> Prefixes:
        """Begin an order of pool positions. `seed` is for an estimator that needs one."""
