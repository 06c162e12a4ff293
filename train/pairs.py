"""Training pairs: which kind of picture each shows, and how its input is made."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fsr_jax.methods.model import ModelSettings
from train import generated
from train.degradations import compressed, shrunk
from train.patches import central_patch, random_patch, straightness


class Pair(NamedTuple):
    """8-bit RGB. A whole picture has an input only if the user supplied one."""

    small: np.ndarray | None
    target: np.ndarray


Pictures = Sequence[Pair]

# For each degradation, the share of pairs with each kind of target and each shrinking kernel.
# `mixed` has only kernels that a network can tell from bicubic, and little of them: their high
# contrast gives them far more than their share of the gradient.
_SCREENS = {("screen", "box"): 0.02, ("screen", "lcd"): 0.005, ("screen", "bicubic"): 0.005}
_SHARES = {
    "bicubic": {("photo", "bicubic"): 1.0},
    "mixed": _SCREENS
    | {("photo", "bicubic"): 0.945, ("photo", "nearest"): 0.005, ("facade", "bicubic"): 0.02},
    "compressed": _SCREENS
    | {("photo", "bicubic"): 0.86, ("photo", "nearest"): 0.01}
    | {("photo", "box"): 0.05, ("photo", "lanczos"): 0.05},
}


def random_pair(
    pictures: Pictures,
    side: int,
    settings: ModelSettings,
    rng: np.random.Generator,
    candidates: int = 1,
) -> tuple[np.ndarray, np.ndarray]:
    """An input of `side` pixels, and its target.

    Of so many `candidates`, a photo's patch is the richest in straight edges, where collages help.
    """
    scale, shares = settings.scale, _SHARES[settings.degradation]
    patches = [
        random_patch(*pictures[int(rng.integers(len(pictures)))], side, scale, rng)
        for _ in range(candidates)
    ]
    small, target = max(patches, key=lambda p: straightness(p[1])) if patches[1:] else patches[0]
    if small is None:
        kind, kernel = list(shares)[rng.choice(len(shares), p=list(shares.values()))]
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
