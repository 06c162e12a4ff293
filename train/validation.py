"""Validation PSNR, and a few of the pictures behind it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fsr_jax.imaging.levels import from_float, to_float
from fsr_jax.imaging.metrics import psnr
from fsr_jax.methods.upscaler import Upscaler

_SAMPLES = 3


class Validation(NamedTuple):
    psnr: float
    samples: list[np.ndarray]  # Each is an input, its result and its target, side by side.


def validate(upscaler: Upscaler, pairs: Sequence[tuple[np.ndarray, np.ndarray]]) -> Validation:
    scale, scores, samples = upscaler.scale, [], []
    for index, (small, target) in enumerate(pairs):
        result = from_float(np.asarray(upscaler(to_float(small))), np.uint8)
        scores.append(psnr(result, target, scale))
        if index % -(-len(pairs) // _SAMPLES) == 0:
            samples.append(np.hstack([small.repeat(scale, 0).repeat(scale, 1), result, target]))
    return Validation(float(np.mean(scores)), samples)
