"""`fsr encode`."""

import argparse

import numpy as np

from fsr_jax.cli.jobs import check_targets
from fsr_jax.coding import check_codable, draw_code, encode_picture
from fsr_jax.errors import about
from fsr_jax.files.codes import write_code
from fsr_jax.files.pictures import open_picture
from fsr_jax.files.saving import format_of, write_picture
from fsr_jax.fractal.quadtree import QuadtreeSettings
from fsr_jax.records import with_changes


def run(arguments: argparse.Namespace) -> int:
    source, drawing = arguments.picture, arguments.show
    settings = with_changes(QuadtreeSettings(), vars(arguments))
    picture = open_picture(source).without_inks()
    target = arguments.output or source.with_suffix(".fsrc")
    with about(source, "encode"):
        check_codable(picture.image.height, picture.image.width)
    if drawing:
        format_of(drawing)
    pixels = picture.pixels()
    check_targets([source], [target, drawing] if drawing else [target], arguments.force)
    with about(source, "encode"):
        coded = encode_picture(pixels, settings, picture.profile)
    write_code(target, coded)

    sizes, squares = np.unique(coded.code.size, return_counts=True)
    blocks = squares // (sizes // settings.smallest) ** 2
    partition = ", ".join(f"{n} of {size}x{size}" for size, n in zip(sizes, blocks, strict=True))
    print(f"{source} -> {target} (blocks: {partition})")
    if drawing:
        write_picture(drawing, draw_code(coded, pixels))
        print(f"Drew the partition and the error in {drawing}")
    return 0
