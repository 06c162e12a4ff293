import doctest

import jax
import numpy as np
import pytest
import skimage.data
from PIL import Image

import fsr_jax
import fsr_jax.api
from eval.demo import siemens_star
from fsr_jax.imaging.levels import from_float, to_float
from fsr_jax.imaging.metrics import make_pair, psnr
from tests.models import noise

SIDE = 32  # One size for all these tests, so each method compiles once.


@pytest.fixture(scope="module")
def pair():
    return make_pair(skimage.data.astronaut()[340:468, 130:258], 4)


def test_the_docstrings_examples_run():
    failed, attempted = doctest.testmod(fsr_jax.api)
    assert attempted == 6 and not failed


@pytest.mark.parametrize(
    ("method", "recorded"), [("bicubic", 26.84), ("cnn", 29.936), ("fsr", 29.946)]
)
def test_the_shipped_weights_give_what_they_gave_when_trained(method, recorded):
    lr, hr = make_pair(skimage.data.astronaut(), 4)
    result = fsr_jax.upscale(lr, method=method)
    assert psnr(result, hr, 4) == pytest.approx(recorded, abs=0.01)


def test_the_fractal_stage_adds_to_cnn_on_a_pattern_that_repeats_at_every_size():
    lr, hr = make_pair(siemens_star(), 4)
    cnn, fsr = (psnr(fsr_jax.upscale(lr, method=method), hr, 4) for method in ("cnn", "fsr"))
    assert (cnn, fsr) == pytest.approx((21.955, 23.042), abs=0.01)
    assert fsr > cnn + 1


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float16, np.float32, np.float64])
@pytest.mark.parametrize("channels", [(), (1,), (2,), (3,), (4,)])
def test_dtype_and_layout_are_kept(dtype, channels):
    result = fsr_jax.upscale(from_float(noise(SIDE, SIDE, *channels), dtype))
    assert (result.dtype, result.shape) == (dtype, (4 * SIDE, 4 * SIDE, *channels))


def test_every_dtype_gives_the_same_image(pair):
    lr, _ = pair
    floats = fsr_jax.upscale(to_float(lr))
    np.testing.assert_array_equal(fsr_jax.upscale(lr), from_float(floats, np.uint8))
    np.testing.assert_array_equal(
        fsr_jax.upscale(lr * np.uint16(257)), from_float(floats, np.uint16)
    )


def test_a_dark_16_bit_image_keeps_its_precision():
    ramp = np.tile(
        np.arange(0, 8 * SIDE, 8, dtype=np.uint16), (SIDE, 1)
    )  # All below one 8-bit level.
    expected = 2 * np.arange(4 * SIDE) - 3
    np.testing.assert_allclose(fsr_jax.upscale(ramp)[64, 16:-16], expected[16:-16], atol=2)


def test_floats_are_not_clipped():
    result = fsr_jax.upscale(np.float32(np.tile(np.linspace(-1, 3, SIDE), (SIDE, 1))))
    assert result.min() < -0.9 and result.max() > 2.9


@pytest.mark.parametrize("shape", [(1, 1), (1, 30)])
def test_the_thinnest_images_work(shape):
    result = fsr_jax.upscale(np.full(shape, 77, np.uint8))
    np.testing.assert_array_equal(result, np.full((4 * shape[0], 4 * shape[1]), 77))


def test_hidden_colour_stays_hidden_and_opaque_stays_opaque():
    radius = np.hypot(*(np.indices((SIDE, SIDE)) - 15.5))
    alpha = from_float(10 - radius, np.uint8)
    colour = np.where(alpha[..., None] > 0, np.uint8([200, 30, 30]), np.uint8([0, 255, 0]))
    result = fsr_jax.upscale(np.dstack([colour, alpha]))
    sr_alpha, sr_radius = result[..., 3], radius.repeat(4, 0).repeat(4, 1)
    assert (result[sr_alpha > 0][:, :3] == (200, 30, 30)).all()
    assert (sr_alpha[sr_radius < 7.5] == 255).all()
    assert (sr_alpha[sr_radius > 11.5] == 0).all()
    soft = [np.sum((a > 20) & (a < 235)) for a in (sr_alpha, fsr_jax.upscale(alpha, 4, "bicubic"))]
    assert soft[0] < 0.8 * soft[1], "alpha is no sharper than bicubic makes it"


def test_a_loaded_method_composes_with_jit_and_vmap():
    batch = noise(2, 48, 48, 3)
    upscaler = fsr_jax.load("fsr", 4)
    together = jax.jit(jax.vmap(upscaler))(batch)
    for image, result in zip(batch, together, strict=True):
        # Rounding may swap two domains that match almost equally well.
        assert np.mean((result - upscaler(image)) ** 2) < 1e-8


@pytest.mark.parametrize("mode", ["P", "CMYK", "YCbCr", "RGBX", "1", "RGBa"])
def test_a_pillow_image_is_taken_as_it_looks(mode):
    rgba = Image.fromarray(from_float(noise(6, 8, 4), np.uint8))
    image = rgba.convert(mode) if mode == "RGBa" else rgba.convert("RGB").convert(mode)
    shown = np.asarray(image.convert({"1": "L", "RGBa": "RGBA"}.get(mode, "RGB")))
    np.testing.assert_array_equal(*(fsr_jax.upscale(x, 4, "bicubic") for x in (image, shown)))


@pytest.mark.parametrize(
    "size", [{"scale": np.uint8(8)}, {"width": np.int16(320), "tile": np.uint8(250)}]
)
def test_numpys_small_integers_do_not_overflow(size):
    assert fsr_jax.upscale(np.zeros((40, 40)), method="nearest", **size).shape == (320, 320)


def test_options_reach_the_collage():
    assert fsr_jax.load(radius=4).halo < fsr_jax.load().halo < fsr_jax.load(passes=4).halo


@pytest.mark.parametrize(
    ("image", "arguments", "message"),
    [
        (np.zeros((4, 4), np.int64), {}, "uint8, uint16 or floats"),
        (np.zeros((3, 8, 8)), {}, "1 to 4 channels"),
        (np.zeros((0, 4)), {}, r"shape \(0, 4\)"),
        (np.full((4, 4), np.nan), {}, "NaN"),
        (np.full((4, 4), np.inf), {}, "infinity"),
        (np.zeros((4, 4)), {"radius": 10**6}, "radius is past the limit of 128"),
        (np.zeros((4, 4)), {"method": "best"}, "unknown method 'best'"),
        (np.zeros((4, 4)), {"source": "jpeg"}, "unknown source 'jpeg'"),
        (np.zeros((4, 4)), {"quality": 90}, "goes with source"),
        (np.zeros((4, 4)), {"source": "compressed", "quality": 101}, "from 0 to 100"),
        (np.zeros((4, 4)), {"scale": 17}, "from 1 to 16"),
        (np.zeros((4, 4)), {"sharpen": 1}, "unknown option 'sharpen'"),
        (np.zeros((4, 4)), {"radius": 0}, "radius must be positive"),
        (np.zeros((4, 4)), {"tile": 0}, "tile must be"),
        (np.zeros((4, 4)), {"method": "bicubic", "weights": "x"}, "takes no weights"),
    ],
)
def test_bad_arguments_are_named(image, arguments, message):
    with pytest.raises(fsr_jax.InputError, match=message):
        fsr_jax.upscale(image, **arguments)
