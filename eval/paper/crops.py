"""The pictures that the paper's results are measured on, and how one method is timed on them."""

import statistics
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import jax
import numpy as np

from eval.sets import find_sets
from fsr_jax.files.pictures import read_rgb8
from fsr_jax.imaging.levels import from_float, to_float
from fsr_jax.imaging.metrics import make_pair, psnr

Pairs = list[tuple[np.ndarray, np.ndarray]]  # Float inputs and 8-bit targets.

_MOST_PICTURES, _LONGEST_SIDE = 20, 512


def read_crops(data: Path, name: str, scale: int) -> Pairs:
    """The middle of evenly spaced pictures of a set. Few sizes mean few compilations."""
    paths = list(find_sets(data, [name])[0].pictures.values())
    pairs = []
    for path in paths[:: -(-len(paths) // _MOST_PICTURES)]:
        picture = read_rgb8(path)
        top, left = (max(side - _LONGEST_SIDE, 0) // 2 for side in picture.shape[:2])
        crop = picture[top : top + _LONGEST_SIDE, left : left + _LONGEST_SIDE]
        small, target = make_pair(crop, scale)
        pairs.append((to_float(small), target))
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
        psnr(from_float(np.asarray(result), np.uint8), target, scale)
        for result, (_, target) in zip(results, pairs, strict=True)
    )
