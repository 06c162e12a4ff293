"""The training and validation images of a run. Each host reads only those that it draws from."""

import functools
import hashlib
import math
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
import skimage.data

from fsr_jax.errors import InputError, require
from train.config import Config
from train.data.folders import list_folder
from train.data.pairs import Images, Pair
from train.engine.hosts import highest_on_any_host

# Those that are inside scikit-image's wheel; it downloads its others.
_SAMPLES = ("astronaut", "brick", "camera", "chelsea", "coffee", "grass", "gravel", "rocket")
_BUILT_IN = "div2k", "sample"

type Reader = Callable[[], Pair]


class Dataset(NamedTuple):
    images: Sequence[Pair | None]  # None for one that only other hosts draw from.
    held_out: Images = ()
    sha256: str = ""  # Of all the training images.


def load_dataset(config: Config) -> Dataset:
    data = config.data
    is_built_in = bool(set(data.source) & set(_BUILT_IN))
    require(not (is_built_in and config.task.read), f"give --data a folder of {config.task.data}")
    require(
        not (is_built_in and data.base_folder),
        f"the base '{data.base}' is no method or function; as a folder, it needs --data DIR",
    )
    validation: Images = []
    if data.validation:
        given = _read(dict(enumerate(_list(data.validation, config)[0])))
        require(bool(given.images), f"no usable images in {data.validation}: {given.problem}")
        validation = list(given.report(data.validation).values())
    # A folder that is named twice would put its held-out images among the training ones.
    sources = {each if each in _BUILT_IN else Path(each).resolve(): each for each in data.source}
    listed = [_list(source, config) for source in sources.values()]
    readers, name = [read for each, _ in listed for read in each], ", ".join(sources.values())

    own = _read({index: readers[index] for index in own_part(len(readers))})
    digests = np.zeros((len(readers), hashlib.sha256().digest_size), np.uint8)
    for index, image in own.images.items():
        digests[index] = list(bytes.fromhex(fingerprint(image)))
    digests = highest_on_any_host(digests)
    usable = np.flatnonzero(digests.any(axis=1)).tolist()
    require(bool(usable), f"no usable images in {name}: {own.problem}")
    images = own.report(name)

    validation = validation or [read() for _, each in listed for read in each[: data.held_out]]
    require(
        bool(validation) or len(usable) > 1,
        f"{name} has one usable image, and one must be held out for validation",
    )
    count = 0 if validation else max(min(data.held_out, len(usable) // 5), 1)
    held_out = [usable[(2 * rank + 1) * len(usable) // (2 * count)] for rank in range(count)]
    training = [index for index in usable if index not in held_out]
    # Skipped and held-out images shift a host's part a little.
    wanted = {*held_out, *(training[place] for place in own_part(len(training)))}
    images |= {index: readers[index]() for index in wanted - set(images)}
    return Dataset(
        [images[index] if index in wanted else None for index in training],
        validation or [images[index] for index in held_out],
        fingerprint(digests[training]),
    )


def own_part(count: int) -> range:
    """Of so many images, those that this host's part of a batch draws from."""
    host, hosts = jax.process_index(), jax.process_count()
    return range(count * host // hosts, math.ceil(count * (host + 1) / hosts))


def fingerprint(arrays: Any) -> str:
    """The SHA-256 of a tree of arrays."""
    digest = hashlib.sha256()
    for leaf in jax.tree.leaves(arrays):
        digest.update(np.ascontiguousarray(leaf).data)
    return digest.hexdigest()


class _Outcome(NamedTuple):
    images: dict[int, Pair]
    problems: list[str]

    @property
    def problem(self) -> str:
        return self.problems[0] if self.problems else ""

    def report(self, source: str) -> dict[int, Pair]:
        for problem in self.problems:
            print(f"Skipped: {problem}")
        if self.problems:
            print(f"Using {len(self.images)} images from {source}; skipped {len(self.problems)}.")
        return self.images


def _read(readers: dict[int, Reader]) -> _Outcome:
    def attempt(read: Reader) -> Pair | str:
        try:
            return read()
        except InputError as error:
            return str(error)

    with ThreadPoolExecutor() as threads:
        outcomes = dict(zip(readers, threads.map(attempt, readers.values()), strict=True))
    images = {index: each for index, each in outcomes.items() if not isinstance(each, str)}
    return _Outcome(images, [each for each in outcomes.values() if isinstance(each, str)])


def _list(source: str, config: Config) -> tuple[Iterable[Reader], Sequence[Reader]]:
    """A reader for each of the source's images, and for any that it sets aside for validation."""
    if source == "div2k":
        from train.data.div2k import list_div2k  # Slow to import, and only this source needs it.

        training, validation = list_div2k()
        return training, validation
    if source == "sample":
        return [functools.partial(_read_sample, name) for name in _SAMPLES], []
    return list_folder(Path(source), config), []


def _read_sample(name: str) -> Pair:
    sample = np.atleast_3d(getattr(skimage.data, name)())
    return Pair(None, np.broadcast_to(sample, (*sample.shape[:2], 3)))
