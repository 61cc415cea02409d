"""How quickly a file past each limit is refused, in a process with capped memory and CPU time.

python -m benchmarks.limits
"""

import gzip
import json
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq

MEMORY_CAP = 2 * 2**30
SECONDS_CAP = 60

CAPPED_READER = f"""
import json, resource, sys, time
from sureness import InputError
from sureness._io.reading import read_table

resource.setrlimit(resource.RLIMIT_DATA, ({MEMORY_CAP}, {MEMORY_CAP}))
resource.setrlimit(resource.RLIMIT_CPU, ({SECONDS_CAP}, {SECONDS_CAP}))
for path in sys.argv[1:]:
    start = time.process_time()
    try:
        read_table(path)
        message = "read"
    except InputError as error:
        message = str(error)
    print(json.dumps([message, time.process_time() - start]))
"""


def large_file(path):
    with path.open("wb") as file:
        file.truncate(1_000_000_001)


def large_gzip(path):
    path.write_bytes(gzip.compress(b"1,2\n" * 2_500_000) * 2000)


def large_zip(path):
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("data.csv", "w") as member,
    ):
        for _ in range(101):
            member.write(b"1,2\n" * 2_500_000)


def repeated_text(path):
    notes = pa.DictionaryArray.from_arrays(np.zeros(100_000, np.int32), ["x" * 100_000])
    pq.write_table(pa.table({"note": notes, "y": np.ones(100_000)}), path, store_schema=False)


def many_rows(path):
    path.write_bytes(gzip.compress(b"1,2\n" * 1_000_000) * 51)


def many_columns(path):
    path.write_text(("1," * 100_000 + "1\n") * 3)


def many_cells(path):
    attributes = "".join(f"@attribute a{place} numeric\n" for place in range(10_000))
    path.write_text(f"@relation r\n{attributes}@data\n" + "{0 1}\n" * 51_000)


def far_cell(path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "x"
    book.save(path)


def wide_array(path):
    with path.open("wb") as file:
        np.savez_compressed(file, X=np.zeros((2, 1_000_001), np.uint8), y=[0, 1])


def many_categories(path):
    path.write_text("town,y\n" + "".join(f"t{i},{i % 2}\n" for i in range(100_001)) * 2)


def many_classes(path):
    path.write_text("x,y\n" + "".join(f"{i},c{i}\n" for i in range(2001)) * 2)


# Each file, how to write it, and what its refusal must name.
CASES = {
    "a file of 1 GB and a byte": (large_file, "limit of 1,000,000,000 bytes"),
    "gzip that unpacks to 20 GB": (large_gzip, "limit of 1,000,000,000 bytes"),
    "zip that unpacks to 1.01 GB": (large_zip, "limit of 1,000,000,000 bytes"),
    "Parquet with 10 GB of repeated text": (repeated_text, "limit of 1,000,000,000 bytes"),
    "51 million rows": (many_rows, "limit of 50,000,000 rows"),
    "100,001 columns": (many_columns, "limit of 100,000 columns"),
    "sparse ARFF of 510 million cells": (many_cells, "limit of 500,000,000 cells"),
    "a workbook with a cell in XFD1048576": (far_cell, "max 100000000"),
    "NPZ with 1,000,001 numbers a row": (wide_array, "limit of 1,000,000 columns"),
    "100,001 categories": (many_categories, "limit of 100,000 categories"),
    "2,001 classes": (many_classes, "limit of 2,000 classes"),
}


def refusals(names, folder):
    """Return each case's message and CPU seconds."""
    paths = [folder / CASES[name][0].__name__ for name in names]
    for name, path in zip(names, paths, strict=True):
        CASES[name][0](path)
    command = [sys.executable, "-c", CAPPED_READER, *paths]
    lines = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    return dict(zip(names, map(json.loads, lines.splitlines()), strict=True))


def main():
    with tempfile.TemporaryDirectory() as folder:
        outcomes = refusals(list(CASES), Path(folder))
    print("| File | CPU seconds | Message |\n|---|--:|---|")
    for name, (message, seconds) in outcomes.items():
        print(f"| {name} | {seconds:.1f} | {message} |")


if __name__ == "__main__":
    main()
