"""Where training and validation pictures come from."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import skimage.data

from fsr_jax.depth import as_frame
from fsr_jax.errors import InputError, about, require
from fsr_jax.files.partners import find_partners
from fsr_jax.files.pictures import find_pictures, open_picture, read_rgb8
from fsr_jax.imaging.metrics import whole_multiple
from fsr_jax.imaging.readings import as_planes, has_reading, natural_unit
from train.config import Config
from train.degradations import shrunk
from train.pairs import Pair, Pictures

# Those that are inside scikit-image's wheel; it downloads its others.
_SAMPLES = ("astronaut", "brick", "camera", "chelsea", "coffee", "grass", "gravel", "rocket")


def load_pictures(config: Config) -> tuple[Pictures, Pictures]:
    """The pictures to train on, and other pictures to validate on."""
    data = config.data
    require(
        data.source not in ("div2k", "sample") or config.model.method != "depth",
        "give --data a folder of depth maps",
    )
    require(
        data.source not in ("div2k", "sample") or not data.base_folder,
        f"the base '{data.base}' is no method or function; as a folder, it needs --data DIR",
    )
    validation = _read_source(data.validation, config) if data.validation else []
    if data.source == "div2k":
        from train.div2k import load_div2k  # Slow to import, and only this source needs it.

        pictures, official = load_div2k(data.held_out)
        return pictures, validation or official
    pictures = _read_source(data.source, config)
    if validation:
        return pictures, validation
    require(
        len(pictures) > 1,
        f"{data.source} has one usable picture, and one must be held out for validation",
    )
    count = max(min(data.held_out, len(pictures) // 5), 1)
    held_out = {(2 * rank + 1) * len(pictures) // (2 * count) for rank in range(count)}
    training = [picture for index, picture in enumerate(pictures) if index not in held_out]
    return training, [pictures[index] for index in sorted(held_out)]


def _read_source(source: str, config: Config) -> Pictures:
    if source != "sample":
        return _read_folder(Path(source), config)
    samples = (np.atleast_3d(getattr(skimage.data, name)()) for name in _SAMPLES)
    return [Pair(None, np.broadcast_to(sample, (*sample.shape[:2], 3))) for sample in samples]


def _read_folder(folder: Path, config: Config) -> Pictures:
    scale, results = config.model.scale, config.data.base_folder
    smallest = config.stages[0].patch_size * scale
    targets, inputs = (_subfolder(folder, name) for name in ("HR", "LR"))
    paths = find_pictures(targets or folder)
    partners = find_partners(paths, inputs, scale) if targets and inputs else {}
    if partners:
        print(f"Pairing {targets} with {inputs}.")
    # A picture that cannot be used has no result either, and is skipped like any other.
    bases = find_partners(paths, results, scale, complete=False) if results else {}

    def read(path: Path) -> Pair | str:
        try:
            if config.model.method == "depth":
                return _read_depth(path)
            pair = _read_pair(partners.get(path), path, smallest, scale)
            require(not results or path in bases, f"{results} has no x{scale} file for {path}")
            return _with_base(pair, bases[path], scale) if results else pair
        except InputError as error:
            return str(error)

    with ThreadPoolExecutor() as threads:
        outcomes = list(threads.map(read, paths))
    pictures = [each for each in outcomes if not isinstance(each, str)]
    problems = [each for each in outcomes if isinstance(each, str)]
    if not pictures:
        raise InputError(f"no usable pictures in {folder}: {problems[0]}")
    for problem in problems:
        print(f"Skipped: {problem}")
    if problems:
        print(f"Using {len(pictures)} pictures from {folder}; skipped {len(problems)}.")
    return pictures


def _subfolder(folder: Path, name: str) -> Path | None:
    return next((path for path in sorted(folder.glob("*/")) if path.name.upper() == name), None)


def _read_pair(input_path: Path | None, path: Path, smallest: int, scale: int) -> Pair:
    target = read_rgb8(path)
    require(
        min(target.shape[:2]) >= smallest, f"{path} is smaller than a patch, {smallest}x{smallest}"
    )
    if input_path is None:
        return Pair(None, target)
    small, (height, width) = read_rgb8(input_path), (side // scale for side in target.shape[:2])
    require(
        small.shape[:2] == (height, width),
        f"{input_path} is {small.shape[1]}x{len(small)}, and at x{scale} must be {width}x{height}",
    )
    return Pair(small, target[: height * scale, : width * scale])


def _with_base(pair: Pair, path: Path, scale: int) -> Pair:
    target, base = whole_multiple(pair.target, scale), read_rgb8(path)
    require(
        base.shape == target.shape,
        f"{path} is {base.shape[1]}x{len(base)}, and must be {target.shape[1]}x{len(target)}",
    )
    small = shrunk(target, scale) if pair.small is None else pair.small
    return Pair(small, np.dstack([target, base]))


def _read_depth(path: Path) -> Pair:
    """In the map's natural unit, with zero where it has no reading."""
    pixels = open_picture(path).pixels()
    with about(path, "use"):
        frame = as_frame(pixels).astype(np.float32)
    valid = has_reading(frame)
    return Pair(None, np.where(valid, frame / natural_unit(as_planes(frame, valid)), 0)[..., None])
