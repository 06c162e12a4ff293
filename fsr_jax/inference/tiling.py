"""Upscaling an image through overlapping tiles, so that memory does not grow with its size."""

import contextlib
import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from fsr_jax.errors import require
from fsr_jax.imaging.levels import from_float, to_float
from fsr_jax.imaging.resize import mirrored
from fsr_jax.inference.dispatch import run_tiles, spread_for
from fsr_jax.methods.upscaler import Upscaler

# Each shape of tile is compiled anew, which takes seconds, so all images share these few.
_SIDES = 48, 84, 108, 144, 192, 264, 300, 384
_TILE_SHAPES = [
    (height, width)
    for (i, height), (j, width) in itertools.product(enumerate(_SIDES), repeat=2)
    if abs(i - j) <= 1
]
_LARGEST_RESULT_SIDE = 4 * 552
_LARGEST_TILE = 640  # Up to x4; a larger one would take over 2 GiB.
_FIXED_COST = 32**2  # Of a tile, in pixels' worth of time.
# The plan is that for two cores on any machine, so that the result does not depend on it.
_ALONE = 1.8  # The time of a tile that both work on, as a multiple of its share of a pair's.

# The least that is mirrored past the bottom and right edges. The collage finds domains there, so
# what follows must not depend on where the last tile ends: see `_end`.
_OVERHANG = 8

type Track = Callable[[Sequence[Any]], Iterable[Any]]


class Span(NamedTuple):
    """A tile along one axis, in input pixels."""

    seen: range  # What the method is given. Past the image's edge, that is its mirror image.
    kept: range  # The part of that whose result is used.


def upscale_in_tiles(
    upscaler: Upscaler,
    pixels: np.ndarray,
    tile: int | None,
    track: Track,
    companions: Sequence[np.ndarray] = (),
) -> np.ndarray:
    """Upscales grey or RGB `pixels`, and keeps their dtype.

    The method's `companions` are of the same size, or a whole number of times larger.
    """
    scale, (height, width) = upscaler.scale, pixels.shape[:2]
    result = np.empty((height * scale, width * scale, *pixels.shape[2:]), pixels.dtype)

    def in_sr(kept: range, origin: int) -> slice:
        return slice((kept.start - origin) * scale, (kept.stop - origin) * scale)

    def read(place: tuple[Span, Span]) -> list[np.ndarray]:
        seen = place[0].seen, place[1].seen
        images = pixels, *companions
        return [_read_tile(x, seen, len(x) // height, upscaler.alignment) for x in images]

    def write(place: tuple[Span, Span], sr: np.ndarray) -> None:
        rows, columns = place
        kept = sr[in_sr(rows.kept, rows.seen.start), in_sr(columns.kept, columns.seen.start)]
        require(bool(np.isfinite(kept).all()), "the weights gave NaN or infinity")
        result[in_sr(rows.kept, 0), in_sr(columns.kept, 0)] = from_float(kept, pixels.dtype)

    plan = plan_tiles(upscaler, height, width, tile)
    spread = spread_for(len(plan), math.prod(scale * len(span.seen) for span in plan[0]))
    with contextlib.closing(run_tiles(upscaler, plan, read, write, spread)) as written:
        for _ in track(plan):
            next(written)
    return result


def plan_tiles(
    upscaler: Upscaler, height: int, width: int, tile: int | None = None
) -> list[tuple[Span, Span]]:
    """Tiles of one shape that cover an image."""
    if upscaler.most_pixels:
        return [(Span(range(height), range(height)), Span(range(width), range(width)))]
    rows, columns = _spans(upscaler, height, width, tile_shape(upscaler, height, width, tile))
    if upscaler.kernel_shape:
        rows, columns = _moved_inside(rows, height), _moved_inside(columns, width)
    return list(itertools.product(rows, columns))


def tile_shape(upscaler: Upscaler, height: int, width: int, tile: int | None) -> tuple[int, int]:
    """With no `tile`, the shape that costs least. One that needs too much memory is refused."""
    if upscaler.most_pixels:
        return height, width
    margin, alignment = upscaler.margin, upscaler.alignment

    def is_usable(shape: tuple[int, int]) -> bool:
        # A tile must hold the whole image, or leave a step between its margins.
        least = min(max(height, width) + _OVERHANG, 2 * margin + alignment)
        return least <= min(shape) and max(shape) * upscaler.scale <= _LARGEST_RESULT_SIDE

    def cost(shape: tuple[int, int]) -> float:
        count = math.prod(map(len, _spans(upscaler, height, width, shape)))
        return (count + count % 2 if count > 1 else _ALONE) * (math.prod(shape) + _FIXED_COST)

    def of_side(side: int) -> tuple[int, int]:
        return min(side, _end(height, alignment)), min(side, _end(width, alignment))

    shape = min(filter(is_usable, _TILE_SHAPES), key=cost, default=of_side(4 * margin + alignment))
    if tile:
        # Where a margin is short of the halo, many seams would add up.
        kept = max(int(tile), 2 * margin * bool(upscaler.faint))
        side = kept + -kept % alignment + 2 * margin
        # A small image gains nothing from a shape of its own.
        shape = shape if max(height, width) + _OVERHANG <= min(*shape, side) else of_side(side)
    # A tile that the user did not ask for is larger only if a model's own halo needs it.
    most = _LARGEST_TILE * 4 // max(upscaler.scale, 4) * (1 if tile else 2)
    require(
        math.prod(shape) <= most**2,
        f"a tile of {shape[1]}x{shape[0]}, overlap included, is past the limit of {most}x{most} "
        f"pixels at x{upscaler.scale}",
    )
    return shape


def _end(size: int, alignment: int) -> int:
    """Where the mirrored image ends. A tile stops there if it can, or else is mirrored again."""
    return size + _OVERHANG + -(size + _OVERHANG) % alignment


def _spans(upscaler: Upscaler, height: int, width: int, shape: tuple[int, int]) -> list[list[Span]]:
    sides = zip((height, width), shape, strict=True)
    return [_split_axis(size, side, upscaler.margin, upscaler.alignment) for size, side in sides]


def _split_axis(size: int, side: int, margin: int, alignment: int) -> list[Span]:
    """Spans that all see `side` pixels, and start aligned."""
    if size + _OVERHANG <= side:
        return [Span(range(side), range(size))]
    step = (side - 2 * margin) // alignment * alignment
    starts = range(0, size + _OVERHANG - side + step, step)
    borders = [0, *(min(start + (side - step) // 2, size) for start in starts[1:]), size]
    last = -((side - _end(size, alignment)) // alignment) * alignment
    return [
        Span(range(min(start, last), min(start, last) + side), range(*kept))
        for start, kept in zip(starts, itertools.pairwise(borders), strict=True)
        if kept[0] < size
    ]


def _moved_inside(spans: list[Span], size: int) -> list[Span]:
    """The same, but for those that passed the image's edge, which now end at it."""
    last = range(max(size - len(spans[0].seen), 0), size)
    return [span._replace(seen=last) if span.seen.stop > size else span for span in spans]


def _read_tile(image: np.ndarray, seen: Sequence[range], pixel: int, alignment: int) -> np.ndarray:
    def indices(span: range, size: int) -> np.ndarray:
        end = _end(size // pixel, alignment) * pixel
        return mirrored(0, end, size)[mirrored(span.start * pixel, len(span) * pixel, end)]

    return to_float(image[np.ix_(*map(indices, seen, image.shape))])
