"""A training run's settings: a YAML file from configs/, and `key=value` overrides."""

import dataclasses
import operator
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from fsr_jax.errors import InputError, require
from fsr_jax.methods.model import ModelSettings
from fsr_jax.methods.names import METHODS
from fsr_jax.records import from_plain

CONFIGS = Path(__file__).parent.parent / "configs"

_WITH_CHOSEN_LOSS = "fsr", "pnp", "recover"


@dataclasses.dataclass(frozen=True)
class StageConfig:
    steps: int = 1000  # 0 leaves the stage's network as it starts.
    batch_size: int = 8  # Over all devices.
    patch_size: int = 32  # In input pixels.
    loss: str = "absolute"  # Or rms. The papers' networks, and those for depth, have their own.
    optimiser: str = "muon"  # Or adam.
    learning_rate: float = 6e-3  # The peak rate, which then falls linearly to zero.
    halving_steps: int = 0  # If given, the rate halves this often, in place of that fall.
    warmup: float = 0.01  # The share of the steps spent rising to that peak.
    weight_decay: float = 0.05  # Decoupled for Muon; for Adam, an L2 penalty in the loss.
    ema: float = 0.0  # If given, the decay of a moving average of the weights, which is the result.
    bfloat16: bool = False  # Whether a GPU computes in it. The weights stay float32.
    reuse: int = 1  # Times that a drawn patch is shown, in random orientations, to keep a GPU fed.

    def __post_init__(self) -> None:
        require(self.loss in ("absolute", "rms"), "loss must be absolute or rms")
        require(self.optimiser in ("muon", "adam"), "optimiser must be muon or adam")
        for name in ("steps", "halving_steps", "weight_decay"):
            require(getattr(self, name) >= 0, f"{name} must not be negative")
        for name in ("warmup", "ema"):
            require(0 <= getattr(self, name) < 1, f"{name} must be at least 0 and below 1")
        for name in ("batch_size", "patch_size", "learning_rate", "reuse"):
            require(getattr(self, name) > 0, f"{name} must be positive")


@dataclasses.dataclass(frozen=True)
class DataConfig:
    source: str = "div2k"  # A folder, `sample` or `div2k`; `--data` sets it.
    validation: str = ""  # A folder; with none, some of the source's pictures are held out.
    base: str = "mix"  # For recover and idcnn: a method, `module:function`, a folder, or our mix.
    held_out: int = 16  # At most this many, and at most a fifth of the source.
    window: int = 72  # The side, in input pixels, of validation crops and of pooled crops.
    pool: int = 512  # Searched crops that the last stage holds in memory.
    pool_steps: int = 3000  # Steps after which it makes new ones.
    candidates: int = 1  # A pooled crop is the one with the most straight edges of this many.
    far_share: float = 0.0  # Of fsr's pooled photos, those that are zoomed far out.

    def __post_init__(self) -> None:
        for name in ("held_out", "window", "pool", "pool_steps", "candidates"):
            require(getattr(self, name) > 0, f"{name} must be positive")
        require(0 <= self.far_share <= 1, "far_share must lie between 0 and 1")

    @property
    def base_folder(self) -> Path | None:
        """The folder of another tool's results, if that is what the base is."""
        is_function = ":" in self.base and not Path(self.base).exists()
        return None if is_function or self.base in ("mix", *METHODS) else Path(self.base)


@dataclasses.dataclass(frozen=True)
class Config:
    model: ModelSettings = ModelSettings()
    data: DataConfig = DataConfig()
    error_stage: StageConfig = StageConfig()
    recovery_stage: StageConfig = StageConfig()  # Is run once for each round.
    chroma_weight: float = 0.3  # Of an error in chroma against one in luma, in the loss.
    checkpoint_steps: int = 1000  # From one checkpoint and validation to the next.
    seed: int = 0

    def __post_init__(self) -> None:
        require(self.checkpoint_steps > 0, "checkpoint_steps must be positive")
        require(self.seed >= 0, "seed must not be negative")
        method, networks = self.model.method, self.model.networks
        unused = {
            "error_stage": "error_network" not in networks,
            "recovery_stage": "recovery_network" not in networks,
            "error_stage.loss": method not in _WITH_CHOSEN_LOSS,
            "recovery_stage.loss": method not in _WITH_CHOSEN_LOSS,
            "error_stage.reuse": method == "quadtree-net",
            "recovery_stage.reuse": method != "depth",
            "data.far_share": method != "fsr",
            "data.base": "error_network" in networks,
        }
        for key, is_unused in unused.items():
            value = operator.attrgetter(key)
            require(
                not is_unused or value(self) == value(Config), f"{key} has no effect on {method}"
            )
        require(
            self.stages[-1].patch_size <= self.data.window,
            "the last stage's patch_size must not exceed data.window",
        )

    def as_plain(self) -> dict[str, Any]:
        """The settings that decide a run's result."""
        plain = dataclasses.asdict(self) | {"model": self.model.as_plain()}
        del plain["data"]["source"], plain["data"]["validation"], plain["checkpoint_steps"]
        # A folder of results is known by its content, as the data is.
        plain["data"]["base"] = "a folder" if self.data.base_folder else self.data.base
        return plain

    @property
    def stages(self) -> tuple[StageConfig, ...]:
        """Those that this kind of model has."""
        both = {"error_network": self.error_stage, "recovery_network": self.recovery_stage}
        return tuple(both[name] for name in self.model.networks)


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


def read_config(name: str, overrides: Sequence[str] = ()) -> Config:
    """Reads `configs/<name>.yaml`, or the file at `name`, and applies `a.b=value` overrides."""
    plain = _read_plain(name, Path())
    for override in overrides:
        key, equals, value = override.partition("=")
        require(bool(equals), f"--set takes key=value, not '{override}'")
        plain = _with_value(plain, key.strip().split("."), _parse(value, f"--set {override}"))
    return from_plain(Config, plain)


def cap_steps(config: Config, steps: int) -> Config:
    """Shortens each stage to at most `steps`."""
    capped = {
        name.replace("network", "stage"): dataclasses.replace(stage, steps=min(stage.steps, steps))
        for name, stage in zip(config.model.networks, config.stages, strict=True)
    }
    return dataclasses.replace(config, **capped)  # type: ignore[arg-type]


def _read_plain(name: str, folder: Path, children: tuple[Path, ...] = ()) -> dict[str, Any]:
    """A file's keys, over those of any config that it `extends`."""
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
    return _merged(_read_plain(parent, path.parent, (*children, path.resolve())), plain)


def _merged(under: Any, over: Any) -> Any:
    if not (isinstance(under, dict) and isinstance(over, dict)):
        return over
    return under | {key: _merged(under.get(key), value) for key, value in over.items()}


def _parse(text: str | bytes, origin: str) -> Any:
    try:
        return yaml.load(text, _Loader)
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{origin} is not valid YAML: {' '.join(str(error).split())}") from None


def _with_value(plain: Any, keys: list[str], value: Any) -> Any:
    if not keys:
        return value
    mapping = plain if isinstance(plain, dict) else {}
    return mapping | {keys[0]: _with_value(mapping.get(keys[0]), keys[1:], value)}
