"""The networks' one kind of convolution, computed in the way that suits the device."""

import functools
import itertools
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from fsr_jax.networks import winograd


def convolution(features: int, size: int, name: str, variance: float = 1.0) -> nn.Conv:
    """A square convolution with no bias, whose output starts at `variance` times its input's."""
    return nn.Conv(
        features,
        (size, size),
        use_bias=False,
        kernel_init=nn.initializers.variance_scaling(variance, "fan_in", "normal"),
        conv_general_dilated=_convolve,
        name=name,
    )


def gate_convolution(features: int, name: str, variance: float = 1.0) -> nn.Conv:
    """A 1x1 convolution with a bias, which does no harm where it only scales other values."""
    return nn.Conv(
        features,
        (1, 1),
        kernel_init=nn.initializers.variance_scaling(variance, "fan_in", "truncated_normal"),
        conv_general_dilated=_convolve,
        name=name,
    )


def _convolve(
    image: Float[Array, "b h w c"], kernel: Float[Array, "k k c d"], *_: Any, **__: Any
) -> Float[Array, "b h w d"]:
    """Takes the place of `lax.conv_general_dilated`, for stride 1 and zeros outside the picture."""
    by_hand = jax.default_backend() == "cpu" and image.dtype == jnp.float32
    return _on_cpu(image, kernel) if by_hand else _direct(image, kernel)


def _direct(image: Array, kernel: Array) -> Array:
    layout = "NHWC", "HWIO", "NHWC"
    # A GPU would otherwise round float32 to ten bits, and its results would differ from a CPU's.
    precision = "highest" if image.dtype == jnp.float32 else None
    return jax.lax.conv_general_dilated(
        image, kernel, (1, 1), "SAME", dimension_numbers=layout, precision=precision
    )


def _by_products(image: Array, kernel: Array) -> Array:
    size, (height, width) = len(kernel), image.shape[1:3]
    if size == 3:
        return winograd.convolve(image, kernel)
    padded = jnp.pad(image, [(0, 0), *[(size // 2, size // 2)] * 2, (0, 0)])
    neighbours = [
        padded[:, top : top + height, left : left + width]
        for top, left in itertools.product(range(size), repeat=2)
    ]
    return jnp.concatenate(neighbours, axis=-1) @ kernel.reshape(-1, kernel.shape[-1])


# XLA's own convolution is the quicker on a whole picture. Its gradient is slow on a CPU, though,
# and ten times slower still within a loop, so under differentiation all is matrix products.
_on_cpu = jax.custom_vjp(_direct)
_on_cpu.defvjp(functools.partial(jax.vjp, _by_products), lambda pull, cotangent: pull(cotangent))
