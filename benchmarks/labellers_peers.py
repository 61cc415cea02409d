"""Replace a file of cases from `labellers.py` by the peers' labels. It runs without sureness."""

import sys
import warnings

import numpy as np
import pandas as pd
from cleanlab.multiannotator import get_label_quality_multiannotator
from crowdkit.aggregation import DawidSkene


def crowdlab(table, chances):
    unwanted = ("return_detailed_quality", "return_annotator_stats", "verbose")
    found = get_label_quality_multiannotator(table, chances, **dict.fromkeys(unwanted, False))
    return found["label_quality"]["consensus_label"].to_numpy(int)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    cases, labels = dict(np.load(sys.argv[1])), {}
    for case in range(len(cases) // 2):
        table = cases[f"table{case}"]
        rows, who = np.nonzero(~np.isnan(table))
        long = pd.DataFrame({"task": rows, "worker": who, "label": table[rows, who].astype(int)})
        labels[f"crowd-kit {case}"] = DawidSkene(20).fit_predict(long).sort_index().to_numpy(int)
        labels[f"CROWDLAB {case}"] = crowdlab(table, cases[f"chances{case}"])
    np.savez(sys.argv[1], **labels)
