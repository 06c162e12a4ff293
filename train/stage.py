"""A stage of training: its network, its batches, its loss and its validation.

A batch depends only on the seed, the stage and the step, so a resumed run needs no data state.
"""

import dataclasses
from collections.abc import Callable, Generator
from pathlib import Path
from typing import NamedTuple

from fsr_jax.methods.model import Params
from train.config import Config, StageConfig
from train.pairs import Pictures
from train.prefetch import prefetched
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
    is_pooled: bool = False  # Whether the devices make its examples, as well as take its steps.

    def batches(self, steps: range) -> Generator[Batch, None, None]:
        # A pool made beside a step can starve one CPU device of it, until XLA gives up waiting.
        yield from map(self.batch, steps) if self.is_pooled else prefetched(self.batch, steps)


# Each stage is made from the weights that the one before it left.
StageMaker = Callable[[Setup, Params], Stage]
