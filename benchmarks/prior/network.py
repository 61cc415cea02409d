"""A small network that learns quantiles, by Adam on the pinball loss."""

import numpy as np
from scipy.stats import norm

from sureness._curves.prior import LEVELS, REACHES

WIDTH = 112
BATCH = 512
STEPS = 16_000
RATE = 3e-3
DECAY = 0.15
DROPOUT = 0.1


def _mixing():
    """Outputs add up along the reaches and out from the median, so rare ones lean on the rest."""
    deviates = norm.ppf(LEVELS)
    outward = (deviates[:, None] * deviates > 0) & (np.abs(deviates[:, None]) <= np.abs(deviates))
    levels = np.vstack([np.ones(len(LEVELS)), deviates / 2, 0.15 * outward * np.sign(deviates)])
    along = np.minimum(REACHES, 4) / 3
    reaches = np.vstack([along, np.sqrt(along) / 2, 0.3 * np.triu(np.ones((len(REACHES),) * 2))])
    return 0.3 * np.kron(reaches, levels).astype(np.float32)


def trained(features, outcomes, weights, seed, steps=STEPS):
    """Return three layers, each with its bias as its last row. Examples are drawn by weight."""
    rng, mixing = np.random.default_rng(seed), _mixing()
    widths = features.shape[1], WIDTH, WIDTH, len(mixing)
    layers = [
        (rng.standard_normal((a + 1, b)) * np.sqrt(scale / a)).astype(np.float32)
        for a, b, scale in zip(widths[:-1], widths[1:], (2, 2, 0.01), strict=True)
    ]
    means, squares = ([np.zeros_like(layer) for layer in layers] for _ in range(2))
    levels = np.tile(LEVELS, len(REACHES)).astype(np.float32)
    # So that the tails count about as much as the middle.
    emphasis = (norm.pdf(norm.ppf(levels)) ** -0.5).astype(np.float32)
    features, outcomes = features.astype(np.float32), outcomes.astype(np.float32)
    batches = rng.choice(len(features), (steps, BATCH), p=weights / weights.sum())
    for step, batch in enumerate(batches, 1):
        inputs = [features[batch]]
        for layer in layers[:-1]:
            hidden = np.maximum(inputs[-1] @ layer[:-1] + layer[-1], 0)
            kept = rng.random(hidden.shape, np.float32) > DROPOUT
            inputs.append(hidden * kept / np.float32(1 - DROPOUT))
        said = (inputs[-1] @ layers[-1][:-1] + layers[-1][-1]) @ mixing
        truth = np.repeat(outcomes[batch], len(LEVELS), axis=1)
        slope = (((said > truth) - levels) * emphasis * np.isfinite(truth)) @ mixing.T / BATCH
        rate = RATE * min(step / 200, 1 - step / steps)
        for index in (2, 1, 0):
            layer, given = layers[index], inputs[index]
            gradient = np.vstack([given.T @ slope, slope.sum(axis=0)])
            if index:
                slope = slope @ layer[:-1].T * (given > 0) / np.float32(1 - DROPOUT)
            means[index] += 0.1 * (gradient - means[index])
            squares[index] += 0.01 * (gradient**2 - squares[index])
            layer[:-1] *= 1 - rate * DECAY
            layer -= rate * means[index] / (np.sqrt(squares[index] / (1 - 0.99**step)) + 1e-8)
    return layers[0], layers[1], layers[2] @ mixing
