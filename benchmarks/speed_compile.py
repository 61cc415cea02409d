"""What the first use of each fast path costs: a small command with an empty cache, then again.

python -m benchmarks.speed_compile
"""

import os
import subprocess
import sys
from tempfile import TemporaryDirectory

# The two SVMs share their kernels, as do ridge and least squares.
MODELS = {"knn": "iris", "lda": "iris", "naive-bayes": "iris", "ridge": "diabetes", "svm": "iris"}


def run(model, cache):
    """Return the command's CPU seconds, and whether it said that it was compiling."""
    before = os.times()
    done = subprocess.run(
        [
            *(sys.executable, "-m", "sureness", "measure", MODELS[model]),
            *("--model", model, "--assurance", "none"),
        ],
        env=os.environ | {"NUMBA_CACHE_DIR": cache},
        capture_output=True,
        text=True,
        check=True,
    )
    after = os.times()
    user, system = (
        after.children_user - before.children_user,
        after.children_system - before.children_system,
    )
    return user + system, "Compiling" in done.stderr


def main():
    print("| Model | First run | Later runs | Compiling | Says so |\n|---|--:|--:|--:|---|")
    for model in MODELS:
        with TemporaryDirectory() as cache:
            (first, said), (later, said_again) = run(model, cache), run(model, cache)
        notice = "the first time" if said and not said_again else "WRONGLY"
        cells = [model, *(f"{seconds:.1f} s" for seconds in (first, later, first - later)), notice]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
