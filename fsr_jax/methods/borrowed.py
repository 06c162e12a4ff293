"""A scale that has no weights of its own: the result at a larger scale, shrunk."""

import dataclasses
from fractions import Fraction

import jax
from jaxtyping import Array

from fsr_jax.imaging.resize import KERNEL_RADIUS, resize
from fsr_jax.methods import cnn
from fsr_jax.methods.model import ModelSettings
from fsr_jax.methods.upscaler import Upscaler

_resize = jax.jit(resize, static_argnames="factor")


def at_smaller_scale(upscaler: Upscaler, scale: int, settings: ModelSettings) -> Upscaler:
    def enlarge_rgb(small: Array) -> Array:
        shrunk = _resize(upscaler.enlarge_rgb(small), Fraction(scale, upscaler.scale))
        # Shrinking blurs a little, which the projection, if the model has one, undoes.
        return cnn.finish(settings, shrunk, small)

    halo = upscaler.halo + KERNEL_RADIUS + cnn.finish_halo(settings)
    return dataclasses.replace(upscaler, enlarge_rgb=enlarge_rgb, scale=scale, halo=halo)
