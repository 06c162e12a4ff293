import numpy as np
import skimage.data
from PIL import Image

from fsr_jax.methods.model import ModelSettings
from tests.commands import save_noise
from tests.models import noise
from train.config import read_config
from train.degradations import shrunk
from train.pairs import Pair, random_pair, validation_pairs
from train.sources import load_pictures

PHOTO = skimage.data.astronaut()


def test_straight_edges_win_over_texture_and_blankness():
    stripes = np.broadcast_to(np.uint8(np.arange(32) // 4 % 2 * 200)[:, None, None], (32, 32, 3))
    pictures = [np.uint8(255 * noise(32, 32, 3)), stripes, np.zeros_like(stripes)]
    rng = np.random.default_rng(0)
    _, patch = random_pair([Pair(None, each) for each in pictures], 8, ModelSettings(), rng, 20)
    assert np.unique(patch).tolist() == [0, 200]


def test_mixed_pairs_are_mostly_bicubic_and_all_in_register():
    settings, rng = ModelSettings(scale=3, degradation="mixed"), np.random.default_rng(0)
    pairs = [random_pair([Pair(None, PHOTO)], 16, settings, rng) for _ in range(300)]
    misfits = np.array([np.abs(np.float32(small) - shrunk(big, 3)).mean() for small, big in pairs])
    assert 0.93 < np.mean(misfits == 0) < 1
    assert misfits.max() < 20


def test_a_far_patch_shows_more_of_its_picture():
    ramp = np.broadcast_to(np.arange(256, dtype=np.uint8)[:, None, None], (256, 256, 3))

    def rows_shown(is_far):
        rng = np.random.default_rng(0)
        return np.ptp(random_pair([Pair(None, ramp)], 16, ModelSettings(), rng, 1, is_far)[1]) + 1

    assert rows_shown(False) == 64
    assert 64 / 0.75 < rows_shown(True) < 64 / 0.5


def test_a_folder_is_split_by_picture_and_bad_files_are_counted(tmp_path, capsys):
    for width in range(70, 75):
        save_noise(tmp_path / f"{width}.png", (64, width))
    save_noise(tmp_path / "small.png", (63, 90, 3))
    (tmp_path / "broken.jpg").write_text("not a picture")
    training, held_out = load_pictures(read_config("smoke", [f"data.source={tmp_path}"]))
    assert [picture.target.shape for picture in held_out] == [(64, 72, 3)]
    assert [picture.target.shape[1] for picture in training] == [70, 71, 73, 74]
    assert "skipped 2" in capsys.readouterr().out


def test_supplied_inputs_are_used_and_stay_in_register(tmp_path, capsys):
    for name in "abc":
        small = save_noise(tmp_path / "lr" / "X4" / f"{name}x4.png", (20, 23, 3))
        # The target is its input's negative, with two spare rows.
        target = np.pad(~small.repeat(4, 0).repeat(4, 1), ((0, 2), (0, 0), (0, 0)))
        (tmp_path / "HR").mkdir(exist_ok=True)
        Image.fromarray(target).save(tmp_path / "HR" / f"{name}.png")
    save_noise(tmp_path / "lr" / "X4" / "cx4.png", (20, 24, 3))
    config = read_config("smoke", [f"data.source={tmp_path}", "model.degradation=mixed"])
    training, held_out = load_pictures(config)
    assert "cx4.png is 24x20, and at x4 must be 23x20" in capsys.readouterr().out
    rng = np.random.default_rng(0)
    pairs = [random_pair(training, side, config.model, rng) for side in range(5, 30)]
    for small, target in pairs + validation_pairs(held_out, 36, config.model):
        np.testing.assert_array_equal(~small.repeat(4, 0).repeat(4, 1), target)
