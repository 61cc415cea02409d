"""Random streams: each piece of work has its own, so neither worker nor timing changes a result."""

from typing import Any

import numpy as np

from sureness._core.checks import check_count

SEED_RANGE = 2**31

# A stored journal resumes on the splits and orders of its seed, so these numbers must stay, as must
# `stream` and what is drawn from these streams.
SPLIT_STREAM, TIE_STREAM, RUN_STREAM, FULL_POOL_STREAM = 0, 1, 2, 3
PLAN_FOLD_STREAM, PLAN_DRAW_STREAM, PLAN_HALF_STREAM, PLAN_CUTOFF_STREAM = 6, 7, 8, 9
PLAN_MIX_STREAM = 10
# `select` has no journal. Its purposes only need to differ from each other and from the split's.
ORDER_STREAM, STRATEGY_STREAM, ARRIVAL_STREAM, TEST_STREAM = 1, 2, 4, 5
PROMISE_STREAM, SIGNAL_STREAM = 6, 7
# Nor has `suggest`, whose campaigns record their own audit rows.
BATCH_STREAM, AUDIT_STREAM, PREFIX_STREAM, RECHECK_STREAM = 0, 1, 2, 3


def stream(seed: int, *purpose: int) -> np.random.Generator:
    """Return the random stream of one piece of work."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=purpose))


def permanent_numbers(hashes: Any, anchor: Any) -> Any:
    """Return a random number from 0 to 1 for each row, which stays with its hash.

    They are mixed as SplitMix64 does, so a row whose hash is the `anchor` gets 0.
    """
    mixed = hashes - anchor
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return mixed / 2.0**64


def root_seed(random_state: Any) -> int:
    """Return the one number from which all of a verb's randomness derives."""
    if random_state is None:
        random_state = np.random.default_rng()
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(SEED_RANGE))
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(SEED_RANGE))
    return check_count("random_state", random_state, least=0, most=2**63 - 1)
