"""Training pairs: which kind of picture each shows, and how its input is made."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from fsr_jax.methods.model import ModelSettings
from train import generated
from train.degradations import compressed, shrunk
from train.patches import central_patch, random_patch, straightness


class Pair(NamedTuple):
    """8-bit RGB. A whole picture has an input only if the user supplied one.

    Another tool's result rides along as three more channels of the target. A depth map is one
    channel of floats.
    """

    small: np.ndarray | None
    target: np.ndarray


Pictures = Sequence[Pair]

# For each degradation, the share of pairs with each kind of target and each shrinking kernel.
# `mixed` has only kernels that a network can tell from bicubic, and little of them: their high
# contrast gives them far more than their share of the gradient.
_SCREENS = {("screen", "box"): 0.02, ("screen", "lcd"): 0.005, ("screen", "bicubic"): 0.005}
_SHARES = {
    "bicubic": {("photo", "bicubic"): 1.0},
    "blurred": {("photo", "bicubic"): 0.6, ("zoomed", "bicubic"): 0.3, ("grey", "bicubic"): 0.1},
    "mixed": _SCREENS
    | {("photo", "bicubic"): 0.595, ("zoomed", "bicubic"): 0.35}
    | {("photo", "nearest"): 0.005, ("facade", "bicubic"): 0.02},
    "compressed": _SCREENS
    | {("photo", "bicubic"): 0.51, ("zoomed", "bicubic"): 0.35, ("photo", "nearest"): 0.01}
    | {("photo", "box"): 0.05, ("photo", "lanczos"): 0.05},
}
# Zooming makes more of a small set, and shows the softer pictures that most cameras give.
_ZOOMS = 0.75, 1.5
_FAR_ZOOMS = 0.55, 0.72


def random_pair(
    pictures: Pictures,
    side: int,
    settings: ModelSettings,
    rng: np.random.Generator,
    candidates: int = 1,
    is_far: bool = False,
) -> tuple[np.ndarray, np.ndarray]:
    """An input of `side` pixels, and its target.

    Of so many `candidates`, a photo's patch is the richest in straight edges, where collages help.
    A photo that `is_far` is zoomed out further than any that the error network is trained on.
    """
    scale, shares = settings.scale, _SHARES[settings.degradation]
    kind, kernel = list(shares)[rng.choice(len(shares), p=list(shares.values()))]
    is_zoomed = (kind == "zoomed" or (is_far and kind == "photo")) and pictures[0].small is None
    zooms, resampling = (_FAR_ZOOMS, "BICUBIC") if is_far else (_ZOOMS, "LANCZOS")
    cut = round(side / np.exp(rng.uniform(*np.log(zooms)))) if is_zoomed else side
    patches = [
        random_patch(*pictures[int(rng.integers(len(pictures)))], cut, scale, rng)
        for _ in range(candidates)
    ]
    small, target = max(patches, key=lambda p: straightness(p[1])) if patches[1:] else patches[0]
    if small is None:
        if is_zoomed:
            size = side * scale, side * scale
            target = np.asarray(Image.fromarray(target).resize(size, Image.Resampling[resampling]))
        if kind == "grey":
            target = np.asarray(Image.fromarray(target).convert("L").convert("RGB"))
        if kind == "screen":
            target = generated.screen(side, scale, rng)
        if kind == "facade":
            target = generated.facade(target, rng)
        # Shrinking each patch, not each picture, shows the network every sub-pixel phase.
        small = shrunk(target, scale, kernel)
    return _as_saved(small, settings, rng), target


def validation_pairs(
    pictures: Pictures, side: int, settings: ModelSettings
) -> list[tuple[np.ndarray, np.ndarray]]:
    """The middle of each picture: one size, so one compilation."""
    scale, rng = settings.scale, np.random.default_rng(0)
    patches = [central_patch(*picture, side, scale) for picture in pictures]
    return [
        (_as_saved(shrunk(target, scale) if small is None else small, settings, rng), target)
        for small, target in patches
    ]


def _as_saved(small: np.ndarray, settings: ModelSettings, rng: np.random.Generator) -> np.ndarray:
    return compressed(small, rng) if settings.degradation == "compressed" else small
