"""The `fsr` method: the `cnn` estimate, its collages, and the network that joins them."""

import dataclasses
import math
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from fsr_jax.fractal.collage import Collages, make_collages
from fsr_jax.imaging.colour import luma
from fsr_jax.imaging.resize import KERNEL_RADIUS, shrink
from fsr_jax.methods import cnn, last_stage
from fsr_jax.methods.last_stage import Draft, recover
from fsr_jax.methods.model import Model, ModelSettings, Params, jit_stage
from fsr_jax.methods.upscaler import Upscaler
from fsr_jax.records import with_changes

_FELT_SHARE = 0.5  # Of a collage's halo.


def build(model: Model, **collage_options: int) -> Upscaler:
    collage = with_changes(model.settings.collage, collage_options)
    settings, scale = dataclasses.replace(model.settings, collage=collage), model.settings.scale
    alignment = math.lcm(settings.collage.alignment, scale) // scale
    one_round = (
        max(math.ceil(settings.collage.halo / scale), KERNEL_RADIUS)
        + settings.recovery_network.halo
    )
    # A later round needs whole cells of the one before.
    rounds = one_round + (settings.rounds - 1) * (one_round + alignment)
    halo = cnn.estimate_halo(settings) + rounds + cnn.finish_halo(settings)
    # The networks see far less than they could, and a match lost at the window's edge has peers.
    margin = max(
        math.ceil(_FELT_SHARE * settings.collage.halo / scale), cnn.estimate_halo(settings)
    )
    params = jax.device_put(model.params)

    def enlarge_rgb(small: Array) -> Array:
        return cnn.finish(settings, refine(settings, params, small, settings.rounds), small)

    return Upscaler(enlarge_rgb, scale, halo, alignment, faint=halo - margin)


def refine(
    settings: ModelSettings, params: Params, small: Float[Array, "h w 3"], rounds: int
) -> Float[Array, "H W 3"]:
    """The estimate after so many rounds of collage and recovery."""
    estimate = cnn.estimate(settings, params, small)
    for index in range(rounds):
        inputs = small, _draft_from(settings, estimate, small)
        # Shown every other round upside down, the network does not repeat its own mistakes.
        if index % 2:
            estimate = _upside_down(recover(settings, params, *_upside_down(inputs)))
        else:
            estimate = recover(settings, params, *inputs)
    return estimate


def draft(
    settings: ModelSettings, params: Params, small: Float[Array, "h w 3"], after: int = 0
) -> Draft:
    """What the recovery network is given `after` so many rounds."""
    return _draft_from(settings, refine(settings, params, small, after), small)


@jit_stage
def initial_params(settings: ModelSettings, key: Array) -> Params:
    """Untrained parameters of both networks."""
    error_key, recovery_key = jax.random.split(key)
    collages = len(settings.collage.shrunk_cells)
    recovery = last_stage.initial_params(settings, recovery_key, collages=collages)
    return cnn.initial_params(settings, error_key) | recovery


def _draft_from(settings: ModelSettings, estimate: Array, small: Array) -> Draft:
    plane, residual = _luma_and_residual(settings, estimate, small)
    if settings.collage.blank:
        nothing = jnp.zeros((*plane.shape, len(settings.collage.shrunk_cells)))
        return Draft(estimate, residual, Collages(nothing, nothing, nothing))
    return Draft(estimate, residual, make_collages(plane, settings.collage))


@jax.jit
def _upside_down(pictures: Any) -> Any:
    return jax.tree.map(lambda picture: picture[::-1, ::-1], pictures)


@jit_stage
def _luma_and_residual(
    settings: ModelSettings, estimate: Array, small: Array
) -> tuple[Array, Array]:
    return luma(estimate)[..., 0], small - shrink(estimate, settings.scale)
