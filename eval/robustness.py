"""Prints the default method's gain over bicubic on inputs that are not the benchmarks' kind.

JPEG inputs get the weights that `fsr upscale` would choose, and the clean ones beside them.
"""

import argparse
import functools
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy import ndimage

from eval.screens import draw_screens
from eval.tables import Table, as_markdown
from fsr_jax.api import load
from fsr_jax.cli.console import Parser, comma_separated, positive_integer, run_command
from fsr_jax.files.pictures import find_pictures, read_rgb8
from fsr_jax.files.saving import write_picture
from fsr_jax.files.sheets import side_by_side
from fsr_jax.imaging.metrics import psnr, scored_luma, whole_multiple
from fsr_jax.pixels import apply_upscaler
from train.degradations import as_jpeg, noisy, shrunk
from train.patches import central_patch

_QUALITIES = (50, 75, 95)
_NOISE = 2.0  # In 8-bit levels.
_CROP = 88  # In input pixels.
_TILE = 480
_SHOWN = 256  # In pixels of the result.

Pairs = list[tuple[np.ndarray, np.ndarray]]
Enlarge = Callable[[np.ndarray], np.ndarray]


def main(argv: Sequence[str] | None = None) -> int:
    parser = Parser(prog="python -m eval.robustness", description=__doc__)
    add = parser.add_argument
    add("kind", choices=("jpeg", "filters"), help="JPEG files; or other filters, noise and screens")
    add("--data", type=Path, required=True, metavar="DIR", help="a folder of pictures")
    add("--scale", type=comma_separated(positive_integer), default="4", help="such as 2,4")
    add("--out", type=Path, metavar="DIR", help="for the worst picture of each row of filters")
    return run_command(parser, _measure, argv)


def overshoot(result: np.ndarray, target: np.ndarray, scale: int) -> float:
    """How far luma leaves the range of the original nearby, as an RMS in levels.

    It counts ringing, and also sharp detail that is misplaced or too strong.
    """
    ours, true = scored_luma(result, scale), scored_luma(target, scale)
    low, high = (f(true, scale + 1 | 1) for f in (ndimage.minimum_filter, ndimage.maximum_filter))
    return float(np.sqrt(np.mean((ours - ours.clip(low, high)) ** 2)))


def _measure(arguments: argparse.Namespace) -> None:
    pictures = [read_rgb8(path) for path in find_pictures(arguments.data)]
    for scale in arguments.scale:
        if arguments.kind == "jpeg":
            table = _jpeg_table(pictures, scale)
        else:
            table = _filters_table(pictures, scale, arguments.out)
        print(as_markdown(table), flush=True)


def _jpeg_table(pictures: Sequence[np.ndarray], scale: int) -> Table:
    targets = [whole_multiple(picture, scale) for picture in pictures]
    table = [[f"x{scale}, JPEG quality", "bicubic", "fsr, clean weights", "fsr, default"]]
    for quality in _QUALITIES:
        pairs = [(as_jpeg(shrunk(target, scale), quality), target) for target in targets]
        default = _method("fsr", scale, source="compressed", quality=quality)
        methods = _method("bicubic", scale), _method("fsr", scale), default
        scores = [[psnr(each(small), true, scale) for small, true in pairs] for each in methods]
        table.append([str(quality), *(f"{np.mean(each):.2f}" for each in scores)])
    return table


def _filters_table(pictures: Sequence[np.ndarray], scale: int, out: Path | None) -> Table:
    methods = {name: _method(name, scale) for name in ("bicubic", "fsr")}
    table = [[f"x{scale}", "Mean gain", "Least gain", "Overshoot, bicubic", "Overshoot, fsr"]]
    for name, pairs in _inputs(pictures, scale):
        results = {label: [run(small) for small, _ in pairs] for label, run in methods.items()}
        results["original"] = [target for _, target in pairs]
        gains = _each(psnr, results, "fsr", scale) - _each(psnr, results, "bicubic", scale)
        ringing = (f"{_each(overshoot, results, label, scale).mean():.2f}" for label in methods)
        table.append([name, f"{gains.mean():+.2f}", f"{gains.min():+.2f}", *ringing])
        if out:
            worst = int(gains.argmin())
            panels = [(label, each[worst][:_SHOWN, :_SHOWN]) for label, each in results.items()]
            write_picture(out / f"x{scale} {name}.png", side_by_side(panels))
    return table


def _each(
    measure: Callable[..., float], results: dict[str, list[np.ndarray]], label: str, scale: int
) -> np.ndarray:
    pairs = zip(results[label], results["original"], strict=True)
    return np.array([measure(result, target, scale) for result, target in pairs])


def _inputs(pictures: Sequence[np.ndarray], scale: int) -> Iterator[tuple[str, Pairs]]:
    targets = [central_patch(None, picture, _CROP, scale)[1] for picture in pictures]
    rng = np.random.default_rng(0)
    for kernel in ("box", "lanczos", "nearest"):
        pairs = [(shrunk(target, scale, kernel), target) for target in targets]
        yield kernel, pairs
        if kernel != "nearest":
            yield (
                f"{kernel} and noise",
                [(noisy(small, _NOISE, rng), true) for small, true in pairs],
            )
    yield "screens", list(zip(draw_screens(1), draw_screens(scale), strict=True))


def _method(name: str, scale: int, **choice: Any) -> Enlarge:
    # Few sizes occur here, so windows that fit them exactly save more time than they compile for.
    return functools.partial(apply_upscaler, load(name, scale, **choice), tile=_TILE)


if __name__ == "__main__":
    sys.exit(main())
