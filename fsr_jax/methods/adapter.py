"""The adapter: from crops of an image, the bends and gates that suit the error network to it.

Within its own field a network can hardly tell blur from a soft subject, or aliasing from detail.
The adapter has the judge's architecture, and learns together with the error network.
"""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from fsr_jax.methods.features import faults, run_network
from fsr_jax.methods.model import ModelSettings, Params, jit_stage
from fsr_jax.networks.judge import JudgeNetwork, JudgeSettings
from fsr_jax.networks.layers import shifted_blocks

type Shifts = Float[Array, "*b blocks 2 channels"]


@jit_stage
def shifts(settings: ModelSettings, params: Params, lr: Float[Array, "*b h w 3"]) -> Shifts:
    flat = run_network(_network(settings), params["error_network"]["adapter"], faults(lr))
    return flat.reshape(*flat.shape[:-1], *_shape(settings))


@jax.jit
def adapted(params: Params, by: Shifts) -> Params:
    """Left as they are, the parameters suit any image tolerably."""
    return params | {"error_network": shifted_blocks(params["error_network"], by)}


def initial_params(settings: ModelSettings, key: Array) -> Params:
    return {"adapter": _network(settings).init(key, faults(jnp.zeros((4, 4, 3))))["params"]}


def _shape(settings: ModelSettings) -> tuple[int, int, int]:
    blocks, channels = settings.error_network.gated_blocks
    return blocks, 2, channels


def _network(settings: ModelSettings) -> JudgeNetwork:
    blocks, kinds, channels = _shape(settings)
    return JudgeNetwork(JudgeSettings(), blocks * kinds * channels)
