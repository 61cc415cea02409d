"""A study that the release left half done is finished, and none of its work is done again."""

import json
import shutil
import sys

import pytest

from tests.released.comparing import assert_holds
from tests.released.data import MESSY_CSV
from tests.released.journal_cases import CASES, HOLD_BYTECODE, JOURNAL
from tests.released.outputs import of_result
from tests.released.recordings import RECORDED, read


@pytest.mark.parametrize("name", read("journals"))
def test_a_journal_resumes(name, tmp_path, monkeypatch):
    then = read("journals")[name]
    if name in HOLD_BYTECODE and list(sys.version_info[:2]) != then["python"]:
        pytest.skip("The journal holds a digest of another Python's bytecode.")
    stored = RECORDED / "journals" / f"{name}.jsonl"
    monkeypatch.chdir(tmp_path)
    JOURNAL.parent.mkdir()
    shutil.copy(stored, JOURNAL)
    shutil.copy(MESSY_CSV, tmp_path)

    result = CASES[name](resume=True)

    assert_holds(of_result(result), then["result"], f"journals/{name}")
    models = result.models if result.kind == "comparison" else [result]
    # The first line is the header, and what follows the last newline is empty or torn.
    entries = [json.loads(line)[0] for line in stored.read_bytes().split(b"\n")[1:-1]]
    assert 0 < sum(bool(entry.get("run")) for entry in entries) < sum(len(m.runs) for m in models)
    for entry in entries:
        model = models[entry["model"]]
        # Only what was read back, not done again, took exactly the same time.
        if run := entry.get("run"):
            times = {(now.split, now.number): now.seconds for now in model.runs}
            assert times[run["split"], run["number"]] == run["seconds"]
        else:
            assert model.splits[entry["split"]["number"]].seconds == entry["split"]["seconds"]
