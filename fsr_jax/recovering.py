"""Improves another upscaler's result, from what it lost of the small picture."""

import os
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from fsr_jax.errors import require
from fsr_jax.files.weights import read_weights_for, shipped_weights
from fsr_jax.imaging.alpha import fill_hidden, has_alpha
from fsr_jax.imaging.levels import from_float, to_float
from fsr_jax.imaging.resample import resample
from fsr_jax.methods.names import method_module
from fsr_jax.methods.upscaler import Upscaler
from fsr_jax.pixels import check_pixels, check_tile
from fsr_jax.tiling import Track, upscale_in_tiles

# A shrunk base that is further from the input than both of these is of another picture.
_FOREIGN_SHARE, _FOREIGN_ERROR = 0.6, 8 / 255  # Of the input's own contrast, and outright.


def recover(
    small: ArrayLike,
    base: ArrayLike,
    *,
    weights: str | os.PathLike[str] | None = None,
    tile: int | None = None,
) -> np.ndarray:
    """Improves `base`, which is any upscaler's enlargement of `small`, and keeps its dtype.

    Both are pictures as `upscale` takes them. `weights` is a file that the trainer wrote; the
    default serves any upscaler at x2, x3 and x4.
    """
    small, base = np.asarray(small), np.asarray(base)
    check_pixels(small)
    check_pixels(base)
    return apply_to_base(
        load_recovery(scale_of(small.shape, base.shape), weights), small, base, tile
    )


def load_recovery(scale: int, weights: str | os.PathLike[str] | None = None) -> Upscaler:
    path = Path(weights) if weights else shipped_weights(scale, "recover")
    model = read_weights_for(path, ["recover", "idcnn"], scale)
    return method_module(model.settings.method).build(model)


def scale_of(small: tuple[int, ...], base: tuple[int, ...]) -> int:
    """From the two shapes."""
    scale = base[0] // small[0]
    require(
        scale > 1 and base[:2] == (scale * small[0], scale * small[1]),
        f"the base, {base[1]}x{base[0]}, is not 2 or more whole times the input, "
        f"{small[1]}x{small[0]}",
    )
    return scale


def apply_to_base(
    upscaler: Upscaler,
    small: np.ndarray,
    base: np.ndarray,
    tile: int | None = None,
    track: Track = iter,
) -> np.ndarray:
    """The base's alpha is kept as it is."""
    check_tile(tile)
    require(
        has_alpha(base) or not has_alpha(small) or to_float(small[..., -1]).min() >= 1,
        "the input has transparency and the base has none, so their colours cannot be compared",
    )
    colour, large = _colour(small), _colour(base)
    channels = max(colour.shape[-1], large.shape[-1])
    colour = np.broadcast_to(to_float(colour), (*colour.shape[:2], channels))
    error = colour - to_float(resample(large, small.shape[:2]))
    require(
        np.sqrt(np.mean(error**2))
        < max(_FOREIGN_SHARE * colour.std(axis=(0, 1)).mean(), _FOREIGN_ERROR),
        "the base does not look like the input; is it another picture, or turned or recoloured?",
    )
    result = from_float(upscale_in_tiles(upscaler, colour, tile, track, [large]), base.dtype)
    if has_alpha(base):
        return np.dstack([result, base[..., -1]])
    return result[..., 0] if base.ndim == 2 and channels == 1 else result


def _colour(pixels: np.ndarray) -> np.ndarray:
    if has_alpha(pixels):
        return fill_hidden(pixels[..., :-1], pixels[..., -1])
    return np.atleast_3d(pixels)
