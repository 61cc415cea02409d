"""What the first use of each fast path costs: a small command with an empty cache, then again.

python -m benchmarks.speed_compile
"""

import os
import subprocess
import sys
from tempfile import TemporaryDirectory

from benchmarks.release import released_environment

# The two SVMs share their kernels, as do ridge and least squares.
MODELS = {
    "lda": "iris",
    "knn": "digits",
    "logistic": "wine",
    "naive-bayes": "iris",
    "ridge": "diabetes",
    "svm": "iris",
}


def compiling(model, environment):
    """Return how many more CPU seconds the command takes with an empty cache than a full one."""
    command = [sys.executable, "-m", "sureness", "measure", MODELS[model], "--model", model]
    command += ["--splits", "2", "--runs", "2"]
    seconds = []
    with TemporaryDirectory() as cache:
        for _ in range(3):
            before = sum(os.times()[2:4])
            subprocess.run(
                command,
                env=environment | {"NUMBA_CACHE_DIR": cache},
                capture_output=True,
                check=True,
            )
            seconds.append(sum(os.times()[2:4]) - before)
    return seconds[0] - min(seconds[1:])


def main():
    print("| Model | The release | Today |\n|---|--:|--:|")
    with released_environment() as release:
        compiling("lda", release)  # so that its bytecode is there too
        for model in MODELS:
            cells = (f"{compiling(model, side):.1f} s" for side in (release, os.environ))
            print(f"| {model} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
