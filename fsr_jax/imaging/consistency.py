"""The consistency projection: the least change after which a picture shrinks to the input.

With D the shrink, U the enlargement and y the input, the projection of x is

    x + U (D U)^-1 (y - D x).

D U is a short separable blur on the small grid, and the taps of its inverse decay about
fivefold a pixel. Cutting them off at `radius` keeps the projection local, and its cost linear.
"""

import numpy as np
from jaxtyping import Array, Float

from fsr_jax.imaging.resize import (
    HEIGHT,
    KERNEL_RADIUS,
    WIDTH,
    cubic_taps,
    enlarge,
    filter_axis,
    shrink,
)


def consistent_enlarge(
    small: Float[Array, "*b h w c"], scale: int, radius: int
) -> Float[Array, "*b H W c"]:
    """The bicubic enlargement that shrinks back to `small`. Radius 0 is plain bicubic."""
    taps = _inverse_taps(scale, radius)
    for axis in (HEIGHT, WIDTH):
        positions = np.arange(small.shape[axis])[:, None] + np.arange(-radius, radius + 1)
        small = filter_axis(small, axis, positions, np.broadcast_to(taps, positions.shape))
    return enlarge(small, scale)


def project(
    large: Float[Array, "*b H W c"], small: Float[Array, "*b h w c"], radius: int
) -> Float[Array, "*b H W c"]:
    """Changes `large` as little as possible so that it shrinks to `small`."""
    scale = large.shape[HEIGHT] // small.shape[HEIGHT]
    return large + consistent_enlarge(small - shrink(large, scale), scale, radius)


def projection_halo(radius: int) -> int:
    """How many small pixels away a value can still change the result of `project`."""
    return radius + 2 * KERNEL_RADIUS


def _inverse_taps(scale: int, radius: int) -> np.ndarray:
    """The central taps of (D U)^-1, rescaled to sum to one."""
    period = 2 * radius + 32  # Long enough that the inverse dies out before it wraps round.
    positions, weights = cubic_taps(period, period * scale)
    enlarged_impulse = (weights * (positions % period == 0)).sum(axis=1)
    positions, weights = cubic_taps(period * scale, period)
    blur = (weights * enlarged_impulse[positions % (period * scale)]).sum(axis=1)
    taps = np.fft.irfft(1 / np.fft.rfft(blur))[np.arange(-radius, radius + 1)]
    return taps / taps.sum()
