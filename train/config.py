"""A training run's settings. docs/config.md lists every key."""

import dataclasses
import functools
import operator
import pkgutil
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fsr_jax.errors import require
from fsr_jax.methods.model import ModelSettings
from fsr_jax.methods.registry import METHODS, MODELS
from fsr_jax.schema import from_plain, to_plain
from train.config_files import merged, read_degradation, read_plain, read_preset, with_overrides
from train.data.degradations import Operation
from train.losses import Absolute, LossItem

if TYPE_CHECKING:
    from train.engine.stage import Task

# Keys that only some tasks read. A `Task` lists its own.
_TASK_KEYS = (
    *("error_stage.loss", "recovery_stage.loss", "error_stage.reuse", "recovery_stage.reuse"),
    *("data.far_share", "data.patch_candidates", "data.base", "data.degradations"),
)
_STAGES = {
    "error_network": "error_stage",
    "judge_network": "error_stage",
    "recovery_network": "recovery_stage",
}


@dataclasses.dataclass(frozen=True)
class StageConfig:
    steps: int = 1000  # 0 leaves the stage's network as it starts.
    batch_size: int = 8  # Over all devices.
    patch_size: int = 32  # In LR pixels.
    loss: tuple[LossItem, ...] = (Absolute(),)
    optimiser: str = "muon"  # Or adam.
    learning_rate: float = 6e-3  # The peak rate, which then falls linearly to zero.
    halving_steps: int = 0  # If given, the rate halves this often, in place of that fall.
    warmup: float = 0.01  # The fraction of the steps spent rising to that peak.
    init_warmup: int = 2000  # For a trained network, the least steps in which the rate may rise.
    weight_decay: float = 0.05  # Decoupled for Muon; for Adam, an L2 penalty in the loss.
    ema: float = 0.0  # If given, the decay of a moving average of the weights, which is the result.
    bfloat16: bool = True  # Whether a GPU computes in it. The weights stay float32.
    reuse: int = 1  # Patches taken from each crop that the host draws, to keep a GPU fed.

    def __post_init__(self) -> None:
        names = [term.type_name for term in self.loss]
        require(0 < len(names) == len(set(names)), "loss needs a term, and takes each type once")
        require(self.optimiser in ("muon", "adam"), "optimiser must be muon or adam")
        for name in ("steps", "halving_steps", "init_warmup", "weight_decay"):
            require(getattr(self, name) >= 0, f"{name} must not be negative")
        for name in ("warmup", "ema"):
            require(0 <= getattr(self, name) < 1, f"{name} must be at least 0 and below 1")
        for name in ("batch_size", "patch_size", "learning_rate", "reuse"):
            require(getattr(self, name) > 0, f"{name} must be positive")


