"""Time and memory of `measure` at 100,000 and 1,000,000 rows, and the time of `--help`.

Each study runs in a process of its own. Peak memory is the largest sampled sum of proportional
set sizes over that process and its workers, so pages that they share count once. Linux only.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
import psutil

FEATURES = 20
SIZES = (100_000, 1_000_000)
# A k-NN's full-pool score compares every test row with every pool row, so its test set is small.
STUDIES = {
    "LDA": "--model lda --jobs 1",
    "LDA, two workers": "--model lda --jobs 2",
    "LDA, removing": "--model lda --jobs 1 --direction remove",
    "naive Bayes": "--model naive-bayes --jobs 1",
    "logistic": "--model logistic --jobs 1",
    "3-NN, 2,000 test rows": "--model knn --jobs 1 --train-size {pool}",
}


def write_table(rows, path):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=rows)
    X = rng.normal(size=(rows, FEATURES)) + 0.6 * y[:, None]
    pd.DataFrame(X).add_prefix("x").assign(label=y).to_parquet(path)


def watched(command, environment=None, most_seconds=np.inf):
    """Return a command's JSON, or None if it was stopped, its wall seconds and its peak bytes."""
    with tempfile.TemporaryFile() as output:
        started, peak = time.perf_counter(), 0
        process = psutil.Popen(command, stdout=output, stderr=subprocess.DEVNULL, env=environment)
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_full_info().pss for member in family))
                if (seconds := time.perf_counter() - started) > most_seconds:
                    for member in family:
                        member.kill()
                    return None, seconds, peak
            time.sleep(0.02)
        seconds = time.perf_counter() - started
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        output.seek(0)
        return json.load(output), seconds, peak


def studies(folder, only):
    print("| Study | Rows | Fits | In fits | In all | Peak memory | 3 x data + 500 MB |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for rows in SIZES:
        write_table(rows, folder / f"{rows}.parquet")
    for name, flags in STUDIES.items():
        for rows in SIZES if only in name else ():
            result, seconds, peak = watched(
                [
                    *(sys.executable, "-m", "sureness", "measure", folder / f"{rows}.parquet"),
                    *("--splits", "4", "--runs", "3", "--target", "full-0.01", "--json"),
                    *("--assurance", "none"),
                    *flags.format(pool=rows - 2_000).split(),
                ]
            )
            print(
                f"| {name} | {rows:,} | {result['fits']:,} | {result['fit_seconds']:.1f} s "
                f"| {seconds:.1f} s | {peak / 1e6:,.0f} MB "
                f"| {3 * rows * FEATURES * 8 / 1e6 + 500:,.0f} MB |",
                flush=True,
            )


def start_up():
    def seconds(*command):
        started = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - started

    script = Path(sys.executable).with_name("sureness")
    pairs = [
        (seconds(script, "--help"), seconds(sys.executable, "-c", "import sklearn.svm"))
        for _ in range(9)
    ]
    ours, theirs = map(median, zip(*pairs, strict=True))
    print(f"\n--help: {ours:.2f} s; import sklearn.svm: {theirs:.2f} s; {ours / theirs:.0%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="Run the studies whose names hold this text.")
    with tempfile.TemporaryDirectory() as scratch:
        studies(Path(scratch), parser.parse_args().only)
    start_up()
