"""The `fsr` method: the `cnn` estimate, its collages, and the network that joins them."""

import dataclasses
import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from fsr_jax.fractal.collage import Found, make_collages
from fsr_jax.imaging.colour import luma
from fsr_jax.imaging.orientations import UPSIDE_DOWN, orient
from fsr_jax.imaging.resize import downsample
from fsr_jax.methods import cnn, recovery_stage
from fsr_jax.methods.model import Model, ModelSettings, Params, jit_stage
from fsr_jax.methods.recovery_stage import Draft, recover
from fsr_jax.methods.upscaler import Upscaler
from fsr_jax.schema import with_changes

_FELT_FRACTION = 0.5  # Of a collage's halo.
# On validation images a later round helps only near where the last one changed much. It fades in
# between these RMS changes of luma, times the square of the scale, within so many input pixels.
_SETTLED, _UNSETTLED, _NEAR = 0.09 / 255, 0.12 / 255, 18


def build(model: Model, **collage_options: int) -> Upscaler:
    collage, plain = with_changes(model.settings.collage, collage_options), cnn.build(model)
    if not model.settings.rounds:
        return plain
    settings, scale = dataclasses.replace(model.settings, collage=collage), model.settings.scale
    cell, one_round = recovery_stage.cell(settings), recovery_stage.halo_with_collages(settings)
    # A later round needs whole cells of the one before.
    rounds = one_round + (settings.rounds - 1) * max(one_round + cell, _NEAR)
    halo = cnn.estimate_halo(settings) + rounds + cnn.finish_halo(settings)
    # The networks see far less than they could, but a cell needs all of its search window.
    window = math.ceil(_FELT_FRACTION * settings.collage.halo / scale / cell) * cell
    margin = min(max(window, plain.margin), halo)
    alignment, params = (
        math.lcm(cell, settings.error_network.alignment),
        jax.device_put(model.params),
    )

    def upscale_rgb(lr: Array) -> Array:
        return cnn.finish(settings, refine(settings, params, lr, settings.rounds)[0], lr)

    return Upscaler(upscale_rgb, scale, halo, alignment, faint=halo - margin, for_smooth=plain)


def refine(
    settings: ModelSettings, params: Params, lr: Float[Array, "h w 3"], rounds: int
) -> tuple[Float[Array, "H W 3"], Found | None]:
    """The estimate after so many rounds of collage and recovery, and the last one's domains."""
    estimate = earlier = cnn.estimate(settings, params, lr)
    found = None
    for index in range(rounds):
        weight = _unsettled(settings, earlier, estimate) if index else None
        if weight is not None and _is_known_to_be_zero(weight):
            break
        drafted, found = _draft_from(settings, estimate, lr, found)
        # Shown every other round upside down, the network does not repeat its own mistakes.
        if index % 2:
            result = _upside_down(recover(settings, params, *_upside_down((lr, drafted))))
        else:
            result = recover(settings, params, lr, drafted)
        earlier = estimate
        estimate = result if weight is None else _towards(estimate, result, weight)
    return estimate, found


def draft(
    settings: ModelSettings, params: Params, lr: Float[Array, "h w 3"], after: int = 0
) -> Draft:
    """What the recovery network is given `after` so many rounds."""
    estimate, found = refine(settings, params, lr, after)
    return _draft_from(settings, estimate, lr, found)[0]


@jit_stage
def initial_params(settings: ModelSettings, key: Array) -> Params:
    """Untrained parameters of both networks."""
    error_key, recovery_key = jax.random.split(key)
    collages = len(settings.collage.shrunk_cells)
    recovery = recovery_stage.initial_params(settings, recovery_key, collages=collages)
    return cnn.initial_params(settings, error_key) | recovery


def _draft_from(
    settings: ModelSettings, estimate: Array, lr: Array, found: Found | None
) -> tuple[Draft, Found]:
    plane, residual = _luma_and_residual(settings, estimate, lr)
    collages, found = make_collages(plane, settings.collage, found)
    return Draft(estimate, residual, collages), found


@jit_stage
def _unsettled(settings: ModelSettings, earlier: Array, estimate: Array) -> Float[Array, "h w"]:
    """How much the next round counts, from 0 to 1."""
    scale, side = settings.scale, 2 * _NEAR + 1
    energy = luma(estimate - earlier)[..., 0] ** 2
    energy = jax.lax.reduce_window(energy, 0.0, jax.lax.add, (scale,) * 2, (scale,) * 2, "VALID")
    for window in (side, 1), (1, side):
        energy = jax.lax.reduce_window(energy, 0.0, jax.lax.add, window, (1, 1), "SAME")
    change = jnp.sqrt(energy + 1e-12) / (side * scale**3)
    return ((change - _SETTLED) / (_UNSETTLED - _SETTLED)).clip(0, 1)


def _is_known_to_be_zero(weight: Array) -> bool:
    """Under `jit` it is not known, and the round runs to no effect."""
    return not isinstance(weight, jax.core.Tracer) and not np.asarray(weight).any()


@jax.jit
def _towards(estimate: Array, result: Array, weight: Float[Array, "h w"]) -> Array:
    scale = len(estimate) // len(weight)
    return estimate + weight.repeat(scale, 0).repeat(scale, 1)[..., None] * (result - estimate)


@jax.jit
def _upside_down(images: Any) -> Any:
    return jax.tree.map(lambda image: orient(image, UPSIDE_DOWN), images)


@jit_stage
def _luma_and_residual(settings: ModelSettings, estimate: Array, lr: Array) -> tuple[Array, Array]:
    return luma(estimate)[..., 0], lr - downsample(estimate, settings.scale)
