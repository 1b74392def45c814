import hashlib
import io
import struct

import numpy as np
import pytest
import tifffile
from PIL import Image

import prviz as pv
from prviz.base.memory import TooLargeError

RAMP = np.arange(24, dtype=np.uint8).reshape(4, 6) * 10


def saved(image, kind="PNG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file


@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA", "LA", "P"])
def test_modes_give_one_picture(mode):
    file = saved(Image.fromarray(RAMP).convert(mode))
    np.testing.assert_allclose(pv.load_image(file), RAMP / 255)


def test_sixteen_bits_are_kept(tmp_path):
    values = RAMP.astype(np.uint16) * 250 + 1
    Image.fromarray(values).save(tmp_path / "deep.png")
    np.testing.assert_allclose(pv.load_image(tmp_path / "deep.png"), values / 65535)


def test_transparency_shows_white():
    assert pv.load_image(saved(Image.new("RGBA", (3, 3), (0, 0, 0, 0)))).min() == 1
    assert pv.load_image(saved(Image.new("P", (3, 3)), transparency=0)).min() == 1


def test_a_large_rotated_photo_is_upright_and_small():
    photo = Image.new("L", (8660, 5774))
    photo.paste(255, (0, 0, 4330, 5774))
    exif = Image.Exif()
    exif[0x0112] = 6  # turn clockwise, so the left half becomes the top
    picture = pv.load_image(saved(photo, "JPEG", exif=exif), size=96)
    assert picture.shape == (96, 64)
    assert picture[:47].min() > 0.98
    assert picture[49:].max() < 0.02


def test_refusals_name_their_cause(tmp_path):
    with pytest.raises(ValueError, match="120 megapixels"):
        pv.load_image(saved(Image.new("1", (11_000, 11_000))))
    whole = saved(Image.effect_noise((64, 64), 50)).getvalue()
    for content in (b"no picture", whole[: len(whole) // 2]):
        with pytest.raises(ValueError, match="damaged"):
            pv.load_image(io.BytesIO(content))
    with pytest.raises(FileNotFoundError):
        pv.load_image(tmp_path / "absent.png")
    for image, words in [(np.ones((4, 4, 3)), "colour"), (np.zeros((4, 4)), "black")]:
        with pytest.raises(ValueError, match=words):
            pv.Problem.coded_diffraction(image)


@pytest.mark.parametrize("name", ["camera", "cell"])
def test_shipped_pictures_are_recovered(name):
    assert max(pv.load_image(name, 1000).shape) == 256
    problem = pv.Problem.coded_diffraction(name, masks=6, size=24)
    picture = problem.picture(pv.recover(problem).x)
    assert picture.dtype == float
    np.testing.assert_allclose(picture, pv.load_image(name, 24), atol=1e-6)


@pytest.mark.parametrize("shape", [(1, 7), (5, 3), (4, 4)])
def test_patterns_and_pictures_of_a_complex_array(shape):
    image = np.random.default_rng(0).standard_normal((*shape, 2)) @ [1, 1j]
    problem = pv.Problem.coded_diffraction(image, masks=8)
    expected = np.fft.fftshift(abs(np.fft.fft2(problem.A.masks[2] * image)) ** 2)
    np.testing.assert_allclose(problem.pattern(2), expected)
    np.testing.assert_allclose(problem.picture(image * np.exp(3j)), image)
    assert pv.distance(image * np.exp(3j), image) < 1e-14
    np.testing.assert_allclose(problem.picture(pv.recover(problem).x), image, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "digest"), [("camera", "59d021addb5fa6c1"), ("cell", "0f6c7128fa55eba7")]
)
def test_shipped_pictures_are_those_of_stored_links_at_every_size(name, digest):
    """The digests are of what prviz 0.1.1 gave, through Pillow."""
    pictures = b"".join(pv.load_image(name, size).tobytes() for size in range(1, 258))
    assert hashlib.sha256(pictures).hexdigest()[:16] == digest


def tiff(folder, values, **options):
    tifffile.imwrite(folder / "picture.tif", values, **options)
    return folder / "picture.tif"


SHARES = RAMP / RAMP.max()
DEEP = RAMP.astype(np.uint16) * 257
OPAQUE = np.full_like(DEEP, 65535)


@pytest.mark.parametrize(
    ("values", "options", "expected"),
    [
        (SHARES * 1e300, {}, SHARES),
        (SHARES * 1e-300, {"compression": "lzw", "byteorder": ">"}, SHARES),
        (SHARES.astype(np.float16), {"bigtiff": True}, SHARES.astype(np.float16)),
        (RAMP.astype(np.uint32) * 18_000_000, {"tile": (16, 16)}, SHARES),
        ((RAMP // 2).astype(np.int8) - 100, {}, (RAMP // 2 - 100.0) / 100),
        (DEEP, {"compression": "lzw", "predictor": True}, RAMP / 255),
        (~DEEP, {"photometric": "miniswhite"}, RAMP / 255),
        (~RAMP, {"photometric": "miniswhite"}, RAMP / 255),
        (np.stack([DEEP] * 3), {"photometric": "rgb", "planarconfig": "separate"}, RAMP / 255),
        (np.dstack([SHARES] * 3), {"photometric": "rgb"}, SHARES),
        (
            np.dstack([0 * DEEP, DEEP]),
            {"photometric": "minisblack", "extrasamples": ["unassalpha"]},
            1 - RAMP / 255,
        ),
        (np.dstack([DEEP] * 3 + [OPAQUE]), {"photometric": "rgb"}, RAMP / 255),
        (RAMP[None], {}, RAMP / 255),
    ],
)
def test_tiffs_of_every_depth_give_the_picture(tmp_path, values, options, expected):
    path = tiff(tmp_path, values, **options)
    for source in (path, io.BytesIO(path.read_bytes())):
        np.testing.assert_allclose(pv.load_image(source), expected, atol=1e-6)


@pytest.mark.parametrize("values", [RAMP, DEEP], ids=["8 bits", "16 bits"])
@pytest.mark.parametrize("compression", [None, "lzw"])
def test_a_tiff_is_turned_upright(tmp_path, values, compression):
    upright = [RAMP, RAMP[:, ::-1], RAMP[::-1, ::-1], RAMP[::-1]]
    upright += [RAMP.T, RAMP[::-1].T, RAMP[::-1, ::-1].T, RAMP[:, ::-1].T]
    for orientation, expected in enumerate(upright, 1):
        tag = (274, "H", 1, orientation)
        path = tiff(tmp_path, values, extratags=[tag], compression=compression)
        np.testing.assert_allclose(pv.load_image(path), expected / 255, atol=1e-6)


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        (np.where(RAMP == 80, np.nan, SHARES), {}, "row 1, column 2 is NaN"),
        (np.where(RAMP == 80, -np.inf, SHARES).astype("f"), {}, "row 1, column 2 is NaN or inf"),
        (SHARES * 1j, {}, "complex"),
        (np.dstack([RAMP] * 3), {"photometric": "cielab"}, "colours as CIELAB"),
        (np.stack([RAMP] * 5), {}, "stack of 5"),
        (np.stack([DEEP] * 2), {"imagej": True, "truncate": True}, "stack of 2"),
        (np.dstack([DEEP] * 5), {"photometric": "minisblack", "planarconfig": "contig"}, "of 5"),
    ],
)
def test_a_tiff_that_is_no_single_picture_says_why(tmp_path, values, options, message):
    with pytest.raises(ValueError, match=message):
        pv.load_image(tiff(tmp_path, values, **options))


def test_a_thumbnail_makes_no_stack_but_frames_do(tmp_path):
    path = tiff(tmp_path, DEEP)
    tifffile.imwrite(path, RAMP[:2, :2], append=True, subfiletype=1)
    np.testing.assert_allclose(pv.load_image(path), RAMP / 255, atol=1e-6)
    first, second = Image.fromarray(RAMP), Image.fromarray(~RAMP)
    for kind, message in [("TIFF", "stack of 2"), ("GIF", "animation"), ("PNG", "animation")]:
        with pytest.raises(ValueError, match=message):
            pv.load_image(saved(first, kind, save_all=True, append_images=[second]))


def test_odd_exif_values_do_not_hide_a_photo():
    orientation, bias = struct.pack("<HHII", 274, 3, 1, 6), struct.pack("<HHII", 37380, 10, 1, 38)
    exif = b"Exif\0\0II*\0" + struct.pack("<IH", 8, 2) + orientation + bias
    exif += struct.pack("<Iii", 0, -2, 0)  # an exposure bias of −2/0
    photo = Image.new("L", (32, 16), 51)
    assert pv.load_image(saved(photo, "JPEG", exif=exif)).shape == (32, 16)
    assert pv.load_image(saved(photo, "PNG", exif=b"Exif\0\0junk")).shape == (16, 32)


@pytest.mark.parametrize(
    ("mode", "kind", "options"),
    [
        ("RGBA", "PNG", {}),
        ("F", "TIFF", {}),
        ("RGB", "JPEG", {"progressive": True}),
        ("RGB", "WEBP", {"method": 0}),
        ("RGB", "WEBP", {"method": 0, "lossless": True}),
        ("RGB", "WEBP", {"method": 0, "lossless": True, "xmp": b"extended"}),
    ],
)
def test_a_picture_too_large_for_memory_is_refused_at_once(mode, kind, options, monkeypatch):
    file = saved(Image.new(mode, (3000, 2000)), kind, **options)
    monkeypatch.setenv("PRVIZ_MEMORY_GB", "0.033")
    with pytest.raises(TooLargeError, match="3,000 × 2,000 pixels would need"):
        pv.load_image(file)
