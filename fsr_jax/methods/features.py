"""Between images and networks: what keeps flat images flat, and grey images grey."""

from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from fsr_jax.imaging.colour import to_opponent, to_rgb

# Neighbouring pixels differ by about a tenth, and errors are about a thirtieth. These gains
# bring both near one, where the networks' initial weights and learning rates expect them.
INPUT_GAIN = 10.0
ERROR_GAIN = 30.0

# The squared change in chroma at which half of a predicted chroma correction is applied.
_FAINT_CHROMA = (1 / 255) ** 2


def run_network(network: nn.Module, params: dict[str, Any], *inputs: Array | None) -> Any:
    """Computes in the type of the weights, and gives float32."""
    dtype = jax.tree.leaves(params)[0].dtype
    outputs = network.apply({"params": params}, *jax.tree.map(lambda x: x.astype(dtype), inputs))
    return jax.tree.map(jnp.float32, outputs)


def gradients(rgb: Float[Array, "*b h w 3"]) -> Float[Array, "*b h w 6"]:
    """Differences down and across, in opponent colours: the whole image but for its level."""
    return INPUT_GAIN * differences(to_opponent(rgb))


def faults(rgb: Float[Array, "*b h w 3"]) -> Float[Array, "*b h w 12"]:
    """Differences as they are, for edges; and compressed, for faults of a level or two."""
    steps = 255 * differences(to_opponent(rgb))
    return jnp.concatenate([steps / 32, steps / (jnp.abs(steps) + 3)], axis=-1)


def as_correction(
    predicted: Float[Array, "*b H W 3"], lr: Float[Array, "*b h w 3"]
) -> Float[Array, "*b H W 3"]:
    """A network's output as a change in RGB. It has chroma only where that of `lr` varies."""
    scale = predicted.shape[-2] // lr.shape[-2]
    energy = (differences(to_opponent(lr)[..., 1:]) ** 2).sum(axis=-1)
    box = (1,) * (energy.ndim - 2) + (3, 3)
    energy = jax.lax.reduce_window(energy, 0.0, jax.lax.add, box, (1,) * energy.ndim, "SAME")
    weight = (energy / (energy + _FAINT_CHROMA)).repeat(scale, axis=-2).repeat(scale, axis=-1)
    weights = jnp.stack([jnp.ones_like(weight), weight, weight], axis=-1)
    return to_rgb(weights * predicted / ERROR_GAIN)


def differences(image: Array) -> Array:
    down = jnp.diff(image, axis=-3, append=image[..., -1:, :, :])
    across = jnp.diff(image, axis=-2, append=image[..., -1:, :])
    return jnp.concatenate([down, across], axis=-1)
