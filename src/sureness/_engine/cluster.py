"""Tasks on a Dask cluster.

joblib's own Dask back end scatters large arguments, and a study fails if the worker that holds
them dies. A worker plug-in is kept by the scheduler instead, which sends it once to each worker,
also to one that joins or restarts later.
"""

import math
import uuid
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from distributed import WorkerPlugin, as_completed, get_worker

MOST_BATCHES = 1_000


class _Holder(WorkerPlugin):
    def __init__(self, shared: Any) -> None:
        self.shared = shared


class Cluster:
    """Holds what tasks share on every worker, until it is closed."""

    def __init__(self, client: Any) -> None:
        self._client, self._shared = client, None
        self._name = f"sureness-{uuid.uuid4().hex}"
        self._futures: list[Any] = []
        self.threads = max(1, sum(client.nthreads().values()))

    def close(self) -> None:
        if self._shared is not None:
            self._client.cancel(self._futures)
            self._client.unregister_worker_plugin(self._name)
            self._shared = None

    def map(self, call: Callable[..., Any], shared: Any, tasks: Sequence[Any]) -> Iterator[Any]:
        """Yield each `call(shared, index, task)`. The scheduler reruns a dead worker's tasks."""
        if shared is not self._shared:
            self._client.register_plugin(_Holder(shared), name=self._name)
            self._shared = shared
        numbered = list(enumerate(tasks))
        width = math.ceil(len(tasks) / MOST_BATCHES) or 1
        batches = [
            _Batch(self._name, call, numbered[i : i + width]) for i in range(0, len(tasks), width)
        ]
        self._futures = self._client.map(_Batch.run, batches, pure=False)
        for future in as_completed(self._futures, loop=self._client.loop):
            yield from future.result()


class _Batch:
    """An object rather than a list, which Dask would search for tasks of its own."""

    def __init__(self, holder: str, call: Callable[..., Any], tasks: list[tuple[int, Any]]) -> None:
        self.holder, self.call, self.tasks = holder, call, tasks

    def run(self) -> list[Any]:
        shared = get_worker().plugins[self.holder].shared
        return [self.call(shared, index, task) for index, task in self.tasks]
