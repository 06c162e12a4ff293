"""The quadtree coder's search: every domain of an area, in all eight isometries, exactly.

A domain is a block of twice the range's side, averaged over 2x2 pixels. Domains are numbered
along the rows of the area and laid out in *lanes*. A first sweep keeps only each lane's best
score, which is a plain maximum; the winning lane alone is then searched for the domain itself.

Arrays may be padded to share one compilation. On a CPU, loops run over what is really there, in
tiles that fit its cache. A GPU would wait for the host at each turn of such a loop, so there they
have a fixed length, and large tiles.
"""

import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float, Int

from fsr_jax.fractal.blocks import blocks_at, centre
from fsr_jax.fractal.isometries import (
    ISOMETRIES,
    every_isometry,
    parity_parts,
    range_parts,
    strongest_product,
)
from fsr_jax.fractal.scoring import Fit, fit_blocks, fit_contrast

_LANE_LENGTH = 16
_WIDE_BATCH, _WIDE_LANES = 2048, 4096


class Area(NamedTuple):
    """The part of an image that domains must lie within, in pixels."""

    start: Array  # (row, column)
    stop: Array


class Best(NamedTuple):
    """The best domain of each range."""

    corner: Array  # The domain's top-left (row, column) in the image.
    isometry: Array
    fit: Fit


def pooled_phases(plane: Float[Array, "h w"]) -> Float[Array, "stacked half"]:
    """The plane's 2x2 means at each of their four offsets, stacked. Both sides must be even."""
    means = pair_means(plane)
    return jnp.concatenate([means[row::2, column::2] for row in (0, 1) for column in (0, 1)])


def pair_means(plane: Float[Array, "h w"]) -> Float[Array, "h w"]:
    """The mean of the 2x2 pixels that start at each pixel."""
    padded = jnp.pad(plane, (0, 1), mode="edge")
    down = padded[:-1] + padded[1:]
    return (down[:, :-1] + down[:, 1:]) / 4


def search_area(
    ranges: Float[Array, "ranges n n"],
    count: Int[ArrayLike, ""],
    phases: Float[Array, "stacked half"],
    area: Area,
    step: int,
    max_contrast: float,
    bound: tuple[int, ...] | None = None,
) -> Best:
    """Matches the first `count` ranges to domains whose corners are multiples of `step`.

    A `bound`, the largest height and width that the area can have, gives the form for a GPU.
    """
    total, size, _ = ranges.shape
    # Sized so that a batch's running scores stay in a CPU's cache.
    batch, lanes = (256, 512) if size <= 4 else (64, 512)
    most = math.prod((side - 2 * size) // step + 1 for side in bound or ())
    if bound:
        batch, lanes = _WIDE_BATCH, min(_WIDE_LANES, -(-most // _LANE_LENGTH))
    batch = min(batch, total)
    batches = jnp.resize(ranges, (-(-total // batch), batch, size, size))
    used_batches = len(batches) if bound else (jnp.asarray(count) + batch - 1) // batch
    first = -(-area.start // step)
    rows, columns = (area.stop - 2 * size) // step + 1 - first

    def domains_of(lane: Array) -> tuple[Array, Array]:
        """Corners and blocks, along a new first axis. The last domain fills any spare places."""
        number = jnp.add.outer(jnp.arange(_LANE_LENGTH), lane * _LANE_LENGTH)
        row, column = jnp.divmod(jnp.minimum(number, rows * columns - 1), columns)
        row, column = (first[0] + row) * step, (first[1] + column) * step
        phase_top = (2 * (row % 2) + column % 2) * (len(phases) // 4)
        blocks = blocks_at(phases, jnp.stack([phase_top + row // 2, column // 2], -1), size)
        return jnp.stack([row, column], axis=-1), blocks

    def sweep(chunk: Array, leaders: tuple[Array, Array]) -> tuple[Array, Array]:
        blocks = _centred(domains_of(chunk * lanes + jnp.arange(lanes))[1])
        parts = jax.vmap(parity_parts)(jnp.moveaxis(blocks, 1, -1))
        energies = (blocks**2).sum(axis=(-2, -1))

        def challenge(index: Array, leaders: tuple[Array, Array]) -> tuple[Array, Array]:
            scores, winners = leaders
            by_lane = _lane_scores(wanted[index], parts, energies, max_contrast)
            score, lane = _maximum(by_lane)
            winner = jnp.where(score > scores[index], chunk * lanes + lane, winners[index])
            return scores.at[index].max(score), winners.at[index].set(winner)

        return jax.lax.fori_loop(0, used_batches, challenge, leaders)

    def match(block: Array, lane: Array) -> Best:
        corners, domains = domains_of(lane)
        variants = every_isometry(domains).reshape(-1, size, size)
        fits = fit_blocks(block[None], variants, max_contrast)
        index = fits.error.argmin()
        place, isometry = jnp.divmod(index, ISOMETRIES)
        return Best(corners[place], isometry, jax.tree.map(lambda values: values[index], fits))

    def settle(index: Array, found: Best) -> Best:
        best = jax.vmap(match)(batches[index], winners[index])
        return jax.tree.map(lambda so_far, new: so_far.at[index].set(new), found, best)

    wanted = range_parts(_centred(batches))
    nobody = jnp.full(batches.shape[:2], -1.0), jnp.zeros(batches.shape[:2], jnp.int32)
    chunks = jnp.where(used_batches > 0, -(-rows * columns // (lanes * _LANE_LENGTH)), 0)
    fixed_chunks = -(-most // (lanes * _LANE_LENGTH))
    _, winners = jax.lax.fori_loop(0, fixed_chunks if bound else chunks, sweep, nobody)
    shapes = jax.eval_shape(jax.vmap(jax.vmap(match)), batches, winners)
    found = jax.lax.fori_loop(0, used_batches, settle, jax.tree.map(jnp.zeros_like, shapes))
    return jax.tree.map(lambda values: values.reshape(-1, *values.shape[2:])[:total], found)


def _centred(blocks: Array) -> Array:
    return centre(blocks)[0].reshape(blocks.shape)


def _lane_scores(
    ranges: Float[Array, "2 4 ranges quarter"],
    domains: Float[Array, "length 4 quarter lanes"],
    energies: Float[Array, "length lanes"],
    max_contrast: float,
) -> Float[Array, "ranges lanes"]:
    """The most that any domain of a lane explains of each range."""

    def advance(best: Array, place: tuple[Array, Array]) -> tuple[Array, None]:
        parts, energy = place
        product = strongest_product(ranges, parts)
        return jnp.maximum(best, fit_contrast(product, energy[None], max_contrast)[1]), None

    start = jnp.zeros((ranges.shape[2], energies.shape[1]))
    return jax.lax.scan(advance, start, (domains, energies))[0]


def _maximum(scores: Float[Array, "ranges lanes"]) -> tuple[Array, Array]:
    """Each row's highest score and its place. Two plain maxima are quicker than an argmax."""
    highest = scores.max(axis=-1, keepdims=True)
    places = jnp.arange(scores.shape[-1], dtype=scores.dtype)[None]
    return highest[:, 0], jnp.where(scores == highest, places, 0).max(axis=-1).astype(jnp.int32)
