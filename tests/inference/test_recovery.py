"""`fsr recover` and `fsr_jax.recover`, with the shipped weights."""

import jax
import numpy as np
import pytest
import skimage.data
from PIL import Image, ImageCms
from scipy import ndimage

import fsr_jax
from eval import recovery
from eval.demo import siemens_star
from fsr_jax.cli.main import main
from fsr_jax.imaging.levels import from_float, to_float
from fsr_jax.imaging.metrics import make_pair, psnr
from fsr_jax.imaging.projection import project
from fsr_jax.imaging.resize import make_lr
from fsr_jax.inference.recovery import load_recovery
from fsr_jax.inference.strong_bases import is_strong, mended_where_unfaithful
from fsr_jax.io.weights import shipped_weights
from tests.commands import error_line, files

HR = skimage.data.astronaut()[340:460, 130:250]


def lanczos_pair(scale=4):
    lr = make_lr(HR, scale)
    return lr, np.asarray(Image.fromarray(lr).resize((120, 120), Image.Resampling.LANCZOS))


LR, BASE = lanczos_pair()


@pytest.mark.parametrize("scale", [2, 3])
def test_a_base_that_was_not_trained_on_gains_more_than_by_projection(scale):
    lr, base = lanczos_pair(scale)
    projected = project(*jax.device_put([to_float(base), to_float(lr)]), 7)
    control = psnr(from_float(np.asarray(projected), np.uint8), HR, scale)
    assert psnr(fsr_jax.recover(lr, base), HR, scale) > control + 0.3


def test_the_table_shows_a_gain_over_projection_and_no_harm_to_a_strong_base(tmp_path, capsys):
    Image.fromarray(HR).save(tmp_path / "a.png")
    assert recovery.main(["--data", str(tmp_path)]) == 0
    lanczos, fsr = (line.split("|")[3:-1] for line in capsys.readouterr().out.splitlines()[2:])
    base, projected, recovered, *_ = map(float, lanczos)
    assert recovered == pytest.approx(psnr(fsr_jax.recover(LR, BASE), HR, 4), abs=0.01)
    assert recovered == pytest.approx(22.92, abs=0.01), "not what the weights gave when trained"
    assert recovered > projected + 0.3 > base + 0.3
    assert float(fsr[3]) > -0.1


def test_the_collage_adds_to_a_strong_base_that_has_not_used_self_similarity():
    lr, hr = make_pair(siemens_star(), 4)
    base = fsr_jax.upscale(lr, method="cnn")
    assert psnr(fsr_jax.recover(lr, base), hr, 4) > psnr(base, hr, 4) + 0.2


@pytest.mark.parametrize(("scale", "blur"), [(2, 1.5), (3, 2), (4, 2.5)])
def test_a_true_result_of_a_soft_subject_is_not_sharpened(scale, blur):
    soft = ndimage.gaussian_filter(to_float(skimage.data.astronaut()), (blur, blur, 0))
    lr, hr = make_pair(from_float(soft[300:420, 130:250], np.uint8), scale)
    base = fsr_jax.upscale(lr, scale, "cnn", source="clean")
    assert psnr(fsr_jax.recover(lr, base, denoise=0), hr, scale) > psnr(base, hr, scale) - 0.2


def test_the_networks_change_tells_a_strong_base_from_a_weak_one():
    network, lr = load_recovery(4).network, to_float(LR)
    bases = [to_float(fsr_jax.upscale(LR, 4, method)) for method in ("cnn", "bicubic", "nearest")]
    verdicts = [is_strong(lr, base, np.asarray(network(lr, base))) for base in bases]
    assert verdicts == [True, False, False]


def test_a_strong_base_is_mended_only_where_it_departs_from_the_input():
    base, residual = to_float(BASE), np.full(LR.shape, 0.29 / 255)
    residual[4:7, 4:7] = 0.05
    change = mended_where_unfaithful(base, base + 0.25, residual) - base
    np.testing.assert_array_equal(change[60:], 0)
    np.testing.assert_allclose(change[16:28, 16:28], 0.25, atol=1e-6)


