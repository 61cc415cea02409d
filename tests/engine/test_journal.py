"""A study that is cut short, in any way, resumes to the result of one that wasn't."""

import errno
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from sklearn.preprocessing import StandardScaler
from sklearn.tree import ExtraTreeClassifier

import sureness
from sureness._engine.journal import Journal
from sureness.criteria import Custom

pytestmark = pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")


class Counting(ExtraTreeClassifier):
    fits = 0
    interrupt_at = None

    def fit(self, X, y, sample_weight=None):
        Counting.fits += 1
        if Counting.fits == Counting.interrupt_at:
            raise KeyboardInterrupt
        return super().fit(X, y, sample_weight)


@pytest.fixture
def study(iris, tmp_path):
    def run(estimator=None, X=iris[0], **options):
        Counting.fits = 0
        usual = {"target": 0.9, "step": 15, "splits": 2, "runs": 3, "curves": True}
        usual |= {"random_state": 0, "journal": tmp_path / "journal", "assurance": None}
        return sureness.measure(estimator or Counting(), X, iris[1], **usual | options)

    return run


def outcome(result):
    answer = result.to_dict() | {"fit_seconds": None}
    return answer, [list(run.subset) for run in result.runs]


def test_ctrl_c_gives_the_finished_runs_and_resumes(study, monkeypatch):
    whole = study(journal=None)
    monkeypatch.setattr(Counting, "interrupt_at", 2 + whole.runs[0].fits + whole.runs[1].fits + 1)
    with pytest.raises(KeyboardInterrupt) as caught:
        study()
    partial = caught.value.result
    assert partial.to_dict()["runs"] == whole.to_dict()["runs"][:2]
    assert str(partial).startswith("Interrupted")
    assert "2 runs on 1 split," in str(partial)
    monkeypatch.undo()
    assert outcome(study(resume=True)) == outcome(whole)
    assert Counting.fits == sum(run.fits for run in whole.runs[2:])


def test_a_journal_cut_anywhere_resumes(study, tmp_path):
    whole, journal = outcome(study()), tmp_path / "journal"
    content = journal.read_bytes()
    cuts = [0, 5, 40, content.index(b"\n"), len(content) - 1]
    for cut in [*cuts, *np.random.default_rng(0).integers(len(content), size=4)]:
        journal.write_bytes(content[:cut])
        assert outcome(study(resume=True)) == whole
        assert outcome(study(resume=True)) == whole
        assert Counting.fits == 0


def test_a_damaged_line_is_done_again(study, tmp_path):
    whole, journal = study(), tmp_path / "journal"
    journal.write_bytes(journal.read_bytes().replace(b'"audit_rows":', b'"audit_rows":1', 1))
    assert outcome(study(resume=True)) == outcome(whole)
    assert Counting.fits == whole.runs[0].fits


def test_a_full_disk_is_explained_and_resumed(study, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        with pytest.raises(sureness.InputError, match=r"No space left.*resume=True"):
            study()
    assert outcome(study(resume=True)) == outcome(study(journal=None))


def test_runs_that_time_cut_short_are_resumed(study):
    study(budget=1e-9)
    assert outcome(study(resume=True)) == outcome(study(journal=None))


def test_an_unseeded_study_resumes_with_its_own_seed(study):
    assert outcome(study(random_state=None)) == outcome(study(random_state=None, resume=True))


def test_other_data_or_settings_are_refused(study, iris, tmp_path):
    study(target=Custom(lambda model, y, guess: (y == guess).mean() > 0.9))
    before = (tmp_path / "journal").read_bytes()
    changed = iris[0].copy()
    changed[77, 2] += 1e-9
    for name, change in {
        "data": {"X": changed},
        "models": {"estimator": Counting(max_depth=2)},
        "preprocessing": {"preprocess": StandardScaler()},
        "splits": {"train_size": 0.6},
        "step": {"step": 16},
        "seed": {"random_state": 1},
        "target": {"target": Custom(lambda model, y, guess: (y == guess).mean() > 0.8)},
    }.items():
        with pytest.raises(sureness.InputError, match=f"study with other .*{name}"):
            study(resume=True, **change)
    assert (tmp_path / "journal").read_bytes() == before


def test_a_second_writer_and_foreign_files_are_refused(study, tmp_path):
    with Journal(tmp_path / "journal", resume=False), pytest.raises(ValueError, match="Another"):
        study(resume=True)
    (tmp_path / "journal").write_text("my notes")
    with pytest.raises(sureness.InputError, match="exists"):
        study()
    with pytest.raises(sureness.InputError, match="no journal"):
        study(resume=True)
    assert (tmp_path / "journal").read_text() == "my notes"


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_real_process_is_stopped_and_resumed(cli, tmp_path, no_page, stop):
    command = "measure iris --model tree --splits 10 --runs 4 --target 0.9 --jobs 1 --json"
    command += " --assurance none"
    journal = tmp_path / "out" / "journal.jsonl"
    process = subprocess.Popen(
        [sys.executable, "-m", "sureness", *command.split(), "--out", journal.parent],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A shell's background jobs ignore Ctrl-C, and their children inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while process.poll() is None and not (journal.exists() and b'"status"' in journal.read_bytes()):
        time.sleep(0.002)
    process.send_signal(stop)
    out, err = process.communicate(timeout=60)
    if stop == signal.SIGINT:
        assert (process.returncode, "Traceback" in err) == (130, False)
        assert '"interrupted": true' in out
    assert "--resume" in cli(command, "--out", journal.parent).err
    resumed = cli(command, "--out", journal.parent, "--resume").json
    assert resumed["runs"] == cli(command, "--curves").json["runs"]
    assert sureness.load(journal.parent).to_dict() == resumed
