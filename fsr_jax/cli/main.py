"""Enlarges pictures, by fractal coding and residual recovery."""

import argparse
import importlib
import sys
from collections.abc import Sequence
from pathlib import Path

from fsr_jax.cli.console import Parser, positive_integer, run_command
from fsr_jax.methods.names import METHODS


def main(argv: Sequence[str] | None = None) -> int:
    parser = Parser(prog="fsr", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    _add_upscale_arguments(commands.add_parser("upscale", help="enlarge pictures"))
    commands.add_parser("info", help="list devices, methods and shipped weights")
    return run_command(parser, _dispatch, argv)


def _add_upscale_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    methods = "; ".join(f"{name} ({method.summary})" for name, method in METHODS.items())
    add("inputs", nargs="+", type=Path, metavar="INPUT", help="pictures, or folders of them")
    add("-o", "--output", help="a file or a folder (default: NAME_x4.EXT beside each input)")
    add("--scale", type=positive_integer, default=4, help="how many times larger (default: 4)")
    add("--method", default="fsr", help=f"{methods}. Default: fsr")
    add("--weights", type=Path, metavar="FILE", help="weights to use in place of the shipped ones")
    add("--tile", type=positive_integer, metavar="N", help="tile side; smaller takes less memory")
    add("--force", action="store_true", help="overwrite existing files, though never an input")
    add(
        "--max-megapixels",
        type=positive_integer,
        default=1000,
        metavar="N",
        help="refuse a result larger than this (default: 1000)",
    )


def _dispatch(arguments: argparse.Namespace) -> int:
    # Imported late, so that help and mistyped arguments do not wait for JAX.
    return importlib.import_module(f"fsr_jax.cli.{arguments.command}").run(arguments)


if __name__ == "__main__":
    sys.exit(main())
