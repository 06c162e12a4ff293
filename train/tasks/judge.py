"""`judge`: the mix of the shipped models that has the least error on each crop.

With e the models' errors and w a mix, its squared error is w' (e e') w. So each crop keeps only
the products e e', and the loss is the PSNR that a mix gives up.
"""

from fractions import Fraction
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from fsr_jax.errors import require
from fsr_jax.imaging.colour import to_opponent
from fsr_jax.imaging.resize import resize, upsample
from fsr_jax.inference.models import shipped_parts
from fsr_jax.methods import cnn, judge
from fsr_jax.methods.model import Params
from fsr_jax.methods.registry import SOURCES
from train.config import Config
from train.data.pairs import Images, Pairs, Tile, pair_of_tile
from train.data.patches import random_patch
from train.engine.stage import Stage, Task, pooled
from train.engine.validation import Score, Validation, summarise
from train.tasks.adapter import adapted_to

_SCORED = 32  # The side of a crop's middle, where the models are run. That takes most of the time.
_FLOOR = (1 / 255) ** 2 / 2  # Errors under this are not seen, and must not drown the others.
_DRAWS = 3  # Of the degradations, for each image that it validates on.


class Judged(NamedTuple):
    lr: Array  # uint8.
    products: Float[Array, "scales results results"]  # Of the sources' errors, then bicubic's.


def stages(config: Config, held_out: Images) -> list[Stage]:
    settings, stage, scale = config.model, config.error_stage, max(judge.SCALES)
    require(settings.scale == scale, f"a judge serves every scale, and trains at x{scale}")
    parts = [[shipped_parts("fsr", own, {x: 1})[0] for x in SOURCES] for own in judge.SCALES]
    models = {part.paths: part.model for row in parts for part in row}
    serving = [[part.paths for part in row] for row in parts]
    colours = np.array([[[1, config.chroma_weight, config.chroma_weight]]], np.float32)

    @jax.jit
    def judged(lr: Array, hr: Array) -> Judged:
        side = min(_SCORED, len(lr) // scale * scale)
        start = (len(lr) - side) // 2
        part, true = (
            image[start * pixel :, start * pixel :][: side * pixel, : side * pixel] / 255
            for image, pixel in ((lr, 1), (hr, scale))
        )
        results = {
            path: cnn.estimate(x.settings, adapted_to(x.settings, x.params, lr / 255), part)
            for path, x in models.items()
        }
        # A smaller scale's original is this one downsampled, as is a result that it borrows.
        products = []
        for own, paths in zip(judge.SCALES, serving, strict=True):
            images = true, *(results[path] for path in paths), upsample(part, own)
            wanted, *each = (resize(x, Fraction(own * side, len(x))).clip(0, 1) for x in images)
            errors = jnp.stack([(colours * to_opponent(sr - wanted)).ravel() for sr in each])
            products.append(3 * errors @ errors.T / errors.shape[1])
        return Judged(lr, jnp.stack(products))

    def prepare(_: Params, tile: Tile) -> Judged:
        return judged(*pair_of_tile(tile))

    @jax.jit
    def squared_errors(params: Params, crops: Judged) -> Float[Array, "b scales"]:
        mix = jax.nn.softmax(judge.scores(settings, params, crops.lr / 255))
        return jnp.einsum("bsi,bsij,bsj->bs", mix, crops.products[..., :-1, :-1], mix)

    def loss(params: Params, crops: Judged) -> dict[str, Array]:
        best = jnp.diagonal(crops.products, axis1=-2, axis2=-1)[..., :-1].min(axis=-1)
        return {"decibels": (_psnr(best) - _psnr(squared_errors(params, crops))).mean()}

    pairs = Pairs(config.data.window, scale, config.operations)
    cases = [judged(*pair) for pair in pairs.for_validation([*held_out] * _DRAWS)]

    def validate(params: Params) -> Validation:
        def score(case: Judged) -> Score:
            errors = squared_errors(params, Judged(case.lr[None], case.products[None]))
            ours, plain = (float(_psnr(x).mean()) for x in (errors, case.products[:, -1, -1]))
            return Score(ours, plain, float(errors.mean()), ours, np.asarray(case.lr))

        return summarise(map(score, cases))

    examples = pooled(config.data, stage, pairs.tile, prepare=(prepare,), patch=_patch)
    return [Stage("judge_network", "judge_network", "judge", stage, examples, loss, validate)]


def _patch(crop: Judged, key: Array, size: int) -> Judged:
    """A negative has the same faults, and doubles the examples."""
    patch = random_patch(crop.lr, key, size)
    is_negative = jax.random.bernoulli(jax.random.fold_in(key, 1))
    return crop._replace(lr=jnp.where(is_negative, 255 - patch, patch))


def _psnr(squared_error: Array) -> Array:
    return -10 * jnp.log10(squared_error + _FLOOR)


TASK = Task(stages, ("data.degradations",))
