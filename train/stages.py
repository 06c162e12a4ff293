"""What each stage trains: its network, its batches, its loss and the method that shows it.

A batch depends only on the seed, the stage and the step, so a resumed run needs no data state.
"""

import dataclasses
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from fsr_jax.imaging.resize import shrink_8bit
from fsr_jax.methods import cnn, fsr
from fsr_jax.methods.model import Model, ModelSettings, Params, jit_stage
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


class Example(NamedTuple):
    """A crop for the recovery stage, packed to keep a pool of them small."""

    small: Array  # uint8.
    target: Array  # uint8.
    draft: fsr.Draft  # float16, with the estimate less the target, which that type holds well.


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
    pools: dict[int, list[Example]] = {}

    def fill_pool(number: int) -> list[Example]:
        rng = np.random.default_rng([config.seed, _RECOVERY_POOL, number])
        # A short run has no use for more crops than it draws patches.
        count = min(data.pool, stage.steps * stage.batch_size)
        crops = [random_patch(pictures, data.window * settings.scale, rng) for _ in range(count)]
        devices = jax.local_devices()

        def example(index: int) -> Example:
            crop = jax.device_put(crops[index], devices[index % len(devices)])
            return jax.device_get(_example(settings, params, crop))

        with ThreadPoolExecutor(len(devices)) as threads:
            return list(threads.map(example, range(len(crops))))

    def batch(step: int) -> Batch:
        number = step // data.pool_steps
        if number not in pools:
            pools.clear()
            pools[number] = fill_pool(number)
        rng = np.random.default_rng([config.seed, _RECOVERY_BATCH, step])
        patches = [_cut(pools[number], stage.patch_size, rng) for _ in range(stage.batch_size)]
        return jax.tree.map(lambda *parts: np.stack(parts), *patches)

    def loss(trained: Params, examples: Example) -> Array:
        small, target, draft = jax.tree.map(lambda x: x.astype(jnp.float32), examples)
        draft = draft._replace(estimate=draft.estimate + target / 255)
        result = fsr.recover(settings, params | {"recovery_network": trained}, small / 255, draft)
        return patch_loss(result, target / 255, config.chroma_weight)

    return Stage("recovery_network", fsr.build, stage, batch, loss)


STAGES = (error_stage, recovery_stage)


@jit_stage
def _example(settings: ModelSettings, params: Params, target: Array) -> Example:
    levels = target.astype(jnp.float32)
    small = shrink_8bit(levels, settings.scale)
    draft = fsr.draft(settings, params, small / 255)
    draft = draft._replace(estimate=draft.estimate - levels / 255)
    return Example(
        small.astype(jnp.uint8), target, jax.tree.map(lambda x: x.astype(jnp.float16), draft)
    )


def _cut(pool: list[Example], size: int, rng: np.random.Generator) -> Example:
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
