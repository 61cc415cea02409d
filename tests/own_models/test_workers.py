"""A function gives one result on any workers, also if one is killed."""

import importlib
import os
import sys
from functools import partial

import joblib
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from joblib.externals.loky.process_executor import TerminatedWorkerError

import sureness
from sureness._engine.workers import Workers

MODULE = """
import os, pathlib
import numpy as np
from sklearn.naive_bayes import GaussianNB

def train(X, y, home=None, folder=None):
    if home not in (None, os.getpid()):
        try:
            pathlib.Path(folder, "killed").touch(exist_ok=False)
            os.kill(os.getpid(), 9)
        except FileExistsError:
            pass
    return GaussianNB().fit(X + np.random.normal(0, 0.3, X.shape), y).predict_proba
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Import `train` from a folder that no worker knows."""

    def load():
        (tmp_path / "local_model.py").write_text(MODULE)
        monkeypatch.syspath_prepend(tmp_path)
        return importlib.import_module("local_model").train

    yield load
    del sys.modules["local_model"]


def answer(train, data, **options):
    options |= {"budget": "6fits"}
    plan = sureness.measure(train, *data, scoring="neg_log_loss", target=-0.5, **options).plan
    return plan.rows, plan.full_score, plan.fits


def test_on_jobs_in_threads_and_with_a_killed_worker(load, iris, tmp_path):
    alone = answer(load(), iris)
    with joblib.parallel_config(backend="threading"):
        assert answer(load(), iris, n_jobs=2) == alone
    script = {"__name__": "__main__"}
    exec(MODULE, script)  # noqa: S102
    fatal = partial(script["train"], home=os.getpid(), folder=str(tmp_path))
    assert answer(fatal, iris, n_jobs=2) == alone
    assert (tmp_path / "killed").exists()


def test_on_a_cluster_that_cannot_import_it_and_reads_its_own_rows(load, tmp_path, monkeypatch):
    X = np.random.default_rng(0).normal(size=(2_000, 30))
    frame = pd.DataFrame(X).add_prefix("x").assign(leak=1 * (X[:, 0] > 0), label=X[:, 0] > 0)
    pd.concat([frame, frame[:500]]).to_parquet(file := tmp_path / "rows.parquet", index=False)
    table = sureness.read_table(file, sample=1_000)
    address = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with (
        LocalCluster(n_workers=1, threads_per_worker=1, **address) as cluster,
        Client(cluster) as client,
        pytest.warns(sureness.SurenessWarning),
    ):
        sent, register = [], client.register_plugin
        monkeypatch.setattr(
            client,
            "register_plugin",
            lambda holder, name: (sent.append(len(holder._pickled)), register(holder, name)),
        )
        cells = table.X.memory_usage().sum()
        alone = answer(train := load(), (table.X, table.y))
        with joblib.parallel_config(backend="dask"):
            assert answer(train, (table.X, table.y)) == alone and max(sent) < cells / 2
            changed = table.X.assign(x0=0.5 * table.X["x0"]), table.y
            assert answer(train, changed) == answer(train, changed, n_jobs=1) != alone
            file.unlink()
            assert answer(train, (table.X, table.y)) == alone and sent[-1] > cells / 2


def test_workers_that_keep_dying_end_the_work(monkeypatch):
    def dying(tasks):
        raise TerminatedWorkerError

    workers = Workers(2)
    workers._streams = True
    monkeypatch.setattr(workers, "_start", lambda: dying)
    with pytest.raises(sureness.FitError, match="died 3 times"):
        list(workers.map(max, 0, [1, 2]))
