"""A trained model: its parameters, and every setting that decides its result."""

import dataclasses
import functools
from typing import Any

import jax

from fsr_jax.errors import require
from fsr_jax.fractal.attractor import DecodeSettings
from fsr_jax.fractal.collage import CollageSettings
from fsr_jax.fractal.quadtree import QuadtreeSettings
from fsr_jax.networks.error import ErrorNetworkSettings
from fsr_jax.networks.recovery import RecoveryNetworkSettings

# Nested dictionaries of arrays, with one top-level entry for each network.
Params = dict[str, Any]

# Stages are compiled one by one, so methods and weights that share a stage compile it once.
jit_stage = functools.partial(jax.jit, static_argnames="settings")


@dataclasses.dataclass(frozen=True)
class ProjectionSettings:
    radius: int = 7  # Taps each way of the inverse filter; 0 makes the base plain bicubic.
    final: bool = True  # Whether the result is projected too, so that it shrinks to the input.

    def __post_init__(self) -> None:
        require(self.radius >= 0, "radius must not be negative")


# For each kind of model: the channels that it works in, and the settings that only it has.
_CHANNELS = {"fsr": 3, "quadtree-net": 1}
_OWN_SETTINGS = {
    "fsr": ("projection", "collage", "recovery_network", "rounds"),
    "quadtree-net": ("quadtree", "decode"),
}


@dataclasses.dataclass(frozen=True)
class ModelSettings:
    method: str = "fsr"  # Or quadtree-net. The weights of fsr serve cnn too.
    scale: int = 4
    channels: int = 3  # Red, green and blue; or 1 for luma.
    degradation: str = "bicubic"  # Or mixed or compressed: how training inputs were made.
    error_network: ErrorNetworkSettings = ErrorNetworkSettings()
    projection: ProjectionSettings = ProjectionSettings()
    collage: CollageSettings = CollageSettings()
    recovery_network: RecoveryNetworkSettings = RecoveryNetworkSettings()
    rounds: int = 1  # Of collage and recovery, each on the result of the last.
    quadtree: QuadtreeSettings = QuadtreeSettings()
    decode: DecodeSettings = DecodeSettings()

    def __post_init__(self) -> None:
        require(self.method in _CHANNELS, f"method must be {' or '.join(_CHANNELS)}")
        require(self.scale >= 2, "scale must be at least 2")
        require(self.rounds > 0, "rounds must be positive")
        channels = _CHANNELS[self.method]
        require(self.channels == channels, f"channels must be {channels} for {self.method}")
        require(
            self.degradation == "bicubic"
            or (self.method == "fsr" and self.degradation in ("mixed", "compressed")),
            "degradation must be bicubic or, for fsr, mixed or compressed",
        )
        for name in self._unused():
            require(
                getattr(self, name) == getattr(ModelSettings, name),
                f"{name} has no effect on {self.method}",
            )

    def as_plain(self) -> dict[str, Any]:
        """The settings that this kind of model uses."""
        plain = dataclasses.asdict(self)
        return {name: value for name, value in plain.items() if name not in self._unused()}

    def _unused(self) -> list[str]:
        return [name for kind, own in _OWN_SETTINGS.items() if kind != self.method for name in own]


@dataclasses.dataclass(frozen=True)
class Model:
    settings: ModelSettings
    params: Params
    training: tuple[dict[str, Any], ...] = ()  # One record for each run, oldest first.
