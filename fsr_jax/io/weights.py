"""Weights files: safetensors whose header says what they are. See docs/weights.md."""

import functools
import hashlib
import json
import os
from collections.abc import Sequence
from pathlib import Path

import jax
import numpy as np
import safetensors
import safetensors.numpy
from flax.traverse_util import flatten_dict, unflatten_dict

from fsr_jax.errors import MALFORMED, InputError, require
from fsr_jax.io.atomic import write_atomically
from fsr_jax.methods.model import Model, ModelSettings
from fsr_jax.schema import from_plain

FORMAT_VERSION = 1

type WeightsPath = str | os.PathLike[str] | None

# All of the description is one entry: safetensors writes several in a random order, which
# would give equal models different hashes.
_HEADER_KEY = "fsr-jax"
_LARGEST_WEIGHT = 1000
_MOST_BYTES = 2**30
_SHIPPED = Path(__file__).parent.parent / "weights"


@functools.cache
def all_shipped_weights() -> dict[tuple[str, int], Path]:
    """The files that come with the package, by the kind of model and the scale."""
    names = {path: path.stem.rpartition("_x") for path in sorted(_SHIPPED.glob("*.safetensors"))}
    return {(kind, int(scale)): path for path, (kind, _, scale) in names.items()}


def shipped_scales(kind: str) -> list[int]:
    return sorted(scale for name, scale in all_shipped_weights() if name == kind)


def serving_scale(kind: str, scale: int) -> int:
    """That scale or, if it has no weights of its own, the next one up that has."""
    return min((each for each in shipped_scales(kind) if each >= scale), default=scale)


def shipped_weights(scale: int, kind: str = "fsr") -> Path:
    scales = shipped_scales(kind)
    require(
        scale in scales,
        f"no weights are shipped for x{scale}, only for {', '.join(f'x{n}' for n in scales)}",
    )
    return all_shipped_weights()[kind, scale]


def write_weights(path: Path, model: Model, float16: bool = False) -> None:
    # safetensors writes the memory of a non-contiguous array as it lies, without a word.
    tensors = {
        name: np.ascontiguousarray(value, dtype=np.float16 if float16 else np.float32)
        for name, value in flatten_dict(model.params, sep="/").items()
    }
    header = {
        "version": FORMAT_VERSION,
        "model": model.settings.as_plain(),
        "training": model.training,
    }
    write_atomically(path, safetensors.numpy.save(tensors, {_HEADER_KEY: json.dumps(header)}))


def read_weights(path: Path, is_trusted: bool = False) -> Model:
    """A trusted file's tensors are not checked, which would slow every start."""
    require(path.is_file(), f"cannot read weights {path}: no such file")
    try:
        require(path.stat().st_size <= _MOST_BYTES, "it is past the limit of 1 GiB")
        with safetensors.safe_open(path, framework="numpy") as file:
            metadata = file.metadata() or {}
            require(_HEADER_KEY in metadata, "not written by fsr-jax")
            header = json.loads(metadata[_HEADER_KEY])
            require(
                header["version"] == FORMAT_VERSION,
                f"its format version is {header['version']}, and this release reads "
                f"{FORMAT_VERSION}; upgrade fsr-jax",
            )
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        settings = from_plain(ModelSettings, header["model"], "model")
        if not is_trusted:
            _check_tensors(tensors, settings)
        params = {name: value.astype(np.float32, copy=False) for name, value in tensors.items()}
        return Model(settings, unflatten_dict(params, sep="/"), tuple(header["training"]))
    except InputError as error:
        raise InputError(f"cannot read weights {path}: {error}") from None
    except (safetensors.SafetensorError, OSError, *MALFORMED) as error:
        raise InputError(f"cannot read weights {path}: damaged or not weights ({error})") from None


def check_model(model: Model, path: Path, names: Sequence[str], scale: int) -> None:
    held = model.settings
    require(held.method in names, f"{path} holds weights for {held.method}, not {names[0]}")
    require(held.scale == scale, f"{path} holds weights for x{held.scale}, not x{scale}")


def weights_hash(path: Path) -> str:
    """The file's SHA-256, as `sha256sum` prints it."""
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _check_tensors(tensors: dict[str, np.ndarray], settings: ModelSettings) -> None:
    template = jax.eval_shape(lambda: settings.initial_params(jax.random.key(0)))
    expected = {name: value.shape for name, value in flatten_dict(template, sep="/").items()}
    found = {name: value.shape for name, value in tensors.items()}
    require(found == expected, "its tensors do not fit the architecture that it states")
    require(all(np.isfinite(value).all() for value in tensors.values()), "it holds NaN or infinity")
    require(
        all(np.abs(value).max(initial=0) <= _LARGEST_WEIGHT for value in tensors.values()),
        f"it holds values past the limit of {_LARGEST_WEIGHT}, which no training gives",
    )
