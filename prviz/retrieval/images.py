"""Pictures from files, as arrays of brightness."""

import os
import warnings
from pathlib import Path
from typing import IO, Any

import numpy as np

from prviz.base.arguments import Array, whole_number

ImageFile = str | os.PathLike | IO[bytes]

PICTURES = ("camera", "cell")
LARGEST_MEGAPIXELS = 120
_FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "GIF", "WEBP")


def load_image(source: ImageFile, size: int = 128) -> Array:
    """Read a picture as its viewer sees it: upright, in grey, with white behind any transparency.

    Parameters
    ----------
    source : str, path or binary file
        "camera", "cell", or a JPEG, PNG, TIFF, BMP, GIF or WebP file of up to 120 megapixels.
    size : int
        A picture whose longer side exceeds this is scaled down to it.

    Returns
    -------
    (height, width) array
        Brightness from 0 to 1. Files of 32-bit values are divided by their largest modulus.
    """
    from PIL import Image, ImageOps

    size = whole_number("size", size)
    if isinstance(source, str) and source in PICTURES:
        source = Path(__file__).with_name("pictures") / f"{source}.png"
    too_large = f"The picture exceeds {LARGEST_MEGAPIXELS} megapixels. Scale it down first."
    try:
        with (
            warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
            Image.open(source, formats=_FORMATS) as image,
        ):
            if image.width * image.height > LARGEST_MEGAPIXELS * 1e6:
                raise ValueError(too_large)
            shrink = min(1, size / max(image.size))
            sides = [max(1, round(side * shrink)) for side in sorted(image.size)]
            image.draft("L", (2 * size, 2 * size))  # a JPEG then decodes at as little as 1/8 size
            grey, white = _brightness(ImageOps.exif_transpose(image))
    except Image.DecompressionBombError:
        raise ValueError(too_large) from None
    except OSError as error:
        if error.errno:  # the file system's own message is the clearer one
            raise
        raise ValueError(
            "The file is damaged, or is not a JPEG, PNG, TIFF, BMP, GIF or WebP picture."
        ) from error
    width, height = sides if grey.width <= grey.height else sides[::-1]
    return np.asarray(grey.resize((width, height), Image.Resampling.BOX), dtype=float) / white


def _brightness(image: Any) -> tuple[Any, float]:
    """A one-channel picture, and the value that stands for white in it."""
    from PIL import Image

    if image.mode.startswith(("I", "F")):  # converting these to 8 bits would clip them
        values = np.asarray(image, dtype=np.float32)
        white = 65535 if image.mode.startswith("I;16") else float(np.abs(values).max()) or 1
        return Image.fromarray(values), white
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("L"), 255
