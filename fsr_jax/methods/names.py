"""The table of methods. It imports nothing heavy, so `fsr --help` can show it at once."""

from typing import NamedTuple

from fsr_jax.errors import require


class Method(NamedTuple):
    module: str  # Holds `build`, which takes a `Model` if the method is learned, else the scale.
    learned: bool
    summary: str
    options: tuple[str, ...] = ()  # The keyword arguments of `build`.


METHODS = {
    "fsr": Method(
        "fsr_jax.methods.fsr",
        True,
        "network, fractal collage and recovery; the best",
        ("radius", "matches", "passes"),
    ),
    "cnn": Method("fsr_jax.methods.cnn", True, "the first network alone; quicker"),
    "bicubic": Method("fsr_jax.methods.bicubic", False, "MATLAB's bicubic; needs no weights"),
}


def find_method(name: str) -> Method:
    require(name in METHODS, f"unknown method '{name}'; choose from {', '.join(METHODS)}")
    return METHODS[name]
