"""Changes of the input's size."""

import dataclasses

import numpy as np
from PIL import Image

from fsr_jax.errors import require
from fsr_jax.imaging.resample import resample
from fsr_jax.imaging.resize import make_lr
from train.data.degradations import Operation, Range, Sample, require_within

FILTERS = "bicubic", "bilinear", "box", "lanczos", "nearest", "lcd"


@dataclasses.dataclass(frozen=True)
class Downsample(Operation):
    """To the final size."""

    filters: tuple[str, ...] = ("bicubic",)  # One is drawn; name one twice to favour it.

    def __post_init__(self) -> None:
        super().__post_init__()
        require(
            bool(self.filters) and set(self.filters) <= set(FILTERS),
            f"filters must be among {', '.join(FILTERS)}",
        )

    def apply(self, sample: Sample, rng: np.random.Generator) -> Sample:
        side = self._side(sample, rng)
        size = side, round(side * sample.hr.shape[1] / len(sample.hr))
        return sample._replace(lr=resized(sample.lr, size, rng.choice(self.filters)))

    def _side(self, sample: Sample, rng: np.random.Generator) -> int:
        return sample.lr_side


@dataclasses.dataclass(frozen=True)
class Resize(Downsample):
    """To a size on the way, such as that of an earlier copy."""

    size: Range = (1.0, 2.0)  # As a multiple of the final one.

    def __post_init__(self) -> None:
        super().__post_init__()
        require_within("size", self.size, 0.1, 16)

    def _side(self, sample: Sample, rng: np.random.Generator) -> int:
        return max(round(sample.lr_side * rng.uniform(*self.size)), 1)


def resized(image: np.ndarray, size: tuple[int, int], name: str = "bicubic") -> np.ndarray:
    """By MATLAB's `bicubic`, by one of Pillow's filters, or as an `lcd` draws text."""
    height, width = size
    if image.shape[:2] == size:
        return image
    if name == "bicubic":
        scale = len(image) // height
        is_whole = image.shape[:2] == (scale * height, scale * width)
        return make_lr(image, scale) if is_whole else resample(image, size)
    if name == "lcd":
        # Red lies a third of a pixel to the left of green, and blue a third to the right.
        thirds = Image.fromarray(image).resize((3 * width, height), Image.Resampling.BOX)
        padded = np.pad(np.asarray(thirds, float), ((0, 0), (1, 1), (0, 0)), "edge")
        means = (padded[:, :-2] + padded[:, 1:-1] + padded[:, 2:]) / 3
        return np.rint(means.reshape(height, width, 9)[..., ::4]).astype(np.uint8)
    return np.asarray(
        Image.fromarray(image).resize((width, height), Image.Resampling[name.upper()])
    )
