"""LPIPS with VGG16 (Zhang et al. 2018, version 0.1): the perceptual loss, and the metric.

Its weights are other people's, and are not shipped. docs/evaluation.md says where they come from.
"""

import functools
import importlib.metadata
import io
import os
import pickle
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import safetensors
from jaxtyping import Array, Float

from fsr_jax.errors import MALFORMED, InputError
from fsr_jax.methods.model import Params
from fsr_jax.networks.convolution import convolve_by_fixed

LEAST_SIDE = 16

_FOLDER_VARIABLE, _HUB_NAME = "FSR_LPIPS", "timm/vgg16.tv_in1k"
_VGG, _HEADS = "model.safetensors", "vgg.pth"
# The numbers of torchvision's layers, between one pooling and the next.
_LEVELS = (0, 2), (5, 7), (10, 12, 14), (17, 19, 21), (24, 26, 28)
_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def lpips(
    params: Params, sr: Float[Array, "b h w 3"], hr: Float[Array, "b h w 3"]
) -> Float[Array, " b"]:
    """Of RGB images in 0 to 1."""
    return distance(params, vgg_features(params, sr), vgg_features(params, hr))


def distance(params: Params, first: list[Array], second: list[Array]) -> Float[Array, " b"]:
    levels = zip(params["heads"], first, second, strict=True)
    distances = ((head[None, None, None] * (x - y) ** 2).sum(-1) for head, x, y in levels)
    return functools.reduce(jnp.add, (each.mean(axis=(1, 2)) for each in distances))


def vgg_features(params: Params, rgb: Array) -> list[Array]:
    mean, deviation = np.array([_MEAN, _DEVIATION], np.float32).reshape(2, 1, 1, 1, 3)
    features, found = ((rgb - mean) / deviation).astype(params["heads"][0].dtype), list[Array]()
    for level in params["layers"]:
        if found:
            count, rows, columns = len(features), *(side // 2 for side in features.shape[1:3])
            squares = features[:, : 2 * rows, : 2 * columns].reshape(count, rows, 2, columns, 2, -1)
            features = squares.max(axis=(2, 4))
        for kernel, bias in level:
            features = jax.nn.relu(convolve_by_fixed(features, kernel) + bias[None, None, None])
        exact = features.astype(jnp.float32)
        found.append(exact * jax.lax.rsqrt((exact**2).sum(axis=-1, keepdims=True) + 1e-12))
    return found


def load_lpips() -> Params:
    """From the folder that FSR_LPIPS names; or else from the model hub and the `lpips` package."""
    folder = os.environ.get(_FOLDER_VARIABLE)
    if folder:
        return _read(Path(folder, _VGG), Path(folder, _HEADS))
    heads = _heads_in_package()  # First, as the other is a large download.
    return _read(_vgg_from_hub(), heads)


def _heads_in_package() -> Path:
    try:
        package = importlib.metadata.distribution("lpips")
    except importlib.metadata.PackageNotFoundError:
        raise _missing("its linear heads", "run `pip install --no-deps lpips`") from None
    return Path(str(package.locate_file(f"lpips/weights/v0.1/{_HEADS}")))


def _vgg_from_hub() -> Path:
    import huggingface_hub

    try:
        return Path(huggingface_hub.hf_hub_download(_HUB_NAME, _VGG))
    except OSError:
        raise _missing(f"{_HUB_NAME} from huggingface.co", "go online") from None


def _missing(what: str, remedy: str) -> InputError:
    return InputError(
        f"LPIPS needs {what}; {remedy}, or set {_FOLDER_VARIABLE} to a folder that holds "
        f"{_VGG} and {_HEADS}"
    )


@functools.cache
def _read(vgg: Path, heads: Path) -> Params:
    try:
        with safetensors.safe_open(vgg, "numpy") as file:

            def layer(number: int) -> tuple[np.ndarray, np.ndarray]:
                kernel, bias = (
                    file.get_tensor(f"features.{number}.{x}") for x in ("weight", "bias")
                )
                return np.ascontiguousarray(kernel.transpose(2, 3, 1, 0)), bias

            layers = [[layer(number) for number in level] for level in _LEVELS]
        found = _vectors_in(heads.read_bytes())
        ordered = [found[f"lin{index}.model.1.weight"] for index in range(len(_LEVELS))]
    except (
        safetensors.SafetensorError,
        pickle.PickleError,
        OSError,
        EOFError,
        *MALFORMED,
    ) as error:
        raise InputError(f"cannot read LPIPS's weights, {vgg} and {heads}: {error}") from None
    return {"layers": layers, "heads": ordered}


class _KeysOnly(pickle.Unpickler):
    """Runs none of a file's code, and gives for each tensor the key of its storage."""

    def find_class(self, module: str, name: str) -> Any:
        return _Mapping if name == "OrderedDict" else lambda key, *_: key

    def persistent_load(self, pid: Any) -> str:
        return pid[2]


class _Mapping(dict[str, str]):
    """Unlike a `dict`, it can take the attributes that PyTorch saves."""


def _vectors_in(content: bytes) -> dict[str, np.ndarray]:
    """PyTorch's old format: five pickles, then each storage's length and floats."""
    file = io.BytesIO(content)
    *_, keys, order = (_KeysOnly(file, encoding="latin1").load() for _ in range(5))
    storages = {
        key: np.frombuffer(file.read(4 * int.from_bytes(file.read(8), "little")), "<f4")
        for key in order
    }
    return {name: storages[key] for name, key in keys.items()}
