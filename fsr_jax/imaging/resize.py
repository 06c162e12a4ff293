"""Bicubic resizing as MATLAB's `imresize` does it, which is what the benchmarks assume.

The kernel is Keys' cubic with a = -0.5, widened when shrinking so that it antialiases.
Borders are symmetric.
"""

import functools
import math
from fractions import Fraction
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

HEIGHT, WIDTH = -3, -2

# How far the cubic kernel reaches, in pixels of the coarser of the two grids.
KERNEL_RADIUS = 2


class Filter(NamedTuple):
    """Makes `len(weights)` new pixels for every `stride` old ones, from one window of them."""

    weights: np.ndarray  # (new pixels, window). Each row sums to one.
    stride: int
    lead: int  # How far before its `stride` pixels the window starts.


def resize(image: Float[Array, "*b h w c"], factor: Fraction) -> Float[Array, "*b H W c"]:
    """Multiplies both sides by `factor`, whose denominator must divide them. Does not clip."""
    if factor == 1:
        return image
    # The order does not change the result; the slower pass, across, gets the fewer rows.
    for axis in (WIDTH, HEIGHT) if factor > 1 else (HEIGHT, WIDTH):
        image = filter_axis(image, axis, cubic_filter(factor))
    return image


def enlarge(image: Float[Array, "*b h w c"], scale: int) -> Float[Array, "*b H W c"]:
    return resize(image, Fraction(scale))


def shrink(image: Float[Array, "*b H W c"], scale: int) -> Float[Array, "*b h w c"]:
    return resize(image, Fraction(1, scale))


def shrink_8bit(levels: Float[Array, "*b H W c"], scale: int) -> Float[Array, "*b h w c"]:
    """Shrinks levels in 0 to 255 as MATLAB shrinks uint8: rounded half up after each pass."""
    for axis in (HEIGHT, WIDTH):
        resized = filter_axis(levels, axis, cubic_filter(Fraction(1, scale)))
        levels = jnp.clip(jnp.floor(resized + 0.5), 0, 255)
    return levels


def cubic_filter(factor: Fraction) -> Filter:
    stretch = max(1 / float(factor), 1.0)
    centres = (np.arange(factor.numerator) + 0.5) / float(factor) - 0.5
    first = math.floor(centres[0] - KERNEL_RADIUS * stretch) + 1
    window = np.arange(first, math.ceil(centres[-1] + KERNEL_RADIUS * stretch))
    weights = cubic(np.abs(window - centres[:, None]) / stretch)
    return Filter(weights / weights.sum(axis=1, keepdims=True), factor.denominator, -first)


def cubic(distance: np.ndarray) -> np.ndarray:
    near = (1.5 * distance - 2.5) * distance**2 + 1
    far = ((-0.5 * distance + 2.5) * distance - 4) * distance + 2
    return np.select([distance <= 1, distance < 2], [near, far])


def filter_axis(image: Array, axis: int, taps: Filter) -> Array:
    """Applies `taps` along `axis`, which counts from the end.

    The weights act on differences from the window's middle, so a flat picture stays flat to the
    last bit. There is no matrix product, so a GPU's reduced precision never enters.
    """
    size, (phases, window) = image.shape[axis], taps.weights.shape
    if size % taps.stride:
        raise ValueError(f"a side of {size} pixels is not a multiple of {taps.stride}")
    span = size - taps.stride + 1
    mirrored = np.pad(np.arange(size), window, mode="symmetric")[window - taps.lead :]
    padded = jnp.take(image, mirrored[: span + window - 1], axis=axis, mode="clip")
    # A new axis after `axis`, along which the weights vary. With lax, as jnp traces much slower.
    padded = jnp.expand_dims(padded, axis)
    shifted = [
        jax.lax.slice_in_dim(padded, tap, tap + span, taps.stride, axis - 1)
        for tap in range(window)
    ]
    shape = [1] * padded.ndim
    shape[axis] = phases
    middle = shifted[window // 2]
    terms = (
        jax.lax.mul(weights.astype(image.dtype).reshape(shape), jax.lax.sub(tap, middle))
        for weights, tap in zip(taps.weights.T, shifted, strict=True)
    )
    result = middle + functools.reduce(jax.lax.add, terms)
    return result.reshape(*image.shape[:axis], -1, *image.shape[axis:][1:])
