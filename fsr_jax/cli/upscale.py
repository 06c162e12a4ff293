"""`fsr upscale`."""

import argparse
import functools
from collections.abc import Callable, Sequence

import numpy as np
from tqdm import tqdm

from fsr_jax.api import load_passes, upscale
from fsr_jax.cli.console import report
from fsr_jax.cli.jobs import Job, check_free, is_done, plan
from fsr_jax.errors import InputError, about, require
from fsr_jax.files.atomic import check_writable
from fsr_jax.files.pictures import Picture, open_picture
from fsr_jax.files.saving import check_size, write_picture
from fsr_jax.files.sheets import side_by_side
from fsr_jax.goal import Goal
from fsr_jax.imaging.alpha import as_rgb8
from fsr_jax.methods.names import find_method
from fsr_jax.methods.upscaler import Upscaler
from fsr_jax.pixels import apply_passes, check_passes

Loader = Callable[[float, str, int | None], Sequence[Upscaler]]  # From ratio, source and quality.

# On a terminal only, and only once the work has gone on for a while.
_bar = functools.partial(tqdm, disable=None, leave=False, delay=1)


def run(arguments: argparse.Namespace) -> int:
    fitted = arguments.width or arguments.height
    require(arguments.scale is None or not fitted, "give --scale, or --width and --height")
    goal = Goal(
        4 if arguments.scale is None else arguments.scale, arguments.width, arguments.height
    )
    require(not (arguments.weights and arguments.source), "give --weights or --source, not both")
    jobs = plan(arguments.inputs, arguments.output, goal, arguments.compare)

    @functools.lru_cache(maxsize=4)
    def load(ratio: float, source: str, quality: int | None) -> Sequence[Upscaler]:
        return load_passes(arguments.method, ratio, arguments.weights, source, quality)

    # A wrong method or weights file is one error, not one for each picture.
    find_method(arguments.method)
    if arguments.weights and not fitted:
        load(goal.scale, "clean", None)
    failed = False
    for job in _bar(jobs, unit="file"):
        try:
            tqdm.write(_upscale_file(job, goal, load, arguments))
        except InputError as error:
            failed = True
            with tqdm.external_write_mode():
                report(error)
    return int(failed)


def _upscale_file(job: Job, goal: Goal, load: Loader, arguments: argparse.Namespace) -> str:
    """Does one job, and returns the line that says so."""
    picture = open_picture(job.source)
    require(not job.conflict, f"cannot enlarge {job.source}: {job.conflict}")
    if not (arguments.force or job.named) and _is_current(job) and is_done(job, goal):
        if arguments.compare and not job.comparison.exists():
            _write_comparison(job, picture, goal, arguments.method)
        return f"{job.source}: skipped, as {job.target} is already there"
    for target in job.outputs(arguments.compare):
        check_free(target, arguments.force)
    shape = picture.image.height, picture.image.width
    with about(job.source, "enlarge"):
        height, width = size = goal.size(*shape)
        require(
            width * height <= arguments.max_megapixels * 10**6,
            f"{width}x{height} is past the limit of {arguments.max_megapixels} megapixels; "
            "--max-megapixels raises it",
        )
        source = arguments.source or ("compressed" if picture.lossy else "clean")
        passes = load(goal.ratio(*shape), source, None if arguments.source else picture.quality)
        check_passes(passes, *shape)
    check_size(job.target, width, height)
    pixels = picture.pixels()
    check_writable(job.target)

    # A fourth ink is not alpha: black is enlarged as a grey picture of its own.
    layers = np.split(pixels, [3], axis=-1) if picture.is_cmyk else [pixels]
    tile, track = arguments.tile, functools.partial(_bar, unit="tile")
    with about(job.source, "enlarge"):
        enlarged = [
            apply_passes(passes, layer, size, tile=tile, wrap=arguments.wrap, track=track)
            for layer in layers
        ]
    notes = write_picture(
        job.target, np.dstack(enlarged) if picture.is_cmyk else enlarged[0], picture
    )
    if arguments.compare:
        _write_comparison(job, picture, goal, arguments.method)
        notes.append(f"compared with bicubic in {job.comparison}")
    return "; ".join([f"{job.source} -> {job.target} ({width}x{height})", *notes])


def _is_current(job: Job) -> bool:
    """Whether the target exists, and the source has not been edited since."""
    return job.target.exists() and job.target.stat().st_mtime >= job.source.stat().st_mtime


def _write_comparison(job: Job, picture: Picture, goal: Goal, method: str) -> None:
    small, result = picture.without_inks(), open_picture(job.target).without_inks()
    plain = upscale(small.pixels(), goal.scale, "bicubic", width=goal.width, height=goal.height)
    sheet = side_by_side([("bicubic", as_rgb8(plain)), (method, as_rgb8(result.pixels()))])
    # A grey profile does not fit an RGB sheet.
    write_picture(job.comparison, sheet, profile=small.profile if small.image.bands > 2 else b"")
