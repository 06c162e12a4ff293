"""`quadtree-net`: the fractal paper's network, from one coding error to the other."""

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from fsr_jax.imaging.colour import luma
from fsr_jax.methods import quadtree_net
from fsr_jax.methods.model import Model, ModelSettings, Params
from train.pairs import random_pair
from train.pool import Recipe, pooled_batches
from train.stage import Setup, Stage, StageMaker
from train.validation import validation_of


def stages(_: ModelSettings) -> list[StageMaker]:
    return [coding_error_stage]


def coding_error_stage(setup: Setup, params: Params) -> Stage:
    config, settings, stage = setup.config, setup.config.model, setup.config.error_stage

    def errors(rng: np.random.Generator, _: float) -> tuple[Array, Array]:
        data = config.data
        pair = random_pair(setup.pictures, data.window, settings, rng, data.candidates)
        return quadtree_net.coding_errors(settings, *(luma(jnp.array(x) / 255) for x in pair))

    def loss(trained: Params, pairs: tuple[Array, Array]) -> Array:
        small, large = pairs
        predicted = quadtree_net.enlarge_error(settings, {"error_network": trained}, small)
        return ((predicted - large) ** 2).sum() / (2 * len(large))  # Equation 14.

    batch = pooled_batches(setup, stage, Recipe(errors, None))
    validate = validation_of(
        lambda p: quadtree_net.build(Model(settings, p)), config, setup.held_out
    )
    return Stage(
        "error_network",
        "error_network",
        "quadtree-net",
        stage,
        batch,
        loss,
        validate,
        is_pooled=True,
    )
