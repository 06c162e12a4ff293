"""One stage on the devices: its state, its pool and its compiled steps."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np

from fsr_jax.methods.model import Params
from train.engine.pool import Pool
from train.engine.stage import Stage
from train.engine.step import (
    MOST_STEPS,
    State,
    Steps,
    first_copy,
    make_steps,
    replicated,
    training_precision,
)
from train.engine.workers import Workers
from train.losses import network_terms


class Trainer:
    def __init__(
        self,
        stage: Stage,
        params: Params,
        state: State,
        workers: Workers,
        seed: int,
        starts_full: bool = True,
        devices: Sequence[Any] | None = None,
    ) -> None:
        """`params` are all of the model's, as the stage found them."""
        devices = tuple(devices or jax.devices())
        own = [device for device in devices if device.process_index == jax.process_index()]
        stream = seed, *stage.name.encode()
        self._seed = np.random.SeedSequence(stream).generate_state(1)[0]
        fixed = {name: x.fixed_params() for name, x in network_terms(stage.config.loss).items()}
        self._frozen, self._state = replicated(params | fixed, own), replicated(state, own)
        self._pool = Pool(stage, self._frozen, workers, stream, own, starts_full)
        # The schedule comes with each dispatch, so stages that differ only in it share their code.
        config = dataclasses.replace(stage.config, steps=0)
        self._steps = make_steps(stage.loss, stage.examples.patch, stage.network, config, devices)

    @property
    def most_steps(self) -> int:
        return min(self._pool.most_steps, MOST_STEPS)

    @property
    def state(self) -> State:
        return first_copy(self._state)

    def take(self, done: int, rates: np.ndarray) -> dict[str, np.ndarray]:
        """Takes a step at each of `rates`, after `done` earlier ones. Gives their losses' terms."""
        count, numbers = len(rates), done + np.arange(MOST_STEPS, dtype=np.int32)
        self._pool.fill(range(done, done + count))
        padded = np.resize(rates.astype(np.float32), MOST_STEPS)
        steps = Steps(np.int32(count), self._seed, numbers, self._pool.places(numbers), padded)
        with training_precision():
            self._state, terms = self._steps(self._state, self._frozen, self._pool.ring, steps)
        if self._pool.draws_ahead:  # The next rows travel while the devices are busy.
            self._pool.fill(range(done + count, done + 2 * count))
        return {name: values[:count] for name, values in first_copy(terms).items()}
