"""The upscalers whose results a recovery network learns to improve."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import numpy as np
from PIL import Image
from scipy import ndimage

import fsr_jax
from fsr_jax.imaging.kernels import gaussian, lr_equivalent
from fsr_jax.imaging.levels import from_float, to_float
from fsr_jax.imaging.projection import consistent_upsample
from fsr_jax.methods.model import ProjectionSettings
from fsr_jax.methods.registry import METHODS
from train.config import Config
from train.data.degradations.filters import blur_then_downsample, unsharp
from train.peers import Peer


class Based(NamedTuple):
    """8-bit RGB."""

    lr: np.ndarray
    sr: np.ndarray  # The base's result.
    hr: np.ndarray
    is_strong: bool = False  # Whether the mix drew one of our own networks, unspoilt.


type Base = Callable[[np.ndarray, np.ndarray, np.random.Generator], Based]  # From LR and HR.
type Upscale = Callable[[np.ndarray, np.random.Generator], np.ndarray]

PAPER_BLURS = np.linspace(0.6, 2.0, 8)  # The paper has eight widths; these are DPSR's.

# Lanczos and other people's networks are kept out, so that they can test it.
_MIX = {
    "cnn": 0.22,
    "ensemble": 0.06,
    "fsr": 0.06,
    "misled": 0.16,
    "diluted": 0.08,
    "fractal": 0.1,
    "bicubic": 0.19,
    "bilinear": 0.08,
    "nearest": 0.05,
}
_STRONG = "cnn", "ensemble", "fsr"
_NEVER_SPOILT = "ensemble", "fsr", "diluted", "fractal"
_SPOILT_PROBABILITY = 0.4

_loaded = functools.cache(fsr_jax.load)
_consistent = jax.jit(consistent_upsample, static_argnums=(1, 2))


def make_base(config: Config) -> Base:
    name, scale = config.data.base, config.model.scale
    if config.data.base_folder:
        return lambda lr, both, _: Based(lr, both[..., 3:], both[..., :3])
    if config.model.degradation == "blurred":
        return functools.partial(
            _on_blurred, functools.cache(functools.partial(_told, name, scale))
        )
    if name == "mix":
        return _on_mix
    upscale = _upscale_function(name, scale)
    return lambda lr, hr, rng: Based(lr, upscale(lr, rng), hr)


def _on_mix(lr: np.ndarray, hr: np.ndarray, rng: np.random.Generator) -> Based:
    sr, is_strong = _mixed(len(hr) // len(lr), lr, rng)
    return Based(lr, sr, hr, is_strong)


def _on_blurred(
    told: Callable[[float], Upscale], sharp: np.ndarray, hr: np.ndarray, rng: np.random.Generator
) -> Based:
    width = float(rng.choice(PAPER_BLURS))
    lr = blur_then_downsample(hr, gaussian(width), len(hr) // len(sharp))
    return Based(lr, told(width)(lr, rng), hr)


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
        return lambda lr, rng: _mixed(scale, lr, rng)[0]
    if name in METHODS:
        method = fsr_jax.load(name, scale, **options)
        return lambda lr, _: from_float(np.asarray(method(to_float(lr))), np.uint8)
    peer = Peer(name)
    return lambda lr, _: peer(lr, scale)


def _mixed(scale: int, lr: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, bool]:
    """A result, and whether it is a strong one. The others have the faults that real tools have."""
    kind = str(rng.choice(list(_MIX), p=list(_MIX.values())))
    sr = _result(kind, scale, lr, rng)
    if kind not in _NEVER_SPOILT and rng.random() < _SPOILT_PROBABILITY:
        return from_float(_spoilt(sr, scale, rng), np.uint8), False
    return from_float(sr, np.uint8), kind in _STRONG


def _result(kind: str, scale: int, lr: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    def by(method: str, values: np.ndarray) -> np.ndarray:
        return np.asarray(_loaded(method, scale)(values))

    values = to_float(lr)
    match kind:
        case "cnn" | "fsr" | "fractal":
            return by(kind, values)
        case "ensemble":
            return (by("cnn", values) + by("cnn", values[::-1, ::-1])[::-1, ::-1]) / 2
        case "misled":  # As is a network that was trained for another downsampling filter.
            return by("cnn", unsharp(values, rng.uniform(-1, 1), 0.7))
        case "diluted":  # As is a small network: true to its input, but soft.
            soft = np.asarray(_consistent(values, scale, ProjectionSettings.radius))
            return soft + rng.uniform(0, 0.7) * (by("cnn", values) - soft)
    size, resampling = (lr.shape[1] * scale, len(lr) * scale), Image.Resampling[kind.upper()]
    return to_float(np.asarray(Image.fromarray(lr).resize(size, resampling)))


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
