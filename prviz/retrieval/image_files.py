"""Decode a picture file. Pillow reads photographs, and tifffile the deep TIFFs of instruments."""

import io
import os
import warnings
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from PIL import Image

from prviz.base.arguments import Array
from prviz.base.memory import require_memory
from prviz.retrieval.images import ImageFile, fitted

LARGEST_MEGAPIXELS = 120

_FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "GIF", "WEBP")
_TIFF_MARKS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_TOO_LARGE = f"The picture exceeds {LARGEST_MEGAPIXELS} megapixels. Scale it down first."
_DAMAGED = "The file is damaged, or is not a JPEG, PNG, TIFF, BMP, GIF or WebP picture."
_LUMA = (0.299, 0.587, 0.114)  # the weights of red, green and blue in grey
# Memory for each pixel, by Pillow's mode, with the copies that are made on the way to grey.
_BYTES = {"1": 3, "L": 3, "P": 3, "RGB": 6, "I;16": 10, "RGBA": 17}
_BYTES_BUFFERED = 12  # more, at full size, inside the decoder of a WebP or a progressive JPEG
_ORIENTATION = 274  # the tag, in EXIF and TIFF alike
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


class _Decoded(NamedTuple):
    grey: Image.Image
    white: float  # the value that stands for it
    orientation: Any
    sides: tuple[int, int]  # of the whole picture; a JPEG may have been decoded smaller


class UnusablePictureError(ValueError):
    """The file is sound, but does not hold one picture that can be used."""


def read_picture(source: ImageFile, size: int) -> Array:
    """The picture upright and in grey, with neither side longer than `size`."""
    if isinstance(source, str | os.PathLike):
        with Path(source).expanduser().open("rb") as file:
            return read_picture(file, size)
    if not source.seekable():
        source = io.BytesIO(source.read())
    source.seek(0)
    head = source.read(30)
    if head[8:12] == b"WEBP":  # whose decoder takes its memory as the file is opened
        sides = _webp_sides(head)
        _require_room(sides, (_BYTES_BUFFERED + _BYTES["RGB"]) * sides[0] * sides[1])
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            deep = _deep_tiff(source) if head.startswith(_TIFF_MARKS) else None
            grey, white, orientation, sides = deep or _photograph(source, size)
    except (UnusablePictureError, MemoryError):
        raise
    except Image.DecompressionBombError:
        raise ValueError(_TOO_LARGE) from None
    except Exception as error:  # on bad bytes, decoders raise errors of every class
        raise ValueError(_DAMAGED) from error
    if orientation in _UPRIGHT:
        grey = grey.transpose(_UPRIGHT[orientation])
    short, long = sorted(fitted(sides, size))
    sides = (short, long) if grey.width <= grey.height else (long, short)
    return np.asarray(grey.resize(sides, Image.Resampling.BOX), dtype=float) / white


def _photograph(file: IO[bytes], size: int) -> _Decoded:
    with Image.open(file, formats=_FORMATS) as image:
        sides = image.size
        if image.format in ("GIF", "PNG", "WEBP") and getattr(image, "is_animated", False):
            raise UnusablePictureError("The file is an animation. Save one of its frames.")
        image.draft("L", (2 * size, 2 * size))  # a JPEG then decodes at as little as 1/8 size
        per_pixel = _BYTES.get("RGBA" if image.has_transparency_data else image.mode, _BYTES["RGB"])
        buffered = _BYTES_BUFFERED * sides[0] * sides[1] if image.info.get("progressive") else 0
        _require_room(sides, image.width * image.height * per_pixel + buffered)
        image.load()  # which turns a TIFF upright, and removes its tag
        orientation = None
        with suppress(Exception):  # a viewer ignores EXIF data that it cannot read
            orientation = image.getexif().get(_ORIENTATION)
        if image.mode.startswith("I"):  # a 16-bit PNG, which a conversion to 8 bits would clip
            return _Decoded(image.convert("F"), 2**16 - 1, orientation, sides)
        if image.has_transparency_data:
            white = Image.new("RGBA", image.size, "white")
            grey = Image.alpha_composite(white, image.convert("RGBA")).convert("L")
        else:
            grey = image.convert("L")
        return _Decoded(grey, 255, orientation, sides)


