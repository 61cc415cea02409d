"""Curves of our own, for the scores and the regression that LCDB lacks.

Each pair of data and model gets the curve of its whole population, and a few pilots: small samples
that are split and scored as `forecast` would. Every fit is scored in several ways.
"""

import warnings

import joblib
import numpy as np
from scipy.stats import rankdata
from sklearn import config_context, ensemble, linear_model, neighbors, svm, tree
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from benchmarks.prior import problems

# Synthetic sets for numbers and for classes: with any two models, and with the command's default.
SYNTHETIC, SYNTHETIC_DEFAULT = {True: 110, False: 50}, {True: 30, False: 90}
TEST_ROWS = 2_400
PILOTS, PILOT_SIZES, HALVINGS = 3, 7, 4
QUICK_ROWS, SLOW_ROWS = 11_600, 2_900

# A model, and the most rows that it is trained on. The last is the command's default. On columns
# from 0 to 1 its fixed penalty holds it down, training score and all, until rows outweigh that.
REGRESSORS = [
    (linear_model.Ridge(), QUICK_ROWS),
    (linear_model.LinearRegression(), QUICK_ROWS),
    (tree.DecisionTreeRegressor(), 5_800),
    (tree.DecisionTreeRegressor(min_samples_leaf=5), 5_800),
    (neighbors.KNeighborsRegressor(2, algorithm="brute"), 5_800),
    (neighbors.KNeighborsRegressor(7, algorithm="brute"), 5_800),
    (svm.SVR(epsilon=0.3), SLOW_ROWS),
    (ensemble.RandomForestRegressor(12, max_features=0.3), SLOW_ROWS),
    (
        ensemble.GradientBoostingRegressor(n_estimators=30, learning_rate=0.2, max_features=0.3),
        SLOW_ROWS,
    ),
    (make_pipeline(MinMaxScaler(), linear_model.Ridge()), QUICK_ROWS),
]
CLASSIFIERS = [
    (linear_model.LogisticRegression(), QUICK_ROWS),
    (LinearDiscriminantAnalysis(), QUICK_ROWS),
    (GaussianNB(var_smoothing=1e-3), QUICK_ROWS),
    (tree.DecisionTreeClassifier(), 5_800),
    (tree.DecisionTreeClassifier(min_samples_leaf=5), 5_800),
    (neighbors.KNeighborsClassifier(algorithm="brute"), 5_800),
    (ensemble.RandomForestClassifier(15), SLOW_ROWS),
    (make_pipeline(MinMaxScaler(), linear_model.LogisticRegression()), QUICK_ROWS),
]


def own_curves(cache):
    """Return a dict for each pair: its `data`, `model`, `sizes`, `losses` and `pilots`."""
    rng, pairs = np.random.default_rng(0), []
    for name in problems.REAL:
        regression = problems.real(name)[2]
        count = len(REGRESSORS if regression else CLASSIFIERS)
        pairs += [(name, regression, model) for model in range(count)]
    for regression, count in SYNTHETIC.items():
        rows = np.sqrt([most for _, most in (REGRESSORS if regression else CLASSIFIERS)[:-1]])
        pairs += [(seed, regression, len(rows)) for seed in range(SYNTHETIC_DEFAULT[regression])]
        for seed in range(count):
            pairs += [
                (seed, regression, int(m))
                for m in rng.choice(len(rows), 2, False, rows / rows.sum())
            ]
    measure = joblib.delayed(joblib.Memory(cache, verbose=0).cache(measured))
    return joblib.Parallel(-1, batch_size=1)(measure(*pair) for pair in pairs)


