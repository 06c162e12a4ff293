"""The judge: how much each source's model should count, for the least error on a crop."""

import jax.numpy as jnp
from jaxtyping import Array, Float

from fsr_jax.methods.features import faults, run_network
from fsr_jax.methods.model import ModelSettings, Params, jit_stage
from fsr_jax.methods.registry import SOURCES
from fsr_jax.networks.judge import JudgeNetwork

# A fault in the input matters more at a small scale, where the result's own error is less.
SCALES = 2, 3, 4


@jit_stage
def scores(
    settings: ModelSettings, params: Params, lr: Float[Array, "*b h w 3"]
) -> Float[Array, "*b scales sources"]:
    """Their softmax is the mix of `SOURCES`, at each of `SCALES`."""
    flat = run_network(_network(settings), params["judge_network"], faults(lr))
    return flat.reshape(*flat.shape[:-1], len(SCALES), len(SOURCES))


@jit_stage
def initial_params(settings: ModelSettings, key: Array) -> Params:
    variables = _network(settings).init(key, faults(jnp.zeros((4, 4, 3))))
    return {"judge_network": variables["params"]}


def _network(settings: ModelSettings) -> JudgeNetwork:
    return JudgeNetwork(settings.judge_network, len(SCALES) * len(SOURCES))
