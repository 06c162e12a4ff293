"""The rows of a table: our methods, and folders of other tools' results."""

import argparse
import dataclasses
import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from eval.cases import Case, folder_for, wrong_size
from fsr_jax.api import load
from fsr_jax.errors import about, require
from fsr_jax.files.partners import find_partners, listed
from fsr_jax.files.pictures import read_rgb8
from fsr_jax.files.weights import serving_scale, shipped_weights, weights_hash
from fsr_jax.methods.names import find_method
from fsr_jax.methods.upscaler import Upscaler
from fsr_jax.pixels import apply_upscaler


class Contender(NamedTuple):
    label: str
    result: Callable[[Case, np.ndarray], np.ndarray]  # From a case and its input; 8-bit RGB.
    weights_sha256: str = ""


def our_method(
    method: str, cases: Sequence[Case], weights: Path | None, ensemble: bool = False
) -> Contender:
    scale, kind = cases[0].protocol.scale, find_method(method).model
    upscaler = load(method, scale, weights=weights if kind else None)
    path = (weights or shipped_weights(serving_scale(kind, scale), kind)) if kind else None
    for case in cases:
        with about(f"{case.path} with {method}", "score"):
            upscaler.check_size(*case.small_size)
    # Bicubic is the same in every orientation.
    if ensemble and method != "bicubic":
        upscaler, method = self_ensemble(upscaler), f"{method}, x8 self-ensemble"
    sha256 = weights_hash(path) if path else ""
    return Contender(method, lambda _, small: apply_upscaler(upscaler, small), sha256)


def self_ensemble(upscaler: Upscaler) -> Upscaler:
    """The mean result over the input's eight turns and mirror images."""

    def enlarge_rgb(small: Array) -> Array:
        results = (
            jnp.rot90(upscaler.enlarge_rgb(jnp.rot90(small[::way], turns)), -turns)[::way]
            for way in (1, -1)
            for turns in range(4)
        )
        return functools.reduce(jnp.add, results) / 8

    return dataclasses.replace(upscaler, enlarge_rgb=enlarge_rgb)


def add_outputs_argument(parser: argparse.ArgumentParser, summary: str) -> None:
    many: dict[str, Any] = {"action": "extend", "nargs": "+", "default": []}
    parser.add_argument("--outputs", type=_named_folder, metavar="NAME=DIR", help=summary, **many)


def _named_folder(text: str) -> tuple[str, Path]:
    name, _, folder = text.partition("=")
    if not (name.strip() and folder):
        raise argparse.ArgumentTypeError(f"'{text}' is not NAME=DIR")
    return name.strip(), Path(folder).expanduser()


def other_tool(label: str, folder: Path, cases: Sequence[Case]) -> Contender:
    scale, sets = cases[0].protocol.scale, dict.fromkeys(case.set for case in cases)
    files: dict[Path, Path] = {}
    for name in sets:
        targets = [case.path for case in cases if case.set == name]
        files |= find_partners(targets, folder_for(name, folder, len(sets), scale), scale)
    # A result of the uncropped original's size is refused too, as it may have been stretched.
    problems = [
        wrong_size(files[case.path], *(scale * side for side in case.small_size)) for case in cases
    ]
    require(not any(problems), listed([problem for problem in problems if problem]))
    return Contender(label, lambda case, _: read_rgb8(files[case.path]))
