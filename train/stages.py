"""What each stage trains: its network, its batches, its loss and the method that shows it.

A batch depends only on the seed, the stage and the step, so a resumed run needs no data state.
"""

import dataclasses
import functools
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from fsr_jax.fractal.collage import Collages
from fsr_jax.imaging.resize import shrink_8bit
from fsr_jax.methods import cnn, fsr
from fsr_jax.methods.model import Model, ModelSettings, Params
from fsr_jax.methods.upscaler import Upscaler
from train.config import Config, StageConfig
from train.patches import Pictures, random_patch, reorient
from train.step import Batch, Loss, patch_loss

# Keep apart the random streams that share a seed.
_ERROR_BATCH, _RECOVERY_POOL, _RECOVERY_BATCH = range(3)


@dataclasses.dataclass(frozen=True)
class Stage:
    network: str  # Its entry in the model's parameters.
    build: Callable[[Model], Upscaler]  # The method whose PSNR shows its progress.
    config: StageConfig
    batch: Callable[[int], Batch]  # From the step's number.
    loss: Loss


class Drafted(NamedTuple):
    """A crop with all that the recovery network is given for it."""

    small: np.ndarray  # In 8-bit levels.
    target: np.ndarray  # In 8-bit levels.
    estimate_error: np.ndarray  # The estimate less the target: small enough for float16.
    collages: Collages


def error_stage(config: Config, pictures: Pictures, params: Params) -> Stage:
    settings, stage = config.model, config.error_stage

    def batch(step: int) -> Batch:
        rng = np.random.default_rng([config.seed, _ERROR_BATCH, step])
        size = stage.patch_size * settings.scale
        return np.stack([random_patch(pictures, size, rng) for _ in range(stage.batch_size)])

    def loss(trained: Params, targets: Array) -> Array:
        # Shrinking each patch, not each picture, shows the network every sub-pixel phase.
        levels = targets.astype(jnp.float32)
        small = shrink_8bit(levels, settings.scale) / 255
        estimate = cnn.estimate(settings, params | {"error_network": trained}, small)
        return patch_loss(estimate, levels / 255, config.chroma_weight)

    return Stage("error_network", cnn.build, stage, batch, loss)


def recovery_stage(config: Config, pictures: Pictures, params: Params) -> Stage:
    """Trains on a pool of drafted crops: a search for every patch would cost more than its step."""
    settings, stage, data = config.model, config.recovery_stage, config.data
    pools: dict[int, list[Drafted]] = {}

    def fill_pool(number: int) -> list[Drafted]:
        rng = np.random.default_rng([config.seed, _RECOVERY_POOL, number])
        # A short run has no use for more crops than it draws patches.
        count = min(data.pool, stage.steps * stage.batch_size)
        crops = [random_patch(pictures, data.window * settings.scale, rng) for _ in range(count)]
        devices = jax.local_devices()

        def draft(index: int) -> Drafted:
            crop = jax.device_put(crops[index], devices[index % len(devices)])
            return jax.device_get(_draft(settings, params, crop))

        with ThreadPoolExecutor(len(devices)) as threads:
            return list(threads.map(draft, range(len(crops))))

    def batch(step: int) -> Batch:
        number = step // data.pool_steps
        if number not in pools:
            pools.clear()
            pools[number] = fill_pool(number)
        rng = np.random.default_rng([config.seed, _RECOVERY_BATCH, step])
        patches = [_cut(pools[number], stage.patch_size, rng) for _ in range(stage.batch_size)]
        return jax.tree.map(lambda *parts: np.stack(parts), *patches)

    def loss(trained: Params, drafted: Drafted) -> Array:
        small, target, error, collages = jax.tree.map(lambda x: x.astype(jnp.float32), drafted)
        both = params | {"recovery_network": trained}
        result = fsr.recover(settings, both, small / 255, target / 255 + error, collages)
        return patch_loss(result, target / 255, config.chroma_weight)

    return Stage("recovery_network", fsr.build, stage, batch, loss)


STAGES = (error_stage, recovery_stage)


@functools.partial(jax.jit, static_argnames="settings")
def _draft(settings: ModelSettings, params: Params, target: Array) -> Batch:
    levels = target.astype(jnp.float32)
    small = shrink_8bit(levels, settings.scale)
    estimate, collages = fsr.draft(settings, params, small / 255)
    halves = jax.tree.map(lambda x: x.astype(jnp.float16), (estimate - levels / 255, collages))
    return Drafted(small.astype(jnp.uint8), target, *halves)


def _cut(pool: list[Drafted], size: int, rng: np.random.Generator) -> Drafted:
    """The same random patch, in a random orientation, of every part of one crop."""
    crop = pool[rng.integers(len(pool))]
    window = len(crop.small)
    top, left = rng.integers(window - size + 1, size=2)
    isometry = int(rng.integers(8))

    def cut(part: np.ndarray) -> np.ndarray:
        pixel = len(part) // window
        rows, columns = (slice(start * pixel, (start + size) * pixel) for start in (top, left))
        return reorient(part[rows, columns], isometry)

    return jax.tree.map(cut, crop)
