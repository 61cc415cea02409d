"""Opening image files, a few at a time."""

import struct
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
from PIL import Image, ImageOps

from sureness._core.rows import Array

# Pillow would hand some other formats to outside programs.
FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "PPM", "AVIF")
BATCH = 32
_DAMAGED = (OSError, ValueError, SyntaxError, EOFError, struct.error, Image.DecompressionBombError)


def size_of(path: str) -> tuple[int, int] | None:
    """Return the width and height from the file's header alone, or None if it is no image."""
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=FORMATS) as image:
            return image.size
    except Image.DecompressionBombError:
        return 2**16, 2**16
    except _DAMAGED:
        return None


def square(path: str, side: int, crop: float = 1) -> Array | None:
    """Return the middle of a photo, upright and in RGB from 0 to 1, or None if it can't be read."""
    try:
        with Image.open(path, formats=FORMATS) as opened:
            opened.draft("RGB", (2 * side, 2 * side))  # a JPEG then decodes far quicker
            image = _in_rgb(ImageOps.exif_transpose(opened))
    except _DAMAGED:
        return None
    fitted = ImageOps.fit(image, (side, side), Image.Resampling.BICUBIC, bleed=(1 - crop) / 2)
    return np.asarray(fitted, dtype=np.float32) / 255


def _in_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):  # Pillow would clip 16 bits to the lowest 8
        values = np.nan_to_num(np.asarray(image, dtype=np.float32))
        image = Image.fromarray((255 * values.clip(min=0) / (values.max() or 1)).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


def in_batches(
    paths: Sequence[str], side: int, crop: float, encode: Callable[[Array], Array]
) -> Iterator[Array]:
    """Yield the vectors of each batch, with NaN for a file that can't be read."""
    blank = np.zeros((side, side, 3), dtype=np.float32)
    with ThreadPoolExecutor(joblib.cpu_count()) as threads:
        for start in range(0, len(paths), BATCH):
            images = list(
                threads.map(lambda path: square(path, side, crop), paths[start : start + BATCH])
            )
            vectors = encode(np.stack([blank if image is None else image for image in images]))
            vectors[[image is None for image in images]] = np.nan
            yield vectors
