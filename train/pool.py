"""Batches for stages whose inputs are costly: patches of a pool of prepared crops.

A search for every patch would cost more than its training step.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jax
import numpy as np
from jaxtyping import Array

from train.config import Config, StageConfig
from train.pairs import Pictures, random_pair
from train.patches import reorient
from train.step import Batch

# A tree of square pictures. The first has the input's size, and the others a multiple of it.
Example = Any
Prepare = Callable[[Array, Array, np.random.Generator], Example]

# Keep apart the random streams that share a seed; 0 is that of batches with no pool.
_POOL, _BATCH = 1, 2


def pooled_batches(
    config: Config, stage: StageConfig, pictures: Pictures, prepare: Prepare
) -> Callable[[int], Batch]:
    """A function from a step's number to its batch. `prepare` is given each 8-bit pair."""
    data = config.data
    pools: dict[int, list[Example]] = {}

    def fill_pool(number: int) -> list[Example]:
        rng = np.random.default_rng([config.seed, _POOL, number])
        # A short run has no use for more crops than it draws patches.
        count = min(data.pool, stage.steps * stage.batch_size)
        devices, streams = jax.local_devices(), rng.spawn(count)

        def example(index: int) -> Example:
            pair = random_pair(pictures, data.window, config.model, streams[index], data.candidates)
            small, target = jax.device_put(pair, devices[index % len(devices)])
            return jax.device_get(prepare(small, target, streams[index]))

        with ThreadPoolExecutor(len(devices)) as threads:
            return list(threads.map(example, range(count)))

    def batch(step: int) -> Batch:
        number = step // data.pool_steps
        if number not in pools:
            pools.clear()
            pools[number] = fill_pool(number)
        rng = np.random.default_rng([config.seed, _BATCH, step])
        patches = [_cut(pools[number], stage.patch_size, rng) for _ in range(stage.batch_size)]
        return jax.tree.map(lambda *parts: np.stack(parts), *patches)

    return batch


def _cut(pool: list[Example], size: int, rng: np.random.Generator) -> Example:
    """The same random patch, in a random orientation, of every part of one crop."""
    crop = pool[rng.integers(len(pool))]
    window = len(crop[0])
    top, left = rng.integers(window - size + 1, size=2)
    isometry = int(rng.integers(8))

    def cut(part: np.ndarray) -> np.ndarray:
        pixel = len(part) // window
        rows, columns = (slice(start * pixel, (start + size) * pixel) for start in (top, left))
        return reorient(part[rows, columns], isometry)

    return jax.tree.map(cut, crop)
