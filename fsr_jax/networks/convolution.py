"""The networks' one kind of convolution, computed in the way that suits the device."""

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from fsr_jax.networks import winograd

_FEW_PIXELS, _FEW_CHANNELS = 48**2, 24


def convolution(
    features: int, size: int, name: str, variance: float = 1.0, **options: Any
) -> nn.Conv:
    """A square convolution with no bias, whose output starts at `variance` times its input's.

    `options` are those of `flax.linen.Conv`, such as `strides`, `padding` or `kernel_dilation`.
    """
    return nn.Conv(
        features,
        (size, size),
        use_bias=False,
        kernel_init=nn.initializers.variance_scaling(variance, "fan_in", "normal"),
        conv_general_dilated=_convolve,
        name=name,
        **options,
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
    image: Float[Array, "b h w c"],
    kernel: Float[Array, "k k g d"],
    strides: Sequence[int],
    padding: Any,
    **options: Any,
) -> Float[Array, "b y x d"]:
    """Takes the place of `lax.conv_general_dilated`."""
    steps = *strides, *options["lhs_dilation"], *options["rhs_dilation"]
    is_dense = set(steps) == {1} and options["feature_group_count"] == 1
    is_centred = padding == "SAME" and len(kernel) % 2 == 1
    if is_dense and is_centred and _suits_cpu(image):
        return _on_cpu(image, kernel)
    return _direct(image, kernel, strides, padding, **options)


def _suits_cpu(image: Array) -> bool:
    return jax.default_backend() == "cpu" and image.dtype == jnp.float32


def _direct(
    image: Array,
    kernel: Array,
    strides: Sequence[int] = (1, 1),
    padding: Any = "SAME",
    **options: Any,
) -> Array:
    options |= {"dimension_numbers": ("NHWC", "HWIO", "NHWC"), "precision": precision_for(image)}
    return jax.lax.conv_general_dilated(image, kernel, strides, padding, **options)


def precision_for(values: Array) -> str | None:
    """A GPU would round float32 to ten bits (TF32), and so differ from a CPU, unless told not to.

    Training allows that, by `jax.default_matmul_precision`.
    """
    is_chosen = jax.config.values["jax_default_matmul_precision"] is not None
    return "highest" if values.dtype == jnp.float32 and not is_chosen else None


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


def _forward_on_cpu(image: Array, kernel: Array) -> Array:
    _, height, width, channels = image.shape
    if len(kernel) == 1:
        return image @ kernel[0, 0]
    # Winograd's form takes longer to compile. An exported model's sides are not numbers.
    is_large = isinstance(height, int) and height * width > max(_FEW_PIXELS, 16 * channels)
    if len(kernel) == 3 and is_large and min(kernel.shape[2:]) >= _FEW_CHANNELS:
        return winograd.convolve_in_bands(image, kernel)
    return _direct(image, kernel)


def differentiated_as(
    function: Callable[..., Array], equal: Callable[..., Array]
) -> Callable[..., Array]:
    """`function`, but in the form of an `equal` one wherever its gradient is taken."""
    both = jax.custom_vjp(lambda *inputs: function(*inputs))
    both.defvjp(functools.partial(jax.vjp, equal), lambda pull, cotangent: pull(cotangent))
    return both


# XLA's gradient of a convolution is slow on a CPU, and ten times slower still within a loop, so
# under differentiation all is matrix products.
_on_cpu = differentiated_as(_forward_on_cpu, _by_products)


@jax.custom_vjp
def convolve_by_fixed(
    image: Float[Array, "b h w c"], kernel: Float[Array, "3 3 c d"]
) -> Float[Array, "b h w d"]:
    """For a network that is not in training: the kernel gets no gradient."""
    return _forward_on_cpu(image, kernel) if _suits_cpu(image) else _direct(image, kernel)


convolve_by_fixed.defvjp(
    lambda image, kernel: (convolve_by_fixed(image, kernel), kernel),
    lambda kernel, pulled: (convolve_by_fixed(pulled, kernel[::-1, ::-1].swapaxes(2, 3)), None),
)
