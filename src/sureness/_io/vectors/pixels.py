"""Small features of an image that need no model: its colours, and the directions of its edges."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageOps

from sureness._core.progress import counting
from sureness._core.rows import Array
from sureness._io.vectors.pictures import described

SIDE, COLOUR_CELLS, EDGE_CELLS, DIRECTIONS = 32, 4, 4, 9
BATCH = 32


class Pixels:
    length = 1.5

    def __call__(self, cells: Sequence[str]) -> Array:
        batches = (cells[start : start + BATCH] for start in range(0, len(cells), BATCH))
        vectors = (described(batch, _middle, features, 2 * SIDE) for batch in batches)
        return np.vstack(list(counting("Reading images", len(cells), vectors)))


def _middle(image: Image.Image) -> Array:
    values = np.atleast_3d(np.asarray(ImageOps.fit(image, (SIDE, SIDE)), dtype=np.float32))
    return np.broadcast_to(values / 255, (SIDE, SIDE, 3))


def features(images: Array) -> Array:
    """Describe (images, height, width, colours) by a coarse grid of colours, and one of edges."""
    grey = images.mean(axis=3)
    down, across = np.gradient(grey, axis=(1, 2))
    turn = np.arctan2(down, across)[..., None] / np.pi * DIRECTIONS - np.arange(DIRECTIONS)
    # An edge counts towards the two nearest directions.
    nearness = 1 - np.abs((turn + DIRECTIONS / 2) % DIRECTIONS - DIRECTIONS / 2)
    edges = np.sqrt(_means(np.hypot(down, across)[..., None] * nearness.clip(min=0), EDGE_CELLS))
    edges /= np.linalg.norm(edges, axis=1, keepdims=True) + 1e-3
    hues = _means(images - grey[..., None], COLOUR_CELLS)
    shades = _means(grey[..., None], 2 * COLOUR_CELLS)
    return np.hstack([edges, hues / 2, shades / 8], dtype=np.float32)


def _means(values: Array, cells: int) -> Array:
    step = SIDE // cells
    return (
        values.reshape(len(values), cells, step, cells, step, -1)
        .mean(axis=(2, 4))
        .reshape(len(values), -1)
    )
