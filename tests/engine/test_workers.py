import logging
import os
import threading
from contextlib import closing

import joblib
import numpy as np
import pytest
from distributed import Client, LocalCluster
from sklearn.tree import ExtraTreeClassifier
from threadpoolctl import threadpool_info

import sureness
from sureness._engine import workers
from sureness._measure import time_estimate as cost

pytestmark = pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")


def runs(data, **options):
    options = {"target": 0.9, "step": 10, "splits": 4, "runs": 3, "random_state": 0} | options
    return sureness.measure(ExtraTreeClassifier(), *data, assurance=None, **options).runs


def outcome(runs):
    return [(run.status, list(run.subset), run.score, run.audit_score, run.fits) for run in runs]


def test_one_seed_gives_one_result_on_one_thread_for_any_workers(iris, monkeypatch):
    def where(step, previous):
        return {"pid": os.getpid(), "threads": max(p["num_threads"] for p in threadpool_info())}

    def seen(runs, key):
        return {run.observations[0][key] for run in runs}

    alone, shared = runs(iris, observe=where), runs(iris, observe=where, n_jobs=2)
    assert outcome(alone) == outcome(shared)
    assert seen(alone, "threads") == seen(shared, "threads") == {1}
    assert seen(alone, "pid") == {os.getpid()}
    assert os.getpid() not in seen(shared, "pid")
    with joblib.parallel_config(backend="threading"):
        assert outcome(runs(iris, n_jobs=3)) == outcome(alone)

    monkeypatch.setattr(joblib, "cpu_count", lambda: 2)
    monkeypatch.setattr(workers, "AUTO_SECONDS", 0)
    monkeypatch.setattr(workers, "AUTO_TRIAL_SECONDS", 0)
    automatic = runs(iris, observe=where, n_jobs="auto")
    assert outcome(automatic) == outcome(alone)
    assert os.getpid() not in seen(automatic, "pid")


def test_workers_map_large_data_instead_of_copying_it():
    def mapped(shared, task):
        return isinstance(shared["X"], np.memmap) and shared["X"].filename

    shared = {"X": np.ones((20_000, 20))}
    with closing(workers.Workers(2)) as pool:
        files = {file for _ in "ab" for _, file in pool.map(mapped, shared, range(4))}
    assert len(files) == 1
    assert False not in files


def test_the_expected_time_is_announced(iris, caplog, monkeypatch):
    monkeypatch.setattr(cost, "WORTH_SAYING_SECONDS", 0)
    monkeypatch.setattr(cost, "ENOUGH_SECONDS_TO_JUDGE", 0)
    with caplog.at_level(logging.INFO, "sureness"):
        runs(iris)
    bound, expected = caplog.messages
    assert bound.startswith(f"At most {12 * 11} fits")
    assert "the rest will take about" in expected


def test_the_progress_bar_counts_runs(iris, capsys, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    runs(iris, progress=True)
    out, err = capsys.readouterr()
    assert (out, "12/12" in err) == ("", True)


def test_a_cluster_gets_the_data_once_and_survives_a_killed_worker(iris, cli, tmp_path):
    class Fatal(ExtraTreeClassifier):
        """Logs each process that receives it, and kills the first to fit 20 rows."""

        def __setstate__(self, state):
            with (tmp_path / "received").open("a") as log:
                log.write(f"{os.getpid()}\n")
            super().__setstate__(state)

        def fit(self, X, y):
            if len(y) == 20 and threading.current_thread() is not threading.main_thread():
                try:
                    (tmp_path / "killed").touch(exist_ok=False)
                    os.kill(os.getpid(), 9)
                except FileExistsError:
                    pass
            return super().fit(X, y)

    options = {"target": 0.9, "step": 10, "splits": 4, "runs": 3, "random_state": 0}
    address = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with LocalCluster(n_workers=2, threads_per_worker=1, **address) as cluster:
        with Client(cluster), joblib.parallel_config(backend="dask"):
            spread = sureness.measure(Fatal(), *iris, assurance=None, **options).runs
        command = "measure iris --model tree --step 20 --splits 2 --assurance none --json"
        remote = cli(command, "--cluster", cluster.scheduler_address).json
    assert (tmp_path / "killed").exists()
    assert outcome(spread) == outcome(runs(iris))
    assert remote["runs"] == cli(command).json["runs"]
    receivers = [
        pid for pid in (tmp_path / "received").read_text().split() if int(pid) != os.getpid()
    ]
    assert 2 <= len(receivers) == len(set(receivers))
