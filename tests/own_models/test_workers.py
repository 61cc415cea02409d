"""A function gives one result on any workers, also if one is killed."""

import importlib
import os
import sys
from functools import partial

import joblib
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


def answer(train, iris, **options):
    options |= {"budget": "6fits"}
    plan = sureness.measure(train, *iris, scoring="neg_log_loss", target=-0.5, **options).plan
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


def test_on_a_cluster_that_cannot_import_it(load, iris):
    address = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with LocalCluster(n_workers=1, threads_per_worker=1, **address) as cluster, Client(cluster):
        alone = answer(train := load(), iris)
        with joblib.parallel_config(backend="dask"):
            assert answer(train, iris) == alone


def test_workers_that_keep_dying_end_the_work(monkeypatch):
    def dying(tasks):
        raise TerminatedWorkerError

    workers = Workers(2)
    workers._streams = True
    monkeypatch.setattr(workers, "_start", lambda: dying)
    with pytest.raises(sureness.FitError, match="died 3 times"):
        list(workers.map(max, 0, [1, 2]))
