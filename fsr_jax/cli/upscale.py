"""`fsr upscale`."""

import argparse
import dataclasses
import functools
import math
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from fsr_jax.cli.console import progress_bar, report
from fsr_jax.cli.jobs import STREAM, Job, Naming, check_free, plan
from fsr_jax.cli.modes import Mode, for_depth, for_photos
from fsr_jax.cli.pipeline import run_overlapped
from fsr_jax.errors import InputError, about, require
from fsr_jax.inference.output_size import OutputSize
from fsr_jax.io.atomic import check_writable, write_atomically
from fsr_jax.io.formats import FORMATS, PNG, check_size, format_of
from fsr_jax.io.image_file import ImageFile
from fsr_jax.io.reading import as_photo, open_frames
from fsr_jax.io.stamps import Stamp, digest, stamp_of, stamped
from fsr_jax.io.writing import Frame, check_exact, check_holds, encode

# The options that decide a result.
_STAMPED = (
    *("method", "blur", "noise", "depth", "fill_holes", "weights", "source", "alpha", "wrap"),
    *("tile", "denoise", "texture"),
)
_SIDECARS = ".tfw", ".pgw", ".jgw", ".wld", ".xmp"


@dataclasses.dataclass(frozen=True)
class _Run:
    arguments: argparse.Namespace
    output_size: OutputSize
    naming: Naming
    mode: Mode
    options: str  # Their digest.


class _Work(NamedTuple):
    """A job on its way."""

    files: Sequence[ImageFile]
    stamp: Stamp
    named: Path  # What gives the format.
    first: np.ndarray | None = None  # The first frame's pixels, unless the job is to be skipped.
    frames: Sequence[Frame] = ()
    notes: Sequence[str] = ()


def run(arguments: argparse.Namespace) -> int:
    fitted = arguments.width or arguments.height
    require(arguments.scale is None or not fitted, "give --scale, or --width and --height")
    scale = 4 if arguments.scale is None else arguments.scale
    size = OutputSize(scale, arguments.width, arguments.height)
    naming = Naming(size.label, arguments.format and f".{arguments.format}", arguments.depth)
    jobs, notes, problems = plan(arguments.inputs, arguments.output, naming, arguments.compare)
    mode = (for_depth if arguments.depth else for_photos)(arguments, size)
    shared = _Run(arguments, size, naming, mode, _options_digest(arguments, size))
    for problem in problems:
        report(problem)
    read, upscale = functools.partial(_read, shared), functools.partial(_upscale, shared)
    write = functools.partial(_write, shared)
    is_done = run_overlapped(jobs, read, upscale, write, _fail, progress_bar("file"))
    for note in notes:
        print(note)
    return int(bool(problems) or not is_done)


def _read(run: _Run, job: Job) -> _Work:
    """Fails before any long work if the job cannot be done."""
    arguments, content = run.arguments, sys.stdin.buffer.read() if job.source == STREAM else None
    files = open_frames(job.source, content)
    stamp = Stamp(digest(content or job.source.read_bytes()), run.options)
    if not (arguments.force or job.named) and stamp_of(job.output) == stamp:
        return _Work(files, stamp, job.output)
    require(not job.conflict, f"cannot upscale {job.source}: {job.conflict}")
    named = job.output
    if job.output == STREAM:
        require(not sys.stdout.isatty(), "standard output is a terminal; redirect it, or give -o")
        own = next((suffix for suffix, kind in FORMATS.items() if kind.name == files[0].kind), "")
        named = Path(f"standard output{run.naming.suffix_for(own, len(files) > 1)}")
    else:
        for output in job.outputs(arguments.compare):
            check_free(output, arguments.force)
    _check_limits(job, files, named, run)
    first = files[0].pixels()
    if arguments.depth:
        check_exact(named, first.dtype)
    if job.output != STREAM:
        check_writable(job.output)
    return _Work(files, stamp, named, first)


