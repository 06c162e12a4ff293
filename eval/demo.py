"""Shrinks a photo that scikit-image ships, enlarges it again, and compares fsr with bicubic."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

import skimage.data

import fsr_jax
from fsr_jax.cli.console import Parser, run_command
from fsr_jax.files.saving import write_picture
from fsr_jax.files.sheets import side_by_side
from fsr_jax.imaging.metrics import make_pair, psnr

_SCALE = 4


def main(argv: Sequence[str] | None = None) -> int:
    parser = Parser(prog="python -m eval.demo", description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("out/demo"), help="default: out/demo")
    return run_command(parser, _demonstrate, argv)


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
        "comparison.png": side_by_side(list(panels.items())),
    }
    for name, picture in files.items():
        write_picture(arguments.out / name, picture)
        print(f"Wrote {arguments.out / name}")


if __name__ == "__main__":
    sys.exit(main())
