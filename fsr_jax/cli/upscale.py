"""`fsr upscale`."""

import argparse

from tqdm import tqdm

from fsr_jax.cli.console import progress_bar, report
from fsr_jax.cli.enlargers import Enlarger, for_depth, for_photos
from fsr_jax.cli.jobs import Job, check_free, is_done, plan
from fsr_jax.errors import InputError, about, require
from fsr_jax.files.atomic import check_writable
from fsr_jax.files.pictures import Picture, open_picture
from fsr_jax.files.saving import check_exact, check_size, write_picture
from fsr_jax.goal import Goal


def run(arguments: argparse.Namespace) -> int:
    fitted = arguments.width or arguments.height
    require(arguments.scale is None or not fitted, "give --scale, or --width and --height")
    goal = Goal(
        4 if arguments.scale is None else arguments.scale, arguments.width, arguments.height
    )
    jobs = plan(arguments.inputs, arguments.output, goal, arguments.compare, arguments.depth)
    enlarger = (for_depth if arguments.depth else for_photos)(arguments, goal)
    failed = False
    for job in progress_bar("file")(jobs):
        try:
            tqdm.write(_upscale_file(job, goal, enlarger, arguments))
        except InputError as error:
            failed = True
            with tqdm.external_write_mode():
                report(error)
    return int(failed)


def _upscale_file(job: Job, goal: Goal, enlarger: Enlarger, arguments: argparse.Namespace) -> str:
    """Does one job, and returns the line that says so."""
    picture = open_picture(job.source)
    require(not job.conflict, f"cannot enlarge {job.source}: {job.conflict}")
    if not (arguments.force or job.named) and _is_current(job) and is_done(job, goal):
        if arguments.compare and not job.comparison.exists():
            _write_comparison(job, picture, enlarger)
        return f"{job.source}: skipped, as {job.target} is already there"
    for target in job.outputs(arguments.compare):
        check_free(target, arguments.force)
    shape = picture.image.height, picture.image.width
    with about(job.source, "enlarge"):
        height, width = goal.size(*shape)
        require(
            width * height <= arguments.max_megapixels * 10**6,
            f"{width}x{height} is past the limit of {arguments.max_megapixels} megapixels; "
            "--max-megapixels raises it",
        )
        enlarge = enlarger.prepare(picture)
    check_size(job.target, width, height)
    pixels, notes = picture.pixels(), list[str]()
    if arguments.depth:
        check_exact(job.target, pixels.dtype)
    check_writable(job.target)

    with about(job.source, "enlarge"):
        result = enlarge(pixels, notes)
    notes += write_picture(job.target, result, None if arguments.depth else picture)
    if arguments.compare:
        _write_comparison(job, picture, enlarger)
        notes.append(f"compared with bicubic in {job.comparison}")
    return "; ".join([f"{job.source} -> {job.target} ({width}x{height})", *notes])


def _is_current(job: Job) -> bool:
    """Whether the target exists, and the source has not been edited since."""
    return job.target.exists() and job.target.stat().st_mtime >= job.source.stat().st_mtime


def _write_comparison(job: Job, picture: Picture, enlarger: Enlarger) -> None:
    small, result = picture.without_inks(), open_picture(job.target).without_inks()
    sheet = enlarger.compare(small.pixels(), result.pixels())
    # A grey profile does not fit an RGB sheet.
    write_picture(job.comparison, sheet, profile=small.profile if small.image.bands > 2 else b"")
