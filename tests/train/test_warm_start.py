import dataclasses

import jax
import numpy as np
import skimage.data

from fsr_jax.files.weights import read_weights, shipped_weights
from fsr_jax.imaging.levels import from_float, to_float
from fsr_jax.imaging.metrics import make_pair, psnr
from fsr_jax.methods import bicubic, cnn
from fsr_jax.methods.model import Model
from train.warm_start import warm_start


def test_x4_weights_enlarge_well_at_x2_before_any_training():
    earlier = read_weights(shipped_weights(4))
    settings = dataclasses.replace(earlier.settings, scale=2)
    fresh = jax.eval_shape(lambda: cnn.initial_params(settings, jax.random.key(0)))
    warm = cnn.build(Model(settings, warm_start(fresh, 2, earlier)))
    small, target = make_pair(skimage.data.astronaut()[340:436, 130:226], 2)
    ours, plain = (
        psnr(from_float(np.asarray(method(to_float(small))), np.uint8), target, 2)
        for method in (warm, bicubic.build(2))
    )
    assert ours > plain + 3
