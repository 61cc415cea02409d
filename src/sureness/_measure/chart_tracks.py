"""Runs' curves, cut down to what a page can draw, and the drops in them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sureness._core.rows import FloatArray, IntArray
from sureness._drawing.limits import MOST_RUNS, evenly, thinned, wild_below
from sureness._engine.runs import Run
from sureness._measure.result import MeasureResult

FEWEST_STEPS = 20
MOST_DROPS = 12
# A drop is a fall of this many times the median change among the steps nearest in size.
DROP_FACTOR = 4
NEAREST_STEPS = 41


@dataclass(frozen=True)
class Track:
    """A run's successful fits, by ascending size."""

    run: Run
    sizes: IntArray
    scores: FloatArray


@dataclass(frozen=True)
class Drop:
    """The rows between two sizes of a run lowered its score by `fall`, to `score`."""

    run: Run
    before: int
    after: int
    score: float
    fall: float

    @property
    def positions(self) -> IntArray:
        """Those rows' positions in X, or none if the run's subset doesn't hold them all."""
        subset = self.run.subset
        return subset[self.before : self.after] if self.after <= len(subset) else subset[:0]


def tracks_of(result: MeasureResult) -> list[Track]:
    tracks = []
    for run in result.runs:
        if run.curve is not None:
            order = np.argsort(run.curve.sizes)
            order = order[np.isfinite(run.curve.test[order])]
            if len(order):
                tracks.append(Track(run, run.curve.sizes[order], run.curve.test[order]))
    return tracks


def drops_of(result: MeasureResult, tracks: list[Track]) -> list[Drop]:
    """Return the falls that stand out most from the usual change at their size.

    Scores swing more on few rows than on many, so one threshold would flag only the first steps.
    """
    changes = np.concatenate([np.diff(track.scores) for track in tracks])
    sizes = np.concatenate([track.sizes[1:] for track in tracks])
    owners = np.repeat(np.arange(len(tracks)), [len(track.sizes) - 1 for track in tracks])
    by_size = np.argsort(sizes, kind="stable")
    nearest = pd.Series(np.abs(changes[by_size])).rolling(NEAREST_STEPS, center=True, min_periods=1)
    usual = np.empty(len(changes))
    usual[by_size] = nearest.median()
    # One test row changing sides is never a drop.
    least = 1e-9
    if result.data.task == "classification":
        least = 1.5 / min(split.test_rows for split in result.splits)
    excess = -changes / np.maximum(DROP_FACTOR * usual, least)
    drops = []
    # Nor is a score that is wildly bad, as an R² of -40 on six rows is: that is no noisy row.
    scores = np.concatenate([track.scores[1:] for track in tracks])
    if len(scores) and scores.min() < 0:
        top = max(track.scores.max() for track in tracks)
        excess[scores < wild_below(top, np.median(scores))] = 0
    for step in np.argsort(-excess, kind="stable")[: min(MOST_DROPS, np.sum(excess > 1))]:
        track = tracks[owners[step]]
        at = int(np.searchsorted(track.sizes, sizes[step]))
        before, after = track.sizes[at - 1 : at + 1].tolist()
        drops.append(Drop(track.run, before, after, track.scores[at], -changes[step]))
    return drops


def drawable(
    tracks: list[Track], drops: list[Drop], featured: Run | None, most_points: int
) -> list[Track]:
    """Thin runs and steps to a page's worth, keeping the drops, crossings and featured run."""
    runs = evenly(len(tracks), min(MOST_RUNS, most_points // FEWEST_STEPS + 1))
    kept = {featured, *(drop.run for drop in drops), *(tracks[i].run for i in runs)}
    tracks = [track for track in tracks if track.run in kept]
    if sum(len(track.sizes) for track in tracks) <= most_points:
        return tracks
    shown = []
    for track in tracks:
        marked = [size for d in drops if d.run is track.run for size in (d.before, d.after)]
        steps = np.isin(track.sizes, [*marked, track.run.rows or 0])
        steps[thinned(len(steps), max(most_points // len(tracks), FEWEST_STEPS))] = True
        shown.append(Track(track.run, track.sizes[steps], track.scores[steps]))
    return shown
