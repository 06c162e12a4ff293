"""Reading a config: a YAML file, those that it extends, a profile, and `key=value` overrides."""

import functools
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from fsr_jax.errors import InputError, require
from fsr_jax.schema import from_plain

CONFIGS = Path(__file__).parent.parent / "configs"


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, of which PyYAML would keep the last without a word."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = [key.value for key, _ in node.value]
        for key in keys:
            require(keys.count(key) == 1, f"the key '{key}' is given twice")
        return super().construct_mapping(node, deep)


# Reads 1e-3 as a number, as people mean it; YAML 1.1 wants 1.0e-3.
_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"^[-+]?[\d.]+[eE][-+]?\d+$"), list("-+.0123456789")
)


def read_plain(name: str, folder: Path = Path(), children: tuple[Path, ...] = ()) -> dict[str, Any]:
    """The keys of `configs/<name>.yaml` or of a file, over those of any config that it extends."""
    known = {path.stem: path for path in sorted(CONFIGS.glob("*.yaml"))}
    path = known.get(name, folder / name)
    require(
        path.is_file(), f"unknown config '{name}'; give a YAML file or one of {', '.join(known)}"
    )
    require(path.resolve() not in children, f"{path} extends itself")
    plain = _parse(path.read_bytes(), str(path))
    require(isinstance(plain, dict), f"{path} must hold a mapping of keys to values")
    if "extends" not in plain:
        return plain
    parent = from_plain(str, plain.pop("extends"), "extends")
    return merged(read_plain(parent, path.parent, (*children, path.resolve())), plain)


@functools.cache
def read_preset(kind: str, name: str) -> Any:
    """A file in `configs/<kind>s/`."""
    known = {path.stem: path for path in sorted((CONFIGS / f"{kind}s").glob("*.yaml"))}
    require(name in known, f"unknown {kind} '{name}'; choose from {', '.join(known)}")
    return _parse(known[name].read_bytes(), str(known[name]))


def read_degradation(name: str) -> Any:
    """A named list of operations. Within it, `operations: NAME` stands for another."""

    def expanded(operations: Any) -> Any:
        if isinstance(operations, str):
            return read_degradation(operations)
        return [
            each | {"operations": expanded(each["operations"])} if "operations" in each else each
            for each in operations
        ]

    return expanded(read_preset("degradation", name))


def with_overrides(plain: dict[str, Any], overrides: Sequence[str]) -> dict[str, Any]:
    for override in overrides:
        key, equals, text = override.partition("=")
        require(bool(equals), f"--set takes key=value, not '{override}'")
        plain = _with_value(plain, key.strip().split("."), _parse(text, f"--set {override}"))
    return plain


def merged(under: Any, over: Any) -> Any:
    """A mapping that names another `type` replaces the one below, whose keys were that type's."""
    if not (isinstance(under, dict) and isinstance(over, dict)):
        return over
    if over.get("type", under.get("type")) != under.get("type"):
        return over
    return under | {key: merged(under.get(key), value) for key, value in over.items()}


def _parse(text: str | bytes, origin: str) -> Any:
    try:
        return yaml.load(text, _Loader)
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{origin} is not valid YAML: {' '.join(str(error).split())}") from None


def _with_value(plain: Any, keys: list[str], value: Any) -> Any:
    if not keys:
        return value
    mapping = plain if isinstance(plain, dict) else {}
    if keys == ["type"]:
        return merged(mapping, {"type": value})
    return mapping | {keys[0]: _with_value(mapping.get(keys[0]), keys[1:], value)}
