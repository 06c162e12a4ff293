import jax
import numpy as np
import pytest

from fsr_jax.fractal.decode import Code, decode
from tests.models import noise

SIDE, SIZE, STRIDE, LEAD = 12, 4, 2, 1
GRID = SIDE // STRIDE


def halve(plane):
    return plane.reshape(SIDE // 2, 2, SIDE // 2, 2).mean(axis=(1, 3))


@jax.jit(static_argnames="passes")
def run_decode(code, start, passes):
    return decode(code, start, halve, size=SIZE, stride=STRIDE, lead=LEAD, passes=passes)


@pytest.fixture
def code():
    corners = np.random.default_rng(0).integers(SIDE // 2 - SIZE + 1, size=(GRID, GRID, 2, 2))
    # Two domains of contrast within 0.3 each: the map contracts by 0.6.
    return Code(corners, 0.6 * noise(GRID, GRID, 2) - 0.3, noise(GRID, GRID, seed=1))


def redraw(code, plane):
    total, weight = np.zeros((2, SIDE + SIZE, SIDE + SIZE))
    fade = np.sin(np.pi * (np.arange(SIZE) + 0.5) / SIZE)
    for row, column in np.ndindex(GRID, GRID):
        block = code.brightness[row, column]
        for (top, left), contrast in zip(
            code.corner[row, column], code.contrast[row, column], strict=True
        ):
            block = block + contrast * halve(plane)[top : top + SIZE, left : left + SIZE]
        place = np.s_[row * STRIDE : row * STRIDE + SIZE, column * STRIDE : column * STRIDE + SIZE]
        total[place] += np.outer(fade, fade) * block
        weight[place] += np.outer(fade, fade)
    inside = np.s_[LEAD : LEAD + SIDE, LEAD : LEAD + SIDE]
    return total[inside] / weight[inside]


def test_two_passes_equal_a_plain_loop(code):
    start = noise(SIDE, SIDE, seed=2)
    np.testing.assert_allclose(
        run_decode(code, start, 2), redraw(code, redraw(code, start)), atol=1e-6
    )


def test_different_starts_reach_one_fixed_point(code):
    first, second = (np.asarray(run_decode(code, noise(SIDE, SIDE, seed=s), 30)) for s in (2, 3))
    np.testing.assert_allclose(first, second, atol=1e-5)
    np.testing.assert_allclose(redraw(code, first), first, atol=1e-5)
