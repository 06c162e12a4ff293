"""Overlapping fractal decoding, as a fixed-point loop (equation 8 of the fractal paper)."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from fsr_jax.fractal.blocks import blend_across, blend_down, blocks_at, grid_corners, with_borders
from fsr_jax.fractal.isometries import turned_blocks_at

_LANES = 8  # XLA crops blocks far sooner if their width is a multiple of this.


class Code(NamedTuple):
    """Draws each range as `brightness + sum(contrast * domain)`, a sum over several domains."""

    corner: Array  # (rows, columns, domains, 2), in the plane that domains are cropped from.
    contrast: Array  # (rows, columns, domains)
    brightness: Array  # (rows, columns)
    isometry: Array | None = None  # (rows, columns, domains), if any domain is turned.


def decode(
    code: Code,
    start: Float[Array, "h w"],
    domain_plane: Callable[[Array], Array],
    *,
    size: int,
    stride: int,
    lead: int,
    passes: int,
    constrain: Callable[[Array], Array] = lambda plane: plane,
) -> Float[Array, "h w"]:
    """Redraws `start` from its own `domain_plane`, `passes` times, and constrains each.

    Ranges lie as `overlapping_blocks` crops them. The number of passes is fixed, because a
    tolerance would let one part of an image decide the result in another.
    """

    # A row of ranges at a time stays in a CPU's cache.
    at_once = None if jax.default_backend() == "cpu" else len(code.corner)
    width = size + -size % _LANES
    places = grid_corners(len(code.corner), code.corner.shape[1], stride)

    def redraw(_: Array, plane: Array) -> Array:
        source, padded = (
            jnp.pad(each, ((0, 0), (0, width - size)))
            for each in (domain_plane(plane), with_borders(plane, size, stride, lead))
        )

        def strip(each: tuple[Code, Array]) -> Array:
            row, place = each
            if row.isometry is None:
                domains = blocks_at(source, row.corner, size, width)
            else:
                domains = turned_blocks_at(source, row.corner, row.isometry, size)
            vectors = domains.reshape(*row.contrast.shape, -1)
            drawn = jnp.matmul(row.contrast[:, None], vectors, precision="highest")
            drawn = drawn.reshape(len(place), size, -1)[..., :size] + row.brightness[:, None, None]
            # Blending the change, not the blocks, leaves a flat plane exactly as it was.
            return blend_across(drawn - blocks_at(padded, place, size, width)[..., :size], stride)

        strips = jax.lax.map(strip, (code, places), batch_size=at_once)
        return constrain(plane + blend_down(strips, stride, lead))

    return jax.lax.fori_loop(0, passes, redraw, start)
