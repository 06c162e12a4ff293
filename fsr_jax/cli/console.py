"""How every command of the project fails: one line, and a non-zero exit."""

import argparse
import functools
import io
import signal
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NoReturn

from fsr_jax.errors import InputError


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message} (see {self.prog} --help)\n")


def positive_integer(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"'{text}' is not a positive whole number")
    return int(text)


def positive_number(text: str) -> float:
    if not 0 < float(text) < float("inf"):
        raise argparse.ArgumentTypeError(f"'{text}' is not a positive number")
    return float(text)


def comma_separated[Item](kind: Callable[[str], Item]) -> Callable[[str], list[Item]]:
    def parse(text: str) -> list[Item]:
        items = [kind(item.strip()) for item in text.split(",") if item.strip()]
        if not items:
            raise argparse.ArgumentTypeError("give at least one")
        return list(dict.fromkeys(items))

    return parse


def named[Item](kind: Callable[[str], Item], form: str) -> dict[str, Any]:
    """What `add_argument` needs for any number of NAME=VALUE pairs."""

    def parse(text: str) -> tuple[str, Item]:
        name, _, value = text.partition("=")
        if not (name.strip() and value):
            raise argparse.ArgumentTypeError(f"'{text}' is not NAME={form}")
        return name.strip(), kind(value)

    pairs = {"action": "extend", "nargs": "+", "default": []}
    return pairs | {"type": parse, "metavar": f"NAME={form}"}


def user_path(text: str) -> Path:
    """A shell leaves ~ as it is after NAME=."""
    return Path(text).expanduser()


def number_or(other: Callable[[str], object]) -> Callable[[str], object]:
    def parse(text: str) -> object:
        try:
            return float(text)
        except ValueError:
            return other(text)

    return parse


def progress_bar[Item](unit: str) -> Callable[[Sequence[Item]], Iterable[Item]]:
    """Shown on a terminal only, and only once the work has gone on for a while."""
    from tqdm import tqdm  # Help does not wait for it.

    return functools.partial(tqdm, unit=unit, disable=None, leave=False, delay=1)


def report(problem: object) -> None:
    print(f"error: {problem}", file=sys.stderr)


def run_command(
    parser: Parser, command: Callable[[argparse.Namespace], int | None], argv: Sequence[str] | None
) -> int:
    """Parses `argv`, runs `command`, and returns the exit status."""
    arguments = parser.parse_args(argv)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # A file's name need not be UTF-8.
    try:
        return command(arguments) or 0
    except (InputError, OSError, MemoryError) as error:
        report(str(error) or "out of memory")
        return 1
    except KeyboardInterrupt:
        report("interrupted")
        return 128 + signal.SIGINT
