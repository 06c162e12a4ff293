"""The `bicubic` method: MATLAB's enlargement, the baseline of every table."""

import functools

import jax

from fsr_jax.imaging.resize import KERNEL_RADIUS, enlarge
from fsr_jax.methods.upscaler import Upscaler

_enlarge = jax.jit(enlarge, static_argnames="scale")


def build(scale: int) -> Upscaler:
    return Upscaler(functools.partial(_enlarge, scale=scale), scale, halo=KERNEL_RADIUS)
