"""Training pairs: crops of the images, with inputs made as the config's degradations say."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from fsr_jax.imaging.resize import downsample_8bit
from train.data.degradations import Operation, Sample, apply_all
from train.data.degradations.ground_truth import Zoom
from train.data.degradations.resizing import resized
from train.data.patches import central_crop, patch_at, random_crop, random_place, straightness

_FAR_ZOOM = Zoom(factor=(0.55, 0.72))


class Pair(NamedTuple):
    """8-bit RGB. A whole image has an LR input only if the user supplied one.

    Another tool's result rides along as three more channels of `hr`. A depth map is one channel
    of floats.
    """

    lr: np.ndarray | None
    hr: np.ndarray


type Images = Sequence[Pair]
type Pick = Callable[[np.random.Generator], Pair]  # Draws one of the training images.


class Tile(NamedTuple):
    """A crop as the devices hold it."""

    lr: np.ndarray
    hr: np.ndarray
    # Then `lr` is blank, and each patch is downsampled by itself: that shows every sub-pixel phase.
    is_bicubic: np.ndarray


class Pairs(NamedTuple):
    """How to draw pairs."""

    side: int  # In LR pixels.
    scale: int
    operations: Sequence[Operation] = ()
    candidates: int = 1  # A crop is the richest in straight edges, where collages help, of these.
    far: float = 0.0  # The probability of zooming out further than any operation does.

    def tile(self, pick: Pick, rng: np.random.Generator) -> Tile:
        sample = self._sample(pick, rng)
        is_bicubic = sample.lr is sample.hr
        lr = np.zeros((self.side, self.side, 3), np.uint8) if is_bicubic else _final_lr(sample)
        return Tile(lr, sample.hr, np.array(is_bicubic))

    def pair(self, pick: Pick, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        sample = self._sample(pick, rng)
        return _final_lr(sample), sample.hr

    def for_validation(self, images: Images) -> list[tuple[np.ndarray, np.ndarray]]:
        """The middle of each image: one size, so one compilation."""
        pairs, rng = [], np.random.default_rng(0)
        for lr, hr in (central_crop(*image, self.side, self.scale) for image in images):
            sample = Sample(hr, hr if lr is None else lr, self.scale, is_fixed=True)
            pairs.append((_final_lr(apply_all(self.operations, sample, rng)), hr))
        return pairs

    def _sample(self, pick: Pick, rng: np.random.Generator) -> Sample:
        image = pick(rng)
        if image.lr is not None:
            lr, hr = random_crop(*image, self.side, self.scale, rng)
            assert lr is not None
            return apply_all(self.operations, Sample(hr, lr, self.scale, is_fixed=True), rng)

        def crop(side: int) -> np.ndarray:
            images = image, *(pick(rng) for _ in range(self.candidates - 1))
            crops = [random_crop(None, each.hr, side, 1, rng)[1] for each in images]
            return max(crops, key=straightness) if crops[1:] else crops[0]

        side, is_far = self.side * self.scale, rng.random() < self.far
        hr = _FAR_ZOOM.zoomed(crop, side, rng) if is_far else crop(side)
        return apply_all(
            self.operations, Sample(hr, hr, self.scale, crop=None if is_far else crop), rng
        )


def patch_of_tile(tile: Tile, key: Array, size: int) -> tuple[Array, Array]:
    """On a device: LR and HR levels, at a random place."""
    scale = len(tile.hr) // len(tile.lr)
    corner, orientation = random_place(key, len(tile.hr) - size * scale)
    corner = jnp.where(tile.is_bicubic, corner, corner // scale * scale)
    # Mirroring would hide which way a filter such as `nearest` leans. The host has turned the crop.
    orientation = jnp.where(tile.is_bicubic, orientation, 0)
    lr = patch_at(jnp.asarray(tile.lr), corner // scale, size, orientation)
    hr = patch_at(jnp.asarray(tile.hr), corner, size * scale, orientation)
    return pair_of_tile(tile._replace(lr=lr, hr=hr))  # type: ignore[arg-type]


def pair_of_tile(tile: Tile) -> tuple[Array, Array]:
    """On a device: LR and HR levels."""
    hr = jnp.asarray(tile.hr)
    bicubic = downsample_8bit(hr.astype(jnp.float32), len(hr) // len(tile.lr))
    return jnp.where(tile.is_bicubic, bicubic.astype(jnp.uint8), tile.lr), hr


def _final_lr(sample: Sample) -> np.ndarray:
    return resized(sample.lr, (sample.lr_side, sample.lr_side))
