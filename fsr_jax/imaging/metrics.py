"""Inputs and scores under the super-resolution literature's protocol. See docs/evaluation.md."""

import jax
import numpy as np
from jaxtyping import UInt8

from fsr_jax.imaging.resize import shrink_8bit

_shrink_8bit = jax.jit(shrink_8bit, static_argnames="scale")


def make_pair(
    picture: UInt8[np.ndarray, "h w 3"], scale: int
) -> tuple[UInt8[np.ndarray, "hs ws 3"], UInt8[np.ndarray, "H W 3"]]:
    """The input that a method is given, and the target: `picture` cut to a multiple of `scale`."""
    target = whole_multiple(picture, scale)
    return np.asarray(_shrink_8bit(target.astype(np.float32), scale), dtype=np.uint8), target


def whole_multiple(picture: np.ndarray, scale: int) -> np.ndarray:
    height, width = (side - side % scale for side in picture.shape[:2])
    return picture[:height, :width]


def psnr(result: UInt8[np.ndarray, "h w 3"], target: UInt8[np.ndarray, "h w 3"], cut: int) -> float:
    """Luma PSNR in dB, with `cut` pixels left out on each side. Infinite for equal pictures."""
    return decibels(scored_luma(result, cut) - scored_luma(target, cut))


def decibels(errors: np.ndarray) -> float:
    """The PSNR of errors in 8-bit levels."""
    squared_error = np.mean(errors**2)
    return float(10 * np.log10(255**2 / squared_error)) if squared_error else float("inf")


def scored_luma(rgb: np.ndarray, cut: int) -> np.ndarray:
    """Unrounded BT.601 Y, from 16 to 235."""
    height, width, _ = rgb.shape
    return (
        16 + rgb[cut : height - cut, cut : width - cut] @ np.array([65.481, 128.553, 24.966]) / 255
    )
