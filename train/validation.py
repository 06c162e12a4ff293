"""Validation PSNR, on the middle of each held-out picture: one size, so one compilation."""

import numpy as np

from fsr_jax.imaging.levels import from_float, to_float
from fsr_jax.imaging.metrics import make_pair, psnr
from fsr_jax.methods.upscaler import Upscaler
from train.compression import compressed_input
from train.patches import Pictures, central_patch

Pairs = list[tuple[np.ndarray, np.ndarray]]


def validation_pairs(
    pictures: Pictures, window: int, scale: int, degradation: str = "bicubic"
) -> Pairs:
    targets = [central_patch(picture, window * scale) for picture in pictures]
    if degradation == "bicubic":
        return [make_pair(target, scale) for target in targets]
    rng = np.random.default_rng(0)
    return [(compressed_input(target, scale, rng), target) for target in targets]


def mean_psnr(upscaler: Upscaler, pairs: Pairs) -> float:
    def score(small: np.ndarray, target: np.ndarray) -> float:
        result = from_float(np.asarray(upscaler(to_float(small))), np.uint8)
        return psnr(result, target, upscaler.scale)

    return float(np.mean([score(*pair) for pair in pairs]))
