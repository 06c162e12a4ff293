"""Resizing to any size, in NumPy and strip by strip. The kernel is that of `resize`."""

import numpy as np
import scipy  # Loads `sparse` on first use, which most pictures never come to.

from fsr_jax.imaging.levels import from_float, to_float
from fsr_jax.imaging.resize import KERNEL_RADIUS, cubic

_STRIP_ROWS = 128


def resample(
    pixels: np.ndarray, size: tuple[int, int], *, wrap: bool = False, linear: bool = False
) -> np.ndarray:
    """Resizes HxW or HxWxC `pixels`, and keeps their dtype. A `linear` kernel never overshoots."""
    height, width = pixels.shape[:2]
    if (height, width) == size:
        return pixels
    down = resampling_matrix(height, size[0], wrap, linear)
    across = resampling_matrix(width, size[1], wrap, linear)
    across = scipy.sparse.kron(across, scipy.sparse.eye_array(pixels[0, 0].size), format="csr")
    rows = pixels.reshape(height, -1)
    result = np.empty((size[0], across.shape[0]), pixels.dtype)
    for top in range(0, size[0], _STRIP_ROWS):
        strip = down[top : top + _STRIP_ROWS]
        used = np.unique(strip.indices)
        values = strip[:, used] @ to_float(rows[used]) @ across.T
        result[top : top + _STRIP_ROWS] = from_float(values.astype(np.float32), pixels.dtype)
    return result.reshape(*size, *pixels.shape[2:])


def resampling_matrix(
    old: int, new: int, wrap: bool = False, linear: bool = False
) -> "scipy.sparse.csr_array":
    stretch = max(old / new, 1.0)
    reach = int(KERNEL_RADIUS * stretch) + 2
    centres = (np.arange(new)[:, None] + 0.5) * old / new - 0.5
    taps = np.floor(centres).astype(int) + np.arange(1 - reach, reach)
    distance = np.abs(taps - centres) / stretch
    weights = np.maximum(1 - distance, 0) if linear else cubic(distance)
    weights /= weights.sum(axis=1, keepdims=True)
    sources = np.pad(np.arange(old), reach, "wrap" if wrap else "symmetric")[taps + reach]
    targets = np.arange(new).repeat(taps.shape[1])
    return scipy.sparse.csr_array((weights.ravel(), (targets, sources.ravel())), shape=(new, old))
