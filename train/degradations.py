"""Ways to make an 8-bit RGB input from its target, whose sides are multiples of the scale."""

import functools
import io

import numpy as np
from PIL import Image
from scipy import sparse

from fsr_jax.imaging.resample import resampling_matrix

_QUALITIES = 35, 100
_NOISY_SHARE, _MOST_NOISE = 0.3, 3.0  # In 8-bit levels.
_FULL_CHROMA_SHARE = 0.25
_JPEG_PERIOD = 16


def shrunk(target: np.ndarray, scale: int, kernel: str = "bicubic") -> np.ndarray:
    """By MATLAB's `bicubic`, Pillow's `box`, `lanczos` or `nearest`, or as an `lcd` draws text."""
    height, width = (side // scale for side in target.shape[:2])
    if kernel == "bicubic":
        # In NumPy, as the devices are busy with the step before.
        for _ in range(2):
            lines = _bicubic_matrix(len(target), scale) @ target.reshape(len(target), -1)
            rounded = np.clip(np.floor(lines + 0.5), 0, 255).astype(np.uint8)
            target = rounded.reshape(len(lines), -1, 3).swapaxes(0, 1)
        return target
    if kernel == "lcd":
        # Red lies a third of a pixel to the left of green, and blue a third to the right.
        thirds = Image.fromarray(target).resize((3 * width, height), Image.Resampling.BOX)
        padded = np.pad(np.asarray(thirds, float), ((0, 0), (1, 1), (0, 0)), "edge")
        means = (padded[:, :-2] + padded[:, 1:-1] + padded[:, 2:]) / 3
        return np.rint(means.reshape(height, width, 9)[..., ::4]).astype(np.uint8)
    resampling = Image.Resampling[kernel.upper()]
    return np.asarray(Image.fromarray(target).resize((width, height), resampling))


def noisy(small: np.ndarray, levels: float, rng: np.random.Generator) -> np.ndarray:
    return np.clip(np.rint(rng.normal(small, levels)), 0, 255).astype(np.uint8)


def as_jpeg(small: np.ndarray, quality: int, subsampling: str = "4:2:0") -> np.ndarray:
    file = io.BytesIO()
    Image.fromarray(small).save(file, "JPEG", quality=quality, subsampling=subsampling)
    return np.asarray(Image.open(file))


def compressed(small: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """As a camera or a web site leaves a picture: at times a little noisy, and saved as JPEG."""
    small = noisy(small, rng.uniform(0, _MOST_NOISE) * (rng.random() < _NOISY_SHARE), rng)
    # With the blocks always at the corner, a network would learn to find them by the border.
    top, left = rng.integers(_JPEG_PERIOD, size=2).tolist()
    quality = int(rng.integers(*_QUALITIES, endpoint=True))
    subsampling = "4:4:4" if rng.random() < _FULL_CHROMA_SHARE else "4:2:0"
    moved = np.pad(small, ((top, 0), (left, 0), (0, 0)), "symmetric")
    return as_jpeg(moved, quality, subsampling)[top:, left:]


@functools.lru_cache(maxsize=8)
def _bicubic_matrix(size: int, scale: int) -> sparse.csr_array:
    return resampling_matrix(size, size // scale).astype(np.float32)
