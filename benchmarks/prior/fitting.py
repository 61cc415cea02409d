"""From true curves to a prior: a network for each fold of the sources, checked on that fold."""

import zlib
from collections import Counter
from dataclasses import replace

import joblib
import numpy as np
from scipy.stats import norm

from benchmarks.prior import examples, network
from benchmarks.prior.own_curves import own_curves
from benchmarks.prior.true_curves import curves_of_pair, lcdb_curves
from sureness._curves.prior import LEVELS, MIDDLE, REACHES, Prior

FOLDS = 6
COVERAGE = 0.9
# Examples for each doubling of a curve.
DENSITY = 4
# Our own curves are few, but the only ones with other scores; their real pilots are fewer still.
OWN_WEIGHT = {"squared": 4, "absolute": 2.5}
REAL_PILOT_WEIGHT = 8
REAL_DATA_WEIGHT = 2.5


def is_held_out(source):
    """A fifth of the sources had no part in any choice, and measure the method."""
    return zlib.crc32(source.encode()) % 5 == 0


def material(data, cache):
    """Return the true curves, and the real pilots with theirs."""
    curves, pilots = list(lcdb_curves(data)), []
    for pair in own_curves(cache):
        for place, true in curves_of_pair(pair):
            if true is not None:
                curves.append(true)
                seen = (examples.real_pilot(true, pilot, place) for pilot in pair["pilots"])
                pilots += [(true, pilot) for pilot in seen if pilot is not None]
    return curves, pilots


def fitted(curves, pilots):
    level_misses, walk_step, restless_wander = pilot_noise(pilots)
    parallel = joblib.Parallel(-1)
    counts = Counter(true.source for true in curves)
    batches = parallel(
        joblib.delayed(_simulated)(curves[start::8], counts, restless_wander, start)
        for start in range(8)
    )
    real = [examples.example(t, p, t.at(t.loss, p.sizes[-1])) for t, p in pilots]
    real = [
        each._replace(weight=each.weight * REAL_PILOT_WEIGHT * _realness(each)) for each in real
    ]
    table = [each for batch in (*batches, real) for each in batch]
    sources, features, outcomes, weights, tested = map(np.array, zip(*table, strict=True))
    folds = np.array([zlib.crc32(source.encode()) // 5 % FOLDS for source in sources.tolist()])
    networks = parallel(
        joblib.delayed(network.trained)(features, outcomes, weights * (folds != fold), fold)
        for fold in range(FOLDS)
    )
    layers = [
        np.array(layer).astype(np.float16).astype(np.float32)
        for layer in zip(*networks, strict=True)
    ]
    doubt = np.quantile(np.abs(level_misses), COVERAGE) / norm.ppf((1 + COVERAGE) / 2)
    prior = Prior(*layers, np.ones((2, len(REACHES))), float(doubt), walk_step, 0.0)

    said = np.empty((len(table), len(REACHES), len(LEVELS)))
    for fold in range(FOLDS):
        alone = Prior(*(layer[[fold]] for layer in layers), prior.widening, 1, 1, 0)
        said[folds == fold] = alone.quantiles(features[folds == fold], True)
    misses = _misses(said, outcomes)
    widening = np.array(
        [np.nanquantile(np.abs(misses[tested == t]), COVERAGE, axis=0) for t in (False, True)]
    )
    gain_misses = misses[-len(real) :, 2]
    both = np.isfinite(gain_misses)
    luck = np.corrcoef(level_misses[both].clip(-3, 3), gain_misses[both].clip(-2, 2))[0, 1]
    return replace(prior, widening=widening, error_correlation=float(luck))


def pilot_noise(pilots):
    """Return, in their own errors, how far real pilots lay from the truth, and how they strayed."""
    levels, strays, unrest = [], [], []
    for true, pilot in pilots:
        misses = true.ceiling - pilot.mean - true.at(true.loss, pilot.sizes)
        error = np.hypot(pilot.level_error, 1 / pilot.tested_rows if true.floor == 0 else 1e-9)
        levels.append(-misses[-1] / error)
        strays.append((misses[-3] - misses[-1]) / error)
        unrest.append(
            examples.restlessness(
                *(true.at(v, pilot.sizes[-1]) for v in (true.loss, true.training))
            )
        )
    usual = norm.ppf(0.9)
    walk_step, restless = (
        np.quantile(np.abs(s), 0.8) / usual for s in (strays, np.divide(strays, unrest))
    )
    return np.array(levels), float(walk_step), float(restless)


def _simulated(curves, counts, walk_step, seed):
    rng, found = np.random.default_rng(seed), []
    for true in curves:
        doublings = np.log2(true.sizes[-1] / examples.LEAST_ROWS / 2)
        # A source with many copies counts for more than one without, but not for all of them.
        weight = OWN_WEIGHT.get(true.score_family, 1) * min(1, 28 / counts[true.source]) ** 0.5
        weight *= 1 if true.score_family == "accuracy" else _realness(true)
        for _ in range(round(DENSITY * np.clip(doublings, 0, 9))):
            pilot = examples.simulated_pilot(true, rng, walk_step * rng.uniform(0.4, 1))
            for each in filter(None, (pilot, examples.simulated_runs(true, rng))):
                found.append(each._replace(weight=each.weight * weight))
    return found


def _realness(true):
    return 1 if true.source.startswith("synthetic") else REAL_DATA_WEIGHT


def _misses(said, outcomes):
    """Return each outcome's distance from the median, where 1 is the edge of the 90% interval."""
    middle = said[..., MIDDLE]
    edge = np.where(outcomes > middle, said[..., -2], said[..., 1])
    return (outcomes - middle) / (np.abs(edge - middle) + 1e-9)
