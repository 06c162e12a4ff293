"""How much noise, fine detail and blocking an image holds."""

import numpy as np

from fsr_jax.imaging.alpha import has_alpha
from fsr_jax.imaging.levels import to_float

MOST_NOISE = 50  # That any method removes. All noise is in 8-bit levels.

_SIDE = 5
_MOST_PATCHES = 50_000
_FEWEST_PATCHES, _FLATTEST_FRACTION = 100, 0.03
_MEDIAN_ENERGY = 15.34  # Of the 16 values that are left over, for noise of one level.
_BLOCK, _STANDS_OUT, _MOST_SIDE = 8, 1.25, 1024


def noise_level(pixels: np.ndarray) -> float:
    """The noise's standard deviation, out of 255.

    A patch's row and column means say how flat it is. White noise in what they leave over is
    independent of them, so the flattest patches show all of the noise and little of the image.
    """
    pixels = np.atleast_3d(pixels)
    if min(pixels.shape[:2]) < _SIDE:
        return 0.0
    colour = pixels[..., :-1] if has_alpha(pixels) else pixels
    blocks = np.lib.stride_tricks.sliding_window_view(colour, (_SIDE, _SIDE), axis=(0, 1))
    step = int(np.sqrt(blocks[..., 0, 0].size / _MOST_PATCHES)) + 1
    patches = 255 * to_float(blocks[::step, ::step].reshape(-1, _SIDE, _SIDE)).astype(np.float64)
    # Burnt-out areas and blank frames have lost their noise.
    patches = patches[(patches.std(axis=(1, 2)) > 0) & (np.abs(patches - 127.5) < 127).all((1, 2))]
    if len(patches) < _FEWEST_PATCHES:
        return 0.0
    rows, columns = patches.mean(axis=2, keepdims=True), patches.mean(axis=1, keepdims=True)
    order = np.argsort(rows.var(axis=(1, 2)) + columns.var(axis=(1, 2)))
    flattest = order[: max(round(_FLATTEST_FRACTION * len(order)), _FEWEST_PATCHES)]
    rest = (patches - rows - columns + rows.mean(axis=1, keepdims=True))[flattest]
    return float(np.sqrt(np.median((rest**2).sum(axis=(1, 2))) / _MEDIAN_ENERGY))


def detail(values: np.ndarray) -> float:
    """The RMS of a pixel minus the mean of its four neighbours, in levels. They are in 0 to 1."""
    middle = values[1:-1, 1:-1]
    around = values[:-2, 1:-1] + values[2:, 1:-1] + values[1:-1, :-2] + values[1:-1, 2:]
    return 255 * float(np.sqrt(np.square(middle - around / 4).sum() / max(middle.size, 1)))


def has_blocks(pixels: np.ndarray) -> bool:
    """Whether one in eight of the steps between lines stands out, both ways, as after a JPEG."""
    plane = to_float(np.atleast_3d(pixels)[:_MOST_SIDE, :_MOST_SIDE]).mean(axis=-1)

    def has_period(lines: np.ndarray) -> bool:
        # A third difference is largest across a step, and leaves little of a blurred image.
        steps = np.abs(np.diff(lines, 3, axis=0)).mean(axis=1)
        typical = np.median(steps[: len(steps) // _BLOCK * _BLOCK].reshape(-1, _BLOCK), axis=0)
        return bool(typical.max() > _STANDS_OUT * np.median(typical))

    return min(plane.shape) > 5 * _BLOCK and has_period(plane) and has_period(plane.T)