def measured(data, regression, model):
    if isinstance(data, str):
        X, y, _ = problems.real(data)
    else:
        X, y, _ = problems.synthetic(np.random.default_rng([data, regression]), regression)
        data = f"synthetic {'numbers' if regression else 'classes'} {data}"
    y = (y - y.mean()) / y.std() if regression else y
    rng = np.random.default_rng([model, *data.encode()])
    estimator, most = (REGRESSORS if regression else CLASSIFIERS)[model]
    tested = min(TEST_ROWS, len(y) // 5)
    sizes = np.rint(16 * 2 ** (np.arange(30) / 2)).astype(int)
    sizes = sizes[sizes <= min(most, len(y) - tested)]
    slow = most == SLOW_ROWS
    scorer = Scorer(estimator, X, y, regression, rng)
    with warnings.catch_warnings(action="ignore"), config_context(assume_finite=True):
        # Each split serves every size, so that its test rows' luck cancels in a gain.
        draws = 6 if slow else 16
        splits = [rng.permutation(len(y)) for _ in range(draws)]
        repeats = (
            np.clip(500 * draws // sizes, 3, draws) if len(y) > 8_000 else [draws] * len(sizes)
        )
        if len(y) > 8_000:
            splits = [
                np.append(splits[0][:tested], rng.permutation(splits[0][tested:])) for _ in splits
            ]
        losses = [
            np.array([scorer.losses(rows[tested:][:size], rows[:tested])[0] for rows in splits[:n]])
            for size, n in zip(sizes, repeats, strict=True)
        ]
        samples = np.exp(
            rng.uniform(np.log(80), np.log(sizes[-1] / 3), 1 if slow else PILOTS)
        ).astype(int)
        pilots = [
            _pilot(scorer, rng.permutation(len(y))[:rows], 5 if slow else 10, rng)
            for rows in samples
        ]
    return {
        "data": data,
        "model": estimator,
        "kinds": scorer.kinds,
        "sizes": sizes,
        "losses": losses,  # for each size: (draws, test or training or a guess's, kinds)
        "pilots": pilots,
    }


def _pilot(scorer, sample, splits, rng):
    pool = int(0.8 * len(sample))
    sizes = np.rint(pool / 2 ** (np.arange(PILOT_SIZES)[::-1] / 2)).astype(int)
    losses, errors = [], []
    for _ in range(splits):
        rows = rng.permutation(sample)
        fits = [scorer.losses(rows[:size], rows[pool:], size == pool) for size in sizes]
        losses.append([fit[0] for fit in fits])
        errors += fits[-1][1]
    # As in `error_from_test_rows`: the splits' mean is as sure as one test on all tested rows.
    share = 0.2 / (1 - 0.8**splits)
    test_error = np.sqrt(np.nanmean(np.square(errors), axis=0) * share)
    return {"sizes": sizes, "losses": np.array(losses), "test_error": test_error}


class Scorer:
    """Fits a model once, and gives each kind of loss."""

    def __init__(self, estimator, X, y, regression, rng):
        self.estimator, self.X, self.y, self.rng = estimator, X, y, rng
        self.classes = 0 if regression else y.max() + 1
        self.kinds = ("squared", "absolute")
        if not regression:
            self.kinds = ("accuracy", "balanced", "balanced", "ranking", "log-loss", "brier")
            self.kinds += ("recall", "recall")
            rarest, *others = np.bincount(y).argsort()
            self.recalled = [rarest, rng.choice(others)]

    def losses(self, train, test, halve=False):
        """Return the test, training and a guess's losses, and errors from halving the test rows."""
        X, y, seen = self.X, self.y, train[:500]
        model, rows = clone(self.estimator), np.append(test, seen)
        if "random_state" in model.get_params():
            model.set_params(random_state=int(self.rng.integers(2**31)))
        try:
            model.fit(X[train], y[train])
            if self.classes:
                said = np.zeros((len(rows), self.classes))
                said[:, model.classes_] = model.predict_proba(X[rows])
                guess = np.bincount(y[train], minlength=self.classes) / len(train)
            else:
                said, guess = model.predict(X[rows]), y[train].mean()
        except (ValueError, IndexError):
            return np.full((3, len(self.kinds)), np.nan), []
        on_test, on_seen = said[: len(test)], said[len(test) :]
        guessed = np.broadcast_to(guess, on_test.shape)
        losses = [self._of(*pair) for pair in ((on_test, test), (on_seen, seen), (guessed, test))]
        errors = []
        for _ in range(HALVINGS if halve else 0):
            half = self.rng.permutation(len(test)) < len(test) / 2
            errors.append(
                (self._of(on_test[half], test[half]) - self._of(on_test[~half], test[~half])) / 2
            )
        return np.array(losses), errors

    def _of(self, said, rows):
        y = self.y[rows]
        if not self.classes:
            return np.array([np.mean((said - y) ** 2) / y.var(), np.mean(np.abs(said - y))])
        true = np.eye(self.classes, dtype=bool)[y]
        counts, chosen = true.sum(axis=0), said.argmax(axis=1)
        hits, present = np.bincount(y[chosen == y], minlength=self.classes), counts > 0
        f1 = 2 * hits[present] / (counts + np.bincount(chosen, minlength=self.classes))[present]
        judged = present & (np.arange(self.classes) >= (self.classes == 2))
        ranks = (rankdata(said[:, judged], axis=0) * true[:, judged]).sum(axis=0)
        n = counts[judged]
        return np.array(
            [
                np.mean(chosen != y),
                1 - np.mean(hits[present] / counts[present]),
                1 - (f1[-1] if self.classes == 2 else f1.mean()),
                1 - np.mean((ranks - n * (n + 1) / 2) / (n * (len(y) - n))),
                -np.log(said[true].clip(min=2e-16)).mean(),
                ((said - true) ** 2).sum(axis=1).mean(),
                *(1 - hits[self.recalled] / counts[self.recalled]),
            ]
        )
