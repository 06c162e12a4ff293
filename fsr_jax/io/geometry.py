"""Metadata that counts pixels, made right for an image's new size."""

import dataclasses
import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from fsr_jax.io.image_file import ImageFile, Metadata

_PIXEL_SCALE, _TIE_POINTS, _TRANSFORMATION, _KEYS, _RPC = 33550, 33922, 34264, 34735, 50844
NO_DATA = 42113
# GeoTIFF's and GDAL's tags, and the type of each.
GEO_TAGS = {
    **dict.fromkeys((_PIXEL_SCALE, _TIE_POINTS, _TRANSFORMATION, 34736, _RPC), "d"),
    **dict.fromkeys((34737, 42112, NO_DATA), "s"),
    _KEYS: "H",
}
_PIXEL_IS_POINT = [1025, 0, 1, 2]

type Zoom = tuple[float, float]  # Across and down.

_XMP_COUNTS = (
    r"tiff:ImageWidth|exif:PixelXDimension|GPano:\w*(?:Width|Left)Pixels",
    r"tiff:ImageLength|exif:PixelYDimension|GPano:\w*(?:Height|Top)Pixels",
)
# In OME, regions count pixels in many ways, and a UUID names the file that holds the old planes.
_OME_REGIONS = r"<(?:\w+:)?ROIRef\b[^>]*/>|<((?:\w+:)?ROI)\b.*?</\1>"
_OME_FILES = r"<((?:\w+:)?UUID)\b([^>]*)>.*?</\1>"


def resized_metadata(file: ImageFile, size: tuple[int, ...]) -> Metadata:
    """For `file`'s image, upright and at `size`. It prints as large, and covers the same ground."""
    old, zoom = file.metadata, (size[1] / file.size[1], size[0] / file.size[0])
    across, down = (old.resolution or (0, 0))[:: -1 if file.is_transposed else 1]
    description, unread = _description(old.description, zoom)
    return dataclasses.replace(
        old,
        resolution=(across * zoom[0], down * zoom[1]) if old.resolution else None,
        xmp=_xmp(old.xmp.decode("latin-1"), zoom, file.is_transposed).encode("latin-1"),
        geo_tags=_geo_tags(old.geo_tags, np.array(zoom)),
        description=description,
        unread=(*old.unread, *unread),
    )


def _xmp(xmp: str, zoom: Zoom, is_transposed: bool) -> str:
    if is_transposed:
        for pair in (
            ("tiff:ImageWidth", "tiff:ImageLength"),
            ("PixelXDimension", "PixelYDimension"),
        ):
            swapped = dict(zip(pair, pair[::-1], strict=True))
            xmp = re.sub("|".join(pair), lambda name, to=swapped: to[name[0]], xmp)  # type: ignore[misc]
    xmp = _changed(xmp, "tiff:Orientation", lambda _: 1)
    for names, axis, factor in zip(_XMP_COUNTS, "XY", zoom, strict=True):
        xmp = _scaled(xmp, f"{names}|tiff:{axis}Resolution", factor, is_whole=True)
    return xmp


def _description(text: str, zoom: Zoom) -> tuple[str, list[str]]:
    """ImageJ's or OME's, and the names of what had to be left out of it."""
    if len({attributes for _, attributes in re.findall(_OME_FILES, text, re.DOTALL)}) > 1:
        return "", ["the OME metadata, which spans several files"]
    text, regions = re.subn(_OME_REGIONS, "", re.sub(_OME_FILES, "", text, flags=re.S), flags=re.S)
    for axis, factor in zip("XY", zoom, strict=True):
        text = _scaled(text, f"Size{axis}", factor, is_whole=True)
        text = _scaled(text, f"PhysicalSize{axis}", 1 / factor)
        text = _scaled(text, f"{axis.lower()}origin", factor)
    return text, ["the OME regions"] * bool(regions)


def _scaled(text: str, names: str, factor: float, is_whole: bool = False) -> str:
    return _changed(text, names, lambda old: round(old * factor) if is_whole else old * factor)


def _changed(text: str, names: str, change: Callable[[float], float]) -> str:
    """Each number under one of `names`: in an XML attribute or element, or in `key=value`."""
    pattern = rf"""(\b(?:{names})\s*(?:=\s*["']?|>\s*))(-?\d+(?:\.\d*)?(?:[eE][-+]?\d\d?)?)"""
    return re.sub(pattern, lambda found: f"{found[1]}{change(float(found[2]))}", text)


def _geo_tags(old: Mapping[int, Any], zoom: np.ndarray) -> dict[int, Any]:
    new = {code: np.array(x, float) if GEO_TAGS[code] == "d" else x for code, x in old.items()}
    # Coordinates count from a pixel's corner or, if a pixel is a point, from its middle.
    middle = (zoom - 1) / 2
    is_point = _PIXEL_IS_POINT in np.reshape(old.get(_KEYS, ()), (-1, 4)).tolist()
    shift = middle * is_point
    if _PIXEL_SCALE in new:
        new[_PIXEL_SCALE][:2] /= zoom
    if _TIE_POINTS in new:
        pixels = new[_TIE_POINTS].reshape(-1, 6)[:, :2]
        pixels[:] = pixels * zoom + shift
    if _TRANSFORMATION in new:
        to_old = np.diag([*1 / zoom, 1, 1])
        to_old[:2, 3] = -shift / zoom
        new[_TRANSFORMATION] = new[_TRANSFORMATION].reshape(4, 4) @ to_old
    if _RPC in new:  # Its offsets and scales are of lines, then of samples.
        new[_RPC][2:4] = new[_RPC][2:4] * zoom[::-1] + middle[::-1]
        new[_RPC][7:9] *= zoom[::-1]
    return new
