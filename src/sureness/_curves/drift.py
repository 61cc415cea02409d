"""Whether rows that are scored in random order drift with a date, or down the file.

Two permutation tests, each on consecutive blocks, so that small batches of similar rows raise no
alarm. A scan statistic asks whether errors are higher on the newest rows: those of the user's model
on held-out rows, and those of one ridge regression on all rows. A score test asks whether
that regression's gradients agree in neighbouring blocks, which finds slow drift too.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import softmax

from sureness._core.containers import named_columns
from sureness._core.notices import Audience, Notice, worded
from sureness._core.problem import Problem
from sureness._core.rows import Array, FloatArray, IntArray, Rows, spread
from sureness._core.text import figure
from sureness._curves.row_errors import RowErrors
from sureness._curves.time_orders import date_ranks, is_sorted, sorted_batches
from sureness._io.encoding import TableEncoder

# Sizes and limits only bound the work. The rest was tuned on the streams of `benchmarks.drift`.
FEWEST_ROWS, MOST_ROWS = 60, 8_000
MOST_COLUMNS, MOST_LEVELS, BENT_COLUMNS = 60, 8, 30
MOST_CLASSES, SHARPNESS = 20, 8
SCAN_BLOCKS, RULE_BLOCKS = 240, 20
FEWEST_SCANNED = 10
SHUFFLES = 1_000
# The chance of a false alarm from each of the two tests, shared among the orders.
RISK = 0.01
# A convention: drift that shows at this risk too is no longer put down to luck.
CLEAR_RISK = RISK / 10
# A steady rise of errors has this many times that risk to itself.
TREND_RISKS = 1.5
# Of the score test's two kernels, for likeness of neighbours and for a trend: each one's share of
# the risk, and the least share of the label's variance that following the drift must explain.
# Tuned on a linear rule that turns, against the digits as published, whose writers differ.
KERNEL_RISKS, LEAST_SHARES = (0.3, 0.7), (0.02, 0.003)
# Errors are taken to vary by at least this much, so that a rise of next to nothing is no drift.
LEAST_SPREAD = 0.05
# The rows that stand for the future: this share of all, or this many if that is more.
NEWEST_SHARE, NEWEST_ROWS = 0.1, 60
MAY_BE_LUCK = " So slight a sign can also be luck: if the rows came at random, shuffle them."


@dataclass(frozen=True, kw_only=True)
class TimeDrift:
    """The newest rows differ from the earlier ones.

    Attributes
    ----------
    time : str or None
        The column of dates that shows it, or None for the rows' own order.
    newest_rows : int
        How many of the newest rows stand for those to come.
    newest_error, earlier_error : float or None
        The model's share of wrong rows among those and among the others, or its mean absolute
        error if `numeric`. None unless it does clearly worse on the newest.
    may_be_luck : bool
        Whether it shows only in the rows' own order, and so slightly that some random files do too.
    """

    time: str | None
    newest_rows: int
    newest_error: float | None = None
    earlier_error: float | None = None
    numeric: bool = False
    may_be_luck: bool = False

    @property
    def harms(self) -> bool:
        return self.newest_error is not None

    @property
    def _where(self) -> str:
        return "from the first rows to the last" if self.time is None else f"with {self.time!r}"

    def finding(self, model: str) -> str:
        """Return what was seen, as a clause."""
        if not self.harms:
            return f"the rule behind the labels drifts {self._where}"
        newest, earlier = (
            f"off by {figure(error)} on average on" if self.numeric else f"wrong on {error:.0%} of"
            for error in (self.newest_error, self.earlier_error)
        )
        return (
            f"they drift {self._where}, and {model} is {newest} the newest {self.newest_rows:,} "
            f"but {earlier} the earlier ones"
        )

    def advice(self, audience: Audience, verb: str = "") -> str:
        """Return what to do, as a sentence. A call without `time` names a `verb` with it."""
        template = f"Test on later rows[ with {self._option(verb)}], to learn which to train on."
        template += MAY_BE_LUCK * self.may_be_luck
        return worded(template, audience, name=self.time, shown=repr(self.time))

    def notice(self, verb: str = "", by_part: bool = False) -> Notice:
        option = self._option(verb) + " in place of `--by|by`" * by_part
        template = (
            "The rule behind the labels drifts {where}. Shuffled rows then flatter a model, and "
            f"more of the old ones may not help.[ Test on later rows with {option}.]"
        )
        return Notice.of(
            "drift", template, where=self._where, name=self.time, shown=repr(self.time)
        )

    def _option(self, verb: str) -> str:
        option = "`--time file`" if self.time is None else "`--time {name}|time={shown}`"
        return f"{verb} and {option}" if verb else option


class FoundDrift(NamedTuple):
    """`newest` are ascending positions of the newest rows, or of a sample of them.

    It is empty where they are all of one class, as after a top-up: those can show no score.
    """

    drift: TimeDrift
    newest: IntArray


def find_drift(problem: Problem, held_out: Sequence[RowErrors | None] = ()) -> FoundDrift | None:
    """Test the problem's times, else its columns of dates and the rows' own order.

    Without a model's `held_out` errors, only drift that a regression on the columns shows is found.
    The work grows with those errors and no further with the rows.
    """
    total = len(problem.rows)
    if total < FEWEST_ROWS:
        return None
    sample, scored = spread(total, MOST_ROWS), RowErrors.pooled(held_out)
    positions = np.union1d(sample, scored.positions)
    errors = pd.Series(scored.errors, scored.positions).reindex(positions).to_numpy()
    rows, probed = problem.rows.take(positions), positions.searchsorted(sample)
    if problem.times is None:
        dates = dict(date_ranks(rows.X))
    else:
        dates = {problem.times.name: problem.times.ranks[positions]}
    probe = rows.take(probed)
    columns = [
        pd.Series(v) for name, v in named_columns(probe.X, MOST_COLUMNS) if name not in dates
    ]
    features, fitted, residuals = _ridge_probe(columns, probe.truth, probe.classes)
    in_probe = np.full(len(rows), -1)
    in_probe[probed] = np.arange(len(probed))
    # Where the rule fades or turns, the residuals go against the fitted values.
    of_probe = {
        "size": np.linalg.norm(residuals, axis=1),
        "slope": -(fitted * residuals).sum(axis=1),
    }
    table = pd.DataFrame(of_probe, probed).reindex(range(len(rows))).assign(model=errors)
    series = _scanned_series(rows, table)
    orders = list(_orders(dates, len(rows), with_file=problem.times is None))
    for name, order in orders:
        by_file = name is None and problem.times is None
        if by_file and (batches := sorted_batches(probe, fitted)) is not None:
            if not batches.any():
                continue
            own = batches[probed.searchsorted(order, "right").clip(1) - 1]
            order = _shuffled_within(own, problem.units(positions))
        if by_file and problem.left_out.newest_first:
            order = order[::-1]
        if problem.parts is not None:
            order = _within_parts(order, problem.parts.codes[positions])
        units, known = problem.units(positions[order]), in_probe[order] >= 0
        of_rule = features[in_probe[order][known]], residuals[in_probe[order][known]], units[known]
        risen = _rows_with_higher_errors(series[:, order], units, RISK / len(orders))
        if not risen and not _rule_changes(*of_rule, RISK / len(orders)):
            continue
        if by_file and is_sorted(probe):
            continue
        usual = min(max(round(NEWEST_SHARE * len(order)), NEWEST_ROWS), len(order) // 3)
        count = min(usual, risen or usual)
        drift = TimeDrift(
            time=None if name is None else str(name),
            newest_rows=round(count * total / len(rows)),
            numeric=rows.classes is None,
            may_be_luck=(by_file or problem.times is not None)
            and not _rows_with_higher_errors(series[:, order], units, CLEAR_RISK)
            and not _rule_changes(*of_rule, CLEAR_RISK),
        )
        drift = _with_rise(drift, errors[order], count) if risen else drift
        newest = order[-count:]
        if rows.classes is not None and not np.ptp(rows.truth[newest]):
            newest = newest[:0]
        return FoundDrift(drift, np.sort(positions[newest]))
    return None


def _orders(
    dates: dict[Any, IntArray], rows: int, with_file: bool
) -> Iterator[tuple[Any, IntArray]]:
    """Yield the positions from oldest to newest, by each date and then by the file."""
    for name, times in dates.items():
        # Equal times are shuffled, since a file may be sorted by anything within them.
        mixed = np.random.default_rng(0).permutation(np.flatnonzero(times >= 0))
        order = mixed[times[mixed].argsort(kind="stable")]
        # A file that follows a date, up or down, has no order of its own.
        with_file &= bool(abs(np.corrcoef(order, np.arange(len(order)))[0, 1]) < 0.7)
        yield name, order
    if with_file:
        yield None, np.arange(rows)


def _shuffled_within(batches: IntArray, units: IntArray) -> IntArray:
    """A batch's own order is that of its classes. Consecutive rows of one group stay together."""
    runs = np.append(0, (np.diff(units) != 0).cumsum())
    return np.lexsort((np.random.default_rng(0).permutation(runs[-1] + 1)[runs], batches))


