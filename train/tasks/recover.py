"""`recover`: the last stage of `fsr`, on the results of another upscaler."""

from collections.abc import Callable

import numpy as np
from jaxtyping import Array

from fsr_jax.methods import recover
from fsr_jax.methods.model import Model, Params
from train.config import Config
from train.data.bases import make_base
from train.data.pairs import Images, Pairs
from train.engine.stage import Examples, Prepare, Stage, Task, pooled
from train.engine.validation import Validation, validate
from train.tasks.recovery_stage import Packed, packed, recovery_stage


def stages(config: Config, held_out: Images) -> list[Stage]:
    def prepare(_: Params, triple: tuple[Array, Array, Array]) -> Packed:
        lr, base, hr = triple
        return packed(lr, hr, recover.draft(config.model, lr / 255, base / 255))

    examples, score = on_a_base(config, held_out, prepare)
    return [recovery_stage(config, examples, "recover", score)]


def on_a_base(
    config: Config, held_out: Images, prepare: Prepare
) -> tuple[Examples, Callable[[Params], Validation]]:
    """Examples that are prepared from LR, the base's result and HR; and their validation."""
    data, scale, rng = config.data, config.model.scale, np.random.default_rng(0)
    base, in_training = make_base(config), make_base(config, is_training=True)
    pairs = Pairs(data.window, scale, config.operations, data.candidates, data.far_share)
    cases = [base(*pair, rng) for pair in pairs.for_validation(held_out)]
    examples = pooled(
        data,
        config.recovery_stage,
        lambda pick, rng: in_training(*pairs.pair(pick, rng), rng),
        prepare=(prepare,),
        in_process=True,
    )
    return examples, lambda params: validate(Model(config.model, params).build(), cases)


TASK = Task(stages, ("recovery_stage.loss", "data.base", "data.degradations", "data.far_share"))
