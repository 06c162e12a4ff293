"""What each stage trains: its network, its batches, its loss and the method that shows it.

A batch depends only on the seed, the stage and the step, so a resumed run needs no data state.
"""

import dataclasses
import functools
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from fsr_jax.imaging.colour import luma
from fsr_jax.methods import cnn, fsr, quadtree_net
from fsr_jax.methods.model import ModelSettings, Params
from train.config import Config, StageConfig
from train.pairs import Pictures, random_pair
from train.pool import Recipe, pooled_batches
from train.step import Batch, Loss, patch_loss


@dataclasses.dataclass(frozen=True)
class Stage:
    name: str
    network: str  # Its entry in the model's parameters.
    method: str  # The one whose PSNR shows its progress,
    settings: ModelSettings  # with these settings.
    config: StageConfig
    batch: Callable[[int], Batch]  # From the step's number.
    loss: Loss


class Example(NamedTuple):
    """A crop for the recovery stage, packed to keep a pool of them small."""

    small: Array  # uint8.
    target: Array  # uint8.
    draft: fsr.Draft  # float16, with the estimate less the target, which that type holds well.


def error_stage(
    config: Config, pictures: Pictures, params: Params, cache: Path | None = None
) -> Stage:
    settings, stage = config.model, config.error_stage

    def batch(step: int) -> Batch:
        rng = np.random.default_rng([config.seed, 0, step])
        pairs = [
            random_pair(pictures, stage.patch_size, settings, rng) for _ in range(stage.batch_size)
        ]
        return jax.tree.map(lambda *parts: np.stack(parts), *pairs)

    def loss(trained: Params, pairs: tuple[Array, Array]) -> Array:
        small, target = (levels / 255 for levels in pairs)
        estimate = cnn.estimate(settings, params | {"error_network": trained}, small)
        return patch_loss(estimate, target, stage.loss, config.chroma_weight)

    return Stage("error_network", "error_network", "cnn", settings, stage, batch, loss)


def recovery_stage(
    config: Config, pictures: Pictures, params: Params, cache: Path | None = None, rounds: int = 1
) -> Stage:
    """Trains for the first so many `rounds`. One network serves them all."""
    settings, stage = dataclasses.replace(config.model, rounds=rounds), config.recovery_stage

    def prepare(small: Array, target: Array, place: float) -> Example:
        # Earlier rounds use the weights that the stage started from.
        return _example(settings, params, small, target, int(place * rounds))

    def loss(trained: Params, examples: Example) -> Array:
        small, target, draft = jax.tree.map(lambda x: x.astype(jnp.float32), examples)
        draft = draft._replace(estimate=draft.estimate + target / 255)
        result = fsr.recover(settings, params | {"recovery_network": trained}, small / 255, draft)
        return patch_loss(result, target / 255, stage.loss, config.chroma_weight)

    batch = pooled_batches(config, stage, pictures, Recipe(prepare, params, rounds), cache)
    name = "recovery_network" if rounds == 1 else f"recovery_round_{rounds}"
    return Stage(name, "recovery_network", "fsr", settings, stage, batch, loss)


def coding_error_stage(
    config: Config, pictures: Pictures, params: Params, cache: Path | None = None
) -> Stage:
    """The fractal paper's network, from one coding error to the other."""
    settings, stage = config.model, config.error_stage

    def errors(small: Array, target: Array, _: float) -> tuple[Array, Array]:
        return quadtree_net.coding_errors(settings, luma(small / 255), luma(target / 255))

    def loss(trained: Params, pairs: tuple[Array, Array]) -> Array:
        small, large = pairs
        predicted = quadtree_net.enlarge_error(settings, {"error_network": trained}, small)
        return ((predicted - large) ** 2).sum() / (2 * len(large))  # Equation 14.

    batch = pooled_batches(config, stage, pictures, Recipe(errors, None), cache)
    return Stage("error_network", "error_network", "quadtree-net", settings, stage, batch, loss)


def stages_of(settings: ModelSettings) -> list[Callable[[Config, Pictures, Params, Path], Stage]]:
    """In order. Each is made from the weights that the one before it left."""
    if settings.method == "quadtree-net":
        return [coding_error_stage]
    each_round = range(1, settings.rounds + 1)
    return [error_stage, *(functools.partial(recovery_stage, rounds=n) for n in each_round)]


@functools.partial(jax.jit, static_argnames=("settings", "after"))
def _example(
    settings: ModelSettings, params: Params, small: Array, target: Array, after: int
) -> Example:
    draft = fsr.draft(settings, params, small / 255, after)
    draft = draft._replace(estimate=draft.estimate - target / 255)
    return Example(small, target, jax.tree.map(lambda x: x.astype(jnp.float16), draft))
