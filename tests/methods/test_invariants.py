"""What the architecture guarantees, checked with random weights."""

import dataclasses

import jax
import numpy as np
import pytest

from fsr_jax.imaging.resize import downsample
from fsr_jax.methods import bicubic, cnn, fsr
from fsr_jax.methods.model import ProjectionSettings
from fsr_jax.networks.backbones.attention import Attention
from tests.models import TINY, noise, random_model

SHAPE = (13, 19)  # Not a whole number of cells.


# The shipped size of window, in an otherwise tiny network.
ATTENTIVE = dataclasses.replace(
    TINY, error_network=Attention(2, channels=4, convolutions=1, heads=1)
)


@pytest.fixture(
    scope="module",
    params=[(cnn, TINY), (fsr, TINY), (cnn, ATTENTIVE)],
    ids=["cnn", "fsr", "attention"],
)
def upscaler(request):
    method, settings = request.param
    return method.build(random_model(settings))


@pytest.mark.parametrize("colour", [(0, 0, 0), (1, 1, 1), (0.8, 0.13, 0.37), (7.3, -0.2, 0.001)])
def test_a_flat_image_stays_exactly_flat(upscaler, colour):
    flat = np.broadcast_to(np.float32(colour), (*SHAPE, 3))
    np.testing.assert_array_equal(upscaler(flat), np.broadcast_to(flat[0, 0], (52, 76, 3)))


def test_a_grey_image_stays_grey(upscaler):
    grey = noise(*SHAPE, 1).repeat(3, axis=-1)
    result = np.asarray(upscaler(grey))
    assert np.ptp(result, axis=-1).max() < 1e-6
    assert np.abs(result - bicubic.build(4)(grey)).max() > 0.1, "the networks did nothing"


def test_blank_collages_leave_the_recovery_network_alone_with_the_estimate():
    blank = dataclasses.replace(TINY, collage=dataclasses.replace(TINY.collage, blank=True))
    params, image = random_model().params, jax.device_put(noise(*SHAPE, 3))
    control, full = (fsr.draft(settings, params, image) for settings in (blank, TINY))
    np.testing.assert_array_equal(control.estimate, full.estimate)
    assert not np.any(control.collages) and np.any(full.collages.change)


def test_the_result_downsamples_to_the_input(upscaler):
    image = noise(*SHAPE, 3)
    np.testing.assert_allclose(downsample(upscaler(image), 4), image, atol=0.25 / 255)


# The projection's long, faint tail would hide a halo that is too short for the other stages.
UNPROJECTED = dataclasses.replace(TINY, projection=ProjectionSettings(radius=0, final=False))


@pytest.mark.parametrize(
    "build",
    [
        lambda: bicubic.build(4),
        lambda: cnn.build(random_model()),
        lambda: cnn.build(random_model(UNPROJECTED)),
        lambda: cnn.build(
            random_model(dataclasses.replace(ATTENTIVE, projection=UNPROJECTED.projection))
        ),
        lambda: fsr.build(random_model()),
        lambda: fsr.build(random_model(dataclasses.replace(UNPROJECTED, scale=3, rounds=2))),
    ],
    ids=["bicubic", "cnn", "cnn-unprojected", "attention", "fsr", "fsr-unprojected-x3-two-rounds"],
)
def test_an_aligned_tile_with_its_halo_equals_the_whole(build):
    upscaler = build()
    step, halo, scale = upscaler.alignment, upscaler.halo, upscaler.scale
    start, kept = (3 if step < 32 else 1) * step, 7
    end = start + 2 * halo + kept
    image = noise(end + 5, end + 11, 3)
    whole = upscaler(image)[start * scale :, start * scale :]
    tile = upscaler(image[start:end, start:end])
    middle = slice(halo * scale, (halo + kept) * scale)
    np.testing.assert_allclose(tile[middle, middle], whole[middle, middle], atol=2e-5)


def test_recovery_with_collages_is_local_to_its_halo():
    upscaler = fsr.on_base(random_model(), is_strong=True)
    start, halo = upscaler.alignment, upscaler.halo
    end = start + 2 * halo + 7
    lr, base = noise(end + 5, end + 11, 3), noise(4 * (end + 5), 4 * (end + 11), 3, seed=1)
    whole = upscaler(lr, base)[4 * start :, 4 * start :]
    tile = upscaler(lr[start:end, start:end], base[4 * start : 4 * end, 4 * start : 4 * end])
    middle = slice(4 * halo, 4 * (halo + 7))
    np.testing.assert_allclose(tile[middle, middle], whole[middle, middle], atol=2e-5)
