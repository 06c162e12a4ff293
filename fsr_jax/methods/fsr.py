"""The `fsr` method: the `cnn` estimate, its collages, and the network that joins them."""

import functools
import math

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from fsr_jax.fractal.collage import Collages, make_collages
from fsr_jax.imaging.colour import luma, to_opponent
from fsr_jax.imaging.resize import KERNEL_RADIUS, enlarge, shrink
from fsr_jax.imaging.shuffle import pixel_unshuffle
from fsr_jax.methods import cnn
from fsr_jax.methods.features import ERROR_GAIN, INPUT_GAIN, as_correction, gradients
from fsr_jax.methods.model import Model, ModelSettings, Params
from fsr_jax.methods.upscaler import Upscaler
from fsr_jax.networks.recovery import RecoveryNetwork


def build(model: Model) -> Upscaler:
    settings, scale = model.settings, model.settings.scale
    halo = (
        cnn.estimate_halo(settings)
        + max(math.ceil(settings.collage.halo / scale), KERNEL_RADIUS)
        + settings.recovery_network.halo
        + cnn.finish_halo(settings)
    )
    alignment = math.lcm(settings.collage.alignment, scale) // scale
    enlarge_rgb = functools.partial(_enlarge, settings, jax.device_put(model.params))
    return Upscaler(enlarge_rgb, scale, halo, alignment)


def draft(
    settings: ModelSettings, params: Params, small: Float[Array, "h w 3"]
) -> tuple[Float[Array, "H W 3"], Collages]:
    """All that comes before the recovery network: the estimate and its collages."""
    estimate = cnn.estimate(settings, params, small)
    return estimate, make_collages(luma(estimate)[..., 0], settings.collage)


def recover(
    settings: ModelSettings,
    params: Params,
    small: Float[Array, "*b h w 3"],
    estimate: Float[Array, "*b H W 3"],
    collages: Collages,
) -> Float[Array, "*b H W 3"]:
    """The last stage, as training and the method run it."""
    residual, gates = _network(settings).apply(
        {"params": params["recovery_network"]}, _inputs(settings.scale, small, estimate, collages)
    )
    # The same change in red, green and blue is a change of luma alone.
    borrowed = (gates * collages.change).sum(axis=-1, keepdims=True)
    return estimate + borrowed + as_correction(residual, small)


@functools.partial(jax.jit, static_argnames="settings")
def initial_params(settings: ModelSettings, key: Array) -> Params:
    """Untrained parameters of both networks."""
    error_key, recovery_key = jax.random.split(key)
    scale = settings.scale
    planes = jnp.zeros((scale, scale, len(settings.collage.shrunk_cells)))
    inputs = _inputs(
        scale, jnp.zeros((1, 1, 3)), jnp.zeros((scale, scale, 3)), Collages(planes, planes, planes)
    )
    recovery = _network(settings).init(recovery_key, inputs)["params"]
    return cnn.initial_params(settings, error_key) | {"recovery_network": recovery}


@functools.partial(jax.jit, static_argnames="settings")
def _enlarge(settings: ModelSettings, params: Params, small: Array) -> Array:
    recovered = recover(settings, params, small, *draft(settings, params, small))
    return cnn.finish(settings, recovered, small)


def _inputs(scale: int, small: Array, estimate: Array, collages: Collages) -> Array:
    """The recovery network's view, on the small grid. All of it is zero on a flat picture."""
    middle = (..., slice(scale // 2, None, scale), slice(scale // 2, None, scale), slice(None))
    added_detail = luma(estimate) - enlarge(luma(small), scale)
    views = [
        gradients(small),
        ERROR_GAIN * to_opponent(small - shrink(estimate, scale)),
        INPUT_GAIN * pixel_unshuffle(added_detail, scale),
        ERROR_GAIN * pixel_unshuffle(collages.change, scale),
        ERROR_GAIN * collages.error[middle],
        collages.unexplained[middle],
    ]
    return jnp.concatenate(views, axis=-1)


def _network(settings: ModelSettings) -> RecoveryNetwork:
    gates = len(settings.collage.shrunk_cells)
    return RecoveryNetwork(settings.recovery_network, settings.scale, settings.channels, gates)
