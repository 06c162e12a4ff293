"""How everything here is timed."""

import statistics
import time
from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax.typing import DTypeLike


def seconds(function: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    jax.block_until_ready(function(*arguments))
    return time.perf_counter() - start


def median_seconds(function: Callable[..., object], *arguments: object, repeats: int = 5) -> float:
    """The median time of a call, after one that compiles."""
    seconds(function, *arguments)
    return statistics.median(seconds(function, *arguments) for _ in range(repeats))


def matrix_product_rate(dtype: DTypeLike = jnp.float32, side: int = 3072) -> float:
    """Operations a second in a large product on one device: about the most that it can do."""
    matrix = jax.random.normal(jax.random.key(0), (side, side), dtype)
    square = jax.jit(lambda values: jnp.matmul(values, values, precision="highest"))
    return 2 * side**3 / median_seconds(square, matrix)
