"""One optimiser step, with the batch split over all devices by pmap."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array, Float

from fsr_jax.imaging.colour import to_opponent
from fsr_jax.methods.model import Params

_FAINT_ERROR = 1e-3  # Keeps the root's gradient finite on a flat patch.

Batch = Any  # A tree of arrays whose first axis runs over patches.
Loss = Callable[[Params, Batch], Array]


class State(NamedTuple):
    params: Params  # Of the network in training alone.
    optimiser: optax.OptState
    average: Params | None = None  # Their moving average, if the stage keeps one.

    @property
    def result(self) -> Params:
        return self.average or self.params


Step = Callable[[State, Batch], tuple[State, Array]]


def patch_loss(
    result: Float[Array, "b h w 3"], target: Float[Array, "b h w 3"], kind: str, chroma: float
) -> Float[Array, ""]:
    """The mean error in opponent colours, where `chroma` weighs chroma against luma.

    `rms` squares errors within a patch, as PSNR does, but lets no hard patch drown the others.
    """
    error = to_opponent(result - target)
    if kind == "rms":
        error = jnp.sqrt((error**2).mean(axis=(1, 2), keepdims=True) + _FAINT_ERROR**2)
    return jnp.abs(jnp.array([1.0, chroma, chroma]).reshape(1, 1, 1, 3) * error).mean()


def in_bfloat16(loss: Loss) -> Loss:
    """A network computes in the type of its weights."""
    return lambda params, batch: loss(jax.tree.map(jnp.bfloat16, params), batch)


def make_step(
    loss: Loss, optimiser: optax.GradientTransformation, devices: Sequence[Any], ema: float = 0.0
) -> Step:
    """A function from a state and a whole batch to the next state and the batch's loss."""

    def on_device(state: State, share: Batch) -> tuple[State, Array]:
        value, gradient = jax.lax.pmean(_mean_gradient(loss, state.params, share), "devices")
        updates, moments = optimiser.update(gradient, state.optimiser, state.params)
        params = optax.apply_updates(state.params, updates)
        average = optax.incremental_update(params, state.average, 1 - ema) if ema else None
        return State(params, moments, average), value

    parallel = jax.pmap(on_device, "devices", in_axes=(None, 0), out_axes=None, devices=devices)

    # Every host draws the whole batch, and gives its own devices their shares.
    own = [place for place, each in enumerate(devices) if each.process_index == jax.process_index()]

    @jax.jit
    def own_shares(batch: Batch) -> Batch:
        return jax.tree.map(
            lambda x: x.reshape(len(devices), -1, *x.shape[1:])[np.array(own)], batch
        )

    return lambda state, batch: parallel(state, own_shares(batch))


def _mean_gradient(loss: Loss, params: Params, batch: Batch) -> tuple[Array, Params]:
    """The loss and its gradient. A CPU takes a patch at a time, which stays in its cache."""
    differentiate = jax.value_and_grad(loss)
    if jax.default_backend() != "cpu":
        return differentiate(params, batch)
    patches = jax.tree.map(lambda x: x[:, None], batch)
    each = jax.lax.map(lambda patch: differentiate(params, patch), patches)
    return jax.tree.map(lambda x: x.mean(axis=0), each)
