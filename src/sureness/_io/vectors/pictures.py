"""Opening image files, a few at a time."""

import struct
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib
import numpy as np
from PIL import Image, ImageOps

from sureness._core.errors import InputError
from sureness._core.rows import Array

# Pillow would hand some other formats to outside programs.
FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "PPM", "AVIF")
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


def described(
    paths: Sequence[str],
    prepare: Callable[[Image.Image], Array],
    encode: Callable[[Array], Array],
    least_side: int | None = None,
) -> Array:
    """Return a vector for each file, with NaN for one that can't be read."""

    def prepared(path: str) -> tuple[Array, bool]:
        image = upright(path, least_side)
        return prepare(image or Image.new("RGB", (32, 32))), image is None

    with ThreadPoolExecutor(joblib.cpu_count()) as threads:
        images, unreadable = zip(*threads.map(prepared, paths), strict=True)
    vectors = encode(np.stack(images))
    vectors[list(unreadable)] = np.nan
    return vectors


def upright(path: str, least_side: int | None = None) -> Image.Image | None:
    """Return a photo as a viewer shows it, in RGB or fine greys, or None if it can't be read."""
    try:
        with Image.open(path, formats=FORMATS) as opened:
            if least_side:
                opened.draft("RGB", (least_side, least_side))  # a JPEG then decodes far quicker
            image = ImageOps.exif_transpose(opened)
    except _DAMAGED:
        return None
    if image.mode.startswith(("I", "F")):
        return _in_fine_greys(image, path)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


def _in_fine_greys(image: Image.Image, path: str) -> Image.Image:
    """Return floats from 0 to 255. One scale for all files keeps a dark image dark."""
    white = 1 if image.mode == "F" else 65_535
    greys = np.nan_to_num(np.asarray(image, dtype=np.float32)) / (white / 255)
    if greys.min() < -1 or greys.max() > 256:
        raise InputError(
            f"{Path(path).name!r} has pixels outside 0 to {white:,}, so its black and white are "
            "unknown. Save the images with 8 or 16 bits, all on one scale."
        )
    return Image.fromarray(greys)
