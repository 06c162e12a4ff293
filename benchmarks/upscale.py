"""Times each method, warm, at x4 from 320x180 to 1280x720, and each stage of fsr."""

import statistics
import time
from collections.abc import Callable

import jax
import skimage.data

import fsr_jax
from fsr_jax.files.weights import read_weights, shipped_weights
from fsr_jax.imaging.levels import to_float
from fsr_jax.methods import cnn, fsr
from fsr_jax.methods.names import METHODS

_SCALE, _HEIGHT, _WIDTH = 4, 180, 320
_REPEATS = 9


def median_seconds(function: Callable[..., object], *arguments: object) -> float:
    def once() -> float:
        start = time.perf_counter()
        jax.block_until_ready(function(*arguments))
        return time.perf_counter() - start

    once()  # Compiles.
    return statistics.median(once() for _ in range(_REPEATS))


def main() -> None:
    small = jax.device_put(to_float(skimage.data.astronaut()[:_HEIGHT, :_WIDTH]))
    print(f"JAX {jax.__version__} on {jax.devices()[0].device_kind}, median of {_REPEATS}")
    for method in METHODS:
        print(f"{method:20}{median_seconds(fsr_jax.load(method, _SCALE), small):7.3f} s")

    model = read_weights(shipped_weights(_SCALE))
    settings, params = model.settings, jax.device_put(model.params)
    draft = fsr.draft(settings, params, small)
    estimate = median_seconds(cnn.estimate, settings, params, small)
    stages = {
        "error network": estimate,
        "collages": median_seconds(fsr.draft, settings, params, small) - estimate,
        "recovery network": median_seconds(fsr.recover, settings, params, small, draft),
        "projection": median_seconds(cnn.finish, settings, draft.estimate, small),
    }
    print("Stages of fsr:")
    for name, seconds in stages.items():
        print(f"  {name:18}{seconds:7.3f} s {seconds / sum(stages.values()):4.0%}")


if __name__ == "__main__":
    main()
