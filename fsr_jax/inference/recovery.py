"""Improves another upscaler's result, from what it lost of the LR image."""

from typing import NamedTuple

import numpy as np

from fsr_jax.errors import require
from fsr_jax.imaging.alpha import fill_hidden, has_alpha
from fsr_jax.imaging.levels import from_float, to_float
from fsr_jax.imaging.metrics import rms
from fsr_jax.imaging.resample import resample
from fsr_jax.inference.channels import check_pixels, check_tile, upscale_image
from fsr_jax.inference.models import model_for
from fsr_jax.inference.output_size import OutputSize
from fsr_jax.inference.passes import Request
from fsr_jax.inference.strong_bases import is_strong, mended_where_unfaithful
from fsr_jax.inference.tiling import Track, upscale_in_tiles
from fsr_jax.inference.values import usual_range
from fsr_jax.io.weights import WeightsPath
from fsr_jax.methods import fsr
from fsr_jax.methods.model import Model
from fsr_jax.methods.registry import methods_taking
from fsr_jax.methods.upscaler import Upscaler

# A downsampled base that is further from the input than both of these is of another image.
_FOREIGN_FRACTION, _FOREIGN_ERROR = 0.6, 8 / 255  # Of the input's own contrast, and outright.


class Recovery(NamedTuple):
    network: Upscaler
    fsr: Model | None = None  # Whose round follows. It is tiled apart, or the halos would add up.


def recover_image(
    lr: np.ndarray,
    base: np.ndarray,
    weights: WeightsPath,
    tile: int | None,
    denoise: float | None = None,
    track: Track = iter,
) -> tuple[np.ndarray, list[str]]:
    """The result, and notes for the user."""
    check_pixels(lr)
    check_pixels(base)
    recovery = load_recovery(scale_of(lr.shape, base.shape), weights)
    clean, notes = cleaned(lr, weights, denoise)
    return apply_to_base(recovery, clean, base, tile, track), notes


def cleaned(
    lr: np.ndarray, weights: WeightsPath = None, denoise: float | None = None
) -> tuple[np.ndarray, list[str]]:
    """What the result is to be faithful to, and notes for the user.

    The shipped network trusts its input, and would put back the noise and blocks that the base
    removed. Users' own `weights` were trained on their own inputs, and get those.
    """
    if weights and denoise is None:
        return lr, []
    return upscale_image(Request("cnn", denoise=denoise), lr, OutputSize(1))


def load_recovery(scale: int, weights: WeightsPath = None) -> Recovery:
    """Users' own `weights` run alone, as they were trained."""
    network = model_for(weights, list(methods_taking("base")), scale).build()
    return Recovery(network, None if weights else model_for(None, ["fsr"], scale))


def scale_of(lr: tuple[int, ...], base: tuple[int, ...]) -> int:
    """From the two shapes."""
    scale = base[0] // lr[0]
    require(
        scale > 1 and base[:2] == (scale * lr[0], scale * lr[1]),
        f"the base, {base[1]}x{base[0]}, is not 2 or more whole times the input, {lr[1]}x{lr[0]}",
    )
    return scale


def apply_to_base(
    recovery: Recovery,
    lr: np.ndarray,
    base: np.ndarray,
    tile: int | None = None,
    track: Track = iter,
) -> np.ndarray:
    """The base's alpha is kept as it is."""
    check_tile(tile)
    require(
        has_alpha(base) or not has_alpha(lr) or to_float(lr[..., -1]).min() >= 1,
        "the input has transparency and the base has none, so their colours cannot be compared",
    )
    colour, sr = _colour(lr), _colour(base)
    level, unit = usual_range(colour) if colour.dtype.kind == sr.dtype.kind == "f" else (0, 1)
    if (level, unit) != (0, 1):
        colour, sr = ((each.astype(float) - level) / unit for each in (colour, sr))
    channels = max(colour.shape[-1], sr.shape[-1])
    colour = np.broadcast_to(to_float(colour), (*colour.shape[:2], channels))
    error = colour - to_float(resample(sr, lr.shape[:2]))
    require(
        rms(error) < max(_FOREIGN_FRACTION * colour.std(axis=(0, 1)).mean(), _FOREIGN_ERROR),
        "the base does not look like the input; is it another image, or turned or recoloured?",
    )
    result = upscale_in_tiles(recovery.network, colour, tile, track, [sr])
    if recovery.fsr:
        sr = to_float(sr)
        if strong := is_strong(colour, sr, result):
            result = mended_where_unfaithful(sr, result, error)
        result = upscale_in_tiles(fsr.on_base(recovery.fsr, strong), colour, tile, track, [result])
    result = from_float(level + unit * result, base.dtype)
    if has_alpha(base):
        return np.dstack([result, base[..., -1]])
    return result[..., 0] if base.ndim == 2 and channels == 1 else result


def _colour(pixels: np.ndarray) -> np.ndarray:
    if has_alpha(pixels):
        return fill_hidden(pixels[..., :-1], pixels[..., -1])
    return np.atleast_3d(pixels)
