"""A run's folder: its lock, and the record of which run it belongs to."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import filelock
import jax
import numpy as np
from flax.traverse_util import flatten_dict

from fsr_jax.errors import InputError, require
from fsr_jax.io.atomic import write_atomically
from fsr_jax.schema import from_plain
from train.config import Config
from train.data.datasets import Dataset, fingerprint
from train.engine.hosts import highest_on_any_host, meet

FORMAT_VERSION = 2

_ADVICE = "give another --workdir"


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The system frees the lock when its process ends, however that happens."""
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        is_taken = False
        try:
            if jax.process_index() == 0:
                stack.enter_context(filelock.FileLock(folder / ".lock", timeout=0))
        except filelock.Timeout:
            is_taken = True
        require(not highest_on_any_host(np.int32(is_taken)), f"another run is using {folder}")
        yield


def claim_workdir(workdir: Path, identity: dict[str, Any], dataset: Dataset) -> None:
    """Marks `workdir` as this run's, or refuses it if it holds another run's work.

    The same run with more steps is an extension of it.
    """
    marker = workdir / "run.json"
    wanted = json.loads(json.dumps({"version": FORMAT_VERSION} | identity))
    if any(workdir.glob("checkpoints/*/*")) or (workdir / "weights.safetensors").exists():
        found = flatten_dict(_read(marker, wanted, dataset), sep=".")
        changes = [
            f"{key.removeprefix('config.')} was {found.get(key)} and is now {value}"
            for key, value in flatten_dict(wanted, sep=".").items()
            if found.get(key) != value and not (key.endswith(".steps") and value > found[key])
        ]
        require(not changes, f"{workdir} holds another run ({'; '.join(changes)}); {_ADVICE}")
    meet()
    if jax.process_index() == 0:
        write_atomically(marker, json.dumps(wanted, indent=2).encode())


def _read(marker: Path, wanted: dict[str, Any], dataset: Dataset) -> dict[str, Any]:
    try:
        stored = json.loads(marker.read_bytes())
        if stored["version"] == 1:
            stored |= {"version": 2, "data": _data_of_version_1(stored["data"], dataset)}
            # It had no such setting, and its checkpoints go on at the full rate.
            for stage in ("error_stage", "recovery_stage"):
                stored["config"][stage]["init_warmup"] = wanted["config"][stage]["init_warmup"]
            # Nor this one, which only changes the batches that it goes on with.
            data = stored["config"]["data"]
            data["patch_candidates"] = wanted["config"]["data"]["patch_candidates"]
        # A key that is newer than the run had its default there.
        stored["config"] = from_plain(Config, stored["config"]).as_plain()
        return json.loads(json.dumps(stored))
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(
            f"{marker.parent} holds results but no readable run.json; {_ADVICE}"
        ) from None


def _data_of_version_1(data: dict[str, Any], dataset: Dataset) -> dict[str, Any]:
    """Its hash was of all the pixels in a row, which only a host that has them all can check."""
    is_same = jax.process_count() > 1 or data["sha256"] == fingerprint(dataset.images)
    return {"images": data["pictures"], "sha256": dataset.sha256 if is_same else data["sha256"]}
