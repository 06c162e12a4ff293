"""Keeps all the hardware busy with tiles: one for each core, or a batch for each GPU."""

import itertools
import math
import os
import sys
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import jax
import numpy as np

from fsr_jax.methods.upscaler import Upscaler

_MOST_THREADS = 8  # Each holds up to 400 MB.
_ALONE_ABOVE = 2**22  # Pixels of a tile's result. Several such would take too much memory.
_BATCH_PIXELS = 2**24  # Of a batch's results.


class Spread(NamedTuple):
    devices: Sequence[Any]  # One for each thread. None is JAX's default.
    batch: int = 1


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def spread_for(tiles: int, result_pixels: int) -> Spread:
    chosen = jax.config.values["jax_default_device"]
    if jax.default_backend() == "cpu":
        # A tile on a core of its own is far quicker than one that XLA splits over them all.
        threads = min(core_count(), _MOST_THREADS) if result_pixels <= _ALONE_ABOVE else 1
        return Spread([chosen] * threads)
    devices = [chosen] if chosen else jax.local_devices()
    most = max(min(_BATCH_PIXELS // result_pixels, tiles // len(devices)), 1)
    # Two threads a device, so that one reads and writes while the other computes.
    return Spread(2 * devices, 2 ** int(math.log2(most)))


def run_tiles[Tile](
    upscaler: Upscaler,
    tiles: Sequence[Tile],
    read: Callable[[Tile], list[np.ndarray]],
    write: Callable[[Tile, np.ndarray], None],
    spread: Spread,
) -> Generator[Tile, None, None]:
    """Gives each tile once it is written. All are of one shape."""

    def run(batch: Sequence[Tile], device: Any) -> Sequence[Tile]:
        inputs = [read(tile) for tile in batch]
        methods = [upscaler.suited_to(each[0]) for each in inputs]
        with jax.default_device(device):
            for method in {id(each): each for each in methods}.values():
                own = [index for index, each in enumerate(methods) if each is method]
                results = _together(method, [inputs[index] for index in own], spread.batch)
                for index, sr in zip(own, results, strict=False):
                    write(batch[index], sr)
        return batch

    batches = itertools.batched(tiles, spread.batch)
    pool = ThreadPoolExecutor(len(spread.devices))
    try:
        yield from itertools.chain.from_iterable(
            pool.map(run, batches, itertools.cycle(spread.devices))
        )
    finally:
        pool.shutdown(cancel_futures=True)


def _together(upscaler: Upscaler, inputs: list[list[np.ndarray]], batch: int) -> np.ndarray:
    """A short batch is filled with repeats, so that it needs no compilation of its own."""
    if batch == 1:
        return np.asarray(upscaler(*inputs[0]))[None]
    stacks = [np.resize(each, (batch, *each[0].shape)) for each in zip(*inputs, strict=True)]
    return np.asarray(jax.vmap(upscaler)(*stacks))
