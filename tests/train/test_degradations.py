import numpy as np
import pytest
import skimage.data

from fsr_jax.imaging.resize import make_lr
from fsr_jax.schema import from_plain
from train.config import read_config
from train.data.degradations import Operation
from train.data.degradations.resizing import resized
from train.data.pairs import Pair, Pairs

HR = skimage.data.astronaut()[:144, 150:294]
CLEAN = make_lr(HR, 4)


def rms(first, second):
    return np.sqrt(np.mean((np.float32(first) - second) ** 2))


def degraded(operations, hr=HR, count=1, scale=4):
    if not isinstance(operations, tuple):
        operations = from_plain(tuple[Operation, ...], operations)
    pairs = Pairs(len(hr) // scale, scale, operations).for_validation([Pair(None, hr)] * count)
    return np.array([lr for lr, _ in pairs])


def test_an_lcd_gives_a_dark_line_a_warm_and_a_cold_fringe():
    hr = np.full((3, 9, 3), 255, np.uint8)
    hr[:, 3:6] = 0
    assert resized(hr, (1, 3), "lcd")[0].tolist() == [[255, 255, 170], [85, 0, 85], [170, 255, 255]]


def test_compressed_inputs_stay_in_register_and_range_from_mild_to_harsh():
    noise_and_jpeg = read_config("x4_compressed").operations[1:]
    inputs = degraded(noise_and_jpeg, count=40)
    errors = [rms(each, CLEAN) for each in inputs]
    assert min(errors) < 4 and 8 < max(errors) < 14
    assert rms(np.mean(inputs, axis=0), CLEAN) < rms(CLEAN[1:], CLEAN[:-1]) / 4


def test_the_real_mix_stays_in_register_and_keeps_its_brightness():
    inputs = degraded(read_config("x4_real").operations, count=150)
    shifted = [rms(inputs.mean(axis=0), np.roll(CLEAN, shift, (0, 1))) for shift in (-1, 0, 1)]
    assert shifted[1] < min(shifted[::2]) / 3
    assert inputs.mean() == pytest.approx(CLEAN.mean(), abs=1)
    assert np.ptp([rms(each, CLEAN) for each in inputs]) > 12


def test_validation_keeps_a_screens_filter_off_photos():
    box = {"type": "downsample", "filters": ["box"]}
    of_screen, of_photo = (
        degraded([{"type": "sequence", "operations": [first, box]}])[0]
        for first in ("screen", "grey")
    )
    np.testing.assert_array_equal(of_screen, CLEAN)
    np.testing.assert_array_equal(of_photo, resized(HR, CLEAN.shape[:2], "box"))


def test_operations_happen_as_often_as_they_say():
    flat, noise = np.full((8, 8, 3), 100, np.uint8), {"type": "noise", "level": 30}
    alone = degraded([noise | {"probability": 0.3}], flat, 600)
    choices = [noise | {"probability": 0.2}, noise | {"probability": 0.5}]
    chosen = degraded([{"type": "one_of", "operations": choices}], flat, 600)
    rates = [(each != 100).any(axis=(1, 2, 3)).mean() for each in (alone, chosen)]
    assert rates == pytest.approx([0.3, 0.7], abs=0.06)


@pytest.mark.parametrize("kind", ["grey", "shot", "coarse"])
def test_noise_has_the_level_asked_for(kind):
    flat = np.broadcast_to(np.uint8([119, 120, 121]), (200, 200, 3))
    noise = degraded(["downsample", {"type": "noise", "level": 10, kind: 1}], flat)[0] - [
        119,
        120,
        121,
    ]
    assert noise.std() == pytest.approx(10, rel=0.05)
    assert (np.ptp(noise, axis=-1).max() == 0) == (kind == "grey")
    assert (np.mean(noise[1:] * noise[:-1]) > 5) == (kind == "coarse")


@pytest.mark.parametrize("scale", [2, 4])
def test_a_blurs_width_counts_lr_pixels_before_downsampling_and_after(scale):
    wave = 128 + 100 * np.cos(2 * np.pi * (np.arange(32 * scale) + 0.5) / (8 * scale))
    hr = np.uint8(np.broadcast_to(wave[:, None, None], (len(wave), len(wave), 3)))
    blur, contrast = {"type": "blur", "width": 1.5}, degraded([], hr, scale=scale).std()
    for operations in ([blur], ["downsample", blur]):
        kept = degraded(operations, hr, scale=scale).std() / contrast
        assert kept == pytest.approx(np.exp(-2 * (np.pi * 1.5 / 8) ** 2), rel=0.02)


@pytest.mark.parametrize("ordered", [0, 1])
def test_dither_keeps_the_mean_with_few_levels(ordered):
    lr = degraded(["downsample", {"type": "dither", "colours": 16, "ordered": ordered}])[0]
    assert len(np.unique(lr[..., 1])) <= 16
    assert lr.mean() == pytest.approx(CLEAN.mean(), abs=3)
