"""`fsr`: the error network, then the recovery network once for each round."""

import dataclasses
import functools

import jax
import numpy as np
from jaxtyping import Array

from fsr_jax.methods import cnn, fsr
from fsr_jax.methods.model import Model, ModelSettings, Params
from train import recovery
from train.pairs import random_pair
from train.pool import Recipe, drawn_batches
from train.stage import Setup, Stage, StageMaker
from train.step import patch_loss
from train.validation import validation_of


def stages(settings: ModelSettings) -> list[StageMaker]:
    each_round = range(1, settings.rounds + 1)
    return [error_stage, *(functools.partial(recovery_stage, rounds=n) for n in each_round)]


def error_stage(setup: Setup, params: Params) -> Stage:
    config, settings, stage = setup.config, setup.config.model, setup.config.error_stage

    def loss(trained: Params, pairs: tuple[Array, Array]) -> Array:
        small, target = (levels / 255 for levels in pairs)
        estimate = cnn.estimate(settings, {"error_network": trained}, small)
        return patch_loss(estimate, target, stage.loss, config.chroma_weight)

    draw = functools.partial(random_pair, setup.pictures, stage.patch_size, settings)
    validate = validation_of(lambda p: cnn.build(Model(settings, p)), config, setup.held_out)
    batch = drawn_batches(config, stage, draw)
    return Stage("error_network", "error_network", "cnn", stage, batch, loss, validate)


def recovery_stage(setup: Setup, params: Params, rounds: int = 1) -> Stage:
    """Trains for the first so many `rounds`. One network serves them all."""
    config, data = setup.config, setup.config.data
    settings, on_device = dataclasses.replace(config.model, rounds=rounds), jax.device_put(params)

    def example(rng: np.random.Generator, place: float) -> recovery.Example:
        # The error network knows its own pictures too well: on them, collages seem of little use.
        is_far = rng.random() < data.far_share
        pair = random_pair(setup.pictures, data.window, settings, rng, data.candidates, is_far)
        # Earlier rounds use the weights that the stage started from.
        return _example(settings, on_device, *pair, int(place * rounds))

    validate = validation_of(lambda p: fsr.build(Model(settings, p)), config, setup.held_out)
    stage = recovery.recovery_stage(setup, Recipe(example, params, rounds), "fsr", validate)
    return stage if rounds == 1 else dataclasses.replace(stage, name=f"recovery_round_{rounds}")


@functools.partial(jax.jit, static_argnames=("settings", "after"))
def _example(
    settings: ModelSettings, params: Params, small: Array, target: Array, after: int
) -> recovery.Example:
    return recovery.packed(small, target, fsr.draft(settings, params, small / 255, after))
