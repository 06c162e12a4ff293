"""What each stage trains: its network, its batches, its loss and the method that shows it.

A batch depends only on the seed, the stage and the step, so a resumed run needs no data state.
"""

import dataclasses
import functools
from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from fsr_jax.imaging.colour import luma
from fsr_jax.imaging.resize import shrink_8bit
from fsr_jax.methods import cnn, fsr, quadtree_net
from fsr_jax.methods.model import ModelSettings, Params, jit_stage
from train.compression import compressed_input
from train.config import Config, StageConfig
from train.patches import Pictures, random_patch
from train.pool import pooled_batches
from train.step import Batch, Loss, patch_loss


@dataclasses.dataclass(frozen=True)
class Stage:
    network: str  # Its entry in the model's parameters.
    method: str  # The one whose PSNR shows its progress.
    config: StageConfig
    batch: Callable[[int], Batch]  # From the step's number.
    loss: Loss


class Example(NamedTuple):
    """A crop for the recovery stage, packed to keep a pool of them small."""

    small: Array  # uint8.
    target: Array  # uint8.
    draft: fsr.Draft  # float16, with the estimate less the target, which that type holds well.


def error_stage(config: Config, pictures: Pictures, params: Params) -> Stage:
    settings, stage = config.model, config.error_stage

    def batch(step: int) -> Batch:
        rng = np.random.default_rng([config.seed, 0, step])
        size = stage.patch_size * settings.scale
        targets = np.stack([random_patch(pictures, size, rng) for _ in range(stage.batch_size)])
        if settings.degradation == "bicubic":
            return None, targets  # The devices shrink them.
        return np.stack([compressed_input(each, settings.scale, rng) for each in targets]), targets

    def loss(trained: Params, pairs: tuple[Array | None, Array]) -> Array:
        small, target = (levels / 255 for levels in _as_levels(settings, *pairs))
        estimate = cnn.estimate(settings, params | {"error_network": trained}, small)
        return patch_loss(estimate, target, config.chroma_weight)

    return Stage("error_network", "cnn", stage, batch, loss)


def recovery_stage(config: Config, pictures: Pictures, params: Params) -> Stage:
    settings, stage = config.model, config.recovery_stage

    def prepare(target: Array, rng: np.random.Generator) -> Example:
        clean = settings.degradation == "bicubic"
        small = None if clean else compressed_input(np.asarray(target), settings.scale, rng)
        # One network serves every round. Earlier rounds use the weights that it started from.
        return _example(settings, params, small, target, int(rng.integers(settings.rounds)))

    def loss(trained: Params, examples: Example) -> Array:
        small, target, draft = jax.tree.map(lambda x: x.astype(jnp.float32), examples)
        draft = draft._replace(estimate=draft.estimate + target / 255)
        result = fsr.recover(settings, params | {"recovery_network": trained}, small / 255, draft)
        return patch_loss(result, target / 255, config.chroma_weight)

    batch = pooled_batches(config, stage, pictures, prepare)
    return Stage("recovery_network", "fsr", stage, batch, loss)


def coding_error_stage(config: Config, pictures: Pictures, params: Params) -> Stage:
    """The fractal paper's network, from one coding error to the other."""
    settings, stage = config.model, config.error_stage

    def errors(target: Array, _: np.random.Generator) -> tuple[Array, Array]:
        return quadtree_net.coding_errors(settings, *_luma_pair(settings, target))

    def loss(trained: Params, pairs: tuple[Array, Array]) -> Array:
        small, large = pairs
        predicted = quadtree_net.enlarge_error(settings, {"error_network": trained}, small)
        return ((predicted - large) ** 2).sum() / (2 * len(large))  # Equation 14.

    batch = pooled_batches(config, stage, pictures, errors)
    return Stage("error_network", "quadtree-net", stage, batch, loss)


# For each kind of model, in order.
STAGES = {"fsr": (error_stage, recovery_stage), "quadtree-net": (coding_error_stage,)}


def _as_levels(settings: ModelSettings, small: Array | None, target: Array) -> tuple[Array, Array]:
    """An 8-bit pair as floats. With no input given, it is the target shrunk."""
    levels = target.astype(jnp.float32)
    # Shrinking each patch, not each picture, shows the network every sub-pixel phase.
    return shrink_8bit(levels, settings.scale) if small is None else jnp.float32(small), levels


@jit_stage
def _luma_pair(settings: ModelSettings, target: Array) -> list[Array]:
    return [luma(levels / 255) for levels in _as_levels(settings, None, target)]


@functools.partial(jax.jit, static_argnames=("settings", "after"))
def _example(
    settings: ModelSettings, params: Params, given: Array | None, target: Array, after: int
) -> Example:
    small, levels = _as_levels(settings, given, target)
    draft = fsr.draft(settings, params, small / 255, after)
    draft = draft._replace(estimate=draft.estimate - levels / 255)
    return Example(
        small.astype(jnp.uint8), target, jax.tree.map(lambda x: x.astype(jnp.float16), draft)
    )
