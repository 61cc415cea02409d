"""Interval rules that a person can read, and how few rows they rest on.

A hyperblock is an axis-aligned box with a class. `HyperblockClassifier` builds them, and
`find_blocks` tries them on held-out rows. The Additive Hyperblock Grower is the ordinary search
with this package's criteria and observer::

    sureness.measure(HyperblockClassifier(), X, y, target=Score(0.95) & MaxBlocks(5),
                     observe=record_growth)
"""

from sureness.hyperblocks.api import find_blocks
from sureness.hyperblocks.classifier import HyperblockClassifier
from sureness.hyperblocks.growth import MaxBlocks, MinPurity, record_growth
from sureness.hyperblocks.result import BlocksResult
from sureness.hyperblocks.rules import Block, Condition

__all__ = [
    "Block",
    "BlocksResult",
    "Condition",
    "HyperblockClassifier",
    "MaxBlocks",
    "MinPurity",
    "find_blocks",
    "record_growth",
]
