"""The collage: an image redrawn from slightly larger, and so sharper, parts of itself.

Matching is done on the *match plane*, the image downsampled by `reduction`, where an estimate can
be trusted. The code is then decoded at full size, which brings the domains' finer detail along.
"""

import dataclasses
import functools
import math
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from fsr_jax.errors import require, require_at_most
from fsr_jax.fractal.blocks import blend_blocks, centre, overlapping_blocks
from fsr_jax.fractal.decode import Code, decode
from fsr_jax.fractal.search import Matches, fit_domains, search
from fsr_jax.imaging.resize import KERNEL_RADIUS, resize

# A cell is searched only if a range in it varies by this much, and in a later round only if the
# cell has changed by as much. Both are RMS values.
_SMOOTH, _UNCHANGED = 3 / 255, 1.5 / 255


@dataclasses.dataclass(frozen=True)
class CollageSettings:
    """Lengths are in pixels of the match plane."""

    reduction: int = 2  # The image's size over the match plane's.
    range_size: int = 6
    stride: int = 3  # From one range to the next; divides `range_size`.
    cell: int = 8  # Ranges along a side of the square that shares a search window.
    # One collage for each: what a cell's side (cell * stride) downsamples to among the domains.
    # The contraction ratio is the quotient of the two, so 16 means 24 / 16 = 1.5.
    shrunk_cells: tuple[int, ...] = (20, 16)
    radius: int = 24  # How far the window reaches from a cell's centre, among the domains.
    matches: int = 4  # Domains averaged for each range.
    isometries: bool = False  # Whether domains are also tried turned and mirrored.
    max_contrast: float = 1.2
    error_floor: float = 2.0  # A match weighs 1 / (error + this), in squared 8-bit levels.
    passes: int = 1  # Of the fixed-point loop.
    blank: bool = False  # The control of an ablation: every collage is zeros.

    def __post_init__(self) -> None:
        numbers = dataclasses.asdict(self)
        shrunk_cells = numbers.pop("shrunk_cells")
        del numbers["isometries"], numbers["blank"]
        for name, value in numbers.items():
            require(value > 0, f"{name} must be positive")
        require(self.range_size % self.stride == 0, "stride must divide range_size")
        require_at_most(
            self, reduction=8, range_size=16, cell=16, radius=128, matches=32, passes=16
        )
        require(
            self.matches <= (2 * self.radius) ** 2, "the radius holds fewer domains than matches"
        )
        require(
            0 < len(shrunk_cells) <= 8
            and all(0 < side < self.cell * self.stride for side in shrunk_cells),
            "shrunk_cells must be 1 to 8 numbers between 0 and cell * stride",
        )
        require(
            self._is_affordable(), "these settings together are past the limit on the search's cost"
        )

    def _is_affordable(self) -> bool:
        """The bounds are some tens of times the shipped models' cost."""
        domains, side = (2 * self.radius) ** 2, self.cell * self.stride
        ranges_a_pixel = (self.range_size / self.stride) ** 2 * len(self.shrunk_cells)
        return (
            domains * ranges_a_pixel * (1 + self.isometries) <= 2**19
            and self.matches * ranges_a_pixel <= 512
            and domains * max(self.cell, self.range_size) ** 2 <= 2**22
            and side <= 4 * min(self.shrunk_cells)
            and self.alignment <= 256
        )

    @property
    def lead(self) -> int:
        """How far outside the plane the first range starts."""
        return (self.range_size - self.stride) // 2

    @property
    def window_size(self) -> int:
        return 2 * self.radius + self.range_size - 1

    @property
    def alignment(self) -> int:
        """The side of a cell in the image: the period with which the collage repeats."""
        return self.cell * self.stride * self.reduction

    @property
    def halo(self) -> int:
        """How far past a cell's edge, in pixels of the image, a value can change its collage."""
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
    """Planes of the image's size, with a last axis that runs over the contraction ratios."""

    change: Array  # The collage minus the image.
    error: Array  # Root mean squared error of the matches.
    unexplained: Array  # The fraction of the ranges' variance that the matches miss, 0 to 1.


