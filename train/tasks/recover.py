"""`recover`: the last stage of `fsr`, on the results of another upscaler."""

from collections.abc import Callable

import numpy as np
from jaxtyping import Array

from fsr_jax.methods import recover
from fsr_jax.methods.model import Model, Params
from train.config import Config
from train.data.bases import Based, make_base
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
    base = make_base(config)
    pairs = Pairs(data.window, scale, config.operations, data.candidates, data.far_share)
    cases = [base(*pair, rng)[:3] for pair in pairs.for_validation(held_out)]
    examples = pooled(
        data,
        config.recovery_stage,
        lambda pick, rng: with_target(base(*pairs.pair(pick, rng), rng)),
        prepare=(prepare,),
        in_process=True,
    )
    return examples, lambda params: validate(Model(config.model, params).build(), cases)


def with_target(based: Based) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A strong base is its own HR, so that the network leaves it alone.

    What it could learn to mend in our networks' results would harm those of better ones.
    """
    return based.lr, based.sr, based.sr if based.is_strong else based.hr


TASK = Task(stages, ("recovery_stage.loss", "data.base", "data.degradations", "data.far_share"))
