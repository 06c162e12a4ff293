import flax.linen as nn
import jax
import numpy as np
import pytest

from fsr_jax.networks.convolution import convolution, convolve_by_fixed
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


@pytest.mark.parametrize(
    ("size", "options"),
    [
        (3, {"strides": 2}),
        (3, {"padding": "VALID"}),
        (3, {"padding": "REFLECT"}),
        (3, {"kernel_dilation": 2}),
        (3, {"feature_group_count": 2}),
        (2, {}),
    ],
)
def test_every_option_acts_as_in_flax(size, options):
    image = noise(1, 7, 8, 2)
    kernel = noise(size, size, 2 // options.get("feature_group_count", 1), 4, seed=1)

    def value_and_gradient(layer):
        return jax.jit(
            jax.value_and_grad(
                lambda x: (layer.apply({"params": {"kernel": kernel}}, x) ** 2).sum()
            )
        )(image)

    layers = (
        convolution(4, size, "a", **options),
        nn.Conv(4, (size, size), use_bias=False, **options),
    )
    for ours, expected in zip(*map(value_and_gradient, layers), strict=True):
        np.testing.assert_allclose(ours, expected, rtol=1e-5)


def test_a_large_image_and_a_fixed_kernel_equal_xlas_convolution():
    # Not whole bands or tiles.
    image, kernel = noise(2, 50, 53, 24) - 0.5, (noise(3, 3, 24, 25, seed=1) - 0.5) / 10

    def both(function):
        value, pull_back = jax.vjp(lambda image: function(image, kernel), image)
        return value, *pull_back(value)

    def plain(image, kernel):
        return nn.Conv(25, (3, 3), use_bias=False).apply({"params": {"kernel": kernel}}, image)

    assert "convolve_in_bands" in str(jax.make_jaxpr(convolve_by_fixed)(image, kernel))
    for found, expected in zip(both(convolve_by_fixed), both(plain), strict=True):
        np.testing.assert_allclose(found, expected, atol=2e-5)
