"""The one exception that means "the input is at fault, not the program"."""

import contextlib
from collections.abc import Iterator


class InputError(ValueError):
    """A file, name or setting that cannot be used. The message is one line that says why."""


def require(condition: bool, message: str) -> None:
    """Raises `InputError(message)` unless `condition` holds."""
    if not condition:
        raise InputError(message)


@contextlib.contextmanager
def about(subject: object, action: str) -> Iterator[None]:
    """Starts the message of any `InputError` with "cannot <action> <subject>"."""
    try:
        yield
    except InputError as error:
        raise InputError(f"cannot {action} {subject}: {error}") from None
