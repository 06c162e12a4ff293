"""`fsr recover`."""

import argparse

import numpy as np

from fsr_jax.cli.console import progress_bar
from fsr_jax.cli.jobs import check_targets
from fsr_jax.errors import about
from fsr_jax.files.pictures import open_picture
from fsr_jax.files.saving import FORMATS, check_size, write_picture
from fsr_jax.files.sheets import side_by_side
from fsr_jax.imaging.alpha import as_rgb8
from fsr_jax.pixels import check_pixels
from fsr_jax.recovering import apply_to_base, load_recovery, scale_of

_SHOWN_GAIN = 8


def run(arguments: argparse.Namespace) -> int:
    small, base = (open_picture(path).without_inks() for path in (arguments.small, arguments.base))
    suffix = base.path.suffix if base.path.suffix.lower() in FORMATS else ".png"
    target = arguments.output or base.path.with_name(f"{base.path.stem}_recovered{suffix}")
    height, width = base.image.height, base.image.width
    with about(base.path, "recover"):
        scale = scale_of((small.image.height, small.image.width), (height, width))
        upscaler = load_recovery(scale, arguments.weights)
    check_size(target, width, height)
    if arguments.show:
        check_size(arguments.show, 4 * width, 2 * height)
    targets = [target, arguments.show] if arguments.show else [target]
    check_targets([small.path, base.path], targets, arguments.force)

    pictures = small.pixels(), base.pixels()
    with about(base.path, "recover"):
        for pixels in pictures:
            check_pixels(pixels)
        result = apply_to_base(upscaler, *pictures, arguments.tile, progress_bar("tile"))
    # Upscalers often drop a picture's profile and EXIF, which the small one still has.
    same_colours = (small.image.bands > 2) == (result.shape[-1] > 2)
    described = small if same_colours and not (base.profile or base.exif) else base
    notes = write_picture(target, result, described)
    print("; ".join([f"{base.path} -> {target} ({width}x{height})", *notes]))
    if arguments.show:
        write_picture(arguments.show, _drawing(as_rgb8(pictures[1]), as_rgb8(result)))
        print(f"Drew what was recovered in {arguments.show}")
    return 0


def _drawing(base: np.ndarray, result: np.ndarray) -> np.ndarray:
    change = (128 + _SHOWN_GAIN * (result.astype(np.int16) - base)).clip(0, 255).astype(np.uint8)
    return side_by_side(
        [("base", base), (f"recovered, x{_SHOWN_GAIN}", change), ("result", result)]
    )
