"""What `fsr upscale` does to one image's pixels, for photos and for depth frames."""

import argparse
import dataclasses
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fsr_jax.api import upscale
from fsr_jax.cli.console import progress_bar
from fsr_jax.errors import require
from fsr_jax.imaging.alpha import as_rgb8
from fsr_jax.imaging.montage import side_by_side
from fsr_jax.inference.channels import check_passes, upscale_image
from fsr_jax.inference.depth import apply_to_frame, draw_beside_bicubic, load_depth
from fsr_jax.inference.output_size import OutputSize
from fsr_jax.inference.passes import Request, choose_passes
from fsr_jax.inference.values import as_colours
from fsr_jax.io.image_file import ImageFile
from fsr_jax.io.writing import Frame

_NOT_FOR_DEPTH = (
    *("method", "source", "denoise", "texture", "blur", "noise"),
    *("wrap", "alpha", "width", "height"),
)


class Mode(NamedTuple):
    check: Callable[[ImageFile], None]  # Fails at once if the file's header rules it out.
    # From a frame, its pixels and those to judge it by, to the result and notes for the user.
    run: Callable[[ImageFile, np.ndarray, np.ndarray], tuple[Frame, list[str]]]
    compare: Callable[[np.ndarray, np.ndarray], np.ndarray]  # Draws a montage of input and result.


def for_photos(arguments: argparse.Namespace, output_size: OutputSize) -> Mode:
    require(not arguments.fill_holes, "--fill-holes goes with --depth")
    require(not (arguments.weights and arguments.source), "give --weights or --source, not both")
    given = {name: vars(arguments)[name] for name in ("blur", "noise")}
    options = {name: value for name, value in given.items() if value is not None}
    strengths = {"denoise": arguments.denoise, "texture": arguments.texture or 0}
    request = Request(
        arguments.method, arguments.weights, arguments.source, None, options, **strengths
    )
    # A wrong option or weights file is one error, not one for each image.
    knows_scale = not (output_size.width or output_size.height)
    if (arguments.weights and knows_scale) or (options and not arguments.weights):
        choose_passes(request, output_size.scale)

    def check(file: ImageFile) -> None:
        passes = choose_passes(request, output_size.ratio(*file.size), file=file).passes
        check_passes(passes, *file.size, arguments.tile)

    def run(file: ImageFile, pixels: np.ndarray, judged: np.ndarray) -> tuple[Frame, list[str]]:
        tiling = {"tile": arguments.tile, "wrap": arguments.wrap, "track": progress_bar("tile")}
        bands = file.bands._replace(alpha=None) if arguments.alpha == "separate" else file.bands
        as_asked = dataclasses.replace(file, bands=bands)
        sr, notes = upscale_image(request, pixels, output_size, as_asked, judged, **tiling)
        return Frame.made_from(file, sr), notes

    def compare(lr: np.ndarray, result: np.ndarray) -> np.ndarray:
        lr, result = (as_colours(each, like=lr) for each in (lr, result))
        plain = upscale(
            lr, output_size.scale, "bicubic", width=output_size.width, height=output_size.height
        )
        return side_by_side([("bicubic", as_rgb8(plain)), (request.method_name, as_rgb8(result))])

    return Mode(check, run, compare)


def for_depth(arguments: argparse.Namespace, output_size: OutputSize) -> Mode:
    for name in _NOT_FOR_DEPTH:
        value = vars(arguments)[name]
        require(value is None or value is False, f"--{name} does not go with --depth")
    upscaler = load_depth(output_size.scale, arguments.weights)

    def check(file: ImageFile) -> None:
        require(file.bands.colour < 4 and not file.bands.others, "a depth frame has one channel")
        check_passes([upscaler], *file.size, arguments.tile)

    def run(file: ImageFile, pixels: np.ndarray, _: np.ndarray) -> tuple[Frame, list[str]]:
        mark, track = file.metadata.no_data, progress_bar("tile")
        readings = np.where(pixels == mark, 0, pixels)
        sr = apply_to_frame(upscaler, readings, arguments.fill_holes, arguments.tile, track)
        if mark is not None and not arguments.fill_holes:
            blocks = pixels[..., :1].repeat(upscaler.scale, 0).repeat(upscaler.scale, 1)
            sr = np.where(blocks == mark, blocks, sr)
        # Depths are not colours, and no gamma or profile may be applied to them.
        metadata = dataclasses.replace(file.metadata, profile=b"", colour_chunks={})
        return Frame.made_from(dataclasses.replace(file, metadata=metadata), sr), []

    return Mode(check, run, draw_beside_bicubic)
