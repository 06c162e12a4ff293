"""The rows of a table: our methods, users' models, and other tools' functions or results."""

import collections
import dataclasses
import functools
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from eval.scoring.cases import Case, folder_for, wrong_size
from fsr_jax.errors import about, require
from fsr_jax.imaging.orientations import ORIENTATIONS, inverse, orient
from fsr_jax.inference.channels import apply_passes, check_passes
from fsr_jax.inference.models import own_model
from fsr_jax.inference.output_size import OutputSize
from fsr_jax.inference.passes import Request, choose_passes
from fsr_jax.io.pairing import find_pairs, listed
from fsr_jax.io.reading import read_rgb8
from fsr_jax.io.weights import weights_hash
from fsr_jax.methods.registry import AUTO, METHODS, find_method
from fsr_jax.methods.upscaler import Upscaler
from train.peers import Peer


class Result(NamedTuple):
    sr: np.ndarray  # 8-bit RGB.
    weights_sha256: str = ""  # Of each file that made it, joined by "+".


class Entry(NamedTuple):
    label: str
    result: Callable[[Case, np.ndarray], Result]  # From a case and its LR input.
    request: Request | None = None  # If it is one of our methods.
    peer: Peer | None = None  # If it is another's function.


def our_method(
    request: Request, cases: Sequence[Case], ensemble: bool = False, label: str = ""
) -> Entry:
    """It gets the weights and passes that `fsr upscale` would choose for the input."""
    name, scale = request.method_name, cases[0].protocol.scale
    # Plain resizing is the same in every orientation.
    ensemble = ensemble and not find_method(name).is_resize
    passes = choose_passes(request, scale).passes
    for case in cases:
        with about(f"{case.path} with {name}", "score"):
            check_passes(passes, *case.lr_size)
    sha256 = functools.cache(weights_hash)

    def result(_: Case, lr: np.ndarray) -> Result:
        passes = choose_passes(request, scale, lr).passes
        paths = dict.fromkeys(path for each in passes for own in each.weights for path in own)
        passes = [each.wrapped(self_ensemble) if ensemble else each for each in passes]
        sr = apply_passes(passes, lr, OutputSize(scale).size(*lr.shape[:2]))
        return Result(sr, "+".join(map(sha256, paths)))

    marks = {
        f"source {request.source}": request.source not in (None, AUTO),
        f"texture {request.texture:g}": request.texture,
        "x8 self-ensemble": ensemble,
    }
    return Entry(", ".join([label or name, *filter(marks.get, marks)]), result, request)


def own_models(
    named: Sequence[tuple[str, Path]], cases: Sequence[Case], ensemble: bool
) -> list[Entry]:
    """A name may have a file for each scale."""
    scale, entries = math.ceil(cases[0].protocol.scale), []
    for label in dict(named):
        held = {path: own_model(path).settings for name, path in named if name == label}
        fitting = [path for path in held if held[path].scale == scale] or [*held][:1]
        require(len(fitting) == 1, f"{label} has several files for x{scale}: {listed(fitting)}")
        path, method = fitting[0], held[fitting[0]].method
        require(method in METHODS, f"{path} holds weights for {method}, which upscales no photo")
        entries.append(our_method(Request(method, path), cases, ensemble, label))
    return entries


def other_function(label: str, name: str) -> Entry:
    peer = Peer(name)
    return Entry(label, lambda case, lr: Result(peer(lr, case.protocol.scale)), peer=peer)


def require_distinct(entries: Sequence[Entry]) -> None:
    for label, count in collections.Counter(entry.label for entry in entries).items():
        require(count == 1, f"two rows would be called '{label}'; give one another name")


def self_ensemble(upscaler: Upscaler) -> Upscaler:
    """The mean result over the input's eight orientations."""

    def upscale_rgb(lr: Array) -> Array:
        results = (
            orient(upscaler.upscale_rgb(orient(lr, each)), inverse(each))
            for each in range(len(ORIENTATIONS))
        )
        return functools.reduce(jnp.add, results) / len(ORIENTATIONS)

    return dataclasses.replace(upscaler, upscale_rgb=upscale_rgb)


def other_tool(label: str, folder: Path, cases: Sequence[Case]) -> Entry:
    scale, sets = cases[0].protocol.scale, dict.fromkeys(case.set for case in cases)
    files: dict[Path, Path] = {}
    for name in sets:
        originals = [case.path for case in cases if case.set == name]
        files |= find_pairs(originals, folder_for(name, folder, len(sets), scale), scale)
    # A result of the uncropped original's size is refused too, as it may have been stretched.
    problems = [wrong_size(files[case.path], *case.hr_size) for case in cases]
    require(not any(problems), listed([problem for problem in problems if problem]))
    return Entry(label, lambda case, _: Result(read_rgb8(files[case.path])))
