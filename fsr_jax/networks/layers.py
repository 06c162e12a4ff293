"""Layers that map zero to zero."""

import functools
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from fsr_jax.networks.convolution import (
    convolution,
    differentiated_as,
    gate_convolution,
    precision_for,
)

# Initial variance of a network's last layers: it starts as almost no correction.
OUTPUT_VARIANCE = 1e-3


class ReluBlock(nn.Module):
    """The fractal paper's block (its figure 5), or with `residual` off, two plain layers."""

    residual: bool

    @nn.compact
    def __call__(self, features: Float[Array, "*b h w c"]) -> Float[Array, "*b h w c"]:
        channels = features.shape[-1]
        hidden = nn.relu(convolution(channels, 3, "first", variance=2.0)(features))
        if self.residual:
            return features + convolution(channels, 3, "second", variance=0.1)(hidden)
        return nn.relu(convolution(channels, 3, "second", variance=2.0)(hidden))


class ResidualBlock(nn.Module):
    """Two 3x3 convolutions, whose result a per-pixel gate adds to the input.

    A `condition`, such as the noise level, moves only the bends and gates. As one more input
    plane it would draw a grid on flat areas.
    """

    @nn.compact
    def __call__(
        self, features: Float[Array, "*b h w c"], condition: Array | None = None
    ) -> Float[Array, "*b h w c"]:
        channels = features.shape[-1]
        hidden = convolution(channels, 3, "first")(features)
        # SiLU, with a bias that moves its bend but not its value at zero.
        bend = self.param("bend", nn.initializers.zeros, (channels,))
        bend = bend.reshape((1,) * (features.ndim - 1) + (channels,))
        opening = gate_convolution(channels, "gate")(features)
        if condition is not None:
            moves = convolution(2 * channels, 1, "condition", variance=0.0)(condition)
            bend, opening = bend + moves[..., :channels], opening + moves[..., channels:]
        hidden = hidden * nn.sigmoid(hidden + bend)
        update = convolution(channels, 3, "second", variance=0.1)(hidden)
        return features + 2 * nn.sigmoid(opening) * update


def shifted_blocks(params: dict[str, Any], shifts: Float[Array, "blocks 2 c"]) -> dict[str, Any]:
    """The parameters of a network of `residual_blocks`, with its bends and gates moved."""

    def shifted(block: dict[str, Any], bend: Array, opening: Array) -> dict[str, Any]:
        gate = block["gate"] | {"bias": block["gate"]["bias"] + opening}
        return block | {"bend": block["bend"] + bend, "gate": gate}

    rows = enumerate(shifts.astype(params["block0"]["bend"].dtype))
    return params | {f"block{i}": shifted(params[f"block{i}"], *row) for i, row in rows}


def residual_blocks(
    parent: nn.Module,
    count: int,
    features: Float[Array, "*b h w c"],
    condition: Array | None,
    fused: bool = False,
) -> Float[Array, "*b h w c"]:
    """The last block's result; or if `fused`, a 1x1 convolution of all of theirs.

    They run in a loop, so that one is compiled for all.
    """
    names, channels = [f"block{index}" for index in range(count)], features.shape[-1]
    if parent.is_initializing():
        results = [ResidualBlock(name=name)(features, condition) for name in names]
        if fused:
            convolution(channels, 1, "fusion")(jnp.concatenate(results, axis=-1))
    params = parent.variables["params"]
    blocks = jax.tree.map(lambda *each: jnp.stack(each), *(params[name] for name in names))
    fusion = params["fusion"]["kernel"].reshape(count, channels, channels) if fused else None

    return _looped(features, condition, blocks, fusion)


def _run_blocks(
    features: Array, condition: Array | None, blocks: Any, fusion: Array | None, unroll: bool
) -> Array:
    def step(state: tuple[Array, Any], weights: tuple[Any, Any]) -> tuple[Any, None]:
        (features, total), (block, share) = state, weights
        result: Any = ResidualBlock(parent=None).apply({"params": block}, features, condition)
        if share is not None:
            total += jnp.matmul(result, share, precision=precision_for(result))
        return (result, total), None

    start = features, None if fusion is None else jnp.zeros_like(features)
    (features, total), _ = jax.lax.scan(step, start, (blocks, fusion), unroll=unroll)
    return features if total is None else total


# A loop would copy all that its gradient needs, in and out, which takes a fifth of a step.
_looped = differentiated_as(
    functools.partial(_run_blocks, unroll=False), functools.partial(_run_blocks, unroll=True)
)
