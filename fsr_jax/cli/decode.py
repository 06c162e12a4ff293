"""`fsr decode`."""

import argparse

from fsr_jax.cli.jobs import check_targets
from fsr_jax.coding import check_codable, decode_picture
from fsr_jax.errors import about
from fsr_jax.files.codes import read_code
from fsr_jax.files.saving import check_size, write_picture
from fsr_jax.fractal.attractor import DecodeSettings
from fsr_jax.records import with_changes


def run(arguments: argparse.Namespace) -> int:
    source, scale = arguments.code, arguments.scale
    settings = with_changes(DecodeSettings(), vars(arguments))
    coded = read_code(source)
    # Of the formats, only TIFF holds floats.
    suffix = ".tif" if coded.dtype.kind == "f" else ".png"
    target = arguments.output or source.with_name(f"{source.stem}_x{scale}{suffix}")
    height, width, _ = coded.chroma.shape
    with about(source, "decode"):
        check_codable(height, width, scale)
    check_size(target, width * scale, height * scale)
    check_targets([source], [target], arguments.force)
    notes = write_picture(target, decode_picture(coded, scale, settings), profile=coded.profile)
    print("; ".join([f"{source} -> {target} ({width * scale}x{height * scale})", *notes]))
    return 0
