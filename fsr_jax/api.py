"""The library's two entry points: `load` for a pure function, `upscale` for any picture."""

import numbers
import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fsr_jax.errors import require
from fsr_jax.files.weights import read_weights, shipped_weights
from fsr_jax.imaging.alpha import fill_hidden, has_alpha, limit_alpha
from fsr_jax.methods.names import find_method, method_module
from fsr_jax.methods.upscaler import Upscaler
from fsr_jax.tiling import DEFAULT_TILE, Track, upscale_in_tiles

WeightsPath = str | os.PathLike[str] | None


def load(
    method: str = "fsr", scale: int = 4, *, weights: WeightsPath = None, **options: Any
) -> Upscaler:
    """Builds a method as a pure function of float pictures, for use under `jit` and `vmap`.

    `weights` is a file that the trainer wrote; the default is the shipped one for `scale`.
    `options` change the method; docs/usage.md lists them.

    >>> import jax, numpy, fsr_jax
    >>> jax.vmap(fsr_jax.load("bicubic", 2))(numpy.zeros((5, 8, 8, 3))).shape
    (5, 16, 16, 3)
    """
    entry = find_method(method)
    require(
        isinstance(scale, numbers.Integral) and scale >= 2,
        f"the scale must be a whole number from 2 up, not {scale!r}",
    )
    for name in options:
        choices = ", ".join(entry.options) or "none"
        require(name in entry.options, f"unknown option '{name}'; {method} takes {choices}")
    build = method_module(method).build
    if entry.model is None:
        require(weights is None, f"{method} takes no weights")
        return build(int(scale), **options)
    path = shipped_weights(scale, entry.model) if weights is None else Path(weights)
    model = read_weights(path)
    require(
        model.settings.method == entry.model,
        f"{path} holds weights for {model.settings.method}, not {method}",
    )
    require(
        model.settings.scale == scale,
        f"{path} holds weights for x{model.settings.scale}, not x{scale}",
    )
    return build(model, **options)


def upscale(
    image: ArrayLike,
    scale: int = 4,
    method: str = "fsr",
    *,
    weights: WeightsPath = None,
    tile: int = DEFAULT_TILE,
    **options: Any,
) -> np.ndarray:
    """Enlarges an HxW or HxWxC array of uint8, uint16 or floats in 0 to 1, and keeps its dtype.

    Two channels are grey and alpha, and four are RGBA; alpha is not premultiplied. Large
    pictures are enlarged in tiles of about `tile` input pixels, which leaves no seams.
    The other arguments are those of `load`.

    >>> import numpy, fsr_jax
    >>> fsr_jax.upscale(numpy.full((1, 1), 200, numpy.uint8), 2, "bicubic").tolist()
    [[200, 200], [200, 200]]
    """
    return apply_upscaler(load(method, scale, weights=weights, **options), image, tile)


def apply_upscaler(
    upscaler: Upscaler, image: ArrayLike, tile: int = DEFAULT_TILE, track: Track = iter
) -> np.ndarray:
    """`upscale` with a method that is already loaded. `track` wraps the loop over tiles."""
    pixels = np.asarray(image)
    check_pixels(pixels)
    require(
        isinstance(tile, numbers.Integral) and tile > 0,
        f"the tile must be a positive whole number, not {tile!r}",
    )
    upscaler.check_size(*pixels.shape[:2])
    if not has_alpha(pixels):
        return upscale_in_tiles(upscaler, pixels, tile, track)
    colour, alpha = pixels[..., :-1], pixels[..., -1]
    large_colour = upscale_in_tiles(upscaler, fill_hidden(colour, alpha), tile, track)
    if alpha.min() == alpha.max():
        large_alpha = np.full(large_colour.shape[:2], alpha[0, 0])
    else:
        large_alpha = limit_alpha(upscale_in_tiles(upscaler, alpha, tile, track), alpha)
    return np.dstack([large_colour, large_alpha]).astype(pixels.dtype, copy=False)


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
