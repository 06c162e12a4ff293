"""The upscalers whose results a recovery network learns to improve."""

import functools
import pkgutil
import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from PIL import Image
from scipy import ndimage

import fsr_jax
from fsr_jax.errors import InputError, about, require
from fsr_jax.imaging.kernels import convolve, gaussian, small_equivalent
from fsr_jax.imaging.levels import from_float, to_float
from fsr_jax.methods.names import METHODS
from train.config import Config
from train.degradations import shrunk

# From an input and its target, to the input, the base's result and the target. All are 8-bit RGB.
Triple = tuple[np.ndarray, np.ndarray, np.ndarray]
Base = Callable[[np.ndarray, np.ndarray, np.random.Generator], Triple]
Enlarge = Callable[[np.ndarray, np.random.Generator], np.ndarray]

PAPER_BLURS = np.linspace(0.6, 2.0, 8)  # The paper has eight widths; these are DPSR's.

# Lanczos, `fsr`, `fractal` and other people's networks are kept out, so that they can test it.
_MIX = {
    "cnn": 0.3,
    "ensemble": 0.15,
    "misled": 0.2,
    "bicubic": 0.2,
    "bilinear": 0.1,
    "nearest": 0.05,
}
_SPOILT_SHARE = 0.4


def make_base(config: Config) -> Base:
    name, scale = config.data.base, config.model.scale
    if config.data.base_folder:
        return lambda small, both, _: (small, both[..., 3:], both[..., :3])
    if config.model.degradation == "blurred":
        return functools.partial(
            _on_blurred, functools.cache(functools.partial(_told, name, scale))
        )
    enlarge = _enlarger(name, scale)
    return lambda small, target, rng: (small, enlarge(small, rng), target)


def _on_blurred(
    told: Callable[[float], Enlarge],
    sharp: np.ndarray,
    target: np.ndarray,
    rng: np.random.Generator,
) -> Triple:
    """The paper's pairs: blurred, then shrunk (its equation 1)."""
    width, scale = float(rng.choice(PAPER_BLURS)), len(target) // len(sharp)
    small = shrunk(np.rint(convolve(target, gaussian(width))).astype(np.uint8), scale)
    return small, told(width)(small, rng), target


def _told(name: str, scale: int, width: float) -> Enlarge:
    """A base that can use the blur is given it."""
    if name in METHODS and "blur" in METHODS[name].options:
        # All are padded to one size, so that they share a compilation.
        kernel, widest = gaussian(width), gaussian(PAPER_BLURS[-1])
        padded = np.pad(kernel, (len(widest) - len(kernel)) // 2)
        return _enlarger(name, scale, blur=small_equivalent(padded, scale))
    return _enlarger(name, scale)


def _enlarger(name: str, scale: int, **options: Any) -> Enlarge:
    if name == "mix":
        return functools.partial(_mixed, fsr_jax.load("cnn", scale))
    if name in METHODS:
        method = fsr_jax.load(name, scale, **options)
        return lambda small, _: from_float(np.asarray(method(to_float(small))), np.uint8)
    try:
        function = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"cannot find the base {name}: {error}") from None
    require(callable(function), f"the base {name} is not a function")
    one_at_a_time = threading.Lock()

    def enlarge(small: np.ndarray, _: np.random.Generator) -> np.ndarray:
        with one_at_a_time:
            large = np.asarray(function(small.copy(), scale))
        shape = len(small) * scale, small.shape[1] * scale, 3
        with about(name, "use the base"):
            require(
                large.shape == shape and large.dtype == np.uint8,
                f"it gave {large.dtype} of shape {large.shape}, and must give uint8 of {shape}",
            )
        return large

    return enlarge


def _mixed(cnn: fsr_jax.Upscaler, small: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Good bases, which must be left alone, and bases with the faults that real tools have."""
    kind, values = rng.choice(list(_MIX), p=list(_MIX.values())), to_float(small)
    if kind == "misled":  # As is a network that was trained for another shrinking filter.
        values = _sharpened(values, rng.uniform(-1, 1), 0.7)
    if kind in ("cnn", "ensemble", "misled"):
        large = np.asarray(cnn(values))
    else:
        size = small.shape[1] * cnn.scale, len(small) * cnn.scale
        resampling = Image.Resampling[kind.upper()]
        large = to_float(np.asarray(Image.fromarray(small).resize(size, resampling)))
    if kind == "ensemble":
        large = (large + np.asarray(cnn(values[::-1, ::-1]))[::-1, ::-1]) / 2
    elif rng.random() < _SPOILT_SHARE:
        large = _spoilt(large, cnn.scale, rng)
    return from_float(large, np.uint8)


def _spoilt(large: np.ndarray, scale: int, rng: np.random.Generator) -> np.ndarray:
    is_soft_or_harsh, is_moved, is_tinted, is_grainy = rng.random(4) < [0.6, 0.3, 0.3, 0.3]
    if is_soft_or_harsh:
        large = _sharpened(large, rng.uniform(-1, 1.5), rng.uniform(0.2, 0.6) * scale)
    for axis in (0, 1) * int(is_moved):
        shift = rng.uniform(-1, 1)
        taps = [max(shift, 0), 1 - abs(shift), max(-shift, 0)]
        large = ndimage.correlate1d(large, taps, axis)
    if is_tinted:
        large = large * rng.normal(1, 0.015, 3) + rng.normal(0, 0.005)
    if is_grainy:
        large = large + rng.normal(0, rng.uniform(0, 0.02), (*large.shape[:2], 1))
    return large


def _sharpened(values: np.ndarray, amount: float, width: float) -> np.ndarray:
    return values + amount * (values - ndimage.gaussian_filter(values, (width, width, 0)))
