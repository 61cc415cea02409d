"""CPU time and peak memory for files that are too large to load, each job in its own process.

python -m benchmarks.large_files FOLDER [--rows 100000000] [--labelling]

FOLDER takes about 5 GB of scratch files while it runs. They are sorted by their label.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

FEATURES, GROUP_ROWS = 10, 1_000_000
SAMPLE = "import sys, sureness; sureness.read_table(sys.argv[1], sample=500_000)"


def row_groups(rows: int) -> Iterator[pa.Table]:
    rng = np.random.default_rng(0)
    for start in range(0, rows, GROUP_ROWS):
        label = np.arange(start, min(start + GROUP_ROWS, rows)) >= rows // 2
        X = (rng.standard_normal((FEATURES, len(label))) + 0.8 * label).round(3).astype(np.float32)
        yield pa.table({f"x{n}": x for n, x in enumerate(X)} | {"label": label.astype(np.int8)})


def partly_labelled(rows: int) -> Iterator[pa.Table]:
    """One row in 10,000 has its label, and each has a prediction."""
    for group in row_groups(rows):
        label = pa.array(group["label"].to_numpy(), mask=np.arange(len(group)) % 10_000 > 0)
        said = (sum(group[f"x{n}"].to_numpy() for n in range(FEATURES)) > 4).astype(np.int8)
        yield group.drop(["label"]).append_column("said", [said]).append_column("label", label)


def write(path: Path, rows: int, groups: Callable[[int], Iterator[pa.Table]] = row_groups) -> None:
    writer = pq.ParquetWriter if path.suffix == ".parquet" else pyarrow.csv.CSVWriter
    with writer(path, next(groups(1)).schema) as file:
        for group in groups(rows):
            file.write_table(group)


def report(job: str, *arguments: object) -> None:
    """Run Python with these arguments. Linux counts peak memory in kB."""
    with subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.PIPE) as child:
        assert child.stdout is not None
        said = child.stdout.read().decode()
        _, status, usage = os.wait4(child.pid, 0)
    seconds, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6
    print(f"{job:45} {seconds:6.1f} s {megabytes:6,.0f} MB{'  FAILED' * bool(status)}", flush=True)
    print(said, file=sys.stderr)


def label(scratch: str, rows: int) -> None:
    write(path := Path(scratch, "unlabelled.parquet"), rows, partly_labelled)
    shared, name = (path, "--target", 0.85, "--sample", 500_000), f"{rows:,} rows of parquet"
    verify = ("verify", *shared, "--prediction", "said", "--out", Path(scratch, "checking"))
    report(f"verify {name}", "-m", "sureness", *verify)
    suggest = ("suggest", *shared, "--drop", "said", "--out", Path(scratch, "labelling"))
    report("  a round of suggest", "-m", "sureness", *suggest, "--model", "logistic")
    path.unlink()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, default=100_000_000)
    parser.add_argument("--labelling", action="store_true", help="only verify and suggest")
    given = parser.parse_args()
    sureness, model = ("-m", "sureness"), ("--model", "logistic", "--jobs", 1)
    with tempfile.TemporaryDirectory(dir=given.folder) as scratch:
        label(scratch, given.rows)
        if given.labelling:
            return
        for suffix, most in ((".parquet", given.rows), (".csv", given.rows // 5)):
            path = Path(scratch, "rows" + suffix)
            for rows in (most // 10, most):
                write(path, rows)
                name = f"{rows:,} rows of {suffix[1:]}, {path.stat().st_size / 1e9:.2f} GB"
                report(f"sample {name}", "-c", SAMPLE, path)
                sample = ("--sample", 500_000) * (rows < most)  # the smaller file would load
                report("  measure", *sureness, "measure", path, *model, "--target", 0.89, *sample)
            if suffix == ".parquet":
                report("  forecast", *sureness, "forecast", path, *model)
        write(pilot := Path(scratch, "pilot.csv"), 500)
        kept, out = Path(scratch, "kept"), Path(scratch, "predictions.csv")
        select = ("select", pilot, *model, "--size", 200, "--strategy", "random", "--out", kept)
        subprocess.run([sys.executable, *map(str, (*sureness, *select))], check=True, stdout=2)
        report("  predict", *sureness, "predict", kept, path, "--out", out)


if __name__ == "__main__":
    main()
