"""Builds nested frozen dataclasses from plain data: a config's YAML, a weights file's JSON."""

import dataclasses
import typing
from collections.abc import Mapping
from typing import Any, TypeVar

from fsr_jax.errors import InputError, require

Record = TypeVar("Record")

_KIND_NAMES = {int: "a whole number", float: "a number", bool: "true or false", str: "text"}


def from_plain(kind: type[Record], data: Any, path: str = "") -> Record:
    """Checks `data` against `kind`, and names any key that is unknown or of the wrong type."""
    if dataclasses.is_dataclass(kind):
        return _record(kind, data, path)
    if typing.get_origin(kind) is tuple:
        require(isinstance(data, list | tuple), f"{path} must be a list, not {data!r}")
        item_kind = typing.get_args(kind)[0]
        return typing.cast(Record, tuple(from_plain(item_kind, item, path) for item in data))
    if kind is float and type(data) is int:
        data = float(data)
    if kind is int and type(data) is float and data.is_integer():
        data = int(data)
    require(type(data) is kind, f"{path} must be {_KIND_NAMES[kind]}, not {data!r}")
    return data


def with_changes(record: Record, changes: Mapping[str, Any]) -> Record:
    """A checked copy of a flat `record`, with those of `changes` that name one of its fields."""
    plain = vars(record)
    return from_plain(type(record), {key: changes.get(key, value) for key, value in plain.items()})


def _record(kind: type[Record], data: Any, path: str) -> Record:
    require(
        isinstance(data, dict), f"{path or 'the top level'} must be a mapping of keys to values"
    )
    kinds = typing.get_type_hints(kind)
    prefix = f"{path}." if path else ""
    for key in data:
        require(key in kinds, f"unknown key '{prefix}{key}'; choose from {', '.join(kinds)}")
    values = {key: from_plain(kinds[key], value, prefix + key) for key, value in data.items()}
    try:
        return kind(**values)
    except InputError as error:
        raise InputError(f"{path}: {error}" if path else str(error)) from None
