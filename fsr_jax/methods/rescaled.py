"""A scale that has no weights of its own: the result at a larger scale, downsampled."""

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
    return upscaler.wrapped(lambda each: _downsampled(each, scale, settings))


def _downsampled(upscaler: Upscaler, scale: int, settings: ModelSettings) -> Upscaler:
    def upscale_rgb(lr: Array) -> Array:
        smaller = _resize(upscaler.upscale_rgb(lr), Fraction(scale, upscaler.scale))
        # Downsampling blurs a little, which the projection, if the model has one, undoes.
        return cnn.finish(settings, smaller, lr)

    halo = upscaler.halo + KERNEL_RADIUS + cnn.finish_halo(settings)
    return dataclasses.replace(upscaler, upscale_rgb=upscale_rgb, scale=scale, halo=halo)
