"""`fsr`: the error network, then the recovery network once for each round."""

import dataclasses
import functools

from jaxtyping import Array

from fsr_jax.methods import cnn, fsr
from fsr_jax.methods.model import Model, ModelSettings, Params
from train.config import Config
from train.data.pairs import Images, Pairs, Tile, pair_of_tile, patch_of_tile
from train.engine.stage import Prepare, Stage, Task, pooled, reused, reused_side
from train.engine.validation import Validation, validate
from train.losses import weighted_terms
from train.tasks.adapter import adapted_stage
from train.tasks.recovery_stage import Packed, packed, recovery_stage


def stages(config: Config, held_out: Images) -> list[Stage]:
    if config.model.adapter:
        return [adapted_stage(config, held_out)]
    settings, data, first = config.model, config.data, config.error_stage
    pairs = Pairs(data.window, settings.scale, config.operations)
    cases = pairs.for_validation(held_out)

    def after(rounds: int) -> ModelSettings:
        return dataclasses.replace(settings, rounds=rounds)

    def score(method: str, rounds: int, params: Params) -> Validation:
        return validate(Model(after(rounds), params).build(method), cases)

    def loss(params: Params, patches: tuple[Array, Array]) -> dict[str, Array]:
        lr, hr = (levels / 255 for levels in patches)
        sr = cnn.estimate(settings, params, lr)
        return weighted_terms(first.loss, sr, hr, config.chroma_weight, params)

    def for_rounds(rounds: int) -> Stage:
        """One network serves them all. Earlier rounds use the weights that the stage began with."""
        # The error network knows its own images too well: on them, collages seem of little use.
        draw = pairs._replace(candidates=data.candidates, far=data.far_share).tile
        prepare = tuple(_drafter(settings, before) for before in reversed(range(rounds)))
        examples = pooled(data, config.recovery_stage, draw, prepare=prepare)
        stage = recovery_stage(config, examples, "fsr", functools.partial(score, "fsr", rounds))
        name = stage.name if rounds == 1 else f"recovery_round_{rounds}"
        return dataclasses.replace(stage, name=name, settings_so_far=after(rounds))

    draw = pairs._replace(side=reused_side(first)).tile
    examples, name = reused(config, first, draw, patch=patch_of_tile), "error_network"
    scorer = functools.partial(score, "cnn", settings.rounds)
    error_stage = Stage(name, name, "cnn", first, examples, loss, scorer, after(0))
    return [error_stage, *map(for_rounds, range(1, settings.rounds + 1))]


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
        *("data.far_share", "data.degradations"),
    ),
)
