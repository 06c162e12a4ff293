"""Reading pictures, upright and at their full depth, with pyvips."""

import dataclasses
from pathlib import Path

import numpy as np
import pyvips

from fsr_jax.errors import InputError, require
from fsr_jax.imaging.levels import from_float, to_float

SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".tif", ".tiff", ".gif")


def find_pictures(folder: Path) -> list[Path]:
    """The picture files in and below `folder`, in a fixed order. Hidden ones are left out."""
    require(folder.is_dir(), f"no such folder: {folder}")
    paths = [
        path
        for path in sorted(folder.rglob("*"))
        if path.suffix.lower() in SUFFIXES
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]
    require(bool(paths), f"no pictures in {folder}; looked for {', '.join(SUFFIXES)}")
    return paths


def read_rgb8(path: Path) -> np.ndarray:
    return pyvips.Image.new_from_file(str(path)).numpy()
