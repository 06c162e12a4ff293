"""Batches for stages whose inputs are costly: patches of a pool of prepared crops.

A search for every patch would cost more than its training step.
"""

import functools
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
from jaxtyping import Array

from train.config import Config, StageConfig
from train.pairs import Pictures, random_pair
from train.patches import reorient
from train.pool_cache import cached, fingerprint
from train.step import Batch

# A tree of square pictures. The first has the input's size, and the others a multiple of it.
Example = Any

# Keep apart the random streams that share a seed; 0 is that of batches with no pool.
_POOL, _BATCH = 1, 2


class Recipe(NamedTuple):
    """How a stage turns an 8-bit pair into an example."""

    prepare: Callable[[Array, Array, float], Example]  # And its place in the pool, from 0 to 1.
    causes: Any  # The weights and settings that `prepare` uses, beside the config.
    stream: int = 0  # Stages of one run differ in this, and so draw other crops.


def pooled_batches(
    config: Config, stage: StageConfig, pictures: Pictures, recipe: Recipe, cache: Path | None
) -> Callable[[int], Batch]:
    """A function from a step's number to its batch."""
    data, scale = config.data, config.model.scale
    # A short run has no use for more crops than it draws patches.
    count = min(data.pool, stage.steps * stage.batch_size)

    def make_pool(number: int) -> list[np.ndarray]:
        devices = jax.local_devices()

        def example(index: int) -> list[np.ndarray]:
            rng = np.random.default_rng([config.seed, _POOL, recipe.stream, number, index])
            pair = random_pair(pictures, data.window, config.model, rng, data.candidates)
            small, target = jax.device_put(pair, devices[index % len(devices)])
            return jax.device_get(jax.tree.leaves(recipe.prepare(small, target, index / count)))

        with ThreadPoolExecutor(len(devices)) as threads:
            examples = list(threads.map(example, range(count)))
        return [np.stack(parts) for parts in zip(*examples, strict=True)]

    @functools.cache
    def key_and_structure() -> tuple[str, Any]:
        pair = (np.zeros((side, side, 3), np.uint8) for side in (data.window, data.window * scale))
        example = jax.eval_shape(lambda small, target: recipe.prepare(small, target, 0), *pair)
        causes = config.model, config.seed, data.window, data.candidates, count, recipe[1:]
        return fingerprint(causes, pictures), jax.tree.structure(example)

    @functools.lru_cache(maxsize=1)
    def pool(number: int) -> Example:
        (key, structure), make = key_and_structure(), functools.partial(make_pool, number)
        parts = cached(cache, f"{key}-{number}", make) if cache else make()
        return jax.tree.unflatten(structure, parts)

    def batch(step: int) -> Batch:
        crops = pool(step // data.pool_steps)
        rng = np.random.default_rng([config.seed, _BATCH, recipe.stream, step])
        patches = [_cut(crops, stage.patch_size, rng) for _ in range(stage.batch_size)]
        return jax.tree.map(lambda *parts: np.stack(parts), *patches)

    return batch


def _cut(crops: Example, size: int, rng: np.random.Generator) -> Example:
    """The same random patch, in a random orientation, of every part of one crop."""
    count, window = crops[0].shape[:2]
    index, isometry = int(rng.integers(count)), int(rng.integers(8))
    top, left = rng.integers(window - size + 1, size=2)

    def cut(part: np.ndarray) -> np.ndarray:
        pixel = part.shape[1] // window
        rows, columns = (slice(start * pixel, (start + size) * pixel) for start in (top, left))
        return reorient(part[index, rows, columns], isometry)

    return jax.tree.map(cut, crops)
