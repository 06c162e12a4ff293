"""Scores each row on each image."""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import jax
import numpy as np
from tqdm import tqdm

from eval.scoring.cases import Case
from eval.scoring.upscalers import Entry
from fsr_jax.errors import require
from fsr_jax.imaging.levels import to_float
from train import lpips


class Metric(NamedTuple):
    digits: int
    higher_is_better: bool = True


METRICS = {"psnr": Metric(2), "ssim": Metric(4), "lpips": Metric(4, higher_is_better=False)}

_features, _distance = jax.jit(lpips.vgg_features), jax.jit(lpips.distance)


class Score(NamedTuple):
    """One row of scores.csv. A metric that was not asked for is None."""

    set: str
    image: str
    method: str
    scale: float
    psnr: float
    ssim: float | None
    protocol: str
    weights_sha256: str
    lpips: float | None = None


class Scored(NamedTuple):
    case: Case
    lr: np.ndarray
    hr: np.ndarray
    results: dict[str, np.ndarray]
    scores: list[Score]


def checked_metrics(names: Sequence[str], cases: Sequence[Case]) -> list[str]:
    """In their usual order. Fails now if one could not be measured."""
    wanted = [name.lower() for name in names]
    for name in wanted:
        require(name in METRICS, f"unknown metric '{name}'; choose from {', '.join(METRICS)}")
    for case in cases if "lpips" in wanted else ():
        require(min(case.hr_size) >= lpips.LEAST_SIDE, f"{case.path} is too small for LPIPS")
    if "lpips" in wanted:
        lpips.load_lpips()
    return [name for name in METRICS if name in wanted]


def score_cases(
    cases: Sequence[Case], entries: Sequence[Entry], metrics: Sequence[str]
) -> Iterator[Scored]:
    params = jax.device_put(lpips.load_lpips()) if "lpips" in metrics else None
    for case in tqdm(cases, unit="image", disable=None, leave=False):
        protocol, (lr, hr) = case.protocol, case.pair()
        scored, distance = Scored(case, lr, hr, {}, []), params and _distance_from(params, hr)
        for entry in entries:
            sr, sha256 = entry.result(case, lr)
            scored.results[entry.label] = sr
            figures = protocol.psnr(sr, hr), protocol.ssim(sr, hr) if "ssim" in metrics else None
            names = case.set, case.image, entry.label, protocol.scale
            perceptual = distance(sr) if distance else None
            scored.scores.append(Score(*names, *figures, protocol.name, sha256, perceptual))
        yield scored


def _distance_from(params: lpips.Params, hr: np.ndarray) -> Callable[[np.ndarray], float]:
    features = functools.partial(_features, params)
    true = features(to_float(hr)[None])
    return lambda sr: float(_distance(params, features(to_float(sr)[None]), true)[0])
