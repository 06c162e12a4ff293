"""The images that the paper's results are measured on, and how one method is timed on them."""

import statistics
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import jax
import numpy as np

from eval.scoring.datasets import find_sets
from fsr_jax.imaging.levels import from_float, to_float
from fsr_jax.imaging.metrics import make_pair, psnr
from fsr_jax.io.reading import read_rgb8

type Pairs = list[tuple[np.ndarray, np.ndarray]]  # Float LR inputs and 8-bit HR images.

_MOST_IMAGES, _LONGEST_SIDE = 20, 512


def read_crops(data: Path, name: str, scale: int) -> Pairs:
    """The middle of evenly spaced images of a set. Few sizes mean few compilations."""
    paths = list(find_sets(data, [name])[0].images.values())
    pairs = []
    for path in paths[:: -(-len(paths) // _MOST_IMAGES)]:
        image = read_rgb8(path)
        top, left = (max(side - _LONGEST_SIDE, 0) // 2 for side in image.shape[:2])
        crop = image[top : top + _LONGEST_SIDE, left : left + _LONGEST_SIDE]
        lr, hr = make_pair(crop, scale)
        pairs.append((to_float(lr), hr))
    return pairs


def timed(function: Callable[..., object], inputs: Sequence[np.ndarray]) -> tuple[list, float]:
    """The result for each input, and the mean seconds that one takes once compiled."""
    for example in {each.shape: each for each in inputs}.values():
        jax.block_until_ready(function(example))
    start = time.perf_counter()
    results = [jax.device_get(function(each)) for each in inputs]
    return results, (time.perf_counter() - start) / len(inputs)


def mean_psnr(results: Sequence[jax.typing.ArrayLike], pairs: Pairs, scale: int) -> float:
    return statistics.fmean(
        psnr(from_float(np.asarray(result), np.uint8), hr, scale)
        for result, (_, hr) in zip(results, pairs, strict=True)
    )
