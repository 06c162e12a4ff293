"""Square crops of whole images on the host, and patches of those crops on the devices."""

from typing import Any

import jax
import numpy as np
from jaxtyping import Array

from fsr_jax.imaging.orientations import ORIENTATIONS, orient, orient_square

type Crop = tuple[np.ndarray | None, np.ndarray]  # LR, if it was supplied, and HR.

_SQUARE, _FLOOR = 16, 50.0  # In pixels, and in squared levels a pixel.


def central_crop(lr: np.ndarray | None, hr: np.ndarray, side: int, scale: int) -> Crop:
    """`side` counts LR pixels."""
    return _crop(lr, hr, side, scale, np.array([0.5, 0.5]), orientation=0)


def random_crop(
    lr: np.ndarray | None, hr: np.ndarray, side: int, scale: int, rng: np.random.Generator
) -> Crop:
    return _crop(lr, hr, side, scale, rng.random(2), int(rng.integers(len(ORIENTATIONS))))


def straightness(crop: np.ndarray) -> float:
    """The fraction of gradient energy that keeps one direction within small squares."""
    down, across = np.gradient(crop[..., 1].astype(np.float32))
    # At twice its angle, a gradient agrees with its opposite.
    doubled: np.ndarray = np.square(across + 1j * down)
    count = len(crop) // _SQUARE
    squares = doubled[: count * _SQUARE, : count * _SQUARE].reshape(count, _SQUARE, count, _SQUARE)
    # The floor keeps a blank sky with one wire from winning.
    return float(np.abs(squares.sum(axis=(1, 3))).sum() / (np.abs(doubled) + _FLOOR).sum())


def random_patch(example: Any, key: Array, size: int) -> Any:
    """The same patch, in the same orientation, of each square image in a tree.

    The first image has the LR size, and the others a whole multiple of it.
    """
    side = len(jax.tree.leaves(example)[0])
    corner, orientation = random_place(key, side - size)

    def patch(image: Array) -> Array:
        pixel = len(image) // side
        return patch_at(image, corner * pixel, size * pixel, orientation)

    return jax.tree.map(patch, example)


def random_place(key: Array, room: int) -> tuple[Array, Array]:
    """A corner of at most `room` down and across, and an orientation."""
    drawn = jax.random.randint(key, (3,), 0, np.array([room + 1, room + 1, len(ORIENTATIONS)]))
    return drawn[:2], drawn[2]


def patch_at(image: Array, corner: Array, size: int, orientation: Array) -> Array:
    patch = jax.lax.dynamic_slice(image, (*corner, 0), (size, size, image.shape[-1]))
    return orient_square(patch, orientation)


def _crop(
    lr: np.ndarray | None,
    hr: np.ndarray,
    side: int,
    scale: int,
    place: np.ndarray,
    orientation: int,
) -> Crop:
    """`place` runs from 0 to below 1, down and across."""
    room = np.maximum(np.array(hr.shape[:2]) - side * scale, 0)
    step = 1 if lr is None else scale  # A supplied input fixes the phase.
    corner = (place * (room // step + 1)).astype(int) * step

    def crop(image: np.ndarray, corner: np.ndarray, size: int) -> np.ndarray:
        part = image[corner[0] :, corner[1] :][:size, :size]
        if part.shape[:2] != (size, size):  # A small image is mirrored outwards.
            part = np.pad(part, [(0, size - n) for n in part.shape[:2]] + [(0, 0)], "symmetric")
        return orient(part, orientation)

    return None if lr is None else crop(lr, corner // scale, side), crop(hr, corner, side * scale)
