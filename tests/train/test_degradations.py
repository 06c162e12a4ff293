import jax
import numpy as np
import pytest
import skimage.data

from fsr_jax.imaging.metrics import make_pair
from fsr_jax.methods import fsr
from train.compression import compressed_input
from train.config import read_config
from train.stages import error_stage, recovery_stage

TARGET = skimage.data.astronaut()[:144, 150:294]


def rms(first, second):
    return np.sqrt(np.mean((np.float32(first) - second) ** 2))


def test_inputs_stay_in_register_and_range_from_mild_to_harsh():
    clean, _ = make_pair(TARGET, 4)
    inputs = [compressed_input(TARGET, 4, np.random.default_rng(seed)) for seed in range(40)]
    errors = [rms(each, clean) for each in inputs]
    assert min(errors) < 4 and 8 < max(errors) < 14
    assert rms(np.mean(inputs, axis=0), clean) < rms(clean[1:], clean[:-1]) / 4


@pytest.mark.parametrize("make_stage", [error_stage, recovery_stage])
def test_both_stages_train_on_them_repeatably(make_stage):
    config = read_config("smoke", ["model.degradation=compressed", "data.pool=2"])
    params = jax.device_get(fsr.initial_params(config.model, jax.random.key(0)))
    first, again = (make_stage(config, [TARGET], params).batch(3) for _ in range(2))
    np.testing.assert_array_equal(first[0], again[0])
    clean = np.stack([make_pair(target, 4)[0] for target in first[1]])
    assert 2.5 < rms(first[0], clean) < 14
