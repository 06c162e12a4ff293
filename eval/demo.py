"""Shrinks a photo that scikit-image ships, enlarges it again, and compares fsr with bicubic."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import skimage.data
from PIL import Image, ImageDraw

import fsr_jax
from fsr_jax.cli.console import Parser, run_command
from fsr_jax.files.saving import write_picture
from fsr_jax.imaging.metrics import make_pair, psnr

_SCALE = 4
_LABEL_HEIGHT, _GAP = 36, 8


def main(argv: Sequence[str] | None = None) -> int:
    parser = Parser(prog="python -m eval.demo", description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("out/demo"), help="default: out/demo")
    return run_command(parser, _demonstrate, argv)


def side_by_side(panels: dict[str, np.ndarray]) -> np.ndarray:
    """RGB pictures of one size in a row, each under its label."""
    height, width, _ = next(iter(panels.values())).shape
    sheet = Image.new("RGB", (len(panels) * (width + _GAP) - _GAP, _LABEL_HEIGHT + height), "white")
    for index, (label, panel) in enumerate(panels.items()):
        left = index * (width + _GAP)
        sheet.paste(Image.fromarray(panel), (left, _LABEL_HEIGHT))
        # Pillow's own font, as a fresh machine may have no other.
        middle = (left + width // 2, _LABEL_HEIGHT // 2)
        ImageDraw.Draw(sheet).text(middle, label, "black", anchor="mm", font_size=22)
    return np.asarray(sheet)


def _demonstrate(arguments: argparse.Namespace) -> None:
    # NASA's portrait of Eileen Collins, which is in the public domain.
    small, original = make_pair(skimage.data.astronaut(), _SCALE)
    results = {method: fsr_jax.upscale(small, _SCALE, method) for method in ("bicubic", "fsr")}
    panels = {
        f"{method} x{_SCALE}: PSNR {psnr(result, original, _SCALE):.2f} dB": result
        for method, result in results.items()
    }
    print(*panels, sep="\n")
    files = {
        "input.png": small,
        "fsr_x4.png": results["fsr"],
        "comparison.png": side_by_side(panels),
    }
    for name, picture in files.items():
        write_picture(arguments.out / name, picture)
        print(f"Wrote {arguments.out / name}")


if __name__ == "__main__":
    sys.exit(main())
