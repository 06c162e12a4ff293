import dataclasses

import jax
import numpy as np
import skimage.data

from train.config import StageConfig, read_config
from train.kinds.fsr import recovery_stage
from train.pairs import Pair
from train.pool import Recipe, drawn_batches, pooled_batches
from train.prefetch import prefetched
from train.stage import Setup

CONFIG = read_config("smoke", ["data.pool=3", "data.pool_steps=2"])
PICTURES = [Pair(None, skimage.data.astronaut())]


def test_a_pool_is_made_again_only_when_one_of_its_causes_changes(tmp_path):
    made = []

    def example(rng, _):
        made.append(crop := rng.random((CONFIG.data.window,) * 2 + (1,), np.float32))
        return (crop,)

    def draw(step=0, config=CONFIG, pictures=PICTURES, weight=1.0):
        """A batch, and whether it took new crops. One is always made, to learn its layout."""
        made.clear()
        recipe, setup = Recipe(example, np.float32([weight])), Setup(config, pictures, (), tmp_path)
        return pooled_batches(setup, config.recovery_stage, recipe)(step), len(made) > 1

    changes = [
        {"step": 2},
        {"config": dataclasses.replace(CONFIG, seed=1)},
        {"pictures": [Pair(None, skimage.data.coffee())]},
        {"weight": 2.0},
    ]
    for change in changes:
        (first, was_made), (again, was_made_again) = draw(), draw()
        assert (was_made, was_made_again) == (True, False)
        jax.tree.map(np.testing.assert_array_equal, first, again)
        assert draw(**change)[1], change
        assert len(list(tmp_path.iterdir())) == 1


def test_reused_patches_stay_in_register_and_come_in_every_orientation():
    corner = np.arange(4, dtype=np.float32).reshape(2, 2, 1)

    def draw(rng):
        small = corner + 4 * int(rng.integers(10**6))
        return small, small.repeat(3, 0).repeat(3, 1)

    stage = StageConfig(steps=10**6, batch_size=2, patch_size=2, reuse=4)
    batch = drawn_batches(CONFIG, stage, draw)
    small, large = map(np.concatenate, zip(*map(batch, range(512)), strict=True))
    np.testing.assert_array_equal(small.repeat(3, 1).repeat(3, 2), large)
    assert len(np.unique(small % 4, axis=0)) == 8
    drawn = set((small // 4).flat)
    assert 240 < len(drawn) <= 256
    assert drawn.isdisjoint(np.ravel(batch(512)[0] // 4))


def test_no_pool_is_made_while_a_step_may_be_running():
    stage, asked = recovery_stage(Setup(CONFIG, PICTURES), {}), []
    batches = dataclasses.replace(stage, batch=asked.append).batches(range(9))
    for step, _ in enumerate(batches):
        assert asked == list(range(step + 1))


def test_prefetching_keeps_the_order():
    assert list(prefetched(lambda step: -step, range(3, 20))) == list(range(-3, -20, -1))
