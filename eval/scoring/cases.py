"""One image to score under one protocol: its HR ground truth, and its LR input."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from eval.scoring.datasets import Dataset
from eval.scoring.protocol import Protocol
from fsr_jax.errors import require
from fsr_jax.io.pairing import find_pairs, listed, suits_scale
from fsr_jax.io.reading import open_image, read_rgb8


class Case(NamedTuple):
    set: str
    image: str
    path: Path
    size: tuple[int, int]  # Of the file, upright: height, width.
    supplied: Path | None  # The input, if it is not made from the HR image.
    protocol: Protocol

    @property
    def hr_size(self) -> tuple[int, int]:
        height, width = (side - side % self.protocol.ratio.numerator for side in self.size)
        return height, width

    @property
    def lr_size(self) -> tuple[int, int]:
        height, width = (int(side / self.protocol.ratio) for side in self.hr_size)
        return height, width

    def pair(self) -> tuple[np.ndarray, np.ndarray]:
        hr = self.protocol.cropped(read_rgb8(self.path))
        return read_rgb8(self.supplied) if self.supplied else self.protocol.input_for(hr), hr


def find_cases(sets: Sequence[Dataset], protocol: Protocol) -> list[Case]:
    """A mean that lacks an image would mislead, so a bad one stops the run: here, at its start."""
    cases, scale = [], protocol.scale
    for each in sets:
        inputs = _supplied_inputs(each, protocol, len(sets)) if protocol.inputs else {}
        for image, path in each.images.items():
            case = Case(each.name, image, path, size_of(path), inputs.get(path), protocol)
            require(
                min(case.size) >= protocol.least_side,
                f"{path} is too small to score at x{scale}; "
                f"each side needs {protocol.least_side} pixels",
            )
            if case.supplied:
                problem = wrong_size(case.supplied, *case.lr_size)
                require(not problem, problem)
            cases.append(case)
    return cases


def _supplied_inputs(images: Dataset, protocol: Protocol, sets: int) -> dict[Path, Path]:
    given = Path(protocol.inputs)
    folder = images.folder.parent / given
    if given.is_absolute() or not folder.is_dir():
        folder = folder_for(images.name, given, sets, protocol.scale)
    return find_pairs(list(images.images.values()), folder, protocol.scale)


def folder_for(name: str, folder: Path, sets: int, scale: float) -> Path:
    """Where `folder` holds a set's files: in a folder of that name or, for one set, in itself."""
    require(folder.is_dir(), f"no such folder: {folder}")
    named = [
        path
        for path in sorted(folder.rglob("*/"))
        if path.name.casefold() == name.casefold()
        and suits_scale(str(path.relative_to(folder)), scale)
    ]
    require(len(named) < 2, f"{name} could be in any of {listed(named)}")
    require(bool(named) or sets == 1, f"{folder} has no folder {name}; --sets chooses fewer sets")
    return named[0] if named else folder


def size_of(path: Path) -> tuple[int, int]:
    """Reads the pixels too, so that a damaged file is found."""
    height, width, _ = open_image(path).pixels().shape
    return height, width


def wrong_size(path: Path, height: int, width: int) -> str:
    """What is wrong with the file's size, or nothing."""
    size = size_of(path)
    return "" if size == (height, width) else f"{path} is {size[1]}x{size[0]}, not {width}x{height}"
