"""Which of the shipped weights suit a scale and a mix of sources. Each is read only once."""

import functools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import jax
import numpy as np

from fsr_jax.io.weights import (
    WeightsPath,
    check_model,
    read_weights,
    serving_scale,
    shipped_scales,
    shipped_weights,
)
from fsr_jax.methods.blend import between
from fsr_jax.methods.model import Model, Params

# The second of each pair was fine-tuned from the first, so the weights between them work too.
_RELATIVES = ("clean", "compressed"), ("real", "texture")


class Part(NamedTuple):
    """One of the models whose results are blended."""

    weight: float
    model: Model
    paths: tuple[Path, ...]  # The files that it is from.


def has_sources(name: str | None) -> bool:
    return bool(shipped_scales(f"{name}-real"))


def shipped_parts(name: str, scale: int, mix: Mapping[str, float]) -> list[Part]:
    """Each is for `scale` or, failing that, the next one up."""
    parts = []
    for relatives in _RELATIVES:
        own = {source: mix[source] for source in relatives if source in mix}
        if own:
            kinds = [name if source == "clean" else f"{name}-{source}" for source in own]
            paths = tuple(shipped_weights(serving_scale(kinds[-1], scale), x) for x in kinds)
            total = sum(own.values())
            parts.append(Part(total, _blended(paths, [*own.values()][-1] / total), paths))
    return parts


def shipped_judge() -> Model:
    return _shipped(shipped_weights(4, "judge"))


def own_model(path: Path) -> Model:
    """A user's file, which is read again only if it has changed."""
    status = path.stat() if path.is_file() else None
    version = status and (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return _own_model(path.absolute(), version) if version else read_weights(path)


def model_for(weights: WeightsPath, names: Sequence[str], scale: int) -> Model:
    """One of the named models, from a user's file; or with none, the first as it is shipped."""
    if not weights:
        return _shipped(shipped_weights(scale, names[0]))
    check_model(model := own_model(Path(weights)), Path(weights), names, scale)
    return model


def in_half_precision(params: Params) -> Params:
    """A network computes in the type of its weights."""
    return jax.tree.map(lambda tensor: tensor.astype(np.float16), params)


@functools.lru_cache(4)
def _own_model(path: Path, _: object) -> Model:
    return read_weights(path)


@functools.cache
def _shipped(path: Path) -> Model:
    return read_weights(path, is_trusted=True)


@functools.lru_cache(32)
def _blended(paths: tuple[Path, ...], weight: float) -> Model:
    """`weight` is that of the last."""
    first, last = _shipped(paths[0]), _shipped(paths[-1])
    params = jax.tree.map(functools.partial(between, weight=weight), first.params, last.params)
    settings = (first if weight < 0.5 else last).settings
    # The shipped fsr models lose under 0.01 dB by it. A CPU would be slower.
    if settings.method == "fsr" and jax.default_backend() != "cpu":
        params = in_half_precision(params)
    with jax.ensure_compile_time_eval():  # `load` may be called under `jit`.
        return Model(settings, jax.device_put(params))
