"""`fsr upscale`."""

import argparse
import functools

import numpy as np
from tqdm import tqdm

from fsr_jax.api import apply_upscaler, load
from fsr_jax.cli.console import report
from fsr_jax.cli.jobs import Job, is_done, plan
from fsr_jax.errors import InputError, about, require
from fsr_jax.files.atomic import check_writable
from fsr_jax.files.pictures import open_picture
from fsr_jax.files.saving import check_size, write_picture
from fsr_jax.methods.upscaler import Upscaler
from fsr_jax.tiling import DEFAULT_TILE

# On a terminal only, and only once the work has gone on for a while.
_bar = functools.partial(tqdm, disable=None, leave=False, delay=1)


def run(arguments: argparse.Namespace) -> int:
    jobs = plan(arguments.inputs, arguments.output, arguments.scale)
    upscaler = load(arguments.method, arguments.scale, weights=arguments.weights)
    failed = False
    for job in _bar(jobs, unit="file"):
        try:
            tqdm.write(_upscale_file(job, upscaler, arguments))
        except InputError as error:
            failed = True
            with tqdm.external_write_mode():
                report(error)
    return int(failed)


def _upscale_file(job: Job, upscaler: Upscaler, arguments: argparse.Namespace) -> str:
    """Does one job, and returns the line that says so."""
    picture = open_picture(job.source)
    require(not job.conflict, f"cannot enlarge {job.source}: {job.conflict}")
    if job.target.exists() and not arguments.force:
        require(
            not job.named and is_done(job, upscaler.scale),
            f"{job.target} exists; --force overwrites it",
        )
        return f"{job.source}: skipped, as {job.target} is already there"
    width, height = picture.image.width * upscaler.scale, picture.image.height * upscaler.scale
    require(
        width * height <= arguments.max_megapixels * 10**6,
        f"cannot enlarge {job.source}: {width}x{height} is past the limit of "
        f"{arguments.max_megapixels} megapixels; --max-megapixels raises it",
    )
    check_size(job.target, width, height)
    with about(job.source, "enlarge"):
        upscaler.check_size(picture.image.height, picture.image.width)
    pixels = picture.pixels()
    check_writable(job.target)

    # A fourth ink is not alpha: black is enlarged as a grey picture of its own.
    layers = np.split(pixels, [3], axis=-1) if picture.is_cmyk else [pixels]
    tile, track = arguments.tile or DEFAULT_TILE, functools.partial(_bar, unit="tile")
    with about(job.source, "enlarge"):
        enlarged = [apply_upscaler(upscaler, layer, tile, track) for layer in layers]
    notes = write_picture(
        job.target, np.dstack(enlarged) if picture.is_cmyk else enlarged[0], picture
    )
    return "; ".join([f"{job.source} -> {job.target} ({width}x{height})", *notes])
