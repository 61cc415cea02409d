"""Each fast path beside its estimator, on seeded problems where it is most likely to break.

    python -m benchmarks.fast_paths [--problems 200] [--first-seed 0] [--family NAME]

A problem is put to the path as a study would put it: the check on the data first, then sizes that
rise, sizes that fall, and single fits. Each answer's scores are set beside those of the estimator
as given, and of the converged one: the same estimator in float64, with a tight `tol`.
"""

import argparse
import time
import warnings
from collections import defaultdict
from dataclasses import dataclass, field
from unittest.mock import patch

import numpy as np
from sklearn import metrics
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from benchmarks.fast_path_problems import MOST_CELLS, TURNS, make_problem
from sureness._core.metrics import make_metric
from sureness._engine.budget import Budget
from sureness._engine.prefix.check_on_data import path_holds
from sureness._engine.prefix.dense import DenseSplit
from sureness._engine.prefix.model import PathFitter
from sureness._engine.prefix.paths import fast_path
from sureness._engine.scoring import scores_of

SHARES = (0.05, 0.3, 1.0)
TARGET = 0.005
REFIT = DenseSplit.refit


@dataclass
class Outcome:
    """`own` and `refitted` count answers. The rest are the largest differences of any score."""

    taken: bool = False
    own: int = 0
    refitted: int = 0
    from_converged: float = 0.0
    from_given: float = 0.0
    notes: list = field(default_factory=list)


def score_names(problem):
    if problem.pool.classes is None:
        return ["r2"]
    names = ["accuracy"] + ["roc_auc"] * (len(problem.pool.classes) == 2)
    return names + ["neg_log_loss"] * (problem.family != "SVM")


def reference_scores(model, test, names):
    """Score with scikit-learn's functions alone. A class that the model lacks has no chance."""
    scores = {}
    for name in names:
        if name != "neg_log_loss":
            scores[name] = metrics.get_scorer(name)(model, test.X, test.y)
            continue
        said = model.predict_proba(test.X)
        wide = np.zeros((len(test), len(test.classes)), said.dtype)
        wide[:, model.classes_] = said
        scores[name] = -metrics.log_loss(test.y, wide, labels=test.classes)
    return scores


def converged(given, rows):
    """Return logistic regression at its optimum, in the dtype of the model as given."""
    if not isinstance(given, LogisticRegression):
        return given
    tight = clone(given).set_params(solver="newton-cg", tol=1e-9, max_iter=1_000, warm_start=True)
    tight.coef_, tight.intercept_ = given.coef_.astype(float), given.intercept_.astype(float)
    tight.fit(rows.X.astype(float), rows.y)
    tight.coef_ = tight.coef_.astype(given.coef_.dtype)
    tight.intercept_ = tight.intercept_.astype(given.coef_.dtype)
    return tight


def answers(problem, sizes, scorings):
    """Yield each answer's way and size, its scores, and whether scikit-learn was asked for it."""
    estimator, pool, test = problem.estimator, problem.pool, problem.test
    confident = any(metric.needs_model for metric in scorings.values())
    scorer = fast_path(estimator, pool, test, confident)
    for way, order in (("rising", sizes), ("falling", sizes[::-1])) if scorer else ():
        prefixes = scorer.follow(np.arange(len(pool)), 0)
        for size in order:
            with patch.object(DenseSplit, "refit", autospec=True, side_effect=REFIT) as refit:
                fits = prefixes.on_test(np.array([size]))
            scores = {name: scores_of(fits, test, metric)[0] for name, metric in scorings.items()}
            yield way, size, scores, refit.called
    fitter = PathFitter(estimator, None, 0, fast=True, confident=confident)
    for size in sizes[1:]:
        with patch.object(DenseSplit, "refit", autospec=True, side_effect=REFIT) as refit:
            fitted = fitter.fit(pool.take(np.arange(size)))
            scores = {name: fitted.score(test, metric) for name, metric in scorings.items()}
        yield "single", size, scores, refit.called or type(fitted.model) is type(estimator)


def compare(problem):
    estimator, pool, test = problem.estimator, problem.pool, problem.test
    scorings = {name: make_metric(name, pool) for name in score_names(problem)}
    if not path_holds(estimator, None, pool, list(scorings.values())[-1], Budget()):
        return Outcome()
    sizes = [max(int(share * len(pool)), 20) for share in SHARES]
    expected, outcome = {}, Outcome(taken=True)
    for size in sizes:
        rows = pool.take(np.arange(size))
        if pool.classes is not None and not 1 < len(set(rows.y)) < size:
            continue
        given = clone(estimator).fit(rows.X, rows.y)
        tight = converged(given, rows)
        as_given = reference_scores(given, test, scorings)
        expected[size] = (
            as_given,
            as_given if tight is given else reference_scores(tight, test, scorings),
        )
    for way, size, scores, refitted in answers(problem, list(expected), scorings):
        outcome.own, outcome.refitted = outcome.own + (not refitted), outcome.refitted + refitted
        for name, score in scores.items():
            as_given, tight = (each[name] for each in expected[size])
            # A size that the path hands over is the estimator's own, converged or not.
            wanted = as_given if refitted else tight
            off, off_given = (
                np.inf if score is None or np.isnan(score) else abs(score - each)
                for each in (wanted, as_given)
            )
            outcome.from_converged = max(outcome.from_converged, off)
            outcome.from_given = max(outcome.from_given, off_given)
            if max(off, off_given) > TARGET:
                outcome.notes.append(
                    f"{way}, {size} rows, {name}: {score}; converged {tight}; given {as_given}"
                )
    return outcome


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problems", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--family", choices=sorted(set(TURNS)))
    parser.add_argument("--most-cells", type=float, default=MOST_CELLS)
    options, found, started = parser.parse_args(), defaultdict(list), time.process_time()
    for seed in range(options.first_seed, options.first_seed + options.problems):
        problem = make_problem(seed, options.most_cells, options.family)
        with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
            outcome = compare(problem)
        found[problem.family].append(outcome)
        if outcome.notes:
            print(f"Seed {seed}, {problem.description}", *outcome.notes[:3], sep="\n  ", flush=True)
    found["All"] = [outcome for outcomes in found.values() for outcome in outcomes]
    print("| Path | Problems | Stepped aside | Sizes handed over | From converged | From given |")
    print("|---|--:|--:|--:|--:|--:|")
    for family, outcomes in found.items():
        handed, own = sum(o.refitted for o in outcomes), sum(o.own for o in outcomes)
        print(
            f"| {family} | {len(outcomes)} | {sum(not o.taken for o in outcomes)} "
            f"| {handed} of {handed + own} | {max(o.from_converged for o in outcomes):.4f} "
            f"| {max(o.from_given for o in outcomes):.4f} |"
        )
    for kind in ("converged", "given"):
        misses = sum(getattr(outcome, f"from_{kind}") > TARGET for outcome in found["All"])
        print(f"Problems with a score more than {TARGET} from the {kind} estimator's: {misses}")
    print(f"{time.process_time() - started:.0f} CPU seconds")


if __name__ == "__main__":
    main()
