"""When the page doesn't fit on the disk, the result is kept and `report` finishes the folder."""

import json

import pytest

import sureness
from tests.contract import processes
from tests.contract.verbs import VERBS, answer, each_verb

# Runs each command with room for every file but the page, and prints how it ended.
SCRIPT = """
import contextlib, io, json, resource, runpy, sys

resource.setrlimit(resource.RLIMIT_FSIZE, (2_000_000, 2_000_000))
endings = {}
for name, arguments in json.loads(sys.argv[1]).items():
    sys.argv, out, err = ["sureness", *arguments], io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            runpy.run_module("sureness", run_name="__main__")
        except SystemExit as stop:
            endings[name] = stop.code, out.getvalue(), err.getvalue()
print(json.dumps(endings))
"""


@pytest.fixture(scope="module")
def cramped(plants_csv, tmp_path_factory):
    root = tmp_path_factory.mktemp("cramped")
    commands = {v.name: v.arguments(plants_csv, "--json", "--out", root / v.name) for v in VERBS}
    code, out, err = processes.finish(processes.start("-c", SCRIPT, json.dumps(commands)))
    assert code == 0, err
    return {name: (root / name, *ending) for name, ending in json.loads(out).items()}


@each_verb()
def test_report_finishes_the_folder(verb, cramped, cli, usual, tmp_path):
    folder, code, out, err = cramped[verb.name]
    assert code == 2
    assert "report.html" in err
    assert "sureness report" in err
    assert not list(folder.glob("*report.html*"))
    assert answer(sureness.load(folder)) == answer(json.loads(out))
    assert cli("report", folder).code == 0
    assert (folder / "report.html").read_text(encoding="utf-8").rstrip().endswith("</html>")
    tables = {path.name for path in usual(verb).save(tmp_path).iterdir()}
    assert tables <= {path.name for path in folder.iterdir()}
    assert not list(folder.glob("*-2.*"))
