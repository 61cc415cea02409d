"""Studies that write a journal. Each runs in the current folder, and resumes if asked."""

from pathlib import Path

from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sureness
from sureness.criteria import Recall, Score
from tests.released.library_cases import (
    CLASSES,
    ENCODER,
    GROUPS,
    KNN,
    MIXED,
    NB,
    TREE,
    WEIGHTS,
    compare,
    few_errors,
    measure,
    share_right,
)
from tests.released.outputs import quietly
from tests.released.terminal import succeed

JOURNAL = Path("out/journal.jsonl")
TORN = {"command-torn"}
# A journal knows a function by its bytecode, so these resume only on the Python that wrote them,
# and the bodies of their functions must stay as they are.
HOLD_BYTECODE = {"function-target", "callable-scorer"}


def command(flags):
    def study(resume):
        succeed(f"measure messy.csv {flags} --splits 2 --runs 2 --out out {'--resume' * resume}")
        return sureness.load("out")

    return study


def call(verb, *arguments, **options):
    return lambda resume: quietly(verb(*arguments, **options, journal=JOURNAL, resume=resume))


CASES = {
    "command": command("--drop id,site --step 8"),
    "command-torn": command("--drop id --groups site --model knn --recall moss=0.7 --step 8"),
    "pipeline": call(
        measure,
        make_pipeline(StandardScaler(), TREE),
        *MIXED,
        target=Score(0.8) & Recall("moss", 0.7),
        preprocess=ENCODER,
    ),
    "compare": call(compare, {"knn": KNN, "tree": TREE}, *CLASSES, target="auto"),
    "groups-weights": call(measure, NB, *CLASSES, groups=GROUPS, sample_weight=WEIGHTS),
    "function-target": call(measure, NB, *CLASSES, target=few_errors),
    "callable-scorer": call(measure, NB, *CLASSES, scoring=share_right),
}
