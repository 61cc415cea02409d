"""The time and memory of one batch of `suggest` on many rows, each case in a process of its own."""

import multiprocessing
import resource
import time

import numpy as np
from sklearn.linear_model import LogisticRegression

import sureness

SHAPES = ((100_000, 384), (1_000_000, 20))
CLASSES = 10


def one_batch(rows, columns, labels):
    rng = np.random.default_rng(0)
    truth = rng.integers(CLASSES, size=rows)
    X = rng.standard_normal((rows, columns))
    X[:, :CLASSES] += 2 * np.eye(CLASSES)[truth]
    y, start = np.where(np.arange(rows) < labels, truth, np.nan), time.perf_counter()
    sureness.suggest(LogisticRegression(), X, y, size=200, audit_rows=range(labels // 5))
    seconds, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(f"{rows:,} x {columns}, {labels:,} labels: {seconds:.1f} s, {peak / 2**20:.2f} GB")


if __name__ == "__main__":
    for shape in SHAPES:
        for labels in (0, 200, 2_000):
            process = multiprocessing.Process(target=one_batch, args=(*shape, labels))
            process.start()
            process.join()
