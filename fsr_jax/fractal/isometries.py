"""Square blocks in each isometry (see `imaging.orientations`), and the arithmetic they share."""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from fsr_jax.imaging.orientations import ORIENTATIONS, orient, source_of

ISOMETRIES = len(ORIENTATIONS)


def turned_blocks_at(
    plane: Float[Array, "h w"], corners: Int[Array, "*b 2"], isometry: Int[Array, "*b"], size: int
) -> Float[Array, "*b size size"]:
    """The blocks whose top-left (row, column) are `corners`, each in its own isometry."""
    each, row, column = jnp.indices((ISOMETRIES, size, size), sparse=True)
    row, column = source_of(each, row, column, size)
    offsets = row * plane.shape[1] + column
    starts = corners[..., 0] * plane.shape[1] + corners[..., 1]
    return jnp.take(plane.ravel(), starts[..., None, None] + offsets[isometry], mode="clip")


def every_isometry(blocks: Float[Array, "*b n n"]) -> Float[Array, "*b 8 n n"]:
    return jnp.stack([orient(blocks, each, (-2, -1)) for each in range(ISOMETRIES)], axis=-3)


def best_isometry(ranges: Float[Array, "*#b n n"], domains: Float[Array, "*#b n n"]) -> Array:
    """That in which each domain has the largest |<r, d>| with its centred range."""
    products = (ranges[..., None, :, :] * every_isometry(domains)).sum(axis=(-2, -1))
    return jnp.abs(products).argmax(axis=-1)


def parity_parts(blocks: Float[Array, "n n *b"]) -> Float[Array, "4 quarter *b"]:
    """Each block as four parts that flips only negate: even-even, even-odd, odd-even, odd-odd.

    The change of basis is orthonormal, so a product of two blocks is the sum of their parts'.
    """
    parts = [part for rows in _even_and_odd(blocks, 0) for part in _even_and_odd(rows, 1)]
    return jnp.stack(parts).reshape(4, -1, *blocks.shape[2:])


def range_parts(ranges: Float[Array, "*b ranges n n"]) -> Float[Array, "*b 2 4 ranges quarter"]:
    """The parity parts of centred ranges and of their transposes, for `strongest_product`."""
    leading = jnp.moveaxis(ranges, (-2, -1), (0, 1))
    both = jnp.stack([parity_parts(leading), parity_parts(leading.swapaxes(0, 1))])
    return jnp.moveaxis(both, (0, 1, 2), (-4, -3, -1))


def strongest_product(
    ranges: Float[Array, "2 4 ranges quarter"], domains: Float[Array, "4 quarter domains"]
) -> Float[Array, "ranges domains"]:
    """The largest |<r, d>| over the isometries of d: eight for the multiplications of two.

    What a domain explains grows with this figure, so isometries can compete before the clamp.
    """

    def over_flips(parts: Array) -> Array:
        even, even_odd, odd_even, odd = parts
        return jnp.maximum(
            jnp.abs(even + odd) + jnp.abs(even_odd + odd_even),
            jnp.abs(even - odd) + jnp.abs(even_odd - odd_even),
        )

    both = ranges.swapaxes(0, 1).reshape(4, -1, ranges.shape[-1])
    products = jnp.matmul(both, domains, precision="highest").reshape(4, 2, ranges.shape[2], -1)
    return jnp.maximum(over_flips(products[:, 0]), over_flips(products[:, 1]))


def _even_and_odd(blocks: Array, axis: int) -> tuple[Array, Array]:
    size = blocks.shape[axis]
    half = (size + 1) // 2
    near, far = (
        jax.lax.slice_in_dim(each, 0, half, axis=axis) for each in (blocks, jnp.flip(blocks, axis))
    )
    # The middle line of an odd size is its own mirror image, and so is counted twice.
    weights = np.where(2 * np.arange(half) + 1 == size, 0.5, 0.5**0.5).astype(np.float32)
    weights = np.expand_dims(weights, [other for other in range(blocks.ndim) if other != axis])
    return (near + far) * weights, (near - far) * weights
