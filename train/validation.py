"""Validation PSNR."""

import numpy as np

from fsr_jax.imaging.levels import from_float, to_float
from fsr_jax.imaging.metrics import psnr
from fsr_jax.methods.upscaler import Upscaler

Pairs = list[tuple[np.ndarray, np.ndarray]]


def mean_psnr(upscaler: Upscaler, pairs: Pairs) -> float:
    def score(small: np.ndarray, target: np.ndarray) -> float:
        result = from_float(np.asarray(upscaler(to_float(small))), np.uint8)
        return psnr(result, target, upscaler.scale)

    return float(np.mean([score(*pair) for pair in pairs]))
