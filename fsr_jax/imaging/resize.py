"""Bicubic resizing as MATLAB's `imresize` does it, which is what the benchmarks assume.

The kernel is Keys' cubic with a = -0.5, widened when downsampling so that it antialiases.
Borders are symmetric.
"""

import functools
import math
from fractions import Fraction
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, UInt8

HEIGHT, WIDTH = -3, -2

# How far the cubic kernel reaches, in pixels of the coarser of the two grids.
KERNEL_RADIUS = 2


class Filter(NamedTuple):
    """Makes `len(weights)` new pixels for every `stride` old ones, from one run of them."""

    weights: np.ndarray  # (new pixels, taps). Each row sums to one.
    stride: int
    lead: int  # How far before its `stride` pixels the run starts.


def resize(image: Float[Array, "*b h w c"], factor: Fraction) -> Float[Array, "*b H W c"]:
    """Multiplies both sides by `factor`, whose denominator must divide them. Does not clip."""
    if factor == 1:
        return image
    # The order does not change the result; the slower pass, across, gets the fewer rows.
    for axis in (WIDTH, HEIGHT) if factor > 1 else (HEIGHT, WIDTH):
        image = filter_axis(image, axis, cubic_filter(factor))
    return image


def upsample(image: Float[Array, "*b h w c"], scale: int) -> Float[Array, "*b H W c"]:
    return resize(image, Fraction(scale))


def downsample(image: Float[Array, "*b H W c"], scale: int) -> Float[Array, "*b h w c"]:
    return resize(image, Fraction(1, scale))


def downsample_8bit(levels: Float[Array, "*b H W c"], scale: int) -> Float[Array, "*b h w c"]:
    """Downsamples levels in 0 to 255 as MATLAB does uint8: rounded half up after each pass."""
    for axis in (HEIGHT, WIDTH):
        resized = filter_axis(levels, axis, cubic_filter(Fraction(1, scale)))
        levels = jnp.clip(jnp.floor(resized + 0.5), 0, 255)
    return levels


def make_lr(hr: UInt8[np.ndarray, "H W c"], scale: int) -> UInt8[np.ndarray, "h w c"]:
    """`downsample_8bit` for an image as it is stored. Training and scoring both use it."""
    return np.asarray(_make_lr(hr, scale))


@functools.partial(jax.jit, static_argnames="scale")
def _make_lr(hr: Array, scale: int) -> Array:
    return downsample_8bit(hr.astype(jnp.float32), scale).astype(jnp.uint8)


def cubic_filter(factor: Fraction) -> Filter:
    """One period of `resize_weights`."""
    positions, weights = resize_weights(factor.denominator, factor.numerator)
    first = int(positions.min())
    period = np.zeros((len(weights), positions.max() - first + 1))
    np.put_along_axis(period, positions - first, weights, axis=1)
    return Filter(np.trim_zeros(period, "b", axis=1), factor.denominator, -first)


def resize_weights(old: int, new: int, linear: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """For each of `new` pixels, the positions among `old` ones that it reads, and their weights.

    Positions run past both ends. A `linear` kernel, in place of the cubic, never overshoots.
    """
    stretch = max(old / new, 1.0)
    centres = (np.arange(new)[:, None] + 0.5) * old / new - 0.5
    first = np.floor(centres - KERNEL_RADIUS * stretch).astype(int) + 1
    positions = first + np.arange(math.ceil(2 * KERNEL_RADIUS * stretch))
    distance = np.abs(positions - centres) / stretch
    weights = np.maximum(1 - distance, 0) if linear else _cubic(distance)
    return positions, weights / weights.sum(axis=1, keepdims=True)


def _cubic(distance: np.ndarray) -> np.ndarray:
    near = (1.5 * distance - 2.5) * distance**2 + 1
    far = ((-0.5 * distance + 2.5) * distance - 4) * distance + 2
    return np.select([distance <= 1, distance < 2], [near, far])


def mirrored(start: int, count: Any, size: Any) -> Any:
    """`count` indices from `start`, folded back at both ends."""
    if isinstance(size, int):
        folded = (np.arange(count) + start) % (2 * size)
        return np.minimum(folded, 2 * size - 1 - folded)
    # An exported model's sides are symbols, and jax2onnx takes no remainder of those.
    centres = jax.lax.iota(int, count).astype(float) + start + 0.5
    period = 2 * jax.lax.iota(int, size).astype(float).max() + 2
    return jax.lax.abs(centres - period * jax.lax.floor(centres / period + 0.5)).astype(int)


def filter_axis(image: Array, axis: int, taps: Filter) -> Array:
    """Applies `taps` along `axis`, which counts from the end.

    The weights act on differences from the middle tap, so a flat image stays flat to the
    last bit. There is no matrix product, so a GPU's reduced precision never enters.
    """
    size, (phases, length) = image.shape[axis], taps.weights.shape
    if size % taps.stride:
        raise ValueError(f"a side of {size} pixels is not a multiple of {taps.stride}")
    span = size - taps.stride + 1
    padded = jnp.take(image, mirrored(-taps.lead, span + length - 1, size), axis=axis, mode="clip")
    # A new axis after `axis`, along which the weights vary. With lax, as jnp traces much slower.
    padded = jnp.expand_dims(padded, axis)
    shifted = [
        jax.lax.slice_in_dim(padded, tap, tap + span, taps.stride, axis - 1)
        for tap in range(length)
    ]
    shape = [1] * padded.ndim
    shape[axis] = phases
    middle = shifted[length // 2]
    terms = (
        jax.lax.mul(weights.astype(image.dtype).reshape(shape), jax.lax.sub(tap, middle))
        for weights, tap in zip(taps.weights.T, shifted, strict=True)
    )
    result = middle + functools.reduce(jax.lax.add, terms)
    return result.reshape(*image.shape[:axis], -1, *image.shape[axis:][1:])
