import numpy as np

from tests.models import noise
from train.patches import straightest_patch


def test_straight_edges_win_over_texture_and_blankness():
    stripes = np.broadcast_to(np.uint8(np.arange(32) // 4 % 2 * 200)[:, None, None], (32, 32, 3))
    pictures = [np.uint8(255 * noise(32, 32, 3)), stripes, np.zeros_like(stripes)]
    patch = straightest_patch(pictures, 32, 20, np.random.default_rng(0))
    assert np.unique(patch).tolist() == [0, 200]
