import jax
import jax.numpy as jnp
import numpy as np
import pytest
import skimage.data

from fsr_jax.fractal import exhaustive
from fsr_jax.fractal.exhaustive import Area, pooled_phases, search_area
from fsr_jax.fractal.quadtree import QuadtreeSettings, encode
from tests.fractal.reference import halved, least_errors, turned
from tests.models import noise

SIDE, MAX_CONTRAST = 132, 0.9  # At step 1, more domains than one sweep holds.
PHOTO = np.float32(skimage.data.camera()[100 : 100 + SIDE, 200 : 200 + SIDE] / 255)
IMAGES = {
    "photo": PHOTO,
    "noise": noise(SIDE, SIDE),
    "faint": 0.9 + PHOTO / 100,
    "steps": np.float32(PHOTO > 0.5),
}


@jax.jit(static_argnames=("step", "bound"))
def run_search(ranges, plane, start, stop, step, bound=None):
    area = Area(jnp.array(start), jnp.array(stop))
    return search_area(ranges, len(ranges), pooled_phases(plane), area, step, MAX_CONTRAST, bound)


@pytest.mark.parametrize("name", IMAGES)
@pytest.mark.parametrize(
    ("size", "step", "count", "bound"),
    [(4, 1, 20, None), (8, 1, 70, None), (16, 3, 20, None), (4, 1, 20, (SIDE, 140))],
)
def test_every_error_equals_brute_force(name, size, step, count, bound, monkeypatch):
    # So that the form for a GPU has several batches and sweeps.
    monkeypatch.setattr(exhaustive, "_WIDE_BATCH", 8)
    monkeypatch.setattr(exhaustive, "_WIDE_LANES", 400)
    plane = IMAGES[name]
    corners = np.random.default_rng(0).integers(SIDE - size, size=(count, 2))
    ranges = np.stack([plane[top : top + size, left : left + size] for top, left in corners])
    area = plane[3:131, 6:130]
    found = jax.device_get(run_search(ranges, plane, (3, 6), (131, 130), step, bound))

    slack = 1e-5 * ranges.var(axis=(1, 2)) + 2e-7 * ranges.std(axis=(1, 2)) + 1e-14
    assert (np.abs(found.fit.error - least_errors(ranges, area, step, MAX_CONTRAST)) <= slack).all()
    for block, (top, left), isometry, contrast, brightness, error in zip(
        ranges, found.corner, found.isometry, *found.fit, strict=True
    ):
        assert top % step == left % step == 0
        assert 3 <= top <= 131 - 2 * size and 6 <= left <= 130 - 2 * size
        domain = turned(halved(plane[top : top + 2 * size, left : left + 2 * size]), isometry)
        drawn = contrast * domain + brightness
        assert np.sqrt(np.mean((drawn - block) ** 2)) == pytest.approx(np.sqrt(error), abs=1e-6)


def test_candidates_are_ranked_after_the_clamp():
    block, plane = noise(4, 4), np.full((SIDE, SIDE), 0.5, np.float32)
    # A faint copy fits perfectly if amplified; a rough copy fits better within the clamp.
    plane[10:18, 10:18] += np.kron(0.1 * block, np.ones((2, 2)))
    plane[90:98, 50:58] = np.kron(block + 0.1 * noise(4, 4, seed=1), np.ones((2, 2)))
    found = run_search(np.stack([block] * 20), plane, (0, 0), (SIDE, SIDE), 1)
    assert found.corner[0].tolist() == [90, 50]


@pytest.mark.parametrize(("backend", "waits"), [("cpu", True), ("gpu", False)])
def test_on_a_gpu_no_loop_of_the_coder_has_a_length_to_wait_for(monkeypatch, backend, waits):
    monkeypatch.setattr(jax, "default_backend", lambda: backend)
    traced = jax.make_jaxpr(lambda plane: encode(plane, QuadtreeSettings(8, 8)))(PHOTO)
    assert ("while[" in str(traced)) == waits
