"""Batches: drawn afresh, or cut from a pool of crops that is kept on the device.

A search for every patch would cost more than its training step. On a GPU, so would drawing it.
"""

import functools
import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from train.config import Config, StageConfig
from train.pool_cache import cached, fingerprint
from train.stage import Setup
from train.step import Batch

# A tree of square HxWxC pictures. The first has the input's size, and the others a multiple of it.
Example = Any

# Keep apart the random streams that share a seed.
_FRESH, _POOL, _BATCH = range(3)
_BATCHES_IN_A_POOL = 128  # Of drawn patches that are reused.
_MOST_THREADS = 4  # More would only queue for Python's lock.


class Recipe(NamedTuple):
    """How a stage makes one crop of `data.window` pixels."""

    example: Callable[[np.random.Generator, float], Example]  # Given its place in the pool, 0 to 1.
    causes: Any  # The weights and settings that it uses, beside the config.
    stream: int = 0  # Stages of one run differ in this, and so draw other crops.


def drawn_batches(
    config: Config,
    stage: StageConfig,
    draw: Callable[[np.random.Generator], Example],
    stream: int = 0,
) -> Callable[[int], Batch]:
    """A function from a step's number to its batch, of patches that `draw` makes."""

    def fresh(step: int) -> Batch:
        rng = np.random.default_rng([config.seed, _FRESH, stream, step])
        return _stacked([draw(rng) for _ in range(stage.batch_size)])

    def pool(number: int) -> Example:
        count = min(_BATCHES_IN_A_POOL, stage.steps)
        with ThreadPoolExecutor(_threads()) as threads:
            batches = threads.map(fresh, range(number * count, (number + 1) * count))
            return jax.tree.map(lambda *parts: np.concatenate(parts), *batches)

    if stage.reuse == 1:
        return fresh
    return _from_pools(pool, _BATCHES_IN_A_POOL * stage.reuse, stage, [config.seed, _BATCH, stream])


def pooled_batches(setup: Setup, stage: StageConfig, recipe: Recipe) -> Callable[[int], Batch]:
    """The same, for patches of crops that are costly to make."""
    config, data, devices = setup.config, setup.config.data, jax.local_devices()
    # A short run has no use for more crops than it draws patches.
    count = min(data.pool, stage.steps * stage.batch_size)

    def example(number: int, index: int) -> Example:
        rng = np.random.default_rng([config.seed, _POOL, recipe.stream, number, index])
        with jax.default_device(devices[index % len(devices)]):
            return jax.device_get(recipe.example(rng, index / count))

    def make(number: int) -> list[np.ndarray]:
        with ThreadPoolExecutor(max(len(devices), _threads())) as threads:
            examples = list(threads.map(functools.partial(example, number), range(count)))
        return jax.tree.leaves(_stacked(examples))

    @functools.cache
    def key_and_structure() -> tuple[str, Any]:
        crops = data.window, data.candidates, data.far_share, count
        causes = config.model, config.seed, crops, recipe[1:]
        return fingerprint(causes, setup.pictures), jax.tree.structure(example(0, 0))

    def pool(number: int) -> Example:
        (key, structure), anew = key_and_structure(), functools.partial(make, number)
        parts = cached(setup.cache, f"{key}-{number}", anew) if setup.cache else anew()
        return jax.tree.unflatten(structure, parts)

    return _from_pools(pool, data.pool_steps, stage, [config.seed, _BATCH, recipe.stream])


def _from_pools(
    make: Callable[[int], Example], pool_steps: int, stage: StageConfig, seed: list[int]
) -> Callable[[int], Batch]:
    maker = ThreadPoolExecutor(1)

    @functools.lru_cache(maxsize=2)
    def ordered(number: int) -> Future[Example]:
        return maker.submit(lambda: jax.device_put(make(number)))

    @functools.lru_cache(maxsize=1)
    def pool(number: int) -> Example:
        crops = ordered(number).result()
        # Beside a GPU the CPU is free to make the next one.
        if jax.default_backend() != "cpu" and (number + 1) * pool_steps < stage.steps:
            ordered(number + 1)
        else:
            ordered.cache_clear()
        return crops

    def batch(step: int) -> Batch:
        crops = pool(step // pool_steps)
        count, window = crops[0].shape[:2]
        room = window - stage.patch_size + 1
        rng = np.random.default_rng([*seed, step])
        choices = rng.integers([count, room, room, 8], size=(stage.batch_size, 4))
        return _cut(crops, choices, stage.patch_size)

    return batch


@functools.partial(jax.jit, static_argnames="size")
@functools.partial(jax.vmap, in_axes=(None, 0, None))
def _cut(crops: Example, choice: Array, size: int) -> Example:
    """The same patch, in the same orientation, of every part of one crop."""
    (index, top, left, isometry), window = choice, crops[0].shape[1]

    def cut(part: Array) -> Array:
        pixel = part.shape[1] // window
        corner, sides = (index, top * pixel, left * pixel, 0), (size * pixel, size * pixel)
        patch = jax.lax.dynamic_slice(part, corner, (1, *sides, part.shape[-1]))[0]
        for bit, turn in enumerate((jnp.flipud, jnp.fliplr, lambda x: x.swapaxes(0, 1))):
            patch = jnp.where(isometry >> bit & 1, turn(patch), patch)
        return patch

    return jax.tree.map(cut, crops)


def _stacked(examples: list[Example]) -> Example:
    return jax.tree.map(lambda *parts: np.stack(parts), *examples)


def _threads() -> int:
    return min(os.cpu_count() or 1, _MOST_THREADS)
