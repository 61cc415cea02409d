"""Seeded fits of each public estimator."""

from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

from sureness import SubsetSampler
from sureness.gp import SymbolicClassifier, SymbolicRegressor
from sureness.hyperblocks import HyperblockClassifier
from tests.released import data
from tests.released.outputs import of_fitted, quietly

# Each is the rows to fit on, and new rows to predict.
CLASSES = data.classes(45), data.classes(30, seed=9)[0]
QUANTITY = data.quantity(), data.quantity(30, seed=9)[0]
MANY = data.quantity(600), QUANTITY[1]
MIXED = data.mixed_frame(40), data.mixed_frame(30, seed=9)[0]
LOGIC = data.truth_table(), data.truth_table()[0]
SMALL_RUN = {"population_size": 40, "generations": 6, "random_state": 0}


def regressor(**options):
    return SymbolicRegressor(**SMALL_RUN | options)


def classifier(**options):
    return SymbolicClassifier(**SMALL_RUN | options)


def sampler(estimator, **options):
    return SubsetSampler(estimator, **{"random_state": 0, **options})


CASES = {
    "regressor": (regressor(), QUANTITY),
    "regressor-fresh": (regressor(cases=0.25, score_every=2), QUANTITY),
    "regressor-fixed": (regressor(case_sampling="fixed", loss="mae"), QUANTITY),
    "regressor-informed": (regressor(case_sampling="informed", cases=10), QUANTITY),
    "regressor-adaptive": (regressor(case_sampling="adaptive", cases=8, generations=12), MANY),
    "regressor-epsilon-lexicase": (regressor(selection="epsilon-lexicase"), QUANTITY),
    "regressor-unscaled": (regressor(linear_scaling=False, functions="add,sub,mul"), QUANTITY),
    "regressor-paper": (
        regressor(functions="paper-benchmark", terminals="paper-benchmark"),
        QUANTITY,
    ),
    "regressor-evaluations": (regressor(generations=None, max_evaluations=1e5), QUANTITY),
    "regressor-breeding": (
        regressor(crossover=0.3, mutation=0.5, elitism=3, tournament_size=3, parsimony=0.05),
        QUANTITY,
    ),
    "regressor-limits": (regressor(init_depth=(1, 3), max_depth=4, max_size=9), QUANTITY),
    "classifier": (classifier(), CLASSES),
    "classifier-lexicase": (classifier(selection="lexicase", loss="balanced"), CLASSES),
    "classifier-unscaled": (classifier(linear_scaling=False), CLASSES),
    "classifier-logic": (classifier(cases=10), LOGIC),
    "hyperblocks": (HyperblockClassifier(), CLASSES),
    "hyperblocks-frame": (HyperblockClassifier(), MIXED),
    "hyperblocks-impure": (HyperblockClassifier(purity=0.8, impurity=0.1, min_support=3), CLASSES),
    "hyperblocks-ihyper": (HyperblockClassifier(algorithm="ihyper", purity=0.9), CLASSES),
    "hyperblocks-imhyper": (HyperblockClassifier(algorithm="imhyper", margin=0), MIXED),
    "hyperblocks-hypercube": (HyperblockClassifier(algorithm="hypercube", min_support=3), CLASSES),
    "hyperblocks-radius": (HyperblockClassifier(algorithm="hypercube", radius=0.3), CLASSES),
    "hyperblocks-unsimplified": (HyperblockClassifier(simplify=False), MIXED),
    "sampler": (sampler(KNeighborsClassifier(1)), CLASSES),
    "sampler-size": (sampler(GaussianNB(), size=6, strategy="medoids", random_state=2), CLASSES),
    "sampler-regression": (sampler(Ridge(), target=0.8, strategy="margin"), QUANTITY),
}


def output(name):
    estimator, (rows, new) = CASES[name]
    model = clone(estimator)
    if isinstance(model, SubsetSampler):
        X, y = quietly(lambda: model.fit_resample(*rows))
        assert (rows[0][model.sample_indices_] == X).all()
        assert (rows[1][model.sample_indices_] == y).all()
    else:
        quietly(lambda: model.fit(*rows))
    return of_fitted(model, new)