def _upscale(run: _Run, job: Job, work: _Work) -> _Work:
    if work.first is None:
        return work
    frames, notes = [], list[str]()
    for file in work.files:
        pixels = work.first if file is work.files[0] else file.pixels()
        # The frames of an animation are judged as one, so that nothing flickers.
        judged = pixels if file.metadata.delay is None else work.first
        with about(job.source, "upscale"):
            frame, found = run.mode.run(file, pixels, judged)
        frames.append(frame)
        notes += found
    return work._replace(first=None, frames=frames, notes=notes)


def _write(run: _Run, job: Job, work: _Work) -> None:
    files, stamp, named, frames = work.files, work.stamp, work.named, work.frames
    if not frames:
        if run.arguments.compare and stamp_of(job.comparison) != stamp:
            check_free(job.comparison, force=False)
            _write_comparison(job, files[0], run.mode, stamp)
        tqdm.write(f"{job.source}: skipped, as {job.output} is already there")
        return
    result, changes = encode(named, frames)
    notes = [*work.notes, *changes, *_sidecar_notes(job.source)]
    if job.output == STREAM:
        sys.stdout.buffer.write(result)
        sys.stdout.buffer.flush()
    else:
        write_atomically(job.output, stamped(result, format_of(named), stamp))
    if run.arguments.compare:
        _write_comparison(job, files[0], run.mode, stamp)
        notes.append(f"compared with bicubic in {job.comparison}")
    height, width, _ = frames[0].pixels.shape
    count = f", {len(frames)} frames" if frames[1:] else ""
    line = "; ".join(
        [f"{job.source} -> {job.output} ({width}x{height}{count})", *dict.fromkeys(notes)]
    )
    tqdm.write(line, sys.stderr if job.output == STREAM else None)


def _fail(job: Job, error: Exception) -> None:
    with tqdm.external_write_mode():
        report(error if isinstance(error, InputError) else _unforeseen(job, error))


def _check_limits(job: Job, files: Sequence[ImageFile], named: Path, run: _Run) -> None:
    """From the headers alone."""
    limit, distinct = run.arguments.max_megapixels, {file.size: file for file in files}
    with about(job.source, "upscale"):
        sizes = {size: run.output_size.size(*size) for size in distinct}
        total = sum(x.megapixels * math.prod(sizes[x.size]) / math.prod(x.size) for x in files)
        require(
            total <= limit,
            f"the result, of {total:,.0f} megapixels, is past the limit of {limit} megapixels; "
            "--max-megapixels raises it",
        )
        for file in distinct.values():
            run.mode.check(file)
    for height, width in sizes.values():
        check_size(named, width, height)
    if not run.arguments.depth or files[1:]:
        check_holds(named, files)


def _options_digest(arguments: argparse.Namespace, size: OutputSize) -> str:
    """A file among them counts by its content."""
    values = [vars(arguments)[name] for name in _STAMPED]
    known = [digest(x.read_bytes()) if isinstance(x, Path) and x.is_file() else x for x in values]
    return digest(repr([size.label, *known]).encode(errors="backslashreplace"))


def _sidecar_notes(source: Path) -> list[str]:
    paths = [source.with_suffix(suffix) for suffix in _SIDECARS] if source != STREAM else []
    return [f"{path.name} is not carried over" for path in paths if path.is_file()]


def _unforeseen(job: Job, error: Exception) -> str:
    reason = getattr(error, "strerror", None) or f"{type(error).__name__} {error}"
    return f"cannot upscale {job.source}: {' '.join(reason.split())}"


def _write_comparison(job: Job, file: ImageFile, mode: Mode, stamp: Stamp) -> None:
    lr, sr = as_photo(file), as_photo(open_frames(job.output)[0])
    montage = mode.compare(lr.pixels(), sr.pixels())
    # A grey profile does not fit an RGB montage.
    frame = Frame.plain(montage, lr.metadata.profile if lr.bands.colour == 3 else b"")
    write_atomically(job.comparison, stamped(encode(job.comparison, [frame])[0], PNG, stamp))
