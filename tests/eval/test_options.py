"""Other tools' results, other protocols, the report, and the difference of two methods."""

import re
from pathlib import Path

import numpy as np
import pytest
import skimage.data
from PIL import Image

from eval import difference
from eval.main import main
from eval.reports.tables import as_csv
from eval.robustness import overshoot
from eval.scoring.scores import Score
from eval.scoring.upscalers import self_ensemble
from fsr_jax.cli.main import main as fsr
from fsr_jax.imaging.resize import make_lr
from fsr_jax.inference.crops import spread_crops
from fsr_jax.inference.mixes import judged_mix
from fsr_jax.inference.models import shipped_parts
from fsr_jax.io.weights import weights_hash
from fsr_jax.methods.upscaler import Upscaler
from tests.commands import error_line
from tests.eval.test_main import read_scores
from tests.models import noise

pytestmark = pytest.mark.usefixtures("in_empty_folder")

SCORE = ["--data=data", "--out=out", "--methods=bicubic"]


def save_flat(name, colour, size=(24, 36)):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", size, colour).save(name)


def psnrs(method):
    return [float(row["psnr"]) for row in read_scores(Path("out")) if row["method"] == method]


def decibels(error):
    return pytest.approx(20 * np.log10(255 / error))


def test_another_tools_results_are_scored_at_each_scale(capsys):
    for name in ("One", "Two"):
        save_flat(f"data/{name}/HR/a.png", (100, 100, 100), (25, 37))
        for scale in (2, 3):
            save_flat(f"theirs/x{scale}/{name}/a_SR.png", (100 + scale,) * 3)
    assert main([*SCORE, "--scale=2,3", "--outputs", "Theirs=theirs"]) == 0
    assert psnrs("Theirs") == [decibels(error * 219 / 255) for error in (2, 2, 3, 3)]
    assert re.findall(r"x\d PSNR", capsys.readouterr().out) == ["x2 PSNR", "x3 PSNR"]


def test_missing_and_mis_sized_results_are_named(capsys):
    for name in "abc":
        save_flat(f"data/{name}.png", "red")
    save_flat("theirs/a.png", "red", (24, 35))
    arguments = *SCORE, "--outputs", "Theirs=theirs"
    assert "no x4 file for b.png, c.png" in error_line(capsys, main, *arguments)
    save_flat("theirs/b.png", "red")
    save_flat("theirs/c.png", "red", (6, 9))
    line = error_line(capsys, main, *arguments)
    assert "a.png is 24x35, not 24x36, theirs/c.png is 6x9" in line
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("folder", "given"), [("data/Set5/LR/X4", "LR"), ("elsewhere/Set5", "elsewhere")]
)
def test_supplied_inputs_and_rgb_scores_are_labelled(capsys, folder, given):
    for name in "abcde":
        save_flat(f"data/Set5/HR/{name}.png", (100, 100, 100))
        save_flat(f"{folder}/{name}x4.png", (100, 100, 106), (6, 9))
    assert main([*SCORE, "--rgb", f"--inputs={given}"]) == 0
    assert psnrs("bicubic") == [decibels(6 / np.sqrt(3))] * 5
    assert read_scores(Path("out"))[0]["protocol"] == f"supplied-{given}/8-bit-rgb/rgb/cut-4"
    printed = capsys.readouterr().out
    assert f"x4 RGB PSNR / SSIM, inputs from {given}" in printed
    assert "published" not in printed


