"""Do plans at a cut-off hold? Plain scikit-learn scores fresh draws of the planned rows.

Half of the pilots are spoiled: sorted by a column, and with a fifth of the rows repeated.
"""

import joblib
import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import precision_recall_curve, roc_curve

import sureness
from benchmarks.plan_populations import MODELS, population
from studies.datasets import argument_parser

# A population, a model and the rows of a pilot.
SETTINGS = [("2% positives", "logistic", 4_000), ("Adult", "LDA", 800), ("Electricity", "LDA", 500)]
PILOTS, FRESH_DRAWS, TEST_ROWS, MOST_ROWS = 12, 8, 30_000, 15_000
# A target lies this far under what the population allows.
SLACK = 0.05


def _recall(y, scores):
    false, true, _ = roc_curve(y, scores)
    return true[false <= 0.05][-1]


def _precision(y, scores):
    precision, recall, _ = precision_recall_curve(y, scores)
    return precision[recall >= 0.8][-1]


SCORES = {"recall@specificity=0.95": _recall, "precision@recall=0.8": _precision}


def one_pilot(setting, folder, budget, seed):
    (name, model, rows), rng = setting, np.random.default_rng(seed)
    X, y, _ = population(name, folder)
    y = (y == np.unique(y)[-1]).astype(int)

    def scores_of(train):
        """Return other rows' labels and scores."""
        test = rng.permutation(np.setdiff1d(range(len(y)), train))[:TEST_ROWS]
        if not 0 < y[train].sum() < len(train):
            return y[test], np.zeros(len(test))
        return y[test], clone(MODELS[model]).fit(X[train], y[train]).predict_proba(X[test])[:, 1]

    def held(plan, meets):
        if plan is None or plan.rows is None:
            return np.nan
        draws = (rng.choice(len(y), min(plan.rows, MOST_ROWS), False) for _ in range(FRESH_DRAWS))
        return np.mean([meets(*scores_of(train)) for train in draws])

    def measured(**options):
        shown = pilot
        if seed % 2:
            shown = np.append(pilot, pilot[: rows // 5])
            shown = shown[X[shown, 0].argsort()]
        options |= {"plan_only": True, "random_state": seed, "progress": False, "budget": budget}
        return sureness.measure(MODELS[model], X[shown], y[shown], **options).plan

    pilot, lines = rng.choice(len(y), rows, replace=False), []
    best, (truth, own) = scores_of(rng.choice(len(y), MOST_ROWS, False)), scores_of(pilot)
    for scoring, score in SCORES.items():
        target = score(*best) - SLACK
        plan = measured(scoring=scoring, target=target)
        flagged = own >= (plan.cutoff or np.nan)
        rate = 1 - flagged[truth == 0].mean() if score is _recall else flagged[truth == 1].mean()
        line = {"kind": scoring, "fixed rate": rate if plan.cutoff else np.nan}
        line["bias"] = (plan.full_score or np.nan) - score(truth, own)
        lines.append(line | {"held": held(plan, lambda *new, s=score, t=target: s(*new) >= t)})
    least = _recall(*best) - SLACK
    plan = measured(target=f"recall(1)>={least:.4f} & recall(0)>=0.93")

    def meets(truth, scores):
        flagged = scores >= np.quantile(scores, 1 - plan.flagged_share)
        return flagged[truth == 1].mean() >= least and flagged[truth == 0].mean() <= 0.07

    line = {"kind": "another cut-off", "offered": plan.at_cutoff is not None}
    lines.append(line | {"held": held(plan.at_cutoff, meets)})
    return [{"setting": name, **line} for line in lines]


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--budget", help="such as 12fits, for plans that climb")
    options = parser.parse_args()
    pilots = joblib.Parallel(options.jobs)(
        joblib.delayed(one_pilot)(setting, options.data, options.budget, seed)
        for setting in SETTINGS
        for seed in range(PILOTS)
    )
    lines = pd.DataFrame([line for lines in pilots for line in lines]).astype({"offered": float})
    lines = pd.concat([lines, lines.assign(setting="~ all")]).groupby(["kind", "setting"])
    print(lines.mean().assign(plans=lines["held"].count()).round(3).to_string())


if __name__ == "__main__":
    main()
