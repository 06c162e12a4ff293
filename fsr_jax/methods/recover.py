"""Recovery on any base: the base is projected, then corrected by the last stage of `fsr`."""

import jax
from jaxtyping import Array, Float

from fsr_jax.imaging.projection import project, projection_halo
from fsr_jax.imaging.resize import downsample
from fsr_jax.methods import recovery_stage
from fsr_jax.methods.model import Model, ModelSettings, Params, jit_stage
from fsr_jax.methods.recovery_stage import Draft
from fsr_jax.methods.upscaler import Upscaler


def build(model: Model) -> Upscaler:
    """It takes the base as a companion of the input."""
    settings, params = model.settings, jax.device_put(model.params)

    def upscale_rgb(lr: Array, base: Array) -> Array:
        return recovery_stage.recover(settings, params, lr, draft(settings, lr, base))

    halo = projection_halo(settings.projection.radius) + settings.recovery_network.halo
    return Upscaler(upscale_rgb, settings.scale, halo)


@jit_stage
def draft(settings: ModelSettings, lr: Float[Array, "h w 3"], base: Float[Array, "H W 3"]) -> Draft:
    # The residual is the base's own: it says how far the base can be trusted.
    residual = lr - downsample(base, settings.scale)
    return Draft(project(base, lr, settings.projection.radius), residual)


@jit_stage
def initial_params(settings: ModelSettings, key: Array) -> Params:
    return recovery_stage.initial_params(settings, key)
