"""A weighted mean of two methods' results."""

import math

import jax
import numpy as np
from jaxtyping import Array

from fsr_jax.methods.upscaler import Upscaler


def blend(first: Upscaler, second: Upscaler, weight: float) -> Upscaler:
    """`weight` is that of the second."""

    def upscale_rgb(lr: Array) -> Array:
        return _between(first.upscale_rgb(lr), second.upscale_rgb(lr), weight)

    halo, margin = max(first.halo, second.halo), max(first.margin, second.margin)
    alignment, weights = math.lcm(first.alignment, second.alignment), first.weights + second.weights
    smooth = first.for_smooth and blend(first.for_smooth, second, weight)
    return Upscaler(
        upscale_rgb,
        first.scale,
        halo,
        alignment,
        faint=halo - margin,
        weights=weights,
        for_smooth=smooth,
    )


def between[Values: (Array, np.ndarray)](
    one: Values, other: Values, weight: Values | float
) -> Values:
    """Exactly `one` where the weight is 0, or where the two agree."""
    return one + weight * (other - one)


_between = jax.jit(between)
