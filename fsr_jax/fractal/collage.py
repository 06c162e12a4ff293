"""The collage: a picture redrawn from slightly larger, and so sharper, parts of itself.

Matching is done on the *match plane*, the picture shrunk by `reduction`, where an estimate can
be trusted. The code is then decoded at full size, which brings the domains' finer detail along.

A range of an estimate carries the estimator's faults, such as blur and moire, so the domain that
would mend it looks unlike it. A *rehearsal* is the contracted picture, shrunk and estimated anew.
Its domains carry the same faults, and the contracted picture shows what they should have been.
"""

import functools
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from fsr_jax.fractal.blocks import blend_blocks, centre, overlapping_blocks
from fsr_jax.fractal.collage_settings import CollageSettings
from fsr_jax.fractal.decode import Code, decode
from fsr_jax.fractal.search import Matches, search
from fsr_jax.imaging.resize import resize


class Collages(NamedTuple):
    """Planes of the picture's size, with a last axis that runs over the contraction ratios."""

    change: Array  # The collage less the picture; then any collage of what the rehearsal lost.
    error: Array  # Root mean squared error of the matches.
    unexplained: Array  # The share of the ranges' variance that the matches miss, 0 to 1.


def make_collages(
    plane: Float[Array, "h w"],
    settings: CollageSettings,
    rehearse: Callable[[Array], Array] = lambda contracted: contracted,
) -> Collages:
    """Redraws a luma plane in 0 to 1, of any size, once for each contraction ratio."""
    to_whole_cells = [(0, -side % settings.alignment) for side in plane.shape]
    # Padded outside the jitted parts, so that pictures of similar sizes share their compilation.
    padded = jnp.pad(plane, to_whole_cells, mode="symmetric")
    rehearsals = [
        rehearse(_contract(padded, shrunk, settings)) if settings.rehearsed else None
        for shrunk in settings.shrunk_cells
    ]
    collages = _whole_cell_collages(padded, rehearsals, settings)
    return jax.tree.map(lambda part: part[: plane.shape[0], : plane.shape[1]], collages)


@functools.partial(jax.jit, static_argnames="settings")
def _whole_cell_collages(
    plane: Array, rehearsals: list[Array | None], settings: CollageSettings
) -> Collages:
    per_ratio = [
        _collage(plane, rehearsal, shrunk, settings)
        for rehearsal, shrunk in zip(rehearsals, settings.shrunk_cells, strict=True)
    ]
    return jax.tree.map(lambda *planes: jnp.concatenate(planes, axis=-1), *per_ratio)


def constrained_collage(
    plane: Float[Array, "h w"], settings: CollageSettings, constrain: Callable[[Array], Array]
) -> Float[Array, "h w"]:
    """One collage of a plane of whole cells, in which the domains of all ratios compete.

    `constrain` is applied after each pass of the fixed-point loop.
    """
    ranges = _ranges(plane, settings)
    per_ratio = [
        _match(ranges, _contract(plane, shrunk, settings), shrunk, settings)
        for shrunk in settings.shrunk_cells
    ]
    # The ratios' domain planes are laid one below another, each in a slot of one size.
    slot = [side // settings.reduction + settings.window_size for side in plane.shape]
    moved = [
        matches._replace(corner=matches.corner.at[..., 0].add(index * slot[0]))
        for index, matches in enumerate(per_ratio)
    ]
    matches = jax.tree.map(lambda *parts: jnp.concatenate(parts, axis=2), *moved)

    def stacked_domains(picture: Array) -> Array:
        height, width = (side * settings.reduction for side in slot)
        planes = (_domain_plane(picture, shrunk, settings) for shrunk in settings.shrunk_cells)
        return jnp.concatenate(
            [
                jnp.pad(each, ((0, height - len(each)), (0, width - each.shape[1])))
                for each in planes
            ]
        )

    return _redraw(plane, matches, stacked_domains, settings, constrain)


def _collage(
    plane: Array, rehearsal: Array | None, shrunk_cell: int, settings: CollageSettings
) -> Collages:
    ranges, contracted = _ranges(plane, settings), _contract(plane, shrunk_cell, settings)
    matches = _match(ranges, contracted if rehearsal is None else rehearsal, shrunk_cell, settings)
    redrawn = _redraw(
        plane, matches, lambda picture: _domain_plane(picture, shrunk_cell, settings), settings
    )
    changes = [redrawn - plane]
    if rehearsal is not None:
        lost = _with_margins(contracted - rehearsal, shrunk_cell, settings)
        unlit = matches._replace(brightness=jnp.zeros_like(matches.brightness))
        changes.append(_redraw(jnp.zeros_like(plane), unlit, lambda _: lost, settings))

    def spread(per_range: Array) -> Array:
        blocks = jnp.broadcast_to(per_range[..., None, None], ranges.shape)
        blended = blend_blocks(blocks, settings.stride, settings.lead)
        return blended.repeat(settings.reduction, 0).repeat(settings.reduction, 1)[..., None]

    error = (_weights(matches, settings) * matches.error).sum(axis=-1)
    variance = (centre(ranges)[0] ** 2).mean(axis=-1)
    unexplained = error / (variance + settings.error_floor / 255**2)
    return Collages(jnp.stack(changes, axis=-1), spread(jnp.sqrt(error)), spread(unexplained))


def _ranges(plane: Array, settings: CollageSettings) -> Array:
    match_plane = _rescale(plane, 1, settings.reduction)
    return overlapping_blocks(match_plane, settings.range_size, settings.stride, settings.lead)


def _match(
    ranges: Array, contracted: Array, shrunk_cell: int, settings: CollageSettings
) -> Matches:
    return search(
        ranges,
        _with_margins(contracted, shrunk_cell, settings, settings.reduction),
        cell=settings.cell,
        window_stride=shrunk_cell,
        window_size=settings.window_size,
        count=settings.matches,
        max_contrast=settings.max_contrast,
        isometries=settings.isometries,
    )


@functools.partial(jax.jit, static_argnames=("shrunk_cell", "settings"))
def _contract(picture: Array, shrunk_cell: int, settings: CollageSettings) -> Array:
    return _rescale(picture, shrunk_cell, settings.cell * settings.stride)


def _domain_plane(picture: Array, shrunk_cell: int, settings: CollageSettings) -> Array:
    return _with_margins(_contract(picture, shrunk_cell, settings), shrunk_cell, settings)


def _with_margins(
    contracted: Array, shrunk_cell: int, settings: CollageSettings, reduction: int = 1
) -> Array:
    """The margins centre each window on its cell."""
    before = max((settings.window_size - shrunk_cell) // 2, 0)
    after = max(settings.window_size - shrunk_cell - before, 0)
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
