"""A trained model: its parameters, and every setting that decides its result."""

import dataclasses
import functools
from typing import Any, NamedTuple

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


class _Kind(NamedTuple):
    channels: int
    degradations: tuple[str, ...]
    settings: tuple[str, ...]  # Those that it uses, of the ones that not all kinds do.


_NETWORKS = "error_network", "recovery_network"
_PHOTOS = "bicubic", "mixed", "compressed"
_KINDS = {
    "fsr": _Kind(3, _PHOTOS, (*_NETWORKS, "projection", "collage", "rounds")),
    "quadtree-net": _Kind(1, ("bicubic",), ("error_network", "quadtree", "decode")),
    "pnp": _Kind(3, ("blurred",), _NETWORKS),
    "recover": _Kind(3, _PHOTOS, ("recovery_network",)),
    "idcnn": _Kind(3, ("bicubic", "blurred"), ("recovery_network",)),
    "depth": _Kind(1, ("sensor",), _NETWORKS),
}


@dataclasses.dataclass(frozen=True)
class ModelSettings:
    method: str = "fsr"  # The kind of model. Those of fsr and pnp serve two methods each.
    scale: int = 4
    channels: int = 3  # Red, green and blue; or 1 for luma or depth.
    degradation: str = "bicubic"  # How training inputs were made.
    error_network: ErrorNetworkSettings = ErrorNetworkSettings()
    projection: ProjectionSettings = ProjectionSettings()
    collage: CollageSettings = CollageSettings()
    recovery_network: RecoveryNetworkSettings = RecoveryNetworkSettings()
    rounds: int = 1  # Of collage and recovery, each on the result of the last.
    quadtree: QuadtreeSettings = QuadtreeSettings()
    decode: DecodeSettings = DecodeSettings()

    def __post_init__(self) -> None:
        require(self.method in _KINDS, f"method must be one of {', '.join(_KINDS)}")
        require(self.scale >= 2, "scale must be at least 2")
        require(self.rounds > 0, "rounds must be positive")
        channels, degradations, _ = _KINDS[self.method]
        require(self.channels == channels, f"channels must be {channels} for {self.method}")
        require(
            self.degradation in degradations,
            f"degradation must be {' or '.join(degradations)} for {self.method}",
        )
        require(
            self.method != "pnp" or self.error_network.block == "gated",
            "pnp needs gated blocks, as only they are told the noise level",
        )
        for name in self._unused():
            require(
                getattr(self, name) == getattr(ModelSettings, name),
                f"{name} has no effect on {self.method}",
            )

    @property
    def networks(self) -> list[str]:
        """The entries of this kind of model's parameters, in the order that they run."""
        return [name for name in _NETWORKS if name not in self._unused()]

    @property
    def projects_result(self) -> bool:
        return "projection" not in self._unused() and self.projection.final

    def as_plain(self) -> dict[str, Any]:
        """The settings that this kind of model uses."""
        plain = dataclasses.asdict(self)
        return {name: value for name, value in plain.items() if name not in self._unused()}

    def _unused(self) -> list[str]:
        every = {name for kind in _KINDS.values() for name in kind.settings}
        return sorted(every - set(_KINDS[self.method].settings))


@dataclasses.dataclass(frozen=True)
class Model:
    settings: ModelSettings
    params: Params
    training: tuple[dict[str, Any], ...] = ()  # One record for each run, oldest first.
