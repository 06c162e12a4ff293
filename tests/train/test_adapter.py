import jax
import numpy as np
import pytest

import fsr_jax
from fsr_jax.imaging.levels import to_float
from fsr_jax.io.weights import write_weights
from fsr_jax.methods import adapter
from fsr_jax.methods.model import Model
from tests.models import noise, random_model
from train.config import read_config
from train.tasks.adapter import Patch

CONFIG = read_config("x4_real", ["model.error_network={blocks: 2, channels: 8}"])
MODEL = random_model(CONFIG.model)


def test_a_users_own_adapter_moves_each_blocks_bend_and_gate(tmp_path):
    lr, params = np.uint8(255 * noise(64, 64, 3)), jax.tree.map(np.copy, MODEL.params)
    shifts = np.asarray(adapter.shifts(MODEL.settings, params, jax.device_put(to_float(lr))))
    for index, (bend, opening) in enumerate(shifts):
        params["error_network"][f"block{index}"]["bend"] += bend
        params["error_network"][f"block{index}"]["gate"]["bias"] += opening
    write_weights(tmp_path / "own", MODEL)
    result = fsr_jax.upscale(to_float(lr), weights=tmp_path / "own")[:200, :200]
    moved, plain = (
        x.build()(to_float(lr))[:200, :200] for x in (Model(MODEL.settings, params), MODEL)
    )
    assert np.abs(result - moved).max() < 1e-5 < 1e-3 < np.abs(result - plain).max()


def test_it_learns_from_adapted_patches_alone():
    loss = CONFIG.task.stages(CONFIG, [])[0].loss
    images = [np.uint8(255 * noise(1, side, side, 3)) for side in (4, 16, 8)]
    gradient = jax.jit(jax.grad(lambda *given: loss(*given)["rms"]))
    for is_adapted in (True, False):
        own = gradient(MODEL.params, Patch(*images, np.array([is_adapted])))["error_network"]
        assert all(np.any(x) == is_adapted for x in jax.tree.leaves(own["adapter"]))
        assert np.any(own["stem"]["kernel"])


@pytest.mark.parametrize("change", ["model.rounds=1", "model.error_network.block=relu"])
def test_a_model_that_cannot_have_one_is_refused(change):
    with pytest.raises(fsr_jax.InputError, match="an adapter needs"):
        read_config("x4_real", [change])
