"""Runs built methods on whole pictures: any dtype, alpha, wrapped borders and any final size."""

import numbers
from collections.abc import Sequence

import numpy as np

from fsr_jax.errors import require
from fsr_jax.imaging.alpha import fill_hidden, has_alpha, limit_alpha
from fsr_jax.imaging.resample import resample
from fsr_jax.methods.upscaler import Upscaler
from fsr_jax.tiling import Track, upscale_in_tiles

# The least context that a wrapped picture is given, for methods that state no halo.
_LEAST_WRAP = 16


def apply_passes(
    passes: Sequence[Upscaler],
    pixels: np.ndarray,
    size: tuple[int, int],
    *,
    tile: int | None = None,
    wrap: bool = False,
    track: Track = iter,
) -> np.ndarray:
    """Enlarges by each of `passes` in turn, then resizes to `size`."""
    check_pixels(pixels)
    check_passes(passes, *pixels.shape[:2])
    for upscaler in passes:
        margin = max(upscaler.margin, _LEAST_WRAP) if wrap else 0
        margins = [(margin, margin)] * 2 + [(0, 0)] * (pixels.ndim - 2)
        large = apply_upscaler(upscaler, np.pad(pixels, margins, "wrap"), tile, track)
        kept = slice(margin * upscaler.scale, -margin * upscaler.scale or None)
        pixels = large[kept, kept]
    if pixels.shape[:2] == size or not has_alpha(pixels):
        return resample(pixels, size, wrap=wrap)
    colour, alpha = pixels[..., :-1], pixels[..., -1]
    colour = resample(fill_hidden(colour, alpha), size, wrap=wrap)
    return np.dstack([colour, resample(alpha, size, wrap=wrap, linear=True)])


def check_passes(passes: Sequence[Upscaler], height: int, width: int) -> None:
    """Fails at once if a picture of this size would be too large for any pass."""
    for upscaler in passes:
        upscaler.check_size(height, width)
        height, width = height * upscaler.scale, width * upscaler.scale


def apply_upscaler(
    upscaler: Upscaler, pixels: np.ndarray, tile: int | None = None, track: Track = iter
) -> np.ndarray:
    """One pass, which keeps the dtype. `track` wraps the loop over tiles."""
    check_tile(tile)
    if not has_alpha(pixels):
        return upscale_in_tiles(upscaler, pixels, tile, track)
    colour, alpha = pixels[..., :-1], pixels[..., -1]
    large_colour = upscale_in_tiles(upscaler, fill_hidden(colour, alpha), tile, track)
    if alpha.min() == alpha.max():
        large_alpha = np.full(large_colour.shape[:2], alpha[0, 0])
    else:
        large_alpha = limit_alpha(upscale_in_tiles(upscaler, alpha, tile, track), alpha)
    return np.dstack([large_colour, large_alpha]).astype(pixels.dtype, copy=False)


def check_tile(tile: int | None) -> None:
    require(
        tile is None or (isinstance(tile, numbers.Integral) and tile > 0),
        f"the tile must be a positive whole number, not {tile!r}",
    )


def check_pixels(pixels: np.ndarray) -> None:
    require(
        pixels.size > 0 and pixels.ndim >= 2 and pixels.shape[2:] in ((), (1,), (2,), (3,), (4,)),
        f"expected an HxW picture, or HxWxC with 1 to 4 channels, not shape {pixels.shape}",
    )
    is_float = pixels.dtype.kind == "f"
    require(
        is_float or (pixels.dtype.kind == "u" and pixels.dtype.itemsize <= 2),
        f"expected uint8, uint16 or floats in 0 to 1, not {pixels.dtype}",
    )
    # One NaN would spread over the whole receptive field.
    require(not is_float or bool(np.isfinite(pixels).all()), "the picture holds NaN or infinity")
