"""Does the advice buy the right source, where sources have different prices?

A buyer follows `parts_to_buy`, or buys the mix where that is empty. Their money is set beside the
cheapest fixed choice of sources, which plain scikit-learn finds by trying them all. Pilots are
sorted by source, and a tenth of their rows are repeated.
"""

import itertools
import warnings

import joblib
import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.linear_model import RidgeClassifier

import sureness
from benchmarks.plan_populations import MODELS, population
from studies import datasets

PRICES = {"dear": 10.0, "fair": 1.5, "cheap": 0.25}
TEST_ROWS, TRUTH_ROWS, MOST_ROWS, MOST_PURCHASES = 800, 4_000, 20_000, 8
# The target is what the weakest source scores with this many times the pilot.
TIMES_THE_PILOT = 6

# Each source's kind and share of a pilot. "apart" has columns of its own, "blind" lacks half of the
# columns, and "wrong" has labels at random, "noisy" a third. A test set lacks those three.
SOURCES = {
    "alike": {"dear": ("usual", 0.3), "cheap": ("usual", 0.7)},
    "alike, few cheap": {"dear": ("usual", 0.8), "cheap": ("usual", 0.2)},
    "alike, untested": {"dear": ("usual", 0.45), "cheap": ("untested", 0.55)},
    "dear is apart": {"dear": ("apart", 0.25), "cheap": ("usual", 0.75)},
    "cheap is blind": {"dear": ("usual", 0.15), "cheap": ("blind", 0.85)},
    "cheap is apart": {"dear": ("usual", 0.15), "fair": ("usual", 0.25), "cheap": ("apart", 0.6)},
    "cheap is noisy": {"dear": ("usual", 0.4), "fair": ("usual", 0.4), "cheap": ("noisy", 0.2)},
    "cheap is wrong": {"dear": ("usual", 0.4), "fair": ("usual", 0.45), "cheap": ("wrong", 0.15)},
}
# A population, a model and a pilot's rows.
TUNING = [
    ("halves", RidgeClassifier(), 220),
    ("linear", MODELS["ridge"], 140),
    ("two blobs", MODELS["tree"], 400),
]
REPORTED = [
    ("MNIST", MODELS["LDA"], 400),
    ("MNIST", MODELS["5-NN"], 400),
    ("Skewed", MODELS["ridge"], 200),
]


