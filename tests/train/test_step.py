import jax
import numpy as np
import optax
import pytest
import skimage.data
from jax.flatten_util import ravel_pytree

from tests.models import TINY, random_model
from train.config import Config, DataConfig, StageConfig
from train.kinds.fsr import error_stage, recovery_stage
from train.optimiser import make_optimiser
from train.pairs import Pair
from train.stage import Setup
from train.step import State, in_bfloat16, make_step, patch_loss

STAGE = StageConfig(steps=10, batch_size=4, patch_size=8)
CONFIG = Config(TINY, DataConfig(window=12, pool=4), STAGE, STAGE)
SETUP = Setup(CONFIG, [Pair(None, skimage.data.astronaut())])


@pytest.mark.parametrize(
    ("make_stage", "optimiser"),
    # Muon hides a gradient's size, so plain descent checks that devices average and do not add.
    [(error_stage, make_optimiser(STAGE)), (recovery_stage, optax.sgd(1.0))],
    ids=["error-muon", "recovery-sgd"],
)
def test_a_step_on_four_devices_equals_a_step_on_one(make_stage, optimiser):
    params = random_model().params
    stage = make_stage(SETUP, params)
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


def test_the_rms_loss_squares_within_a_patch_and_not_across_them():
    errors = np.zeros((2, 2, 2, 3), np.float32)
    errors[0, 0, 0] = 0.8  # One grey pixel of one patch, whose RMS is 0.4.
    losses = [
        patch_loss(jax.device_put(errors), 0 * errors, kind, chroma=0)
        for kind in ("absolute", "rms")
    ]
    assert np.multiply(losses, 3) == pytest.approx([0.1, 0.2], abs=1e-3)


def test_muon_on_stacks_moves_each_tensor_as_it_would_alone():
    params, gradient = (random_model(seed=seed).params["error_network"] for seed in (0, 1))
    optimiser = make_optimiser(STAGE)
    move = jax.jit(lambda g, p: optimiser.update(g, optimiser.init(p), p)[0])
    alone = move(*(each["block1"]["second"] for each in (gradient, params)))["kernel"]
    np.testing.assert_allclose(
        move(gradient, params)["block1"]["second"]["kernel"], alone, atol=1e-6
    )
    # Muon evens out a kernel's singular values, which Adam would not.
    singular = np.linalg.svd(alone.reshape(-1, alone.shape[-1]), compute_uv=False)
    assert singular.min() > 0.5 * singular.max()


def test_the_average_moves_its_share_of_the_way_to_the_weights():
    optimiser, start = optax.sgd(1.0), {"weight": np.float32(0)}
    step = make_step(lambda p, x: (p["weight"] * x).mean(), optimiser, jax.devices(), ema=0.75)
    state = State(start, optimiser.init(start), start)
    for _ in range(2):
        state, _ = step(state, np.full(8, -4, np.float32))
    assert (state.params["weight"], state.result["weight"]) == (8, 0.75 * 1 + 0.25 * 8)


def test_bfloat16_convolves_in_that_type_and_gives_nearly_the_same_gradient():
    params = random_model().params
    stage = error_stage(SETUP, params)
    arguments = params["error_network"], stage.batch(0)
    rough, exact = (jax.jit(jax.grad(loss)) for loss in (in_bfloat16(stage.loss), stage.loss))
    convolutions = [
        line for line in rough.lower(*arguments).as_text().splitlines() if ".convolution" in line
    ]
    assert convolutions and all(line.endswith("xbf16>") for line in convolutions)
    ours, true = (ravel_pytree(gradient(*arguments))[0] for gradient in (rough, exact))
    assert ours.dtype == np.float32
    assert np.linalg.norm(ours - true) < 0.1 * np.linalg.norm(true)
