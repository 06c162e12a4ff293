"""What an adapter changes in the first stage of `fsr`: its patches, its estimate and its score."""

import dataclasses
from typing import NamedTuple

import jax
from jaxtyping import Array

from fsr_jax.inference.crops import SIDE
from fsr_jax.methods import adapter, cnn
from fsr_jax.methods.model import Model, ModelSettings, Params
from fsr_jax.methods.upscaler import Upscaler
from train.data.pairs import Tile, patch_of_tile

# `load` and `fsr export` see no image beforehand, so the network must also work unadapted.
_UNADAPTED_PROBABILITY = 0.1


class Patch(NamedTuple):
    lr: Array
    hr: Array
    seen: Array  # The adapter's crop, from the same tile.
    is_adapted: Array


def patch_and_crop(tile: Tile, key: Array, size: int) -> Patch:
    patch_key, crop_key, choice_key = jax.random.split(key, 3)
    seen, _ = patch_of_tile(tile, crop_key, min(SIDE, len(tile.lr)))
    is_adapted = ~jax.random.bernoulli(choice_key, _UNADAPTED_PROBABILITY)
    return Patch(*patch_of_tile(tile, patch_key, size), seen, is_adapted)


def adapted_estimates(settings: ModelSettings, params: Params, patches: Patch) -> Array:
    def estimate(patch: Patch) -> Array:
        own = adapted_to(settings, params, patch.seen / 255, patch.is_adapted)
        return cnn.estimate(settings, own, patch.lr / 255)

    return jax.vmap(estimate)(patches)


def self_adapting(model: Model) -> Upscaler:
    """`cnn`, adapted to each image that it is given."""

    def upscale_rgb(lr: Array) -> Array:
        own = adapted_to(model.settings, model.params, lr)
        return cnn.build(Model(model.settings, own)).upscale_rgb(lr)

    return dataclasses.replace(cnn.build(model), upscale_rgb=upscale_rgb)


def adapted_to(
    settings: ModelSettings, params: Params, lr: Array, weight: Array | float = 1
) -> Params:
    if not settings.adapter:
        return params
    return adapter.adapted(params, weight * adapter.shifts(settings, params, lr))
