"""Every model, and the methods that it serves. Nothing else lists them or tests their names.

Code is named as "module:attribute" and imported on first use, so `fsr --help` shows this table
at once.
"""

from collections.abc import Mapping
from typing import NamedTuple

from fsr_jax.errors import require


class Method(NamedTuple):
    summary: str
    # Makes an `Upscaler`, which states its own halo. It takes a `Model`, or with none the scale.
    build: str
    options: tuple[str, ...] = ()  # The keyword arguments of `build`.
    takes: str = "image"  # Or "base", for an image and another tool's result; or "depth".
    max_scale: int | None = None  # With no weights, the limit of one pass, if there is one.
    later_passes: str | None = None  # The method for passes after the first, if not itself.
    is_resize: bool = False  # Whether it is plain resizing, which needs no pass of its own.
    networks: int | None = None  # How many of its model's networks it runs, if not all.
    exports: bool = False  # Whether `fsr export` can write it.


class ModelType(NamedTuple):
    methods: Mapping[str, Method]
    init: str | None = None  # Makes untrained parameters. Without it, the model has no weights.
    task: str | None = None  # The `Task` that trains it. It is in the clone, and not installed.
    settings: tuple[str, ...] = ()  # The parts of `ModelSettings` that it uses.
    channels: int = 3
    conditioned: bool = False  # Whether its backbone must accept a condition.


# What an image has been through. Each has its own shipped weights, where a method has them.
SOURCES = ("clean", "compressed", "real")
AUTO = "auto"  # In place of a source: judged from the pixels.

_NETWORKS = "error_network", "recovery_network"
_QUADTREE_OPTIONS = (
    *("largest", "smallest", "threshold", "domain_step", "window", "max_contrast"),
    *("tolerance", "max_passes"),
)
_PNP_OPTIONS = "blur", "noise", "circular"

MODELS = {
    "fsr": ModelType(
        {
            "fsr": Method(
                "network, fractal collage and recovery; the best",
                "fsr_jax.methods.fsr:build",
                ("radius", "matches", "passes"),
            ),
            "cnn": Method(
                "the first network alone; quicker",
                "fsr_jax.methods.cnn:build",
                networks=1,
                exports=True,
            ),
        },
        init="fsr_jax.methods.fsr:initial_params",
        task="train.tasks.fsr:TASK",
        settings=(*_NETWORKS, "adapter", "projection", "collage", "rounds"),
    ),
    "fractal": ModelType(
        {
            "fractal": Method(
                "grown from the image's own parts; needs no weights",
                "fsr_jax.methods.fractal:build",
                max_scale=8,
            )
        }
    ),
    "quadtree": ModelType(
        {
            "quadtree": Method(
                "the fractal paper's decode alone",
                "fsr_jax.methods.quadtree:build",
                _QUADTREE_OPTIONS,
            ),
            "quadtree-bicubic": Method(
                "that decode and its error, by bicubic",
                "fsr_jax.methods.quadtree_bicubic:build",
                _QUADTREE_OPTIONS,
            ),
        }
    ),
    "quadtree-net": ModelType(
        {
            "quadtree-net": Method(
                "that decode and its error, by a network",
                "fsr_jax.methods.quadtree_net:build",
                _QUADTREE_OPTIONS,
            )
        },
        init="fsr_jax.methods.quadtree_net:initial_params",
        task="train.tasks.quadtree_net:TASK",
        settings=("error_network", "quadtree", "decode"),
        channels=1,
    ),
    "pnp": ModelType(
        {
            "pnp": Method(
                "undoes a known blur, and noise (DPSR)",
                "fsr_jax.methods.pnp:build",
                _PNP_OPTIONS,
                later_passes="fsr",
                networks=1,
            ),
            "pnp-recovery": Method(
                "that, and residual recovery",
                "fsr_jax.methods.pnp_recovery:build",
                _PNP_OPTIONS,
                later_passes="fsr",
            ),
        },
        init="fsr_jax.methods.pnp:initial_params",
        task="train.tasks.pnp:TASK",
        settings=_NETWORKS,
        conditioned=True,
    ),
    "bicubic": ModelType(
        {"bicubic": Method("MATLAB's bicubic", "fsr_jax.methods.bicubic:build", is_resize=True)}
    ),
    "nearest": ModelType(
        {"nearest": Method("square pixels, for pixel art", "fsr_jax.methods.nearest:build")}
    ),
    "recover": ModelType(
        {"recover": Method("recovery on any base", "fsr_jax.methods.recover:build", takes="base")},
        init="fsr_jax.methods.recover:initial_params",
        task="train.tasks.recover:TASK",
        settings=("recovery_network",),
    ),
    "idcnn": ModelType(
        {"idcnn": Method("that, as its paper has it", "fsr_jax.methods.idcnn:build", takes="base")},
        init="fsr_jax.methods.idcnn:initial_params",
        task="train.tasks.idcnn:TASK",
        settings=("recovery_network",),
    ),
    "depth": ModelType(
        {"depth": Method("time-of-flight depth", "fsr_jax.methods.depth:build", takes="depth")},
        init="fsr_jax.methods.depth:initial_params",
        task="train.tasks.depth:TASK",
        settings=_NETWORKS,
        channels=1,
    ),
    # It upscales nothing, but chooses among the sources' weights.
    "judge": ModelType(
        {},
        init="fsr_jax.methods.judge:initial_params",
        task="train.tasks.judge:TASK",
        settings=("judge_network",),
    ),
}


def methods_taking(inputs: str) -> dict[str, Method]:
    every = (pair for model in MODELS.values() for pair in model.methods.items())
    return {name: method for name, method in every if method.takes == inputs}


# What `--method` offers.
METHODS = methods_taking("image")


def find_method(name: str) -> Method:
    require(name in METHODS, f"unknown method '{name}'; choose from {', '.join(METHODS)}")
    return METHODS[name]


def weights_for(method: str) -> str | None:
    """The name of the model whose weights `method` needs, if it needs any."""
    serving = (name for name, model in MODELS.items() if model.init and method in model.methods)
    return next(serving, None)
