"""Run every verb as installed: from the `wheel` or `git` in a new environment, or else `here`."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
# By the kind of result that each prints.
COMMANDS = {
    "measure": "measure iris --model tree --splits 2 --runs 2 --step 10 --out measured",
    "select": "select iris --model lda --target 0.9",
    "forecast": "forecast iris --model tree --price 1 --spend 100",
    "suggest": "suggest iris --given-at-random",
    "labels": "suggest tagged.csv --prediction gpt --goal labels --target 0.9 --labellers a,b "
    "--out delivery",
    "verify": "verify tagged.csv --prediction gpt --target 0.6 --tool label-studio --out checking",
    "estimate": "estimate diabetes",
    "evolve": "evolve diabetes --population-size 50 --generations 3",
    "blocks": "blocks iris --out rules",
    "predict": "predict rules iris",
}
TAGGED = "size,gpt,label\n" + "".join(f"{row * 37 % 101},{'ab'[row % 2]},\n" for row in range(100))


def new_environment(source, folder):
    if source == "wheel":
        build = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir"]
        subprocess.run([*build, folder, CHECKOUT], check=True)
        (requirement,) = folder.glob("sureness-*.whl")
    else:
        requirement = f"git+{CHECKOUT.as_uri()}"
    venv.create(folder / "env")
    python = folder / "env" / "bin" / "python"
    # The Makefile names the installer, which is pip or uv.
    there = os.environ | dict.fromkeys(("PIP_PYTHON", "UV_PYTHON"), str(python))
    subprocess.run([*shlex.split(os.environ["INSTALL"]), requirement], env=there, check=True)
    return python


def run_every_verb(python, folder):
    def sureness(*arguments):
        command = [python.with_name("sureness"), *arguments]
        return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE).stdout

    (folder / "tagged.csv").write_text(TAGGED)
    for kind, command in COMMANDS.items():
        printed = json.loads(sureness(*command.split(), "--json"))["kind"]
        assert printed == kind, f"{command} printed a result of the kind {printed}"
    assert b"Which ones?" in sureness("--help") and b"Everyday" in sureness("measure", "--help")
    page = folder / "measured" / "report.html"
    page.unlink()
    sureness("report", "measured")
    assert "Plotly" in page.read_text(encoding="utf-8"), "the report has no figures"
    print("Every verb runs as installed.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        source, folder = sys.argv[1], Path(scratch)
        python = Path(sys.executable) if source == "here" else new_environment(source, folder)
        run_every_verb(python, folder)
