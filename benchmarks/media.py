"""Text and images through the command line: accuracy, time, memory, and how they grow.

It needs `banking77-train.csv` and `-test.csv` (Casanueva and others, 2020, from
github.com/PolyAI-LDN/task-specific-datasets), and `cifar10-sample.tar.gz`: 2,000 of CIFAR-10's test
photos (Krizhevsky, 2009) as JPEG, with a folder for each class.
"""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from studies.datasets import argument_parser

ONE_FIT = "--assurance none --runs 1 --step 1.0 --target 0.5"


def run(title, *words):
    """Print a command's score, its seconds, and the peak memory of it and its workers."""
    command = [
        sys.executable,
        "-m",
        "sureness",
        "measure",
        *" ".join(map(str, words)).split(),
        "--json",
    ]
    with tempfile.TemporaryFile() as output:
        started, peak = time.perf_counter(), 0
        process = psutil.Popen(command, stdout=output, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_full_info().pss for each in family))
            time.sleep(0.2)
        seconds = time.perf_counter() - started
        output.seek(0)
        found = json.load(output)
    score = (found["plan"] or found)["full_score"]
    print(f"| {title} | {score:.3f} | {seconds:.0f} | {peak / 1e6:,.0f} |", flush=True)


def more_texts(train, count, path):
    """Join the halves of two messages of one intent, so that nearly all are new."""
    rng, rows = np.random.default_rng(0), train.sample(count, replace=True, random_state=0)
    others = rows.groupby("category")["text"].transform(lambda texts: rng.permutation(texts))
    texts = [
        f"{a[: len(a) // 2]} {b[len(b) // 2 :]}" for a, b in zip(rows["text"], others, strict=True)
    ]
    rows.assign(text=texts).to_csv(path, index=False)
    return path


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--no-embed", action="store_true", help="leave out the pretrained models")
    options = parser.parse_args()
    if options.data is None:
        parser.error("--data must hold the files that --help names")
    train, test = (options.data / f"banking77-{part}.csv" for part in ("train", "test"))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        os.environ["SURENESS_CACHE"] = str(folder / "cache")
        with tarfile.open(options.data / "cifar10-sample.tar.gz") as archive:
            archive.extractall(folder / "photos", filter="data")
        print("| Work | Accuracy | Seconds | MB |\n|---|--:|--:|--:|")
        run("Banking77, its test file", train, "--test", test, ONE_FIT)
        run("Banking77, `--plan-only`", train, "--plan-only")
        run("CIFAR-10 sample, pixels", folder / "photos", "--splits 5", ONE_FIT)
        for again in () if options.no_embed else ("", ", again"):
            run(f"Banking77, `--embed auto`{again}", train, "--test", test, "--embed auto", ONE_FIT)
            run(
                f"CIFAR-10 sample, `--embed auto`{again}",
                folder / "photos",
                "--embed auto --splits 5",
                ONE_FIT,
            )
        quick = "--model naive-bayes --splits 1", ONE_FIT
        for count in (10_000, 100_000):
            run(
                f"{count:,} texts",
                more_texts(pd.read_csv(train), count, folder / "more.csv"),
                *quick,
            )
        run("2,000 images", folder / "photos", *quick)
        for label in list((folder / "photos").glob("*/*/")):
            for copy in range(10):
                shutil.copytree(label, folder / "more" / label.name / str(copy))
        run("20,000 images", folder / "more", *quick)


if __name__ == "__main__":
    main()
