"""Upscales images, by fractal coding and residual recovery."""

import argparse
import pkgutil
import sys
from collections.abc import Sequence
from pathlib import Path

from fsr_jax.cli.console import Parser, number_or, positive_integer, run_command
from fsr_jax.cli.startup import keep_memory, prepare_for_jax
from fsr_jax.io.formats import FORMATS
from fsr_jax.methods.registry import AUTO, METHODS, SOURCES

_FORCE = "overwrite existing files, though never an input"
_TEXTURE = "from faithful (0, the default) to crisp"
_DENOISE = "how strongly to remove noise and artefacts (default: judged from the pixels)"


def main(argv: Sequence[str] | None = None) -> int:
    parser = Parser(prog="fsr", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    _add_upscale_arguments(commands.add_parser("upscale", help="upscale images"))
    _add_recover_arguments(commands.add_parser("recover", help="improve another tool's result"))
    _add_encode_arguments(commands.add_parser("encode", help="write an image's fractal code"))
    _add_decode_arguments(commands.add_parser("decode", help="draw a fractal code at any scale"))
    _add_export_arguments(commands.add_parser("export", help="write a method as an ONNX model"))
    commands.add_parser("info", help="list devices, methods and shipped weights")
    return run_command(parser, _dispatch, argv)


def _add_upscale_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    methods = "; ".join(f"{name} ({method.summary})" for name, method in METHODS.items())
    add("inputs", nargs="+", type=Path, metavar="INPUT", help="images or folders; - for stdin")
    add("-o", "--output", help="a file, a folder or - (default: NAME_x4.EXT beside each input)")
    formats = [suffix[1:] for suffix in FORMATS]
    add("--format", type=str.lower, choices=formats, help="of the outputs (default: each input's)")
    add("--scale", type=float, help="how many times larger, up to 16; 1 only cleans (default: 4)")
    add("--width", type=positive_integer, metavar="N", help="upscale to this width instead")
    add("--height", type=positive_integer, metavar="N", help="or height; with both, fit within")
    add("--method", help=f"{methods}. Default: fsr; with --blur or --noise, pnp-recovery")
    add(
        "--blur",
        type=number_or(Path),
        metavar="WIDTH|FILE",
        help="undo a Gaussian of this width in input pixels, or a kernel (.npy or an image)",
    )
    add("--noise", type=number_or(str), metavar="LEVEL|auto", help="remove noise, out of 255")
    add("--depth", action="store_true", help="the inputs are depth or disparity frames")
    add("--fill-holes", action="store_true", help="with --depth, guess where there is no reading")
    add("--weights", type=Path, metavar="FILE", help="weights to use in place of the shipped ones")
    add("--source", choices=(AUTO, *SOURCES), help="which shipped weights (default: by the pixels)")
    add("--denoise", type=float, metavar="0..1", help=_DENOISE)
    add("--texture", type=float, metavar="0..1", help=_TEXTURE)
    add("--alpha", choices=["separate"], help="alpha is data, such as gloss, and hides nothing")
    add("--wrap", action="store_true", help="keep a repeating texture seamless")
    add("--compare", action="store_true", help="also write NAME_compare.png, beside bicubic")
    add("--tile", type=positive_integer, metavar="N", help="tile side; smaller takes less memory")
    add("--force", action="store_true", help=_FORCE)
    add(
        "--max-megapixels",
        type=positive_integer,
        default=1000,
        metavar="N",
        help="refuse a result larger than this (default: 1000)",
    )


def _add_recover_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("lr", type=Path, metavar="LR", help="the image that the tool was given")
    add("--base", type=Path, required=True, metavar="SR", help="the tool's result")
    add("-o", "--output", type=Path, metavar="FILE", help="default: NAME_recovered.EXT beside SR")
    add("--weights", type=Path, metavar="FILE", help="weights to use in place of the shipped ones")
    add("--denoise", type=float, metavar="0..1", help=_DENOISE)
    add("--show", type=Path, metavar="FILE.png", help="also draw what was recovered")
    add("--tile", type=positive_integer, metavar="N", help="tile side; smaller takes less memory")
    add("--force", action="store_true", help=_FORCE)


def _add_encode_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("image", type=Path, metavar="IMAGE")
    add("-o", "--output", type=Path, metavar="CODE", help="default: NAME.fsrc beside the image")
    add("--show", type=Path, metavar="FILE.png", help="also draw the partition and the error")
    add("--force", action="store_true", help=_FORCE)
    add = parser.add_argument_group("settings", argument_default=argparse.SUPPRESS).add_argument
    add("--largest", type=int, metavar="N", help="side of the first blocks (default: 16)")
    add("--smallest", type=int, metavar="N", help="side of blocks never split (default: 4)")
    add("--threshold", type=float, metavar="MSE", help="split above this error (default: 100)")
    add("--domain-step", type=int, metavar="N", help="pixels between domains (default: 1)")
    add("--window", type=int, metavar="N", help="side of the search window (default: by size)")
    add("--max-contrast", type=float, metavar="S", help="below 1 (default: 0.9)")


def _add_decode_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("code", type=Path, metavar="CODE")
    add("-o", "--output", type=Path, metavar="IMAGE", help="default: NAME_xN.png beside the code")
    add("--scale", type=positive_integer, default=1, help="how many times larger (default: 1)")
    add("--force", action="store_true", help=_FORCE)
    add = parser.add_argument_group("settings", argument_default=argparse.SUPPRESS).add_argument
    add("--tolerance", type=float, metavar="LEVELS", help="stop at this change (default: 0.01)")
    add("--max-passes", type=int, metavar="N", help="or after this many passes (default: 100)")


def _add_export_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", type=Path, required=True, metavar="FILE.onnx")
    add("--method", default="cnn", help="default: cnn")
    add("--scale", type=positive_integer, default=4, help="default: 4")
    add("--weights", type=Path, metavar="FILE", help="weights to use in place of the shipped ones")
    add("--source", choices=SOURCES, help="which shipped weights (default: clean)")
    add("--denoise", type=float, metavar="0..1", help="from clean to real, in place of a source")
    add("--texture", type=float, default=0, metavar="0..1", help=_TEXTURE)
    add("--force", action="store_true", help=_FORCE)


def _dispatch(arguments: argparse.Namespace) -> int:
    prepare_for_jax()
    keep_memory()
    # Imported late, so that help and mistyped arguments do not wait for JAX.
    return pkgutil.resolve_name(f"fsr_jax.cli.{arguments.command}:run")(arguments)


if __name__ == "__main__":
    sys.exit(main())
