import subprocess
import sys
from pathlib import Path

import jax
import numpy as np
import pytest
import skimage.data
from scipy import signal

from fsr_jax.errors import InputError
from fsr_jax.imaging.deblur import deblur
from fsr_jax.imaging.kernels import as_kernel, convolve, gaussian, lr_equivalent
from fsr_jax.imaging.noise import noise_level
from fsr_jax.imaging.resample import resample
from tests.models import noise
from train.data.blur_kernels import random_kernel
from train.data.degradations.noise import noisy


@pytest.mark.parametrize("circular", [True, False])
def test_the_data_step_solves_its_least_squares_problem(circular):
    kernel, blurred, weight = as_kernel(noise(3, 5)), noise(7, 8, 1, seed=1), 0.02
    guess = noise(*((7, 8) if circular else (9, 12)), 1, seed=2)
    mode = {"mode": "same", "boundary": "wrap"} if circular else {"mode": "valid"}
    points = np.eye(guess.size).reshape(-1, *guess.shape[:2])
    blur = np.stack([signal.convolve2d(point, kernel, **mode).ravel() for point in points], axis=1)
    expected = np.linalg.solve(
        blur.T @ blur + weight * np.eye(guess.size),
        blur.T @ blurred.ravel() + weight * guess.ravel(),
    )
    ours = jax.jit(deblur)(blurred, guess, kernel, weight)
    np.testing.assert_allclose(ours.ravel(), expected, atol=2e-3)


def test_a_kernel_is_the_image_of_a_point():
    weights, point = np.array([[1, 2, 0, 0], [0, 0, 0, 5]]), np.pad([[8.0]], 3)[..., None]
    np.testing.assert_allclose(convolve(point, as_kernel(weights))[2:4, 1:5, 0], weights)


def test_blurring_after_downsampling_by_the_equivalent_matches_blurring_before():
    image = skimage.data.camera()[100:340, 100:340, None].astype(np.float32)
    kernel = as_kernel(np.tril(np.ones((9, 9))))
    lr, before = (resample(each, (80, 80)) for each in (image, convolve(image, kernel)))
    misfit, unblurred = (
        np.std((each - before)[8:-8, 8:-8]) for each in (convolve(lr, lr_equivalent(kernel, 3)), lr)
    )
    assert misfit < 0.1 * unblurred


def test_a_gaussian_has_the_width_asked_for():
    line = gaussian(2.0).sum(axis=0)
    assert np.sqrt(line @ (np.arange(len(line)) - len(line) // 2) ** 2) == pytest.approx(2, 0.01)
    assert gaussian(0.0).tolist() == [[1]]


def test_training_kernels_are_centred_blurs_of_one_size():
    rng = np.random.default_rng(0)
    kernels = np.stack([random_kernel(rng) for _ in range(200)])
    assert kernels.min() >= 0
    assert np.abs(kernels.sum(axis=1) @ np.arange(-12, 13)).max() < 0.5


@pytest.mark.parametrize(
    ("blur", "message"),
    [
        (np.zeros((0, 3)), "is empty"),
        (np.zeros((3, 3)), "is empty"),
        ([[1, np.nan]], "NaN"),
        ([[1, -1]], "no blur"),
        (np.ones(3), "two axes"),
        (np.ones((102, 1)), "limit of 101"),
        (-1, "from 0 to 16"),
        (np.nan, "from 0 to 16"),
    ],
)
def test_a_bad_kernel_is_named(blur, message):
    with pytest.raises(InputError, match=message):
        as_kernel(blur)


@pytest.mark.parametrize("level", [3, 10, 25])
def test_planted_noise_is_measured_despite_a_blank_frame(level):
    image = noisy(skimage.data.astronaut()[:256, :256], level, np.random.default_rng(0))
    for each in (image, image * np.uint16(257), np.pad(image, [(60,), (60,), (0,)])):
        assert noise_level(each) == pytest.approx(level, rel=0.15)


def test_every_core_can_deblur_a_tile_at_once():
    """Some JAX releases then wait for ever. It runs apart, so that it can be stopped."""
    program = """
from concurrent.futures import ThreadPoolExecutor
import jax, numpy as np
from fsr_jax.imaging.deblur import deblur
from fsr_jax.inference.dispatch import core_count

tile, kernel = np.ones((200, 200, 3), np.float32), np.ones((3, 3), np.float32) / 9
passes = jax.jit(lambda x: jax.lax.fori_loop(0, 20, lambda _, y: deblur(x, y, kernel, 0.1), x))
with ThreadPoolExecutor(core_count()) as pool:
    print(np.mean(list(pool.map(lambda x: np.asarray(passes(x)), [tile] * 30))))
"""
    command, root = [sys.executable, "-c", program], Path(__file__).parents[2]
    assert subprocess.check_output(command, cwd=root, text=True, timeout=120).strip() == "1.0"
