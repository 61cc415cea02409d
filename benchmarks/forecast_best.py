"""Is the chance of being the best model right? On LCDB's curves, and on real pilots.

The prior is six networks, each fitted without a sixth of the sources. An LCDB set is forecast by
the one network that never saw it. `--fit` tries the ranking's constants on four fifths of the
sources, and the report is on the other fifth.
"""

import re
import time
import warnings
import zlib
from dataclasses import replace
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn import ensemble, linear_model, neighbors, svm, tree
from sklearn.base import clone

import sureness
from benchmarks.forecast_trials import add_cache, scaled, stored_curves
from benchmarks.prior.fitting import FOLDS, is_held_out
from benchmarks.prior.true_curves import LEARNERS, LEFT_OUT, WHERE, source_of
from studies.datasets import argument_parser, mnist121, table
from sureness._core.text import LIKELY
from sureness._curves.extrapolation import paired_scores
from sureness._curves.prior import Prior, shipped_prior
from sureness._curves.shape import ScoresBySize
from sureness._forecast.ranking import RIVALRY, Rivalry, log_losses, winning_shares

LAST_SIZES = (128, 256, 512, 1024, 2048, 4096)
REACH = 10
SAMPLES = 1_000
# How many models, of how many that lead today, and how often for each data set and size.
CONTESTS = ((2, None, 5), (3, None, 4), (5, None, 3), (12, None, 2), (2, 6, 3), (3, 6, 3))
BINS = (0, 0.5, 0.6, 0.7, 0.8, 0.9, 1)
PILOT_ROWS, PILOTS = (150, 400), 6
TRUE_FITS = 6


class Case(NamedTuple):
    """Several models' curves of one data set, and their true scores with `rows`."""

    source: str
    models: list[ScoresBySize]
    error_correlation: np.ndarray
    rows: int
    truths: np.ndarray
    prior: Prior


def lcdb_cases(folder, held_out):
    if folder is None or not (folder / "lcdb.npz").exists():
        raise SystemExit(WHERE)
    with np.load(folder / "lcdb.npz") as file:
        scores, sizes = 1 - file["error"][:, :, 0].astype(float), file["sizes"]
        learners, names = file["learners"].tolist(), file["names"].tolist()
    families = {
        place: family
        for place, learner in enumerate(learners)
        for family, pattern in LEARNERS.items()
        if re.fullmatch(pattern.replace(" ", "|"), learner)
    }
    for name, of_set in zip(names, scores, strict=True):
        if re.match(LEFT_OUT, name) or is_held_out(source := source_of(name)) != held_out:
            continue
        for last in LAST_SIZES:
            models, truths, end = [], [], sizes.searchsorted(last)
            for place, family in families.items():
                training, _, test = of_set[place].T
                known = np.isfinite(test + training)
                seen = known & (sizes <= last)
                if not known[end] or seen.sum() < 4 or sizes[known][-1] < REACH * last:
                    continue
                truths.append(np.interp(np.log(REACH * last), np.log(sizes[known]), test[known]))
                models.append(
                    ScoresBySize(
                        sizes=sizes[seen],
                        scores=test[np.newaxis, seen],
                        training_scores=training[seen],
                        guess=of_set[learners.index("DummyClassifier"), end, 2],
                        test_error=None,
                        tested_rows=None,
                        ceiling=1.0,
                        floor=0.0,
                        model_family=family,
                        score_family="accuracy",
                    )
                )
            if len(models) >= 5:
                unit = np.eye(len(models))  # the truth is on the same test rows
                yield Case(source, models, unit, REACH * last, np.array(truths), _unseen(source))


