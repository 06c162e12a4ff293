import jax
import numpy as np
import pytest

from fsr_jax.imaging.shuffle import pixel_shuffle, pixel_unshuffle
from fsr_jax.networks.error import ErrorNetwork, ErrorNetworkSettings
from tests.models import noise


@pytest.mark.parametrize(
    ("branches", "layers", "reach"),
    [
        (("shallow",), {"shallow"}, 2),
        (("deep",), {"stem", "block0", "block1", "fusion", "tail"}, 6),
        (("deep", "shallow"), {"stem", "block0", "block1", "fusion", "tail", "shallow"}, 6),
    ],
)
def test_the_settings_decide_the_layers_and_the_reach(branches, layers, reach):
    settings = ErrorNetworkSettings(blocks=2, channels=5, branches=branches)
    impulse = np.zeros((21, 21, 1), np.float32)
    impulse[10, 10] = 1
    network = ErrorNetwork(settings, scale=3, outputs=2)
    response, variables = jax.jit(network.init_with_output)(jax.random.key(0), impulse)
    assert set(variables["params"]) == layers
    assert response.shape == (63, 63, 2)
    touched = np.flatnonzero(np.asarray(response).any(axis=(1, 2))) // 3
    assert (touched.min(), touched.max()) == (10 - reach, 10 + reach)
    assert settings.halo == reach


def test_pixel_shuffle_fills_each_square_row_by_row():
    packed = jax.device_put(noise(2, 3, 4 * 5))
    image = pixel_shuffle(packed, 2)
    np.testing.assert_array_equal(image[1 * 2 + 1, 2 * 2 + 0], packed[1, 2, 10:15])
    np.testing.assert_array_equal(pixel_unshuffle(image, 2), packed)
