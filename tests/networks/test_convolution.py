import jax
import numpy as np
import pytest

from fsr_jax.networks.convolution import convolution
from tests.models import noise


@pytest.mark.parametrize(("size", "shape"), [(3, (2, 8, 12)), (3, (1, 1, 5)), (5, (2, 7, 6))])
def test_values_and_gradients_equal_those_of_xlas_convolution(size, shape):
    image, kernel = noise(*shape, 3) - 0.5, noise(size, size, 3, 4, seed=1) - 0.5

    def ours(image, kernel):
        return convolution(4, size, "layer").apply({"params": {"kernel": kernel}}, image)

    def plain(image, kernel):
        layout = "NHWC", "HWIO", "NHWC"
        return jax.lax.conv_general_dilated(image, kernel, (1, 1), "SAME", None, None, layout)

    def everything(function):
        value, pull_back = jax.vjp(function, image, kernel)
        return function(image, kernel), value, *pull_back(noise(*shape, 4, seed=2) - 0.5)

    results = (jax.jit(everything, static_argnums=0)(function) for function in (ours, plain))
    for found, expected in zip(*results, strict=True):
        np.testing.assert_allclose(found, expected, atol=2e-5)
