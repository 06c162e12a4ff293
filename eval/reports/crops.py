"""The crops that a report shows. The user may choose them, and no method has a say."""

import itertools
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from eval.scoring.cases import Case
from eval.scoring.scores import Scored
from fsr_jax.errors import require

_IMAGES_A_SET = 3
_SIDE = 120  # In pixels of the result.
_WISH = re.compile(r"(.*?)(?:@(\d+),(\d+)(?:,(\d+))?)?", re.DOTALL)

type Square = tuple[int, int, int]  # Its left, top and side, in pixels of the original.


class Sample(NamedTuple):
    title: str
    lr: np.ndarray
    hr: np.ndarray
    results: dict[str, np.ndarray]
    psnrs: dict[str, float]  # Of the whole image.


def shown_cases(cases: Sequence[Case], wishes: Sequence[str]) -> dict[Case, list[Square | None]]:
    """Each wish is [SET/]IMAGE[@LEFT,TOP[,SIDE]]. With none, each set's first, middle and last."""
    shown: dict[Case, list[Square | None]] = {}
    for _, group in itertools.groupby(() if wishes else cases, key=lambda case: case.set):
        members = list(group)
        places = np.linspace(0, len(members) - 1, _IMAGES_A_SET)
        shown |= {members[round(place)]: [None] for place in places}
    for wish in wishes:
        match = _WISH.fullmatch(wish)
        assert match
        name, left, top, side = match.groups()
        named = [case for case in cases if name.casefold() in _names(case)]
        require(bool(named), f"no image '{name}' to show; give [SET/]IMAGE[@LEFT,TOP[,SIDE]]")
        for case in named:
            square = (int(left), int(top), int(side or _SIDE)) if left else None
            height, width = case.hr_size
            require(
                not square or 0 < square[2] <= min(width - square[0], height - square[1]),
                f"the crop {wish} does not lie within that image's {width}x{height} pixels",
            )
            shown.setdefault(case, []).append(square)
    return shown


def crop_sample(scored: Scored, square: Square | None) -> Sample:
    """The square is moved to whole pixels of the input. By default it has the most detail."""
    case, lr, hr, results, scores = scored
    scale = case.protocol.scale
    if square:
        left, top, side = (int(length / scale) for length in square)
        side = max(side, 1)
    else:
        side = min(int(_SIDE / scale), *lr.shape[:2])
        top, left = _most_detailed(lr, side)

    def crop_of(image: np.ndarray, pixel: float = scale) -> np.ndarray:
        rest = image[int(top * pixel) :, int(left * pixel) :]
        return rest[: int(side * pixel), : int(side * pixel)].copy()

    crops = {label: crop_of(result) for label, result in results.items()}
    psnrs = {score.method: score.psnr for score in scores}
    return Sample(f"{case.set}, {case.image}, x{scale}", crop_of(lr, 1), crop_of(hr), crops, psnrs)


def _names(case: Case) -> set[str]:
    own = case.image, Path(case.image).with_suffix("").as_posix()
    return {f"{folder}{name}".casefold() for folder in ("", f"{case.set}/") for name in own}


def _most_detailed(lr: np.ndarray, side: int) -> tuple[int, int]:
    detail = ndimage.uniform_filter(np.abs(ndimage.laplace(lr.mean(axis=-1))), side)
    rows, columns = (slice(side // 2, length - (side - 1) // 2) for length in detail.shape)
    top, left = np.unravel_index(detail[rows, columns].argmax(), detail[rows, columns].shape)
    return int(top), int(left)
