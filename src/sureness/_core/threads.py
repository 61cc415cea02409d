"""Keep BLAS and OpenMP to a chosen number of threads."""

import sys
from contextlib import AbstractContextManager
from functools import lru_cache
from typing import Any

from threadpoolctl import ThreadpoolController


@lru_cache(maxsize=1)
def _controller(modules_loaded: int) -> ThreadpoolController:
    # Finding the libraries takes longer than a small study, so look again only after an import.
    return ThreadpoolController()


def limit_threads(threads: int = 1) -> AbstractContextManager[Any]:
    """Limit every loaded BLAS and OpenMP library inside a `with` block."""
    return _controller(len(sys.modules)).limit(limits=threads)
