"""A trained model: its parameters, and every setting that decides its result."""

import dataclasses
import functools
from typing import Any

import jax

from fsr_jax.errors import require
from fsr_jax.fractal.collage import CollageSettings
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


@dataclasses.dataclass(frozen=True)
class ModelSettings:
    method: str = "fsr"
    scale: int = 4
    channels: int = 3  # Of the pictures: red, green and blue.
    degradation: str = "bicubic"  # How the training inputs were made from their targets.
    projection: ProjectionSettings = ProjectionSettings()
    error_network: ErrorNetworkSettings = ErrorNetworkSettings()
    collage: CollageSettings = CollageSettings()
    recovery_network: RecoveryNetworkSettings = RecoveryNetworkSettings()

    def __post_init__(self) -> None:
        require(self.method == "fsr", "method must be fsr")
        require(self.scale >= 2, "scale must be at least 2")
        require(self.channels == 3, "channels must be 3")
        require(self.degradation == "bicubic", "degradation must be bicubic")


@dataclasses.dataclass(frozen=True)
class Model:
    settings: ModelSettings
    params: Params
    training: tuple[dict[str, Any], ...] = ()  # One record for each run, oldest first.
