"""Whole learning curves, from LCDB and of our own, in one form."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sureness._curves.shape import model_family

WHERE = (
    "This needs lcdb.npz in --data: the error rates of LCDB 1.1 (Yan, Mohr and Viering), from "
    "docs/data of github.com/learning-curve-research/LCDB-1.1, as `error[set, learner, (mean, "
    "standard error), size, (train, validation, test)]` with `sizes`, `learners` and `names`."
)
LCDB_SPLITS = 25
# These are the sets of our backtests, or were made from them.
LEFT_OUT = r"electricity|car-evaluation|ada$|gina"
# OpenML has many copies and variants of one source, which must stay on one side of a split.
SOURCES = (
    "fri|ova|mfeat|cpu|delta|colleges|sylva|poker|hepatitis|puma|bank32|fbis|analcatdata_\\w+"
    "|ailerons|elevators|hypothyroid|pc|kr-vs-kp"
)
SAME = {
    "houses": "cal_housing",
    "kdd_ipums_la_97-small": "ipums",
    "ipums_la_98-small": "ipums",
    "ipums_la_99-small": "ipums",
    "sick": "hypothyroid",
    "dis": "hypothyroid",
    "dna": "splice",
    "australian": "credit-approval",
    "madeline": "madelon",
    "sylvine": "covertype",
    "sylva": "covertype",
}
LEARNERS = {
    "linear": "SVM_Linear LogisticRegression RidgeClassifier",
    "kernel": "SVM_Poly SVM_RBF",
    "tree": "Decision.Tree ExtraTree",
    "online": "PassiveAggressive Perceptron SGDClassifier",
    "network": "MLP RealMLP TabNet",
    "discriminant": "LDA",
    "quadratic": "QDA",
    "averages": r"\w+NB NearestCentroid",
    "neighbours": "KNN",
    "forest": "ens.ExtraTrees ens.RandomForest",
    "boosting": "ens.GradientBoosting CatBoost",
}


@dataclass(frozen=True, kw_only=True, eq=False)
class TrueCurve:
    """Losses by size. `as_measured` has the noisy curves whose smoothed mean is `loss`.

    `spread` is that of models trained on different rows, and `row_noise` that of a single test
    row's loss. `ceiling` is the score of no loss.
    """

    source: str
    sizes: np.ndarray
    loss: np.ndarray
    as_measured: np.ndarray
    training: np.ndarray
    guess: np.ndarray
    spread: np.ndarray
    row_noise: np.ndarray
    model_family: str | None
    score_family: str
    ceiling: float = 1.0
    floor: float = 0.0

    def at(self, values, sizes):
        return np.interp(np.log(sizes), np.log(self.sizes), values, right=np.nan)


def source_of(name):
    name = name.lower()
    name = match[0] if (match := re.match(SOURCES, name)) and name != "pcam" else name
    return SAME.get(name, name)


def lcdb_curves(folder):
    if folder is None or not (Path(folder) / "lcdb.npz").exists():
        raise SystemExit(WHERE)
    with np.load(Path(folder) / "lcdb.npz") as file:
        error, sizes, learners, names = (
            file[key] for key in ("error", "sizes", "learners", "names")
        )
    dummy = learners.tolist().index("DummyClassifier")
    for name, of_set in zip(names.tolist(), error.astype(float), strict=True):
        if re.match(LEFT_OUT, name):
            continue
        guesses = of_set[dummy, 0, :, 1:].mean(axis=1)
        guessed = np.isfinite(guesses)
        for learner, (mean, standard_error) in zip(learners.tolist(), of_set, strict=True):
            known = np.isfinite(mean).all(axis=1) & np.isfinite(standard_error).all(axis=1)
            if known.sum() < 17 or not guessed.any():
                continue
            loss = smoothed(sizes[known], mean[known, 1:].mean(axis=1))
            rows = loss * (1 - loss)
            # LCDB tests on a tenth of a set, up to 5,000 rows, which adds to its splits' spread.
            of_test_rows = rows / min(sizes[guessed][-1] / 8, 5_000)
            variance = LCDB_SPLITS * smoothed(sizes[known], standard_error[known, 1] ** 2)
            families = (
                f for f, p in LEARNERS.items() if re.fullmatch(p.replace(" ", "|"), learner)
            )
            yield TrueCurve(
                source=source_of(name),
                sizes=sizes[known],
                loss=loss,
                as_measured=mean[known, 1:].T,
                training=mean[known, 0],
                guess=np.interp(sizes[known], sizes[guessed], guesses[guessed]),
                spread=np.sqrt(np.maximum(variance - of_test_rows, variance / 10)),
                row_noise=np.sqrt(np.abs(rows)),
                model_family=next(families, None),
                score_family="accuracy",
            )


def curves_of_pair(pair):
    """Yield the place of each kind of loss in one of `own_curves`, with its curve or None."""
    for place, kind in enumerate(pair["kinds"]):
        draws = [losses[..., place] for losses in pair["losses"]]
        known = np.array([np.isfinite(each).all() for each in draws])
        noises = [
            pilot["test_error"][place]
            * np.sqrt(pilot["sizes"][-1] / 0.8)
            / _noise_for(kind, max(pilot["losses"][:, -1, 0, place].mean(), 1e-3))
            for pilot in pair["pilots"]
        ]
        noises = [noise for noise in noises if noise > 0]
        if known.sum() < 7 or not noises:
            yield place, None
            continue
        draws, sizes = (
            [d for d, kept in zip(draws, known, strict=True) if kept],
            pair["sizes"][known],
        )
        test, training, guess = np.array([each.mean(axis=0) for each in draws]).T
        loss = np.exp(smoothed(sizes, np.log(test + 1e-4), width=0.4)) - 1e-4
        unbounded = kind in ("squared", "absolute", "log-loss")
        yield (
            place,
            TrueCurve(
                source=source_of(pair["data"]),
                sizes=sizes,
                loss=loss.clip(min=0),
                as_measured=test[np.newaxis],
                training=training,
                guess=guess,
                spread=0.8 * np.array([each[:, 0].std(ddof=1) for each in draws]),
                row_noise=np.median(noises) * _noise_for(kind, loss.clip(min=0)),
                model_family=model_family(pair["model"]),
                score_family=kind,
                ceiling=0.0 if kind in ("absolute", "log-loss", "brier") else 1.0,
                floor=-np.inf if unbounded or kind == "brier" else 0.0,
            ),
        )


def _noise_for(kind, loss):
    """A share's noise grows as the root of its loss, and a distance's in step with it."""
    if kind == "recall":  # which is as often near 0 as near 1
        return np.sqrt(loss * np.maximum(1 - loss, 0.02))
    return loss if kind in ("squared", "absolute") else np.sqrt(loss)


def smoothed(sizes, values, width=0.25):
    """Return local straight-line fits, `width` doublings wide."""
    lags = np.log2(sizes)[None] - np.log2(sizes)[:, None]
    weights = np.exp(-0.5 * (lags / width) ** 2)
    first, second = ((weights * lags**power).sum(axis=1, keepdims=True) for power in (1, 2))
    weights *= second - lags * first + 1e-12
    return (weights @ values / weights.sum(axis=1)).clip(values.min(), values.max())
