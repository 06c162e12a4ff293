"""`idcnn`: the recovery paper's network, from the small residual to the large one."""

import numpy as np
from jaxtyping import Array

from fsr_jax.imaging.levels import to_float
from fsr_jax.methods import idcnn
from fsr_jax.methods.model import ModelSettings, Params
from train.bases import make_base
from train.kinds.recover import random_triple, validation_on
from train.pool import Recipe, pooled_batches
from train.stage import Setup, Stage, StageMaker


def stages(_: ModelSettings) -> list[StageMaker]:
    return [residual_stage]


def residual_stage(setup: Setup, params: Params) -> Stage:
    config, base = setup.config, make_base(setup.config)

    def residuals(rng: np.random.Generator, _: float) -> tuple[Array, np.ndarray]:
        small, large, target = map(to_float, random_triple(setup, base, rng))
        return idcnn.residual(config.model, small, large), (target - large).astype(np.float16)

    def loss(trained: Params, pairs: tuple[Array, Array]) -> Array:
        small, large = pairs
        predicted = idcnn.enlarge_residual(config.model, {"recovery_network": trained}, small)
        return ((predicted - large) ** 2).mean()  # Equation 5, as a mean.

    stage, name = config.recovery_stage, "recovery_network"
    batch = pooled_batches(setup, stage, Recipe(residuals, config.data.base))
    return Stage(
        name, name, "idcnn", stage, batch, loss, validation_on(base, setup), is_pooled=True
    )
