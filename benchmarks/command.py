"""Times `fsr upscale` as a whole process: its start, a folder of many sizes, and a large photo."""

import argparse
import functools
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import skimage.data
from PIL import Image


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.command", description=__doc__)
    parser.add_argument("part", help="start, folder, or the path of a large photo")
    name = parser.parse_args().part
    part = {"start": _start, "folder": _folder}.get(name, functools.partial(_photo, Path(name)))
    with tempfile.TemporaryDirectory() as folder:
        os.environ["JAX_COMPILATION_CACHE_DIR"] = str(Path(folder, "cache"))
        part(Path(folder))


def _start(folder: Path) -> None:
    print(f"fsr --help: {min(run_fsr('--help')[0] for _ in range(3)):.2f} s")
    for name in ("small.png", "small.jpg"):
        source = _save(folder / name, 128, 128)
        first, *later = (run_fsr("upscale", source, "--force")[0] for _ in range(4))
        print(f"{name}, 128x128: {first:.1f} s at first, then {np.median(later):.1f} s")


def _folder(folder: Path) -> None:
    for index in range(100):
        _save(folder / "in" / f"{index}.png", 40 + index, 40 + 37 * index % 100)
    seconds, _ = run_fsr("upscale", folder / "in", "-o", folder / "out")
    compilations = len(list(folder.glob("cache/jit_estimate-*-cache")))
    print(f"100 sizes from 40 to 139 pixels a side: {seconds:.0f} s, {compilations} compilations")


def _photo(source: Path, folder: Path) -> None:
    # The compilations are in the time, as they are in a user's first run.
    seconds, gibibytes = run_fsr("upscale", source, "--scale", "2", "-o", folder / "out")
    print(f"{source.name} at x2: {seconds:.0f} s, {gibibytes:.2f} GiB")


def _save(path: Path, height: int, width: int) -> Path:
    path.parent.mkdir(exist_ok=True)
    sr = np.pad(skimage.data.astronaut(), ((0, height), (0, width), (0, 0)), "symmetric")
    Image.fromarray(sr[:height, :width]).save(path)
    return path


def run_fsr(*arguments: object) -> tuple[float, float]:
    """The seconds that the command takes, and its peak memory in GiB, as Linux counts it."""
    command = [sys.executable, "-m", "fsr_jax.cli.main", *map(str, arguments)]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    return time.perf_counter() - start, usage.ru_maxrss / 2**20


if __name__ == "__main__":
    main()