def _unseen(source):
    prior, fold = shipped_prior(), [zlib.crc32(source.encode()) // 5 % FOLDS]
    return replace(prior, first=prior.first[fold], second=prior.second[fold], last=prior.last[fold])


def futures(case, gain_correlation=RIVALRY.gain_correlation):
    """Any of these models together have the futures that they would have had alone."""
    scores = paired_scores(
        case.models, case.rows, case.error_correlation, gain_correlation, SAMPLES, case.prior
    )
    return log_losses(case.models, scores)


def contest(case, losses, chosen, rivalry=RIVALRY):
    chances, truths = winning_shares(losses[:, chosen], rivalry), case.truths[chosen]
    best, today = chances.argmax(), np.argmax([case.models[i].mean[-1] for i in chosen])
    winners = truths >= truths.max() - 1e-9
    return {
        "source": case.source,
        "chance": chances[best],
        "right": winners[best] / winners.sum(),
        "regret": truths.max() - truths[best],
        "today's regret": truths.max() - truths[today],
        "overtakes": best != today,
        "leader falls": 1 - chances[today],
        "leader fell": 1 - winners[today] / winners.sum(),
        "brier": np.sum((chances - winners / winners.sum()) ** 2),
    }


def lcdb_contests(cases, losses, rivalry=RIVALRY):
    """Random models are often far apart, so today's leaders are tried as well."""
    rng = np.random.default_rng(0)
    for case, own in zip(cases, losses, strict=True):
        order = np.argsort([-curves.mean[-1] for curves in case.models])
        for count, among, repeats in CONTESTS:
            name = f"{count} of today's best {among}" if among else f"{count} at random"
            for _ in range(repeats * (len(order) >= count)):
                chosen = rng.choice(order[:among], count, replace=False)
                yield contest(case, own, chosen, rivalry) | {"models": name}


def fit(cases):
    scores = {}
    for correlation in (0.15, 0.3, 0.45):
        losses = [futures(case, correlation) for case in cases]
        for others in product((1, 1.5, 2), (0, 0.1, 0.15, 0.2)):
            rivalry = Rivalry(correlation, *others)
            scores[rivalry] = np.mean([c["brier"] for c in lcdb_contests(cases, losses, rivalry)])
    for rivalry in sorted(scores, key=scores.get):
        print(f"{scores[rivalry]:.4f}", rivalry)


def populations(folder):
    for name in ("adult", "phoneme", "abalone", "car"):
        X, y = table(name, folder)
        yield name, scaled(X), y if name == "abalone" else pd.factorize(y)[0]
    X, y, _, _ = mnist121(folder)
    yield "mnist", X[:20_000], y[:20_000]
    yield "mnist, odd or even", X[20_000:40_000], y[20_000:40_000] % 2


def rivals(regression):
    if regression:
        return {
            "linear": linear_model.Ridge(),
            "k-NN": neighbors.KNeighborsRegressor(5),
            "svm": svm.SVR(),
            "tree": tree.DecisionTreeRegressor(min_samples_leaf=5),
            "forest": ensemble.RandomForestRegressor(15, max_features="sqrt"),
        }
    return {
        "linear": linear_model.LogisticRegression(max_iter=1000),
        "k-NN": neighbors.KNeighborsClassifier(3),
        "svm": svm.SVC(),
        "tree": tree.DecisionTreeClassifier(min_samples_leaf=3),
        "forest": ensemble.RandomForestClassifier(15),
    }


def pilot_cases(name, X, y, models, size, seeds, splits, cache):
    """The truth is plain scikit-learn, trained and tested on rows drawn afresh."""
    place = cache and cache / f"{name}-{size}"
    truths = _truths(models, X, y, REACH * size, place and place.with_suffix(".npy"))
    for seed in range(seeds):
        seen, folder = (
            np.random.default_rng([size, seed]).permutation(len(y))[:size],
            place and place / str(seed),
        )
        if folder and folder.exists():
            result = sureness.load(folder)
        else:
            options = {"splits": splits, "min_rows": 0.1, "random_state": seed, "progress": False}
            result = sureness.forecast(models, X[seen], y[seen], **options)
            if folder:
                result.save(folder)
        if not result.drifts:
            curves = list(map(stored_curves, result.models, models.values()))
            yield Case(
                name, curves, result.error_correlation, REACH * size, truths, shipped_prior()
            )


def all_pilots(folder, cache):
    for name, X, y in populations(folder):
        for size in (size for size in PILOT_ROWS if REACH * size < 0.9 * len(y)):
            yield from pilot_cases(name, X, y, rivals(name == "abalone"), size, PILOTS, 10, cache)


def crossing_pilots(folder, cache):
    """On Adult, boosting trails with a few hundred rows, and wins with a few thousand."""
    _, X, y = next(populations(folder))
    models = {
        "linear": rivals(False)["linear"],
        "boosting": ensemble.HistGradientBoostingClassifier(),
    }
    return pilot_cases("adult, boosting", X, y, models, 400, 2 * PILOTS, 5, cache)


def _truths(models, X, y, rows, file):
    if file and file.exists():
        return np.load(file)
    scores, repeats = [], TRUE_FITS * (1 if len(y) > 10_000 else 4)
    for seed in range(repeats):
        train, test = np.split(
            np.random.default_rng(seed).permutation(len(y))[: rows + 5_000], [rows]
        )
        np.random.seed(seed)  # for the trees
        scores.append(
            [clone(m).fit(X[train], y[train]).score(X[test], y[test]) for m in models.values()]
        )
    if file:
        file.parent.mkdir(parents=True, exist_ok=True)
        np.save(file, np.mean(scores, axis=0))
    return np.mean(scores, axis=0)


def pilot_contests(cases):
    for case in cases:
        losses = futures(case)
        for count in (2, 3, 5):
            for chosen in combinations(range(len(case.models)), count):
                yield contest(case, losses, list(chosen)) | {"models": str(count)}


def report(title, contests):
    frame = pd.DataFrame(contests)
    print(f"{title}: {len(frame):,} contests of {frame['source'].nunique()} sources. In percent:")
    for by in (pd.cut(frame["chance"], BINS), "models", "overtakes", np.full(len(frame), "all")):
        groups = frame.groupby(by, observed=True)
        means = 100 * groups[["chance", "right", "regret", "today's regret"]].mean()
        print(means.assign(contests=groups.size()).round(2).to_string(), end="\n\n")
    said = frame[frame["overtakes"] & (frame["leader falls"] >= LIKELY)]
    print(
        f"The leader was likely to be overtaken in {len(said)}, at a mean chance of "
        f"{said['leader falls'].mean():.0%}, and was in {said['leader fell'].mean():.0%}."
    )


def time_ratio(folder):
    """Return the CPU time of three equal models over that of one."""
    _, X, y = next(populations(folder))
    model, seconds = rivals(False)["tree"], {}
    for count in (1, 3) * 3:
        started = time.process_time()
        sureness.forecast(dict.fromkeys("abc"[:count], model), X[:400], y[:400], progress=False)
        seconds[count] = min(time.process_time() - started, seconds.get(count, np.inf))
    return seconds[3] / seconds[1]


def main():
    parser = add_cache(argument_parser(__doc__))
    parser.add_argument("--fit", action="store_true", help="try other constants")
    parser.add_argument("--pilots", action="store_true", help="real pilots, in place of LCDB")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    if options.fit:
        fit(list(lcdb_cases(options.data, held_out=False)))
    elif options.pilots:
        report("Pilots", pilot_contests(all_pilots(options.data, options.cache)))
        crossings = pd.DataFrame(pilot_contests(crossing_pilots(options.data, options.cache)))
        print(crossings[["chance", "right", "overtakes"]].round(2))
        print(f"Three models take {time_ratio(options.data):.2f} times as long as one.")
    else:
        cases = list(lcdb_cases(options.data, held_out=True))
        report("LCDB", lcdb_contests(cases, map(futures, cases)))
    print(f"{time.process_time():.0f} CPU-seconds.")


if __name__ == "__main__":
    main()
