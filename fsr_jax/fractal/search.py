"""The windowed domain search: exact within its window, and linear in pixels.

Ranges are grouped into square *cells*. All ranges of a cell share one window of candidate
domains, so their scores are one matrix product.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from fsr_jax.fractal.blocks import blocks_at, centre, grid_corners
from fsr_jax.fractal.isometries import (
    best_isometry,
    parity_parts,
    range_parts,
    strongest_product,
    turned_blocks_at,
)
from fsr_jax.fractal.scoring import fit_blocks, fit_contrast

# Cells searched at once, to fill a GPU. A CPU takes one, which stays in its cache.
_CELLS_ON_GPU = 512
# Up to this many, taking one maximum after another is quicker than `top_k`.
_FEW = 4


class Matches(NamedTuple):
    """The best domains of each range, best first. Leading axes are the ranges', then the rank."""

    corner: Array  # The domain's top-left (row, column); has a last axis of 2.
    isometry: Array | None  # None if domains were tried only as they lie.
    contrast: Array
    brightness: Array
    error: Array  # Mean squared difference of the range from contrast * domain + brightness.


def search(
    ranges: Float[Array, "rows columns n n"],
    domain_plane: Float[Array, "h w"],
    *,
    cell: int,
    window_stride: int,
    window_size: int,
    count: int,
    max_contrast: float,
    wanted: Bool[Array, "down across"],
    isometries: bool = False,
) -> Int[Array, "rows columns count 2"]:
    """The corners of the `count` best domains of each range, in cells of `cell` x `cell` ranges.

    Cell (i, j) searches the square of `window_size` pixels whose corner in `domain_plane` is
    `window_stride * (i, j)`. With `isometries`, each domain competes once, in the isometry that
    suits the range best. A cell that is not `wanted` gets those in the middle of its window.
    """
    rows, columns, size, _ = ranges.shape
    down, across, side = rows // cell, columns // cell, window_size - size + 1
    centred = centre(ranges)[0].reshape(down, cell, across, cell, size, size).swapaxes(1, 2)
    origins = grid_corners(down, across, window_stride)
    middle = (side // 2 * (side + 1) + jnp.arange(count)) % side**2

    def search_cell(each: tuple[Array, Array, Array]) -> Array:
        own, origin, is_wanted = each

        def best() -> Array:
            window = blocks_at(domain_plane, origin, window_size)
            return _best_in_window(own, window, count, max_contrast, isometries)

        return jax.lax.cond(is_wanted, best, lambda: jnp.tile(middle, (cell * cell, 1)))

    cells = centred.reshape(-1, cell * cell, size, size), origins.reshape(-1, 2)
    best = jax.lax.map(
        search_cell,
        (*cells, wanted.ravel()),
        batch_size=None if jax.default_backend() == "cpu" else min(down * across, _CELLS_ON_GPU),
    )
    within = jnp.stack(jnp.divmod(best, side), axis=-1).reshape(down, across, cell, cell, count, 2)
    return (origins[:, :, None, None, None] + within).swapaxes(1, 2).reshape(rows, columns, -1, 2)


def fit_domains(
    ranges: Float[Array, "rows columns n n"],
    domain_plane: Float[Array, "h w"],
    corners: Int[Array, "rows columns count 2"],
    max_contrast: float,
    isometries: bool = False,
) -> Matches:
    """How the domains at `corners` best draw their ranges."""
    size = ranges.shape[-1]

    def fit_row(row: tuple[Array, Array]) -> Matches:
        own, corner = row[0][:, None], row[1]
        blocks, isometry = blocks_at(domain_plane, corner, size), None
        if isometries:
            centred = centre(own)[0].reshape(own.shape)
            isometry = best_isometry(centred, blocks - blocks[..., :1, :1])
            blocks = turned_blocks_at(domain_plane, corner, isometry, size)
        return Matches(corner, isometry, *fit_blocks(own, blocks, max_contrast))

    at_once = None if jax.default_backend() == "cpu" else len(ranges)
    return jax.lax.map(fit_row, (ranges, corners), batch_size=at_once)


def _best_in_window(
    centred: Float[Array, "ranges n n"],
    window: Float[Array, "h w"],
    count: int,
    max_contrast: float,
    isometries: bool,
) -> Int[Array, "ranges count"]:
    """Among all blocks of `window`, numbered along its rows."""
    size = centred.shape[-1]
    rows, columns = window.shape[0] - size + 1, window.shape[1] - size + 1
    across = jnp.stack([window[:, shift : shift + columns] for shift in range(size)])
    domains = jnp.stack([across[:, shift : shift + rows] for shift in range(size)])
    domains = domains.reshape(size * size, rows * columns)  # A column for each block.
    # Relative to its first pixel a block is small, so float32 keeps its faint detail.
    domains = domains - window[:rows, :columns].reshape(1, -1)
    # It need not be centred, as the ranges are.
    energy = (domains**2).sum(axis=0) - domains.sum(axis=0) ** 2 / size**2

    if isometries:
        parts = parity_parts(domains.reshape(size, size, -1))
        products = strongest_product(range_parts(centred), parts)
    else:
        products = jnp.matmul(centred.reshape(len(centred), -1), domains, precision="highest")
    _, explained = fit_contrast(products, energy[None], max_contrast)
    return _top_indices(explained.reshape(-1, rows, columns), count)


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