def _within_parts(order: IntArray, codes: IntArray) -> IntArray:
    """Interleave the parts, each in its own order. That one comes after another is no drift."""
    progress = pd.Series(np.arange(len(order))).groupby(codes[order]).rank(pct=True)
    return order[progress.to_numpy().argsort(kind="stable")]


def _scanned_series(rows: Rows, frame: pd.DataFrame) -> FloatArray:
    """Return errors less their mean, and 0 where unknown, as (series, rows)."""
    if rows.classes is None:  # capped, so that a few wild rows can't hide a rise
        frame["model"] /= frame["model"].mean() or 1
        frame = frame.clip(upper=frame.quantile(0.98), axis=1)
        return (frame - frame.mean()).fillna(0).to_numpy().T
    # Within classes, each of which weighs alike: a rare class's drift hardly shows in accuracy.
    sizes = frame[["size", "model"]]
    within = sizes - sizes.groupby(rows.truth).transform("mean")
    weights = 1 / np.bincount(rows.truth)[rows.truth].clip(min=FEWEST_ROWS / 2)
    within = within.mul(weights / weights.mean(), axis=0)
    return np.nan_to_num(np.hstack([within, (frame - frame.mean())[["slope", "model"]]])).T


def _block_starts(units: IntArray, most: int) -> IntArray:
    """Return where about equal blocks start. Consecutive rows of one group stay in one."""
    possible = np.append(0, np.flatnonzero(np.diff(units)) + 1)
    even = np.linspace(0, len(units), most, endpoint=False)
    return np.unique(possible[possible.searchsorted(even, side="right") - 1])


