"""How everything here is timed."""

import statistics
import time
from collections.abc import Callable

import jax


def median_seconds(function: Callable[..., object], *arguments: object, repeats: int = 5) -> float:
    """The median time of a call, after one that compiles."""

    def once() -> float:
        start = time.perf_counter()
        jax.block_until_ready(function(*arguments))
        return time.perf_counter() - start

    once()
    return statistics.median(once() for _ in range(repeats))
