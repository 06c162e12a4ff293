"""Many optimiser steps in one dispatch, with each batch split over all devices by pmap."""

import contextlib
import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array

from fsr_jax.methods.model import Params
from train.config import StageConfig
from train.engine.optimiser import make_optimiser
from train.engine.stage import Batch, Loss
from train.losses import network_terms

# Every pmap uses this name: a function compiles again for arrays that were placed under another.
AXIS = "devices"
MOST_STEPS = 256  # In one dispatch.

type Terms = dict[str, Array]


class State(NamedTuple):
    params: Params  # Of the network in training alone.
    optimiser: optax.OptState
    average: Params | None = None  # Their moving average, if the stage keeps one.
    opponents: Params | None = None  # Of the loss's own networks, such as a discriminator.

    @property
    def result(self) -> Params:
        return self.average or self.params


class Steps(NamedTuple):
    """What a dispatch is to do. Its arrays have `MOST_STEPS` entries, so it compiles once."""

    length: Any  # How many of them count.
    seed: Any
    numbers: Any
    places: Any  # In the pool's ring.
    rates: Any


def initial_state(config: StageConfig, params: Params) -> State:
    key, terms = jax.random.key(0, impl="rbg"), network_terms(config.loss)
    opponents = {name: own for name, term in terms.items() if (own := term.trained_params(key))}
    moments = jax.jit(make_optimiser(config, 0.0).init)((params, opponents))
    return jax.device_get(State(params, moments, params if config.ema else None, opponents or None))


@functools.cache
def make_steps(
    loss: Loss,
    patch: Callable[..., Any],
    network: str,
    config: StageConfig,
    devices: tuple[Any, ...],
) -> Callable[[State, Params, Any, Steps], tuple[State, Terms]]:
    """From a state, all the parameters and a pool's ring, to a later state and each step's loss."""
    if config.bfloat16 and jax.default_backend() != "cpu":
        loss = in_bfloat16(loss)

    def gradient_at(index: Array, trained: Any, frozen: Params, ring: Any, steps: Steps) -> Any:
        row = jax.tree.map(lambda rows: rows[steps.places[index]], ring)
        own = config.batch_size // len(devices)
        # Keys go by a slot's number in the whole batch, which no count of devices changes.
        slots = jax.lax.axis_index(AXIS) * own + jnp.arange(own)
        key = jax.random.fold_in(jax.random.key(steps.seed), steps.numbers[index])
        keys = jax.vmap(jax.random.fold_in, (None, 0))(key, slots)
        batch = jax.vmap(patch, (0, 0, None))(row, keys, config.patch_size)
        return _mean_gradient(lambda p, x: loss(frozen | {network: p[0]} | p[1], x), trained, batch)

    def on_device(state: State, frozen: Params, ring: Any, steps: Steps) -> tuple[State, Terms]:
        gradient_of = jax.jit(gradient_at)  # So that it is traced once for its shapes and its use.

        def one_step(index: Array, carried: tuple[State, Terms]) -> tuple[State, Terms]:
            state, log = carried
            trained = state.params, state.opponents or {}
            own = gradient_of(index, trained, frozen, ring, steps)
            gradient, terms = jax.lax.pmean(own, AXIS)
            optimiser = make_optimiser(config, steps.rates[index])
            updates, moments = optimiser.update(gradient, state.optimiser, trained)
            (params, opponents), average = optax.apply_updates(trained, updates), None
            if config.ema:
                average = optax.incremental_update(params, state.average, 1 - config.ema)
            log = {name: log[name].at[index].set(value) for name, value in terms.items()}
            return State(params, moments, average, opponents or None), log  # type: ignore[arg-type]

        trained = state.params, state.opponents or {}
        _, terms = gradient_of.eval_shape(steps.length, trained, frozen, ring, steps)
        log = {name: jnp.zeros(MOST_STEPS) for name in terms}
        return jax.lax.fori_loop(jnp.int32(0), steps.length, one_step, (state, log))

    return jax.pmap(on_device, AXIS, in_axes=(0, 0, 0, None), donate_argnums=0, devices=devices)


def replicated(tree: Any, devices: Sequence[Any]) -> Any:
    """A copy on each device. A step compiles twice unless its first state is placed as its next."""
    copies = jax.tree.map(lambda x: np.broadcast_to(x, (len(devices), *np.shape(x))), tree)
    return _placer(tuple(devices))(copies)


def first_copy(tree: Any) -> Any:
    return jax.tree.map(lambda copies: np.array(copies[0]), jax.device_get(tree))


def training_precision() -> contextlib.AbstractContextManager[Any]:
    """On a GPU, float32 layers may round to TF32. Searches still ask for full precision."""
    if jax.default_backend() == "cpu":
        return contextlib.nullcontext()
    return jax.default_matmul_precision("tensorfloat32")


def in_bfloat16(loss: Loss) -> Loss:
    """A network computes in the type of its weights."""
    return lambda params, batch: loss(jax.tree.map(jnp.bfloat16, params), batch)


@functools.cache
def _placer(devices: tuple[Any, ...]) -> Callable[[Any], Any]:
    return jax.pmap(lambda tree: tree, AXIS, devices=devices)


def _mean_gradient(
    loss: Callable[[Any, Batch], Terms], params: Any, batch: Batch
) -> tuple[Params, Terms]:
    """The gradient and the loss. A CPU takes a patch at a time, which stays in its cache."""

    def total(params: Params, patches: Batch) -> tuple[Array, Terms]:
        terms = loss(params, patches)
        return functools.reduce(jnp.add, terms.values()), terms

    differentiate = jax.grad(total, has_aux=True)
    if jax.default_backend() != "cpu":
        return differentiate(params, batch)

    def add(so_far: Params, patch: Batch) -> tuple[Params, Terms]:
        gradient, terms = differentiate(params, patch)
        return jax.tree.map(jnp.add, so_far, gradient), terms

    patches = jax.tree.map(lambda x: x[:, None], batch)
    summed, terms = jax.lax.scan(add, jax.tree.map(jnp.zeros_like, params), patches)
    count = len(jax.tree.leaves(batch)[0])
    return jax.tree.map(lambda x: x / count, summed), jax.tree.map(jnp.mean, terms)
