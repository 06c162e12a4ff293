"""A trained model: its parameters, and every setting that decides its result."""

import dataclasses
import functools
import pkgutil
from typing import Any

import flax.linen as nn
import jax
from jaxtyping import Array

from fsr_jax.errors import require, require_at_most
from fsr_jax.fractal.attractor import DecodeSettings
from fsr_jax.fractal.collage import CollageSettings
from fsr_jax.fractal.quadtree import QuadtreeSettings
from fsr_jax.methods.registry import MODELS, ModelType
from fsr_jax.methods.upscaler import Upscaler
from fsr_jax.networks.backbones import Backbone
from fsr_jax.networks.backbones.deep_shallow import DeepShallow
from fsr_jax.networks.judge import JudgeSettings
from fsr_jax.networks.recovery import RecoveryNetworkSettings
from fsr_jax.schema import to_plain

# Nested dictionaries of arrays, with one top-level entry for each network.
type Params = dict[str, Any]

# Stages are compiled one by one, so methods and weights that share a stage compile it once.
jit_stage = functools.partial(jax.jit, static_argnames="settings")


@dataclasses.dataclass(frozen=True)
class ProjectionSettings:
    radius: int = 7  # Taps each way of the inverse filter; 0 makes the base plain bicubic.
    final: bool = True  # Whether the result is projected too, so that it downsamples to the input.

    def __post_init__(self) -> None:
        require(self.radius >= 0, "radius must not be negative")
        require_at_most(self, radius=64)


@dataclasses.dataclass(frozen=True)
class ModelSettings:
    method: str = "fsr"  # The model's name in the registry.
    scale: int = 4
    channels: int = 3  # Red, green and blue; or 1 for luma or depth.
    degradation: str = "bicubic"  # How its training inputs were made. Here it is only a label.
    error_network: Backbone = DeepShallow()
    adapter: bool = False  # Whether a small network suits the error network to each image.
    projection: ProjectionSettings = ProjectionSettings()
    collage: CollageSettings = CollageSettings()
    recovery_network: RecoveryNetworkSettings = RecoveryNetworkSettings()
    judge_network: JudgeSettings = JudgeSettings()
    rounds: int = 1  # Of collage and recovery, each on the result of the last.
    quadtree: QuadtreeSettings = QuadtreeSettings()
    decode: DecodeSettings = DecodeSettings()

    def __post_init__(self) -> None:
        trained = [name for name, entry in MODELS.items() if entry.init]
        require(self.method in trained, f"method must be one of {', '.join(trained)}")
        require(self.scale >= 2, "scale must be at least 2")
        require(self.rounds >= 0, "rounds must not be negative")
        require_at_most(self, scale=16, rounds=8)
        channels = self.entry.channels
        require(self.channels == channels, f"channels must be {channels} for {self.method}")
        require(
            self.error_network.takes_condition or not self.entry.conditioned,
            f"{self.method} needs a backbone that takes a condition, as gated blocks do",
        )
        require(
            not self.adapter or (self.error_network.gated_blocks[0] > 0 and not self.rounds),
            "an adapter needs a backbone of gated blocks, and rounds: 0",
        )
        for name in self.unused_settings:
            require(
                getattr(self, name) == getattr(ModelSettings, name),
                f"{name} has no effect on {self.method}",
            )

    @property
    def entry(self) -> ModelType:
        return MODELS[self.method]

    @property
    def networks(self) -> list[str]:
        """The entries of this model's parameters, in the order that they run."""
        return [name for name in self.entry.settings if name.endswith("_network")]

    @property
    def backbone(self) -> nn.Module:
        return self.error_network.build(self.scale, self.channels)

    @property
    def projects_result(self) -> bool:
        return "projection" in self.entry.settings and self.projection.final

    def as_plain(self) -> dict[str, Any]:
        """The settings that this model uses."""
        return {
            name: value
            for name, value in to_plain(self).items()
            if name not in self.unused_settings
        }

    def initial_params(self, key: Array) -> Params:
        return pkgutil.resolve_name(str(self.entry.init))(self, key)

    @property
    def unused_settings(self) -> list[str]:
        every = {name for entry in MODELS.values() for name in entry.settings}
        return sorted(every - set(self.entry.settings))


@dataclasses.dataclass(frozen=True)
class Model:
    settings: ModelSettings
    params: Params
    training: tuple[dict[str, Any], ...] = ()  # One record for each run, oldest first.

    def build(self, method: str | None = None, **options: Any) -> Upscaler:
        """One of the methods that it serves; by default, that of its own name."""
        entry = self.settings.entry.methods[method or self.settings.method]
        return pkgutil.resolve_name(entry.build)(self, **options)
