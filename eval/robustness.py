"""Prints the default method's gain over bicubic on inputs that are not the benchmarks' kind."""

import argparse
import functools
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy import ndimage

from eval.reports.tables import Table, as_markdown
from eval.scoring.cases import find_cases
from eval.scoring.datasets import find_sets
from eval.scoring.degraded import degraded_table, write_inputs
from eval.scoring.protocol import Protocol
from eval.scoring.screens import draw_screens
from fsr_jax.api import upscale
from fsr_jax.cli.console import Parser, comma_separated, named, positive_integer, run_command
from fsr_jax.errors import require
from fsr_jax.imaging.metrics import psnr, scored_luma, whole_multiple
from fsr_jax.imaging.montage import side_by_side
from fsr_jax.imaging.resize import make_lr
from fsr_jax.io.folders import find_images
from fsr_jax.io.reading import read_rgb8
from fsr_jax.io.writing import write_image
from train.data.degradations.codecs import saved
from train.data.degradations.noise import noisy
from train.data.degradations.resizing import resized
from train.data.patches import central_crop

_QUALITIES = (50, 75, 95)
_NOISE = 2.0  # In 8-bit levels.
_CROP = 88  # In input pixels.
_SHOWN = 256  # In pixels of the result.

type Cases = list[tuple[np.ndarray, np.ndarray]]
type Upscale = Callable[[np.ndarray], np.ndarray]


def main(argv: Sequence[str] | None = None) -> int:
    parser = Parser(prog="python -m eval.robustness", description=__doc__)
    add = parser.add_argument
    add(
        "kind", choices=("jpeg", "filters", "real"), help="real is blur, noise, aliasing and codecs"
    )
    add("--data", type=Path, required=True, metavar="DIR", help="a folder of images")
    add("--scale", type=comma_separated(positive_integer), default="4", help="such as 2,4")
    add("--out", type=Path, metavar="DIR", help="for real's inputs, or the filters' worst images")
    add = parser.add_argument_group("for real").add_argument
    add("--inputs", type=Path, metavar="DIR", help="LR images, or a folder of them for each kind")
    add("--peer", **named(str, "MODULE:FUNCTION"), help="other upscalers, as function(lr, scale)")
    add("--lpips", action="store_true", help="add LPIPS, and leave out the rows of fixed sources")
    return run_command(parser, _measure, argv)


def overshoot(result: np.ndarray, hr: np.ndarray, scale: int) -> float:
    """How far luma leaves the range of the original nearby, as an RMS in levels.

    It counts ringing, and also sharp detail that is misplaced or too strong.
    """
    ours, true = scored_luma(result, scale), scored_luma(hr, scale)
    low, high = (f(true, scale + 1 | 1) for f in (ndimage.minimum_filter, ndimage.maximum_filter))
    return float(np.sqrt(np.mean((ours - ours.clip(low, high)) ** 2)))


def _measure(arguments: argparse.Namespace) -> None:
    is_real = arguments.kind == "real"
    for option in ("inputs", "peer", "lpips"):
        require(is_real or not vars(arguments)[option], f"--{option} goes with real")
    images = [] if is_real else [read_rgb8(path) for path in find_images(arguments.data)]
    for scale in arguments.scale:
        if is_real:
            table = _real_table(arguments, scale)
        elif arguments.kind == "jpeg":
            table = _jpeg_table(images, scale)
        else:
            table = _filters_table(images, scale, arguments.out)
        print(as_markdown(table), flush=True)


def _jpeg_table(images: Sequence[np.ndarray], scale: int) -> Table:
    hr_images = [whole_multiple(image, scale) for image in images]
    table = [[f"x{scale}, JPEG quality", "bicubic", "fsr, clean weights", "fsr, default"]]
    for quality in _QUALITIES:
        pairs = [
            (saved(make_lr(hr, scale), format="JPEG", quality=quality), hr) for hr in hr_images
        ]
        clean = _method("fsr", scale, source="clean")
        methods = _method("bicubic", scale), clean, _method("fsr", scale)
        scores = [[psnr(each(lr), true, scale) for lr, true in pairs] for each in methods]
        table.append([str(quality), *(f"{np.mean(each):.2f}" for each in scores)])
    return table


def _real_table(arguments: argparse.Namespace, scale: int) -> Table:
    images, *others = find_sets(arguments.data)
    require(not others, f"{arguments.data} holds several sets; give one")
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.inputs or (arguments.out or Path(scratch)) / f"x{scale}"
        if not arguments.inputs:
            is_within = folder.resolve().is_relative_to(images.folder.resolve())
            require(not is_within, f"{folder} is within {images.folder}; give another --out")
            find_cases([images], Protocol(scale))  # Fails now on an image that cannot be scored.
            write_inputs(images, scale, folder)
        return degraded_table(images, scale, folder, arguments.peer, arguments.lpips)


def _filters_table(images: Sequence[np.ndarray], scale: int, out: Path | None) -> Table:
    methods = {name: _method(name, scale) for name in ("bicubic", "fsr")}
    table = [[f"x{scale}", "Mean gain", "Least gain", "Overshoot, bicubic", "Overshoot, fsr"]]
    for name, pairs in _inputs(images, scale):
        results = {label: [run(lr) for lr, _ in pairs] for label, run in methods.items()}
        results["original"] = [hr for _, hr in pairs]
        gains = _each(psnr, results, "fsr", scale) - _each(psnr, results, "bicubic", scale)
        ringing = (f"{_each(overshoot, results, label, scale).mean():.2f}" for label in methods)
        table.append([name, f"{gains.mean():+.2f}", f"{gains.min():+.2f}", *ringing])
        if out:
            worst = int(gains.argmin())
            panels = [(label, each[worst][:_SHOWN, :_SHOWN]) for label, each in results.items()]
            write_image(out / f"x{scale} {name}.png", side_by_side(panels))
    return table


def _each(
    measure: Callable[..., float], results: dict[str, list[np.ndarray]], label: str, scale: int
) -> np.ndarray:
    pairs = zip(results[label], results["original"], strict=True)
    return np.array([measure(result, hr, scale) for result, hr in pairs])


def _inputs(images: Sequence[np.ndarray], scale: int) -> Iterator[tuple[str, Cases]]:
    hr_images = [central_crop(None, image, _CROP, scale)[1] for image in images]
    rng = np.random.default_rng(0)
    for kernel in ("box", "lanczos", "nearest"):
        pairs = [(resized(hr, (_CROP, _CROP), kernel), hr) for hr in hr_images]
        yield kernel, pairs
        if kernel != "nearest":
            yield (
                f"{kernel} and noise",
                [(noisy(lr, _NOISE, rng), true) for lr, true in pairs],
            )
    yield "screens", list(zip(draw_screens(1), draw_screens(scale), strict=True))


def _method(name: str, scale: int, **choice: Any) -> Upscale:
    return functools.partial(upscale, scale=scale, method=name, **choice)


if __name__ == "__main__":
    sys.exit(main())
