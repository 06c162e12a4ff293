import functools

import jax
import numpy as np
import pytest
import skimage.data

from fsr_jax.fractal.search import fit_domains, search
from tests.fractal.reference import turned
from tests.models import noise

SIZE, CELL, WINDOW, STRIDE, MAX_CONTRAST = 4, 2, 13, 3, 0.9
ROWS, COLUMNS = 6, 10
EVERY_CELL = np.ones((ROWS // CELL, COLUMNS // CELL), bool)


@jax.jit(static_argnames=("isometries", "count"))
def run_search(ranges, plane, isometries, count, wanted=EVERY_CELL):
    shared = {"max_contrast": MAX_CONTRAST, "isometries": isometries}
    window = {"cell": CELL, "window_stride": STRIDE, "window_size": WINDOW}
    corners = search(ranges, plane, count=count, wanted=jax.device_put(wanted), **window, **shared)
    return fit_domains(ranges, plane, corners, **shared)


def brute_force(block, plane, top, left, isometries):
    """The least error of every domain in a window, by corner, in float64."""
    errors = {}
    for row, column, isometry in np.ndindex(WINDOW - SIZE + 1, WINDOW - SIZE + 1, isometries):
        corner = top + row, left + column
        domain = turned(plane[corner[0] :, corner[1] :][:SIZE, :SIZE].astype(np.float64), isometry)
        domain, wanted = domain - domain.mean(), block - block.mean(dtype=np.float64)
        contrast = (domain * wanted).sum() / (domain**2).sum() if domain.any() else 0
        contrast = np.clip(contrast, -MAX_CONTRAST, MAX_CONTRAST)
        errors[corner] = min(np.mean((contrast * domain - wanted) ** 2), errors.get(corner, np.inf))
    return errors


def images():
    photo = np.float32(skimage.data.camera()[150:, 230:] / 255)
    half_flat = noise(64, 64)
    half_flat[:10] = 0.3
    return {"noise": noise(64, 64), "photo": photo, "faint": 0.9 + photo / 100, "flat": half_flat}


@pytest.mark.parametrize("name", ["noise", "photo", "faint", "flat"])
@pytest.mark.parametrize(("isometries", "count"), [(1, 4), (1, 5), (8, 5)])
def test_the_search_equals_brute_force(name, isometries, count):
    image = images()[name]
    ranges = (
        image[: ROWS * SIZE, : COLUMNS * SIZE].reshape(ROWS, SIZE, COLUMNS, SIZE).swapaxes(1, 2)
    )
    plane = image[::2, ::2][:19, :25]
    found = jax.device_get(run_search(ranges, plane, isometries=isometries > 1, count=count))
    if found.isometry is None:
        found = found._replace(isometry=np.zeros(found.error.shape, int))
    for row, column in np.ndindex(ROWS, COLUMNS):
        block = ranges[row, column]
        corners, turns, contrasts, brightnesses, errors = (part[row, column] for part in found)
        expected = brute_force(
            block, plane, row // CELL * STRIDE, column // CELL * STRIDE, isometries
        )
        close = functools.partial(np.testing.assert_allclose, atol=1e-5 * block.var() + 1e-14)
        assert len({tuple(corner) for corner in corners}) == count
        close(errors, sorted(expected.values())[:count])
        close(errors, [expected[tuple(corner)] for corner in corners])
        for (top, left), turn, contrast, brightness, error in zip(
            corners, turns, contrasts, brightnesses, errors, strict=True
        ):
            drawn = (
                contrast * turned(plane[top : top + SIZE, left : left + SIZE], turn) + brightness
            )
            assert np.sqrt(np.mean((drawn - block) ** 2)) == pytest.approx(np.sqrt(error), abs=1e-6)


def test_a_planted_domain_is_recovered_unless_its_cell_is_not_wanted():
    plane = noise(19, 25)
    ranges = np.broadcast_to(-0.6 * plane[8:12, 3:7] + 0.8, (ROWS, COLUMNS, SIZE, SIZE))
    wanted = EVERY_CELL.copy()
    wanted[0, 1] = False
    found = jax.device_get(run_search(ranges, plane, False, 1, wanted))
    assert found.corner[0, 0].tolist() == [[8, 3]]
    fit = found.contrast[0, 0], found.brightness[0, 0]
    np.testing.assert_allclose(fit, [[-0.6], [0.8]], atol=1e-6)
    assert found.corner[0, CELL].tolist() == [[5, 5 + STRIDE]]