def _deep_tiff(file: IO[bytes]) -> _Decoded | None:
    """None for a TIFF of ordinary 8-bit colours. Refuses any stack."""
    import tifffile

    kinds = tifffile.PHOTOMETRIC
    with tifffile.TiffFile(file, name="picture", offset=0) as tiff:
        page = tiff.series[0].keyframe
        is_grey = page.photometric in (kinds.MINISBLACK, kinds.MINISWHITE, kinds.CFA)
        has_alpha = any(page.extrasamples)
        full_size = [each for each in tiff.series if not each.keyframe.is_reduced] or tiff.series
        planes = sum(each.size // each.keyframe.size for each in full_size)
        planes *= page.imagedepth * (page.samplesperpixel - has_alpha if is_grey else 1)
        if planes > 1:
            raise UnusablePictureError(
                f"The file is a stack of {planes:,} planes. Save one of them, or read the stack "
                "with tifffile.imread and pass one as an array."
            )
        colour_spaces = kinds.RGB, kinds.PALETTE, kinds.SEPARATED, kinds.YCBCR
        if not is_grey and page.photometric not in colour_spaces:
            space = kinds(page.photometric).name
            raise UnusablePictureError(f"The file stores colours as {space}. Save it as RGB.")
        is_ordinary = page.bitspersample <= 8 and page.sampleformat == tifffile.SAMPLEFORMAT.UINT
        if is_ordinary or not (is_grey or page.photometric == kinds.RGB):
            return None
        sides = page.imagewidth, page.imagelength
        _require_room(sides, 2 * page.nbytes + 12 * page.size)
        # Whether samples are interleaved or in planes of their own, channels come last.
        values = np.moveaxis(page.asarray(squeeze=False)[:, 0], 0, -1).reshape(*sides[::-1], -1)
        orientation = page.tags.valueof(_ORIENTATION)
    shares = _as_shares(values, page.bitspersample)
    grey = shares[..., 0] if is_grey else shares[..., :3] @ np.array(_LUMA, dtype=np.float32)
    if page.photometric == kinds.MINISWHITE:
        grey = 1 - grey
    if has_alpha:
        alpha = _as_shares(values[..., 1 if is_grey else 3], page.bitspersample)
        is_premultiplied = page.extrasamples[0] == tifffile.EXTRASAMPLE.ASSOCALPHA
        grey = (grey if is_premultiplied else grey * alpha) + 1 - alpha
    return _Decoded(Image.fromarray(grey), 1, orientation, sides)


def _as_shares(values: Array, bits: int) -> Array:
    """Samples as shares of white, in single precision."""
    advice = "Read it with tifffile.imread, and pass an array"
    if values.dtype.kind == "c":
        raise UnusablePictureError(f"The picture is complex, so it has no brightness. {advice}.")
    white = max(abs(float(values.min())), abs(float(values.max())))
    if not np.isfinite(white):
        row, column, *_ = np.unravel_index(np.isfinite(values).argmin(), values.shape)
        raise UnusablePictureError(
            f"The pixel in row {row}, column {column} is NaN or infinite. {advice} with such "
            "pixels filled in."
        )
    if values.dtype.kind == "u" and bits <= 16:
        white = 2**bits - 1
    return np.divide(values, white or 1, out=np.empty(values.shape, np.float32), dtype=float)


def _webp_sides(head: bytes) -> tuple[int, int]:
    if head[12:16] == b"VP8X":
        return 1 + int.from_bytes(head[24:27], "little"), 1 + int.from_bytes(head[27:30], "little")
    if head[12:16] == b"VP8L":
        bits = int.from_bytes(head[21:25], "little")
        return 1 + bits % 2**14, 1 + (bits >> 14) % 2**14
    width, height = int.from_bytes(head[26:28], "little"), int.from_bytes(head[28:], "little")
    return width % 2**14, height % 2**14


def _require_room(sides: tuple[int, int], size: float) -> None:
    if sides[0] * sides[1] > LARGEST_MEGAPIXELS * 1e6:
        raise UnusablePictureError(_TOO_LARGE)
    require_memory(size, f"A picture of {sides[0]:,} × {sides[1]:,} pixels", "Scale it down first.")
