"""The first stage of an `fsr` model that has an adapter."""

import dataclasses
from typing import NamedTuple

import jax
from jaxtyping import Array

from fsr_jax.inference.crops import SIDE
from fsr_jax.methods import adapter, cnn
from fsr_jax.methods.model import Model, ModelSettings, Params
from train.config import Config
from train.data.pairs import Images, Pairs, Tile, patch_of_tile
from train.engine.stage import Stage, reused
from train.engine.validation import Validation, validate
from train.losses import weighted_terms

# `load` and `fsr export` see no image beforehand, so the network must also work unadapted.
_UNADAPTED_PROBABILITY = 0.1


class Patch(NamedTuple):
    lr: Array
    hr: Array
    seen: Array  # The adapter's crop, from the same tile.
    is_adapted: Array


def adapted_stage(config: Config, held_out: Images) -> Stage:
    settings, stage = config.model, config.error_stage
    pairs = Pairs(max(config.data.window, stage.patch_size), settings.scale, config.operations)
    cases = pairs.for_validation(held_out)

    def loss(params: Params, patches: Patch) -> dict[str, Array]:
        def estimate(patch: Patch) -> Array:
            own = adapted_to(settings, params, patch.seen / 255, patch.is_adapted)
            return cnn.estimate(settings, own, patch.lr / 255)

        sr = jax.vmap(estimate)(patches)
        return weighted_terms(stage.loss, sr, patches.hr / 255, config.chroma_weight, params)

    def score(params: Params) -> Validation:
        def upscale_rgb(lr: Array) -> Array:
            return Model(settings, adapted_to(settings, params, lr)).build("cnn").upscale_rgb(lr)

        plain = Model(settings, params).build("cnn")
        return validate(dataclasses.replace(plain, upscale_rgb=upscale_rgb), cases)

    examples = reused(config, stage, pairs.tile, side=pairs.side, patch=_patch)
    return Stage("error_network", "error_network", "cnn", stage, examples, loss, score, settings)


def adapted_to(
    settings: ModelSettings, params: Params, lr: Array, weight: Array | float = 1
) -> Params:
    if not settings.adapter:
        return params
    return adapter.adapted(params, weight * adapter.shifts(settings, params, lr))


def _patch(tile: Tile, key: Array, size: int) -> Patch:
    patch_key, crop_key, choice_key = jax.random.split(key, 3)
    seen, _ = patch_of_tile(tile, crop_key, min(SIDE, len(tile.lr)))
    is_adapted = ~jax.random.bernoulli(choice_key, _UNADAPTED_PROBABILITY)
    return Patch(*patch_of_tile(tile, patch_key, size), seen, is_adapted)
