"""A cheap check of whether the rule behind the labels changes with a date, or down the file.

One ridge regression is fitted to all rows. Each of a few consecutive blocks then pulls on its
coefficients, and under drift neighbouring blocks pull the same way. Shuffling the blocks shows how
often that happens by luck, so small batches of similar rows raise no alarm.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from sureness._core.containers import named_columns, take
from sureness._core.dates import looks_like_a_date
from sureness._core.errors import InputError
from sureness._core.notices import Notice
from sureness._core.problem import Problem
from sureness._core.rows import Array, FloatArray, IntArray
from sureness._core.times import Times
from sureness._engine.experiment import Experiment
from sureness._io.encoding import TableEncoder

BLOCKS = 20
FEWEST_ROWS, MOST_ROWS = 200, 8_000
MOST_COLUMNS, MOST_LEVELS, BENT_COLUMNS = 60, 8, 30
SHARPNESS = 8
SHUFFLES = 1_000
# For each of two orders, so that false alarms stay under 5% in all.
RISK = 0.015
# Drift is not worth a warning if following it would explain less of the label's variance than this.
LEAST_SHARE = 0.02

_NAMES_A_DATE = re.compile(r"(?i)(^|[\W_])(date|datetime|timestamp)($|[\W_])")
_NAMES_A_PERIOD = re.compile(r"(?i)date|time|year|quarter|month|week|day|period")
_HARM = " Shuffled rows then flatter a model, and more of the old ones may not help."


def unheeded_drift(experiment: Experiment) -> list[Notice]:
    """Warn of drift where rows are split at random, and not by time or by the user."""
    notice = None if experiment.splits.given else drift_notice(experiment.problem)
    return [] if notice is None else [notice]


def drift_notice(problem: Problem) -> Notice | None:
    """Name the first order that shows drift: the problem's times, else a date or the file's."""
    rows = problem.rows
    if len(rows) < FEWEST_ROWS:
        return None
    sample = np.linspace(0, len(rows) - 1, min(len(rows), MOST_ROWS)).astype(np.intp)
    columns = named_columns(take(rows.X, sample), MOST_COLUMNS)
    dates = dict(_dates(columns))
    columns = [(name, pd.Series(values)) for name, values in columns if name not in dates]
    features, errors = _probe([values for _, values in columns], rows.truth[sample], rows.classes)
    if problem.times is not None:
        dates = {problem.times.name: problem.times.ranks[sample]}
    for name, times in list(dates.items())[:1]:
        # Equal times are shuffled, since a file may be sorted by anything within them.
        mixed = np.random.default_rng(0).permutation(np.flatnonzero(times >= 0))
        if _drifts(features, errors, mixed[times[mixed].argsort(kind="stable")]):
            template = "The rule behind the labels drifts with {shown}." + _HARM
            advice = "[ Test on later rows with `--time {name}|time={shown}`.]"
            return Notice.of("drift", template + advice, name=name, shown=repr(str(name)))
    if (
        problem.times is None
        and not _is_sorted(columns, rows.truth[sample], rows.classes)
        and _drifts(features, errors, np.arange(len(sample)))
    ):
        template = "The rule behind the labels drifts from the first rows to the last." + _HARM
        return Notice.of("drift", template + "[ If they are in time order, give `--time file`.]")
    return None


def _dates(columns: list[tuple[Any, Any]]) -> Iterator[tuple[Any, IntArray]]:
    """Yield each column of dates as ranks, with -1 where it has none."""
    for name, values in columns:
        column = pd.Series(values)
        known = column.notna().to_numpy()
        first = column.iloc[known.argmax()]
        if known.sum() >= FEWEST_ROWS and (
            hasattr(first, "year") or looks_like_a_date(first) or _NAMES_A_DATE.search(str(name))
        ):
            with suppress(InputError):
                ranks = np.full(len(column), -1)
                ranks[known] = Times.of(column[known], int(known.sum())).ranks
                yield name, ranks


def _is_sorted(columns: list[tuple[Any, pd.Series]], truth: Array, classes: Array | None) -> bool:
    """Return whether the label or some category, and so not time, put the file in order."""
    label = truth.reshape(len(truth), -1)[:, 0]
    steps = np.diff(label)
    if classes is None:
        if min((steps > 0).sum(), (steps < 0).sum()) < 0.05 * np.count_nonzero(steps):
            return True
    elif np.count_nonzero(steps) < 3 * len(classes):
        return True
    for name, column in columns:
        if column.dtype != object or isinstance(column.iloc[0], str):
            codes = pd.factorize(column, use_na_sentinel=False)[0]
            grouped = np.count_nonzero(np.diff(codes)) <= codes.max() + 1 <= BLOCKS
            divides = np.bincount(codes).max() < 0.9 * len(codes)
            if grouped and divides and not _NAMES_A_PERIOD.search(str(name)):
                return True
    return False


def _probe(
    columns: list[pd.Series], truth: Array, classes: Array | None
) -> tuple[FloatArray, FloatArray]:
    """Return the regression's inputs, made uncorrelated, and its errors in the label's spreads."""
    rng, parts = np.random.default_rng(0), [np.ones((len(truth), 1))]
    frame = pd.DataFrame(
        {
            place: column.array
            for place, column in enumerate(columns)
            if column.dtype != object or isinstance(column.iloc[0], str)
        }
    )
    if len(frame.columns):
        encoder = TableEncoder(scale="none", most_levels=MOST_LEVELS).set_output(
            transform="default"
        )
        with suppress(TypeError):  # cells that hold lists, or text beside numbers
            parts.append(_ranks(encoder.fit_transform(frame)))
    plain = np.hstack(parts)
    plain[:, 1:] -= plain[:, 1:].mean(axis=0)
    mixed = plain @ rng.standard_normal((plain.shape[1], min(BENT_COLUMNS, len(truth) // 40)))
    inputs = np.hstack([plain, np.abs(mixed) / (mixed.std(axis=0) + 1)])
    variances, axes = np.linalg.eigh(inputs.T @ inputs / len(inputs))
    features = inputs @ axes / np.sqrt(variances.clip(min=0) + 0.02)
    if classes is None:
        outcomes = _ranks(truth.reshape(len(truth), -1))
    else:
        outcomes = (truth[:, None] == np.argsort(-np.bincount(truth))[:BLOCKS]).astype(float)
    centred = outcomes - outcomes.mean(axis=0)
    fitted = outcomes.mean(axis=0) + features @ (features.T @ centred) / len(features)
    if classes is not None:  # a row that is clearly classed right is no error
        fitted = softmax(SHARPNESS * fitted, axis=1)
    return features, (outcomes - fitted) / (np.sqrt(centred.var(axis=0).sum()) or 1)


def _ranks(values: FloatArray) -> FloatArray:
    return 2 * pd.DataFrame(values).rank(pct=True).fillna(0.5).to_numpy()


def _drifts(features: FloatArray, errors: FloatArray, order: IntArray) -> bool:
    pulls = np.array(
        [
            (features[rows].T @ errors[rows]).ravel() / len(rows)
            for rows in np.array_split(order, BLOCKS)
        ]
    )
    pulls -= pulls.mean(axis=0)
    agreement, places = pulls @ pulls.T, np.arange(BLOCKS)
    nearness = np.exp(-np.abs(places[:, None] - places) / 2) * (1 - np.eye(BLOCKS))
    nearness /= nearness.sum()
    shuffled = np.random.default_rng(0).permuted(np.tile(places, (SHUFFLES, 1)), axis=1)
    by_luck = (agreement[shuffled[:, :, None], shuffled[:, None]] * nearness).sum(axis=(1, 2))
    found = (agreement * nearness).sum()
    explained = found - by_luck.mean()
    return bool(np.mean(by_luck >= found) <= RISK and explained > LEAST_SHARE)
