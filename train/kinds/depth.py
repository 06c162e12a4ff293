"""`depth`: the error network, then the choice among surfaces."""

import functools
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from fsr_jax.imaging.metrics import decibels
from fsr_jax.imaging.readings import fill_from_nearest, has_reading
from fsr_jax.methods import depth
from fsr_jax.methods.model import Model, ModelSettings, Params
from train.depth_scenes import as_sensed, generated_scene
from train.pairs import Pictures
from train.patches import random_patch
from train.pool import drawn_batches
from train.stage import Setup, Stage, StageMaker
from train.validation import Validation

# The planes, the scene, and the weight of each of its pixels.
Sample = tuple[np.ndarray, np.ndarray, np.ndarray]

_GENERATED_SHARE = 0.5
_WEIGHT_IN_HOLES = 0.1  # What a hole hides is mostly a guess.
_TOLERANCE = 0.02  # Depths nearer than about this are on one surface.
_VALIDATION_CROPS = 8  # Of each held-out map.


def stages(_: ModelSettings) -> list[StageMaker]:
    return [error_stage, recovery_stage]


def error_stage(setup: Setup, params: Params) -> Stage:
    config, stage = setup.config, setup.config.error_stage

    def loss(trained: Params, samples: Sample) -> Array:
        planes, scene, weights = samples
        error = depth.estimate(config.model, {"error_network": trained}, planes) - scene
        # The absolute error keeps surfaces smooth; the squared one places their edges.
        rms = jnp.sqrt((weights * error**2).mean(axis=(1, 2)) + 1e-8)
        return (weights * jnp.abs(error)).mean() + rms.mean() / 4

    draw = functools.partial(_sample, setup.pictures, stage.patch_size, config.model.scale)
    batch, score = drawn_batches(config, stage, draw), _validation(setup, recovery=False)
    return Stage("error_network", "error_network", "depth-estimate", stage, batch, loss, score)


def recovery_stage(setup: Setup, params: Params) -> Stage:
    config, stage = setup.config, setup.config.recovery_stage

    def loss(trained: Params, samples: Sample) -> Array:
        planes, scene, weights = samples
        dtype = jax.tree.leaves(trained)[0].dtype
        large = depth.estimate(
            config.model, jax.tree.map(lambda x: x.astype(dtype), params), planes
        )
        depths, chances = depth.candidates(
            config.model, {"recovery_network": trained}, planes, large
        )
        errors = jnp.abs(depths - scene)
        # The likelihood makes each chance a true one. It forgives a large error, and the
        # expected error does not.
        surprise = -jax.nn.logsumexp(jnp.log(chances) - errors / _TOLERANCE, axis=-1)
        return (weights[..., 0] * (_TOLERANCE * surprise + (chances * errors).sum(-1) / 4)).mean()

    draw = functools.partial(_sample, setup.pictures, stage.patch_size, config.model.scale)
    batch, score = drawn_batches(config, stage, draw, stream=1), _validation(setup, recovery=True)
    return Stage("recovery_network", "recovery_network", "depth", stage, batch, loss, score)


def _sample(
    maps: Pictures,
    side: int,
    scale: int,
    rng: np.random.Generator,
    generated: float = _GENERATED_SHARE,
) -> Sample:
    patch = random_patch(*maps[int(rng.integers(len(maps)))], side, scale, rng)[1][..., 0]
    known = has_reading(patch)
    if rng.random() < generated or not known.any():
        scene, known = generated_scene(side * scale, rng), np.ones_like(known)
    else:
        scene = fill_from_nearest(patch, known)
    # Depth grows away from the camera and disparity toward it.
    scene = scene * float(rng.choice([-1, 1]) * np.exp(rng.uniform(np.log(0.25), np.log(1.5))))
    planes = as_sensed(scene, ~known, scale, rng)
    in_hole = planes.missing.repeat(scale, 0).repeat(scale, 1)
    weights = known * np.where(in_hole, _WEIGHT_IN_HOLES, 1)
    return (
        np.dstack(planes).astype(np.float32),
        scene[..., None],
        weights[..., None].astype(np.float16),
    )


def _validation(setup: Setup, recovery: bool) -> Callable[[Params], Validation]:
    """PSNR is taken as if a scene's depth were 255 levels."""
    settings, side, rng = setup.config.model, setup.config.data.window, np.random.default_rng(0)
    samples = [
        _sample([each], side, settings.scale, rng, generated=0)
        for each in setup.held_out
        for _ in range(_VALIDATION_CROPS)
    ]

    def validate(params: Params) -> Validation:
        method = depth.build(Model(settings, params), recovery)
        scores, squares, pictures = [], [], []
        for planes, scene, weights in samples:
            result = np.asarray(method(*np.split(planes, 3, axis=-1)))
            errors = (result - scene) * (weights == 1)
            scores.append(decibels(255 * errors))
            squares.append(np.mean(errors**2))
            sensed = planes[..., :2].sum(-1, keepdims=True).repeat(settings.scale, 0)
            row = np.hstack([sensed.repeat(settings.scale, 1), result, scene]) - scene.min()
            pictures.append((255 * row / (np.ptp(scene) + 1e-6)).clip(0, 255).astype(np.uint8))
        shown = [each.repeat(3, axis=-1) for each in pictures[::_VALIDATION_CROPS][:3]]
        return Validation(float(np.mean(scores)), float(np.mean(squares)), shown)

    return validate
