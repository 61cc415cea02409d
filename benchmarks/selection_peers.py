"""Other libraries' subsets, drawn from the pool of a `select` result and judged like it."""

import time

import numpy as np
from apricot import FacilityLocationSelection
from imblearn.under_sampling import CondensedNearestNeighbour

from sureness._io.encoding import make_preprocessor

# apricot holds a square matrix for a class.
APRICOT_ROWS_OF_A_CLASS = 4_000
APRICOT_PICKS_OF_A_CLASS = 1_000
GROWTH = 1.12


class Peers:
    """Both peers' choices, as positions in X. Neither depends on the model."""

    def __init__(self, X, y, pool, scale, condensed_rows):
        pool = np.random.default_rng(0).permutation(pool)
        points = make_preprocessor(X, scale).fit_transform(X)[pool]
        started = time.process_time()
        self.condensed = pool[_condensed(points[:condensed_rows], y[pool[:condensed_rows]])]
        self.condensed_seconds = time.process_time() - started
        self.ranking = pool[_facility_ranking(points, y[pool])]
        self.ranking_seconds = time.process_time() - started - self.condensed_seconds

    def cells(self, scores, threshold):
        """Describe each peer's subset. `scores(rows)` gives its validation and test scores."""
        size = 10
        while size < len(self.ranking) and scores(self.ranking[:size], test=False) < threshold:
            size = max(size + 1, int(size * GROWTH))
        return [
            f"{len(rows):,}{'' if scores(rows, test=False) >= threshold else '*'} "
            f"({scores(rows, test=True):.3f})"
            for rows in (self.condensed, self.ranking[:size])
        ]


def _condensed(points, y):
    sampler = CondensedNearestNeighbour(random_state=0)
    sampler.fit_resample(points, y)
    return sampler.sample_indices_


def _facility_ranking(points, y):
    """Rank each class by facility location, and interleave the classes by their shares."""
    rows, turns = [], []
    for label in np.unique(y):
        members = np.flatnonzero(y == label)
        offered = members[:APRICOT_ROWS_OF_A_CLASS]
        picks = min(len(offered), APRICOT_PICKS_OF_A_CLASS)
        selector = FacilityLocationSelection(picks, metric="euclidean", optimizer="lazy")
        rows.append(offered[selector.fit(points[offered].astype(float)).ranking])
        turns.append(np.arange(len(rows[-1])) / len(members))
    return np.concatenate(rows)[np.argsort(np.concatenate(turns), kind="stable")]
