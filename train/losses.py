"""The terms that a stage's loss can add up: `STAGE.loss`. Images are RGB, in 0 to 1."""

import abc
import dataclasses
from collections.abc import Sequence
from typing import ClassVar

import jax.numpy as jnp
from jaxtyping import Array, Float

from fsr_jax.errors import require
from fsr_jax.imaging.colour import to_opponent
from fsr_jax.methods.model import Params
from fsr_jax.schema import Plugin

LOSSES = {
    "absolute": "train.losses:Absolute",
    "rms": "train.losses:Rms",
    "l1": "train.losses:L1",
    "l2": "train.losses:L2",
    "charbonnier": "train.losses:Charbonnier",
    "fft": "train.losses:Fft",
    "perceptual": "train.network_losses:Perceptual",
    "adversarial": "train.network_losses:Adversarial",
}

type Patches = Float[Array, "b h w 3"]

_FAINT_ERROR = 1e-3  # Keeps the root's gradient finite on a flat patch.


@dataclasses.dataclass(frozen=True)
class LossItem(Plugin):
    """One item of `STAGE.loss`: a `Term` or a `NetworkTerm`."""

    registry: ClassVar = LOSSES

    weight: float = 1.0

    def __post_init__(self) -> None:
        require(self.weight >= 0, "weight must not be negative")


class Term(LossItem, abc.ABC):
    @abc.abstractmethod
    def __call__(self, sr: Patches, hr: Patches, chroma_weight: float) -> Float[Array, ""]:
        """A mean over the patches, since each device takes some of them."""


class NetworkTerm(LossItem, abc.ABC):
    """Its network's parameters are either fixed, or trained beside the model's."""

    def fixed_params(self) -> Params:
        return {}

    def trained_params(self, key: Array) -> Params:
        return {}

    @abc.abstractmethod
    def terms(self, params: Params, sr: Patches, hr: Patches) -> dict[str, Array]:
        """Named means over the patches, with the weight applied."""


def network_terms(losses: Sequence[LossItem]) -> dict[str, NetworkTerm]:
    """A step has their parameters beside the model's, under these names."""
    return {each.type_name: each for each in losses if isinstance(each, NetworkTerm)}


def weighted_terms(
    losses: Sequence[LossItem], sr: Patches, hr: Patches, chroma_weight: float, params: Params
) -> dict[str, Array]:
    """The loss is their sum."""
    plain = (each for each in losses if isinstance(each, Term))
    terms = {each.type_name: each.weight * each(sr, hr, chroma_weight) for each in plain}
    for name, each in network_terms(losses).items():
        terms |= each.terms(params[name], sr, hr)
    return terms


@dataclasses.dataclass(frozen=True)
class Absolute(Term):
    """The mean absolute error in luma and chroma."""

    def __call__(self, sr: Patches, hr: Patches, chroma_weight: float) -> Array:
        return _over_colours(jnp.abs(to_opponent(sr - hr)), chroma_weight)


@dataclasses.dataclass(frozen=True)
class Rms(Term):
    """Squares errors within a patch, as PSNR does, but lets no hard patch drown the others."""

    def __call__(self, sr: Patches, hr: Patches, chroma_weight: float) -> Array:
        squares = (to_opponent(sr - hr) ** 2).mean(axis=(1, 2), keepdims=True)
        return _over_colours(jnp.sqrt(squares + _FAINT_ERROR**2), chroma_weight)


@dataclasses.dataclass(frozen=True)
class L1(Term):
    def __call__(self, sr: Patches, hr: Patches, chroma_weight: float) -> Array:
        return jnp.abs(sr - hr).mean()


@dataclasses.dataclass(frozen=True)
class L2(Term):
    def __call__(self, sr: Patches, hr: Patches, chroma_weight: float) -> Array:
        return ((sr - hr) ** 2).mean()


@dataclasses.dataclass(frozen=True)
class Charbonnier(Term):
    """mean(sqrt(error^2 + epsilon^2))."""

    epsilon: float = 1e-3

    def __call__(self, sr: Patches, hr: Patches, chroma_weight: float) -> Array:
        return jnp.sqrt((sr - hr) ** 2 + self.epsilon**2).mean()


@dataclasses.dataclass(frozen=True)
class Fft(Term):
    """The mean absolute real and imaginary parts of the error's unnormalised half spectrum."""

    def __call__(self, sr: Patches, hr: Patches, chroma_weight: float) -> Array:
        spectrum = jnp.fft.rfft2(sr - hr, axes=(1, 2))
        return (jnp.abs(spectrum.real) + jnp.abs(spectrum.imag)).mean() / 2


def _over_colours(errors: Patches, chroma_weight: float) -> Array:
    return (jnp.array([1.0, chroma_weight, chroma_weight]).reshape(1, 1, 1, 3) * errors).mean()