class Found(NamedTuple):
    plane: Array  # That was searched, in whole cells.
    corners: tuple[Array, ...]  # Of each range's domains, for each contraction ratio.


def make_collages(
    plane: Float[Array, "h w"], settings: CollageSettings, earlier: Found | None = None
) -> tuple[Collages, Found]:
    """Redraws a luma plane in 0 to 1, of any size, once for each contraction ratio.

    Given what was found in an `earlier` form of the plane, it searches only where that changed.
    """
    if settings.blank:
        nothing = jnp.zeros((*plane.shape, len(settings.shrunk_cells)))
        return Collages(nothing, nothing, nothing), Found(plane, ())
    to_whole_cells = [(0, -side % settings.alignment) for side in plane.shape]
    padded = jnp.pad(plane, to_whole_cells, mode="symmetric")
    # Padded outside the jitted part, so that images of similar sizes share its compilation.
    earlier = earlier or _nothing_found(padded, settings)
    collages, corners = _whole_cell_collages(padded, earlier, settings)
    cropped = jax.tree.map(lambda part: part[: plane.shape[0], : plane.shape[1]], collages)
    return cropped, Found(padded, corners)


def _nothing_found(plane: Array, settings: CollageSettings) -> Found:
    """In place of None, so that all rounds share one compiled search."""
    grid = [side // (settings.stride * settings.reduction) for side in plane.shape]
    corners = np.zeros((*grid, settings.matches, 2), np.int32)
    never = np.full(plane.shape, np.inf, np.float32)
    return Found(*jax.device_put((never, (corners,) * len(settings.shrunk_cells))))


def _find_domains(plane: Array, earlier: Found, settings: CollageSettings) -> tuple[Array, ...]:
    ranges, cell = _ranges(plane, settings), settings.cell
    is_rough = _is_rough(ranges, cell)
    is_new = _cells((plane - earlier.plane) ** 2, settings.alignment).mean((1, 3)) > _UNCHANGED**2
    renewed = is_new.repeat(cell, 0).repeat(cell, 1)[..., None, None]
    return tuple(
        jnp.where(renewed, _search(ranges, plane, side, settings, is_rough & is_new), corners)
        for side, corners in zip(settings.shrunk_cells, earlier.corners, strict=True)
    )


def _is_rough(ranges: Array, cell: int) -> Array:
    return _cells((centre(ranges)[0] ** 2).mean(axis=-1), cell).max(axis=(1, 3)) > _SMOOTH**2


def _cells(grid: Array, side: int) -> Array:
    return grid.reshape(len(grid) // side, side, -1, side)


@functools.partial(jax.jit, static_argnames="settings")
def _whole_cell_collages(
    plane: Array, earlier: Found, settings: CollageSettings
) -> tuple[Collages, tuple[Array, ...]]:
    found = _find_domains(plane, earlier, settings)
    pairs = zip(settings.shrunk_cells, found, strict=True)
    per_ratio = [_collage(plane, side, corners, settings) for side, corners in pairs]
    return jax.tree.map(lambda *planes: jnp.stack(planes, axis=-1), *per_ratio), found


def constrained_collage(
    plane: Float[Array, "h w"], settings: CollageSettings, constrain: Callable[[Array], Array]
) -> Float[Array, "h w"]:
    """One collage of a plane of whole cells, in which the domains of all ratios compete.

    `constrain` is applied after each pass of the fixed-point loop.
    """
    ranges = _ranges(plane, settings)
    is_rough = _is_rough(ranges, settings.cell)
    per_ratio = [
        _match(ranges, plane, side, _search(ranges, plane, side, settings, is_rough), settings)
        for side in settings.shrunk_cells
    ]
    # The ratios' domain planes are laid one below another, each in a slot of one size.
    slot = [side // settings.reduction + settings.window_size for side in plane.shape]
    moved = [
        matches._replace(corner=matches.corner.at[..., 0].add(index * slot[0]))
        for index, matches in enumerate(per_ratio)
    ]
    matches = jax.tree.map(lambda *parts: jnp.concatenate(parts, axis=2), *moved)

    def stacked_domains(image: Array) -> Array:
        height, width = (side * settings.reduction for side in slot)
        planes = (_domain_plane(image, side, settings) for side in settings.shrunk_cells)
        return jnp.concatenate(
            [
                jnp.pad(each, ((0, height - len(each)), (0, width - each.shape[1])))
                for each in planes
            ]
        )

    return _redraw(plane, matches, stacked_domains, settings, constrain)


def _collage(plane: Array, domain_cell: int, corners: Array, settings: CollageSettings) -> Collages:
    ranges = _ranges(plane, settings)
    matches = _match(ranges, plane, domain_cell, corners, settings)
    redrawn = _redraw(
        plane, matches, lambda image: _domain_plane(image, domain_cell, settings), settings
    )

    def spread(per_range: Array) -> Array:
        blocks = jnp.broadcast_to(per_range[..., None, None], ranges.shape)
        blended = blend_blocks(blocks, settings.stride, settings.lead)
        return blended.repeat(settings.reduction, 0).repeat(settings.reduction, 1)

    error = (_weights(matches, settings) * matches.error).sum(axis=-1)
    variance = (centre(ranges)[0] ** 2).mean(axis=-1)
    unexplained = error / (variance + settings.error_floor / 255**2)
    return Collages(redrawn - plane, spread(jnp.sqrt(error)), spread(unexplained))


def _ranges(plane: Array, settings: CollageSettings) -> Array:
    match_plane = _rescale(plane, 1, settings.reduction)
    return overlapping_blocks(match_plane, settings.range_size, settings.stride, settings.lead)


def _match(
    ranges: Array, plane: Array, domain_cell: int, corners: Array, settings: CollageSettings
) -> Matches:
    domains = _domain_plane(plane, domain_cell, settings, settings.reduction)
    return fit_domains(ranges, domains, corners, settings.max_contrast, settings.isometries)


def _search(
    ranges: Array,
    plane: Array,
    domain_cell: int,
    settings: CollageSettings,
    wanted: Array,
) -> Array:
    return search(
        ranges,
        _domain_plane(plane, domain_cell, settings, settings.reduction),
        cell=settings.cell,
        window_stride=domain_cell,
        window_size=settings.window_size,
        count=settings.matches,
        max_contrast=settings.max_contrast,
        isometries=settings.isometries,
        wanted=wanted,
    )


def _domain_plane(
    image: Array, domain_cell: int, settings: CollageSettings, reduction: int = 1
) -> Array:
    """The contracted image, with the margins that centre each window on its cell."""
    contracted = _rescale(image, domain_cell, settings.cell * settings.stride)
    before = max((settings.window_size - domain_cell) // 2, 0)
    after = max(settings.window_size - domain_cell - before, 0)
    pixel = settings.reduction // reduction
    return jnp.pad(_rescale(contracted, 1, reduction), (before * pixel, after * pixel), "symmetric")


def _weights(matches: Matches, settings: CollageSettings) -> Array:
    weights = 1 / (matches.error + settings.error_floor / 255**2)
    return weights / weights.sum(axis=-1, keepdims=True)


def _redraw(
    plane: Array,
    matches: Matches,
    domain_plane: Callable[[Array], Array],
    settings: CollageSettings,
    constrain: Callable[[Array], Array] = lambda plane: plane,
) -> Array:
    weights, reduction = _weights(matches, settings), settings.reduction
    best = matches.brightness[..., :1]
    brightness = best[..., 0] + (weights * (matches.brightness - best)).sum(axis=-1)
    return decode(
        Code(matches.corner * reduction, weights * matches.contrast, brightness, matches.isometry),
        plane,
        domain_plane,
        size=settings.range_size * reduction,
        stride=settings.stride * reduction,
        lead=settings.lead * reduction,
        passes=settings.passes,
        constrain=constrain,
    )


def _rescale(plane: Array, numerator: int, denominator: int) -> Array:
    return resize(plane[..., None], Fraction(numerator, denominator))[..., 0]
