"""`depth`: the error network, then the choice among surfaces."""

import functools
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from fsr_jax.errors import about
from fsr_jax.imaging.depth_frames import as_planes, fill_from_nearest, has_reading, natural_unit
from fsr_jax.imaging.metrics import decibels
from fsr_jax.imaging.resample import resample
from fsr_jax.inference.depth import as_frame
from fsr_jax.io.reading import open_image
from fsr_jax.methods import depth
from fsr_jax.methods.model import Model, Params
from train.config import Config, StageConfig
from train.data.depth_scenes import as_sensed, generated_scene
from train.data.pairs import Images, Pair, Pick
from train.data.patches import random_crop
from train.engine.stage import Loss, Stage, Task, reused, reused_side
from train.engine.validation import Score, Validation, summarise

# The planes, the scene, and the weight of each of its pixels.
type Sample = tuple[np.ndarray, np.ndarray, np.ndarray]

_GENERATED_PROBABILITY = 0.5
_WEIGHT_IN_HOLES = 0.1  # What a hole hides is mostly a guess.
_TOLERANCE = 0.02  # Depths nearer than about this are on one surface.
_VALIDATION_CROPS = 8  # Of each held-out map.


def stages(config: Config, held_out: Images) -> list[Stage]:
    settings, rng = config.model, np.random.default_rng(0)
    cases = [
        _sample(config.data.window, settings.scale, lambda _, own=image: own, rng, generated=0)  # type: ignore[misc]
        for image in held_out
        for _ in range(_VALIDATION_CROPS)
    ]

    def error_loss(params: Params, samples: Sample) -> dict[str, Array]:
        planes, scene, weights = samples
        error = depth.estimate(settings, params, planes) - scene
        # The absolute error keeps surfaces smooth; the squared one places their edges.
        rms = jnp.sqrt((weights * error**2).mean(axis=(1, 2)) + 1e-8)
        return {"absolute": (weights * jnp.abs(error)).mean(), "rms": rms.mean() / 4}

    def recovery_loss(params: Params, samples: Sample) -> dict[str, Array]:
        planes, scene, weights = samples
        estimate = depth.estimate(settings, params, planes)
        depths, chances = depth.candidates(settings, params, planes, estimate)
        errors = jnp.abs(depths - scene)
        # The likelihood makes each chance a true one. It forgives a large error, and the
        # expected error does not.
        surprise = -jax.nn.logsumexp(jnp.log(chances) - errors / _TOLERANCE, axis=-1)
        return {
            "likelihood": (weights[..., 0] * _TOLERANCE * surprise).mean(),
            "expected_error": (weights * chances * errors).sum(-1).mean() / 4,
        }

    def stage(network: str, method: str, own: StageConfig, loss: Loss, recovery: bool) -> Stage:
        loss_of = jax.jit(loss)

        def validate(params: Params) -> Validation:
            upscaler = Model(settings, params).build(recovery=recovery)

            def score(case: Sample) -> Score:
                # Recovery gives up some PSNR for clean edges, so the loss chooses the weights.
                terms = loss_of(params, tuple(part[None] for part in case))
                sr = np.asarray(upscaler(*np.split(case[0], 3, axis=-1)))
                return _score(case, sr, merit=-float(sum(terms.values())))

            return summarise(map(score, cases))

        draw = functools.partial(_sample, reused_side(own), settings.scale)
        examples = reused(config, own, draw, hr_bytes=9)
        return Stage(network, network, method, own, examples, loss, validate)

    return [
        stage("error_network", "depth-estimate", config.error_stage, error_loss, False),
        stage("recovery_network", "depth", config.recovery_stage, recovery_loss, True),
    ]


def _sample(
    side: int,
    scale: int,
    pick: Pick,
    rng: np.random.Generator,
    generated: float = _GENERATED_PROBABILITY,
) -> Sample:
    crop = random_crop(*pick(rng), side, scale, rng)[1][..., 0]
    known = has_reading(crop)
    if rng.random() < generated or not known.any():
        scene, known = generated_scene(side * scale, rng), np.ones_like(known)
    else:
        scene = fill_from_nearest(crop, known)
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


def _score(case: Sample, sr: np.ndarray, merit: float) -> Score:
    """PSNR is taken as if a scene's depth were 255 levels."""
    planes, scene, weights = case
    sensed, scale = planes[..., :2].sum(-1, keepdims=True), len(scene) // len(planes)
    ours, bicubic = ((x - scene) * (weights == 1) for x in (sr, resample(sensed, scene.shape[:2])))
    row = np.hstack([sensed.repeat(scale, 0).repeat(scale, 1), sr, scene]) - scene.min()
    sample = (255 * row / (np.ptp(scene) + 1e-6)).clip(0, 255).astype(np.uint8).repeat(3, axis=-1)
    return Score(decibels(255 * ours), decibels(255 * bicubic), np.mean(ours**2), merit, sample)


def _read(path: Path) -> Pair:
    """In the map's natural unit, with zero where it has no reading."""
    pixels = open_image(path).pixels()
    with about(path, "use"):
        frame = as_frame(pixels).astype(np.float32)
    valid = has_reading(frame)
    return Pair(None, np.where(valid, frame / natural_unit(as_planes(frame, valid)), 0)[..., None])


TASK = Task(stages, ("error_stage.reuse", "recovery_stage.reuse"), ("sensor",), _read, "depth maps")
