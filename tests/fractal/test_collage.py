import dataclasses

import jax
import numpy as np
import pytest
from scipy import ndimage

from fsr_jax.fractal.collage import CollageSettings, make_collages
from tests.models import noise

SETTINGS = CollageSettings(cell=4, shrunk_cells=(8,), radius=6, matches=4)


@jax.jit(static_argnums=1)
def collages_of(plane, settings):
    return make_collages(plane, settings)[0]


def test_the_collage_of_a_blurred_edge_is_nearer_the_sharp_edge():
    # An edge looks the same at every size, so its downsampled copy is the same edge, less blurred.
    rows, columns = np.indices((70, 61))
    sharp = np.float32(0.2 + 0.6 * np.clip(rows - 0.6 * columns - 17, 0, 1))
    blurred = ndimage.gaussian_filter(sharp, 1.5)
    collage = blurred + np.asarray(collages_of(blurred, SETTINGS).change[..., 0])
    assert np.mean((collage - sharp) ** 2) < 0.8 * np.mean((blurred - sharp) ** 2)


def test_noise_is_reported_as_unexplained_and_an_edge_is_not():
    image = noise(70, 61)
    image[:, 20:] = np.where(np.arange(70)[:, None] < 33, 0.2, 0.8)
    unexplained = collages_of(image, SETTINGS).unexplained
    assert unexplained[:, :8].mean() > 0.5
    assert unexplained[:, 40:].max() < 0.1


@pytest.mark.parametrize("changes", [{}, {"passes": 2, "shrunk_cells": (6, 10), "radius": 3}])
def test_nothing_beyond_the_halo_changes_a_cell(changes):
    settings = dataclasses.replace(SETTINGS, **changes)
    step, halo = settings.alignment, settings.halo
    start = (halo // step + 1) * step
    image, other = (noise(2 * start + step, 2 * start + step, seed=seed) for seed in (0, 1))
    near = slice(start - halo, start + step + halo)
    other[near, near] = image[near, near]
    cell = slice(start, start + step)
    for mine, theirs in zip(
        collages_of(image, settings), collages_of(other, settings), strict=True
    ):
        np.testing.assert_array_equal(mine[cell, cell], theirs[cell, cell])
