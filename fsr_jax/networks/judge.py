"""The judge's network: from a crop, a score for each of some choices."""

import dataclasses

import flax.linen as nn
import jax.numpy as jnp
from jaxtyping import Array, Float

from fsr_jax.errors import require, require_at_most
from fsr_jax.imaging.shuffle import pixel_unshuffle
from fsr_jax.networks.convolution import convolution, gate_convolution


@dataclasses.dataclass(frozen=True)
class JudgeSettings:
    channels: int = 16  # At full size. The two coarser levels have two and three times as many.

    def __post_init__(self) -> None:
        require(self.channels > 0, "channels must be positive")
        require_at_most(self, channels=256)


class JudgeNetwork(nn.Module):
    settings: JudgeSettings
    outputs: int

    @nn.compact
    def __call__(self, inputs: Float[Array, "*b h w c"]) -> Float[Array, "*b outputs"]:
        width = self.settings.channels
        features = nn.relu(convolution(width, 3, "stem", 2.0)(inputs))
        levels = [features]
        for level in (2, 3):
            rows, columns = (side // 2 * 2 for side in features.shape[-3:-1])
            halved = pixel_unshuffle(features[..., :rows, :columns, :], 2)
            features = nn.relu(gate_convolution(level * width, f"halve{level}", 2.0)(halved))
            features = nn.relu(convolution(level * width, 3, f"level{level}", 2.0)(features))
            levels.append(features)
        # Noise shows in a mean, and sharpness in the few strongest values. A ratio is then a
        # difference of logarithms.
        moments = [(x**power).mean((-3, -2), keepdims=True) for x in levels for power in (1, 2)]
        summary = jnp.log(jnp.concatenate(moments, axis=-1) + 0.01) / 2
        hidden = nn.silu(gate_convolution(4 * width, "hidden")(summary))
        return gate_convolution(self.outputs, "scores", 0.01)(hidden)[..., 0, 0, :]