@dataclasses.dataclass(frozen=True)
class DataConfig:
    source: tuple[str, ...] = ("div2k",)  # Folders, `sample` or `div2k`; `--data` sets it.
    validation: str = ""  # A folder; with none, some of the source's images are held out.
    degradations: tuple[Operation, ...] = ()  # With none, those that `model.degradation` names.
    base: str = "mix"  # For recover and idcnn: a method, `module:function`, a folder, or our mix.
    held_out: int = 16  # At most this many, and at most a fifth of the source.
    window: int = 72  # The side, in LR pixels, of validation crops and of pooled crops.
    pool: int = 512  # Searched crops that the last stage holds on the devices.
    pool_steps: int = 3000  # Steps in which it replaces them all.
    candidates: int = 1  # A pooled crop is the one with the most straight edges of this many.
    patch_candidates: int = 1  # The same, for a patch of the error network.
    far_share: float = 0.0  # The probability that a pooled photo is zoomed far out.
    device_megabytes: int = 2000  # The most that reused crops take, on all devices together.
    workers: int = -1  # Processes that draw crops ahead; -1 chooses by the hardware.

    def __post_init__(self) -> None:
        sizes = "held_out", "window", "pool", "pool_steps", "device_megabytes"
        for name in (*sizes, "candidates", "patch_candidates"):
            require(getattr(self, name) > 0, f"{name} must be positive")
        require(0 <= self.far_share <= 1, "far_share must lie between 0 and 1")
        require(bool(self.source), "source must name at least one")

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
    float16: bool = False  # Whether the weights file is stored in it, at half the size.
    seed: int = 0

    def __post_init__(self) -> None:
        require(self.checkpoint_steps > 0, "checkpoint_steps must be positive")
        require(self.seed >= 0, "seed must not be negative")
        method, allowed = self.model.method, self.task.degradations
        for key in unused_keys(method):
            value = operator.attrgetter(key)
            require(value(self) == value(Config), f"{key} has no effect on {method}")
        require(
            not allowed or self.model.degradation in allowed,
            f"model.degradation must be {' or '.join(allowed)} for {method}",
        )
        require(
            self.stages[-1].patch_size <= self.data.window,
            "the last stage's patch_size must not exceed data.window",
        )
        _ = self.operations  # An unknown degradation is refused before any image is read.

    @property
    def task(self) -> "Task":
        return _task(self.model.method)

    @functools.cached_property
    def operations(self) -> tuple[Operation, ...]:
        name = self.model.degradation
        if self.data.degradations:
            return self.data.degradations
        return from_plain(tuple[Operation, ...], read_degradation(name), name)

    @property
    def stage_names(self) -> list[str]:
        """Those that this model has."""
        return [_STAGES[network] for network in self.model.networks]

    @property
    def stages(self) -> list[StageConfig]:
        return [getattr(self, name) for name in self.stage_names]

    def as_plain(self) -> dict[str, Any]:
        """The settings that decide a run's result, on whatever hardware."""
        plain = to_plain(self) | {"model": self.model.as_plain()}
        for name in set(_STAGES.values()):
            del plain[name]["bfloat16"]
        data = plain["data"]
        del data["source"], data["validation"], data["workers"]
        del plain["checkpoint_steps"], plain["float16"]
        # A folder of results is known by its content, as the data is.
        data["base"] = "a folder" if self.data.base_folder else self.data.base
        if "data.degradations" in self.task.keys:
            data["degradations"] = to_plain(self.operations)
        return plain


def unused_keys(method: str) -> list[str]:
    stages = sorted({*_STAGES.values()} - {_STAGES.get(each) for each in MODELS[method].settings})
    return [*stages, *(key for key in _TASK_KEYS if key not in _task(method).keys)]


def read_config(name: str, overrides: Sequence[str] = (), profile: str | None = None) -> Config:
    """`configs/<name>.yaml` or the file at `name`, under a profile and `a.b=value` overrides."""
    plain = read_plain(name)
    if profile:
        model = from_plain(Config, with_overrides(plain, overrides)).model
        unused = [*(f"model.{part}" for part in model.unused_settings), *unused_keys(model.method)]
        plain = merged(plain, _without(read_preset("profile", profile), unused))
    config = from_plain(Config, with_overrides(plain, overrides))
    require(
        not (config.data.degradations and config.model.projects_result),
        "data.degradations needs model.projection.final=false, or the result gets them back",
    )
    return config


def cap_steps(config: Config, steps: int) -> Config:
    """Shortens each stage to at most `steps`."""
    capped: dict[str, Any] = {
        name: dataclasses.replace(stage, steps=min(stage.steps, steps))
        for name, stage in zip(config.stage_names, config.stages, strict=True)
    }
    return dataclasses.replace(config, **capped)


def _task(method: str) -> "Task":
    return pkgutil.resolve_name(str(MODELS[method].task))


def _without(plain: Any, keys: Sequence[str], prefix: str = "") -> Any:
    if not isinstance(plain, dict):
        return plain
    kept = {key: value for key, value in plain.items() if prefix + key not in keys}
    return {key: _without(value, keys, f"{prefix}{key}.") for key, value in kept.items()}
