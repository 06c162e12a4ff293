"""Numbers that are not colours in 0 to 1: other units, highlights, and pixels with no data."""

from collections.abc import Callable

import numpy as np

from fsr_jax.errors import require
from fsr_jax.imaging.depth_frames import fill_from_nearest
from fsr_jax.imaging.resample import resample

type Upscale = Callable[[np.ndarray], np.ndarray]

_NO_DATA_BEYOND = 1e36  # Programs mark a missing value with about the largest float.
_USUAL_SPANS = 0.25, 1.25  # Of the bulk of an image that needs no other unit.
_HEADROOM = 0.25  # Beyond the bulk, as a fraction of its span, that the networks are shown.
_MOST_SAMPLES = 10**6


def with_gaps(upscale: Upscale, pixels: np.ndarray, no_data: float | None) -> np.ndarray:
    """Pixels with no data keep their mark, and pull no neighbour."""
    if pixels.dtype.kind != "f" and no_data is None:
        return upscale(pixels)
    missing = pixels == no_data
    if pixels.dtype.kind == "f":
        require(not np.isinf(pixels).any(), "the image holds infinity")
        missing |= ~(np.abs(pixels) < np.float64(_NO_DATA_BEYOND))
        require(not missing.all(), "the image has no data: all is NaN or marked as missing")
    sr = upscale(_filled(pixels, missing) if missing.any() else pixels)
    if no_data is not None:
        sr = avoiding(sr, no_data)
    if not missing.any():
        return sr
    nearest = np.ix_(
        *(
            (2 * np.arange(new) + 1) * old // (2 * new)
            for old, new in zip(pixels.shape[:2], sr.shape, strict=False)
        )
    )
    return np.where(missing[nearest], pixels[nearest], sr)


def avoiding(values: np.ndarray, mark: float) -> np.ndarray:
    """With any value that came out as the mark of no data moved to the next one."""
    if values.dtype.kind == "f":
        beside = np.nextafter(values.dtype.type(mark), values.dtype.type(not mark))
    else:
        beside = mark - 1 if mark == np.iinfo(values.dtype).max else mark + 1
    is_mark = values == mark
    return np.where(is_mark, values.dtype.type(beside), values) if is_mark.any() else values


def as_floats(upscale: Upscale, pixels: np.ndarray) -> np.ndarray:
    """For the integers that only measurements are stored in: signed ones, and wide ones."""
    if pixels.dtype.kind == "f" or pixels.dtype in (np.uint8, np.uint16):
        return upscale(pixels)
    limits = np.iinfo(pixels.dtype)
    return np.rint(upscale(pixels.astype(float))).clip(limits.min, limits.max).astype(pixels.dtype)


def in_usual_range(upscale: Upscale, pixels: np.ndarray) -> np.ndarray:
    """Floats are brought to the contrast that the networks know, and back.

    What lies far outside the bulk is interpolated linearly instead, so a highlight cannot ring.
    """
    if pixels.dtype.kind != "f":
        return upscale(pixels)
    level, unit = usual_range(pixels)
    values = pixels if (level, unit) == (0, 1) else (pixels.astype(float) - level) / unit
    shown = values.clip(-_HEADROOM, _USUAL_SPANS[1] + _HEADROOM)
    sr = upscale(shown.astype(np.float32, copy=False))
    if (excess := values - shown).any():
        sr = sr + resample(excess.astype(np.float32), sr.shape[:2], linear=True)
    limit = np.finfo(pixels.dtype).max
    sr = sr if (level, unit) == (0, 1) else level + unit * sr.astype(float)
    return sr.clip(-limit, limit).astype(pixels.dtype, copy=False)


def as_colours(pixels: np.ndarray, like: np.ndarray, stretch: bool = False) -> np.ndarray:
    """To look at, or to measure in: if `like` has another unit, its range becomes 0 to 1.

    With `stretch`, so does a faint range within 0 to 1, as it does for the networks.
    """
    if like.dtype in (np.uint8, np.uint16):
        return pixels
    if not (is_data := np.abs(like) < np.float64(_NO_DATA_BEYOND)).any():
        return np.zeros(pixels.shape)
    values = like[is_data][None]
    level, unit = usual_range(values) if stretch or np.abs(values).max() > 1 else (0, 1)
    return np.nan_to_num(((pixels.astype(float) - level) / unit).clip(0, 1))


def usual_range(pixels: np.ndarray) -> tuple[float, float]:
    """The level and unit that put the bulk of the values in 0 to 1; or 0 and 1, if they are."""
    step = int(np.sqrt(pixels.size / _MOST_SAMPLES)) + 1
    low, high = np.percentile(pixels[::step, ::step].astype(float), [1, 99]).tolist()
    if low == high:  # Thin lines on a blank ground.
        low, high = float(pixels.min()), float(pixels.max())
    is_near = low >= -_HEADROOM and high <= _USUAL_SPANS[1]
    if is_near and (high - low >= _USUAL_SPANS[0] or high == low):
        return 0, 1
    return low, high - low or 1


def _filled(pixels: np.ndarray, missing: np.ndarray) -> np.ndarray:
    planes = zip(*(np.moveaxis(np.atleast_3d(x), -1, 0) for x in (pixels, missing)), strict=True)
    filled = [np.zeros_like(x) if gaps.all() else fill_from_nearest(x, ~gaps) for x, gaps in planes]
    return np.dstack(filled).reshape(pixels.shape)
