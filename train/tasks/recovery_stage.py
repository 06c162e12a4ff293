"""The last stage of each model that ends in residual recovery."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array

from fsr_jax.methods.model import Params
from fsr_jax.methods.recovery_stage import Draft, recover
from train.config import Config
from train.engine.stage import Examples, Loss, Stage
from train.engine.validation import Validation
from train.losses import weighted_terms


class Packed(NamedTuple):
    """A crop, packed to keep a pool of them small."""

    lr: Array  # In levels.
    hr: Array  # uint8.
    draft: Draft  # float16, with the estimate minus HR, which that type holds well.


def packed(lr: Array, hr: Array, draft: Draft) -> Packed:
    """`lr` and `hr` are in 8-bit levels."""
    draft = draft._replace(estimate=draft.estimate - hr / 255)
    return Packed(lr, hr, jax.tree.map(lambda x: x.astype(jnp.float16), draft))


def recovery_stage(
    config: Config, examples: Examples, method: str, validate: Callable[[Params], Validation]
) -> Stage:
    """`examples` are prepared as `Packed`."""
    name = "recovery_network"
    return Stage(name, name, method, config.recovery_stage, examples, _loss(config), validate)


@functools.cache
def _loss(config: Config) -> Loss:
    """One function for all rounds, so that they share a compiled step."""

    def loss(params: Params, examples: Packed) -> dict[str, Array]:
        lr, hr, draft = jax.tree.map(lambda x: x.astype(jnp.float32), examples)
        draft = draft._replace(estimate=draft.estimate + hr / 255)
        sr = recover(config.model, params, lr / 255, draft)
        return weighted_terms(
            config.recovery_stage.loss, sr, hr / 255, config.chroma_weight, params
        )

    return loss
