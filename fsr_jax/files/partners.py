"""Finds, for each picture of a set, the file in another folder that was made from it."""

import collections
import re
from collections.abc import Sequence
from pathlib import Path

from fsr_jax.errors import require
from fsr_jax.files.pictures import find_pictures

# As in babyx4.png, X4/baby.png or baby_4x.png, but not in box42.png or 640x480.png.
_SCALE_MARK = re.compile(r"(?<![a-z\d])(?:x(\d\d?)|(\d\d?)x)(?![a-z\d])")
_NAME_ENDS = re.compile(r"$|(?=[\W_]|x\d)")
_NAMED_AT_MOST = 10


def find_partners(
    pictures: Sequence[Path], folder: Path, scale: int, complete: bool = True
) -> dict[Path, Path]:
    """Pairs by name: for baby.png, baby.jpg or else baby with an ending, as in baby_SwinIR.png.

    A file whose ending or folder names another scale is left out. Unless `complete` is off, a
    picture with no partner is an error.
    """
    names = {picture: picture.stem.casefold() for picture in pictures}
    for name, count in collections.Counter(names.values()).items():
        require(count == 1, f"{count} pictures are called {name}, so {folder} cannot be paired")
    known, found = set(names.values()), collections.defaultdict(list)
    for path in find_pictures(folder):
        stem = path.stem.casefold()
        beginnings = [stem[: end.start()] for end in _NAME_ENDS.finditer(stem)]
        name = max(known.intersection(beginnings), key=len, default="")
        if suits_scale(f"{path.parent.relative_to(folder)}/{stem[len(name) :]}", scale):
            found[name].append(path)

    missing = [picture.name for picture, name in names.items() if not found[name]]
    require(not (missing and complete), f"{folder} has no x{scale} file for {listed(missing)}")
    partners = {}
    for picture, name in names.items():
        if not found[name]:
            continue
        choices = [path for path in found[name] if path.stem.casefold() == name] or found[name]
        require(len(choices) == 1, f"{picture.name} could go with any of {listed(choices)}")
        partners[picture] = choices[0]
    return partners


def suits_scale(name: str, scale: int) -> bool:
    """Whether `name` mentions no other scale."""
    return all(int("".join(mark)) == scale for mark in _SCALE_MARK.findall(name.casefold()))


def listed(items: Sequence[object]) -> str:
    """For a message of one line."""
    more = len(items) - _NAMED_AT_MOST
    return ", ".join(map(str, items[:_NAMED_AT_MOST])) + (f" and {more} more" if more > 0 else "")
