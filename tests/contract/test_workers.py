"""Any workers give the answer of one job, under the caller's settings."""

import os
import warnings
from contextlib import contextmanager, nullcontext

import joblib
import numpy as np
import pytest
import sklearn
from distributed import Client, LocalCluster
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import sureness
from tests.contract.models import Complaining, NeedsFrames, Signing
from tests.contract.tables import ROWS, plants
from tests.contract.verbs import answer, each_verb


@pytest.fixture(scope="module")
def scheduler():
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    # One process, since each costs seconds to start.
    with LocalCluster(n_workers=1, threads_per_worker=2, **loopback) as cluster:
        yield cluster.scheduler_address


@pytest.fixture
def on(request):
    """`with on(backend):` sends the work there."""

    @contextmanager
    def block(backend):
        dask = backend == "dask"
        client = Client(request.getfixturevalue("scheduler")) if dask else nullcontext()
        with client, joblib.parallel_config(backend=backend):
            yield

    return block


def spread(verb):
    """Return the options with which a verb has work to share out."""
    if "splits" in verb.takes:
        return {"splits": 3}
    return {"suspects": True} if "suspects" in verb.options else {}


def other_processes(folder):
    return {int(path.name) for path in folder.iterdir()} - {os.getpid()}


@each_verb("n_jobs")
def test_two_jobs_give_the_answer_of_one(verb):
    one, two = (verb(*plants(), n_jobs=n_jobs, **spread(verb)) for n_jobs in (1, 2))
    assert answer(two) == answer(one)


@each_verb("cluster", without="rival")
def test_every_backend_does_the_work_and_gives_one_answer(verb, on, tmp_path):
    one = answer(verb(*plants(), Signing(tmp_path), n_jobs=1, **spread(verb)))
    for backend in ("loky", "multiprocessing", "threading", "dask"):
        before = other_processes(tmp_path)
        with on(backend):
            two = answer(verb(*plants(), Signing(tmp_path), n_jobs=2, **spread(verb)))
        assert two == one, backend
        assert (other_processes(tmp_path) > before) == (backend != "threading"), backend


@each_verb("n_jobs", without="cluster")
@pytest.mark.parametrize("backend", ["multiprocessing", "threading"])
def test_a_backend_does_not_disturb_verbs_with_threads_of_their_own(verb, backend, on, usual):
    with on(backend):
        assert answer(verb(*plants(), n_jobs=2)) == answer(usual(verb))


@each_verb("cluster", without="rival")
def test_the_settings_of_scikit_learn_reach_the_workers(verb, on):
    # This fits only with both: frames from the scaler, and groups for the inner folds.
    search = GridSearchCV(NeedsFrames(), {}, cv=GroupKFold(2))
    model = make_pipeline(StandardScaler(), search)
    options = {"groups": np.arange(ROWS) // 4} | spread(verb)
    with sklearn.config_context(transform_output="pandas", enable_metadata_routing=True):
        one = answer(verb(*plants(), model, n_jobs=1, **options))
        for backend in ("loky", "threading", "dask"):
            with on(backend):
                assert answer(verb(*plants(), model, n_jobs=2, **options)) == one, backend


@each_verb("cluster")
def test_threads_leave_the_callers_warnings_alone(verb, on):
    options = spread(verb)
    one = verb(*plants(), Complaining(), n_jobs=1, **options)
    with warnings.catch_warnings(record=True, action="always") as caught:
        filters = list(warnings.filters)
        with on("threading"):
            two = verb(*plants(), Complaining(), n_jobs=2, **options)
        assert warnings.filters == filters
        warnings.warn("the caller's own", stacklevel=1)
    assert str(caught[-1].message) == "the caller's own"
    assert "a complaint" in " ".join(one.warnings)
    assert two.warnings == one.warnings


@each_verb("cluster")
def test_the_command_works_on_a_cluster(verb, scheduler, cli, plants_csv, tmp_path):
    more = ["--splits", 3] if "splits" in verb.takes else ["--suspects"]
    more += ["--param", f"folder={tmp_path}", "--json"]
    arguments = verb.arguments(plants_csv, *more, model="tests.contract.models:Signing")
    alone = cli("", *arguments, "--jobs", 1).json
    assert answer(cli("", *arguments, "--cluster", scheduler).json) == answer(alone)
    assert other_processes(tmp_path)


def test_threads_that_share_a_split_give_the_answer_of_one():
    X, y = make_classification(60_000, random_state=0)
    options = {"target": "full-0.01", "splits": 2, "runs": 3, "assurance": None, "random_state": 0}
    one, two = (sureness.measure(LogisticRegression(), X, y, n_jobs=n, **options) for n in (1, 2))
    assert one.path == "logistic" and answer(two) == answer(one)


def test_candidates_tried_side_by_side_give_the_subset_of_one():
    X, y = make_classification(3_500, 6, class_sep=2, random_state=0)
    options = {"target": "full-0.01", "suspects": False, "random_state": 0}
    one, two = (sureness.select(SVC(), X, y, n_jobs=n, **options) for n in (1, 2))
    assert answer(two) == answer(one)
