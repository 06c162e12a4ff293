"""The operations that make an LR input from an HR image: `data.degradations`."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import ClassVar, NamedTuple

import numpy as np

from fsr_jax.errors import require
from fsr_jax.schema import Plugin

OPERATIONS = {
    "one_of": "train.data.degradations.choices:OneOf",
    "sequence": "train.data.degradations.choices:InSequence",
    "zoom": "train.data.degradations.ground_truth:Zoom",
    "warp": "train.data.degradations.ground_truth:Warp",
    "grey": "train.data.degradations.ground_truth:Grey",
    "screen": "train.data.degradations.ground_truth:Screen",
    "facade": "train.data.degradations.ground_truth:Facade",
    "blur": "train.data.degradations.filters:Blur",
    "sharpen": "train.data.degradations.filters:Sharpen",
    "resize": "train.data.degradations.resizing:Resize",
    "downsample": "train.data.degradations.resizing:Downsample",
    "noise": "train.data.degradations.noise:Noise",
    "dither": "train.data.degradations.noise:Dither",
    "jpeg": "train.data.degradations.codecs:Jpeg",
    "webp": "train.data.degradations.codecs:Webp",
}

type Range = tuple[float, float]


class Sample(NamedTuple):
    """8-bit RGB images, on their way through the operations. In training they are square."""

    hr: np.ndarray
    lr: np.ndarray  # It starts as `hr` itself, unless the user supplied one.
    scale: int
    is_fixed: bool = False  # Whether `hr` must stay: in validation, or beside a supplied input.
    crop: Callable[[int], np.ndarray] | None = None  # Another HR crop of a given side, to zoom.

    @property
    def lr_side(self) -> int:
        """What the input's side will be in the end."""
        return len(self.hr) // self.scale

    @property
    def lr_pixel(self) -> float:
        """How many of the input's present pixels make one of its final ones."""
        return len(self.lr) / self.lr_side


@dataclasses.dataclass(frozen=True)
class Operation(Plugin):
    """An operation's settings. It defines `degrade` or, to see more than the input, `apply`."""

    registry: ClassVar = OPERATIONS
    generates: ClassVar = False  # Whether it puts a synthetic image in the photo's place.

    probability: float = 1.0

    def __post_init__(self) -> None:
        require(0 <= self.probability <= 1, "probability must lie between 0 and 1")

    def degrade(self, image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """From HxWx3 `uint8` to levels of the same shape, which are then rounded and clipped."""
        raise NotImplementedError

    def apply(self, sample: Sample, rng: np.random.Generator) -> Sample:
        return sample._replace(lr=as_levels(self.degrade(sample.lr, rng)))


def apply_all(operations: Sequence[Operation], sample: Sample, rng: np.random.Generator) -> Sample:
    for operation in operations:
        if rng.random() < operation.probability:
            sample = operation.apply(sample, rng)
    return sample


def as_levels(values: np.ndarray) -> np.ndarray:
    return values if values.dtype == np.uint8 else np.rint(values).clip(0, 255).astype(np.uint8)


def require_within(name: str, values: Range, low: float, high: float) -> None:
    require(low <= values[0] and values[1] <= high, f"{name} must lie between {low} and {high}")
