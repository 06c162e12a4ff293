"""Enlarges pictures, by fractal coding and residual recovery."""

import argparse
import contextlib
import gc
import importlib
import os
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path

import platformdirs

from fsr_jax.cli.console import Parser, number_or, positive_integer, run_command
from fsr_jax.methods.names import METHODS, SOURCES

_CACHE_BYTES = 256 * 2**20
_OBJECTS_BETWEEN_SWEEPS = 100_000
_FORCE = "overwrite existing files, though never an input"


def main(argv: Sequence[str] | None = None) -> int:
    parser = Parser(prog="fsr", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    _add_upscale_arguments(commands.add_parser("upscale", help="enlarge pictures"))
    _add_recover_arguments(commands.add_parser("recover", help="improve another tool's result"))
    _add_encode_arguments(commands.add_parser("encode", help="write a picture's fractal code"))
    _add_decode_arguments(commands.add_parser("decode", help="draw a fractal code at any scale"))
    commands.add_parser("info", help="list devices, methods and shipped weights")
    return run_command(parser, _dispatch, argv)


def _add_upscale_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    methods = "; ".join(f"{name} ({method.summary})" for name, method in METHODS.items())
    add("inputs", nargs="+", type=Path, metavar="INPUT", help="pictures, or folders of them")
    add("-o", "--output", help="a file or a folder (default: NAME_x4.EXT beside each input)")
    add("--scale", type=float, help="how many times larger: above 1, up to 16 (default: 4)")
    add("--width", type=positive_integer, metavar="N", help="enlarge to this width instead")
    add("--height", type=positive_integer, metavar="N", help="or height; with both, fit within")
    add("--method", help=f"{methods}. Default: fsr; with --blur or --noise, pnp-recovery")
    add(
        "--blur",
        type=number_or(Path),
        metavar="WIDTH|FILE",
        help="undo a Gaussian of this width in input pixels, or a kernel (.npy or a picture)",
    )
    add("--noise", type=number_or(str), metavar="LEVEL|auto", help="remove noise, out of 255")
    add("--depth", action="store_true", help="the inputs are depth or disparity frames")
    add("--fill-holes", action="store_true", help="with --depth, guess where there is no reading")
    add("--weights", type=Path, metavar="FILE", help="weights to use in place of the shipped ones")
    add("--source", choices=SOURCES, help="which shipped weights (default: by the file's format)")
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
    add("small", type=Path, metavar="LR", help="the picture that the tool was given")
    add("--base", type=Path, required=True, metavar="SR", help="the tool's result")
    add("-o", "--output", type=Path, metavar="FILE", help="default: NAME_recovered.EXT beside SR")
    add("--weights", type=Path, metavar="FILE", help="weights to use in place of the shipped ones")
    add("--show", type=Path, metavar="FILE.png", help="also draw what was recovered")
    add("--tile", type=positive_integer, metavar="N", help="tile side; smaller takes less memory")
    add("--force", action="store_true", help=_FORCE)


def _add_encode_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("picture", type=Path, metavar="PICTURE")
    add("-o", "--output", type=Path, metavar="CODE", help="default: NAME.fsrc beside the picture")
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
    add("-o", "--output", type=Path, metavar="PICTURE", help="default: NAME_xN.png beside the code")
    add("--scale", type=positive_integer, default=1, help="how many times larger (default: 1)")
    add("--force", action="store_true", help=_FORCE)
    add = parser.add_argument_group("settings", argument_default=argparse.SUPPRESS).add_argument
    add("--tolerance", type=float, metavar="LEVELS", help="stop at this change (default: 0.01)")
    add("--max-passes", type=int, metavar="N", help="or after this many passes (default: 100)")


def _dispatch(arguments: argparse.Namespace) -> int:
    _keep_compilations()
    # Importing and tracing make many lasting objects, and sweeping them often slows the start.
    gc.set_threshold(_OBJECTS_BETWEEN_SWEEPS)
    # Imported late, so that help and mistyped arguments do not wait for JAX.
    return importlib.import_module(f"fsr_jax.cli.{arguments.command}").run(arguments)


def _keep_compilations() -> None:
    """Compiling takes longer than enlarging a small picture, so later runs reuse it."""
    cache = platformdirs.user_cache_path("fsr-jax")
    with contextlib.suppress(OSError):  # A read-only home only makes runs slower.
        cache.mkdir(parents=True, exist_ok=True)
    if os.access(cache, os.W_OK) and "JAX_COMPILATION_CACHE_DIR" not in os.environ:
        os.environ["JAX_COMPILATION_CACHE_DIR"] = str(cache)
        os.environ["JAX_COMPILATION_CACHE_MAX_SIZE"] = str(_CACHE_BYTES)
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
    # An entry that cannot be read or written is compiled again, so there is nothing to act on.
    warnings.filterwarnings("ignore", "Error .* persistent compilation cache")


if __name__ == "__main__":
    sys.exit(main())
