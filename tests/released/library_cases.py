"""Seeded calls of each verb, one for each way through it."""

from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as LDA
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import StratifiedKFold
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import sureness
from sureness import gp, hyperblocks
from sureness.criteria import Custom, Margin, Recall, Score
from tests.released import data

CLASSES, TWO, QUANTITY = data.classes(), data.two_classes(), data.quantity()
MIXED, TEXTS = data.mixed_frame(), data.texts()
# The fit of a curve that is flat at a perfect score depends on rounding.
NOISY_TEXTS = TEXTS[0], ["sport"] * 16 + TEXTS[1][16:]
SPARSE = sparse.csr_matrix(CLASSES[0].clip(0)), CLASSES[1]
TEST = data.classes(30, seed=9)
GROUPS, WEIGHTS = data.groups(), data.weights()
KNN, NB, TREE = KNeighborsClassifier(3), GaussianNB(), DecisionTreeClassifier()
TEXT_MODEL = make_pipeline(CountVectorizer(), MultinomialNB())
ENCODER = make_column_transformer(
    (SimpleImputer(), ["height", "leaf width"]),
    (OneHotEncoder(handle_unknown="ignore", sparse_output=False), ["soil"]),
)
SHALLOW = Custom(lambda tree, y_true, y_pred: tree.get_depth() <= 3, name="shallow")


def few_errors(model, y_true, y_pred):
    return (y_true != y_pred).sum() <= 5


def share_right(model, X, y):
    return float((model.predict(X) == y).mean())


def gain(step, previous):
    return {
        "fitted": len(step.y),
        "gain": None if previous is None else step.score - previous.score,
    }


def _seeded(verb, usual):
    def case(*arguments, **options):
        return lambda **more: verb(*arguments, **{"random_state": 0, **usual, **options, **more})

    return case


SMALL_STUDY = {"target": 0.8, "splits": 2, "runs": 2, "step": 6}
measure = _seeded(sureness.measure, SMALL_STUDY)
compare = _seeded(sureness.compare, SMALL_STUDY)
forecast = _seeded(sureness.forecast, {"splits": 2, "runs": 1})
select = _seeded(sureness.select, {"target": 0.8, "suspects": False, "exhaustive": 0})
evolve = _seeded(gp.evolve, {"population_size": 40, "generations": 4})
sweep = _seeded(gp.sweep, {"population_size": 30, "generations": 4, "runs": 2})
blocks = _seeded(hyperblocks.find_blocks, {"train_size": 24})


def estimate(y, **options):
    return lambda: sureness.estimate(y, **options)


def grown_blocks():
    model = hyperblocks.HyperblockClassifier(algorithm="imhyper")
    target = Score(0.8) & hyperblocks.MaxBlocks(4) & hyperblocks.MinPurity(0.9)
    growth = measure(model, *MIXED, target=target, observe=hyperblocks.record_growth, runs=1)()
    return hyperblocks.find_blocks(*MIXED, estimator=model, growth=growth)


