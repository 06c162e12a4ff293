"""Times each method at x4, through `fsr_jax.upscale` and through the command, beside any peers."""

import argparse
import functools
import statistics
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import jax
import numpy as np

import fsr_jax
from benchmarks.command import run_fsr
from benchmarks.timing import median_seconds, seconds
from eval.reports.tables import as_markdown
from fsr_jax.cli.console import Parser, comma_separated, named, positive_integer, run_command
from fsr_jax.errors import InputError, require
from fsr_jax.fractal.collage import make_collages
from fsr_jax.imaging.colour import luma
from fsr_jax.imaging.levels import to_float
from fsr_jax.imaging.resample import resample
from fsr_jax.inference.crops import spread_crops
from fsr_jax.inference.mixes import CLEAN, judged_mix
from fsr_jax.inference.models import shipped_parts
from fsr_jax.io.reading import read_rgb8
from fsr_jax.io.writing import write_image
from fsr_jax.methods import cnn, fsr
from fsr_jax.methods.registry import METHODS, find_method
from train.peers import Peer

_SCALE, _TILE = 4, 192


def main(argv: Sequence[str] | None = None) -> int:
    parser = Parser(prog="python -m benchmarks.upscale", description=__doc__)
    add = parser.add_argument
    add("photo", type=Path, help="a real, large photo, which is downsampled to each size")
    add("--sizes", type=comma_separated(_size), default="130x100,320x180,1080x720")
    add("--methods", type=comma_separated(str), default=list(METHODS), help="default: all")
    add("--peer", **named(str, "MODULE:FUNCTION"), help="times are also ratios to the first one's")
    add("--repeats", type=positive_integer, default=5, help="default: 5")
    add("--no-command", action="store_true", help="leave out whole processes, which take longest")
    return run_command(parser, _measure, argv)


def _size(text: str) -> tuple[int, int]:
    width, _, height = text.partition("x")
    return positive_integer(height), positive_integer(width)


def _measure(arguments: argparse.Namespace) -> None:
    for name in arguments.methods:
        find_method(name)
    photo = read_rgb8(arguments.photo)
    images = [_downsampled(photo, size) for size in arguments.sizes]
    rows: dict[str, Callable[..., object]] = {label: Peer(name) for label, name in arguments.peer}
    rows |= {name: functools.partial(fsr_jax.upscale, method=name) for name in arguments.methods}
    sizes = [f"{width}x{height}" for height, width in arguments.sizes]
    print(f"JAX {jax.__version__} on {jax.devices()[0].device_kind}\n")

    columns = [_warm(rows, lr, arguments.repeats, bool(arguments.peer)) for lr in images]
    table = [[label, *(column.get(label, "too large") for column in columns)] for label in rows]
    print(as_markdown([["Seconds, warm", *sizes], *table]), flush=True)
    if not arguments.no_command:
        table = [
            [
                name,
                *(
                    _whole(name, lr) if name in x else ""
                    for lr, x in zip(images, columns, strict=True)
                ),
            ]
            for name in arguments.methods
        ]
        print(as_markdown([["Seconds, as a command", *sizes], *table]), flush=True)
    stages = _stages(_downsampled(photo, (_TILE, _TILE)))
    table = [[name, f"{time / sum(stages.values()):.0%}"] for name, time in stages.items()]
    print(as_markdown([["Stage of fsr", "Share of a tile's time"], *table]), end="")


def _downsampled(photo: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    factor = min(own / side for own, side in zip(photo.shape, size, strict=False))
    require(factor >= 1, f"the photo is smaller than {size[1]}x{size[0]}")
    return resample(photo[: int(size[0] * factor), : int(size[1] * factor)], size)


def _warm(
    rows: dict[str, Callable[..., object]], lr: np.ndarray, repeats: int, as_ratios: bool
) -> dict[str, str]:
    """They take turns, so that a machine's slow spell falls on all alike."""
    times: dict[str, list[float]] = {}
    for label, upscale in rows.items():
        try:
            upscale(lr, _SCALE)
            times[label] = []
        except InputError:
            if label not in METHODS:
                raise
    for label in [*times] * repeats:
        times[label].append(seconds(rows[label], lr, _SCALE))
    medians = {label: statistics.median(each) for label, each in times.items()}
    first = next(iter(medians.values()), 1)
    return {x: f"{time:.3f}" + f" ({time / first:.2f})" * as_ratios for x, time in medians.items()}


def _whole(method: str, lr: np.ndarray) -> str:
    """The second run, which finds its compiled code in the cache."""
    with tempfile.TemporaryDirectory() as folder:
        write_image(source := Path(folder, "input.png"), lr)
        times = [run_fsr("upscale", source, "--force", "--method", method)[0] for _ in range(2)]
    return f"{times[-1]:.1f}"


def _stages(pixels: np.ndarray) -> dict[str, float]:
    (part,), lr = shipped_parts("fsr", _SCALE, CLEAN), jax.device_put(to_float(pixels))
    settings, params = part.model.settings, part.model.params
    draft = fsr.draft(settings, params, lr)
    collages = functools.partial(make_collages, luma(draft.estimate)[..., 0], settings.collage)
    decoding = median_seconds(collages, collages()[1])
    return {
        "Judge": median_seconds(lambda: judged_mix(spread_crops(pixels), _SCALE)),
        "Error network": median_seconds(cnn.estimate, settings, params, lr),
        "Search": median_seconds(collages) - decoding,
        "Fitting and decoding": settings.rounds * decoding,
        "Recovery network": settings.rounds
        * median_seconds(fsr.recover, settings, params, lr, draft),
    }


if __name__ == "__main__":
    sys.exit(main())
