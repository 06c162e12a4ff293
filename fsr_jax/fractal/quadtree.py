"""Quadtree coding: lines 1 to 12 of the fractal paper's Algorithm 1. See docs/quadtree.md."""

import dataclasses
import functools
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from fsr_jax.errors import require, require_at_most
from fsr_jax.fractal.blocks import blocks_at, grid_corners
from fsr_jax.fractal.exhaustive import Area, pooled_phases, search_area

# An exhaustive search is quadratic in pixels, so by default larger images get a window.
EXHAUSTIVE_PIXELS, DEFAULT_WINDOW = 512 * 512, 256
BLOCK_SIZES = (2, 4, 8, 16, 32)

# Images are padded to a power of two from this up, so that many sizes share one compilation.
_SMALLEST_CANVAS = 256


@dataclasses.dataclass(frozen=True)
class QuadtreeSettings:
    largest: int = 16  # The side of the first ranges.
    smallest: int = 4  # The side of ranges that are never split.
    threshold: float = 100.0  # A range is split above this mean squared error, in 8-bit levels.
    domain_step: int = 1  # Pixels from one domain to the next.
    window: int = 0  # The side of the square that a range's domain lies in; 0 chooses by size.
    max_contrast: float = 0.9  # Below 1, so that decoding converges.

    def __post_init__(self) -> None:
        require(
            self.smallest <= self.largest and {self.smallest, self.largest} <= set(BLOCK_SIZES),
            f"smallest and largest must be among {BLOCK_SIZES}, in that order",
        )
        require(self.threshold >= 0, "threshold must not be negative")
        require_at_most(self, window=4096)
        require(1 <= self.domain_step <= 2 * self.largest, "domain_step must be 1 to 2 * largest")
        require(
            self.window == 0 or self.window >= 4 * self.largest,
            "window must be 0, or at least 4 * largest",
        )
        require(0 <= self.max_contrast < 1, "max_contrast must be at least 0 and below 1")


class QuadtreeCode(NamedTuple):
    """A grid with an entry for each square of the smallest size: the range that covers it.

    A range of side `size` starts at multiples of `size`, so the grid holds the partition too.
    """

    size: Array
    corner: Array  # The domain's top-left (row, column); has a last axis of 2.
    isometry: Array
    contrast: Array
    brightness: Array


def coded_shape(shape: tuple[int, ...], largest: int) -> tuple[int, ...]:
    """The size at which an image is coded: whole ranges, and room for one domain."""
    return tuple(max(side + -side % largest, 2 * largest) for side in shape)


def encode(plane: Float[Array, "h w"], settings: QuadtreeSettings) -> QuadtreeCode:
    """Codes a plane in 0 to 1. It is first mirrored, down and to the right, to `coded_shape`."""
    shape = coded_shape(plane.shape, settings.largest)
    window = settings.window or (DEFAULT_WINDOW if plane.size > EXHAUSTIVE_PIXELS else max(shape))
    if window >= max(shape):
        cell = tuple(max(1 << (side - 1).bit_length(), _SMALLEST_CANVAS) for side in shape)
        window = max(cell)
    else:
        cell = (window // 2 - window // 2 % settings.largest,) * 2
    mirrored = jnp.pad(
        plane, [(0, extra) for extra in np.subtract(shape, plane.shape)], "symmetric"
    )
    canvas = jnp.pad(mirrored, [(0, extra) for extra in np.mod(np.negative(shape), cell)])
    is_cpu = jax.default_backend() == "cpu"
    bound = None if is_cpu else tuple(min(window, side) for side in canvas.shape)
    code = _encode(canvas, jnp.array(shape), cell, window, settings, bound)
    rows, columns = (side // settings.smallest for side in shape)
    return jax.tree.map(lambda grid: grid[:rows, :columns], code)


@functools.partial(jax.jit, static_argnames=("cell", "window", "settings", "bound"))
def _encode(
    canvas: Array,
    extent: Array,
    cell: tuple[int, int],
    window: int,
    settings: QuadtreeSettings,
    bound: tuple[int, ...] | None,
) -> QuadtreeCode:
    """Codes cell by cell. A cell's window is centred on it, then moved inside the image."""
    phases, sides = pooled_phases(canvas), jnp.array(cell)
    down, across = canvas.shape[0] // cell[0], canvas.shape[1] // cell[1]

    def code_cell(origin: Array) -> QuadtreeCode:
        start = jnp.clip(origin - (window - sides) // 2, 0, jnp.maximum(extent - window, 0))
        area = Area(start, jnp.minimum(start + window, extent))
        pixels = jax.lax.dynamic_slice(canvas, origin, cell)
        return _split_until_coded(pixels, extent - origin, phases, area, settings, bound)

    def joined(cells: Array) -> Array:
        rows, columns, *tail = cells.shape[1:]
        grid = cells.reshape(down, across, rows, columns, *tail).swapaxes(1, 2)
        return grid.reshape(down * rows, across * columns, *tail)

    origins = grid_corners(down, across, 1).reshape(-1, 2) * sides[None]
    return jax.tree.map(joined, jax.lax.map(code_cell, origins))


def _split_until_coded(
    pixels: Array,
    extent: Array,
    phases: Array,
    area: Area,
    settings: QuadtreeSettings,
    bound: tuple[int, ...] | None,
) -> QuadtreeCode:
    unit = settings.smallest
    units = grid_corners(pixels.shape[0] // unit, pixels.shape[1] // unit, unit)
    pending = (units < extent[None, None]).all(axis=-1)
    code = None
    for size in (size for size in reversed(BLOCK_SIZES) if unit <= size <= settings.largest):
        span = size // unit
        wanted = pending[::span, ::span]
        order = jnp.argsort(~wanted.ravel())  # The search skips all but the first ranges.
        ranges = blocks_at(pixels, units[::span, ::span].reshape(-1, 2)[order], size)
        best = search_area(
            ranges, wanted.sum(), phases, area, settings.domain_step, settings.max_contrast, bound
        )
        places = jnp.argsort(order).reshape(wanted.shape).repeat(span, 0).repeat(span, 1)
        corner, isometry, fit = jax.tree.map(lambda values, at=places: values[at], best)
        level = QuadtreeCode(jnp.full_like(isometry, size), corner, isometry, *fit[:2])
        code = jax.tree.map(functools.partial(_where, pending), level, code) if code else level
        pending &= fit.error * 255**2 > settings.threshold
    assert code
    return code


def _where(mask: Array, new: Array, old: Array) -> Array:
    return jnp.where(mask[..., None] if new.ndim > mask.ndim else mask, new, old)
