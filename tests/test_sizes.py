"""Scales that no weights were trained for, and wrapped borders."""

from fractions import Fraction

import jax.numpy as jnp
import numpy as np
import pytest
import skimage.data

import fsr_jax
from fsr_jax.goal import whole_passes
from fsr_jax.imaging.metrics import make_pair, psnr
from fsr_jax.imaging.resample import resample
from fsr_jax.imaging.resize import resize
from tests.models import noise


@pytest.mark.parametrize(
    ("ratio", "passes"),
    [(1.1, [2]), (3, [3]), (4, [4]), (5, [4]), (6, [4, 2]), (9, [4, 3]), (16, [4, 4])],
)
def test_passes_cover_the_ratio(ratio, passes):
    assert whole_passes(ratio, reach=4) == passes


@pytest.mark.parametrize("factor", [Fraction(5, 2), Fraction(3, 4)])
def test_resampling_equals_matlabs_resize(factor):
    picture = noise(200, 8, 3)  # Several strips.
    expected = resize(jnp.array(picture), factor)
    np.testing.assert_allclose(resample(picture, expected.shape[:2]), expected, atol=1e-6)


@pytest.mark.parametrize("scale", [2, 3, 8])
def test_other_scales_beat_bicubic(scale):
    photo = skimage.data.astronaut()[250 : 250 + 32 * scale, 130 : 130 + 32 * scale]
    small, target = make_pair(photo, scale)
    ours, bicubic = (
        psnr(fsr_jax.upscale(small, scale, method), target, scale) for method in ("cnn", "bicubic")
    )
    assert ours > bicubic + 1


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_flat_stays_flat_at_a_fractional_scale(dtype):
    flat = np.full((32, 32, 4), 0.3 if dtype is np.float32 else 77, dtype)
    result = fsr_jax.upscale(flat, 2.7, "cnn")
    assert result.dtype == dtype
    np.testing.assert_array_equal(result, np.full((86, 86, 4), flat[0, 0, 0]))


@pytest.mark.parametrize(("method", "scale"), [("cnn", 4), ("cnn", 3.5), ("bicubic", 2.5)])
def test_wrapping_leaves_no_border(method, scale):
    texture = noise(12, 10, 3)
    plain, rolled = (
        fsr_jax.upscale(np.roll(texture, shift, (0, 1)), scale, method, wrap=True)
        for shift in (0, 4)
    )
    np.testing.assert_allclose(np.roll(plain, int(4 * scale), (0, 1)), rolled, atol=1e-4)
