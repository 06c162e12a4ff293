"""`pnp`: a prior that enlarges sharp but noisy pictures, then recovery on the whole method."""

import functools
from collections.abc import Callable

import jax
import numpy as np
from jaxtyping import Array

from fsr_jax.errors import require
from fsr_jax.imaging.kernels import convolve, gaussian
from fsr_jax.imaging.noise import MOST_NOISE
from fsr_jax.methods import pnp, pnp_recovery
from fsr_jax.methods.model import Model, ModelSettings, Params
from fsr_jax.methods.upscaler import Upscaler
from train import recovery
from train.blurs import KERNEL_SIDE, random_kernel
from train.degradations import noisy
from train.pairs import random_pair, validation_pairs
from train.pool import Recipe, drawn_batches
from train.stage import Setup, Stage, StageMaker
from train.step import patch_loss
from train.validation import Validation, validate

_CLEAN_SHARE = 0.1  # Of the prior's samples, as in DPSR.
_NOISY_SHARE = 0.6  # Of those for recovery.
_VALIDATION_BLUR, _VALIDATION_NOISE = 1.2, 2.0


def stages(_: ModelSettings) -> list[StageMaker]:
    return [prior_stage, recovery_stage]


def prior_stage(setup: Setup, params: Params) -> Stage:
    config, settings, stage = setup.config, setup.config.model, setup.config.error_stage
    require(
        config.data.window >= KERNEL_SIDE,
        f"data.window must be at least {KERNEL_SIDE}, to hold the blurs that recovery trains on",
    )

    def draw(rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        small, target = random_pair(setup.pictures, stage.patch_size, settings, rng)
        # Squared, as most of the method's passes are at low levels.
        sigma = MOST_NOISE * rng.random() ** 2 * (rng.random() > _CLEAN_SHARE)
        told = np.full((*small.shape[:2], 1), sigma, np.float32)
        return small + sigma * _white_noise(small, rng), told, target

    def loss(trained: Params, samples: tuple[Array, Array, Array]) -> Array:
        small, told, target = samples
        result = pnp.prior(settings, {"error_network": trained}, small / 255, told[:, :1, :1])
        return patch_loss(result, target / 255, stage.loss, config.chroma_weight)

    batch, score = drawn_batches(config, stage, draw), _validation(pnp.build, setup)
    return Stage("error_network", "error_network", "pnp", stage, batch, loss, score)


def recovery_stage(setup: Setup, params: Params) -> Stage:
    config, settings, on_device = setup.config, setup.config.model, jax.device_put(params)

    def example(rng: np.random.Generator, _: float) -> recovery.Example:
        small, target = random_pair(setup.pictures, config.data.window, settings, rng)
        noise = MOST_NOISE ** rng.random() * (rng.random() < _NOISY_SHARE)
        kernel = random_kernel(rng)
        levels = convolve(small, kernel, circular=True) + noise * _white_noise(small, rng)
        return _example(settings, on_device, np.rint(levels).clip(0, 255), target, kernel, noise)

    score = _validation(pnp_recovery.build, setup)
    return recovery.recovery_stage(setup, Recipe(example, params), "pnp-recovery", score)


@functools.partial(jax.jit, static_argnames="settings")
def _example(
    settings: ModelSettings,
    params: Params,
    small: Array,
    target: Array,
    kernel: Array,
    noise: Array,
) -> recovery.Example:
    known = kernel, noise, (0, 0)
    estimate = pnp.restore(settings, params, small / 255, *known)
    sharpened, draft = pnp_recovery.draft(settings, small / 255, estimate, *known)
    return recovery.packed(255 * sharpened, target, draft)


def _white_noise(small: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A grey picture's noise is grey too."""
    channels = 3 if np.ptp(small, axis=-1).any() else 1
    return rng.standard_normal((*small.shape[:2], channels), np.float32)


def _validation(build: Callable[..., Upscaler], setup: Setup) -> Callable[[Params], Validation]:
    settings, rng = setup.config.model, np.random.default_rng(0)
    kernel = gaussian(_VALIDATION_BLUR)
    pairs = [
        (noisy(convolve(small, kernel, circular=True), _VALIDATION_NOISE, rng), target)
        for small, target in validation_pairs(setup.held_out, setup.config.data.window, settings)
    ]
    known = {"blur": kernel, "noise": _VALIDATION_NOISE, "circular": True}
    return lambda params: validate(build(Model(settings, params), **known), pairs)
