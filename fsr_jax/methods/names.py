"""The table of methods. It imports nothing heavy, so `fsr --help` can show it at once."""

import importlib
from types import ModuleType
from typing import NamedTuple

from fsr_jax.errors import require


class Method(NamedTuple):
    summary: str
    model: str | None = None  # The kind of weights that it needs, named after its main method.
    options: tuple[str, ...] = ()  # The keyword arguments of its `build`.
    reach: int | None = None  # With no weights, the largest scale of one pass, if it has a limit.


# What a picture has been through. Each has its own shipped weights, where a method has both.
SOURCES = ("clean", "compressed")

_QUADTREE_OPTIONS = (
    *("largest", "smallest", "threshold", "domain_step", "window", "max_contrast"),
    *("tolerance", "max_passes"),
)
_PNP_OPTIONS = "blur", "noise", "circular"

METHODS = {
    "fsr": Method(
        "network, fractal collage and recovery; the best", "fsr", ("radius", "matches", "passes")
    ),
    "cnn": Method("the first network alone; quicker", "fsr"),
    "fractal": Method("grown from the picture's own parts; needs no weights", reach=8),
    "quadtree": Method("the fractal paper's decode alone", None, _QUADTREE_OPTIONS),
    "quadtree-bicubic": Method("that decode and its error, by bicubic", None, _QUADTREE_OPTIONS),
    "quadtree-net": Method(
        "that decode and its error, by a network", "quadtree-net", _QUADTREE_OPTIONS
    ),
    "pnp": Method("undoes a known blur, and noise (DPSR)", "pnp", _PNP_OPTIONS),
    "pnp-recovery": Method("that, and residual recovery", "pnp", _PNP_OPTIONS),
    "bicubic": Method("MATLAB's bicubic"),
}

# Those for sharp pictures. The others undo a blur, and run their network fifteen times.
PLAIN_METHODS = [name for name, method in METHODS.items() if "blur" not in method.options]


def find_method(name: str) -> Method:
    require(name in METHODS, f"unknown method '{name}'; choose from {', '.join(METHODS)}")
    return METHODS[name]


def method_module(name: str) -> ModuleType:
    """Holds `build`, which takes a `Model` if the method needs weights, and else the scale.

    The module of a kind of model holds its `initial_params` too.
    """
    return importlib.import_module(f"fsr_jax.methods.{name.replace('-', '_')}")
