"""The shipped weights on images that nobody downsampled bicubically, and how they are chosen."""

from pathlib import Path

import numpy as np
import pytest
import pyvips
import skimage.data
from PIL import Image
from scipy import ndimage

import fsr_jax
from eval.scoring.screens import draw_screens
from fsr_jax.cli.main import main
from fsr_jax.imaging.kernels import gaussian
from fsr_jax.imaging.metrics import psnr
from fsr_jax.imaging.resize import make_lr
from fsr_jax.io.reading import open_image
from train.data.degradations.codecs import saved
from train.data.degradations.filters import blur_then_downsample
from train.data.degradations.noise import noisy
from train.data.degradations.resizing import resized

pytestmark = pytest.mark.usefixtures("in_empty_folder")

PHOTO = skimage.data.astronaut()[30:190, 140:300]


def scores(scale, quality, *option_lists):
    """The PSNR of `fsr upscale` on a JPEG, with each list of options."""
    hr = PHOTO[: 40 * scale, : 40 * scale]
    Image.fromarray(make_lr(hr, scale)).save("a.jpg", quality=quality)
    for options in option_lists:
        assert (
            main(["upscale", "a.jpg", "-o", "b.png", "--force", f"--scale={scale}", *options]) == 0
        )
        yield psnr(np.array(Image.open("b.png")), hr, scale)


@pytest.mark.parametrize(
    ("name", "options", "lossy"),
    [
        ("a.jpg", {}, True),
        ("a.webp", {}, True),
        ("a.avif", {}, True),
        ("a.tif", {"compression": "jpeg"}, True),
        ("a.webp", {"lossless": True}, False),
        ("a.tif", {"compression": "lzw"}, False),
        ("a.png", {}, False),
    ],
)
def test_a_files_content_says_whether_it_is_lossy(name, options, lossy):
    pyvips.Image.new_from_array(PHOTO, interpretation="srgb").write_to_file(name, **options)
    assert open_image(Path(name).rename("misnamed.png")).lossy == lossy


@pytest.mark.parametrize("quality", [30, 50, 75, 90, 95])
def test_a_jpegs_quality_is_read_from_its_header(quality):
    Image.fromarray(PHOTO).save("a.jpg", quality=quality, progressive=True)
    assert open_image(Path("a.jpg")).quality == quality


@pytest.mark.parametrize("scale", [2, 4])
def test_a_fine_jpeg_gets_a_blend_that_beats_both_of_its_parts(scale):
    default, clean, compressed = scores(scale, 92, [], ["--source=clean"], ["--source=compressed"])
    assert default > max(clean, compressed)


@pytest.mark.parametrize("scale", [2, 3, 4])
def test_a_poor_jpeg_does_about_as_well_as_with_the_compressed_weights(scale):
    default, compressed, *others = scores(
        scale, 50, [], ["--source=compressed"], ["--source=clean"], ["--method=bicubic"]
    )
    assert min(default, compressed) > max(others) + 0.3
    assert default > compressed - 0.15


@pytest.mark.parametrize("scale", [2, 4])
def test_on_a_soft_noisy_and_compressed_photo_only_the_real_weights_beat_bicubic(scale):
    hr = PHOTO[: 40 * scale, : 40 * scale]
    soft = blur_then_downsample(hr, gaussian(scale / 2), scale)
    lr = saved(noisy(soft, 10, np.random.default_rng(0)), format="JPEG", quality=85)
    clean, real = (psnr(fsr_jax.upscale(lr, scale, source=x), hr, scale) for x in ("clean", "real"))
    assert clean < psnr(fsr_jax.upscale(lr, scale, "bicubic"), hr, scale) < real - 0.5


def test_nearest_keeps_every_pixel_as_a_square():
    pixels = np.random.default_rng(0).integers(256, size=(5, 7, 4), dtype=np.uint8)
    pixels[0, :3, 3] = 0, 1, 255
    np.testing.assert_array_equal(
        fsr_jax.upscale(pixels, 7, "nearest"), pixels.repeat(7, 0).repeat(7, 1)
    )


@pytest.mark.parametrize("kernel", ["box", "lanczos"])
def test_other_filters_beat_bicubic(kernel):
    ours, plain = (
        fsr_jax.upscale(resized(PHOTO, (40, 40), kernel), 4, way) for way in ("fsr", "bicubic")
    )
    assert psnr(ours, PHOTO, 4) > psnr(plain, PHOTO, 4) + 0.3


def test_screens_beat_bicubic_and_keep_cleaner_backgrounds():
    for lr, hr in zip(draw_screens(1), draw_screens(4), strict=True):
        lr, hr = lr[:40, :40], hr[:160, :160]
        ours, plain = (fsr_jax.upscale(lr, 4, method) for method in ("fsr", "bicubic"))
        assert psnr(ours, hr, 4) > psnr(plain, hr, 4) + 1
        flat = ndimage.morphological_gradient(hr, size=(5, 5, 1)) == 0
        halos = [np.mean((np.float32(each) - hr)[flat] ** 2) for each in (ours, plain)]
        assert halos[0] < halos[1]
