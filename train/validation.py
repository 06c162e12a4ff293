"""Validation scores, and a few of the pictures behind them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from fsr_jax.imaging.levels import from_float, to_float
from fsr_jax.imaging.metrics import psnr
from fsr_jax.methods.model import Params
from fsr_jax.methods.upscaler import Upscaler
from train.config import Config
from train.pairs import Pictures, validation_pairs

_SAMPLES = 3


class Validation(NamedTuple):
    psnr: float
    squared_error: float  # The mean, over all channels, of values in 0 to 1.
    samples: list[np.ndarray]  # Each is an input, its result and its target, side by side.


def validate(upscaler: Upscaler, cases: Sequence[tuple[np.ndarray, ...]]) -> Validation:
    """Each case is an input, any companions of it, and its target."""
    scale, scores, squares, samples = upscaler.scale, [], [], []
    for index, (small, *companions, target) in enumerate(cases):
        values = np.asarray(upscaler(*map(to_float, (small, *companions))))
        result = from_float(values, np.uint8)
        scores.append(psnr(result, target, scale))
        squares.append(np.mean((values - to_float(target)) ** 2))
        if index % -(-len(cases) // _SAMPLES) == 0:
            samples.append(np.hstack([small.repeat(scale, 0).repeat(scale, 1), result, target]))
    return Validation(float(np.mean(scores)), float(np.mean(squares)), samples)


def validation_of(
    build: Callable[[Params], Upscaler], config: Config, held_out: Pictures
) -> Callable[[Params], Validation]:
    pairs = validation_pairs(held_out, config.data.window, config.model)
    return lambda params: validate(build(params), pairs)
