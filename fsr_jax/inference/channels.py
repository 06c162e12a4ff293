"""Upscales whole images: any dtype, alpha, wrapped borders and any final size."""

import functools
import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np

from fsr_jax.errors import require
from fsr_jax.imaging.alpha import fill_hidden, has_alpha, limit_alpha
from fsr_jax.imaging.resample import resample
from fsr_jax.inference.output_size import OutputSize
from fsr_jax.inference.passes import Request, choose_passes
from fsr_jax.inference.tiling import Track, tile_shape, upscale_in_tiles
from fsr_jax.inference.values import as_floats, in_usual_range, with_gaps
from fsr_jax.io.image_file import Bands, ImageFile
from fsr_jax.methods.upscaler import Upscaler

# The least context that a wrapped image is given, for methods that state no halo.
_LEAST_WRAP = 16


def upscale_image(
    request: Request,
    pixels: np.ndarray,
    output_size: OutputSize,
    file: ImageFile | None = None,
    judged: np.ndarray | None = None,
    **tiling: Any,
) -> tuple[np.ndarray, list[str]]:
    """The result, and notes for the user. `tiling` is as for `apply_passes`.

    The weights are chosen by the pixels `judged`, if given, as for all frames of an animation.
    """
    if file is None:
        check_pixels(pixels, may_lack_data=True)
    layers = np.atleast_3d(pixels)
    bands = file.bands if file else Bands.usual(layers.shape[-1])
    ratio, size = output_size.ratio(*pixels.shape[:2]), output_size.size(*pixels.shape[:2])
    # Methods take grey or RGB. A fourth ink, and each other band, is a grey image of its own.
    alpha = [bands.alpha] if bands.alpha else []
    groups = [[*range(min(bands.colour, 3)), *alpha], *([x] for x in range(3, bands.colour))]
    groups += [[index] for index in bands.others]

    sample = layers if judged is None else judged
    sample = sample[..., groups[0]] if groups[1:] else sample
    passes, notes = choose_passes(request, ratio, sample, file)
    upscale = functools.partial(as_floats, lambda each: apply_passes(passes, each, size, **tiling))
    upscale = functools.partial(with_gaps, upscale, no_data=file.metadata.no_data if file else None)
    if len(groups) == 1:
        return upscale(pixels), notes
    sr = np.empty((*size, bands.total), pixels.dtype)
    for group in groups:
        sr[..., group] = upscale(pixels[..., group])
    return sr, notes


def apply_passes(
    passes: Sequence[Upscaler],
    pixels: np.ndarray,
    size: tuple[int, int],
    *,
    tile: int | None = None,
    wrap: bool = False,
    track: Track = iter,
) -> np.ndarray:
    """Upscales by each of `passes` in turn, then resizes to `size`."""
    check_passes(passes, len(pixels), pixels.shape[1], tile)
    sr = _apply_in_turn(passes, pixels, size, tile, wrap, track)
    if has_alpha(pixels) and (is_clear := sr[..., -1] == 0).any():
        # Colour was filled in under these so that none would bleed. It may be data, so it returns.
        hidden = pixels[pixels[..., -1] == 0][:, :-1]
        if len(hidden) and (hidden == hidden[0]).all():
            sr[is_clear, :-1] = hidden[0]
        else:
            unfilled = _apply_in_turn(passes, pixels[..., :-1], size, tile, wrap, track)
            sr[is_clear, :-1] = unfilled[is_clear]
    return sr


def _apply_in_turn(
    passes: Sequence[Upscaler],
    pixels: np.ndarray,
    size: tuple[int, int],
    tile: int | None,
    wrap: bool,
    track: Track,
) -> np.ndarray:
    for upscaler in passes:
        margin = max(upscaler.margin, _LEAST_WRAP) if wrap else 0
        margins = [(margin, margin)] * 2 + [(0, 0)] * (pixels.ndim - 2)
        sr = apply_upscaler(upscaler, np.pad(pixels, margins, "wrap"), tile, track)
        kept = slice(margin * upscaler.scale, -margin * upscaler.scale or None)
        pixels = sr[kept, kept]
    if pixels.shape[:2] == size or not has_alpha(pixels):
        return resample(pixels, size, wrap=wrap)
    colour, alpha = pixels[..., :-1], pixels[..., -1]
    colour = resample(fill_hidden(colour, alpha), size, wrap=wrap)
    return np.dstack([colour, resample(alpha, size, wrap=wrap, linear=True)])


def check_passes(
    passes: Sequence[Upscaler], height: int, width: int, tile: int | None = None
) -> None:
    """Fails at once if an image of this size would be too large for any pass."""
    check_tile(tile)
    for upscaler in passes:
        upscaler.check_size(height, width)
        tile_shape(upscaler, height, width, tile)
        height, width = height * upscaler.scale, width * upscaler.scale


def apply_upscaler(
    upscaler: Upscaler, pixels: np.ndarray, tile: int | None = None, track: Track = iter
) -> np.ndarray:
    """One pass, which keeps the dtype. `track` wraps the loop over tiles."""
    check_tile(tile)
    upscale = functools.partial(upscale_in_tiles, upscaler, tile=tile, track=track)
    # A noise level counts from 0 to 1, so a dark image that has one is not stretched.
    has_noise_level = upscaler.kernel_shape and np.abs(pixels).max() <= 1
    if not (upscaler.is_linear or has_noise_level):
        upscale = functools.partial(in_usual_range, upscale)
    if not has_alpha(pixels):
        return upscale(pixels)
    colour, alpha = pixels[..., :-1], pixels[..., -1]
    mixes_pixels = upscaler.halo or upscaler.most_pixels  # If not, nothing can bleed.
    sr_colour = upscale(fill_hidden(colour, alpha) if mixes_pixels else colour)
    if alpha.min() == alpha.max():
        sr_alpha = np.full(sr_colour.shape[:2], alpha[0, 0])
    else:
        sr_alpha = limit_alpha(
            apply_upscaler(upscaler.for_alpha or upscaler, alpha, tile, track), alpha
        )
    return np.dstack([sr_colour, sr_alpha]).astype(pixels.dtype, copy=False)


def check_tile(tile: int | None) -> None:
    require(
        tile is None or (isinstance(tile, numbers.Integral) and tile > 0),
        f"the tile must be a positive whole number, not {tile!r}",
    )


def check_pixels(pixels: np.ndarray, may_lack_data: bool = False) -> None:
    require(
        pixels.size > 0 and pixels.ndim >= 2 and pixels.shape[2:] in ((), (1,), (2,), (3,), (4,)),
        f"expected an HxW image, or HxWxC with 1 to 4 channels, not shape {pixels.shape}",
    )
    is_float = pixels.dtype.kind == "f"
    require(
        is_float or (pixels.dtype.kind == "u" and pixels.dtype.itemsize <= 2),
        f"expected uint8, uint16 or floats, not {pixels.dtype}",
    )
    # One NaN would spread over the whole receptive field.
    require(
        may_lack_data or not is_float or bool(np.isfinite(pixels).all()),
        "the image holds NaN or infinity",
    )
