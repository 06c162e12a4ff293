"""The deep/shallow error network (figure 4 and equation 13 of the fractal paper)."""

import dataclasses

import flax.linen as nn
import jax.numpy as jnp
from jaxtyping import Array, Float

from fsr_jax.errors import require, require_at_most
from fsr_jax.imaging.shuffle import pixel_shuffle
from fsr_jax.networks.backbones import Backbone
from fsr_jax.networks.convolution import convolution
from fsr_jax.networks.layers import OUTPUT_VARIANCE, ReluBlock, residual_blocks


@dataclasses.dataclass(frozen=True)
class DeepShallow(Backbone):
    blocks: int = 6  # Residual blocks in the deep branch.
    channels: int = 48  # Width of the deep branch.
    branches: tuple[str, ...] = ("deep", "shallow")
    # gated: ours. relu: the paper's. plain: its ablation, with no skip connections or fusion.
    block: str = "gated"

    def __post_init__(self) -> None:
        require(self.blocks > 0 and self.channels > 0, "blocks and channels must be positive")
        require_at_most(self, blocks=128, channels=1024)
        require(
            bool(self.branches) and set(self.branches) <= {"deep", "shallow"},
            "branches must hold deep, shallow or both",
        )
        require(self.block in ("gated", "relu", "plain"), "block must be gated, relu or plain")

    def build(self, scale: int, outputs: int) -> nn.Module:
        return _Network(self, scale, outputs)

    @property
    def takes_condition(self) -> bool:
        return self.block == "gated"

    @property
    def gated_blocks(self) -> tuple[int, int]:
        return self.blocks * (self.block == "gated" and "deep" in self.branches), self.channels

    @property
    def halo(self) -> int:
        return 2 * self.blocks + 2 if "deep" in self.branches else 2


class _Network(nn.Module):
    settings: DeepShallow
    scale: int
    outputs: int

    @nn.compact
    def __call__(
        self, inputs: Float[Array, "*b h w c"], condition: Array | None = None
    ) -> Float[Array, "*b H W outputs"]:
        packed = self.outputs * self.scale**2
        branches = []
        if "deep" in self.settings.branches:
            features = self._trunk(inputs, condition)
            branches.append(convolution(packed, 3, "tail", OUTPUT_VARIANCE)(features))
        if "shallow" in self.settings.branches:
            branches.append(convolution(packed, 5, "shallow", OUTPUT_VARIANCE)(inputs))
        return pixel_shuffle(sum(branches[1:], branches[0]), self.scale)

    def _trunk(self, inputs: Array, condition: Array | None) -> Array:
        kind = self.settings.block
        features = convolution(self.settings.channels, 3, "stem")(inputs)
        if kind == "gated":
            return residual_blocks(self, self.settings.blocks, features, condition, fused=True)
        features, stages = nn.relu(features), []
        for index in range(self.settings.blocks):
            features = ReluBlock(kind == "relu", name=f"block{index}")(features)
            stages.append(features)
        if kind == "plain":
            return features
        return convolution(self.settings.channels, 1, "fusion")(jnp.concatenate(stages, axis=-1))
