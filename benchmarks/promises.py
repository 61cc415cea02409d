"""Are the sentences that promise 9 in 10 true on spoiled pilots, and how often are they given?"""

import argparse
from pathlib import Path

import joblib
import pandas as pd

from benchmarks.promise_truth import VERBS, case_of, outcome
from benchmarks.spoiled_pilots import WAYS


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pilots", type=int, default=40, help="for each verb and way")
    parser.add_argument("--first", type=int, default=0, help="the first pilot's number")
    parser.add_argument("--verbs", nargs="+", default=list(VERBS), choices=VERBS)
    parser.add_argument("--ways", nargs="+", default=list(WAYS), choices=WAYS)
    parser.add_argument("--cache", type=Path, help="a folder that keeps finished pilots")
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    kept = joblib.Memory(options.cache, verbose=0).cache(outcome)
    numbers, by_case = range(options.first, options.first + options.pilots), []
    print("False sentences, and all sentences, as shares of the pilots:")
    for way in options.ways:
        cells = {}
        for verb in options.verbs:
            tasks = (joblib.delayed(kept)(verb, way, n) for n in numbers)
            false = pd.Series(joblib.Parallel(options.jobs)(tasks))
            cells[verb] = f"{verb} {false.sum() / len(false):6.1%} of {false.notna().mean():4.0%}"
            by_case += [(verb, case_of(way, n), f) for n, f in zip(numbers, false, strict=True)]
        print(f"{way:22}", *cells.values(), sep="   ", flush=True)
    print("\nFalse sentences as a share of the sentences, over all ways:")
    frame = pd.DataFrame(by_case, columns=["verb", "case", "false"])
    print(frame.pivot_table("false", "case", "verb").to_string(float_format="{:.1%}".format))


if __name__ == "__main__":
    main()
