"""Inputs and scores under the super-resolution literature's protocol. See docs/evaluation.md."""

import numpy as np
from jaxtyping import UInt8

from fsr_jax.imaging.resize import make_lr


def make_pair(
    image: UInt8[np.ndarray, "h w 3"], scale: int
) -> tuple[UInt8[np.ndarray, "hs ws 3"], UInt8[np.ndarray, "H W 3"]]:
    """The LR input, and the HR ground truth: `image` cropped to a multiple of `scale`."""
    hr = whole_multiple(image, scale)
    return make_lr(hr, scale), hr


def whole_multiple(image: np.ndarray, scale: int) -> np.ndarray:
    height, width = (side - side % scale for side in image.shape[:2])
    return image[:height, :width]


def psnr(sr: UInt8[np.ndarray, "h w 3"], hr: UInt8[np.ndarray, "h w 3"], border: int) -> float:
    """Luma PSNR in dB, with `border` pixels left out on each side. Infinite for equal images."""
    return decibels(scored_luma(sr, border) - scored_luma(hr, border))


def decibels(errors: np.ndarray) -> float:
    """The PSNR of errors in 8-bit levels."""
    squared_error = np.mean(errors**2)
    return float(10 * np.log10(255**2 / squared_error)) if squared_error else float("inf")


def rms(values: np.ndarray) -> float:
    return float(np.sqrt(np.mean(values**2)))


def scored_luma(rgb: np.ndarray, border: int) -> np.ndarray:
    """Unrounded BT.601 Y, from 16 to 235."""
    height, width, _ = rgb.shape
    return (
        16
        + rgb[border : height - border, border : width - border]
        @ np.array([65.481, 128.553, 24.966])
        / 255
    )
