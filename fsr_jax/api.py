"""The library's main entry points: `load` for a pure function, `upscale` for any picture."""

import numbers
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fsr_jax.errors import require
from fsr_jax.files.kernels import read_kernel
from fsr_jax.files.weights import read_weights_for, shipped_scales
from fsr_jax.goal import LARGEST_SCALE, Goal, whole_passes
from fsr_jax.imaging.noise import MOST_NOISE, noise_level
from fsr_jax.methods.borrowed import at_smaller_scale
from fsr_jax.methods.names import find_method, method_module
from fsr_jax.methods.upscaler import Upscaler
from fsr_jax.pixels import apply_passes, check_pixels
from fsr_jax.shipped import compressed_share, shipped_model

WeightsPath = str | os.PathLike[str] | None


def load(
    method: str = "fsr",
    scale: int = 4,
    *,
    weights: WeightsPath = None,
    source: str = "clean",
    quality: float | None = None,
    **options: Any,
) -> Upscaler:
    """Builds a method as a pure function of float pictures, for use under `jit` and `vmap`.

    `weights` is a file that the trainer wrote. The default is a shipped one, which `source`
    chooses: "clean", or "compressed" for a picture that has been a JPEG, of `quality` if known.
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
    share = compressed_share(source, quality)
    for name in options:
        choices = ", ".join(entry.options) or "none"
        require(name in entry.options, f"unknown option '{name}'; {method} takes {choices}")
    if isinstance(options.get("blur"), str | os.PathLike):
        options["blur"] = read_kernel(Path(options["blur"]))
    build, scale = method_module(method).build, int(scale)
    if entry.model is None:
        require(weights is None, f"{method} takes no weights")
        require(scale <= (entry.reach or scale), f"the {method} method goes up to x{entry.reach}")
        return build(scale, **options)
    if weights is None:
        model = shipped_model(entry.model, scale, share)
        upscaler = build(model, **options)
        is_larger = upscaler.scale > scale
        return at_smaller_scale(upscaler, scale, model.settings) if is_larger else upscaler
    return build(read_weights_for(Path(weights), [entry.model], scale), **options)


def upscale(
    image: ArrayLike,
    scale: float = 4,
    method: str | None = None,
    *,
    weights: WeightsPath = None,
    source: str = "clean",
    quality: float | None = None,
    width: int | None = None,
    height: int | None = None,
    wrap: bool = False,
    tile: int | None = None,
    **options: Any,
) -> np.ndarray:
    """Enlarges an HxW or HxWxC array of uint8, uint16 or floats in 0 to 1, and keeps its dtype.

    Two channels are grey and alpha, and four are RGBA; alpha is not premultiplied. `scale` is
    any number above 1 and up to 16; a `width` or `height` to fit takes its place. `wrap` keeps a
    repeating texture seamless. Large pictures are enlarged in tiles, which leaves no seams;
    `tile` sets their side in input pixels. The other arguments are those of `load`, and
    `noise` may be "auto". The default method is fsr or, given `blur` or `noise`, pnp-recovery.

    >>> import numpy, fsr_jax
    >>> fsr_jax.upscale(numpy.full((1, 1), 200, numpy.uint8), 2, "bicubic").tolist()
    [[200, 200], [200, 200]]
    """
    pixels, goal = np.asarray(image), Goal(scale, width, height)
    check_pixels(pixels)
    method = choose_method(method, options)
    if isinstance(options.get("noise"), str) and options["noise"] == "auto":
        options["noise"] = measured_noise(pixels)
    passes = load_passes(method, goal.ratio(*pixels.shape[:2]), weights, source, quality, **options)
    return apply_passes(passes, pixels, goal.size(*pixels.shape[:2]), tile=tile, wrap=wrap)


def choose_method(method: str | None, options: Mapping[str, Any]) -> str:
    if method is None:
        return "pnp-recovery" if {"blur", "noise"} & set(options) else "fsr"
    find_method(method)
    return method


def measured_noise(pixels: np.ndarray) -> float:
    """What `noise="auto"` stands for."""
    return min(noise_level(pixels), MOST_NOISE)


def load_passes(
    method: str,
    ratio: float,
    weights: WeightsPath = None,
    source: str = "clean",
    quality: float | None = None,
    **options: Any,
) -> list[Upscaler]:
    """The methods, one after another, that enlarge by about `ratio`."""
    entry = find_method(method)
    reach = entry.reach or LARGEST_SCALE
    if entry.model and weights is None:
        reach = max(shipped_scales(entry.model))
    first, *later = whole_passes(ratio, reach)
    # Only the first pass sees the file's artefacts, blur and noise.
    passes = [load(method, first, weights=weights, source=source, quality=quality, **options)]
    if entry.model == "pnp":
        passes += [load("fsr", factor) for factor in later]
    else:
        passes += [load(method, factor, weights=weights, **options) for factor in later]
    # Bicubic reaches a fractional scale by the final resize alone.
    return [] if method == "bicubic" and ratio % 1 else passes