@lru_cache(maxsize=4)
def _shuffles(blocks: int) -> IntArray:
    return np.random.default_rng(0).permuted(np.tile(np.arange(blocks), (SHUFFLES, 1)), axis=1)


def _rows_with_higher_errors(series: FloatArray, units: IntArray, risk: float) -> int:
    """Return on how many of the newest rows, up to a third, errors are clearly higher, or 0."""
    starts = _block_starts(units, min(SCAN_BLOCKS, len(units) // 2))
    if len(starts) < RULE_BLOCKS:
        return 0
    sums = np.add.reduceat(series, starts, axis=1)
    sums -= sums.mean(axis=1, keepdims=True)
    sums /= sums.std(axis=1, keepdims=True).clip(LEAST_SPREAD * np.sqrt(len(units) / len(starts)))
    blocks = np.arange(1, len(starts) // 3 + 1)
    sizes = len(units) - starts[-blocks]
    weights = ((sizes >= FEWEST_SCANNED) & (blocks > 1)) / np.sqrt(blocks - blocks**2 / len(starts))

    places = np.arange(len(starts))
    trend = (places - places.mean()) / places.std() / np.sqrt(len(places))
    # A step at each place, and a steady rise, which lasts longer than any step.
    contrasts = np.column_stack([(places[:, None] >= len(places) - blocks) * weights, trend])
    found = (sums @ contrasts).max(axis=0)
    if found.max() < 1.5:  # far from rare, so the shuffles can be spared
        return 0
    under_null = (sums[:, _shuffles(len(starts))] @ contrasts).max(axis=0)
    if np.mean(under_null.max(axis=1) >= found.max()) <= risk:
        return int(np.append(sizes, sizes[-1])[found.argmax()])
    # As one contrast among many steps, a steady rise would seldom stand out in a small pilot.
    # That weaker evidence counts only if the last series, the model's own errors, rises too.
    rare = np.mean(under_null[:, -1] >= found[-1]) <= TREND_RISKS * risk
    return int(sizes[-1]) if rare and sums[-1] @ trend > 0.5 else 0


def _with_rise(drift: TimeDrift, errors: FloatArray, count: int) -> TimeDrift:
    """Add the model's mean errors, if it is this model that does worse on the newest rows."""
    newest, earlier = pd.Series(errors[-count:]), pd.Series(errors[:-count])
    error = pd.Series(errors).std() / np.sqrt(max(newest.count(), 1))
    if not newest.mean() - earlier.mean() > max(2 * error, LEAST_SPREAD * earlier.mean()):
        return drift
    return replace(drift, newest_error=float(newest.mean()), earlier_error=float(earlier.mean()))


def _rule_changes(
    features: FloatArray, residuals: FloatArray, units: IntArray, risk: float
) -> bool:
    starts = _block_starts(units, RULE_BLOCKS)
    if len(starts) < RULE_BLOCKS / 2:
        return False
    gradients = np.array(
        [
            (features[rows].T @ residuals[rows]).ravel() / len(rows)
            for rows in np.split(np.arange(len(units)), starts[1:])
        ]
    )
    gradients -= gradients.mean(axis=0)
    agreement, places = gradients @ gradients.T, np.arange(len(starts))
    nearness = np.exp(-np.abs(places[:, None] - places) / 2) * (1 - np.eye(len(starts)))
    trend = (places - places.mean()) / places.std() / len(places)
    kernels = np.array([nearness / nearness.sum(), np.outer(trend, trend)])
    shuffled = _shuffles(len(starts))
    under_null = np.tensordot(agreement[shuffled[:, :, None], shuffled[:, None]], kernels.T)
    found = np.tensordot(kernels, agreement)
    rare = np.mean(under_null >= found, axis=0) <= risk * np.array(KERNEL_RISKS)
    return bool(np.any(rare & (found - under_null.mean(axis=0) > LEAST_SHARES)))


def _ridge_probe(
    columns: list[pd.Series], truth: Array, classes: Array | None
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return the regression's uncorrelated inputs, centred fitted values and scaled residuals."""
    rng, parts = np.random.default_rng(0), [np.ones((len(truth), 1))]
    frame = pd.DataFrame(
        {
            place: column.array
            for place, column in enumerate(columns)
            if (column.dtype != object or isinstance(column.iloc[0], str))
            # A running number would make the regression's own faults depend on the time.
            and not (column.dtype.kind in "iuf" and column.is_monotonic_increasing)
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
        outcomes = (truth[:, None] == np.argsort(-np.bincount(truth))[:MOST_CLASSES]).astype(float)
    centred = outcomes - outcomes.mean(axis=0)
    linear = features @ (features.T @ centred) / len(features)
    fitted = outcomes.mean(axis=0) + linear
    if classes is not None:  # a row that is clearly classed right is no error
        fitted = softmax(SHARPNESS * fitted, axis=1)
    return features, linear, (outcomes - fitted) / (np.sqrt(centred.var(axis=0).sum()) or 1)


def _ranks(values: FloatArray) -> FloatArray:
    return 2 * pd.DataFrame(values).rank(pct=True).fillna(0.5).to_numpy()
