"""The collage: a picture redrawn from slightly larger, and so sharper, parts of itself.

Matching is done on the *match plane*, the picture shrunk by `reduction`, where an estimate can
be trusted. The code is then decoded at full size, which brings the domains' finer detail along.
"""

import dataclasses
import functools
import math
from fractions import Fraction
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from fsr_jax.errors import require
from fsr_jax.fractal.blocks import blend_blocks, centre, overlapping_blocks
from fsr_jax.fractal.decode import Code, decode
from fsr_jax.fractal.search import search
from fsr_jax.imaging.resize import KERNEL_RADIUS, resize


@dataclasses.dataclass(frozen=True)
class CollageSettings:
    """Lengths are in pixels of the match plane."""

    reduction: int = 2  # The picture's size over the match plane's.
    range_size: int = 6
    stride: int = 3  # From one range to the next; divides `range_size`.
    cell: int = 8  # Ranges along a side of the square that shares a search window.
    # One collage for each: what a cell's side (cell * stride) shrinks to among the domains.
    # The contraction ratio is the quotient of the two, so 16 means 24 / 16 = 1.5.
    shrunk_cells: tuple[int, ...] = (20, 16)
    radius: int = 24  # How far the window reaches from a cell's centre, among the domains.
    matches: int = 4  # Domains averaged for each range.
    max_contrast: float = 1.2
    error_floor: float = 2.0  # A match weighs 1 / (error + this), in squared 8-bit levels.
    passes: int = 1  # Of the fixed-point loop.

    def __post_init__(self) -> None:
        numbers = dataclasses.asdict(self)
        shrunk_cells = numbers.pop("shrunk_cells")
        for name, value in numbers.items():
            require(value > 0, f"{name} must be positive")
        require(self.range_size % self.stride == 0, "stride must divide range_size")
        require(
            self.matches <= (2 * self.radius) ** 2, "the radius holds fewer domains than matches"
        )
        require(
            all(0 < side < self.cell * self.stride for side in shrunk_cells),
            "shrunk_cells must lie between 0 and cell * stride",
        )

    @property
    def alignment(self) -> int:
        """The side of a cell in the picture: the period with which the collage repeats."""
        return self.cell * self.stride * self.reduction

    @property
    def halo(self) -> int:
        """How far past a cell's edge, in pixels of the picture, a value can change its collage."""
        side = self.cell * self.stride
        ratio = side / min(self.shrunk_cells)
        window = (self.radius + math.ceil(self.range_size / 2) + 1) * self.reduction
        reach = ratio * (window + KERNEL_RADIUS * (self.reduction + 1))
        # Ranges overlap the next cell, so its window counts too; its centre is half a cell away.
        own_range = (self.range_size + KERNEL_RADIUS) * self.reduction
        one_pass = self.alignment / 2 + max(reach, own_range)
        earlier_passes = (self.passes - 1) * math.ceil(one_pass / self.alignment) * self.alignment
        return math.ceil(one_pass) + earlier_passes


class Collages(NamedTuple):
    """Planes of the picture's size, with a last axis that runs over the contraction ratios."""

    change: Array  # The collage less the picture.
    error: Array  # Root mean squared error of the matches.
    unexplained: Array  # The share of the ranges' variance that the matches miss, 0 to 1.


def make_collages(plane: Float[Array, "h w"], settings: CollageSettings) -> Collages:
    """Redraws a luma plane in 0 to 1, of any size, once for each contraction ratio."""
    to_whole_cells = [(0, -side % settings.alignment) for side in plane.shape]
    # Padded outside the jitted part, so that pictures of similar sizes share its compilation.
    collages = _whole_cell_collages(jnp.pad(plane, to_whole_cells, mode="symmetric"), settings)
    return jax.tree.map(lambda part: part[: plane.shape[0], : plane.shape[1]], collages)


@functools.partial(jax.jit, static_argnames="settings")
def _whole_cell_collages(plane: Array, settings: CollageSettings) -> Collages:
    per_ratio = [_collage(plane, shrunk, settings) for shrunk in settings.shrunk_cells]
    return jax.tree.map(lambda *planes: jnp.stack(planes, axis=-1), *per_ratio)


def _collage(plane: Array, shrunk_cell: int, settings: CollageSettings) -> Collages:
    size, stride, reduction = settings.range_size, settings.stride, settings.reduction
    lead = (size - stride) // 2
    window_size = 2 * settings.radius + size - 1
    # The margins that centre each window on its cell.
    before = max((window_size - shrunk_cell) // 2, 0)
    after = max(window_size - shrunk_cell - before, 0)

    def contract(picture: Array) -> Array:
        return _rescale(picture, shrunk_cell, settings.cell * stride)

    def with_margins(picture: Array, pixel: int) -> Array:
        return jnp.pad(picture, (before * pixel, after * pixel), mode="symmetric")

    ranges = overlapping_blocks(_rescale(plane, 1, reduction), size, stride, lead)
    matches = search(
        ranges,
        with_margins(_rescale(contract(plane), 1, reduction), 1),
        cell=settings.cell,
        window_stride=shrunk_cell,
        window_size=window_size,
        count=settings.matches,
        max_contrast=settings.max_contrast,
    )

    floor = settings.error_floor / 255**2
    weights = 1 / (matches.error + floor)
    weights /= weights.sum(axis=-1, keepdims=True)
    best = matches.brightness[..., :1]
    brightness = best[..., 0] + (weights * (matches.brightness - best)).sum(axis=-1)
    redrawn = decode(
        Code(matches.corner * reduction, weights * matches.contrast, brightness),
        plane,
        lambda picture: with_margins(contract(picture), reduction),
        size=size * reduction,
        stride=stride * reduction,
        lead=lead * reduction,
        passes=settings.passes,
    )

    def spread(per_range: Array) -> Array:
        blocks = jnp.broadcast_to(per_range[..., None, None], ranges.shape)
        return blend_blocks(blocks, stride, lead).repeat(reduction, 0).repeat(reduction, 1)

    error = (weights * matches.error).sum(axis=-1)
    variance = (centre(ranges)[0] ** 2).mean(axis=-1)
    return Collages(redrawn - plane, spread(jnp.sqrt(error)), spread(error / (variance + floor)))


def _rescale(plane: Array, numerator: int, denominator: int) -> Array:
    return resize(plane[..., None], Fraction(numerator, denominator))[..., 0]
