"""The shipped judge, and the controls that take its place."""

import itertools

import numpy as np
import pytest
import skimage.data
from PIL import Image

import fsr_jax
from eval.scoring.screens import draw_screens
from fsr_jax.cli.main import main
from fsr_jax.imaging.kernels import convolve, gaussian
from fsr_jax.imaging.levels import from_float
from fsr_jax.imaging.metrics import decibels, psnr
from fsr_jax.imaging.noise import detail, has_blocks
from fsr_jax.imaging.resize import make_lr
from fsr_jax.inference.crops import spread_crops
from fsr_jax.inference.mixes import CLEAN, judged_mix
from train.data.degradations.codecs import saved
from train.data.degradations.filters import blur_then_downsample
from train.data.degradations.noise import noisy
from train.data.degradations.resizing import resized

PHOTO = skimage.data.astronaut()
HR = PHOTO[30:190, 140:300]
LR = make_lr(HR, 4)
POOR = saved(noisy(LR, 12, np.random.default_rng(0)), format="JPEG", quality=70)


@pytest.mark.parametrize("scale", [2, 3, 4])
def test_clean_photos_and_screens_are_judged_clean(scale):
    for image in (make_lr(PHOTO[:504, :504], scale), *draw_screens(1)):
        assert judged_mix(spread_crops(image), scale) == CLEAN


@pytest.mark.parametrize(
    "lr",
    [
        blur_then_downsample(PHOTO, gaussian(3.5), 4),
        noisy(make_lr(PHOTO, 4), 12, np.random.default_rng(0)),
        resized(PHOTO, (128, 128), "nearest"),
    ],
    ids=["blur", "noise", "aliasing"],
)
def test_other_faults_get_the_real_weights(lr):
    assert judged_mix(spread_crops(lr), 4)["real"] > 0.5


@pytest.mark.parametrize("width", [1.5, 4.5])
def test_the_real_weights_do_better_adapted_to_the_image_than_as_they_are(width):
    hr = PHOTO[:288, 100:388]
    lr = blur_then_downsample(hr, gaussian(width), 4)
    unadapted = from_float(np.asarray(fsr_jax.load(source="real")(lr / 255)), np.uint8)
    assert psnr(fsr_jax.upscale(lr, source="real"), hr, 4) > psnr(unadapted, hr, 4) + 0.05


@pytest.mark.parametrize("kind", ["WEBP", "AVIF"])
def test_a_fine_save_scores_about_as_with_the_clean_weights(kind):
    photos = PHOTO[30:, 100:], skimage.data.coffee()[100:, 200:], skimage.data.chelsea()[50:, 100:]
    gains = []
    for photo, (top, left) in itertools.product(photos, [(0, 80), (80, 0), (80, 80)]):
        hr = photo[top : top + 80, left : left + 80]
        lr = saved(make_lr(hr, 2), format=kind, quality=90)
        default, clean = (psnr(fsr_jax.upscale(lr, 2, source=x), hr, 2) for x in ("auto", "clean"))
        gains.append(default - clean)
    assert np.mean(gains) > -0.15


def test_a_fine_jpeg_at_x2_gets_no_real_weights():
    for photo in (PHOTO, skimage.data.coffee(), skimage.data.chelsea()[:, :450]):
        lr = saved(make_lr(photo, 2), format="JPEG", quality=95)
        assert set(judged_mix(spread_crops(lr), 2)) == {"clean", "compressed"}


def test_the_pixels_decide_and_not_the_format(in_empty_folder, capsys):
    Image.fromarray(LR).save("a.jpg", quality=50)
    Image.open("a.jpg").save("b.png")
    assert main(["upscale", "a.jpg", "b.png", "--format=png"]) == 0
    assert capsys.readouterr().out.count("compressed") == 2
    np.testing.assert_array_equal(Image.open("a_x4.png"), Image.open("b_x4.png"))
    np.testing.assert_array_equal(Image.open("b_x4.png"), fsr_jax.upscale(Image.open("b.png")))


def test_denoise_runs_from_the_clean_weights_to_the_real_ones():
    results = {level: fsr_jax.upscale(POOR, denoise=level) for level in (0, 0.5, 0.75, 1)}
    for level, source in ((0, "clean"), (0.5, "compressed"), (1, "real")):
        np.testing.assert_array_equal(results[level], fsr_jax.upscale(POOR, source=source))
    halfway = (np.float32(results[0.5]) + results[1]) / 2
    assert decibels(halfway - results[0.75]) > 50 > decibels(halfway - results[1])


def test_texture_adds_detail_by_degrees_and_shifts_no_colour():
    results = [fsr_jax.upscale(POOR, source="real", texture=level) / 255 for level in (0, 0.5, 1)]
    assert detail(results[0]) < detail(results[1]) < detail(results[2])
    np.testing.assert_allclose(*(x.mean(axis=(0, 1)) for x in results[::2]), atol=1 / 255)


def test_scale_1_cleans_a_poor_image_and_leaves_a_clean_one():
    assert psnr(fsr_jax.upscale(POOR, 1), LR, 0) > psnr(POOR, LR, 0) + 1
    np.testing.assert_array_equal(fsr_jax.upscale(LR, 1), LR)


def test_recover_does_not_put_back_what_the_base_removed():
    base = fsr_jax.upscale(POOR, source="real")
    default, trusting = (psnr(fsr_jax.recover(POOR, base, denoise=x), HR, 4) for x in (None, 0))
    assert default > psnr(base, HR, 4) - 0.1 > trusting


def test_a_checker_stays_within_about_its_own_range():
    result = fsr_jax.upscale(np.uint8(100 + 60 * (np.indices((40, 40)).sum(axis=0) % 2)))
    assert result.min() > 90 and result.max() < 170


def test_an_ordered_dither_is_no_worse_than_by_bicubic():
    bayer = np.tile([[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]], (10, 10))
    lr = np.uint8(np.floor(LR / 51 + (bayer[..., None] + 0.5) / 16) * 51)
    ours, plain = (psnr(fsr_jax.upscale(lr, 4, method), HR, 4) for method in ("fsr", "bicubic"))
    assert ours > plain


def test_a_mask_of_two_levels_gets_a_truer_outline_than_by_bicubic():
    def disc(side):
        return np.uint8(255) * (np.hypot(*(np.indices((side, side)) + 0.5) / side - 0.5) < 0.37)

    rgba = np.dstack([LR, disc(40)])
    ours, plain = (fsr_jax.upscale(rgba, 4, method)[..., 3] for method in ("fsr", "bicubic"))
    assert decibels(np.float32(ours) - disc(160)) > decibels(np.float32(plain) - disc(160))


def test_a_blurred_jpeg_is_known_by_its_blocks():
    blurred = from_float(convolve(PHOTO[:200, 100:300] / 255, gaussian(1.2)), np.uint8)
    assert has_blocks(saved(blurred, format="JPEG", quality=85)[3:, 5:])
    assert not has_blocks(blurred) and not has_blocks(noisy(blurred, 3, np.random.default_rng(0)))


def test_a_batch_is_upscaled_image_by_image():
    expected = [fsr_jax.upscale(LR), fsr_jax.upscale(POOR)]
    np.testing.assert_array_equal(fsr_jax.upscale(np.stack([LR, POOR])), expected)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"denoise": 1.5}, "from 0 to 1"),
        ({"texture": float("nan")}, "from 0 to 1"),
        ({"denoise": 1, "source": "real"}, "not both"),
        ({"texture": 1, "method": "bicubic"}, "shipped weights of fsr and cnn"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(fsr_jax.InputError, match=message):
        fsr_jax.upscale(LR, **arguments)
