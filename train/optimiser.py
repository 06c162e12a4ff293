"""A stage's optimiser, and its schedule."""

from typing import Any

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array

from fsr_jax.methods.model import Params
from train.config import StageConfig


def make_optimiser(stage: StageConfig) -> optax.GradientTransformation:
    """Adam, or Muon for the convolution kernels with Adam for the biases."""
    rising = round(stage.warmup * stage.steps)

    def rate(step: Any) -> Array:
        falling = (stage.steps - step) / max(stage.steps - rising, 1)
        if stage.halving_steps:
            falling = 0.5 ** (step // stage.halving_steps)
        return stage.learning_rate * jnp.minimum((step + 1) / (rising + 1), falling)

    if stage.optimiser == "adam":
        return optax.chain(optax.add_decayed_weights(stage.weight_decay), optax.adam(rate))

    def kernel_axes(params: Params) -> Params:
        # Unless told which axes are inputs, optax hands kernels to Adam.
        as_matrix = optax.contrib.MuonDimensionNumbers(reduction_axis=(1, 2, 3), output_axis=4)
        return jax.tree.map(lambda value: as_matrix if value.ndim == 5 else None, params)

    muon = optax.contrib.muon(
        rate, weight_decay=stage.weight_decay, muon_weight_dimension_numbers=kernel_axes
    )
    return _on_stacks(muon)


def _on_stacks(inner: optax.GradientTransformation) -> optax.GradientTransformation:
    """Gives `inner` all tensors of one shape as one stack. A GPU is slow at many small ones."""

    def stack(params: Params) -> Params:
        leaves = jax.tree.leaves(params)
        shapes = {leaf.shape for leaf in leaves}
        return {str(shape): jnp.stack([x for x in leaves if x.shape == shape]) for shape in shapes}

    def update(gradient: Params, state: optax.OptState, params: Params) -> tuple[Params, Any]:
        stacks, state = inner.update(stack(gradient), state, stack(params))
        layers = {shape: iter(jnp.unstack(each)) for shape, each in stacks.items()}
        return jax.tree.map(lambda leaf: next(layers[str(leaf.shape)]), params), state

    return optax.GradientTransformation(lambda params: inner.init(stack(params)), update)
