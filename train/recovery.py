"""Batches and loss of the last stage, for each kind of model that ends in residual recovery."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array

from fsr_jax.methods.last_stage import Draft, recover
from fsr_jax.methods.model import Params
from train.pool import Recipe, pooled_batches
from train.stage import Setup, Stage
from train.step import patch_loss
from train.validation import Validation


class Example(NamedTuple):
    """A crop, packed to keep a pool of them small."""

    small: Array  # In levels.
    target: Array  # uint8.
    draft: Draft  # float16, with the estimate less the target, which that type holds well.


@jax.jit
def packed(small: Array, target: Array, draft: Draft) -> Example:
    """`small` and `target` are in 8-bit levels."""
    draft = draft._replace(estimate=draft.estimate - target / 255)
    return Example(small, target, jax.tree.map(lambda x: x.astype(jnp.float16), draft))


def recovery_stage(
    setup: Setup, recipe: Recipe, method: str, validate: Callable[[Params], Validation]
) -> Stage:
    """`recipe` makes examples that are `packed`."""
    config, stage = setup.config, setup.config.recovery_stage

    def loss(trained: Params, examples: Example) -> Array:
        small, target, draft = jax.tree.map(lambda x: x.astype(jnp.float32), examples)
        draft = draft._replace(estimate=draft.estimate + target / 255)
        result = recover(config.model, {"recovery_network": trained}, small / 255, draft)
        return patch_loss(result, target / 255, stage.loss, config.chroma_weight)

    batch = pooled_batches(setup, stage, recipe)
    return Stage(
        "recovery_network", "recovery_network", method, stage, batch, loss, validate, is_pooled=True
    )
