"""What makes the project's commands start sooner."""

import atexit
import contextlib
import ctypes
import gc
import glob
import os
import platform
import re
import warnings
from pathlib import Path
from typing import Any

import platformdirs

_CACHE_BYTES = 256 * 2**20
_OBJECTS_BETWEEN_SWEEPS = 100_000
_MALLOC_OPTIONS = {-1: 2**29, -4: 0, -8: 1}  # M_TRIM_THRESHOLD, M_MMAP_MAX and M_ARENA_MAX.
_UNREADABLE = re.compile("Error reading persistent compilation cache entry for '(.+?)'")

_show_warning = warnings.showwarning


def prepare_for_jax() -> None:
    """Call this before JAX is imported."""
    _keep_compilations()
    # Importing and tracing make many lasting objects, and sweeping them often slows the start.
    gc.set_threshold(_OBJECTS_BETWEEN_SWEEPS)
    atexit.register(gc.freeze)  # Nor need the last sweep visit them.


def _keep_compilations() -> None:
    """Compiling takes longer than upscaling a small image, so later runs reuse it."""
    cache = platformdirs.user_cache_path("fsr-jax")
    with contextlib.suppress(OSError):  # A read-only home only makes runs slower.
        cache.mkdir(parents=True, exist_ok=True)
    if os.access(cache, os.W_OK) and "JAX_COMPILATION_CACHE_DIR" not in os.environ:
        os.environ["JAX_COMPILATION_CACHE_DIR"] = str(cache)
        os.environ["JAX_COMPILATION_CACHE_MAX_SIZE"] = str(_CACHE_BYTES)
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
    warnings.filterwarnings("ignore", "Error writing persistent compilation cache")
    warnings.filterwarnings("always", _UNREADABLE.pattern)
    warnings.showwarning = _show_or_mend


def keep_memory() -> None:
    """glibc would give each tile's memory back, and getting it again takes a fifth of the time."""
    if platform.libc_ver()[0] == "glibc":
        for option, value in _MALLOC_OPTIONS.items():
            ctypes.CDLL(None).mallopt(option, value)


def _show_or_mend(message: Warning | str, *where: Any, **more: Any) -> None:
    """JAX compiles again for a damaged entry, but never writes over it. So it is removed."""
    if not (found := _UNREADABLE.match(str(message))):
        _show_warning(message, *where, **more)
    elif folder := os.environ.get("JAX_COMPILATION_CACHE_DIR"):
        # The warning names the function, and not which of its entries it was.
        for path in Path(folder).glob(f"{glob.escape(found[1])}-*-cache"):
            with contextlib.suppress(OSError):
                path.unlink()
