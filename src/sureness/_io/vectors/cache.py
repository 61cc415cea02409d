"""Vectors kept on disk by their model and content, so that a second run starts at once."""

import os
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from sureness._core.errors import warn
from sureness._core.notices import Notice
from sureness._core.rows import Array


class VectorCache:
    """One that can't be used warns once, and then holds nothing."""

    def __init__(self, model: bytes) -> None:
        from huggingface_hub.constants import HF_ASSETS_CACHE

        folder = Path(os.environ.get("SURENESS_CACHE") or Path(HF_ASSETS_CACHE) / "sureness")
        self._path, self._usable = folder / f"{model.hex()[:32]}.sqlite", True

    def get(self, keys: Sequence[bytes]) -> dict[bytes, Array]:
        rows = self._run("SELECT key, vector FROM vectors WHERE key = ?", [(key,) for key in keys])
        return {key: np.frombuffer(vector, np.float32) for key, vector in rows}

    def put(self, vectors: dict[bytes, Array]) -> None:
        rows = [(key, vector.tobytes()) for key, vector in vectors.items()]
        self._run("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)

    def _run(self, statement: str, rows: Sequence[tuple[bytes, ...]]) -> list[tuple[bytes, bytes]]:
        if not self._usable:
            return []
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self._path, timeout=30)) as database, database:
                database.execute(
                    "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)"
                )
                return [found for row in rows for found in database.execute(statement, row)]
        except (OSError, sqlite3.Error) as error:
            self._usable = False
            template = (
                "Vectors can't be kept in {path} ({cause}).[ Delete it, or set SURENESS_CACHE to "
                "another folder.]"
            )
            warn(Notice.of("no-cache", template, path=self._path, cause=error))
            return []
