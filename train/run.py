"""A whole run: every stage in turn, then one weights file. Needs no picture reader."""

import functools
from pathlib import Path
from typing import Any

import jax

from fsr_jax.errors import require
from fsr_jax.files.weights import read_weights, weights_hash, write_weights
from fsr_jax.methods.model import Model
from fsr_jax.methods.names import method_module
from train import pool_cache
from train.checkpoints import claim_workdir
from train.config import Config
from train.kinds import stages_of
from train.loop import run_stage
from train.pairs import Pictures
from train.stage import Setup
from train.warm_start import warm_start


def train(
    config: Config, pictures: Pictures, held_out: Pictures, workdir: Path, init: Path | None = None
) -> Model:
    """Trains or resumes the run in `workdir`, and writes `weights.safetensors` there."""
    settings, devices = config.model, jax.devices()
    for size in (stage.batch_size for stage in config.stages):
        require(
            size % len(devices) == 0,
            f"a batch_size of {size} does not divide among {len(devices)} devices",
        )
    initial_params = method_module(settings.method).initial_params
    params = jax.device_get(initial_params(settings, jax.random.key(config.seed)))
    history: tuple[dict[str, Any], ...] = ()
    if init:
        earlier = read_weights(init)
        params, history = warm_start(params, settings.scale, earlier), earlier.training
    identity = _identity(config, pictures, init)
    claim_workdir(workdir, identity)

    hardware = f"{len(devices)} x {devices[0].device_kind}"
    print(f"Training on {len(pictures)} pictures, validating on {len(held_out)}, with {hardware}.")

    scores, setup = {}, Setup(config, pictures, held_out, workdir / "pools")
    for make_stage in stages_of(settings):
        stage = make_stage(setup, params)
        if stage.config.steps:
            params = run_stage(stage, params, workdir, config.checkpoint_steps)
        scores[stage.method] = functools.partial(stage.validate, params)
    pool_cache.clear(workdir / "pools")

    figures = {method: score().psnr for method, score in scores.items()}
    for method, figure in figures.items():
        print(f"{method}: validation PSNR {figure:.3f} dB")
    record = identity | {
        "source": Path(config.data.source).resolve().name,
        "devices": hardware,
        "jax": jax.__version__,
        "validation_psnr": figures,
    }
    model = Model(settings, params, (*history, record))
    write_weights(workdir / "weights.safetensors", model)
    return model


def _identity(config: Config, pictures: Pictures, init: Path | None) -> dict[str, Any]:
    """All that decides the run's result. Data is known by its content, not by its path."""
    return {
        "config": config.as_plain(),
        "data": {"pictures": len(pictures), "sha256": pool_cache.fingerprint(pictures)},
        "init": weights_hash(init) if init else None,
    }
