"""Writes that leave the whole new file or the old one, never a part."""

import os
import secrets
from pathlib import Path

from fsr_jax.errors import InputError


def write_atomically(path: Path, content: bytes) -> None:
    """Writes `content` to `path`, and makes its folder if need be."""
    partial = path.parent / f".fsr-{secrets.token_hex(8)}.partial"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("xb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
