"""Every verb, and how to run it quickly. A new verb joins the suite with one entry in `VERBS`."""

from dataclasses import dataclass
from operator import attrgetter

import pytest
from sklearn.tree import DecisionTreeClassifier

import sureness
from sureness.hyperblocks import HyperblockClassifier

SPLIT = {"X", "test", "groups", "random_state"}
MODEL = SPLIT | {"estimator", "sample_weight", "scoring", "preprocess", "n_jobs", "progress"}
ANY_CONTAINER = {"sparse", "texts"}
# The plan's fits would outnumber all others, so only test_plan.py makes them.
SEARCH = {"target": 0.8, "splits": 2, "runs": 1, "step": 10, "assurance": None}
SEARCH_FLAGS = "--target 0.8 --splits 2 --runs 1 --step 10 --assurance none"
GP = {"population_size": 30, "generations": 3}
GP_FLAGS = "--population-size 30 --generations 3"


@dataclass(frozen=True)
class Verb:
    function: str
    result_class: str
    # `options` in Python and `command` in the terminal ask for the same small study.
    options: dict
    command: str
    # Its arguments, and the containers that not every verb can read.
    takes: set
    # The attribute and value that mark a result cut short by Ctrl-C.
    interrupted: tuple | None = None

    @property
    def name(self):
        return self.function.rpartition(".")[2]

    def __call__(self, X, y, model=None, rival=None, **options):
        """Run on a tree, or on `model`. Where two are compared, the second is `rival` or a twin."""
        arguments = [X, y] if "X" in self.takes else [y]
        if "estimator" in self.takes:
            model = DecisionTreeClassifier() if model is None else model
            pair = {"first": model, "second": model if rival is None else rival}
            arguments.insert(0, pair if "rival" in self.takes else model)
        seed = {"random_state": 0} if "random_state" in self.takes else {}
        return attrgetter(self.function)(sureness)(*arguments, **seed | self.options | options)

    def arguments(self, file, *more, model="tree"):
        """Return the command's words. A second model is the command line's ridge."""
        models = ["--model", model] if "estimator" in self.takes else []
        rival = ["--model", "ridge"] if "rival" in self.takes else []
        return [*self.command.split(), str(file), *models, *rival, *map(str, more)]


VERBS = [
    Verb(
        "measure",
        "MeasureResult",
        SEARCH,
        f"measure {SEARCH_FLAGS}",
        MODEL | ANY_CONTAINER | {"splits", "journal", "cluster"},
        ("interrupted", True),
    ),
    Verb(
        "compare",
        "ComparisonResult",
        SEARCH,
        f"measure {SEARCH_FLAGS}",
        MODEL | ANY_CONTAINER | {"splits", "journal", "cluster", "rival"},
        ("interrupted", True),
    ),
    Verb(
        "forecast",
        "ForecastResult",
        {"splits": 2, "runs": 1, "min_rows": 7},  # without a target, for the same reason
        "forecast --splits 2 --runs 1 --min-rows 7",
        MODEL | ANY_CONTAINER | {"splits", "journal", "cluster"},
        ("interrupted", True),
    ),
    Verb(
        "select",
        "SelectResult",
        {"target": 0.8, "strategy": "medoids", "suspects": False},
        "select --target 0.8 --strategy medoids --no-suspects",
        MODEL | ANY_CONTAINER | {"cluster"},
        ("stopped", "interrupt"),
    ),
    Verb("estimate", "EstimateResult", {}, "estimate", {"task"}),
    Verb(
        "gp.evolve",
        "EvolveResult",
        GP,
        f"evolve {GP_FLAGS}",
        SPLIT | {"task", "scoring", "n_jobs", "progress"},
        ("stopped_by", "interrupt"),
    ),
    Verb(
        "gp.sweep",
        "SweepResult",
        GP | {"cases": [10, 20], "runs": 2},
        f"evolve --sweep 10,20 --runs 2 {GP_FLAGS}",
        {"X", "random_state", "task", "n_jobs", "progress"},
        ("interrupted", True),
    ),
    Verb(
        "hyperblocks.find_blocks",
        "BlocksResult",
        {"estimator": HyperblockClassifier()},
        "blocks --all",
        SPLIT | {"sample_weight"},
    ),
]
BY_NAME = {verb.name: verb for verb in VERBS}


def each_verb(*taking, without=None, where=lambda verb: True):
    """Run a test for each verb that takes all these, but not `without`."""
    verbs = [v for v in VERBS if v.takes >= set(taking) and without not in v.takes and where(v)]
    assert verbs
    return pytest.mark.parametrize("verb", verbs, ids=attrgetter("name"))


def answer(result, *ignored):
    """Return a result or its JSON as data, without timings and the `ignored` keys."""

    def kept(value):
        if isinstance(value, list):
            return [kept(item) for item in value]
        if isinstance(value, dict):
            return {
                key: kept(item)
                for key, item in value.items()
                if not key.endswith("seconds") and key not in ignored
            }
        return round(value, 9) if isinstance(value, float) else value

    return kept(result if isinstance(result, dict) else result.to_dict())


def per_model(result):
    """Return each model's own result."""
    return result.models if result.kind == "comparison" else [result]
