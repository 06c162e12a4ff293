"""The loss terms that have a network of their own: `perceptual` and `adversarial`."""

import dataclasses

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from fsr_jax.errors import require
from fsr_jax.imaging.shuffle import pixel_unshuffle
from fsr_jax.methods.features import gradients, run_network
from fsr_jax.methods.model import Params
from fsr_jax.networks.convolution import convolution, gate_convolution
from train.losses import NetworkTerm, Patches
from train.lpips import LEAST_SIDE, load_lpips, lpips

_LEVELS = 3


@dataclasses.dataclass(frozen=True)
class Perceptual(NetworkTerm):
    """LPIPS."""

    def fixed_params(self) -> Params:
        return load_lpips()

    def terms(self, params: Params, sr: Patches, hr: Patches) -> dict[str, Array]:
        require(sr.shape[1] >= LEAST_SIDE, f"the perceptual loss needs {LEAST_SIDE} HR pixels")
        return {self.type_name: self.weight * lpips(params, *_shifted(sr, hr)).mean()}


@dataclasses.dataclass(frozen=True)
class Adversarial(NetworkTerm):
    """The non-saturating GAN loss, against a discriminator that scores each small region."""

    channels: int = 32

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.channels > 0, "channels must be positive")

    def trained_params(self, key: Array) -> Params:
        inputs = gradients(jnp.zeros((1, 2**_LEVELS, 2**_LEVELS, 3)))
        return jax.jit(_Discriminator(self.channels).init)(key, inputs)["params"]

    def terms(self, params: Params, sr: Patches, hr: Patches) -> dict[str, Array]:
        def realness(params: Params, patches: Patches) -> Array:
            return run_network(_Discriminator(self.channels), params, gradients(patches))

        # One gradient serves both players, since each term holds the other player still.
        (sr, hr), still = _shifted(sr, hr), jax.lax.stop_gradient
        mistakes = nn.softplus(-realness(params, hr)) + nn.softplus(realness(params, still(sr)))
        return {
            self.type_name: self.weight * nn.softplus(-realness(still(params), sr)).mean(),
            "discriminator": self.weight * mistakes.mean(),
        }


class _Discriminator(nn.Module):
    channels: int

    @nn.compact
    def __call__(self, features: Float[Array, "b h w c"]) -> Float[Array, "b y x 1"]:
        for level in range(_LEVELS):
            rows, columns = (side // 2 * 2 for side in features.shape[1:3])
            features = pixel_unshuffle(features[:, :rows, :columns], 2)
            width = self.channels * (level + 1)
            features = nn.leaky_relu(gate_convolution(width, f"halve{level}", 2.0)(features), 0.2)
            features = nn.leaky_relu(convolution(width, 3, f"level{level}", 2.0)(features), 0.2)
        return gate_convolution(1, "realness", 0.01)(features)


def _shifted(sr: Patches, hr: Patches) -> tuple[Patches, Patches]:
    """Were these networks' pooling always in step with the pixel shuffle, a grid would pay.

    A loss is given no key, so the shift is taken from the patches' own levels.
    """
    total = jnp.rint(255 * hr).astype(jnp.uint32).sum()
    shift = jnp.stack([total % 8, total // 8 % 8]).astype(jnp.int32)
    return jnp.roll(sr, shift, (1, 2)), jnp.roll(hr, shift, (1, 2))