CASES = {
    "measure-defaults": lambda: sureness.measure(NB, *TWO, random_state=0),
    "measure-knn": measure(KNN, *CLASSES),
    "measure-knn-remove": measure(KNN, *CLASSES, direction="remove", patience=2),
    "measure-knn-regression": measure(KNeighborsRegressor(3), *QUANTITY, target=0.6),
    "measure-lda-curves": measure(LDA(), *CLASSES, curves=True),
    "measure-lda-refit": measure(LDA(), *CLASSES, fast=False),
    "measure-rbf-svm": measure(SVC(), *CLASSES),
    "measure-linear-svm": measure(SVC(kernel="linear"), *TWO, target="full-0.02"),
    "measure-ridge": measure(Ridge(), *QUANTITY, step=0.1),
    "measure-ridge-classifier": measure(RidgeClassifier(), *TWO, sampling="random"),
    "measure-negated-error": measure(
        LinearRegression(), *QUANTITY, scoring="neg_mean_absolute_error", target=-0.8
    ),
    "measure-tree-remove": measure(TREE, *TWO, direction="remove", min_rows=10, curves=True),
    "measure-tree-bisect": measure(TREE, *CLASSES, schedule="bisect", step=2),
    "measure-file-order": measure(NB, *CLASSES, sampling="file", runs=1, min_rows=12, patience=3),
    "measure-groups": measure(NB, *CLASSES, groups=GROUPS),
    "measure-weights": measure(LogisticRegression(), *CLASSES, sample_weight=WEIGHTS),
    "measure-fixed-test": measure(KNN, *CLASSES, test=TEST, splits=20),
    "measure-weighted-test": measure(
        NB, *CLASSES, test=(*TEST, data.weights(30)), sample_weight=WEIGHTS, splits=20
    ),
    "measure-frame-preprocess": measure(KNN, *MIXED, preprocess=ENCODER),
    "measure-pipeline": measure(make_pipeline(StandardScaler(), KNN), *data.numeric_frame(TWO)),
    "measure-splitter": measure(NB, *CLASSES, splits=StratifiedKFold(3), runs=1),
    "measure-train-sizes": measure(NB, *CLASSES, train_size=[30, 0.8], runs=1),
    "measure-auto-splits": measure(NB, *TWO, splits="auto", runs=1, target=0.6, step=2),
    "measure-composed-text": measure(NB, *CLASSES, target="(0.9 | full-0.02) & recall(1)>=0.7"),
    "measure-composed-objects": measure(
        TREE, *CLASSES, target=(Score(0.8) | Margin(0.01)) & Recall(0, 0.7) & SHALLOW
    ),
    "measure-function-target": measure(NB, *CLASSES, target=few_errors),
    "measure-callable-scorer": measure(NB, *CLASSES, scoring=share_right),
    "measure-roc-auc": measure(LDA(), *TWO, scoring="roc_auc", target=0.9),
    "measure-log-loss": measure(NB, *CLASSES, scoring="neg_log_loss", target=-0.6),
    "measure-f1-text-labels": measure(NB, *MIXED, scoring="f1", preprocess=ENCODER),
    "measure-observe": measure(NB, *CLASSES, observe=gain, runs=1),
    "measure-iterations": measure(TREE, *CLASSES, budget=sureness.Budget(iterations=2), step=3),
    "measure-unreached": measure(NB, *CLASSES, target=1.0, runs=1),
    "measure-failed-sizes": measure(KNeighborsClassifier(9), *CLASSES, step=3, runs=1),
    "measure-sparse": measure(LogisticRegression(), *SPARSE, target=0.7),
    "measure-texts": measure(TEXT_MODEL, *TEXTS, target=0.9),
    "compare-classes": compare({"knn": KNN, "tree": TREE}, *CLASSES, target="auto"),
    "compare-preprocess-by-name": compare(
        {"ridge": Ridge(), "knn": KNeighborsRegressor(3)},
        *QUANTITY,
        target=0.6,
        preprocess={"knn": StandardScaler()},
    ),
    "forecast-defaults": lambda: sureness.forecast(NB, *CLASSES, random_state=0),
    "forecast-target": forecast(KNN, *CLASSES, target=0.75, at=[500, 2.0], reliability=0.5),
    "forecast-refit": forecast(TREE, *CLASSES, target="full+0.01", sampling="random", min_rows=9),
    "forecast-regression": forecast(Ridge(), *QUANTITY, target=0.9, train_size=50),
    "forecast-error": forecast(Ridge(), *QUANTITY, scoring="neg_mean_squared_error", fast=False),
    "forecast-groups-weights": forecast(NB, *CLASSES, groups=GROUPS, sample_weight=WEIGHTS),
    "forecast-fixed-test": forecast(LDA(), *CLASSES, test=TEST, splits=20, runs=2),
    "forecast-frame": forecast(NB, *MIXED, preprocess=ENCODER, target="0.8 & recall(moss)>=0.7"),
    "forecast-roc-auc": forecast(NB, *TWO, scoring="roc_auc", splits=1),
    "forecast-texts": forecast(TEXT_MODEL, *NOISY_TEXTS, splits=1),
    # Medoids and swaps go by float32 distances, so a near tie falls differently on another CPU.
    # The seeds here give one answer under OPENBLAS_CORETYPE=Nehalem and Sandybridge too.
    "select-defaults": lambda: sureness.select(NB, *TWO, random_state=0),
    "select-auto-knn": select(KNN, *CLASSES, suspects=True, random_state=6),
    "select-random": select(NB, *CLASSES, strategy="random"),
    "select-medoids": select(NB, *CLASSES, strategy="medoids"),
    "select-margin": select(LogisticRegression(), *CLASSES, strategy="margin"),
    "select-margin-svm": select(SVC(), *CLASSES, strategy="margin"),
    "select-swap-knn": select(KNeighborsClassifier(1), *CLASSES, strategy="swap", random_state=5),
    "select-swap-refit": select(NB, *CLASSES, strategy="swap", budget="150 fits"),
    "select-prune": select(NB, *CLASSES, strategy="random", prune=True),
    "select-size": select(KNN, *CLASSES, size=9, target="auto", random_state=1),
    "select-size-share": select(
        NB, *data.classes(240), size=0.05, strategy="medoids", target="auto"
    ),
    "select-others": select(
        KNeighborsClassifier(1), *CLASSES, others={"tree": TREE, "nb": (NB, StandardScaler())}
    ),
    "select-exhaustive": select(TREE, *data.two_classes(30), exhaustive=200, epsilon=0.05),
    "select-regression": select(Ridge(), *QUANTITY, suspects=True, target=0.9, random_state=2),
    "select-groups": select(NB, *CLASSES, groups=GROUPS, validation_size=24, test_size=0.1),
    "select-weights-fixed-test": select(
        NB, *CLASSES, sample_weight=WEIGHTS, test=TEST, prune=False
    ),
    "select-composed": select(NB, *CLASSES, target="0.7 & recall(1)>=0.8", strategy="margin"),
    "select-roc-auc": select(NB, *TWO, scoring="roc_auc", target=0.9, strategy="medoids"),
    "select-unreached": select(NB, *CLASSES, target=1.0, budget="20 fits"),
    "select-frame-preprocess": select(KNN, *MIXED, preprocess=ENCODER, strategy="medoids"),
    "select-sparse": select(KNN, *SPARSE, target=0.7, prune=False),
    "select-texts": select(TEXT_MODEL, *TEXTS, strategy="margin"),
    "estimate-classes": estimate(TEXTS[1]),
    "estimate-quantity": estimate(QUANTITY[1]),
    "estimate-bins": estimate(CLASSES[1], task="regression", bins=5),
    "estimate-coverage": estimate(QUANTITY[1], bin_width=0.1, cases=5, generations=9, coverage=0.8),
    "evolve-regression": evolve(*QUANTITY),
    "evolve-frame": evolve(*MIXED, scoring="balanced_accuracy", loss="balanced"),
    "evolve-groups": evolve(*CLASSES, groups=GROUPS, train_size=0.6, cases="entropy"),
    "evolve-fixed-test": evolve(*CLASSES, test=TEST, task="regression", case_sampling="fixed"),
    "evolve-critical": evolve(*data.curve(), case_sampling="critical", cases=12),
    "evolve-logic": evolve(*data.truth_table()),
    "sweep-regression": sweep(*QUANTITY, cases=[10, "entropy"]),
    "sweep-tolerance": sweep(*TWO, tolerance=0.15),
    "blocks-array": blocks(*CLASSES),
    "blocks-frame": blocks(*MIXED),
    "blocks-groups-weights": blocks(*CLASSES, groups=GROUPS, sample_weight=WEIGHTS),
    "blocks-fixed-test": blocks(*data.classes(18), test=TEST, train_size=0.7),
    "blocks-grown": grown_blocks,
}

# Between them, these fill every optional part of each kind of result.
EXAMPLES = {
    "measure": ["measure-lda-curves", "measure-observe"],
    "comparison": ["compare-classes"],
    "forecast": ["forecast-target"],
    "select": ["select-auto-knn", "select-others"],
    "estimate": ["estimate-quantity"],
    "evolve": ["evolve-critical"],
    "sweep": ["sweep-regression"],
    "blocks": ["blocks-grown"],
}
