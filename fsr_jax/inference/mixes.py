"""A *mix*: how much each source's model counts, as asked for or as judged from the pixels."""

import functools
import numbers

import numpy as np

from fsr_jax.errors import require
from fsr_jax.inference.crops import Crops
from fsr_jax.inference.models import shipped_judge
from fsr_jax.methods import judge
from fsr_jax.methods.registry import AUTO, SOURCES

type Mix = dict[str, float]  # Its weights are positive, and add up to one.

CLEAN: Mix = {"clean": 1}

# The compressed model's weight in a blend rises in a line between these two, which were the best
# on validation images.
_WEIGHT_AT_QUALITY_100 = 0.05
_QUALITY_AT_FULL_WEIGHT = 75

# A weight outside these ranges is rounded off: a second network must be worth its time.
_MIXED_COMPRESSED, _MIXED_REAL = (0.15, 0.7), (0.25, 0.8)
# The judge learns from first networks alone, and so underrates the compressed model's recovery.
# Against the real one, this factor on its odds was the best on validation images.
_COMPRESSED_ODDS = 3
# Below x4 the real weights are borrowed, and on a fine save a part of them costs detail. So with a
# compressed weight under the first of these, theirs must reach the second.
_FINE_SAVE, _SURELY_REAL = 0.6, 0.55

_FINDINGS = {"real": "blurred, noisy or aliased"}


def asked_mix(source: str | None, quality: float | None, denoise: float | None) -> Mix | None:
    """None if it is to be judged."""
    choices = AUTO, *SOURCES
    require(
        source in (None, *choices), f"unknown source '{source}'; choose from {', '.join(choices)}"
    )
    require(quality is None or source == "compressed", "a quality goes with source='compressed'")
    if denoise is not None:
        require(source in (None, AUTO), "give a source or a denoising strength, not both")
        _require_up_to(1, "the denoising strength", denoise)
        places = np.linspace(0, 1, len(SOURCES))
        return _mix([np.interp(denoise, places, own) for own in np.eye(len(SOURCES))])
    if quality is None:
        return None if source in (None, AUTO) else {str(source): 1}
    _require_up_to(100, "the quality", quality)
    harshness = min((100 - quality) / (100 - _QUALITY_AT_FULL_WEIGHT), 1)
    clean = (1 - harshness) * (1 - _WEIGHT_AT_QUALITY_100)
    return _mix([clean, 1 - clean, 0])


def with_texture(mix: Mix, texture: float) -> Mix:
    _require_up_to(1, "the texture", texture)
    weights = {name: (1 - texture) * weight for name, weight in mix.items()} | {"texture": texture}
    return {name: float(weight) for name, weight in weights.items() if weight > 0}


def judged_mix(crops: Crops | None, scale: int) -> Mix:
    """One for the whole image that they are from."""
    if crops is None:
        return CLEAN
    model, row = shipped_judge(), int(np.abs(np.subtract(judge.SCALES, scale)).argmin())
    scores = crops.mean_of(functools.partial(judge.scores, model.settings, model.params))
    clean, compressed, real = np.exp(scores[row])
    real /= real + clean + _COMPRESSED_ODDS * compressed
    compressed = _rounded(compressed / (clean + compressed), _MIXED_COMPRESSED)
    is_doubtful = scale < max(judge.SCALES) and compressed < _FINE_SAVE and real < _SURELY_REAL
    real = 0 if is_doubtful else _rounded(real, _MIXED_REAL)
    return _mix([(1 - real) * (1 - compressed), (1 - real) * compressed, real])


def finding(mix: Mix) -> str:
    """For the user."""
    names = sorted(mix, key=lambda name: -mix[name])
    shares = [f"{mix[name]:.0%} " if names[1:] else "" for name in names]
    parts = (share + _FINDINGS.get(name, name) for share, name in zip(shares, names, strict=True))
    return f"looks {' and '.join(parts)}"


def _rounded(weight: float, mixed: tuple[float, float]) -> float:
    """To tenths, so that a batch needs few blends and rounding errors change none."""
    return round(weight, 1 if mixed[0] <= weight <= mixed[1] else 0)


def _mix(weights: list[float]) -> Mix:
    return {name: float(x) for name, x in zip(SOURCES, weights, strict=True) if x > 0}


def _require_up_to(most: int, name: str, value: float) -> None:
    require(
        isinstance(value, numbers.Real) and 0 <= value <= most,
        f"{name} must be a number from 0 to {most}, not {value!r}",
    )
