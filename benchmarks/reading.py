"""Reading time beside `pandas.read_csv`, on clean files that this script writes.

python -m benchmarks.reading [--megabytes 100]
"""

import argparse
import re
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from sureness._io.reading import read_table


def numbers(rng, rows, columns=20):
    frame = pd.DataFrame(rng.normal(size=(rows, columns)).round(5)).add_prefix("x")
    return frame.assign(label=rng.choice(["yes", "no"], rows))


def pixels(rng, rows):
    values = rng.integers(0, 256, (rows, 784)) * (rng.random((rows, 784)) < 0.2)
    return pd.DataFrame(values).add_prefix("pixel").assign(label=rng.integers(0, 10, rows))


def census(rng, rows):
    frame = numbers(rng, rows, 3)
    for place, levels in enumerate((2, 5, 7, 9, 14, 16, 40)):
        frame[f"kind{place}"] = rng.choice([f"category-{i}" for i in range(levels)], rows)
    frame["age"] = rng.integers(17, 90, rows)
    frame["hours"] = pd.Series(rng.integers(1, 99, rows), dtype="Int64").mask(frame.x0 > 2)
    return frame


SHAPES = {
    "20 decimals": numbers,
    "784 small integers": pixels,
    "numbers, categories, gaps": census,
    "the same, quoted, UTF-8, CRLF": census,
    "10,000 decimals": lambda rng, rows: numbers(rng, rows, 10_000),
}


def write(path, shape, megabytes):
    """Write a file of about this size, as copies of one block of random rows."""
    rng, make = np.random.default_rng(0), SHAPES[shape]
    row_bytes = len(make(rng, 20).to_csv(index=False, header=False)) / 20
    text = make(rng, int(2.5e6 / row_bytes)).to_csv(index=False, lineterminator="\n")
    if "quoted" in shape:
        text = re.sub(r"category(-\d+)", r'"catégorie\1"', text).replace("\n", "\r\n")
    header, block = text.encode().split(b"\n", 1)
    path.write_bytes(header + b"\n" + block * max(1, round(megabytes * 1e6 / len(block))))


def seconds(read, path):
    start = time.process_time()
    read(path)
    return time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=100)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    cases = [(name, options.megabytes) for name in SHAPES]
    cases += [("20 decimals", options.megabytes * factor) for factor in (0.5, 2)]
    print("| Columns | MB | `pandas.read_csv`, s | sureness, s | Ratio |\n|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "clean.csv"
        for name, megabytes in cases:
            write(path, name, megabytes)
            readers = (pd.read_csv, read_table)
            times = [[seconds(read, path) for read in readers] for _ in range(options.repeats)]
            theirs, ours = np.min(times, axis=0)
            size = path.stat().st_size / 1e6
            print(f"| {name} | {size:.0f} | {theirs:.2f} | {ours:.2f} | {ours / theirs:.2f} |")


if __name__ == "__main__":
    main()
