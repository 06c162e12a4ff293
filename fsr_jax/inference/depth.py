"""Upscales whole depth frames, in any unit and number type, and with holes."""

import numbers

import numpy as np

from fsr_jax.errors import require
from fsr_jax.imaging.depth_frames import as_planes, has_reading, natural_unit
from fsr_jax.imaging.montage import side_by_side
from fsr_jax.imaging.resample import resample
from fsr_jax.inference.channels import check_tile
from fsr_jax.inference.models import model_for
from fsr_jax.inference.tiling import Track, upscale_in_tiles
from fsr_jax.inference.values import avoiding
from fsr_jax.io.weights import WeightsPath
from fsr_jax.methods.registry import methods_taking
from fsr_jax.methods.upscaler import Upscaler

_COLOURS = np.array([(50, 30, 130), (30, 130, 240), (40, 220, 160), (240, 220, 50), (210, 40, 30)])


def load_depth(scale: float, weights: WeightsPath = None, recovery: bool = True) -> Upscaler:
    require(
        isinstance(scale, numbers.Real) and scale % 1 == 0,
        f"depth is upscaled by a whole number, not {scale!r}",
    )
    model = model_for(weights, list(methods_taking("depth")), int(scale))
    return model.build(recovery=recovery)


def apply_to_frame(
    upscaler: Upscaler,
    pixels: np.ndarray,
    fill_holes: bool = False,
    tile: int | None = None,
    track: Track = iter,
) -> np.ndarray:
    check_tile(tile)
    frame = as_frame(pixels)
    valid = has_reading(frame)
    planes = as_planes(frame.astype(np.float64), valid)
    unit, level = natural_unit(planes), np.median(planes.rough)
    scaled = (planes.rough - level) / unit, planes.deviation / unit, planes.missing
    rough, *others = (plane.astype(np.float32) for plane in scaled)
    sr = upscale_in_tiles(upscaler, rough, tile, track, others)
    # Within the readings' range, a result fits their type.
    depths = (level + unit * sr.astype(np.float64)).clip(frame[valid].min(), frame[valid].max())
    result = (depths if frame.dtype.kind == "f" else np.rint(depths)).astype(frame.dtype)
    result = avoiding(result, 0)  # Signed readings can lie on both sides of it.
    if not fill_holes:
        blocks = frame.repeat(upscaler.scale, 0).repeat(upscaler.scale, 1)
        result = np.where(has_reading(blocks), result, blocks)
    return result.reshape(result.shape + (1,) * (pixels.ndim - 2))


def as_frame(pixels: np.ndarray) -> np.ndarray:
    """HxW, from that or from equal channels, as some programs save grey."""
    require(
        pixels.size > 0 and pixels.ndim >= 2 and pixels.shape[2:] in ((), (1,), (2,), (3,), (4,)),
        f"expected an HxW depth frame, not shape {pixels.shape}",
    )
    require(pixels.dtype.kind in "uif", f"expected depths as numbers, not {pixels.dtype}")
    layers = np.atleast_3d(pixels)
    frame = layers[..., 0]
    if layers.shape[-1] > 2:
        require(
            all(np.array_equal(frame, layers[..., c], equal_nan=True) for c in (1, 2)),
            "it is a colour image, and a depth frame has one channel",
        )
    if layers.shape[-1] % 2 == 0:
        frame = np.where(layers[..., -1] == 0, 0, frame)  # Transparent pixels are holes.
    require(bool(has_reading(frame).any()), "the frame has no readings: all is zero or NaN")
    return frame


def draw_beside_bicubic(lr: np.ndarray, result: np.ndarray) -> np.ndarray:
    """Both upscalings as colour maps, from blue for low values to red; holes are black."""
    frame, ours = as_frame(lr), as_frame(result)
    low, high = np.percentile(frame[has_reading(frame)], [2, 98])
    plain = resample(np.where(has_reading(frame), frame, 0).astype(np.float32), ours.shape[:2])
    holes = ~has_reading(frame).repeat(len(ours) // len(frame), 0).repeat(
        len(ours) // len(frame), 1
    )

    def coloured(depths: np.ndarray) -> np.ndarray:
        place = np.nan_to_num((depths - low) / ((high - low) or 1))
        stops = np.linspace(0, 1, len(_COLOURS))
        colours = np.dstack([np.interp(place, stops, channel) for channel in _COLOURS.T])
        return (colours * has_reading(depths)[..., None]).astype(np.uint8)

    return side_by_side([("bicubic", coloured(plain * ~holes)), ("fsr --depth", coloured(ours))])
