"""`fsr recover`."""

import argparse
import dataclasses

import numpy as np

from fsr_jax.cli.console import progress_bar
from fsr_jax.cli.jobs import Naming, check_outputs
from fsr_jax.errors import about
from fsr_jax.imaging.alpha import as_rgb8
from fsr_jax.imaging.montage import side_by_side
from fsr_jax.inference.recovery import load_recovery, recover_image, scale_of
from fsr_jax.io.formats import check_size
from fsr_jax.io.reading import as_photo, open_image
from fsr_jax.io.writing import write_image

_SHOWN_GAIN = 8


def run(arguments: argparse.Namespace) -> int:
    lr, base = (as_photo(open_image(path)) for path in (arguments.lr, arguments.base))
    suffix = Naming("").suffix_for(base.path.suffix, is_animated=False)
    output = arguments.output or base.path.with_name(f"{base.path.stem}_recovered{suffix}")
    height, width = base.size
    with about(base.path, "recover"):
        load_recovery(scale_of(lr.size, base.size), arguments.weights)  # Fails before decoding.
    check_size(output, width, height)
    if arguments.show:
        check_size(arguments.show, 4 * width, 2 * height)
    outputs = [output, arguments.show] if arguments.show else [output]
    check_outputs([lr.path, base.path], outputs, arguments.force)

    images = lr.pixels(), base.pixels()
    with about(base.path, "recover"):
        result, found = recover_image(
            *images, arguments.weights, arguments.tile, arguments.denoise, progress_bar("tile")
        )
    # Upscalers often drop an image's profile and EXIF, which the LR one still has.
    same_colours = (lr.bands.colour > 1) == (result.shape[-1] > 2)
    is_bare = not (base.metadata.profile or base.metadata.exif or base.metadata.geo_tags)
    described = lr if same_colours and is_bare else base
    own = described.metadata
    unread = tuple(dict.fromkeys([*own.unread, *base.metadata.unread]))
    described = dataclasses.replace(described, metadata=dataclasses.replace(own, unread=unread))
    notes = write_image(output, result, described)
    print("; ".join([f"{base.path} -> {output} ({width}x{height})", *found, *notes]))
    if arguments.show:
        write_image(arguments.show, _drawing(as_rgb8(images[1]), as_rgb8(result)))
        print(f"Drew what was recovered in {arguments.show}")
    return 0


def _drawing(base: np.ndarray, result: np.ndarray) -> np.ndarray:
    change = (128 + _SHOWN_GAIN * (result.astype(np.int16) - base)).clip(0, 255).astype(np.uint8)
    return side_by_side(
        [("base", base), (f"recovered, x{_SHOWN_GAIN}", change), ("result", result)]
    )
