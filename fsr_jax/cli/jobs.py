"""Which file each input is written to, and whether it may be."""

import collections
import os
from collections.abc import Hashable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from fsr_jax.errors import InputError, require
from fsr_jax.files.atomic import check_writable
from fsr_jax.files.pictures import find_pictures, open_picture
from fsr_jax.files.saving import FORMATS, format_of
from fsr_jax.goal import Goal


class Job(NamedTuple):
    source: Path
    target: Path
    named: bool  # Whether the user chose the target's name.
    conflict: str = ""  # Why it must not be written, even with --force.

    @property
    def comparison(self) -> Path:
        return self.target.with_name(f"{self.target.stem}_compare.png")

    def outputs(self, compare: bool) -> list[Path]:
        return [self.target, self.comparison] if compare else [self.target]


def plan(
    inputs: Sequence[Path],
    output: str | None,
    goal: Goal,
    compare: bool = False,
    exact: bool = False,
) -> list[Job]:
    """One job for each picture. Folders are searched in depth, and their layout is kept.

    If results must be `exact`, none is named as a JPEG.
    """
    folder = Path(output) if output else None
    one_picture = len(inputs) == 1 and not inputs[0].is_dir()
    if output and folder and _names_a_file(output, one_picture):
        require(one_picture, f"{output} names one file; give a folder for several pictures")
        format_of(folder)
        return _with_conflicts([Job(inputs[0], folder, named=True)], compare)
    found = [job for given in inputs for job in _jobs(given, folder, goal, exact)]
    jobs = list({job.source.absolute(): job for job in found}.values())
    # A rerun finds the earlier run's results among its inputs, and must not enlarge them again.
    done = [job for job in jobs if is_done(job, goal)]
    results = {_identity(path) for job in done for path in (job.target, job.comparison)}
    return _with_conflicts([job for job in jobs if _identity(job.source) not in results], compare)


def is_done(job: Job, goal: Goal) -> bool:
    """Whether the target is a picture of the size that the job would give it."""
    try:
        target, source = open_picture(job.target).image, open_picture(job.source).image
        return (target.height, target.width) == goal.size(source.height, source.width)
    except InputError:
        return False


def check_targets(sources: Sequence[Path], targets: Sequence[Path], force: bool) -> None:
    """Fails, before any work, unless each target of a single task may be written."""
    for source in sources:
        for job in _with_conflicts([Job(source, target, named=True) for target in targets]):
            require(not job.conflict, job.conflict)
    for target in targets:
        require(not target.is_dir(), f"{target} is a folder; give a file's name")
        check_free(target, force)
        check_writable(target)


def check_free(target: Path, force: bool) -> None:
    require(force or not target.exists(), f"{target} exists; --force overwrites it")


def _names_a_file(output: str, one_picture: bool) -> bool:
    path = Path(output)
    if output.endswith(("/", os.sep)) or path.is_dir():
        return False
    # For one picture, `out.bmp` is a format that cannot be written; for many, `v1.2` is a folder.
    return path.exists() or (bool(path.suffix) if one_picture else path.suffix.lower() in FORMATS)


def _jobs(given: Path, folder: Path | None, goal: Goal, exact: bool) -> Iterator[Job]:
    root, sources = (given, find_pictures(given)) if given.is_dir() else (given.parent, [given])
    for source in sources:
        own = FORMATS.get(source.suffix.lower())
        suffix = source.suffix if own and not (exact and own.name == "JPEG") else ".png"
        beside = (folder or root) / source.parent.relative_to(root)
        yield Job(source, beside / f"{source.stem}_{goal.label}{suffix}", named=False)


def _with_conflicts(jobs: list[Job], compare: bool = False) -> list[Job]:
    sources = {_identity(job.source) for job in jobs}
    claims = collections.Counter(_identity(path) for job in jobs for path in job.outputs(compare))

    def conflict(job: Job) -> str:
        for target in job.outputs(compare):
            if _identity(target) in sources:
                return f"{target} is an input, and inputs are never overwritten"
            if claims[_identity(target)] > 1:
                return f"several results would be written to {target}"
        return ""

    return [job._replace(conflict=conflict(job)) for job in jobs]


def _identity(path: Path) -> Hashable:
    """Equal for two names of one file, through links, or on a disk that ignores case."""
    try:
        status = path.stat()
    except OSError:
        return os.path.realpath(path).casefold()
    return status.st_dev, status.st_ino
