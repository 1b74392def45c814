"""Pictures as arrays of brightness: the two that are built in, and the user's own files."""

import math
import os
import re
from functools import cache
from pathlib import Path
from typing import IO

import numpy as np

from prviz.base.arguments import Array, whole_number
from prviz.base.browser import IN_BROWSER

ImageFile = str | os.PathLike | IO[bytes]

PICTURES = ("camera", "cell")

_WEIGHT_BITS = 22  # of Pillow's fixed-point averages


def load_image(source: ImageFile, size: int = 128) -> Array:
    """Read a picture as its viewer sees it: upright, in grey, with white behind any transparency.

    Parameters
    ----------
    source : str, path or binary file
        "camera", "cell", or a JPEG, PNG, TIFF, BMP, GIF or WebP file of up to 120 megapixels.
        A stack, an animation and a picture with NaN in it are refused.
    size : int
        A picture whose longer side exceeds this is scaled down to it.

    Returns
    -------
    (height, width) array
        Brightness from 0 to 1. Floats, signed integers and integers of more than 16 bits have no
        fixed white, and are divided by their largest modulus.

    Examples
    --------
    >>> pv.load_image("camera", size=64).shape
    (64, 64)
    """
    size = whole_number("size", size)
    if isinstance(source, str) and source in PICTURES:
        return _scaled_down(_levels(source), size)
    if IN_BROWSER:
        return _scaled_down(_read_pgm(source), size)
    from prviz.retrieval.image_files import read_picture  # only files need Pillow

    return read_picture(source, size)


def fitted(sides: tuple[int, ...], size: int) -> tuple[int, int]:
    """A picture's two sides, scaled down together until neither exceeds `size`."""
    shrink = min(1, size / max(sides))
    return max(1, round(sides[0] * shrink)), max(1, round(sides[1] * shrink))


@cache
def _levels(name: str) -> Array:
    with np.load(Path(__file__).with_name("pictures") / "pictures.npz") as pictures:
        return pictures[name]


def _read_pgm(source: ImageFile) -> Array:
    """A browser's Python has no Pillow, so the page decodes an upload and sends it as plain PGM."""
    content = Path(source).read_bytes() if isinstance(source, str | os.PathLike) else source.read()
    header = re.match(rb"P5\s+([1-9]\d*)\s+([1-9]\d*)\s+255\s", content)
    if not header or len(content) != header.end() + int(header[1]) * int(header[2]):
        raise ValueError(
            "This file cannot be read here. In a browser, use the Image explorer's upload, with a "
            "JPEG, PNG, GIF, BMP or WebP picture."
        )
    return np.frombuffer(content, np.uint8, offset=header.end()).reshape(-1, int(header[1]))


def _scaled_down(levels: Array, size: int) -> Array:
    height, width = fitted(levels.shape, size)
    return _box_filtered(_box_filtered(levels.T, width).T, height) / 255


def _box_filtered(levels: Array, rows: int) -> Array:
    """Average rows of 8-bit levels down to `rows`.

    It rounds as Pillow's box filter does, to the bit, since share links depend on the values.
    """
    if rows == len(levels):
        return levels
    scale = len(levels) / rows
    centres = (np.arange(rows)[:, None] + 0.5) * scale
    source = np.floor(centres - scale / 2 + 0.5).astype(int) + np.arange(math.ceil(scale))
    offsets = (source - centres + 0.5) * (1 / scale)
    inside = (source < np.floor(centres + scale / 2 + 0.5)) & (offsets > -0.5) & (offsets <= 0.5)
    weights = np.floor(2**_WEIGHT_BITS * inside / inside.sum(axis=1, keepdims=True) + 0.5)
    sums = np.einsum("ij,ijk->ik", weights, levels.take(source, axis=0, mode="clip"))
    return np.floor(sums / 2**_WEIGHT_BITS + 0.5)
