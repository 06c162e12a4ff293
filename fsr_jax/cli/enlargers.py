"""What `fsr upscale` does to one picture's pixels, for photos and for depth frames."""

import argparse
import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fsr_jax.api import choose_method, load_passes, measured_noise, upscale
from fsr_jax.cli.console import progress_bar
from fsr_jax.depth import apply_to_frame, draw_beside_bicubic, load_depth
from fsr_jax.errors import require
from fsr_jax.files.pictures import Picture
from fsr_jax.files.sheets import side_by_side
from fsr_jax.goal import Goal
from fsr_jax.imaging.alpha import as_rgb8
from fsr_jax.methods.upscaler import Upscaler
from fsr_jax.pixels import apply_passes, check_passes

_NOT_FOR_DEPTH = "method", "source", "blur", "noise", "wrap", "width", "height"


class Enlarger(NamedTuple):
    # Fails at once if the picture's header rules it out. What it returns does the work, and may
    # add to a list of notes for the user.
    prepare: Callable[[Picture], Callable[[np.ndarray, list[str]], np.ndarray]]
    compare: Callable[[np.ndarray, np.ndarray], np.ndarray]  # Draws a sheet of input and result.


def for_photos(arguments: argparse.Namespace, goal: Goal) -> Enlarger:
    require(not arguments.fill_holes, "--fill-holes goes with --depth")
    require(not (arguments.weights and arguments.source), "give --weights or --source, not both")
    given = {name: vars(arguments)[name] for name in ("blur", "noise")}
    options = {name: value for name, value in given.items() if value is not None}
    method, is_auto = choose_method(arguments.method, options), options.get("noise") == "auto"

    @functools.lru_cache(maxsize=4)
    def load(ratio: float, source: str, quality: int | None, level: float = 0) -> list[Upscaler]:
        measured = options | {"noise": level} if is_auto else options
        return load_passes(method, ratio, arguments.weights, source, quality, **measured)

    # A wrong option or weights file is one error, not one for each picture.
    knows_scale = not (goal.width or goal.height)
    if (arguments.weights and knows_scale) or (options and not arguments.weights):
        load(goal.scale, "clean", None)

    def prepare(picture: Picture) -> Callable[[np.ndarray, list[str]], np.ndarray]:
        shape = picture.image.height, picture.image.width
        source = arguments.source or ("compressed" if picture.lossy else "clean")
        suited = goal.ratio(*shape), source, None if arguments.source else picture.quality
        check_passes(load(*suited), *shape)

        def enlarge(pixels: np.ndarray, notes: list[str]) -> np.ndarray:
            passes = load(*suited)
            if is_auto:
                passes = load(*suited, level := measured_noise(pixels))
                notes.append(f"noise measured as {level:.1f}")
            # A fourth ink is not alpha: black is enlarged as a grey picture of its own.
            layers = np.split(pixels, [3], axis=-1) if picture.is_cmyk else [pixels]
            tiling = {"tile": arguments.tile, "wrap": arguments.wrap, "track": progress_bar("tile")}
            large = [apply_passes(passes, layer, goal.size(*shape), **tiling) for layer in layers]
            return np.dstack(large) if picture.is_cmyk else large[0]

        return enlarge

    def compare(small: np.ndarray, result: np.ndarray) -> np.ndarray:
        plain = upscale(small, goal.scale, "bicubic", width=goal.width, height=goal.height)
        return side_by_side([("bicubic", as_rgb8(plain)), (method, as_rgb8(result))])

    return Enlarger(prepare, compare)


def for_depth(arguments: argparse.Namespace, goal: Goal) -> Enlarger:
    for name in _NOT_FOR_DEPTH:
        value = vars(arguments)[name]
        require(value is None or value is False, f"--{name} does not go with --depth")
    upscaler = load_depth(goal.scale, arguments.weights)

    def enlarge(pixels: np.ndarray, _: list[str]) -> np.ndarray:
        track = progress_bar("tile")
        return apply_to_frame(upscaler, pixels, arguments.fill_holes, arguments.tile, track)

    return Enlarger(lambda _: enlarge, draw_beside_bicubic)
