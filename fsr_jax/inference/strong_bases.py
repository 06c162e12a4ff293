"""Tells a strong base from a weak one, and keeps the recovery network off what is right in it."""

import numpy as np
import scipy  # Loads `ndimage` on first use.

from fsr_jax.imaging.metrics import rms
from fsr_jax.imaging.resample import resample
from fsr_jax.methods.blend import between

# The network sees too little to judge, and takes a soft edge in a strong base for a weak one.
# But one tool made the whole image. On validation images, the change to a strong base is nearly
# always under this part of what it adds to bicubic, and that to a weak one is mostly over it.
_STRONG = 0.2
# RMS values of the residual. Rounding the input to 8 bits alone leaves one of 0.29 levels.
_FAITHFUL, _UNFAITHFUL, _SIDE = 0.4 / 255, 0.8 / 255, 5


def is_strong(lr: np.ndarray, base: np.ndarray, mended: np.ndarray) -> bool:
    """From floats. `mended` is the network's result."""
    return rms(mended - base) < _STRONG * rms(resample(lr, base.shape[:2]) - base)


def mended_where_unfaithful(
    base: np.ndarray, mended: np.ndarray, residual: np.ndarray
) -> np.ndarray:
    """`residual` is the input minus the downsampled `base`."""
    energy = scipy.ndimage.uniform_filter(np.mean(residual**2, axis=-1), _SIDE)
    weight = np.interp(np.sqrt(energy.clip(0)), (_FAITHFUL, _UNFAITHFUL), (0, 1))
    weight = resample(weight.astype(np.float32), base.shape[:2], linear=True)
    return between(base, mended, weight[..., None])
