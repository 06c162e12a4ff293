"""Between nested frozen dataclasses and plain data: a config's YAML, a weights file's JSON."""

import dataclasses
import pkgutil
import typing
from collections.abc import Mapping
from typing import Any, ClassVar

from fsr_jax.errors import InputError, require

_KIND_NAMES = {int: "a whole number", float: "a number", bool: "true or false", str: "text"}


class Plugin:
    """A family of dataclasses, such as the backbones, of which a `type` key names one.

    The family's base class sets `registry`, which maps each name to "module:Class".
    """

    registry: ClassVar[Mapping[str, str]]
    default_type: ClassVar[str | None] = None

    @property
    def type_name(self) -> str:
        own = f"{type(self).__module__}:{type(self).__qualname__}"
        return next(name for name, where in self.registry.items() if where == own)


def from_plain[Settings](kind: type[Settings], data: Any, path: str = "") -> Settings:
    """Checks `data` against `kind`, and names any key that is unknown or of the wrong type."""
    if isinstance(kind, typing.TypeAliasType):
        return from_plain(kind.__value__, data, path)
    if typing.get_origin(kind) is tuple:
        return typing.cast(Settings, _tuple(typing.get_args(kind), data, path))
    if issubclass(kind, Plugin):
        return _plugin(kind, data, path)
    if dataclasses.is_dataclass(kind):
        return _dataclass(kind, data, path)
    if kind is float and type(data) is int:
        data = float(data)
    if kind is int and type(data) is float and data.is_integer():
        data = int(data)
    require(type(data) is kind, f"{path} must be {_KIND_NAMES[kind]}, not {data!r}")
    return data


def to_plain(value: Any) -> Any:
    """The inverse of `from_plain`."""
    if isinstance(value, tuple):
        return [to_plain(item) for item in value]
    if not dataclasses.is_dataclass(value):
        return value
    plain = {key.name: to_plain(getattr(value, key.name)) for key in dataclasses.fields(value)}
    return {"type": value.type_name} | plain if isinstance(value, Plugin) else plain


def with_changes[Settings](settings: Settings, changes: Mapping[str, Any]) -> Settings:
    """A checked copy of flat `settings`, with those of `changes` that name one of its fields."""
    plain = {key: changes.get(key, value) for key, value in vars(settings).items()}
    return from_plain(type(settings), plain)


def _tuple(kinds: tuple[Any, ...], data: Any, path: str) -> tuple[Any, ...]:
    """One value stands for a list of it alone, or for a range of no width."""
    is_range = ... not in kinds
    if not isinstance(data, list | tuple):
        data = [data] * (1 + is_range)
    items = tuple(from_plain(kinds[0], item, path) for item in data)
    require(
        not is_range or (len(items) == 2 and items[0] <= items[1]),
        f"{path} must be a number, or a range as [low, high], not {data!r}",
    )
    return items


def _plugin(family: type[Plugin], data: Any, path: str) -> Any:
    fields = dict(data) if isinstance(data, dict) else {"type": data}
    name = fields.pop("type", family.default_type)
    require(
        isinstance(name, str) and name in family.registry,
        f"{path}: the type must be one of {', '.join(family.registry)}, not {name!r}",
    )
    return _dataclass(pkgutil.resolve_name(family.registry[name]), fields, path)


def _dataclass(kind: Any, data: Any, path: str) -> Any:
    require(
        isinstance(data, dict), f"{path or 'the top level'} must be a mapping of keys to values"
    )
    kinds, known = typing.get_type_hints(kind), [key.name for key in dataclasses.fields(kind)]
    prefix = f"{path}." if path else ""
    for key in data:
        require(key in known, f"unknown key '{prefix}{key}'; choose from {', '.join(known)}")
    values = {key: from_plain(kinds[key], value, prefix + key) for key, value in data.items()}
    try:
        return kind(**values)
    except InputError as error:
        raise InputError(f"{path}: {error}" if path else str(error)) from None
