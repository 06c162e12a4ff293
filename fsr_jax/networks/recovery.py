"""The recovery network: what an estimate still lacks, and how far to trust each collage."""

import dataclasses

import flax.linen as nn
from jaxtyping import Array, Float

from fsr_jax.errors import require, require_at_most
from fsr_jax.imaging.shuffle import pixel_shuffle
from fsr_jax.networks.convolution import convolution, gate_convolution
from fsr_jax.networks.layers import OUTPUT_VARIANCE, residual_blocks


@dataclasses.dataclass(frozen=True)
class RecoveryNetworkSettings:
    blocks: int = 4
    channels: int = 32

    def __post_init__(self) -> None:
        require(self.blocks > 0 and self.channels > 0, "blocks and channels must be positive")
        require_at_most(self, blocks=128, channels=1024)

    @property
    def halo(self) -> int:
        """The radius of the receptive field, in input pixels."""
        return 2 * self.blocks + 2


class RecoveryNetwork(nn.Module):
    """Predicts a residual image and `gates` planes, all `scale` times the size of its input."""

    settings: RecoveryNetworkSettings
    scale: int
    outputs: int
    gates: int

    @nn.compact
    def __call__(
        self, inputs: Float[Array, "*b h w c"], condition: Array | None = None
    ) -> tuple[Float[Array, "*b H W outputs"], Float[Array, "*b H W gates"] | None]:
        features = convolution(self.settings.channels, 3, "stem")(inputs)
        features = residual_blocks(self, self.settings.blocks, features, condition)
        residual = convolution(self.outputs * self.scale**2, 3, "tail", OUTPUT_VARIANCE)(features)
        if not self.gates:
            return pixel_shuffle(residual, self.scale), None
        # A gate may have a bias: what it multiplies is zero on a flat image.
        gates = gate_convolution(self.gates * self.scale**2, "gates", variance=0.0)(features)
        # A collage is a mean, so its change can be too faint: the gates' sum runs up to 2.
        weights = 2 / self.gates * nn.sigmoid(pixel_shuffle(gates, self.scale))
        return pixel_shuffle(residual, self.scale), weights
