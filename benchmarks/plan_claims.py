"""How often is one model's lead over another called real?"""

import argparse
from pathlib import Path

import joblib
import numpy as np
from sklearn.compose import make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import make_pipeline

import sureness

LEAD_PILOTS = 60


def one_lead(handicap, repeat):
    """Compare one model on two sets of columns, which are equally good but for the `handicap`."""
    rng = np.random.default_rng(repeat)
    y = rng.integers(2, size=600)
    X = rng.standard_normal((600, 20)) + np.outer(y, np.repeat([0.8, 0.8 - handicap], 10))
    models = {
        name: make_pipeline(
            make_column_transformer(("passthrough", columns)), LinearDiscriminantAnalysis()
        )
        for name, columns in (("better", slice(10)), ("other", slice(10, 20)))
    }
    result = sureness.compare(models, X, y, target=0.84, plan_only=True, random_state=repeat)
    return result.clear_lead


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, help="a folder that keeps finished pilots")
    kept, parallel = joblib.Memory(parser.parse_args().cache, verbose=0), joblib.Parallel(-1)
    for handicap in (0, 0.1, 0.2):
        leads = parallel(
            joblib.delayed(kept.cache(one_lead))(handicap, n) for n in range(LEAD_PILOTS)
        )
        print(f"With a handicap of {handicap}, a lead is called real in {np.mean(leads):.0%}.")


if __name__ == "__main__":
    main()
