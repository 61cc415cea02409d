"""The global random generators, from which a user's own code draws."""

import random
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np

# Threads share the generators, so they must take turns.
_turn = threading.RLock()


@contextmanager
def globally_seeded(seed: int) -> Iterator[None]:
    """Seed Python's, NumPy's and, if it is imported, PyTorch's generators, and restore them after.

    PyTorch also keeps to one thread, since its rounding depends on their number.
    """
    with _turn, ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())
        random.seed(seed)
        np.random.seed(seed)
        if (torch := sys.modules.get("torch")) is not None:
            # To read a GPU's state would start a GPU that nothing uses.
            gpus = range(torch.cuda.device_count() if torch.cuda.is_initialized() else 0)
            stack.enter_context(torch.random.fork_rng(gpus, device_type="cuda"))
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.manual_seed(seed)
            torch.set_num_threads(1)
        yield
