"""Turn the winning program into a formula, with its scaling fitted on all rows.

Fitted numbers are cut to the digits that matter, so the printed formula is short and is exactly
what predicts.
"""

from collections.abc import Callable, Sequence

import msgspec
import numpy as np

from sureness._core.rows import Array, FloatArray
from sureness.gp import primitives as op
from sureness.gp.cases import FloatCases
from sureness.gp.features import Feature
from sureness.gp.formula import Formula
from sureness.gp.interpreter import outputs_of
from sureness.gp.losses import HIGH, LOW, fit_classes, fit_line
from sureness.gp.primitives import lone_node, rounded
from sureness.gp.stored import ClassName
from sureness.gp.training_data import is_boolean
from sureness.gp.trees import measure_subtrees

# Rounding may move a prediction by this share of the typical residual, or of the label's spread.
_OF_RESIDUAL = 1e-4
_OF_SPREAD = 1e-11


def regression_formula(program: Array, cases: FloatCases, features: Sequence[Feature]) -> Formula:
    return number_formula(_scaled(program, cases) if cases.scaled else program, cases, features)


def number_formula(program: Array, cases: FloatCases, features: Sequence[Feature]) -> Formula:
    """Return the formula of a program that needs no scaling."""
    outputs = outputs_of(program, cases.columns)[: len(cases)]
    return Formula(program, _described(features, program, cases), float(np.median(outputs)))


def class_formula(
    program: Array, cases: FloatCases, features: Sequence[Feature], labels: Sequence[ClassName]
) -> Formula:
    outputs, table = outputs_of(program, cases.columns), cases.class_table()
    fit_classes(outputs, cases.truth, cases.weights, len(cases), cases.loss, cases.scaled, table)
    outputs = outputs[: len(cases)]
    present = np.flatnonzero(table[:, LOW] < table[:, HIGH])
    order = present[np.argsort(table[present, HIGH])]
    # A class whose interval holds no training row would be a rule without evidence.
    order = order[np.unique(np.searchsorted(table[order[:-1], HIGH], outputs))]
    exact = table[order[:-1], HIGH]
    places = np.searchsorted(exact, outputs)
    cuts = exact
    for digits in range(4, 17):
        short = np.array([rounded(cut, digits) for cut in exact])
        near = np.allclose(short, exact, rtol=0, atol=1e-3 * np.ptp(outputs))
        if (
            near
            and (np.diff(short) > 0).all()
            and (np.searchsorted(short, outputs) == places).all()
        ):
            cuts = short
            break
    return Formula(
        program,
        _described(features, program, cases),
        float(np.median(outputs[places == np.bincount(places).argmax()])),
        tuple(labels[index] for index in order),
        tuple(cuts.tolist()),
    )


def _scaled(program: Array, cases: FloatCases) -> Array:
    """Return `slope * program + intercept`, without a factor of 1 or a term of 0."""
    outputs = outputs_of(program, cases.columns)
    slope, intercept = fit_line(outputs, cases.truth, cases.weights, len(cases))
    outputs, truth = outputs[: len(cases)], cases.truth[: len(cases)]
    residual = np.abs(slope * outputs + intercept - truth).mean()
    slack = max(_OF_RESIDUAL * residual, _OF_SPREAD * truth.std())
    centre = outputs.mean()
    reach = np.abs(outputs - centre).max()
    short_slope = _shortest(slope, lambda change: change * reach <= slack)
    intercept = _shortest(
        intercept + (slope - short_slope) * centre, lambda change: change <= slack
    )
    if short_slope == 0:
        return lone_node(op.CONSTANT, intercept)
    parts = [program]
    if short_slope != 1:
        parts = [lone_node(op.CONSTANT, short_slope), program, lone_node(op.MUL)]
    if intercept != 0:
        parts += [lone_node(op.CONSTANT, intercept), lone_node(op.ADD)]
    scaled = np.concatenate(parts, dtype=op.NODE)
    measure_subtrees(scaled)
    return scaled


def _shortest(number: float, harmless: Callable[[float], bool]) -> float:
    candidates = (0.0, *(rounded(number, digits) for digits in range(1, 17)))
    return next((short for short in candidates if harmless(abs(short - number))), number)


def _described(
    features: Sequence[Feature], program: Array, cases: FloatCases
) -> tuple[Feature, ...]:
    """Mark the features that the program reads and that hold only 0 and 1."""
    described = list(features)
    for place in set(program["column"][program["code"] == op.VARIABLE].tolist()):
        column: FloatArray = cases.columns[place, :, np.newaxis]
        described[place] = msgspec.structs.replace(features[place], boolean=is_boolean(column))
    return tuple(described)
