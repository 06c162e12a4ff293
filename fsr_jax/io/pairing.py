"""Finds, for each image of a set, the file in another folder that was made from it."""

import collections
import re
from collections.abc import Sequence
from pathlib import Path

from fsr_jax.errors import require
from fsr_jax.io.folders import find_images

# As in babyx4.png, X4/baby.png or baby_4x.png, but not in box42.png or 640x480.png.
_SCALE_MARK = re.compile(r"(?<![a-z\d])(?:x(\d\d?(?:\.\d+)?)|(\d\d?(?:\.\d+)?)x)(?![a-z\d])")
_NAME_ENDS = re.compile(r"$|(?=[\W_]|x\d)")
# As in bird_HR.png, bird_HR_x4.png or bird_x4_LR.png.
_HR_MARK = re.compile(r"[\W_](?:hr|gt)(?:[\W_]?x\d\d?)?$")
_LR_MARK = re.compile(r"[\W_](?:lr|lq)(?:[\W_]?x\d\d?)?$")
_NAMED_AT_MOST = 10


def find_pairs(
    images: Sequence[Path],
    folder: Path,
    scale: float,
    complete: bool = True,
    among: Sequence[Path] | None = None,
) -> dict[Path, Path]:
    """Pairs by name: for baby.png, baby.jpg or else baby with an ending, as in baby_SwinIR.png.

    An ending that marks an image as HR is not part of its name. A file whose ending or folder
    names another scale is left out. Unless `complete` is off, an image with no file is an error.
    """
    bare = collections.Counter(_HR_MARK.sub("", image.stem.casefold()) for image in images)
    names = {}
    for image in images:
        name = _HR_MARK.sub("", stem := image.stem.casefold())
        names[image] = name if bare[name] == 1 else stem
    for name, count in collections.Counter(names.values()).items():
        require(count == 1, f"{count} images are called {name}, so {folder} cannot be paired")
    known, found = set(names.values()), collections.defaultdict(list)
    for path in among or find_images(folder):
        stem = path.stem.casefold()
        beginnings = [stem[: end.start()] for end in _NAME_ENDS.finditer(stem)]
        name = max(known.intersection(beginnings), key=len, default="")
        if suits_scale(f"{path.parent.relative_to(folder)}/{stem[len(name) :]}", scale):
            found[name].append(path)

    missing = [image.name for image, name in names.items() if not found[name]]
    require(not (missing and complete), f"{folder} has no x{scale} file for {listed(missing)}")
    paired = {}
    for image, name in names.items():
        if not found[name]:
            continue
        same = [path for path in found[name] if path.stem.casefold() == image.stem.casefold()]
        choices = same or found[name]
        require(len(choices) == 1, f"{image.name} could go with any of {listed(choices)}")
        paired[image] = choices[0]
    return paired


def split_by_mark(paths: Sequence[Path], scale: int) -> tuple[list[Path], list[Path]]:
    """HR images and LR ones, if names mark both. HR ones marked for another scale are left out."""
    marks = {path: _HR_MARK.search(path.stem.casefold()) for path in paths}
    lr = (
        {path for path in paths if _LR_MARK.search(path.stem.casefold())}
        if any(marks.values())
        else set()
    )
    hr = [path for path, mark in marks.items() if not mark or suits_scale(mark[0], scale)]
    return [path for path in hr or paths if path not in lr], sorted(lr)


def suits_scale(name: str, scale: float) -> bool:
    """Whether `name` mentions no other scale."""
    return all(float("".join(mark)) == scale for mark in _SCALE_MARK.findall(name.casefold()))


def listed(items: Sequence[object]) -> str:
    """For a message of one line."""
    more = len(items) - _NAMED_AT_MOST
    return ", ".join(map(str, items[:_NAMED_AT_MOST])) + (f" and {more} more" if more > 0 else "")
