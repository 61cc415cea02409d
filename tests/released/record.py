"""Record what a release does, in `recorded/`. From the root of the repository:

    git worktree add ../release 8edecee
    PYTHONPATH=../release/src python -m tests.released.record

The recordings of a release are never regenerated: this adds entries for new cases, and leaves the
others as they are. A deliberate change of behaviour goes in `changes.py`.
"""

import json
import pickle
import re
import sys
from pathlib import Path

import sureness
from tests.released import (
    command_cases,
    estimator_cases,
    journal_cases,
    library_cases,
    page_cases,
    pickle_cases,
    recordings,
    surface,
)
from tests.released.outputs import of_result, quietly
from tests.released.recordings import RECORDED
from tests.released.terminal import beside_messy_csv, succeed

COMMANDS = ("sureness", "measure", "select", "forecast", "estimate", "evolve", "blocks", "report")


def add(recording, names, output):
    entries = recordings.read(recording) if (RECORDED / f"{recording}.json").exists() else {}
    new = {name: output(name) for name in names if name not in entries}
    recordings.write(recording, entries | new)
    print(f"{recording}: added {len(new)}")


def flags(command):
    """Return the command's arguments, and each flag with a placeholder for each of its values."""
    text = succeed(f"{command.removeprefix('sureness')} --help").out
    found = {}
    for line in re.findall(r"^  (-.*?)(?:  |$)", text, re.MULTILINE):
        names = re.findall(r"(?:^| )(--?[a-z][a-z-]*)", line)
        found |= dict.fromkeys(names, line.rpartition(names[-1])[2].split())
    usage = text.splitlines()[0].partition("[OPTIONS]")[2]
    return {"arguments": re.findall("[A-Z]+", usage), "flags": found}


def pickled(name):
    made = pickle_cases.make(name)
    (RECORDED / "pickles" / f"{name}.pickle").write_bytes(pickle.dumps(made, protocol=5))
    return pickle_cases.output(name, made)


def journalled(name):
    """Store a journal without the later half of its runs, and return the whole study's result."""
    with beside_messy_csv():
        result = journal_cases.CASES[name](resume=False)
        lines = journal_cases.JOURNAL.read_bytes().splitlines(keepends=True)
    runs = [line for line in lines if json.loads(line)[0].get("run")]
    undone = runs[len(runs) // 2 :]
    kept = [line for line in lines if line not in undone]
    if name in journal_cases.TORN:
        kept.append(undone[0][: len(undone[0]) // 2])
    (RECORDED / "journals" / f"{name}.jsonl").write_bytes(b"".join(kept))
    return {"python": list(sys.version_info[:2]), "result": of_result(result)}


def main():
    if Path(sureness.__file__).resolve().is_relative_to(RECORDED.resolve().parents[2]):
        sys.exit("This is the working copy of sureness. Put a release on PYTHONPATH.")
    for folder in ("pickles", "journals"):
        (RECORDED / folder).mkdir(parents=True, exist_ok=True)
    add("names", surface.MODULES, surface.of_module)
    add("flags", COMMANDS, flags)
    add("kinds", library_cases.EXAMPLES, surface.of_kind)
    add("folders", surface.FOLDERS, surface.of_folder)
    add("library", library_cases.CASES, lambda name: of_result(quietly(library_cases.CASES[name])))
    add("estimators", estimator_cases.CASES, estimator_cases.output)
    add("json", command_cases.CASES, command_cases.json_output)
    add("printed", command_cases.CASES | command_cases.REFUSED, command_cases.printed_output)
    add("pages", page_cases.CASES, page_cases.output)
    add("pickles", pickle_cases.CASES, pickled)
    add("journals", journal_cases.CASES, journalled)


if __name__ == "__main__":
    main()
