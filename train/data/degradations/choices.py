"""Operations made of others."""

import dataclasses

import numpy as np

from fsr_jax.errors import require
from train.data.degradations import Operation, Sample, apply_all


@dataclasses.dataclass(frozen=True)
class InSequence(Operation):
    operations: tuple[Operation, ...] = ()

    def apply(self, sample: Sample, rng: np.random.Generator) -> Sample:
        # What follows a synthetic image is meant for it, and not for a photo that must stay.
        is_synthetic = any(each.generates and each.probability == 1 for each in self.operations)
        if is_synthetic and sample.is_fixed:
            return sample
        return apply_all(self.operations, sample, rng)


@dataclasses.dataclass(frozen=True)
class OneOf(Operation):
    """At most one of `operations`, each with its own probability."""

    operations: tuple[Operation, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        total = sum(operation.probability for operation in self.operations)
        require(total < 1 + 1e-9, f"the probabilities within one_of add up to {total:g}, over 1")

    def apply(self, sample: Sample, rng: np.random.Generator) -> Sample:
        ends = np.cumsum([operation.probability for operation in self.operations])
        chosen = int(np.searchsorted(ends, rng.random(), "right"))
        return self.operations[chosen].apply(sample, rng) if chosen < len(ends) else sample
