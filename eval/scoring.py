"""Scores methods on pictures, under the protocol of docs/evaluation.md."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from skimage.metrics import structural_similarity
from tqdm import tqdm

from eval.sets import PictureSet
from fsr_jax.api import load
from fsr_jax.errors import about, require
from fsr_jax.files.pictures import read_rgb8
from fsr_jax.files.weights import shipped_weights, weights_hash
from fsr_jax.imaging.metrics import make_pair, psnr, scored_luma
from fsr_jax.methods.names import find_method
from fsr_jax.methods.upscaler import Upscaler
from fsr_jax.pixels import apply_upscaler

_SSIM_WINDOW = 11  # What scikit-image makes of a Gaussian of width 1.5.


class Contender(NamedTuple):
    method: str
    upscaler: Upscaler
    weights_sha256: str  # Empty for a method without weights.


class Score(NamedTuple):
    """One row of scores.csv."""

    set: str
    image: str
    method: str
    scale: int
    psnr: float
    ssim: float
    protocol: str
    weights_sha256: str


def load_contender(method: str, scale: int, weights: Path | None) -> Contender:
    kind = find_method(method).model
    if kind is None:
        return Contender(method, load(method, scale), "")
    path = weights or shipped_weights(scale, kind)
    return Contender(method, load(method, scale, weights=path), weights_hash(path))


def score_sets(
    sets: Sequence[PictureSet], contenders: Sequence[Contender], scale: int
) -> list[Score]:
    entries = [(name, *entry) for name, pictures in sets for entry in pictures.items()]
    # A mean that lacks a picture would mislead, so a bad one stops the run: best at its start.
    for _, _, path in entries:
        _check_scorable(path, scale, contenders)
    protocol = f"matlab-bicubic/8-bit-rgb/bt601-y/cut-{scale}"
    scores = []
    for name, image, path in tqdm(entries, unit="picture", disable=None, leave=False):
        small, target = make_pair(read_rgb8(path), scale)
        for method, upscaler, sha256 in contenders:
            result = apply_upscaler(upscaler, small)
            figures = psnr(result, target, scale), ssim(result, target, scale)
            scores.append(Score(name, image, method, scale, *figures, protocol, sha256))
    return scores


def ssim(result: np.ndarray, target: np.ndarray, cut: int) -> float:
    """Luma SSIM of two 8-bit RGB pictures, with the settings of Wang et al.'s own code."""
    return float(
        structural_similarity(
            scored_luma(result, cut),
            scored_luma(target, cut),
            gaussian_weights=True,
            sigma=1.5,
            use_sample_covariance=False,
            data_range=255,
        )
    )


def _check_scorable(path: Path, scale: int, contenders: Sequence[Contender]) -> None:
    height, width, _ = read_rgb8(path).shape
    least = 2 * scale + _SSIM_WINDOW + -_SSIM_WINDOW % scale
    require(
        min(height, width) >= least,
        f"{path} is too small to score at x{scale}; each side needs {least} pixels",
    )
    for contender in contenders:
        with about(f"{path} with {contender.method}", "score"):
            contender.upscaler.check_size(height // scale, width // scale)
