"""The `cnn` method: consistent bicubic, corrected by the error network."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from fsr_jax.imaging.projection import consistent_upsample, project, projection_halo
from fsr_jax.imaging.resize import KERNEL_RADIUS
from fsr_jax.methods import adapter
from fsr_jax.methods.features import as_correction, gradients, run_network
from fsr_jax.methods.model import Model, ModelSettings, Params, jit_stage
from fsr_jax.methods.upscaler import Upscaler

_ALWAYS_FELT, _FAINT_FRACTION = 9, 0.75


def build(model: Model) -> Upscaler:
    settings, params = model.settings, jax.device_put(model.params)

    def upscale_rgb(lr: Array) -> Array:
        return finish(settings, estimate(settings, params, lr), lr)

    halo = estimate_halo(settings) + finish_halo(settings)
    # A convolutional network feels the far part of its field faintly. A window is felt whole.
    alignment = settings.error_network.alignment
    faint = int(_FAINT_FRACTION * max(estimate_halo(settings) - _ALWAYS_FELT, 0)) * (alignment == 1)
    return Upscaler(upscale_rgb, settings.scale, halo, alignment, faint=faint)


@jit_stage
def estimate(
    settings: ModelSettings, params: Params, lr: Float[Array, "*b h w 3"]
) -> Float[Array, "*b H W 3"]:
    """The first stage, as training and both methods run it."""
    predicted = run_network(settings.backbone, params["error_network"], gradients(lr))
    base = consistent_upsample(lr, settings.scale, settings.projection.radius)
    return base + as_correction(predicted, lr)


def estimate_halo(settings: ModelSettings) -> int:
    # The network's inputs are differences, which reach one pixel further.
    return max(settings.error_network.halo + 1, settings.projection.radius + KERNEL_RADIUS)


@jit_stage
def finish(
    settings: ModelSettings, sr: Float[Array, "*b H W 3"], lr: Float[Array, "*b h w 3"]
) -> Float[Array, "*b H W 3"]:
    """The last step of both methods: the projection, if the model has one."""
    return project(sr, lr, settings.projection.radius) if settings.projects_result else sr


def finish_halo(settings: ModelSettings) -> int:
    return projection_halo(settings.projection.radius) if settings.projects_result else 0


def initial_params(settings: ModelSettings, key: Array) -> Params:
    inputs = gradients(jnp.zeros((1, 1, 3)))
    added = adapter.initial_params(settings, jax.random.fold_in(key, 1)) if settings.adapter else {}
    return {"error_network": settings.backbone.init(key, inputs)["params"] | added}