class Market:
    """Sells each source's rows in one order. Others of its rows are the test set, and the truth."""

    def __init__(self, setting, sources, folder, seed):
        name, self.model, rows = setting
        X, y, _ = population(name, folder)
        rng, self.kinds = np.random.default_rng(seed), {s: k for s, (k, _) in sources.items()}
        self.pilot = {s: round(rows * share) for s, (_, share) in sources.items()}
        self.judged = [s for s, kind in self.kinds.items() if kind in ("usual", "apart")]
        self._rows = {}
        for source, own in zip(
            sources, np.array_split(rng.permutation(len(y)), len(sources)), strict=True
        ):
            kind, values = self.kinds[source], X[own].copy()
            values[:, X.shape[1] // 2 :] *= kind != "blind"
            if "apart" in self.kinds.values():
                values = np.hstack([values * (kind != "apart"), values * (kind == "apart")])
            is_random = rng.random(len(own)) < {"wrong": 1, "noisy": 1 / 3}.get(kind, 0)
            self._rows[source] = values, np.where(is_random, rng.permutation(y[own]), y[own])

    def table(self, rows):
        parts = [(self._rows[s][0][at], self._rows[s][1][at]) for s, at in rows.items()]
        names = np.repeat(list(rows), [len(y) for _, y in parts])
        return *map(np.concatenate, zip(*parts, strict=True)), names

    def weakest(self, counts):
        X, y, _ = self.table({s: slice(n) for s, n in counts.items()})
        model, truth = clone(self.model).fit(X, y), slice(-TRUTH_ROWS, None)
        return min(model.score(*self.table({s: truth})[:2]) for s in self.judged)

    def cost(self, counts):
        return sum(PRICES[s] * max(n - self.pilot[s], 0) for s, n in counts.items())

    def cost_of_growing(self, bought, target, dropped=()):
        """Return the money that it takes if only these sources grow."""
        for times in 1.25 ** np.arange(32):
            counts = {s: round(n * times ** (s in bought)) for s, n in self.pilot.items()}
            counts = {s: n for s, n in counts.items() if s not in dropped}
            if sum(counts.values()) > MOST_ROWS:
                break
            if self.weakest(counts) >= target:
                return self.cost(counts)
        return np.inf

    def plan(self, counts, target, has_test, seed):
        X, y, by = self.table({s: np.r_[:n, : n // 10] for s, n in counts.items()})
        options = {"target": target, "plan_only": True, "random_state": seed, "progress": False}
        if has_test:
            tested = slice(-TRUTH_ROWS - TEST_ROWS, -TRUTH_ROWS)
            *test, test_by = self.table(dict.fromkeys(self.judged, tested))
            by, options["test"] = (by, test_by), tuple(test)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", sureness.SurenessWarning)
            price = {s: PRICES[s] for s in counts}
            return sureness.measure(self.model, X, y, by=by, price=price, **options).plan


def truth(setting, kind, folder, seed):
    """Return the target, the money that the mix takes, and the least that any sources take."""
    market = Market(setting, SOURCES[kind], folder, seed)
    wrong = [s for s, each in market.kinds.items() if each in ("wrong", "noisy")]
    sound = [s for s in market.pilot if s not in wrong]
    target = market.weakest({s: TIMES_THE_PILOT * market.pilot[s] for s in sound})
    choices = (c for n in range(len(sound)) for c in itertools.combinations(sound, n + 1))
    costs = [market.cost_of_growing(choice, target, wrong) for choice in choices]
    return target, costs[-1], min(costs)


def buyer(setting, kind, has_test, folder, seed, find_truth, by_part=True):
    """With a test set, buy until the model is good enough. Without, until that is proven.

    A proof's price is known only by buying it, so a second buyer then takes the mix.
    """
    market = Market(setting, SOURCES[kind], folder, seed)
    (target, mix, least), counts = find_truth(setting, kind, folder, seed), dict(market.pilot)
    if not has_test:  # a proof needs a lead
        target -= (target - market.weakest(counts)) / 4
    end, steps, spent = "still open", [], 0.0
    while len(steps) < MOST_PURCHASES and sum(counts.values()) <= MOST_ROWS:
        plan = market.plan(counts, target, has_test, seed)
        order = plan.parts_to_buy if by_part else {}
        if plan.next_rows and not order:
            order = {
                s: round(n * (plan.next_rows / plan.rows_at_hand - 1)) for s, n in counts.items()
            }
        doubted = [part.name for part in plan.parts if part.hurts or part.doubtful]
        if doubted and market.kinds[doubted[0]] in (
            "wrong",
            "noisy",
        ):  # the buyer checks, and agrees
            order, _ = {doubted[0]: 0}, counts.pop(doubted[0])
        if not order:
            end = plan.reason or plan.verdict
            break
        steps.append(order)
        spent += sum(PRICES[s] * n for s, n in order.items())
        counts = {s: n + order.get(s, 0) for s, n in counts.items()}
        if has_test and market.weakest(counts) >= target:
            end = "enough"
            break
    if by_part and not has_test:
        mix, least = buyer(setting, kind, False, folder, seed, find_truth, False)["spent"], np.nan
    return {
        "setting": f"{setting[0]}, {type(setting[1]).__name__}",
        "sources": kind,
        "has test": has_test,
        "end": end,
        "reached": end == "enough" and market.weakest(counts) >= target,
        "gave up": end == "unlikely",
        "purchases": len(steps),
        "spent": spent,
        "over least": spent / np.maximum(least, 1),
        "over mix": spent / max(mix, 1),
        "steps": steps,
    }


def main():
    parser = datasets.argument_parser(__doc__)
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--test-only", action="store_true", help="always with a test set")
    parser.add_argument("--buyers", type=int, default=4)
    parser.add_argument("--cache", help="a folder that keeps the truth")
    parser.add_argument("--steps", action="store_true", help="list every buyer's orders")
    options = parser.parse_args()
    find_truth = joblib.Memory(options.cache, verbose=0).cache(truth)
    lines = joblib.Parallel(-1)(
        joblib.delayed(buyer)(setting, kind, has_test, options.data, seed, find_truth)
        for has_test in (True, False)[: 2 - options.test_only]
        for setting in (TUNING if options.tuning else REPORTED)
        for kind in (SOURCES if has_test else ("alike", "dear is apart"))
        for seed in range(options.buyers)
    )
    buyers = pd.DataFrame(lines)
    if options.steps:
        for line in lines:
            print(*(round(v, 2) if isinstance(v, float) else v for v in line.values()), sep=" | ")
    figures = dict.fromkeys(("reached", "gave up"), "sum")
    figures |= dict.fromkeys(("purchases", "over least", "over mix"), "median")
    for by in (["has test", "sources"], ["has test", "setting"], ["has test"]):
        groups = buyers.groupby(by)
        table = groups.agg(figures).assign(buyers=groups.size())
        print(table.assign(worst=groups["over least"].max()).round(2).to_string(), end="\n\n")


if __name__ == "__main__":
    main()
