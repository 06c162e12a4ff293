"""A stage of training: its network, its batches, its loss and its validation.

A batch depends only on the seed, the stage and the step, so a resumed run needs no data state.
"""

import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from fsr_jax.methods.model import Params
from train.config import Config, StageConfig
from train.pairs import Pictures
from train.step import Batch, Loss
from train.validation import Validation


class Setup(NamedTuple):
    """What all stages of a run share."""

    config: Config
    pictures: Pictures
    held_out: Pictures = ()
    cache: Path | None = None  # For pools that are costly to make.


@dataclasses.dataclass(frozen=True)
class Stage:
    name: str
    network: str  # Its entry in the model's parameters.
    method: str  # The one whose PSNR shows its progress.
    config: StageConfig
    batch: Callable[[int], Batch]  # From the step's number.
    loss: Loss
    validate: Callable[[Params], Validation]  # From all of the model's parameters.


# Each stage is made from the weights that the one before it left.
StageMaker = Callable[[Setup, Params], Stage]
