"""Tasks on a Dask cluster.

joblib's own Dask back end scatters large arguments, and a study fails if the worker that holds
them dies. A worker plug-in is kept by the scheduler instead, which sends it once to each worker,
also to one that joins or restarts later.
"""

import asyncio
import io
import math
import pickle
import sys
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import cached_property
from importlib.util import find_spec
from typing import Any

import cloudpickle
from distributed import KilledWorker, WorkerPlugin, as_completed, get_worker

from sureness._core.errors import FitError, InputError
from sureness._engine.file_rows import FileRows
from sureness._engine.own_code import is_own_module

MOST_BATCHES = 1_000


class _Holder(WorkerPlugin):
    """Code in `__main__`, or in one of the modules `by_value`, travels with the data.

    The rows of a sampled file don't, if a study is named as their `reader`: each worker reads them.
    """

    def __init__(self, shared: Any, by_value: list[str], reader: str | None) -> None:
        with ExitStack() as stack:
            for name in set(by_value) - cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(sys.modules[name])
                stack.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
            _Pickler(buffer := io.BytesIO(), reader).dump(shared)
        self._pickled = buffer.getvalue()

    async def setup(self, worker: Any) -> None:
        # In a thread, since a worker that reads a file for minutes must still answer the scheduler.
        self.shared = await asyncio.to_thread(pickle.loads, self._pickled)
        del self._pickled


class _Pickler(cloudpickle.Pickler):
    def __init__(self, file: io.BytesIO, reader: str | None) -> None:
        super().__init__(file)
        self._reader = reader

    def reducer_override(self, value: Any) -> Any:
        if self._reader is not None and (rows := FileRows.of(value)) is not None:
            return FileRows.read, (rows, self._reader)
        return super().reducer_override(value)


class Cluster:
    """Holds what tasks share on every worker, until it is closed."""

    def __init__(self, client: Any) -> None:
        self._client, self._shared = client, None
        self._name = f"sureness-{uuid.uuid4().hex}"
        self._futures: list[Any] = []
        self._from_file = True
        self.threads = max(1, sum(client.nthreads().values()))

    def close(self) -> None:
        if self._shared is not None:
            self._client.cancel(self._futures)
            self._client.unregister_worker_plugin(self._name)
            self._shared = None

    def map(self, call: Callable[..., Any], shared: Any, tasks: Sequence[Any]) -> Iterator[Any]:
        """Yield each `call(shared, index, task)`. The scheduler reruns a dead worker's tasks."""
        if shared is not self._shared:
            self._share(shared)
        numbered = list(enumerate(tasks))
        width = math.ceil(len(tasks) / MOST_BATCHES) or 1
        batches = [
            _Batch(self._name, call, numbered[i : i + width]) for i in range(0, len(tasks), width)
        ]
        self._futures = self._client.map(_Batch.run, batches, pure=False)
        for future in as_completed(self._futures, loop=self._client.loop):
            try:
                yield from future.result()
            except KilledWorker as error:
                raise FitError(
                    "Several workers died on the same fit. The model may crash, or run out of "
                    "memory."
                ) from error

    def _share(self, shared: Any) -> None:
        """Where a worker lacks the file, or reads other rows from it, all are sent the rows."""
        holder = _Holder(shared, self._lacking_modules, self._name if self._from_file else None)
        try:
            self._client.register_plugin(holder, name=self._name)
        except InputError:
            if not self._from_file:
                raise
            self._from_file = False
            self._share(shared)
        self._shared = shared

    @cached_property
    def _lacking_modules(self) -> list[str]:
        """The user's own modules, unless every worker can import them."""
        own = [
            name
            for name, module in list(sys.modules.items())
            if "." not in name and is_own_module(module) and module.__name__ == name
        ]
        found = self._client.run(_importable, own, on_error="ignore").values()
        return [name for name in own if not (found and all(name in names for names in found))]


def _importable(names: list[str]) -> list[str]:
    return [name for name in names if name in sys.modules or find_spec(name) is not None]


class _Batch:
    """An object rather than a list, which Dask would search for tasks of its own."""

    def __init__(self, holder: str, call: Callable[..., Any], tasks: list[tuple[int, Any]]) -> None:
        self.holder, self.call, self.tasks = holder, call, tasks

    def run(self) -> list[Any]:
        if not hasattr(holder := get_worker().plugins[self.holder], "shared"):
            raise FitError("A worker that joined later could not load the study. Its log says why.")
        return [self.call(holder.shared, index, task) for index, task in self.tasks]
