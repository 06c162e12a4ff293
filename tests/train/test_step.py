import jax
import numpy as np
import optax
import pytest
import skimage.data

from tests.models import TINY, random_model
from train.config import Config, DataConfig, StageConfig
from train.stages import error_stage, recovery_stage
from train.step import State, make_optimiser, make_step

STAGE = StageConfig(steps=10, batch_size=4, patch_size=8)
CONFIG = Config(TINY, DataConfig(window=12, pool=4), STAGE, STAGE)


@pytest.mark.parametrize(
    ("make_stage", "optimiser"),
    # Muon hides a gradient's size, so plain descent checks that devices average and do not add.
    [(error_stage, make_optimiser(STAGE)), (recovery_stage, optax.sgd(1.0))],
    ids=["error-muon", "recovery-sgd"],
)
def test_a_step_on_four_devices_equals_a_step_on_one(make_stage, optimiser):
    params = random_model().params
    stage = make_stage(CONFIG, [skimage.data.astronaut()], params)
    start = params[stage.network]
    state, batch = jax.device_get(State(start, optimiser.init(start))), stage.batch(0)
    devices = jax.devices("cpu")
    assert len(devices) == 4
    (four, four_loss), (one, one_loss) = (
        jax.device_get(make_step(stage.loss, optimiser, devices[:count])(state, batch))
        for count in (4, 1)
    )
    assert four_loss == pytest.approx(one_loss, rel=1e-5)
    for old, ours, theirs in zip(
        *map(jax.tree.leaves, (start, four.params, one.params)), strict=True
    ):
        change = np.abs(theirs - old).max()
        assert change > 0
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-3 * change + 2e-7)
