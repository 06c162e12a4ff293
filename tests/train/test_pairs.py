import jax
import numpy as np
import pytest
import skimage.data
from PIL import Image

from fsr_jax.imaging.resize import make_lr
from tests.commands import save_noise
from tests.models import noise
from train.config import read_config
from train.data.datasets import load_dataset
from train.data.degradations.ground_truth import Warp
from train.data.pairs import Pair, Pairs, Tile, patch_of_tile

PHOTO = skimage.data.astronaut()


def picker(images):
    return lambda rng: images[rng.integers(len(images))]


def patches_of(tile, size, count=400):
    keys = jax.random.split(jax.random.key(0), count)
    return jax.device_get(jax.jit(jax.vmap(lambda key: patch_of_tile(tile, key, size)))(keys))


STRIPES = np.broadcast_to(np.uint8(np.arange(32) // 4 % 2 * 200)[:, None, None], (32, 32, 3))
RIVALS = [Pair(None, x) for x in (np.uint8(255 * noise(32, 32, 3)), STRIPES, 0 * STRIPES)]


def test_straight_edges_win_over_texture_and_blankness():
    _, crop = Pairs(8, 4, candidates=20).pair(picker(RIVALS), np.random.default_rng(0))
    assert np.unique(crop).tolist() == [0, 200]


@pytest.mark.parametrize(("candidates", "is_chosen"), [(1, False), (20, True)])
def test_the_error_networks_patches_may_be_chosen_too(candidates, is_chosen):
    changes = "model.degradation=bicubic", "error_stage.patch_size=8"
    config = read_config("x4", [*changes, f"data.patch_candidates={candidates}"])
    draw, rng = config.task.stages(config, [])[0].examples.draw, np.random.default_rng(0)
    levels = [np.unique(draw(picker(RIVALS), rng).hr).tolist() for _ in range(10)]
    assert (levels == [[0, 200]] * 10) == is_chosen


def test_mixed_pairs_are_mostly_bicubic_and_all_in_register():
    pairs, rng = Pairs(16, 3, read_config("x3").operations), np.random.default_rng(0)
    drawn = [pairs.pair(picker([Pair(None, PHOTO)]), rng) for _ in range(300)]
    misfits = np.array([np.abs(np.float32(lr) - make_lr(hr, 3)).mean() for lr, hr in drawn])
    assert 0.93 < np.mean(misfits == 0) < 1
    assert misfits.max() < 20


def test_a_far_crop_shows_more_of_its_image():
    ramp = np.broadcast_to(np.arange(256, dtype=np.uint8)[:, None, None], (256, 256, 3))

    def rows_shown(far):
        pairs = Pairs(16, 4, far=far)
        return np.ptp(pairs.pair(picker([Pair(None, ramp)]), np.random.default_rng(0))[1]) + 1

    assert rows_shown(0) == 64
    assert 64 / 0.75 < rows_shown(1) < 64 / 0.5


def test_a_warp_stretches_and_turns_within_its_bounds_and_leaves_no_empty_corner():
    ramp = np.broadcast_to(np.arange(56, 256, dtype=np.uint8)[:, None, None], (200, 200, 3))
    pairs, rng = Pairs(16, 4, [Warp(factor=(1, 2), degrees=20)]), np.random.default_rng(0)
    crops = np.float32([pairs.pair(picker([Pair(None, ramp)]), rng)[1] for _ in range(100)])
    down, across = (np.abs(np.diff(crops, axis=axis).mean(axis=(1, 2, 3))) for axis in (1, 2))
    factors = 1 / np.hypot(down, across)
    degrees = np.degrees(np.arctan(np.minimum(down, across) / np.maximum(down, across)))
    assert (factors.min(), factors.max()) == pytest.approx((1, 2), abs=0.1)
    assert (degrees.min(), degrees.max()) == pytest.approx((0, 20), abs=1)
    assert crops.min() >= 55


def test_on_a_device_a_patch_is_downsampled_as_scoring_does_at_every_phase():
    tile = Pairs(5, 2).tile(
        picker([Pair(None, np.uint8(255 * noise(10, 10, 3)))]), np.random.default_rng(0)
    )
    lr, hr = patches_of(tile, 4, count=900)
    np.testing.assert_array_equal(lr, [make_lr(each, 2) for each in hr])
    assert len(np.unique(hr, axis=0)) == 8 * 3 * 3


def test_on_a_device_a_stored_input_stays_in_register_and_is_not_mirrored():
    stored = np.uint8(255 * noise(3, 3, 3))
    lr, hr = patches_of(Tile(stored, ~stored.repeat(3, 0).repeat(3, 1), np.array(False)), 2)
    np.testing.assert_array_equal(~lr.repeat(3, 1).repeat(3, 2), hr)
    parts = [stored[top : top + 2, left : left + 2] for top, left in np.ndindex(2, 2)]
    np.testing.assert_array_equal(np.unique(lr, axis=0), np.unique(parts, axis=0))


def test_folders_are_joined_and_split_by_image_and_bad_files_are_counted(tmp_path, capsys):
    for width in range(70, 75):
        save_noise(tmp_path / ("a" if width < 72 else "b") / f"{width}.png", (64, width))
    save_noise(tmp_path / "a" / "small.png", (63, 90, 3))
    (tmp_path / "b" / "broken.jpg").write_text("not an image")
    folders = [str(tmp_path / name) for name in ("a", "b", "b/../a")]
    training, held_out, _ = load_dataset(read_config("smoke", [f"data.source={folders}"]))
    assert [image.hr.shape for image in held_out] == [(64, 72, 3)]
    assert [image.hr.shape[1] for image in training] == [70, 71, 73, 74]
    assert "skipped 2" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("hr_name", "lr_name"),
    [
        ("HR/{}.png", "lr/X4/{}x4.png"),
        ("HR/{}_HR_x4.png", "LR/{}_LR_x4.png"),
        ("{}_HR_x4.png", "{}_LR_x4.png"),
    ],
)
def test_supplied_inputs_are_used_and_stay_in_register(tmp_path, capsys, hr_name, lr_name):
    (tmp_path / hr_name).parent.mkdir(exist_ok=True)
    for name in "abc":
        lr = save_noise(tmp_path / lr_name.format(name), (20, 23, 3))
        # The HR image is its input's negative, with two spare rows.
        hr = np.pad(~lr.repeat(4, 0).repeat(4, 1), ((0, 2), (0, 0), (0, 0)))
        Image.fromarray(hr).save(tmp_path / hr_name.format(name))
    save_noise(tmp_path / lr_name.format("c"), (20, 24, 3))
    config = read_config("smoke", [f"data.source={tmp_path}", "model.degradation=mixed"])
    training, held_out, _ = load_dataset(config)
    assert "x4.png is 24x20, and at x4 must be 23x20" in capsys.readouterr().out
    rng, pairs = np.random.default_rng(0), Pairs(36, 4, config.operations)
    drawn = [pairs._replace(side=side).pair(picker(training), rng) for side in range(5, 30)]
    for lr, hr in drawn + pairs.for_validation(held_out):
        np.testing.assert_array_equal(~lr.repeat(4, 0).repeat(4, 1), hr)
