"""The time and memory of a round of `verify` on a million predictions, each in a new process."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.verify_sets import population

ROWS = 1_000_000
FLAGS = "--prediction machine --confidence confidence --width 0.005 --size 1000"
IN_PYTHON = """
import pandas as pd, sureness
frame = pd.read_parquet("labelled.parquet")
said = {"predictions": frame["machine"], "confidence": frame["confidence"]}
campaign = sureness.Campaign(goal="score", width=0.005, **said)
rows = campaign.ask(1000)
campaign.tell(rows, frame["label"][rows]), campaign.result(), campaign.ask(1000)
"""


def measure(name, folder, *arguments):
    started = time.perf_counter()
    child = subprocess.Popen([sys.executable, *arguments], cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0
    print(f"{name:36} {time.perf_counter() - started:5.1f} s {usage.ru_maxrss / 1024:6.0f} MB")


def write_files(folder):
    frame = population("80% right", None).sample(ROWS, replace=True, random_state=0)
    names = np.array(["billing", "bug", "feature", "thanks"])
    frame = frame.assign(label=names[frame["label"]], machine=names[frame["machine"]]).round(4)
    frame = frame.assign(ticket=np.char.add("T", np.arange(ROWS).astype(str)))
    frame.to_parquet(folder / "labelled.parquet", index=False)
    frame.to_csv(folder / "labelled.csv", index=False)
    frame.drop(columns="label").to_csv(folder / "tagged.csv", index=False)


def main():
    with tempfile.TemporaryDirectory() as name:
        folder, command = Path(name), ["-m", "sureness", "verify"]
        # In a process of its own, since a child's peak memory starts at its parent's.
        write = f"from benchmarks.verify_speed import *; write_files(Path({name!r}))"
        subprocess.run([sys.executable, "-c", write], check=True)
        measure("Campaign, two rounds", folder, "-c", IN_PYTHON)
        truth = pd.read_parquet(folder / "labelled.parquet", columns=["label"])["label"]
        for round_ in (1, 2, 3):
            flags = [*FLAGS.split(), "--out", "checking"]
            measure(f"verify --out, round {round_}", folder, *command, "tagged.csv", *flags)
            batch = pd.read_csv(path := folder / "checking" / "to-label.csv")
            batch.assign(label=truth[batch["row"] - 2].to_numpy()).to_csv(path, index=False)
        measure("verify, every row labelled", folder, *command, "labelled.csv", *FLAGS.split()[:-2])


if __name__ == "__main__":
    main()
