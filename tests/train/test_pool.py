import dataclasses

import jax
import numpy as np
import skimage.data

from train.config import read_config
from train.pairs import Pair
from train.pool import Recipe, pooled_batches
from train.prefetch import prefetched

CONFIG = read_config("smoke", ["data.pool=3", "data.pool_steps=2"])
PICTURES = [Pair(None, skimage.data.astronaut())]


def test_a_pool_is_made_again_only_when_one_of_its_causes_changes(tmp_path):
    made = []

    def prepare(small, target, _):
        made.extend([] if isinstance(small, jax.core.Tracer) else [small])
        return small, target

    def draw(step=0, config=CONFIG, pictures=PICTURES, weight=1.0):
        """A batch, and whether it took new crops."""
        made.clear()
        recipe = Recipe(prepare, {"weight": np.float32([weight])})
        batch = pooled_batches(config, config.recovery_stage, pictures, recipe, tmp_path)(step)
        return batch, bool(made)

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


def test_prefetching_keeps_the_order():
    assert list(prefetched(lambda step: -step, range(3, 20))) == list(range(-3, -20, -1))