def test_a_supplied_jpeg_is_scored_as_the_command_upscales_it():
    hr = skimage.data.astronaut()[30:190, 140:300]
    for folder in ("data/Set/HR", "data/Set/LR"):
        Path(folder).mkdir(parents=True)
    Image.fromarray(hr).save("data/Set/HR/a.png")
    Image.fromarray(make_lr(hr, 4)).save("data/Set/LR/a.jpg", quality=85)
    assert fsr(["upscale", "data/Set/LR/a.jpg", "--method=cnn", "-o", "command/a.png"]) == 0
    options = [*SCORE, "--methods=cnn", "--inputs=LR"]
    assert main([*options, "--outputs", "command=command"]) == 0
    default = psnrs("cnn")
    assert default == psnrs("command")
    mix = judged_mix(spread_crops(np.asarray(Image.open("data/Set/LR/a.jpg"))), 4)
    used = [weights_hash(path) for part in shipped_parts("fsr", 4, mix) for path in part.paths]
    assert len(used) > 1 and read_scores(Path("out"))[0]["weights_sha256"] == "+".join(used)
    assert main([*options, "--source=clean"]) == 0
    assert psnrs("cnn, source clean")[0] < default[0] - 0.1


def test_published_rows_stand_only_beside_whole_standard_sets(capsys):
    for name in "abcde":
        save_flat(f"data/Set5/HR/{name}.png", "red")
        save_flat(f"data/Set14/HR/{name}.png", "red")
    assert main(SCORE) == 0
    assert re.search(r"\| VDSR, published +\| 31.35 +\| +\|", capsys.readouterr().out)


def test_the_ensemble_spreads_a_bias_over_all_eight_orientations():
    corner = np.zeros((4, 4, 1), np.float32)
    corner[0, 1] = 8
    image, expected = noise(4, 4, 3), np.ones((4, 4, 1))
    expected[[0, 0, 3, 3], [0, 3, 0, 3]] = expected[1:3, 1:3] = 0
    biased = Upscaler(lambda lr: lr + corner, scale=1, halo=0)
    np.testing.assert_allclose(self_ensemble(biased)(image), image + expected, atol=1e-6)


def test_the_ensemble_is_labelled(capsys):
    save_flat("data/a.png", "red")
    assert main(["--data=data", "--methods=bicubic,cnn", "--ensemble"]) == 0
    assert "| cnn, x8 self-ensemble " in capsys.readouterr().out


def test_the_report_needs_no_other_file_and_users_names_stay_text():
    for folder in ("data", "theirs"):
        save_flat(f"{folder}/<i>$tables.png", "red")
    assert main([*SCORE, "--outputs", '<b>"=theirs']) == 0
    page = Path("out/report.html").read_text("utf-8")
    addresses = re.findall(r'(?:src|href)="([^"]*)"', page)
    # An icon; the input and the original; a result and an error map for each of two rows.
    assert len(addresses) == 7 and all(address.startswith("data:") for address in addresses)
    assert "&lt;i&gt;$tables.png" in page and "&lt;b&gt;&quot;" in page
    assert "<i>" not in page and "<b>" not in page


def test_the_interval_is_of_paired_differences(capsys):
    rng = np.random.default_rng(0)
    base, gains = rng.normal(28, 4, 400), rng.normal(size=400)
    gains = 0.2 + (gains - gains.mean()) / gains.std()
    scores = [
        Score("Set", f"{index}.png", method, 4, values[index], 0, "", "")
        for method, values in (("ours", base + gains), ("control", base))
        for index in rng.permutation(400)
    ]
    Path("scores.csv").write_text(as_csv(scores), "utf-8-sig", newline="")
    assert difference.main(["scores.csv", "ours", "scores.csv", "control"]) == 0
    figures = [float(each) for each in re.findall(r"[+-]\d\.\d+", capsys.readouterr().out)]
    assert figures == pytest.approx([0.2, 0.2 - 1.96 / 20, 0.2 + 1.96 / 20], abs=0.005)
    assert "no scores for 'best'" in error_line(
        capsys, difference.main, "scores.csv", "best", "scores.csv", "ours"
    )


def test_overshoot_counts_a_halo_and_not_a_blur():
    def image(*middle):
        return np.uint8(np.tile(np.array([50] * 8 + [*middle] + [200] * 8)[:, None], (20, 1, 3)))

    edge = image(50, 50, 200, 200)
    assert overshoot(image(50, 100, 150, 200), edge, 2) == 0
    assert overshoot(image(50, 50, 200, 220), edge, 2) == pytest.approx(20 * 219 / 255 / 4)
