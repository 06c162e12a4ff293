"""Enlarging a picture in overlapping tiles, so that memory does not grow with its size."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from fsr_jax.imaging.levels import from_float, to_float
from fsr_jax.methods.upscaler import Upscaler

DEFAULT_TILE = 480  # Up to x4. Past that a tile shrinks, so that its result does not grow.

Track = Callable[[Sequence[Any]], Iterable[Any]]


class Span(NamedTuple):
    """A tile along one axis, in input pixels."""

    seen: slice  # What the method is given.
    kept: slice  # The part of that whose result is used.


def upscale_in_tiles(upscaler: Upscaler, pixels: np.ndarray, tile: int, track: Track) -> np.ndarray:
    """Enlarges grey or RGB `pixels`, and keeps their dtype."""
    scale, (height, width) = upscaler.scale, pixels.shape[:2]
    tile = max(height, width) if upscaler.most_pixels else min(tile, max(tile * 4 // scale, 1))
    result = np.empty((height * scale, width * scale, *pixels.shape[2:]), pixels.dtype)
    spans = (split_axis(side, tile, upscaler.halo, upscaler.alignment) for side in (height, width))

    def enlarged(kept: slice, origin: int) -> slice:
        return slice((kept.start - origin) * scale, (kept.stop - origin) * scale)

    for rows, columns in track(list(itertools.product(*spans))):
        large = np.asarray(upscaler(to_float(pixels[rows.seen, columns.seen])))
        kept = large[
            enlarged(rows.kept, rows.seen.start), enlarged(columns.kept, columns.seen.start)
        ]
        result[enlarged(rows.kept, 0), enlarged(columns.kept, 0)] = from_float(kept, pixels.dtype)
    return result


def split_axis(size: int, tile: int, halo: int, alignment: int) -> list[Span]:
    """Spans that start aligned and all see the same length, so the method compiles once."""
    margin = _round_up(halo, alignment)
    # The first and last spans need no margin on their outer sides.
    inner = size - size % alignment - 2 * margin
    if inner <= tile:
        return [Span(slice(0, size), slice(0, size))]
    count = -(-inner // _round_up(tile, alignment))
    step = _round_up(-(-inner // count), alignment)
    # With the remainder in every span's length, the last one ends at the edge and starts aligned.
    length = step + 2 * margin + size % alignment
    starts = [min(index * step, size - length) for index in range(count)]
    cuts = [0, *(start + margin for start in starts[1:]), size]
    return [
        Span(slice(start, start + length), slice(*kept))
        for start, kept in zip(starts, itertools.pairwise(cuts), strict=True)
    ]


def _round_up(value: int, multiple: int) -> int:
    return value + -value % multiple
