import jax
import jax.numpy as jnp
import numpy as np
import pytest

from fsr_jax.fractal import isometries
from tests.fractal.reference import turned
from tests.models import noise


def test_stacking_and_cutting_number_the_isometries_alike():
    plane = noise(7, 9)
    expected = np.stack([turned(plane[1:5, 3:7], each) for each in range(8)])
    cut = isometries.turned_blocks_at(
        jnp.array(plane), jnp.array([[1, 3]] * 8), jnp.arange(8), size=4
    )
    np.testing.assert_array_equal(cut, expected)
    np.testing.assert_array_equal(isometries.every_isometry(jnp.array(plane[1:5, 3:7])), expected)


@pytest.mark.parametrize("size", [2, 3, 4, 7, 8])
def test_the_shared_arithmetic_equals_eight_products(size):
    ranges, domains = noise(5, size, size) - 0.5, noise(6, size, size, seed=1) - 0.5
    products = [np.einsum("rij,dij->rd", ranges, turned(domains, each)) for each in range(8)]

    @jax.jit
    def strongest(ranges, domains):
        parts = isometries.parity_parts(jnp.moveaxis(domains, 0, -1))
        return isometries.strongest_product(isometries.range_parts(ranges), parts)

    np.testing.assert_allclose(strongest(ranges, domains), np.abs(products).max(0), atol=1e-5)
