"""Recovery on any base: the base is projected, then corrected by the last stage of `fsr`."""

import jax
from jaxtyping import Array, Float

from fsr_jax.fractal.collage import make_collages
from fsr_jax.imaging.colour import luma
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

    halo, alignment = settings.recovery_network.halo, 1
    if settings.collage_of_base:
        halo, alignment = recovery_stage.halo_with_collages(settings), recovery_stage.cell(settings)
    halo += projection_halo(settings.projection.radius)
    return Upscaler(upscale_rgb, settings.scale, halo, alignment)


@jit_stage
def draft(settings: ModelSettings, lr: Float[Array, "h w 3"], base: Float[Array, "H W 3"]) -> Draft:
    # The residual is the base's own: it says how far the base can be trusted.
    residual = lr - downsample(base, settings.scale)
    estimate = project(base, lr, settings.projection.radius)
    if not settings.collage_of_base:
        return Draft(estimate, residual)
    return Draft(estimate, residual, make_collages(luma(estimate)[..., 0], settings.collage)[0])


@jit_stage
def initial_params(settings: ModelSettings, key: Array) -> Params:
    collages = len(settings.collage.shrunk_cells) if settings.collage_of_base else 0
    return recovery_stage.initial_params(settings, key, collages)
