"""The upscalers whose results a recovery network learns to improve."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from PIL import Image
from scipy import ndimage

import fsr_jax
from fsr_jax.imaging.kernels import gaussian, lr_equivalent
from fsr_jax.imaging.levels import from_float, to_float
from fsr_jax.methods.registry import METHODS
from train.config import Config
from train.data.degradations.filters import blur_then_downsample, unsharp
from train.peers import Peer

# From LR and HR, to LR, the base's result and HR. All are 8-bit RGB.
Triple = tuple[np.ndarray, np.ndarray, np.ndarray]
Base = Callable[[np.ndarray, np.ndarray, np.random.Generator], Triple]
Upscale = Callable[[np.ndarray, np.random.Generator], np.ndarray]

PAPER_BLURS = np.linspace(0.6, 2.0, 8)  # The paper has eight widths; these are DPSR's.

# Lanczos, `fractal` and other people's networks are kept out, so that they can test it.
_MIX = {
    "cnn": 0.2,
    "ensemble": 0.25,
    "fsr": 0.08,
    "misled": 0.15,
    "bicubic": 0.18,
    "bilinear": 0.09,
    "nearest": 0.05,
}
_SPOILT_PROBABILITY = 0.4


def make_base(config: Config) -> Base:
    name, scale = config.data.base, config.model.scale
    if config.data.base_folder:
        return lambda lr, both, _: (lr, both[..., 3:], both[..., :3])
    if config.model.degradation == "blurred":
        return functools.partial(
            _on_blurred, functools.cache(functools.partial(_told, name, scale))
        )
    upscale = _upscale_function(name, scale)
    return lambda lr, hr, rng: (lr, upscale(lr, rng), hr)


def _on_blurred(
    told: Callable[[float], Upscale], sharp: np.ndarray, hr: np.ndarray, rng: np.random.Generator
) -> Triple:
    width = float(rng.choice(PAPER_BLURS))
    lr = blur_then_downsample(hr, gaussian(width), len(hr) // len(sharp))
    return lr, told(width)(lr, rng), hr


def _told(name: str, scale: int, width: float) -> Upscale:
    """A base that can use the blur is given it."""
    if name in METHODS and "blur" in METHODS[name].options:
        # All are padded to one size, so that they share a compilation.
        kernel, widest = gaussian(width), gaussian(PAPER_BLURS[-1])
        padded = np.pad(kernel, (len(widest) - len(kernel)) // 2)
        return _upscale_function(name, scale, blur=lr_equivalent(padded, scale))
    return _upscale_function(name, scale)


def _upscale_function(name: str, scale: int, **options: Any) -> Upscale:
    if name == "mix":
        return functools.partial(_mixed, fsr_jax.load("cnn", scale), fsr_jax.load("fsr", scale))
    if name in METHODS:
        method = fsr_jax.load(name, scale, **options)
        return lambda lr, _: from_float(np.asarray(method(to_float(lr))), np.uint8)
    peer = Peer(name)
    return lambda lr, _: peer(lr, scale)


def _mixed(
    cnn: fsr_jax.Upscaler, fsr: fsr_jax.Upscaler, lr: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Good bases, which must be left alone, and bases with the faults that real tools have."""
    kind, values = rng.choice(list(_MIX), p=list(_MIX.values())), to_float(lr)
    if kind == "fsr":
        return from_float(np.asarray(fsr(values)), np.uint8)
    if kind == "misled":  # As is a network that was trained for another downsampling filter.
        values = unsharp(values, rng.uniform(-1, 1), 0.7)
    if kind in ("cnn", "ensemble", "misled"):
        sr = np.asarray(cnn(values))
    else:
        size = lr.shape[1] * cnn.scale, len(lr) * cnn.scale
        resampling = Image.Resampling[kind.upper()]
        sr = to_float(np.asarray(Image.fromarray(lr).resize(size, resampling)))
    if kind == "ensemble":
        sr = (sr + np.asarray(cnn(values[::-1, ::-1]))[::-1, ::-1]) / 2
    elif rng.random() < _SPOILT_PROBABILITY:
        sr = _spoilt(sr, cnn.scale, rng)
    return from_float(sr, np.uint8)


def _spoilt(sr: np.ndarray, scale: int, rng: np.random.Generator) -> np.ndarray:
    is_soft_or_harsh, is_moved, is_tinted, is_grainy = rng.random(4) < [0.6, 0.3, 0.3, 0.3]
    if is_soft_or_harsh:
        sr = unsharp(sr, rng.uniform(-1, 1.5), rng.uniform(0.2, 0.6) * scale)
    for axis in (0, 1) * int(is_moved):
        shift = rng.uniform(-1, 1)
        taps = [max(shift, 0), 1 - abs(shift), max(-shift, 0)]
        sr = ndimage.correlate1d(sr, taps, axis)
    if is_tinted:
        sr = sr * rng.normal(1, 0.015, 3) + rng.normal(0, 0.005)
    if is_grainy:
        sr = sr + rng.normal(0, rng.uniform(0, 0.02), (*sr.shape[:2], 1))
    return sr
