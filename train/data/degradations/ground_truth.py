"""Operations that change the HR image, and start its input afresh. They come first in a list."""

import dataclasses
import math
from collections.abc import Callable
from typing import ClassVar

import numpy as np
from PIL import Image

from fsr_jax.imaging.resize import KERNEL_RADIUS
from train.data import synthetic
from train.data.degradations import Operation, Range, Sample, require_within


@dataclasses.dataclass(frozen=True)
class _NewHr(Operation):
    def apply(self, sample: Sample, rng: np.random.Generator) -> Sample:
        if sample.is_fixed:
            return sample
        hr = self._hr(sample, rng)
        return sample._replace(hr=hr, lr=hr)

    def _hr(self, sample: Sample, rng: np.random.Generator) -> np.ndarray:
        raise NotImplementedError


@dataclasses.dataclass(frozen=True)
class Zoom(_NewHr):
    """Makes more of a small set, and shows the softer images that most cameras give."""

    factor: Range = (0.75, 1.5)

    def __post_init__(self) -> None:
        super().__post_init__()
        require_within("factor", self.factor, 0.1, 10)

    def _hr(self, sample: Sample, rng: np.random.Generator) -> np.ndarray:
        return self.zoomed(sample.crop, len(sample.hr), rng) if sample.crop else sample.hr

    def zoomed(
        self, crop: Callable[[int], np.ndarray], side: int, rng: np.random.Generator
    ) -> np.ndarray:
        shown = crop(max(round(side / np.exp(rng.uniform(*np.log(self.factor)))), 1))
        return np.asarray(Image.fromarray(shown).resize((side, side), Image.Resampling.LANCZOS))


@dataclasses.dataclass(frozen=True)
class Warp(_NewHr):
    """Lines at new angles and spacings alias anew, so a long run cannot learn them by heart."""

    factor: Range = (0.8, 1.3)  # Drawn for each axis by itself.
    degrees: float = 12  # The most that it turns, either way.

    def __post_init__(self) -> None:
        super().__post_init__()
        require_within("factor", self.factor, 0.1, 10)
        require_within("degrees", (self.degrees, self.degrees), 0, 45)

    def _hr(self, sample: Sample, rng: np.random.Generator) -> np.ndarray:
        if not sample.crop:
            return sample.hr
        side, angle = len(sample.hr), np.radians(rng.uniform(-self.degrees, self.degrees))
        # Enough that no empty corner is turned into view.
        margin = math.ceil(side * (np.cos(angle) + abs(np.sin(angle)) - 1) / 2) + KERNEL_RADIUS
        whole = side + 2 * margin
        shown = np.ceil(whole / np.exp(rng.uniform(*np.log(self.factor), size=2))).astype(int)
        image = Image.fromarray(sample.crop(shown.max())[: shown[0], : shown[1]])
        stretched = image.resize((whole, whole), Image.Resampling.LANCZOS)
        turned = stretched.rotate(np.degrees(angle), Image.Resampling.BICUBIC)
        return np.asarray(turned)[margin:-margin, margin:-margin]


@dataclasses.dataclass(frozen=True)
class Grey(_NewHr):
    def _hr(self, sample: Sample, rng: np.random.Generator) -> np.ndarray:
        return np.asarray(Image.fromarray(sample.hr).convert("L").convert("RGB"))


@dataclasses.dataclass(frozen=True)
class Screen(_NewHr):
    generates: ClassVar = True

    def _hr(self, sample: Sample, rng: np.random.Generator) -> np.ndarray:
        return synthetic.screen(sample.lr_side, sample.scale, rng)


@dataclasses.dataclass(frozen=True)
class Facade(_NewHr):
    generates: ClassVar = True

    def _hr(self, sample: Sample, rng: np.random.Generator) -> np.ndarray:
        return synthetic.facade(sample.hr, rng)
