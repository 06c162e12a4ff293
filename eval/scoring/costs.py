"""What a row costs for a result of 1280x720: parameters, multiply-adds and measured time."""

import math
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
import skimage.data
from jax.extend.core import jaxprs_in_params

from benchmarks.timing import median_seconds
from eval.scoring.cases import Case
from eval.scoring.upscalers import Entry
from fsr_jax.imaging.resample import resample
from fsr_jax.inference.models import own_model
from fsr_jax.inference.passes import Request, choose_passes
from fsr_jax.methods.registry import find_method

_RESULT = 720, 1280
_WINOGRAD = "convolve_in_bands"  # Counted as the direct form, as papers count.


class Cost(NamedTuple):
    """What is not known is None."""

    parameters: int | None = None
    multiply_adds: int | None = None
    seconds: float | None = None


def measure_cost(entry: Entry, like: Case) -> Cost:
    """At the scale of the case."""
    if not (entry.request or entry.peer):
        return Cost()
    scale, photo = like.protocol.scale, skimage.data.astronaut()
    height, width = (round(side / scale) for side in _RESULT)
    lr = resample(photo[: len(photo) * height // width], (height, width))
    seconds = median_seconds(entry.result, like, lr)
    if entry.peer:
        stated = (getattr(entry.peer.function, name, None) for name in Cost._fields[:2])
        parameters, multiply_adds = (x if isinstance(x, int) else None for x in stated)
        return Cost(parameters, multiply_adds, seconds)
    assert entry.request
    return _counted(entry.request, scale, lr, seconds)


def multiply_adds(jaxpr: Any) -> int | None:
    """Of matrix products and direct convolutions. None if a loop's length depends on the image."""
    total = 0
    for equation in jaxpr.eqns:
        kind, params = equation.primitive.name, equation.params
        if kind == "dot_general":
            (summed, _), _ = params["dimension_numbers"]
            shape = equation.invars[0].aval.shape
            total += equation.outvars[0].aval.size * math.prod(shape[axis] for axis in summed)
        elif kind == "conv_general_dilated" or params.get("name") == _WINOGRAD:
            image, kernel = equation.outvars[0].aval, equation.invars[-1].aval
            total += image.size * kernel.size // kernel.shape[-1]
        else:
            inner = [multiply_adds(each) for each in jaxprs_in_params(params)]
            if None in inner or (kind == "while" and any(inner)):
                return None
            total += max(filter(None, inner), default=0) * (
                params["length"] if kind == "scan" else 1
            )
    return total


def _counted(request: Request, scale: float, lr: np.ndarray, seconds: float) -> Cost:
    passes = choose_passes(request, scale, lr).passes
    if not any(each.weights for each in passes):
        return Cost(0, None, seconds)

    def whole(image: jax.Array) -> jax.Array:
        for each in passes:
            image = each(image)
        return image

    traced = jax.make_jaxpr(whole)(jax.ShapeDtypeStruct(lr.shape, np.float32))
    # A blend of two files' weights is one network.
    paths = {own[0] for each in passes for own in each.weights}
    return Cost(
        sum(_parameters(request, path) for path in paths), multiply_adds(traced.jaxpr), seconds
    )


def _parameters(request: Request, path: Path) -> int:
    model = own_model(path)
    count = find_method(request.method_name).networks if model.settings.rounds else 1
    used = [model.params[name] for name in model.settings.networks[:count]]
    return sum(tensor.size for tensor in jax.tree.leaves(used))
