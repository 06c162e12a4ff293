"""Splitting planes into square blocks, and blending overlapping blocks back into a plane."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int


def blocks_at(
    plane: Float[Array, "h w"], corners: Int[Array, "*b 2"], size: int, width: int | None = None
) -> Float[Array, "*b size width"]:
    """The blocks whose top-left (row, column) are `corners`. They are square, or of `width`."""
    shape = size, width or size
    crop = functools.partial(
        jax.lax.dynamic_slice, plane, slice_sizes=shape, allow_negative_indices=False
    )
    return jax.vmap(crop)(corners.reshape(-1, 2)).reshape(*corners.shape[:-1], *shape)


def grid_corners(rows: int, columns: int, stride: int) -> Int[Array, "rows columns 2"]:
    """The (row, column) of every point of a regular grid that starts at the origin."""
    return stride * jnp.moveaxis(jnp.indices((rows, columns)), 0, -1)


def overlapping_blocks(
    plane: Float[Array, "h w"], size: int, stride: int, lead: int
) -> Float[Array, "rows columns size size"]:
    """One block every `stride` pixels, the first starting `lead` pixels outside the plane."""
    corners = grid_corners(plane.shape[0] // stride, plane.shape[1] // stride, stride)
    return blocks_at(with_borders(plane, size, stride, lead), corners, size)


def with_borders(plane: Float[Array, "h w"], size: int, stride: int, lead: int) -> Array:
    """Mirrored as far as `overlapping_blocks` reach."""
    return jnp.pad(plane, (lead, size - stride - lead), mode="symmetric")


def blend_blocks(
    blocks: Float[Array, "rows columns size size"], stride: int, lead: int
) -> Float[Array, "h w"]:
    """The inverse of `overlapping_blocks`: a mean in which each block fades to its edges."""
    return blend_down(jax.vmap(blend_across, (0, None))(blocks, stride), stride, lead)


def blend_across(blocks: Float[Array, "columns size size"], stride: int) -> Float[Array, "size x"]:
    """The first half of `blend_blocks`, which makes a strip of one row of them."""
    faded = blocks * _fade(blocks.shape[-1])[None, None]
    return _overlap_add(faded.swapaxes(0, 1), 1, stride)


def blend_down(strips: Float[Array, "rows size x"], stride: int, lead: int) -> Float[Array, "h w"]:
    """Its second half."""
    rows, size, across = strips.shape
    height, width, fade = rows * stride, across - size + stride, _fade(size)

    def coverage(side: int) -> np.ndarray:
        return np.convolve(np.float32(np.arange(side) % stride == 0), fade)[lead : lead + side]

    total = _overlap_add(strips * fade[None, :, None], 0, stride)
    inside = total[lead : lead + height, lead : lead + width]
    return inside / coverage(height)[:, None] / coverage(width)[None]


def centre(blocks: Float[Array, "*b n n"]) -> tuple[Float[Array, "*b pixels"], Float[Array, "*b"]]:
    """Each block as a vector of zero mean, and that mean. A flat block gives exact zeros."""
    vectors = blocks.reshape(*blocks.shape[:-2], -1)
    first = vectors[..., :1]
    offset = (vectors - first).mean(axis=-1, keepdims=True)
    return vectors - first - offset, (first + offset)[..., 0]


def _fade(size: int) -> np.ndarray:
    return np.sin(np.pi * (np.arange(size, dtype=np.float32) + 0.5) / size)


def _overlap_add(runs: Array, axis: int, stride: int) -> Array:
    """Joins `axis` and the next: each run along that starts `stride` after the one before."""
    # Shifted sums, not a scatter: they are faster, and their order is fixed on every device.
    pieces = jnp.split(runs, runs.shape[axis + 1] // stride, axis + 1)
    shifted = [
        jnp.pad(piece, [(i, len(pieces) - 1 - i) if own == axis else (0, 0) for own in range(3)])
        for i, piece in enumerate(pieces)
    ]
    return jax.lax.collapse(sum(shifted[1:], shifted[0]), axis, axis + 2)
