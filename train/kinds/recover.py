"""`recover`: the last stage of `fsr`, on the results of another upscaler."""

from collections.abc import Callable

import numpy as np

from fsr_jax.imaging.levels import to_float
from fsr_jax.methods import recover
from fsr_jax.methods.model import Model, ModelSettings, Params
from fsr_jax.methods.names import method_module
from train import recovery
from train.bases import Base, Triple, make_base
from train.pairs import random_pair, validation_pairs
from train.pool import Recipe
from train.stage import Setup, Stage, StageMaker
from train.validation import Validation, validate


def stages(_: ModelSettings) -> list[StageMaker]:
    return [recovery_stage]


def recovery_stage(setup: Setup, params: Params) -> Stage:
    settings, base = setup.config.model, make_base(setup.config)

    def example(rng: np.random.Generator, _: float) -> recovery.Example:
        small, large, target = random_triple(setup, base, rng)
        draft = recover.draft(settings, to_float(small), to_float(large))
        return recovery.packed(small, target, draft)

    recipe = Recipe(example, setup.config.data.base)
    return recovery.recovery_stage(setup, recipe, "recover", validation_on(base, setup))


def random_triple(setup: Setup, base: Base, rng: np.random.Generator) -> Triple:
    data, settings = setup.config.data, setup.config.model
    return base(*random_pair(setup.pictures, data.window, settings, rng, data.candidates), rng)


def validation_on(base: Base, setup: Setup) -> Callable[[Params], Validation]:
    settings, rng = setup.config.model, np.random.default_rng(0)
    pairs = validation_pairs(setup.held_out, setup.config.data.window, settings)
    triples, build = [base(*pair, rng) for pair in pairs], method_module(settings.method).build
    return lambda params: validate(build(Model(settings, params)), triples)
