"""The architectures that the error network can have: `model.error_network.type`."""

import abc
from typing import ClassVar

import flax.linen as nn

from fsr_jax.schema import Plugin

BACKBONES = {
    "deep_shallow": "fsr_jax.networks.backbones.deep_shallow:DeepShallow",
    "attention": "fsr_jax.networks.backbones.attention:Attention",
}


class Backbone(Plugin, abc.ABC):
    """A backbone's settings, as a frozen dataclass. Lengths are in LR pixels."""

    registry: ClassVar = BACKBONES
    default_type = "deep_shallow"

    @abc.abstractmethod
    def build(self, scale: int, outputs: int) -> nn.Module:
        """A network from (..., h, w, c) to (..., h * scale, w * scale, outputs).

        It must map zero to zero, which keeps flat images flat.
        """

    @property
    @abc.abstractmethod
    def halo(self) -> int:
        """The radius of the receptive field."""

    @property
    def alignment(self) -> int:
        """The least shift of the input that only shifts the output."""
        return 1

    @property
    def takes_condition(self) -> bool:
        """Whether the network has a second argument, for planes such as the noise level."""
        return False

    @property
    def gated_blocks(self) -> tuple[int, int]:
        """The number and width of its `residual_blocks`, which an adapter moves."""
        return 0, 0
