"""Recovery on any base: the base is projected, then corrected by the last stage of `fsr`."""

import jax
from jaxtyping import Array, Float

from fsr_jax.imaging.consistency import project, projection_halo
from fsr_jax.imaging.resize import shrink
from fsr_jax.methods import last_stage
from fsr_jax.methods.last_stage import Draft
from fsr_jax.methods.model import Model, ModelSettings, Params, jit_stage
from fsr_jax.methods.upscaler import Upscaler


def build(model: Model) -> Upscaler:
    """It takes the base as a companion of the input."""
    settings, params = model.settings, jax.device_put(model.params)

    def enlarge_rgb(small: Array, base: Array) -> Array:
        return last_stage.recover(settings, params, small, draft(settings, small, base))

    halo = projection_halo(settings.projection.radius) + settings.recovery_network.halo
    return Upscaler(enlarge_rgb, settings.scale, halo)


@jit_stage
def draft(
    settings: ModelSettings, small: Float[Array, "h w 3"], base: Float[Array, "H W 3"]
) -> Draft:
    # The residual is the base's own: it says how far the base can be trusted.
    residual = small - shrink(base, settings.scale)
    return Draft(project(base, small, settings.projection.radius), residual)


@jit_stage
def initial_params(settings: ModelSettings, key: Array) -> Params:
    return last_stage.initial_params(settings, key)
