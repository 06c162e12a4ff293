"""The crops that stand for a whole image, before the judge and an adapter."""

import itertools
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from jaxtyping import ArrayLike

from fsr_jax.imaging.levels import to_float
from fsr_jax.imaging.noise import detail
from fsr_jax.inference.dispatch import core_count

SIDE = 64
_STEP, _MOST = 48, 4  # Their least spacing, and their number along an axis.
_LEAST_SIDE, _LEAST_DETAIL = 24, 0.25


class Crops(NamedTuple):
    images: list[np.ndarray]  # RGB floats.
    details: list[float]

    def mean_of(self, function: Callable[[np.ndarray], ArrayLike]) -> np.ndarray:
        """Weighted by detail, where a choice matters most. So bokeh does not count as blur."""
        first = np.asarray(function(self.images[0]))  # Alone, as it may have to compile.
        with ThreadPoolExecutor(core_count()) as pool:
            others = list(pool.map(lambda crop: np.asarray(function(crop)), self.images[1:]))
        return np.average([first, *others], axis=0, weights=self.details)


def spread_crops(colours: np.ndarray) -> Crops | None:
    """Of a grey or RGB image. None if it is too small or too flat to judge by."""

    def starts(side: int) -> np.ndarray:
        count = np.clip(round(side / _STEP), 1, _MOST)
        middles = (np.arange(count) + 0.5) * side / count
        return np.clip(middles - SIDE / 2, 0, max(side - SIDE, 0)).astype(int)

    crops = []
    for top, left in itertools.product(*map(starts, colours.shape[:2])):
        crop = to_float(np.atleast_3d(colours)[top : top + SIDE, left : left + SIDE])
        crop = np.pad(crop, [(0, SIDE - side) for side in crop.shape[:2]] + [(0, 0)], "symmetric")
        crops.append(np.broadcast_to(crop, (SIDE, SIDE, 3)))
    details = [detail(crop) for crop in crops]
    is_enough = min(colours.shape[:2]) >= _LEAST_SIDE and max(details) >= _LEAST_DETAIL
    return Crops(crops, details) if is_enough else None
