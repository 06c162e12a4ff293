"""What a task tells the engine: its stages, and each one's examples, loss and validation.

A batch depends only on the seed, the stage and the step, so a resumed run needs no data state.
"""

import dataclasses
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Array

from fsr_jax.methods.model import ModelSettings, Params
from train.config import Config, DataConfig, StageConfig
from train.data.pairs import Images, Pair, Pick
from train.data.patches import random_patch
from train.engine.validation import Validation

type Example = Any  # A tree of square images.
type Batch = Any  # The same, with a first axis that runs over patches.
type Draw = Callable[[Pick, np.random.Generator], Example]
type Prepare = Callable[[Params, Example], Example]
type Loss = Callable[[Params, Batch], dict[str, Array]]  # Named terms, from all of the parameters.

_MOST_ROWS = 256


def as_drawn(_: Params, example: Example) -> Example:
    return example


class Examples(NamedTuple):
    """The way from images to patches: drawn on the host, prepared, pooled and then cropped."""

    draw: Draw  # Worker processes run it, so it must pickle.
    rows: int  # The pool's size, in batches.
    shows: int  # Steps that each row is used in.
    # On the devices, with the weights that the stage started from. Rows take these in turn.
    prepare: tuple[Prepare, ...] = (as_drawn,)
    patch: Callable[[Example, Array, int], Example] = random_patch  # Within the step.
    in_process: bool = False  # Whether `draw` needs this process, for its devices or imports.


def reused_side(stage: StageConfig) -> int:
    """Of crops that are cheap to make. One that is used again has room for its patch to move."""
    return stage.patch_size + (stage.patch_size // 4 if stage.reuse > 1 else 0)


def reused(
    config: Config, stage: StageConfig, draw: Draw, hr_bytes: int = 4, side: int = 0, **rest: Any
) -> Examples:
    """For such crops, or those of `side`. One holds at most `hr_bytes` for each HR pixel."""
    hr_side = (side or reused_side(stage)) * config.model.scale
    row_bytes = stage.batch_size * hr_bytes * hr_side**2
    rows = np.clip(config.data.device_megabytes * 10**6 // row_bytes, 1, _MOST_ROWS)
    return Examples(draw, int(rows) if stage.reuse > 1 else 1, stage.reuse, **rest)


def pooled(data: DataConfig, stage: StageConfig, draw: Draw, **rest: Any) -> Examples:
    """For crops of `data.window`, each of which costs more to make than a step on it."""
    rows = math.ceil(data.pool / stage.batch_size)
    return Examples(draw, rows, max(round(data.pool_steps / rows), 1), **rest)


@dataclasses.dataclass(frozen=True, eq=False)
class Stage:
    name: str
    network: str  # Its entry in the model's parameters.
    method: str  # The one whose PSNR shows its progress.
    config: StageConfig
    examples: Examples
    loss: Loss
    validate: Callable[[Params], Validation]  # From all of the model's parameters.
    # Those that leave out the later stages, if the model can run without them.
    settings_so_far: ModelSettings | None = None


class Task(NamedTuple):
    stages: Callable[[Config, Images], list[Stage]]  # Given the images to validate on.
    keys: tuple[str, ...]  # Those that it reads, of the config keys that not all tasks do.
    degradations: tuple[str, ...] = ()  # The only ones that it can train on, if it has a limit.
    read: Callable[[Path], Pair] | None = None  # If its files are not photos,
    data: str = "images"  # and what they are.
