import numpy as np
import pytest
import skimage.data

from fsr_jax.imaging.metrics import make_pair
from train.degradations import compressed, shrunk

TARGET = skimage.data.astronaut()[:144, 150:330]


def rms(first, second):
    return np.sqrt(np.mean((np.float32(first) - second) ** 2))


@pytest.mark.parametrize("scale", [2, 3, 4])
def test_training_shrinks_as_scoring_does(scale):
    # A sum that ends in exactly one half may round either way.
    assert rms(shrunk(TARGET, scale), make_pair(TARGET, scale)[0]) < 0.1


def test_an_lcd_gives_a_dark_line_a_warm_and_a_cold_fringe():
    target = np.full((3, 9, 3), 255, np.uint8)
    target[:, 3:6] = 0
    assert shrunk(target, 3, "lcd")[0].tolist() == [[255, 255, 170], [85, 0, 85], [170, 255, 255]]


def test_compressed_inputs_stay_in_register_and_range_from_mild_to_harsh():
    clean = shrunk(TARGET, 4)
    inputs = [compressed(clean, np.random.default_rng(seed)) for seed in range(40)]
    errors = [rms(each, clean) for each in inputs]
    assert min(errors) < 4 and 8 < max(errors) < 14
    assert rms(np.mean(inputs, axis=0), clean) < rms(clean[1:], clean[:-1]) / 4
