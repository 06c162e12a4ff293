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
from fsr_jax.imaging.resize import KERNEL_RADIUS, downsample
from fsr_jax.methods import cnn, recovery_stage
from fsr_jax.methods.blend import between
from fsr_jax.methods.model import Model, ModelSettings, Params, jit_stage
from fsr_jax.methods.recovery_stage import Draft, recover
from fsr_jax.methods.upscaler import Upscaler
from fsr_jax.schema import with_changes

_FELT_FRACTION = 0.5  # Of a collage's halo.
# On validation images a later round helps only near where the last one changed much. It fades in
# between these RMS changes of luma, times the square of the scale, within so many input pixels.
_SETTLED, _UNSETTLED, _NEAR = 0.09 / 255, 0.12 / 255, 18
# A strong base has less to gain than our estimate, and slight changes to it are mostly noise. So a
# change counts in part, and by half of that at this RMS, in the same unit, within so many pixels.
_TRUST, _SLIGHT, _AROUND = 0.9, 0.075 / 255, 4
# The mean of the changes for two contraction ratios was better than either on validation images.
_FOREIGN_RATIOS = 1.2, 1.5


def build(model: Model, **collage_options: int) -> Upscaler:
    collage, plain = with_changes(model.settings.collage, collage_options), cnn.build(model)
    if not model.settings.rounds:
        return plain
    settings, scale = dataclasses.replace(model.settings, collage=collage), model.settings.scale
    cell, one_round = _cell(settings), _round_halo(settings)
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


def on_base(model: Model, is_strong: bool) -> Upscaler:
    """One round of a `model` with one collage. A companion takes the place of its own estimate."""
    side = model.settings.collage.cell * model.settings.collage.stride
    cells = tuple(round(side / ratio) for ratio in _FOREIGN_RATIOS)
    collage = dataclasses.replace(model.settings.collage, shrunk_cells=cells)
    settings = dataclasses.replace(model.settings, collage=collage)
    params = jax.device_put(model.params)

    def upscale_rgb(lr: Array, base: Array) -> Array:
        drafted, _ = _draft_from(settings, base, lr, None)
        results = [
            _recovered(settings, params, lr, _with_one_collage(drafted, index), index)
            for index in range(len(cells))
        ]
        mean = jnp.mean(jnp.stack(results), axis=0)
        return _warily(settings, base, mean) if is_strong else mean

    return Upscaler(upscale_rgb, settings.scale, _round_halo(settings) + _AROUND, _cell(settings))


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
        earlier, result = estimate, _recovered(settings, params, lr, drafted, index)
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


def _cell(settings: ModelSettings) -> int:
    """The period with which the collages repeat, in input pixels."""
    return math.lcm(settings.collage.alignment, settings.scale) // settings.scale


def _round_halo(settings: ModelSettings) -> int:
    collages = max(math.ceil(settings.collage.halo / settings.scale), KERNEL_RADIUS)
    return collages + settings.recovery_network.halo


def _recovered(
    settings: ModelSettings, params: Params, lr: Array, drafted: Draft, turn: int
) -> Array:
    # Shown every other draft upside down, the network does not repeat its own mistakes.
    if turn % 2:
        return _upside_down(recover(settings, params, *_upside_down((lr, drafted))))
    return recover(settings, params, lr, drafted)


def _with_one_collage(drafted: Draft, index: int) -> Draft:
    return drafted._replace(collages=jax.tree.map(lambda x: x[..., index, None], drafted.collages))


def _draft_from(
    settings: ModelSettings, estimate: Array, lr: Array, found: Found | None
) -> tuple[Draft, Found]:
    plane, residual = _luma_and_residual(settings, estimate, lr)
    collages, found = make_collages(plane, settings.collage, found)
    return Draft(estimate, residual, collages), found


@jit_stage
def _unsettled(settings: ModelSettings, earlier: Array, estimate: Array) -> Float[Array, "h w"]:
    """How much the next round counts, from 0 to 1."""
    change = _local_change(settings.scale, earlier, estimate, _NEAR)
    return ((change - _SETTLED) / (_UNSETTLED - _SETTLED)).clip(0, 1)


@jit_stage
def _warily(settings: ModelSettings, base: Array, result: Array) -> Array:
    energy = _local_change(settings.scale, base, result, _AROUND) ** 2
    return _towards(base, result, _TRUST * energy / (energy + _SLIGHT**2))


def _local_change(scale: int, before: Array, after: Array, radius: int) -> Float[Array, "h w"]:
    """The RMS change of luma around each input pixel, over the square of the scale."""
    side, energy = 2 * radius + 1, luma(after - before)[..., 0] ** 2
    energy = jax.lax.reduce_window(energy, 0.0, jax.lax.add, (scale,) * 2, (scale,) * 2, "VALID")
    for window in (side, 1), (1, side):
        energy = jax.lax.reduce_window(energy, 0.0, jax.lax.add, window, (1, 1), "SAME")
    return jnp.sqrt(energy + 1e-12) / (side * scale**3)


def _is_known_to_be_zero(weight: Array) -> bool:
    """Under `jit` it is not known, and the round runs to no effect."""
    return not isinstance(weight, jax.core.Tracer) and not np.asarray(weight).any()


@jax.jit
def _towards(estimate: Array, result: Array, weight: Float[Array, "h w"]) -> Array:
    scale = len(estimate) // len(weight)
    return between(estimate, result, weight.repeat(scale, 0).repeat(scale, 1)[..., None])


@jax.jit
def _upside_down(images: Any) -> Any:
    return jax.tree.map(lambda image: orient(image, UPSIDE_DOWN), images)


@jit_stage
def _luma_and_residual(settings: ModelSettings, estimate: Array, lr: Array) -> tuple[Array, Array]:
    return luma(estimate)[..., 0], lr - downsample(estimate, settings.scale)
