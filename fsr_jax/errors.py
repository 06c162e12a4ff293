"""The one exception that means "the input is at fault, not the program"."""


class InputError(ValueError):
    """A file, name or setting that cannot be used. The message is one line that says why."""


def require(condition: bool, message: str) -> None:
    """Raises `InputError(message)` unless `condition` holds."""
    if not condition:
        raise InputError(message)
