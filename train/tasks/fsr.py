"""`fsr`: the error network, then the recovery network once for each round."""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from jaxtyping import Array

from fsr_jax.methods import cnn, fsr
from fsr_jax.methods.model import Model, ModelSettings, Params
from train.config import Config
from train.data.pairs import Images, Pairs, Tile, pair_of_tile, patch_of_tile
from train.engine.stage import Prepare, Stage, Task, pooled, reused, reused_side
from train.engine.validation import Validation, validate
from train.losses import weighted_terms
from train.tasks.adapter import adapted_estimates, patch_and_crop, self_adapting
from train.tasks.recovery_stage import Packed, packed, recovery_stage


def stages(config: Config, held_out: Images) -> list[Stage]:
    settings, data = config.model, config.data
    pairs = Pairs(data.window, settings.scale, config.operations)
    cases = pairs.for_validation(held_out)

    def for_rounds(rounds: int) -> Stage:
        """One network serves them all. Earlier rounds use the weights that the stage began with."""
        so_far = dataclasses.replace(settings, rounds=rounds)
        # The error network knows its own images too well: on them, collages seem of little use.
        draw = pairs._replace(candidates=data.candidates, far=data.far_share).tile
        prepare = tuple(_drafter(settings, before) for before in reversed(range(rounds)))
        examples = pooled(data, config.recovery_stage, draw, prepare=prepare)
        stage = recovery_stage(
            config, examples, "fsr", lambda params: validate(Model(so_far, params).build(), cases)
        )
        name = stage.name if rounds == 1 else f"recovery_round_{rounds}"
        return dataclasses.replace(stage, name=name, settings_so_far=so_far)

    return [_error_stage(config, pairs, cases), *map(for_rounds, range(1, settings.rounds + 1))]


def _error_stage(config: Config, pairs: Pairs, cases: Sequence[tuple[np.ndarray, ...]]) -> Stage:
    settings, stage = config.model, config.error_stage

    def loss(params: Params, patches: Any) -> dict[str, Array]:
        lr, hr = (levels / 255 for levels in patches[:2])
        if settings.adapter:
            sr = adapted_estimates(settings, params, patches)
        else:
            sr = cnn.estimate(settings, params, lr)
        return weighted_terms(stage.loss, sr, hr, config.chroma_weight, params)

    def score(params: Params) -> Validation:
        return validate(self_adapting(Model(settings, params)), cases)

    patch: Callable[..., Any]
    side, patch = reused_side(stage), patch_of_tile
    if settings.adapter:  # It sees more than the patch.
        side, patch = max(pairs.side, stage.patch_size), patch_and_crop
    draw = pairs._replace(side=side, candidates=config.data.patch_candidates).tile
    examples = reused(config, stage, draw, side=side, patch=patch)
    name, alone = "error_network", dataclasses.replace(settings, rounds=0)
    return Stage(name, name, "cnn", stage, examples, loss, score, alone)


@functools.cache
def _drafter(settings: ModelSettings, earlier_rounds: int) -> Prepare:
    def prepare(params: Params, tile: Tile) -> Packed:
        lr, hr = pair_of_tile(tile)
        return packed(lr, hr, fsr.draft(settings, params, lr / 255, earlier_rounds))

    return prepare


TASK = Task(
    stages,
    (
        *("error_stage.loss", "recovery_stage.loss", "error_stage.reuse"),
        *("data.far_share", "data.patch_candidates", "data.degradations"),
    ),
)
