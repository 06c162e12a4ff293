"""Writes that leave the whole new file or the old one, never a part."""

import contextlib
import os
import secrets
import shutil
import signal
import sys
import threading
from collections.abc import Iterator
from pathlib import Path

from fsr_jax.errors import InputError


def write_atomically(path: Path, content: bytes) -> None:
    """Writes `content` to `path`, and makes its folder if need be."""
    with termination_as_exit(), _partial_file(path) as partial:
        if path.exists():
            partial.chmod(path.stat().st_mode & 0o777 | 0o200)  # A private file stays private.
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, partial)
        partial.replace(path)


def check_writable(path: Path) -> None:
    """Fails now, before minutes of work, if `path`'s folder cannot be made or written to."""
    with termination_as_exit(), _partial_file(path):
        pass


@contextlib.contextmanager
def termination_as_exit() -> Iterator[None]:
    """So that a half-written file is removed. At other times SIGTERM stays immediate."""
    is_ours = threading.current_thread() is threading.main_thread()
    if not is_ours or signal.getsignal(signal.SIGTERM) is not signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


@contextlib.contextmanager
def _partial_file(path: Path) -> Iterator[Path]:
    partial = path.parent / f".fsr-{secrets.token_hex(8)}.partial"
    try:
        if not path.parent.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
        try:
            partial.touch(exist_ok=False)
            yield partial
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
