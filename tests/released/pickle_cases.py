"""Estimators and formulas as a user would have pickled them."""

from sklearn.base import clone

from sureness import gp
from sureness.hyperblocks import HyperblockClassifier
from tests.released import data
from tests.released.estimator_cases import (
    CLASSES,
    LOGIC,
    MIXED,
    QUANTITY,
    SMALL_RUN,
    classifier,
    regressor,
)
from tests.released.outputs import of_fitted, quietly
from tests.released.plain import plain


def _framed(rows, new):
    return data.numeric_frame(rows), data.numeric_frame((new, None))[0]


# The GP estimators take only numbers, so categories and gaps reach GP through a formula.
ESTIMATORS = {
    "regressor-array": (regressor(case_sampling="fixed"), QUANTITY),
    "regressor-frame": (regressor(loss="mae"), _framed(*QUANTITY)),
    "classifier-array": (classifier(), CLASSES),
    "classifier-frame": (classifier(selection="lexicase"), _framed(*CLASSES)),
    "classifier-logic": (classifier(), LOGIC),
    "hyperblocks-array": (HyperblockClassifier(algorithm="hypercube", min_support=3), CLASSES),
    "hyperblocks-frame": (HyperblockClassifier(simplify=False), MIXED),
}
FORMULAS = {"formula-array": QUANTITY, "formula-frame": MIXED}
CASES = [*FORMULAS, *(f"{state}-{name}" for state in ("fitted", "unfitted") for name in ESTIMATORS)]


def make(name):
    if name in FORMULAS:
        return gp.Formula.from_json(gp.evolve(*FORMULAS[name][0], **SMALL_RUN).formula)
    state, _, name = name.partition("-")
    estimator, (rows, _) = ESTIMATORS[name]
    model = clone(estimator)
    return quietly(lambda: model.fit(*rows)) if state == "fitted" else model


def output(name, unpickled):
    if name in FORMULAS:
        return of_fitted(unpickled, FORMULAS[name][1])
    state, _, name = name.partition("-")
    rows, new = ESTIMATORS[name][1]
    if state == "unfitted":
        quietly(lambda: unpickled.fit(*rows))
    # Cloning reads every parameter, so it fails on one that an old pickle lacks.
    return of_fitted(unpickled, new) | {"parameters": plain(clone(unpickled).get_params())}
