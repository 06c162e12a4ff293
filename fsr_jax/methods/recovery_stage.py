"""Residual recovery: the last stage of `fsr` and `pnp-recovery`, and the first of `fsr recover`."""

from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Float

from fsr_jax.fractal.collage import Collages
from fsr_jax.imaging.colour import luma, to_opponent
from fsr_jax.imaging.resize import upsample
from fsr_jax.imaging.shuffle import pixel_unshuffle
from fsr_jax.methods.features import ERROR_GAIN, INPUT_GAIN, as_correction, gradients, run_network
from fsr_jax.methods.model import ModelSettings, Params, jit_stage
from fsr_jax.networks.recovery import RecoveryNetwork


class Draft(NamedTuple):
    """All that the recovery network is given, beside the input."""

    estimate: Array
    residual: Array  # What the input has, and the downsampled estimate lacks.
    collages: Collages | None = None
    condition: Array | None = None  # Planes of the input's size that say how degraded it is.


@jit_stage
def recover(
    settings: ModelSettings, params: Params, lr: Float[Array, "*b h w 3"], draft: Draft
) -> Float[Array, "*b H W 3"]:
    """The stage, as training and the methods run it."""
    inputs = _inputs(settings.scale, lr, draft), draft.condition
    missing, gates = run_network(_network(settings, draft), params["recovery_network"], *inputs)
    result = draft.estimate
    if draft.collages:
        # The same change in red, green and blue is a change of luma alone.
        result += (gates * draft.collages.change).sum(axis=-1, keepdims=True)
    return result + as_correction(missing, lr)


def initial_params(
    settings: ModelSettings, key: Array, collages: int = 0, conditions: int = 0
) -> Params:
    scale, pixel = settings.scale, jnp.zeros((1, 1, 3))
    planes = jnp.zeros((scale, scale, collages))
    draft = Draft(
        jnp.zeros((scale, scale, 3)),
        pixel,
        Collages(planes, planes, planes) if collages else None,
        jnp.zeros((1, 1, conditions)) if conditions else None,
    )
    variables = _network(settings, draft).init(key, _inputs(scale, pixel, draft), draft.condition)
    return {"recovery_network": variables["params"]}


def _inputs(scale: int, lr: Array, draft: Draft) -> Array:
    """The network's view, on the LR grid. All of it is zero on a flat image."""
    estimate, residual, collages, _ = draft
    # Collages are of luma alone; without them, there is time for the estimate's chroma.
    colours = luma if collages else to_opponent
    views = [
        gradients(lr),
        ERROR_GAIN * to_opponent(residual),
        INPUT_GAIN * pixel_unshuffle(colours(estimate) - upsample(colours(lr), scale), scale),
    ]
    if collages:
        middles = slice(scale // 2, None, scale)
        views += [
            ERROR_GAIN * pixel_unshuffle(collages.change, scale),
            ERROR_GAIN * collages.error[..., middles, middles, :],
            collages.unexplained[..., middles, middles, :],
        ]
    return jnp.concatenate(views, axis=-1)


def _network(settings: ModelSettings, draft: Draft) -> RecoveryNetwork:
    gates = draft.collages.change.shape[-1] if draft.collages else 0
    return RecoveryNetwork(settings.recovery_network, settings.scale, settings.channels, gates)
