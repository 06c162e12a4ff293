"""Bicubic resizing as MATLAB's `imresize` does it, which is what the benchmarks assume.

The kernel is Keys' cubic with a = -0.5, widened when shrinking so that it antialiases.
Borders are symmetric, and the height is resized before the width.
"""

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

HEIGHT, WIDTH = -3, -2

# How far the cubic kernel reaches, in pixels of the coarser of the two grids.
KERNEL_RADIUS = 2


def resize(image: Float[Array, "*b h w c"], height: int, width: int) -> Float[Array, "*b H W c"]:
    """Resizes to `height` x `width`, with no rounding or clipping."""
    return _resize_axis(_resize_axis(image, HEIGHT, height), WIDTH, width)


def enlarge(image: Float[Array, "*b h w c"], scale: int) -> Float[Array, "*b H W c"]:
    """Enlarges both sides by `scale`."""
    # Width first: the result is the same, and the slow strided pass sees fewer pixels.
    wide = _resize_axis(image, WIDTH, image.shape[WIDTH] * scale)
    return _resize_axis(wide, HEIGHT, image.shape[HEIGHT] * scale)


def shrink(image: Float[Array, "*b H W c"], scale: int) -> Float[Array, "*b h w c"]:
    """Shrinks both sides, which must be multiples of `scale`."""
    return resize(image, image.shape[HEIGHT] // scale, image.shape[WIDTH] // scale)


def shrink_8bit(levels: Float[Array, "*b H W c"], scale: int) -> Float[Array, "*b h w c"]:
    """Shrinks levels in 0 to 255 as MATLAB shrinks uint8: rounded half up after each pass."""
    for axis in (HEIGHT, WIDTH):
        resized = _resize_axis(levels, axis, levels.shape[axis] // scale)
        levels = jnp.clip(jnp.floor(resized + 0.5), 0, 255)
    return levels


def cubic_taps(size: int, new_size: int) -> tuple[np.ndarray, np.ndarray]:
    """The positions that each new pixel reads, and their weights: both (new_size, taps).

    Positions may lie beyond the borders; `filter_axis` mirrors them.
    """
    stretch = max(size / new_size, 1.0)
    centres = (np.arange(new_size)[:, None] + 0.5) * size / new_size - 0.5
    first = np.floor(centres - KERNEL_RADIUS * stretch).astype(int) + 1
    positions = first + np.arange(int(np.ceil(2 * KERNEL_RADIUS * stretch)))
    distance = np.abs(positions - centres) / stretch
    near = (1.5 * distance - 2.5) * distance**2 + 1
    far = ((-0.5 * distance + 2.5) * distance - 4) * distance + 2
    weights = np.select([distance <= 1, distance < 2], [near, far])
    return positions, weights / weights.sum(axis=1, keepdims=True)


def filter_axis(image: Array, axis: int, positions: np.ndarray, weights: np.ndarray) -> Array:
    """Takes weighted means along `axis`; each row of `weights` must sum to one.

    The taps are applied to differences from the middle one, so a flat picture stays flat to
    the last bit. There is no matrix product, so a GPU's reduced precision never enters.
    """
    size = image.shape[axis]
    folded = positions % (2 * size)
    mirrored = np.minimum(folded, 2 * size - 1 - folded)
    taps = [jnp.take(image, column, axis=axis, mode="clip") for column in mirrored.T]
    middle = taps[len(taps) // 2]
    shape = [-1 if other == axis % image.ndim else 1 for other in range(image.ndim)]
    columns = weights.T.astype(image.dtype)
    return middle + sum(
        column.reshape(shape) * (tap - middle) for column, tap in zip(columns, taps, strict=True)
    )


def _resize_axis(image: Array, axis: int, new_size: int) -> Array:
    if new_size == image.shape[axis]:
        return image
    return filter_axis(image, axis, *cubic_taps(image.shape[axis], new_size))
