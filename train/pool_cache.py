"""The current pool on disk, so that a resumed run does not search its crops again."""

import hashlib
import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import numpy as np

from fsr_jax.files.atomic import write_atomically

_PREFIX = "fsr-pool-"  # No other file is ever removed.


def fingerprint(*causes: Any) -> str:
    """A hash of any trees of arrays and of settings."""
    digest = hashlib.sha256()
    for leaf in jax.tree.leaves(causes):
        is_array = isinstance(leaf, np.ndarray | jax.Array)
        digest.update(np.ascontiguousarray(leaf).data if is_array else repr(leaf).encode())
    return digest.hexdigest()


def cached(folder: Path, key: str, make: Callable[[], list[np.ndarray]]) -> list[np.ndarray]:
    """The arrays kept under `key`; or else those of `make`, which replace any others."""
    path = folder / f"{_PREFIX}{key}.npz"
    if path.exists():
        with np.load(path) as stored:
            return list(stored.values())
    arrays = make()
    if jax.process_index() == 0:
        clear(folder)
        content = io.BytesIO()
        np.savez(content, *arrays)
        write_atomically(path, content.getvalue())
    return arrays


def clear(folder: Path) -> None:
    for path in [*folder.glob(f"{_PREFIX}*.npz"), *folder.glob(".fsr-*.partial")]:
        path.unlink(missing_ok=True)
