import dataclasses
import os

import jax
import numpy as np
import pytest
import skimage.data

import fsr_jax
from fsr_jax.imaging.metrics import decibels
from fsr_jax.inference import tiling
from fsr_jax.inference.channels import apply_upscaler
from fsr_jax.inference.dispatch import Spread
from fsr_jax.inference.tiling import plan_tiles
from fsr_jax.methods import bicubic, fsr, nearest
from fsr_jax.methods.upscaler import Upscaler
from tests.models import noise, random_model


def test_windows_cover_the_image_and_each_is_aligned_with_its_margin():
    rng = np.random.default_rng(0)
    limits = [1500, 200, 300, 25, 17, 2]
    for size, tile, halo, alignment, scale, chosen in rng.integers(limits, size=(3000, 6)).tolist():
        upscaler = Upscaler(abs, scale + 2, halo, alignment + 1)
        tiles = plan_tiles(upscaler, size + 1, 1, (tile + 1) * chosen or None)
        spans = [rows for rows, _ in tiles]
        assert [pixel for span in spans for pixel in span.kept] == list(range(size + 1))
        assert len({len(span.seen) for span in spans}) == 1
        for seen, kept in spans:
            assert seen.start % upscaler.alignment == 0
            assert 0 <= seen.start <= max(kept.start - halo, 0)
            assert seen.stop >= min(kept.stop + halo, size + 1)


def test_images_of_any_size_share_a_few_shapes_and_waste_little():
    upscaler, sizes = fsr_jax.load(), np.random.default_rng(0).integers(1, 3000, size=(300, 2))
    sizes = [*sizes.tolist(), *(sizes // 20 + 1).tolist()]
    plans = [plan_tiles(upscaler, *size) for size in sizes]
    assert len({(len(rows.seen), len(columns.seen)) for (rows, columns), *_ in plans}) <= 22
    for (height, width), plan in zip(sizes, plans, strict=True):
        if min(height, width) > 600:
            assert len(plan) * len(plan[0][0].seen) * len(plan[0][1].seen) < 1.8 * height * width
    (rows, columns), _ = plan_tiles(upscaler, 180, 320)  # One for each of two cores.
    assert 2 * len(rows.seen) * len(columns.seen) < 1.3 * 180 * 320


def test_batches_on_several_devices_equal_one_tile_at_a_time(monkeypatch):
    image, seen = noise(50, 70, 3), set()
    image[:24] = 0.5

    def marked(lr):
        seen.update((lr[0] * 0).val.devices())
        return lr + 1

    upscaler = Upscaler(marked, 1, 0, is_linear=True, for_smooth=nearest.build(1))
    monkeypatch.setattr(tiling, "spread_for", lambda *_: Spread(jax.devices(), batch=4))
    expected = image + (np.arange(50) >= 24)[:, None, None]
    np.testing.assert_array_equal(apply_upscaler(upscaler, image, tile=12), expected)
    assert len(seen) == 4


def test_upscaling_changes_none_of_jaxs_settings():
    before = dict(jax.config.values), dict(os.environ)
    fsr_jax.upscale(skimage.data.brick()[:128:4, :128:4])
    assert (dict(jax.config.values), dict(os.environ)) == before


@pytest.mark.parametrize("shape", [(1, 1), (2, 45), (41, 130)])
def test_windows_do_not_change_bicubic(shape):
    upscaler, image = bicubic.build(3), noise(*shape)
    np.testing.assert_allclose(apply_upscaler(upscaler, image), upscaler(image), atol=1e-6)


def test_the_shipped_model_agrees_with_itself_across_seams():
    image = skimage.data.brick()[:480:4, :480:4]
    # Windows of 96 pixels against one of 144.
    whole, tiled = (fsr_jax.upscale(image, tile=tile) for tile in (None, 60))
    assert len(plan_tiles(fsr_jax.load(), *image.shape, 60)) == 4
    assert decibels(np.float32(whole) - tiled) > 55


def test_with_the_full_halo_a_tiled_result_equals_a_whole_one():
    upscaler, image = dataclasses.replace(fsr.build(random_model()), faint=0), noise(125, 50, 3)
    counts = []

    def count(tiles):
        counts.append(len(tiles))
        return tiles

    tiled = apply_upscaler(upscaler, image, tile=25, track=count)
    assert counts[0] >= 2
    inner = np.s_[: -4 * upscaler.halo, : -4 * upscaler.halo]  # Windows mirror the far edges.
    np.testing.assert_allclose(tiled[inner], upscaler(image)[inner], atol=2e-5)
