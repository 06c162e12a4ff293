"""Patches of a target and, where one was supplied, of its input. `side` counts input pixels."""

import numpy as np

Patch = tuple[np.ndarray | None, np.ndarray]

_SQUARE, _FLOOR = 16, 50.0  # In pixels, and in squared levels a pixel.


def central_patch(small: np.ndarray | None, target: np.ndarray, side: int, scale: int) -> Patch:
    return _patch(small, target, side, scale, np.array([0.5, 0.5]), isometry=0)


def random_patch(
    small: np.ndarray | None, target: np.ndarray, side: int, scale: int, rng: np.random.Generator
) -> Patch:
    return _patch(small, target, side, scale, rng.random(2), int(rng.integers(8)))


def reorient(patch: np.ndarray, isometry: int) -> np.ndarray:
    """One of the eight turns and mirror images of a picture."""
    return np.rot90(patch[::-1] if isometry >= 4 else patch, isometry)


def straightness(patch: np.ndarray) -> float:
    """The share of gradient energy that keeps one direction within small squares."""
    down, across = np.gradient(patch[..., 1].astype(np.float32))
    # At twice its angle, a gradient agrees with its opposite.
    doubled: np.ndarray = np.square(across + 1j * down)
    count = len(patch) // _SQUARE
    squares = doubled[: count * _SQUARE, : count * _SQUARE].reshape(count, _SQUARE, count, _SQUARE)
    # The floor keeps a blank sky with one wire from winning.
    return float(np.abs(squares.sum(axis=(1, 3))).sum() / (np.abs(doubled) + _FLOOR).sum())


def _patch(
    small: np.ndarray | None,
    target: np.ndarray,
    side: int,
    scale: int,
    place: np.ndarray,
    isometry: int,
) -> Patch:
    """`place` runs from 0 to below 1, down and across."""
    room = np.maximum(np.array(target.shape[:2]) - side * scale, 0)
    step = 1 if small is None else scale  # A supplied input fixes the phase.
    corner = (place * (room // step + 1)).astype(int) * step

    def cut(picture: np.ndarray, corner: np.ndarray, size: int) -> np.ndarray:
        patch = picture[corner[0] :, corner[1] :][:size, :size]
        # A small picture is mirrored outwards, as the resize does at borders.
        missing = [(0, size - length) for length in patch.shape[:2]]
        return reorient(np.pad(patch, [*missing, (0, 0)], "symmetric"), isometry)

    large = cut(target, corner, side * scale)
    return None if small is None else cut(small, corner // scale, side), large
