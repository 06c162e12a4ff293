"""`pnp`: a prior that upscales sharp but noisy images, then recovery on the whole method."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from fsr_jax.errors import require
from fsr_jax.imaging.kernels import convolve, gaussian
from fsr_jax.imaging.noise import MOST_NOISE
from fsr_jax.methods import pnp, pnp_recovery
from fsr_jax.methods.model import Model, Params
from train.config import Config
from train.data.blur_kernels import KERNEL_SIDE, random_kernel
from train.data.degradations import as_levels
from train.data.degradations.noise import noisy, white_noise
from train.data.pairs import Images, Pairs, Pick, Tile, patch_of_tile
from train.engine.stage import Stage, Task, pooled, reused, reused_side
from train.engine.validation import Validation, validate
from train.losses import weighted_terms
from train.tasks.recovery_stage import Packed, packed, recovery_stage

_CLEAN_PROBABILITY = 0.1  # Of the prior's patches, as in DPSR.
_NOISY_PROBABILITY = 0.6  # Of the crops for recovery.
_VALIDATION_BLUR, _VALIDATION_NOISE = 1.2, 2.0


def stages(config: Config, held_out: Images) -> list[Stage]:
    settings, first = config.model, config.error_stage
    require(
        config.data.window >= KERNEL_SIDE,
        f"data.window must be at least {KERNEL_SIDE}, to hold the blurs that recovery trains on",
    )
    pairs, rng = (
        Pairs(config.data.window, settings.scale, config.operations),
        np.random.default_rng(0),
    )
    kernel = gaussian(_VALIDATION_BLUR)
    cases = [
        (noisy(convolve(lr, kernel, circular=True), _VALIDATION_NOISE, rng), hr)
        for lr, hr in pairs.for_validation(held_out)
    ]

    def score(method: str, params: Params) -> Validation:
        known = {"blur": kernel, "noise": _VALIDATION_NOISE, "circular": True}
        return validate(Model(settings, params).build(method, **known), cases)

    def loss(params: Params, patches: tuple[Array, Array, Array]) -> dict[str, Array]:
        lr, sigma, hr = patches
        sr = pnp.prior(settings, params, lr / 255, sigma)
        return weighted_terms(first.loss, sr, hr / 255, config.chroma_weight, params)

    def prepare(params: Params, drawn: tuple[Array, Array, Array, Array]) -> Packed:
        lr, hr, blur, noise = drawn
        estimate = pnp.restore(settings, params, lr / 255, blur, noise, (0, 0))
        sharpened, draft = pnp_recovery.draft(settings, lr / 255, estimate, blur, noise, (0, 0))
        return packed(255 * sharpened, hr, draft)

    sharp = reused(config, first, pairs._replace(side=reused_side(first)).tile, patch=_noisy_patch)
    draw, name = functools.partial(_blurred_pair, pairs), "error_network"
    blurred = pooled(config.data, config.recovery_stage, draw, prepare=(prepare,))
    return [
        Stage(name, name, "pnp", first, sharp, loss, functools.partial(score, "pnp")),
        recovery_stage(config, blurred, "pnp-recovery", functools.partial(score, "pnp-recovery")),
    ]


def _noisy_patch(tile: Tile, key: Array, size: int) -> tuple[Array, Array, Array]:
    patch_key, level_key, noise_key = jax.random.split(key, 3)
    lr, hr = patch_of_tile(tile, patch_key, size)
    level, chance = jax.random.uniform(level_key, (2, 1, 1, 1))
    # Squared, as most of the method's passes are at low levels.
    sigma = MOST_NOISE * level**2 * (chance > _CLEAN_PROBABILITY)
    noise = jax.random.normal(noise_key, lr.shape)
    is_grey = (lr == lr[..., :1]).all()
    return lr + sigma * jnp.where(is_grey, noise[..., :1], noise), sigma, hr


def _blurred_pair(pairs: Pairs, pick: Pick, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    lr, hr = pairs.pair(pick, rng)
    noise = MOST_NOISE ** rng.random() * (rng.random() < _NOISY_PROBABILITY)
    kernel = random_kernel(rng)
    levels = as_levels(convolve(lr, kernel, circular=True) + noise * white_noise(lr, rng))
    return levels, hr, kernel, np.array(noise, np.float32)


TASK = Task(
    stages,
    ("error_stage.loss", "recovery_stage.loss", "error_stage.reuse"),
    degradations=("blurred",),
)
