"""The windowed domain search: exact within its window, and linear in pixels.

Ranges are grouped into square *cells*. All ranges of a cell share one window of candidate
domains, so their scores are one matrix product.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from fsr_jax.fractal.blocks import blocks_at, centre, grid_corners
from fsr_jax.fractal.isometries import (
    every_isometry,
    parity_parts,
    range_parts,
    strongest_product,
    turned_blocks_at,
)
from fsr_jax.fractal.scoring import fit_blocks, fit_contrast

# Cells searched at once: few enough to stay in a CPU's cache, and enough to fill a GPU.
_CELLS_ON_CPU, _CELLS_ON_GPU = 4, 512
# Up to this many, taking one maximum after another is quicker than `top_k`.
_FEW = 4


class Matches(NamedTuple):
    """The best domains of each range, best first. Leading axes are the ranges', then the rank."""

    corner: Array  # The domain's top-left (row, column); has a last axis of 2.
    isometry: Array | None  # None if domains were tried only as they lie.
    contrast: Array
    brightness: Array
    error: Array  # Mean squared difference of the range from contrast * domain + brightness.


def search_window(
    ranges: Float[Array, "ranges n n"],
    window: Float[Array, "h w"],
    count: int,
    max_contrast: float,
    isometries: bool = False,
) -> Matches:
    """The `count` best domains for each range, among all blocks of `window`.

    With `isometries`, each domain competes once, in the isometry that suits the range best.
    """
    size = ranges.shape[-1]
    rows, columns = window.shape[0] - size + 1, window.shape[1] - size + 1
    centred = centre(ranges)[0].reshape(ranges.shape)
    across = jnp.stack([window[:, shift : shift + columns] for shift in range(size)])
    domains = jnp.stack([across[:, shift : shift + rows] for shift in range(size)])
    domains = domains.reshape(size * size, rows * columns)  # A column for each block.
    # Relative to its first pixel a block is small, so float32 keeps its faint detail.
    domains = domains - window[:rows, :columns].reshape(1, -1)
    domains = domains - domains.mean(axis=0, keepdims=True)

    if isometries:
        parts = parity_parts(domains.reshape(size, size, -1))
        products = strongest_product(range_parts(centred), parts)
    else:
        products = jnp.matmul(centred.reshape(len(ranges), -1), domains, precision="highest")
    _, explained = fit_contrast(products, (domains**2).sum(axis=0, keepdims=True), max_contrast)
    best = _top_indices(explained.reshape(-1, rows, columns), count)

    corner = jnp.stack(jnp.divmod(best, columns), axis=-1)
    blocks, isometry = blocks_at(window, corner, size), None
    if isometries:
        turned = every_isometry(blocks - blocks[..., :1, :1])
        isometry = jnp.abs((centred[:, None, None] * turned).sum(axis=(-2, -1))).argmax(axis=-1)
        blocks = turned_blocks_at(window, corner, isometry, size)
    return Matches(corner, isometry, *fit_blocks(ranges[:, None], blocks, max_contrast))


def search(
    ranges: Float[Array, "rows columns n n"],
    domain_plane: Float[Array, "h w"],
    *,
    cell: int,
    window_stride: int,
    window_size: int,
    count: int,
    max_contrast: float,
    isometries: bool = False,
) -> Matches:
    """Matches a grid of ranges, in cells of `cell` x `cell`.

    Cell (i, j) searches the square of `window_size` pixels whose corner in `domain_plane` is
    `window_stride * (i, j)`.
    """
    rows, columns, size, _ = ranges.shape
    down, across = rows // cell, columns // cell
    cells = ranges.reshape(down, cell, across, cell, size, size).swapaxes(1, 2)
    origins = grid_corners(down, across, window_stride).reshape(-1, 2)

    def search_cell(cell_ranges: Array, origin: Array) -> Matches:
        window = blocks_at(domain_plane, origin, window_size)
        matches = search_window(cell_ranges, window, count, max_contrast, isometries)
        return matches._replace(corner=matches.corner + origin[None, None])

    at_once = _CELLS_ON_CPU if jax.default_backend() == "cpu" else min(len(origins), _CELLS_ON_GPU)

    def in_batches(values: Array) -> Array:
        # Repeating a few cells fills the last batch, so one compiled body serves them all.
        batches = -(-len(values) // at_once)
        return jnp.resize(values, (batches, at_once, *values.shape[1:]))

    def as_grid(values: Array) -> Array:
        tail = values.shape[3:]
        per_cell = values.reshape(-1, cell, cell, *tail)[: down * across]
        grid = per_cell.reshape(down, across, cell, cell, *tail).swapaxes(1, 2)
        return grid.reshape(rows, columns, *tail)

    batches = in_batches(cells.reshape(-1, cell * cell, size, size)), in_batches(origins)
    found = jax.lax.map(lambda batch: jax.vmap(search_cell)(*batch), batches)
    return jax.tree.map(as_grid, found)


def _top_indices(scores: Float[Array, "b rows columns"], count: int) -> Int[Array, "b count"]:
    """Flat indices of the `count` highest scores.

    They all lie in the `count` rows with the highest maxima, and a maximum costs far less than
    a selection, so only those rows are sorted.
    """
    _, rows, columns = scores.shape
    best_rows = _highest(scores.max(axis=-1), min(count, rows))
    shortlist = jnp.take_along_axis(scores, best_rows[..., None], axis=1, mode="clip")
    best = _highest(shortlist.reshape(len(scores), -1), count)
    return jnp.take_along_axis(best_rows, best // columns, axis=1) * columns + best % columns


def _highest(values: Float[Array, "b n"], count: int) -> Int[Array, "b count"]:
    """Indices of the highest values, best first; of equal ones, the earlier."""
    if count > _FEW:
        return jax.lax.top_k(values, count)[1]
    places, found = jnp.arange(values.shape[1])[None], []
    for _ in range(count):
        is_highest = values == values.max(axis=1, keepdims=True)
        found.append(jnp.where(is_highest, places, places.max()).min(axis=1, keepdims=True))
        values = jnp.where(places == found[-1], -jnp.inf, values)
    return jnp.concatenate(found, axis=1)
