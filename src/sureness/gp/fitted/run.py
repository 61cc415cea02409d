"""One fitted search, from the rows to the chosen program."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from sureness._core.rows import Array
from sureness.gp.evolution import HISTORY, Evolved
from sureness.gp.fitted.choice import chosen_front
from sureness.gp.fitted.observations import Observations
from sureness.gp.fitted.search import Search
from sureness.gp.front import front_around
from sureness.gp.settings import EvolutionSettings
from sureness.gp.training_data import TrainingData


def run_fitted_search(
    X: Array,
    training: TrainingData,
    settings: EvolutionSettings,
    seed: int,
    each_generation: Callable[[], None],
) -> Evolved:
    """Run to the end or, after the first generation, to Ctrl-C: see `stopped_by`."""
    rng = np.random.default_rng(seed)
    left_open = (settings.cases, settings.case_sampling) == (None, "fresh")
    cases = None if left_open else training.first_sample_size(settings)
    with np.errstate(all="ignore"), ThreadPoolExecutor(settings.threads) as pool:
        rows = Observations.of(X, training.truth, training.weights, rng)
        breeding, choosing = rows.split()
        if math.isfinite(settings.max_seconds):
            # A moment's rehearsal compiles the kernels before the clock starts.
            tiny = replace(settings, population_size=1, generations=1)
            Search(rows[:8], rows.ranges, None, tiny, np.random.default_rng(0)).complete(
                pool, lambda: None
            )
        search = Search(breeding, rows.ranges, cases, settings, rng)
        stopped_by = search.complete(pool, each_generation)
        members, chosen = chosen_front(search.best.values(), rows, settings, rng)
    return Evolved(
        program=chosen.program,
        error=chosen.error,
        front=front_around(chosen, members),
        history={key: np.array([record[key] for record in search.records]) for key in HISTORY},
        node_evaluations=search.evaluations,
        case_rows=None,
        stopped_by=stopped_by,
        choosing_rows=int(choosing.counts.sum()),
    )
