"""Random patches of training pictures. Each draw is a pure function of its generator."""

from collections.abc import Sequence

import numpy as np

Pictures = Sequence[np.ndarray]  # Each is HxWx3 uint8.

_SQUARE, _FLOOR = 16, 50.0  # In pixels, and in squared levels a pixel.


def central_patch(picture: np.ndarray, size: int) -> np.ndarray:
    picture = _at_least(picture, size)
    top, left = ((side - size) // 2 for side in picture.shape[:2])
    return picture[top : top + size, left : left + size]


def reorient(patch: np.ndarray, isometry: int) -> np.ndarray:
    """One of the eight turns and mirror images of a square patch."""
    return np.rot90(patch[::-1] if isometry >= 4 else patch, isometry)


def random_patch(pictures: Pictures, size: int, rng: np.random.Generator) -> np.ndarray:
    picture = _at_least(pictures[int(rng.integers(len(pictures)))], size)
    top, left = (rng.integers(side - size + 1) for side in picture.shape[:2])
    return reorient(picture[top : top + size, left : left + size], int(rng.integers(8)))


def straightest_patch(
    pictures: Pictures, size: int, candidates: int, rng: np.random.Generator
) -> np.ndarray:
    """Of some random patches, the one richest in straight edges, where collages help most."""
    return max((random_patch(pictures, size, rng) for _ in range(candidates)), key=_straightness)


def _straightness(patch: np.ndarray) -> float:
    """The share of gradient energy that keeps one direction within small squares."""
    down, across = np.gradient(patch[..., 1].astype(np.float32))
    # At twice its angle, a gradient agrees with its opposite.
    doubled: np.ndarray = np.square(across + 1j * down)
    count = len(patch) // _SQUARE
    squares = doubled[: count * _SQUARE, : count * _SQUARE].reshape(count, _SQUARE, count, _SQUARE)
    # The floor keeps a blank sky with one wire from winning.
    return float(np.abs(squares.sum(axis=(1, 3))).sum() / (np.abs(doubled) + _FLOOR).sum())


def _at_least(picture: np.ndarray, size: int) -> np.ndarray:
    """Mirrors a small picture outwards, as the resize does at borders."""
    missing = [(0, max(size - side, 0)) for side in picture.shape[:2]]
    return np.pad(picture, [*missing, (0, 0)], "symmetric") if np.any(missing) else picture
