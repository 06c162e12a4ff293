"""One module for each kind of model. Its `stages` gives that kind's stages, in order."""

import importlib

from fsr_jax.methods.model import ModelSettings
from train.stage import StageMaker


def stages_of(settings: ModelSettings) -> list[StageMaker]:
    module = importlib.import_module(f"train.kinds.{settings.method.replace('-', '_')}")
    return module.stages(settings)
