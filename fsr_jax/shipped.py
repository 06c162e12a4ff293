"""Which of the shipped weights suit a picture."""

import numbers

import jax

from fsr_jax.errors import require
from fsr_jax.files.weights import read_weights, serving_scale, shipped_scales, shipped_weights
from fsr_jax.methods.model import Model
from fsr_jax.methods.names import SOURCES

# The compressed weights' share of a blend rises in a line between these two, which were the best
# on validation pictures.
_SHARE_AT_QUALITY_100 = 0.05
_QUALITY_AT_FULL_SHARE = 75


def compressed_share(source: str, quality: float | None) -> float:
    require(source in SOURCES, f"unknown source '{source}'; choose from {', '.join(SOURCES)}")
    if quality is None:
        return float(source == "compressed")
    require(source == "compressed", "a quality goes with source='compressed'")
    require(
        isinstance(quality, numbers.Real) and 0 <= quality <= 100,
        f"the quality must be a number from 0 to 100, not {quality!r}",
    )
    harshness = min((100 - quality) / (100 - _QUALITY_AT_FULL_SHARE), 1)
    return 1 - (1 - harshness) * (1 - _SHARE_AT_QUALITY_100)


def shipped_model(kind: str, scale: int, share: float) -> Model:
    """For `scale` or, failing that, the next one up; `share` of the way from clean to compressed.

    The compressed weights were fine-tuned from the clean ones, so those between them work too, and
    on a lightly compressed picture better than either.
    """
    for_lossy = f"{kind}-compressed"
    if not (share and shipped_scales(for_lossy)):
        return read_weights(shipped_weights(serving_scale(kind, scale), kind))
    scale = serving_scale(for_lossy, scale)
    compressed = read_weights(shipped_weights(scale, for_lossy))
    if share == 1:
        return compressed
    clean = read_weights(shipped_weights(scale, kind))
    blend = jax.tree.map(lambda a, b: a + share * (b - a), clean.params, compressed.params)
    return Model((clean if share < 0.5 else compressed).settings, blend)