def test_most_of_a_small_stain_on_a_strong_base_is_removed():
    base, spot = fsr_jax.upscale(LR), np.s_[16:28, 16:28]
    stain = np.zeros_like(base)
    stain[spot] = 12 * (base[spot] < 240)
    left = np.float32(fsr_jax.recover(LR, base + stain, denoise=0)) - base
    assert abs(left[spot].mean()) < stain[spot].mean() / 4


def test_a_peer_is_one_more_base(tmp_path, capsys):
    Image.fromarray(HR).save(tmp_path / "a.png")
    peer = "Own=tests.eval.test_papers_table:blocks"
    assert recovery.main(["--data", str(tmp_path), "--bases=nearest", "--peer", peer]) == 0
    ours, own = (line.split("|")[1:-1] for line in capsys.readouterr().out.splitlines()[2:])
    assert own[0].strip() == "Own" and own[1:] == ours[1:]


def test_the_bases_depth_and_alpha_are_kept():
    alpha = np.arange(120 * 120, dtype=np.uint16).reshape(120, 120) + 50_000
    result = fsr_jax.recover(LR, np.dstack([BASE * np.uint16(257), alpha]))
    np.testing.assert_array_equal(result[..., 3], alpha)
    rounded = np.int16(from_float(to_float(result[..., :3]), np.uint8))
    np.testing.assert_allclose(rounded, fsr_jax.recover(LR, BASE), atol=1)
    assert fsr_jax.recover(LR[..., 1], BASE[..., 1]).shape == (120, 120)


def test_tiles_agree_with_a_whole_run():
    lr, base = (to_float(np.tile(each, (1, 4, 1))) for each in (LR, BASE))
    whole, tiled = (fsr_jax.recover(lr, base, tile=tile) for tile in (120, 10))
    np.testing.assert_allclose(tiled[:, :-80], whole[:, :-80], atol=2e-5)


def test_the_command_restores_a_dropped_profile_and_draws_the_change(in_empty_folder):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    Image.fromarray(LR).save("small.png", icc_profile=profile)
    Image.fromarray(BASE).save("big.png")
    assert main(["recover", "small.png", "--base", "big.png", "--show", "show.png"]) == 0
    with Image.open("big_recovered.png") as result:
        np.testing.assert_array_equal(result, fsr_jax.recover(LR, BASE))
        assert result.info["icc_profile"] == profile
        change = np.clip(128 + 8 * (np.int16(result) - BASE), 0, 255)
    np.testing.assert_array_equal(np.asarray(Image.open("show.png"))[-120:, 128:248], change)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["small.png", "--base", "cut.png"], "120x119, is not 2 or more whole times"),
        (["big.png", "--base", "small.png"], "is not 2 or more whole times"),
        (["small.png", "--base", "five.png"], "no weights are shipped for x5"),
        (["small.png", "--base", "turned.png"], "does not look like the input"),
        (["clear.png", "--base", "big.png"], "has transparency and the base has none"),
        (["small.png", "--base", "big.png", "-o", "small.png", "--force"], "never overwritten"),
        (["small.png", "--base", "big.png", "--show", "big.png", "--force"], "never overwritten"),
        (["small.png", "--base", "big.png", "-o", "cut.png"], "cut.png exists"),
        (["small.png", "--base", "big.png", "--weights", shipped_weights(4)], "fsr, not recover"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(in_empty_folder, capsys, arguments, message):
    images = {"small": LR, "big": BASE, "cut": BASE[1:], "turned": BASE[::-1, ::-1]}
    images |= {"five": LR.repeat(5, 0).repeat(5, 1), "clear": LR[..., [0, 1, 2, 2]]}
    for name, pixels in images.items():
        Image.fromarray(pixels).save(f"{name}.png")
    before = files()
    assert message in error_line(capsys, main, "recover", *arguments)
    assert files() == before
