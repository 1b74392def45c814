import io

import numpy as np
import pytest
from PIL import Image

import prviz as pv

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
